package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// FirstSeenKey names a rule on an object. With no rule it names a family by its top-level owner or, with no kind either, an incident by its id.
// With no rule but a UID it names a finding.
type FirstSeenKey struct {
	Rule      string `json:"rule"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
}

// reportSuffix follows the rule in the key of a record that says that it is pending on a report. No rule's name has a slash.
const reportSuffix = "/report"

// FirstSeen is what neither objects nor events tell: since when a rule has held, a family
// has had a finding that waits, a finding or a rule that it waits for has rested on a report, or an incident has been clear. A zero At means that this is over.
type FirstSeen struct {
	FirstSeenKey
	At time.Time `json:"at"`
	// Waiting and Incident are set for a family and for a finding.
	Waiting  *schemas.Finding `json:"waiting,omitempty"`
	Incident string           `json:"incident,omitempty"`
}

// mayBeSampled is a number of findings from which an event may leave some out, if they are wordy.
const mayBeSampled = 50

// storedWait is what a family's first-seen record must keep up with.
type storedWait struct {
	incident *incident
	finding  *finding
	fixAt    time.Time
}

// storeLosable keeps the findings of a large incident that a new worker might not find again: for each family the waiting
// one with the most heirs, and all that rest on a report, whose agent may be silent by then.
func (e *Engine) storeLosable(i *incident) {
	if len(i.members) < mayBeSampled {
		return
	}
	latest := map[*succession]*finding{}
	for _, f := range i.members {
		if f.onReport && f.storedIn != i {
			f.storedIn = i
			e.storeFinding(f.key(), e.now, f, i)
		}
		if f.state != schemas.FindingWaiting || !f.stopped() || f.share != nil {
			continue
		}
		if other := latest[f.ending.succession]; other == nil || cmp.Or(f.ending.fixAt.Compare(other.ending.fixAt), f.compare(other)) > 0 {
			latest[f.ending.succession] = f
		}
	}
	for s, f := range latest {
		if now := (storedWait{i, f, f.ending.fixAt}); s.stored != now {
			s.stored = now
			e.storeFinding(s.key(), f.ending.stoppedAt, f, i)
		}
	}
}

func (e *Engine) storeFinding(key FirstSeenKey, at time.Time, f *finding, i *incident) {
	told := f.told()
	told.Evidence, told.Advice, told.Remediations = []string{}, "", []schemas.Suggestion{}
	e.firstSeen[key] = FirstSeen{key, at, &told, i.id}
}

func (e *Engine) unstore(f *finding) {
	if f.storedIn != nil {
		f.storedIn = nil
		e.dropFirstSeen(f.key())
	}
}

func (f *finding) key() FirstSeenKey {
	return FirstSeenKey{Kind: f.object.Kind, Namespace: f.object.Namespace, Name: f.object.Name, UID: digest(f.report.Rule, f.object.UID)}
}

func (s *succession) key() FirstSeenKey {
	return FirstSeenKey{Kind: s.family.Kind, Namespace: s.family.Namespace, Name: s.family.Name}
}

func (e *Engine) dropFirstSeen(key FirstSeenKey) { e.firstSeen[key] = FirstSeen{FirstSeenKey: key} }

func (e *Engine) setFirstSeen(w *watch, at time.Time) {
	if !w.firstSeen.Equal(at) {
		w.firstSeen = at
		e.firstSeen[w.key()] = FirstSeen{FirstSeenKey: w.key(), At: at}
	}
}

// setAwaitedOnReport also stores it, since the report may be silent or gone when a new worker asks.
func (e *Engine) setAwaitedOnReport(w *watch, awaited bool) {
	if w.awaitedOnReport == awaited {
		return
	}
	key := w.key()
	key.Rule += reportSuffix
	if w.awaitedOnReport = awaited; awaited {
		e.firstSeen[key] = FirstSeen{FirstSeenKey: key, At: e.now}
	} else {
		e.dropFirstSeen(key)
	}
}

func (w *watch) key() FirstSeenKey {
	return FirstSeenKey{w.rule.Name, w.object.Kind, w.object.Namespace, w.object.Name, w.object.UID}
}

func (e *Engine) setClearedAt(i *incident, at time.Time) {
	if !i.clearedAt.Equal(at) {
		i.clearedAt = at
		key := FirstSeenKey{Name: i.id}
		e.firstSeen[key] = FirstSeen{FirstSeenKey: key, At: at}
	}
}

// TakeFirstSeen gives the first-seen records that began or ended since the last call, for storing.
func (e *Engine) TakeFirstSeen() []FirstSeen {
	if len(e.firstSeen) == 0 {
		return nil
	}
	taken := slices.Collect(maps.Values(e.firstSeen))
	e.firstSeen = map[FirstSeenKey]FirstSeen{}
	return taken
}
