package remedy

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/schemas"
)

// Action describes one action in full. The rules, the guards, the planner and the chart know it by nothing else.
// A field whose comment does not start with "Optional" must be set, or register panics as the program starts.
type Action struct {
	Name string
	// Kinds are those that it can change. If it can change any, set UsualKinds instead: those that are allowed unless the configuration names others.
	Kinds, UsualKinds []string
	// Risk is shown wherever the action is suggested or approved.
	Risk   string
	Rights Rights
	Aim    Aim

	// Check is the precondition. The pin that it gives must be the same when proposed and when carried out.
	Check func(context.Context, Subject) (pin string, err error)
	// Affected gives the pods that it reaches. Each is checked for protection and holds.
	Affected func(context.Context, Subject) ([]*inspect.Object, error)
	// Disrupts says what it takes from those pods' disruption budgets without asking them.
	Disrupts func(context.Context, Subject, []*inspect.Object) ([]Disruption, error)
	// Writers names the nodes on which something may still be writing when it lets a successor start.
	Writers func(context.Context, Subject, []*inspect.Object) (nodes []string, err error)
	// Write makes the one change. Subject's merge and delete name the uid and version that were read, so that it lands at most once.
	Write func(context.Context, Subject) error

	// Optional: the keys that a rule must give under `with`.
	Needs []string
	// Optional: the command that does it by hand. If that gives "", the action does not apply.
	Command func(Request) string
	// Optional: the claims that go with the target. Each is checked for protection and holds.
	Claims func(context.Context, Subject) ([]*inspect.Object, error)
	// Optional: the revision that it goes back to, which the proposal shows.
	Rollback func(context.Context, Subject) (*schemas.Rollback, error)
	// Optional: a sentence that follows Risk for this request.
	MoreRisk func(Request) string
	// Optional: a sentence that goes ahead of Risk in a proposal, from what is seen of this target now.
	Warning func(context.Context, Subject) string
	// Optional: tells from an object that still exists whether an interrupted write has landed. Without it the outcome is unknown.
	Done func(Subject) bool
	// Optional: an object that is gone also shows that the write has landed.
	Removes bool
	// Optional: an approval also covers pods that came after the proposal, as a workload's do. The guards still see each.
	PodsMayChange bool
	// Optional: the configuration cannot allow it with no approvals.
	NeverAutomatic bool
	// Optional: why `unstick fix --yes` still asks, unless it takes back unstick's own action.
	BeyondYes string
	// Optional: it calls the hook that `with` names, which must be configured and can take minutes.
	CallsHook bool
	// Optional: its write is a NodeAction, named by OrderName, which the node's agent may yet refuse.
	Orders bool
	// Optional, and set together: what takes back the mark that it leaves on a node, and whether that mark is still there.
	Reversal *Action
	InPlace  func(*corev1.Node) bool
	// Optional: it only takes another action back, so no rule or configuration can name it.
	OnlyReverts bool
}

// Aim is what an action is meant to bring about, and so what counts as its success.
type Aim int

const (
	// Heals lets the finding's object recover, or finish going.
	Heals Aim = iota + 1
	// ReplacesPod ends a pod within its grace period. It is not repeated on a successor with the same trouble.
	ReplacesPod
	// DropsPod removes a pod at once, in place of its kubelet.
	DropsPod
	// RollsOut replaces all of a workload's pods.
	RollsOut
	// FreesPods lets a node's pods start elsewhere. The node stays down.
	FreesPods
	// RevivesNode has a node's daemons work again, so that its overdue pods go.
	RevivesNode
	// EndsContainers stops those of deleted pods, so that the pods go.
	EndsContainers
	// Contains stops the spread and cures nothing.
	Contains
)

// AppliesTo reports whether the action can change objects of a kind.
func (a Action) AppliesTo(kind string) bool {
	return len(a.Kinds) == 0 || slices.Contains(a.Kinds, kind)
}

// DefaultKinds are those that it is allowed on when the configuration names none.
func (a Action) DefaultKinds() []string { return slices.Concat(a.Kinds, a.UsualKinds) }

func (a Action) suggest(r Request) (schemas.Suggestion, bool) {
	if a.Name == "" || !a.AppliesTo(kinds.Name(r.Target.APIVersion, r.Target.Kind)) {
		return schemas.Suggestion{}, false
	}
	suggestion := schemas.Suggestion{Action: a.Name, Risk: a.Risk, Target: r.Target, With: r.With}
	if a.MoreRisk != nil {
		suggestion.Risk = strings.TrimSpace(a.Risk + " " + a.MoreRisk(r))
	}
	if a.Command == nil {
		return suggestion, true
	}
	suggestion.Command = a.Command(r)
	return suggestion, suggestion.Command != ""
}

// Right is one verb on one resource.
type Right struct{ Verb, Group, Resource string }

// Rights are what an action needs besides GuardRights.
type Rights struct {
	// Target holds the verbs on the kind that it changes.
	Target []string
	// Others are needed for any kind of target, Custom for a custom one, and ByKind for some.
	Others, Custom []Right
	ByKind         map[string][]Right
}

func on(verb string, builtin ...string) (rights []Right) {
	for _, name := range builtin {
		kind, _ := kinds.Builtin(name)
		rights = append(rights, Right{verb, kind.Resource.Group, kind.Resource.Resource})
	}
	return rights
}

// GuardRights are needed whichever action is allowed.
func GuardRights() []Right {
	return slices.Concat(on("get", kinds.Workloads...), on("get", "Pod", "Namespace", "Node", "PersistentVolumeClaim", "Lease"), on("create", "Event"), []Right{readReports})
}

// Beside gives the rights on other resources that go with a kind of target, including those to find its pods.
func (r Rights) Beside(kind string) []Right {
	rights := slices.Concat(r.Others, r.ByKind[kind])
	if kind != "Pod" {
		rights = append(rights, on("list", "Pod")...)
	}
	if kinds.Custom(kind) {
		rights = append(rights, r.Custom...)
	}
	if kind == "VolumeAttachment" {
		rights = append(rights, on("get", "PersistentVolume")...)
	}
	return rights
}
