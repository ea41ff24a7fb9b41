package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// incident keeps its id while its members change.
type incident struct {
	id       string
	openedAt time.Time
	// group is that of the findings that it was last formed around, and its fingerprint.
	group   string
	members []*finding
	// roots are the members that have no cause and never had one here.
	roots []*finding
	// report is what was last said about it, and record all that has been.
	report schemas.Incident
	record *schemas.Record
	// clearedAt is set while nothing of it is known to be unwell.
	clearedAt time.Time
	// unwatched says that a member was abandoned, and that no root has fired since.
	unwatched bool
	// deserted says that a member has moved to another incident since the report.
	deserted bool
	// unsampled counts by rule what a restored event left out, until that can be found again.
	unsampled map[string]int
	// stakes are the workloads that it has to do with, as of its last assessment.
	stakes map[*tally]stake
}

func (i *incident) compare(other *incident) int {
	return cmp.Or(i.openedAt.Compare(other.openedAt), cmp.Compare(i.id, other.id))
}

// regroup matches incidents to the findings, and gives those that ended.
func (e *Engine) regroup() []schemas.Incident {
	g := &e.grouping
	findings, oldestFirst := e.link(), slices.SortedFunc(maps.Values(g.incidents), (*incident).compare)
	p := g.newPlacement(findings)
	p.followRoots(oldestFirst)
	p.reinstateRoots(findings)
	p.adoptHeirs(e.now)
	members := p.members(findings, e.open)
	g.inherited = nil

	var ended []schemas.Incident
	for _, i := range oldestFirst {
		switch survivor := p.survivor(i); {
		case survivor != i:
			survivor.record, survivor.unwatched = absorb(survivor.record, i.id, i.record, e.now), survivor.unwatched || i.unwatched
			g.reworded.add(survivor)
			ended = append(ended, e.resolve(i, schemas.ResolvedMerged, survivor.id))
		case members[i] != nil:
		case i.unwatched:
			ended = append(ended, e.resolve(i, schemas.ResolvedRuleRemoved, ""))
		default:
			ended = append(ended, e.resolve(i, schemas.ResolvedRecovered, ""))
		}
	}
	for i, seated := range members {
		if e.seat(i, seated); i.unwatched && p.live[i.group] {
			i.unwatched = false
			g.reworded.add(i)
		}
	}
	return ended
}

func (e *Engine) open(group string, members []*finding) *incident {
	i := &incident{openedAt: e.now, group: group}
	// In a snapshot the id must not depend on when someone looked.
	moment := e.now
	if e.options.Snapshot {
		i.openedAt, moment = time.Time{}, slices.MinFunc(members, (*finding).compare).report.Since
	}
	for i.id = group; i.id == group || e.grouping.incidents[i.id] != nil; {
		i.id = digest(i.id, moment.Format(time.RFC3339Nano))[:12]
	}
	e.grouping.incidents[i.id] = i
	return i
}

func (e *Engine) seat(i *incident, members []*finding) {
	changed, well := len(i.members) != len(members), true
	i.members, i.roots = members, nil
	for _, f := range members {
		changed, well = changed || f.incident != i, well && f.stopped() && !f.ending.held && !f.onReport
		if left := f.incident; left != nil && left != i {
			left.deserted = true
		}
		if f.incident = i; f.cause == nil && !f.lingering() {
			i.roots, f.wasRoot = append(i.roots, f), true
		}
	}
	if changed {
		e.grouping.reworded.add(i)
	}
	if !well {
		e.setClearedAt(i, time.Time{})
	} else if i.clearedAt.IsZero() {
		e.setClearedAt(i, e.now)
	}
}

func (e *Engine) resolve(i *incident, reason schemas.Resolution, mergedInto string) schemas.Incident {
	delete(e.grouping.incidents, i.id)
	delete(e.grouping.reworded, i)
	e.setStakes(i, nil)
	final := i.report
	final.Impact = schemas.Impact{}
	final.ResolvedAt, final.Reason, final.MergedInto, final.Record = e.now, reason, mergedInto, i.record
	if reason == schemas.ResolvedRecovered && i.record != nil {
		record := *i.record
		record.ClearedAt, final.Record = cmp.Or(i.clearedAt, e.now), &record
		final = e.recovered(final, i.members)
	}
	e.setClearedAt(i, time.Time{})
	return final
}

// recovered leaves out of an incident's last words the findings that go on in another.
func (e *Engine) recovered(last schemas.Incident, members []*finding) schemas.Incident {
	goesOn := set[schemas.Cause]{}
	for _, f := range members {
		if e.grouping.has(f) {
			goesOn.add(*f.name())
		}
	}
	listed := last.Findings
	last.Findings, last.Counts = nil, maps.Clone(last.Counts)
	for _, told := range listed {
		if _, moved := goesOn[schemas.Cause{Rule: told.Rule, Object: told.Object}]; !moved {
			f := plain(told)
			f.Cause = told.Cause
			last.Findings = append(last.Findings, f)
		} else if last.Total, last.Counts[told.Rule] = last.Total-1, last.Counts[told.Rule]-1; last.Counts[told.Rule] <= 0 {
			delete(last.Counts, told.Rule)
		}
	}
	if root := last.Record.Root; last.Findings == nil {
		last.Title, last.Findings, last.Total, last.Counts = last.Record.Title, []schemas.Finding{root}, 1, map[string]int{root.Rule: 1}
	}
	return last
}

func (e *Engine) updateIncidents() []schemas.Incident {
	g := &e.grouping
	var ended, changed []schemas.Incident
	if g.stale || !g.wake.IsZero() && !e.now.Before(g.wake) {
		ended, g.stale = e.regroup(), false
	}
	changed = e.recount()
	for i := range g.reworded {
		// While it only waits to resolve it keeps its last words, and is told again if trouble comes back.
		if g.incidents[i.id] != i {
			delete(g.reworded, i)
		} else if i.deserted || slices.ContainsFunc(i.members, (*finding).newsworthy) {
			report := e.render(i)
			report.Impact = e.assessRendered(i)
			if !e.options.Snapshot {
				i.record = grow(i.record, report, i.report.Fingerprint, e.now)
			}
			e.storeLosable(i)
			report.Record = i.record
			i.report, i.deserted, changed = report, false, append(changed, report)
			delete(g.reworded, i)
		}
	}
	e.impacts.schedule(e.now)
	slices.SortFunc(changed, schemas.CompareIncidents)
	return append(changed, ended...)
}

func (f *finding) newsworthy() bool {
	return !f.stopped() || f.state != "" && f.ending.wellSince.IsZero()
}

// Incidents gives the open incidents, worst first.
func (e *Engine) Incidents() []schemas.Incident {
	open := make([]schemas.Incident, 0, len(e.grouping.incidents))
	for _, i := range e.grouping.incidents {
		open = append(open, i.report)
	}
	slices.SortFunc(open, schemas.CompareIncidents)
	return open
}
