package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Before copies named fields only, so that no annotation, env value or argument reaches the audit trail.
func Before(o *inspect.Object) *schemas.Before {
	before := &schemas.Before{
		ResourceVersion: o.GetResourceVersion(), Labels: o.GetLabels(), Finalizers: o.GetFinalizers(), Owners: inspect.Owners(o),
		Node: inspect.Text(o, "spec", "nodeName"), Phase: inspect.Text(o, "status", "phase"),
	}
	if len(fmt.Sprint(before.Labels)) > 16<<10 {
		before.Labels = nil
	}
	if at := o.GetDeletionTimestamp(); at != nil {
		before.DeletionTimestamp = at.UTC()
	}
	containers := inspect.As[corev1.PodSpec](o, "spec", "template", "spec").Containers
	switch inspect.Kind(o) {
	case "Pod":
		pod := inspect.As[corev1.Pod](o)
		containers, before.Claims = pod.Spec.Containers, inspect.Claims(pod)
	case "Node":
		spec := inspect.As[corev1.Node](o).Spec
		before.Unschedulable = spec.Unschedulable
		for _, taint := range spec.Taints {
			before.Taints = append(before.Taints, taint.ToString())
		}
	}
	const most, longest = 32, 256
	for _, container := range containers[:min(len(containers), most)] {
		before.Images = append(before.Images, text.Clip(container.Image, longest))
	}
	conditions := inspect.As[corev1.NamespaceStatus](o, "status").Conditions
	for _, c := range conditions[:min(len(conditions), most)] {
		before.Conditions = append(before.Conditions, text.Clip(strings.TrimSpace(fmt.Sprintf("%s=%s %s", c.Type, c.Status, c.Reason)), longest))
	}
	// The record shares a message with its proposal.
	if Size(before) > 64<<10 {
		return &schemas.Before{ResourceVersion: before.ResourceVersion, DeletionTimestamp: before.DeletionTimestamp}
	}
	return before
}

// announce leaves a Kubernetes Event on a target. Its name is fixed, so there is one however often this is called.
func (g *Guard) announce(ctx context.Context, p *schemas.Proposal, target schemas.Target, outcome schemas.Outcome) error {
	const maxMessage = 1024
	ref, now := target.Object, metav1.NewTime(outcome.At)
	approval := "allowed to run automatically"
	if len(p.ApprovedBy) > 0 {
		names := make([]string, len(p.ApprovedBy))
		for i, actor := range p.ApprovedBy {
			names[i] = actor.String()
		}
		approval = "approved by " + strings.Join(names, " and ")
	}
	message := fmt.Sprintf("%s, %s, for %s (proposal %s): %s", p.Action, approval, target.Finding.Rule, p.ID, outcome.Result)
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "unstick." + remedy.Fingerprint([]string{p.Digest, ref.UID})},
		InvolvedObject: corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(ref.UID)},
		Type:           corev1.EventTypeNormal, Reason: "Remediated", Message: text.Clip(text.Line(message), maxMessage),
		Source: corev1.EventSource{Component: "unstick"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	err := g.Cluster.CreateEvent(ctx, cmp.Or(ref.Namespace, metav1.NamespaceDefault), event)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsNotFound(err) {
		// Nothing can be made in a namespace that is going. The namespace's own Events are in default, and outlast it.
		event.Related, event.InvolvedObject = new(event.InvolvedObject), corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: ref.Namespace}
		event.Message = text.Clip(text.Line(ref.String()+": "+message), maxMessage)
		err = g.Cluster.CreateEvent(ctx, metav1.NamespaceDefault, event)
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

const (
	// MaxPods bounds the pods that one proposal lists.
	MaxPods = 2000
	// MaxBytes bounds a proposal with its outcomes. The rest of a 1 MiB message is for the audit event around it.
	MaxBytes = 768 << 10
	// outcomeRoom is kept for each target, and detailRoom is the part of it for the sentence.
	outcomeRoom, detailRoom = 1024, 768
)

// Size is what terms, or a part of them, take up in a message.
func Size[T any](value T) int {
	data, _ := json.Marshal(value)
	return len(data)
}

// TargetSize is what a target adds to them, once it has an outcome.
func TargetSize(target schemas.Target) int { return Size(target) + outcomeRoom }

// CheckSize refuses a target that would not fit even in a proposal of its own.
func CheckSize(draft schemas.Terms, target schemas.Target) *schemas.Refusal {
	size := Size(draft) + TargetSize(target)
	if size <= MaxBytes {
		return nil
	}
	return &schemas.Refusal{Code: schemas.RefusedLimit, Message: fmt.Sprintf(
		"listing it with the %d pods that it affects takes %d KiB, and a proposal can hold %d KiB; run the command yourself", len(target.Pods), size>>10+1, MaxBytes>>10)}
}

// Detail makes a sentence fit an outcome, however many bytes its characters take in JSON.
func Detail(s string) string {
	s = text.Clip(text.Line(s), maxDetail)
	for most := maxDetail; Size(s) > detailRoom; most /= 2 {
		s = text.Clip(s, most)
	}
	return s
}
