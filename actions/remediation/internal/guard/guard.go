// Package guard decides from live reads whether one target may be changed, and
// changes it. The remediator and `unstick fix` have no other way to write.
package guard

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/actions/remediation/internal/policy"
	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// censusLasts spares a large cluster a listing of its nodes for each target.
const censusLasts = 10 * time.Second

// Guard is for one goroutine.
type Guard struct {
	Cluster *cluster.Client
	Policy  *policy.Policy
	Clock   clock.PassiveClock
	// ListenUntil is when the last lease that an assessment waits for will have been silent for long enough.
	ListenUntil time.Time

	left      Allowances
	drawnAt   time.Time
	countedAt time.Time
	halt      error
	// attached holds the nodes that have each volume.
	attached   map[string][]string
	attachedAt time.Time
}

// Assessment is a target that has passed every guard.
type Assessment struct {
	Target       schemas.Target
	Object       *inspect.Object
	SecondWriter bool
	// Team answers for the change.
	Team string
	// Listening comes with a refusal that only means that a lease has not been watched for long enough.
	Listening bool

	reader      *cluster.Reader
	subject     remedy.Subject
	action      remedy.Action
	disruptions []remedy.Disruption
}

// Assess judges a target by its Object and Finding. Whatever cannot be read refuses it.
func (g *Guard) Assess(ctx context.Context, reader *cluster.Reader, p *schemas.Proposal, target schemas.Target) (*Assessment, *schemas.Refusal) {
	a := &Assessment{Target: schemas.Target{Object: target.Object, Finding: target.Finding, FromCluster: target.FromCluster}, reader: reader}
	a.subject = remedy.Subject{Cluster: reader, Proposal: p, Target: target, Hooks: g.Policy.Hooks, Now: g.Clock.Now(), Attached: g.listAttached, NodesRestarting: g.Policy.NodesRestarting}
	return a, asRefusal(g.assess(ctx, a))
}

// Warning is what the action has to say of this target beside its usual risk, or "".
func (a *Assessment) Warning(ctx context.Context) string {
	if a.action.Warning == nil {
		return ""
	}
	return a.action.Warning(ctx, a.subject)
}

func asRefusal(err error) *schemas.Refusal {
	if refusal, ok := errors.AsType[*schemas.Refusal](err); ok || err == nil {
		return refusal
	}
	message := text.Clip(err.Error(), maxDetail)
	if apierrors.IsForbidden(err) {
		message += "; the guards need that right"
	}
	return &schemas.Refusal{Code: schemas.RefusedUnreadable, Message: message}
}

func find(ctx context.Context, reader *cluster.Reader, ref schemas.ObjectRef) (*inspect.Object, error) {
	object, err := reader.Get(ctx, ref)
	if err == nil && (object == nil || object.GetNamespace() != ref.Namespace) {
		return nil, schemas.RefusedGone.Because("%s is gone, or has been replaced by another of the same name", ref)
	}
	return object, err
}

func (g *Guard) assess(ctx context.Context, a *Assessment) (err error) {
	s := &a.subject
	if a.action = remedy.Of(s.Proposal.Action); a.action.Name == "" || a.Target.Object.UID == "" {
		return schemas.RefusedNotAllowed.Because("%q on %s is not an action on an exact object", s.Proposal.Action, a.Target.Object)
	}
	if s.Proposal.Reverts == "" {
		if err := g.checkHealth(ctx); err != nil {
			return err
		}
	} else if reversal, _ := remedy.Reversal(s.Proposal.Reverts, a.Target.Object); reversal.Action != s.Proposal.Action {
		// A reversal is spared some guards, so nothing else may pass for one.
		return schemas.RefusedNotAllowed.Because("%s does not take back %q", s.Proposal.Action, s.Proposal.Reverts)
	}
	if s.Object, err = find(ctx, a.reader, a.Target.Object); err != nil {
		return err
	}
	a.Object = s.Object
	if a.Target.Pin, err = a.action.Check(ctx, *s); err != nil {
		return err
	}
	if a.action.Rollback != nil {
		if a.Target.Rollback, err = a.action.Rollback(ctx, *s); err != nil {
			return err
		}
	}
	pods, err := a.action.Affected(ctx, *s)
	if err != nil {
		return err
	} else if len(pods) > MaxPods {
		return schemas.RefusedLimit.Because("it would affect %d pods, and a proposal can list %d", len(pods), MaxPods)
	}
	lineage, err := g.checkOffLimits(ctx, a, s.Object)
	if err != nil {
		return err
	}
	a.Target.Workload = string(lineage[len(lineage)-1].GetUID())
	a.noteWorkloads(lineage)
	if err := g.checkStorage(ctx, a, s.Object); err != nil {
		return err
	}
	if err := g.checkClaims(ctx, a); err != nil {
		return err
	}
	for _, pod := range pods {
		if pod == s.Object {
			continue
		}
		if lineage, err = g.checkOffLimits(ctx, a, pod); err != nil {
			return err
		} else if a.action.Aim == remedy.FreesPods {
			a.noteWorkloads(lineage)
		}
		a.Target.Pods = append(a.Target.Pods, inspect.Ref(pod))
	}
	if err := g.noteOwner(ctx, a, pods); err != nil {
		return err
	}
	if a.disruptions, err = a.action.Disrupts(ctx, *s, pods); err != nil {
		return err
	}
	return g.checkNodes(ctx, a, pods)
}

// noteWorkloads keeps the top-level owner, by which findings name their heirs, and the highest one that counts replicas.
func (a *Assessment) noteWorkloads(lineage []*inspect.Object) {
	for i := len(lineage) - 1; i > 0; i-- {
		owner := inspect.Ref(lineage[i])
		if i == len(lineage)-1 || inspect.Replicated(owner) {
			a.NoteWorkload(owner)
		}
		if inspect.Replicated(owner) {
			return
		}
	}
}

// NoteWorkload adds to the owners that must be well afterwards. A static pod's node is none.
func (a *Assessment) NoteWorkload(owner schemas.ObjectRef) {
	if owner.Kind != "Node" && !slices.ContainsFunc(a.Target.Workloads, func(o schemas.ObjectRef) bool { return o.UID == owner.UID }) {
		a.Target.Workloads = append(a.Target.Workloads, owner)
	}
}

// checkOffLimits looks for protection and holds, notes the owners that it may not read, and gives the lineage.
func (g *Guard) checkOffLimits(ctx context.Context, a *Assessment, o *inspect.Object) ([]*inspect.Object, error) {
	reader, home := a.reader, o.GetNamespace()
	if inspect.Kind(o) == "Namespace" {
		home = o.GetName()
	} else if home == "" {
		// Crossplane's composite resources name their claim as a volume does.
		home = inspect.Text(o, "spec", "claimRef", "namespace")
	}
	if g.Policy.Protects(home) {
		return nil, schemas.RefusedProtected.Because("%s belongs to the protected namespace %s", inspect.Ref(o), home)
	}
	lineage, err := reader.Lineage(ctx, o)
	if err != nil {
		return nil, err
	}
	holders := slices.Clone(lineage)
	if home != "" {
		if namespace, err := reader.Get(ctx, inspect.Core("Namespace", "", home)); err != nil {
			return nil, err
		} else if namespace != nil {
			holders = append(holders, namespace)
		}
	}
	for _, holder := range holders {
		if value, held := holder.GetAnnotations()[schemas.AnnotationHold]; held && value != "false" {
			return nil, schemas.RefusedHold.Because("%s has the annotation %s", inspect.Ref(holder), schemas.AnnotationHold)
		}
		if ref := inspect.Ref(holder); cluster.Unread(holder) && !slices.Contains(a.Target.Unread, ref) {
			a.Target.Unread = append(a.Target.Unread, ref)
		}
	}
	return lineage, nil
}

// checkStorage follows an attachment to its volume, and that to its claim, since no pod may be left to speak for them.
func (g *Guard) checkStorage(ctx context.Context, a *Assessment, o *inspect.Object) error {
	var next schemas.ObjectRef
	switch inspect.Kind(o) {
	case "VolumeAttachment":
		next = inspect.Core("PersistentVolume", "", inspect.Text(o, "spec", "source", "persistentVolumeName"))
	case "PersistentVolume":
		next = inspect.Core("PersistentVolumeClaim", inspect.Text(o, "spec", "claimRef", "namespace"), inspect.Text(o, "spec", "claimRef", "name"))
		next.UID = inspect.Text(o, "spec", "claimRef", "uid")
	}
	if next.Name == "" {
		return nil
	}
	behind, err := a.reader.Get(ctx, next)
	if behind == nil {
		return err
	}
	if _, err := g.checkOffLimits(ctx, a, behind); err != nil {
		return err
	}
	return g.checkStorage(ctx, a, behind)
}

func (g *Guard) checkClaims(ctx context.Context, a *Assessment) error {
	if a.action.Claims == nil {
		return nil
	}
	claims, err := a.action.Claims(ctx, a.subject)
	for _, claim := range claims {
		if _, err := g.checkOffLimits(ctx, a, claim); err != nil {
			return err
		}
	}
	return err
}

// Recount makes the next assessment count the nodes afresh, and the budgets' room once their status has had time to follow. Call it before each batch.
func (g *Guard) Recount() {
	if g.countedAt, g.attached = (time.Time{}), nil; g.Clock.Since(g.drawnAt) >= budgetLag {
		g.left = Allowances{}
	}
}

func (g *Guard) checkHealth(ctx context.Context) error {
	if g.Policy.UnhealthyPercent == 100 || g.Clock.Since(g.countedAt) < censusLasts {
		return g.halt
	}
	total, unhealthy := 0, 0
	g.halt = g.Cluster.EachNode(ctx, func(node *corev1.Node) {
		total++
		if ready, _ := inspect.Ready(node); !ready {
			unhealthy++
		}
	})
	if tolerated := (total*g.Policy.UnhealthyPercent + 99) / 100; g.halt == nil && unhealthy > tolerated {
		g.halt = schemas.RefusedUnhealthy.Because("%d of %d nodes are not Ready, and remediation halts above %d; look for a wider cause", unhealthy, total, tolerated)
	}
	g.countedAt = g.Clock.Now()
	return g.halt
}

func (g *Guard) listAttached(ctx context.Context) (map[string][]string, error) {
	if g.attached != nil && g.Clock.Since(g.attachedAt) < censusLasts {
		return g.attached, nil
	}
	attached, err := g.Cluster.Attached(ctx)
	if err == nil {
		g.attached, g.attachedAt = attached, g.Clock.Now()
	}
	return attached, err
}
