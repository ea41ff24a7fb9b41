package remedy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/schemas"
)

var _ = register(Action{
	Name:       "remove-finalizer",
	UsualKinds: slices.Concat(kinds.Workloads, []string{"Pod", "PersistentVolumeClaim", "PersistentVolume", "VolumeAttachment", "Service", "Namespace"}),
	Risk:       "Abandons the clean-up that the finalizer stands for. What it should have released stays behind.",
	Rights: Rights{
		Target: []string{"get", "patch"}, Custom: append(on("list", "PersistentVolumeClaim"), findAttached...),
		ByKind: map[string][]Right{"PersistentVolume": findAttached, "PersistentVolumeClaim": findAttached},
	},
	Aim:      Heals,
	Check:    checkFinalizer,
	Affected: finalizerPods,
	Claims:   operatorsClaims,
	Disrupts: noDisruption,
	Writers:  finalizerWriters,
	Write:    removeFinalizer,
	Needs:    []string{"finalizer"},
	Command:  finalizerCommand,
	MoreRisk: abandons,
	Done:     finalizerGone,
	Removes:  true,
})

func finalizerGone(s Subject) bool {
	return !slices.Contains(s.Object.GetFinalizers(), s.Proposal.With["finalizer"])
}

func checkFinalizer(ctx context.Context, s Subject) (string, error) {
	switch {
	case !terminating(s):
		return s.unmet("is not being deleted")
	case finalizerGone(s):
		return s.unmet("does not have the finalizer " + s.Proposal.With["finalizer"])
	}
	content, err := hasContent(ctx, s)
	if content {
		return s.unmet("still has content, which would be stranded")
	}
	return "", err
}

func hasContent(ctx context.Context, s Subject) (bool, error) {
	switch inspect.Kind(s.Object) {
	case "Namespace":
		namespace := inspect.As[corev1.Namespace](s.Object)
		// Its controller takes its own finalizer off last. If a person did that, the conditions say what it had left.
		if len(namespace.Spec.Finalizers) > 0 || slices.ContainsFunc(namespace.Status.Conditions, func(c corev1.NamespaceCondition) bool {
			return c.Type == corev1.NamespaceContentRemaining && c.Status == corev1.ConditionTrue
		}) {
			return true, nil
		}
		pods, err := itsPods(ctx, s)
		return len(pods) > 0, err
	case kinds.Definition:
		// The version is left to discovery.
		defined := schemas.ObjectRef{APIVersion: inspect.Text(s.Object, "spec", "group") + "/", Kind: inspect.Text(s.Object, "spec", "names", "kind")}
		resource, err := s.Cluster.Resource(ctx, defined)
		if err != nil {
			return false, fmt.Errorf("cannot look for instances of %s: %w", s.Object.GetName(), err)
		}
		instances, err := resource.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return false, fmt.Errorf("cannot list %s: %w", s.Object.GetName(), err)
		}
		return len(instances.Items) > 0, nil
	}
	return false, nil
}

// operatorsClaims are those of a custom resource. The garbage collector deletes them once it has gone.
func operatorsClaims(ctx context.Context, s Subject) ([]*inspect.Object, error) {
	if !kinds.Custom(inspect.Kind(s.Object)) {
		return nil, nil
	}
	return s.Cluster.Claims(ctx, s.Object)
}

// finalizerPods adds the pods that use the object's claims, whoever owns them.
func finalizerPods(ctx context.Context, s Subject) ([]*inspect.Object, error) {
	claims, err := operatorsClaims(ctx, s)
	if err != nil {
		return nil, err
	}
	var pods []*inspect.Object
	seen := map[types.UID]bool{}
	for _, holder := range append([]*inspect.Object{s.Object}, claims...) {
		found, err := s.Cluster.Pods(ctx, holder)
		if err != nil {
			return nil, err
		}
		for _, pod := range found {
			if !seen[pod.GetUID()] {
				seen[pod.GetUID()], pods = true, append(pods, pod)
			}
		}
	}
	return pods, nil
}

func removeFinalizer(ctx context.Context, s Subject) error {
	others := slices.DeleteFunc(s.Object.GetFinalizers(), func(name string) bool { return name == s.Proposal.With["finalizer"] })
	return s.merge(ctx, fields{"finalizers": others}, nil)
}

func finalizerCommand(r Request) string {
	position := slices.Index(r.Finalizers, r.With["finalizer"])
	if position < 0 {
		return ""
	}
	patch := fmt.Sprintf(`[{"op":"test","path":"/metadata/finalizers/%[1]d","value":%[2]s},{"op":"remove","path":"/metadata/finalizers/%[1]d"}]`,
		position, jsonString(r.With["finalizer"]))
	return kubectl("patch", "--type=json", "-p", patch)(r)
}

func finalizerWriters(ctx context.Context, s Subject, pods []*inspect.Object) ([]string, error) {
	switch kind := inspect.Kind(s.Object); {
	case kind == "VolumeAttachment":
		return attachedWriter(inspect.Text(s.Object, "spec", "nodeName"), pods), nil
	case kind == "PersistentVolume":
		return volumeWriters(ctx, s, s.Object.GetName(), pods)
	case kind == "PersistentVolumeClaim":
		return volumeWriters(ctx, s, inspect.Text(s.Object, "spec", "volumeName"), pods)
	case (kind == "Pod" || kind == "Node") && len(slices.Compact(s.Object.GetFinalizers())) == 1:
		return soleWriters(ctx, s, pods)
	case kinds.Custom(kind):
		return operatorsWriters(ctx, s, pods)
	case s.Proposal.With["finalizer"] == metav1.FinalizerDeleteDependents:
		return writersLeftBehind(ctx, s, pods)
	}
	return nil, nil
}

// operatorsWriters is for a custom resource. Its finalizer may be all that keeps a successor from starting on the same data.
func operatorsWriters(ctx context.Context, s Subject, pods []*inspect.Object) ([]string, error) {
	nodes, err := soleWriters(ctx, s, pods)
	if err != nil {
		return nil, err
	}
	claims, err := operatorsClaims(ctx, s)
	for _, claim := range claims {
		users := only(pods, func(pod *corev1.Pod) bool {
			return pod.Namespace == claim.GetNamespace() && slices.Contains(inspect.Claims(pod), claim.GetName())
		})
		more, err := volumeWriters(ctx, s, inspect.Text(claim, "spec", "volumeName"), users)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, more...)
	}
	return nodes, err
}

var findAttached = slices.Concat(on("get", "PersistentVolume"), on("list", "Node", "VolumeAttachment"))

// volumeWriters names the nodes where a volume's pods run, and those that still have it unless its pods there have stopped.
// A pod that was force-deleted leaves no other trace. An attachment and a node's status can each outlast the other, so it asks both.
func volumeWriters(ctx context.Context, s Subject, name string, pods []*inspect.Object) ([]string, error) {
	nodes, err := stillRunning(ctx, s, pods, true)
	if err != nil || name == "" {
		return nodes, err
	}
	volume, err := s.Cluster.Get(ctx, inspect.Core("PersistentVolume", "", name))
	if err != nil {
		return nil, err
	}
	attached, err := s.Attached(ctx)
	holders := attached[name]
	if volume != nil {
		holders = slices.Concat(holders, attached["kubernetes.io/csi/"+inspect.Text(volume, "spec", "csi", "driver")+"^"+inspect.Text(volume, "spec", "csi", "volumeHandle")])
	}
	for _, node := range holders {
		nodes = append(nodes, attachedWriter(node, pods)...)
	}
	return nodes, err
}

// attachedWriter needs pods that say they have stopped: one that was force-deleted says nothing.
func attachedWriter(node string, pods []*inspect.Object) []string {
	there := only(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
	if len(there) > 0 && len(only(there, stopped)) == len(there) {
		return nil
	}
	return []string{node}
}

var abandoned = map[string]string{
	"kubernetes.io/pvc-protection":                "The claim is deleted even if a pod still uses it, and its volume may be deleted with it.",
	"kubernetes.io/pv-protection":                 "The volume's record is deleted even if a claim is bound to it.",
	"foregroundDeletion":                          "The object goes before its dependents, which may keep running.",
	"orphan":                                      "Dependents that have not been released yet are deleted, not kept.",
	"batch.kubernetes.io/job-tracking":            "The Job may never count this pod, and may run its work again.",
	"service.kubernetes.io/load-balancer-cleanup": "The cloud's load balancer stays behind, and keeps costing money.",
	"external-attacher/":                          "The disk may stay attached to its machine.",
	"external-provisioner.volume.kubernetes.io/":  "The disk behind the volume is not deleted, and keeps costing money.",
}

// abandons says what is known to be lost with a finalizer, or "".
func abandons(r Request) string {
	domain, _, _ := strings.Cut(r.With["finalizer"], "/")
	return cmp.Or(abandoned[r.With["finalizer"]], abandoned[domain+"/"], r.Abandons)
}
