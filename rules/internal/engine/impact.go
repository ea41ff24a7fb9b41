package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// recountEvery is the least time between two looks at the incidents in which only numbers may have changed.
const recountEvery = 5 * time.Second

// tally is a workload's availability, kept for as long as an incident has a stake in it.
type tally struct {
	availability
	workload *mirror.Object
	// scope is the workload's when it was counted, and watch has what the count has read.
	scope     scope
	watch     watch
	outdated  bool
	incidents set[*incident]
}

// impacts keeps the incidents' numbers current. Each count has a watch of its own, so that a number that changes wakes no rule.
type impacts struct {
	reader  *mirror.Reader
	tallies map[*mirror.Object]*tally
	// The unchecked incidents, and those with a stake in a changed tally, are assessed again at next.
	unchecked  set[*incident]
	changed    set[*tally]
	next, wake time.Time
}

func newImpacts(store *mirror.Mirror) impacts {
	return impacts{
		reader: store.Reader(), tallies: map[*mirror.Object]*tally{}, unchecked: set[*incident]{}, changed: set[*tally]{},
	}
}

// read starts a reading that is no rule's.
func (m *impacts) read() *mirror.Reader {
	m.reader.Reset()
	return m.reader
}

// outdate is for a change of view, which no topic covers.
func (m *impacts) outdate(incidents map[string]*incident) {
	for _, t := range m.tallies {
		t.outdated = true
	}
	for _, i := range incidents {
		m.unchecked.add(i)
	}
}

func (m *impacts) idle() bool { return len(m.unchecked)+len(m.changed) == 0 }

// schedule ends an Advance, and leaves a wake for what it has put off.
func (m *impacts) schedule(now time.Time) {
	if m.wake = (time.Time{}); m.idle() {
		return
	}
	if !m.next.After(now) {
		m.next = now.Add(recountEvery)
	}
	m.wake = m.next
}

// setStakes also drops the tallies that no incident has any more.
func (e *Engine) setStakes(i *incident, stakes map[*tally]stake) {
	m := &e.impacts
	for t := range i.stakes {
		if _, kept := stakes[t]; kept {
			continue
		}
		if delete(t.incidents, i); len(t.incidents) > 0 {
			m.changed.add(t)
			continue
		}
		e.silence(&t.watch)
		delete(m.tallies, t.workload)
		delete(m.changed, t)
	}
	for t := range stakes {
		t.incidents.add(i)
	}
	i.stakes = stakes
	delete(m.unchecked, i)
}

func (e *Engine) tallyOf(workload *mirror.Object) *tally {
	m := &e.impacts
	t := m.tallies[workload]
	if t == nil {
		t = &tally{workload: workload, scope: e.scopes.of(workload.Key, workload), outdated: true, incidents: set[*incident]{}}
		m.tallies[workload] = t
		t.watch.task = func() {
			t.outdated = true
			m.changed.add(t)
		}
	}
	if t.outdated {
		t.availability, t.outdated = e.measure(m.read(), workload), false
		e.subscribe(&t.watch, m.reader.Topics)
	}
	return t
}

// stake is what an incident has to do with the pods that a workload lacks.
type stake uint8

const (
	// holdsUnready means that one of the pods that cannot serve is the incident's.
	holdsUnready stake = 1 << iota
	// holdsVacated means that one of its pods needs a replacement.
	holdsVacated
	// holdsWorkload means that it has a finding on the workload itself.
	holdsWorkload
)

// stakesOf looks only at one namespace, unless that is empty.
func (e *Engine) stakesOf(i *incident, members []*finding, namespace string) map[*tally]stake {
	stakes := map[*tally]stake{}
	note := func(object *mirror.Object, top mirror.Key, found bool) {
		if object.Namespace == "" || namespace != "" && object.Namespace != namespace {
			return
		}
		workload := e.store.Get(top)
		if !selfContained(top.Kind) {
			workload = keeperOf(e.impacts.read(), object)
		}
		if workload == nil {
			return
		}
		t := e.tallyOf(workload)
		var s stake
		switch _, unready := t.unready[object]; {
		case t.available >= t.desired:
		case unready && (found || !e.blamedElsewhere(object, i)):
			s = holdsUnready
		case object.Kind == "Pod" && vacated(object):
			s = holdsVacated
		case found && object.Kind != "Pod" && (object == workload || intermediate(object.Kind)):
			s = holdsWorkload
		}
		stakes[t] |= s
	}
	for _, f := range members {
		note(f.object, f.workload.key, f.holdsUp())
		for _, a := range f.affected {
			note(a.object, a.workload, false)
		}
	}
	return stakes
}

// holdsUp is false for a finding that only informs.
func (f *finding) holdsUp() bool { return f.report.Severity != schemas.SeverityInfo }

func (e *Engine) blamedElsewhere(object *mirror.Object, i *incident) bool {
	return slices.ContainsFunc(e.watches[object], func(w *watch) bool {
		return w.finding != nil && w.finding.incident != i && !w.finding.stopped() && w.finding.holdsUp()
	})
}

// heldBackElsewhere reports whether another incident has a finding on a workload, or on one of its revisions.
func (e *Engine) heldBackElsewhere(workload *mirror.Object, i *incident) bool {
	if workload.Kind != "DaemonSet" && workload.Kind != "StatefulSet" {
		for child := range e.store.Claiming(workload.Key) {
			if intermediate(child.Kind) && e.blamedElsewhere(child, i) {
				return true
			}
		}
	}
	return e.blamedElsewhere(workload, i)
}

// answersFor reports whether an incident is a reason why a workload is short. It is not if others explain every pod that is lacking.
func (e *Engine) answersFor(i *incident, t *tally, s stake) bool {
	if s == 0 || s&holdsUnready != 0 {
		return s != 0
	}
	whole := s&holdsWorkload != 0
	if t.absent() > 0 && (whole || !e.heldBackElsewhere(t.workload, i)) {
		return true
	}
	for pod := range t.unready {
		// A replacement that has started and does not work has a trouble of its own.
		if (whole || mirror.PodState(pod) == "Pending") && !e.blamedElsewhere(pod, i) {
			return true
		}
	}
	return false
}

func (e *Engine) impactOf(i *incident, stakes map[*tally]stake) (impact schemas.Impact) {
	for t, s := range stakes {
		if !e.answersFor(i, t, s) {
			continue
		}
		if t.available == 0 {
			impact.Down++
		} else {
			impact.Short++
		}
		impact.Workloads = append(impact.Workloads, schemas.Availability{
			Kind: kinds.Split(t.workload.Kind).Kind, Namespace: t.workload.Namespace, Name: t.workload.Name, Available: t.available, Desired: t.desired,
		})
	}
	// The smallest share comes first, and among equal shares the largest workload.
	slices.SortFunc(impact.Workloads, func(a, b schemas.Availability) int {
		if order := cmp.Or(a.Available*b.Desired-b.Available*a.Desired, b.Desired-a.Desired); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	impact.Workloads = slices.Clone(impact.Workloads[:min(len(impact.Workloads), maxScopes)])
	return impact
}

// assess gives an incident's impact now. While a kind is out of date for a moment, as at every restart, what was last said stands.
func (e *Engine) assess(i *incident) schemas.Impact {
	e.setStakes(i, e.stakesOf(i, i.members, ""))
	if i.report.ID != "" && len(e.staleness.since) > len(e.staleness.lasting) {
		return i.report.Impact
	}
	return e.impactOf(i, i.stakes)
}

// assessRendered is assess for an incident whose findings have changed, and may now explain what another answered for.
func (e *Engine) assessRendered(i *incident) schemas.Impact {
	impact := e.assess(i)
	for t := range i.stakes {
		if len(t.incidents) > 1 && t.available < t.desired && !e.options.Snapshot {
			e.impacts.changed.add(t)
		}
	}
	return impact
}

// recount gives the incidents in which only the impact has changed. It goes before the others are rendered, and leaves those alone.
func (e *Engine) recount() (changed []schemas.Incident) {
	m, g := &e.impacts, &e.grouping
	if m.idle() || e.now.Before(m.next) {
		return nil
	}
	for t := range m.changed {
		maps.Copy(m.unchecked, t.incidents)
		if now := e.scopes.of(t.workload.Key, t.workload); now != t.scope {
			t.scope = now
			maps.Copy(g.reworded, t.incidents)
		}
	}
	unchecked := m.unchecked
	m.unchecked, m.changed, m.next = set[*incident]{}, set[*tally]{}, e.now.Add(recountEvery)
	for i := range unchecked {
		if _, rendered := g.reworded[i]; rendered || g.incidents[i.id] != i {
			continue
		}
		// One that only waits to resolve keeps its last words, and is rendered again if trouble comes back.
		if !slices.ContainsFunc(i.members, (*finding).newsworthy) {
			g.reworded.add(i)
		} else if impact := e.assess(i); !reflect.DeepEqual(impact, i.report.Impact) {
			i.report.Impact = impact
			changed = append(changed, i.report)
		}
	}
	return changed
}
