package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Pending lists, as of the last Advance, the troubles that have begun but not lasted long enough, the first to fire first.
// Only a snapshot has them all. An empty namespace stands for all.
func (e *Engine) Pending(namespace string) []schemas.Pending {
	return e.pendingAmong(slices.DeleteFunc(e.allWatches(), func(w *watch) bool {
		return w.standing != pending || namespace != "" && w.object.Home() != namespace
	}))
}

func (e *Engine) pendingAmong(watches []*watch) (all []schemas.Pending) {
	for _, w := range watches {
		result := e.judge(w.rule, w.object, thorough)
		if t := e.time(w, result); result.holds && !t.since.After(e.now) {
			described, _ := e.describe(w.rule, w.object, t, result.absent)
			described.report.Remediations = []schemas.Suggestion{}
			all = append(all, schemas.Pending{Finding: described.report, FiresAt: t.due})
		}
	}
	slices.SortFunc(all, func(a, b schemas.Pending) int {
		return cmp.Or(a.FiresAt.Compare(b.FiresAt), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object.String(), b.Object.String()))
	})
	return all
}

// Undecided has a line for each rule that says of some objects that it cannot tell.
func (e *Engine) Undecided(namespace string) []string {
	objects := map[string][]string{}
	for _, w := range e.allWatches() {
		if w.standing == unknown && w.failure == nil && (namespace == "" || w.object.Home() == namespace) {
			objects[w.rule.Name] = append(objects[w.rule.Name], w.object.String())
		}
	}
	var lines []string
	for _, rule := range slices.Sorted(maps.Keys(objects)) {
		lines = append(lines, text.Line(fmt.Sprintf("rule %s cannot tell of %s", rule, text.AndMore(slices.Min(objects[rule]), len(objects[rule])-1))))
	}
	return lines
}
