package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// finding is a rule that has held for an object for long enough.
type finding struct {
	description
	object *mirror.Object
	// frozen says that the rule cannot tell now. state is what people are told, which passes over brief doubts.
	frozen bool
	state  schemas.FindingState
	// onReport says that the rule read an agent's report when it last held, or could not tell.
	onReport bool
	// storedIn is the incident that its own first-seen record names, if it has one.
	storedIn *incident
	// affected are its victims and blockers. affectsUnasked says that it was restored, and they have yet to be found again.
	affected       []affected
	affectsUnasked bool
	// ending is set once the rule has stopped firing.
	ending *ending

	// chosen is the cause that it is about to get, while the findings are being linked.
	cause, chosen *finding
	// circle begins with the cause that it has passed over, and goes on through the causes that lead back here.
	circle []*finding
	// share is set for a shared cause.
	share *share
	// revision is that of the last change that a search must see, and doc the object as it was then.
	revision uint64
	doc      packed.Value
	// orphanedAt is when its last cause ended, for as long as it lingers.
	orphanedAt time.Time
	// wasRoot says that it has been a root, or is the heir of one.
	wasRoot  bool
	incident *incident
}

func (f *finding) stopped() bool { return f.ending != nil }

func (f *finding) name() *schemas.Cause {
	return &schemas.Cause{Rule: f.report.Rule, Object: f.report.Object}
}

// plain undoes told.
func plain(f schemas.Finding) schemas.Finding {
	f.State, f.WaitsFor, f.StoppedAt, f.ReplacedBy = "", nil, time.Time{}, time.Time{}
	f.Cause, f.OrphanedAt, f.WasRoot, f.OnReport = nil, time.Time{}, false, false
	return f
}

// told gives the finding as its incident lists it.
func (f *finding) told() schemas.Finding {
	told := f.report
	if told.State, told.OrphanedAt = f.state, f.orphanedAt; f.state != "" {
		told.Remediations = []schemas.Suggestion{}
	}
	if f.stopped() && f.state != "" {
		if told.WaitsFor, told.StoppedAt = f.ending.waitsFor, f.ending.stoppedAt; f.ending.sawGone {
			told.ReplacedBy = f.ending.fixAt
		}
	}
	told.WasRoot, told.OnReport = f.wasRoot && (f.cause != nil || f.lingering()), f.onReport
	if f.cause != nil {
		told.Cause = f.cause.name()
	}
	return told
}

// compare puts the oldest trouble first, and settles ties the same way everywhere.
func (f *finding) compare(other *finding) int {
	if order := f.report.Since.Compare(other.report.Since); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(f.report.Rule, other.report.Rule), f.object.Compare(other.object.Key), cmp.Compare(f.object.UID, other.object.UID))
}

// grouping holds the findings and the incidents that they form.
type grouping struct {
	byRule map[string]map[*mirror.Object]*finding
	// sorted remembers the answers of oldestFirst.
	sorted    map[string][]*finding
	revision  uint64
	incidents map[string]*incident
	// stale says that which incident a finding belongs to may have changed.
	stale bool
	// wake is when a finding stops lingering.
	wake time.Time
	// awaitsView says that one lingers only because its kind is out of date.
	awaitsView bool
	// inherited are the findings that have just fired on heirs.
	inherited []inheritance
	// reworded incidents have the same members, saying something else.
	reworded set[*incident]
}

func newGrouping() grouping {
	return grouping{
		byRule: map[string]map[*mirror.Object]*finding{}, sorted: map[string][]*finding{}, incidents: map[string]*incident{}, reworded: set[*incident]{},
	}
}

func (g *grouping) add(f *finding, described description) {
	rule := described.report.Rule
	if g.byRule[rule] == nil {
		g.byRule[rule] = map[*mirror.Object]*finding{}
	}
	f.description, g.byRule[rule][f.object], g.stale = described, f, true
	delete(g.sorted, rule)
}

func (g *grouping) update(f *finding, described description) {
	sameCauses := slices.EqualFunc(f.causes, described.causes, func(a, b candidates) bool {
		return slices.Equal(a.rules, b.rules) && slices.Equal(a.objects, b.objects) && a.search == b.search
	})
	if !sameCauses || f.group != described.group || f.linger != described.linger || f.deadlock != described.deadlock {
		g.stale = true
	}
	if !f.report.Since.Equal(described.report.Since) {
		g.stale = true
		delete(g.sorted, f.report.Rule)
	}
	if f.namespace != described.namespace || f.workload != described.workload || !reflect.DeepEqual(f.report, described.report) {
		g.reword(f)
	}
	f.description = described
}

func (g *grouping) reword(f *finding) {
	if f.incident != nil {
		g.reworded.add(f.incident)
	}
}

func (g *grouping) setState(f *finding, state schemas.FindingState) {
	if f.state != state {
		f.state = state
		g.reword(f)
		// A shared cause takes its state from below.
		g.stale = g.stale || f.cause != nil && f.cause.share != nil
	}
}

func (g *grouping) setOnReport(f *finding, onReport bool) {
	if f.onReport != onReport {
		// An incident is not clear while a member is on a report.
		f.onReport, g.stale = onReport, g.stale || f.stopped()
		g.reword(f)
	}
}

// has reports whether a finding has yet to end.
func (g *grouping) has(f *finding) bool { return g.byRule[f.report.Rule][f.object] == f }

func (g *grouping) remove(f *finding) {
	delete(g.byRule[f.report.Rule], f.object)
	delete(g.sorted, f.report.Rule)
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

func (g *grouping) oldestFirst(rule string) []*finding {
	if g.sorted[rule] == nil {
		g.sorted[rule] = slices.SortedFunc(maps.Values(g.byRule[rule]), (*finding).compare)
	}
	return g.sorted[rule]
}

// digest is a short, stable name for a list of strings.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
