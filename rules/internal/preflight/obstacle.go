package preflight

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// named is how many of a list a sentence names.
	named = 3
	// longestLine bounds a line that quotes the cluster.
	longestLine = 1000
)

// obstacleKey is the same for what one cure clears, whichever node it is met on.
type obstacleKey struct {
	effect schemas.DrainEffect
	reason schemas.ObstacleReason
	object schemas.ObjectRef
	rule   string
}

type wording struct {
	summary  string
	evidence []string
	advice   string
}

type obstacle struct {
	wording
	pods objects
}

// meet adds pods to an obstacle, which is worded when it is first met.
func (s *survey) meet(key obstacleKey, word func() wording, pods ...*mirror.Object) {
	if s.obstacles[key] == nil {
		s.obstacles[key] = &obstacle{wording: word()}
	}
	s.obstacles[key].pods = append(s.obstacles[key].pods, pods...)
	for _, pod := range pods {
		if key.effect == schemas.EffectBlocks || key.effect == schemas.EffectNeedsFlag {
			s.blocked.Insert(nodeOf(pod))
		}
		if key.effect == schemas.EffectBlocks {
			s.explained.Insert(nodeOf(pod))
		}
	}
}

// meetIn is meet for what is cured in a pod's workload, whose name the wording gets.
func (s *survey) meetIn(pod *mirror.Object, effect schemas.DrainEffect, reason schemas.ObstacleReason, word func(workload string) wording) {
	workload := s.workloadOf(pod)
	s.meet(obstacleKey{effect: effect, reason: reason, object: workload}, func() wording { return word(workload.String()) }, pod)
}

// workloadOf gives a pod's top-level owner, or else the pod.
func (s *survey) workloadOf(pod *mirror.Object) schemas.ObjectRef {
	s.reader.Reset()
	if owner := mirror.TopOwner(s.reader.Lineage(pod)); owner != nil {
		return *owner
	}
	return pod.Ref()
}

func nodeOf(pod *mirror.Object) string { return pod.Doc.Get("spec", "nodeName").Text() }

func blocksIf(lasting bool) schemas.DrainEffect {
	if lasting {
		return schemas.EffectBlocks
	}
	return schemas.EffectSlows
}

var worstFirst = []schemas.DrainEffect{schemas.EffectBlocks, schemas.EffectNeedsFlag, schemas.EffectSlows, schemas.EffectNote}

// listObstacles gives the worst first, and among equals those on the most nodes.
func (s *survey) listObstacles() []schemas.Obstacle {
	list := make([]schemas.Obstacle, 0, len(s.obstacles))
	for key, met := range s.obstacles {
		o := schemas.Obstacle{
			Effect: key.effect, Reason: key.reason, Object: key.object, Rule: key.rule,
			Summary: line(met.summary), Evidence: tidy(met.evidence), Advice: line(met.advice), Pods: []schemas.DrainedPod{},
		}
		nodes, owners := sets.New[string](), sets.New[schemas.ObjectRef]()
		if key.reason == schemas.ObstacleNodeStuck {
			nodes.Insert(key.object.Name)
		}
		for _, pod := range met.pods.with(nil) {
			o.Pods = append(o.Pods, schemas.DrainedPod{Namespace: pod.Namespace, Name: pod.Name, Node: nodeOf(pod), Refused: s.refused.Has(pod)})
			nodes.Insert(nodeOf(pod))
			owners.Insert(s.workloadOf(pod)).Delete(pod.Ref())
		}
		o.Nodes, o.Owners = sets.List(nodes), slices.AppendSeq([]schemas.ObjectRef{}, maps.Keys(owners))
		slices.SortFunc(o.Owners, compareRefs)
		list = append(list, o)
	}
	slices.SortFunc(list, func(a, b schemas.Obstacle) int {
		return cmp.Or(slices.Index(worstFirst, a.Effect)-slices.Index(worstFirst, b.Effect), len(b.Nodes)-len(a.Nodes),
			compareRefs(a.Object, b.Object), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Rule, b.Rule))
	})
	return list
}

func compareRefs(a, b schemas.ObjectRef) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.UID, b.UID))
}

func line(words string) string { return text.Clip(text.Line(words), longestLine) }

// tidy makes lines safe to show, and leaves out the empty ones.
func tidy(lines []string) []string {
	kept := []string{}
	for _, words := range lines {
		if words != "" {
			kept = append(kept, line(words))
		}
	}
	return kept
}

func namesOf(members objects) string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	return text.Some(names, named)
}
