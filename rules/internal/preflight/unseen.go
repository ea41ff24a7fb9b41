package preflight

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// mostFailures bounds the lines about objects that could not be judged.
const mostFailures = 5

func (s *survey) cannotJudge(object *mirror.Object, err error) {
	s.unjudged[err.Error()] = append(s.unjudged[err.Error()], object.String())
}

// unseen says what could hide an obstacle.
func (s *survey) unseen(view schemas.View) []string {
	lines := []string{gap(view, "Node", "nodes"), gap(view, "Pod", "pods"), gap(view, "PodDisruptionBudget", "disruption budgets")}
	if s.Namespace != "" {
		lines = append(lines, "-n leaves out the pods of every namespace but "+s.Namespace+", and any of them could block a drain")
	}
	failures := slices.Sorted(maps.Keys(s.unjudged))
	for _, failure := range failures[:min(len(failures), mostFailures)] {
		names := s.unjudged[failure]
		lines = append(lines, text.AndMore(slices.Min(names), len(names)-1)+" could not be judged: "+failure)
	}
	if more := len(failures) - mostFailures; more > 0 {
		lines = append(lines, "others could not be judged, for "+text.Count(more, "more reason"))
	}
	return tidy(lines)
}

// gap says why not all objects of a kind are in view, or gives "".
func gap(view schemas.View, kind, plural string) string {
	i := slices.IndexFunc(view.Kinds, func(seen schemas.KindView) bool { return seen.Kind == kind })
	if i < 0 {
		return plural + " are not in view: the dump has no list of them, or no rule in force reads them"
	}
	switch seen := view.Kinds[i]; {
	case seen.State != schemas.KindCurrent:
		return plural + " could not be read: " + cmp.Or(seen.Reason, string(seen.State))
	case len(seen.Namespaces) > 0:
		return plural + " are in view only in " + text.Some(tidy(seen.Namespaces), named)
	case len(seen.Incomplete) > 0:
		return "the dump has only some of the " + plural
	}
	return ""
}
