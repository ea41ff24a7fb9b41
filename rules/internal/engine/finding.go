package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/store"
)

// finding is a rule that has held for an object for long enough.
type finding struct {
	description
	object  *store.Object
	firedAt time.Time
	// clearSince is set while the finding waits out its clearAfter.
	clearSince time.Time
	// excusedUntil is set once its `since` has started anew. See Engine.excused.
	excusedUntil time.Time

	cause *finding
	// orphanedAt is when its last cause ended, for as long as it lingers.
	orphanedAt time.Time
	incident   *incident
}

func (f *finding) clearing() bool { return !f.clearSince.IsZero() }

// compare puts the oldest trouble first, and settles ties the same way everywhere.
func (f *finding) compare(other *finding) int {
	return cmp.Or(f.report.Since.Compare(other.report.Since), cmp.Compare(f.report.Rule, other.report.Rule),
		f.object.Compare(other.object.Key), cmp.Compare(f.object.UID, other.object.UID))
}

// grouping holds the findings and the incidents that they form.
type grouping struct {
	byRule    map[string]map[*store.Object]*finding
	incidents map[string]*incident
	// stale says that which incident a finding belongs to may have changed.
	stale bool
	// wake is when a finding stops lingering.
	wake time.Time
	// awaitsView says that one lingers only because its kind is out of date.
	awaitsView bool
	// reworded incidents have the same members, saying something else.
	reworded set[*incident]
}

func newGrouping() grouping {
	return grouping{byRule: map[string]map[*store.Object]*finding{}, incidents: map[string]*incident{}, reworded: set[*incident]{}}
}

func (g *grouping) add(f *finding, described description) {
	rule := described.report.Rule
	if g.byRule[rule] == nil {
		g.byRule[rule] = map[*store.Object]*finding{}
	}
	f.description, g.byRule[rule][f.object], g.stale = described, f, true
}

func (g *grouping) update(f *finding, described description) {
	sameCauses := slices.EqualFunc(f.causes, described.causes, func(a, b candidates) bool {
		return a.rule == b.rule && slices.Equal(a.objects, b.objects)
	})
	if !sameCauses || f.group != described.group || f.linger != described.linger || !f.report.Since.Equal(described.report.Since) {
		g.stale = true
	}
	if f.incident != nil && (f.namespace != described.namespace || f.workload != described.workload || !reflect.DeepEqual(f.report, described.report)) {
		g.reworded.add(f.incident)
	}
	f.description = described
}

func (g *grouping) remove(f *finding) {
	delete(g.byRule[f.report.Rule], f.object)
	g.stale = true
}

func (g *grouping) all() []*finding {
	var all []*finding
	for _, findings := range g.byRule {
		for _, f := range findings {
			all = append(all, f)
		}
	}
	return all
}

func (g *grouping) objectsWith(rule string) []*store.Object {
	objects := make([]*store.Object, 0, len(g.byRule[rule]))
	for object := range g.byRule[rule] {
		objects = append(objects, object)
	}
	store.Sort(objects)
	return objects
}

// digest is a short, stable name for a list of strings.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
