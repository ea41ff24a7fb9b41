package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

const (
	falseRecovery = "recovered while something was not seen to be well"
	splitCause    = "one cause is in two incidents"
	lostRecord    = "the record lost something"
)

// moment is how things stood from one Advance to the next.
type moment struct {
	at      time.Time
	truth   map[trouble]standing
	blind   string
	members map[trouble]member
}

type member struct {
	incident, group                string
	stopped, root, shared, lingers bool
}

// promises holds what is told of incidents against the model's truth.
type promises struct {
	open    map[string]schemas.Incident
	moments []moment
	// calmSince is when the model or the view last changed.
	calmSince time.Time
	// replacement gives the pod that came when another went.
	replacement map[string]string
	born        map[string]time.Time
	// ignored has the incidents whose cause was ignored, and that have had none since.
	ignored map[string]bool
	// sharing says that the rules have modelShares. together has the troubles that were last seen to have one cause.
	sharing     bool
	together    map[trouble]bool
	seen        map[string]int
	broken, log []string
}

func newPromises(seen map[string]int) promises {
	return promises{
		open: map[string]schemas.Incident{}, moments: []moment{{}}, replacement: map[string]string{}, born: map[string]time.Time{}, ignored: map[string]bool{}, together: map[trouble]bool{}, seen: seen,
	}
}

func (p *promises) breaks(promise, format string, args ...any) {
	if len(p.broken) == 0 {
		p.log = append(p.log, "BROKEN HERE")
		p.broken = append(p.broken, promise+": "+fmt.Sprintf(format, args...))
	}
}

func (p *promises) check(now moment, told []schemas.Incident, m *model) {
	if len(p.broken) > 0 {
		return
	}
	last, before := p.moments[len(p.moments)-1], maps.Clone(p.open)
	p.moments = append(p.moments, now)
	p.log = append(p.log, fmt.Sprint(now.at.Sub(start), " ", now.blind, now.truth))
	for name, pod := range m.pods {
		p.replacement[pod.replaces], p.born[name] = name, pod.born
	}
	for _, incident := range told {
		p.log = append(p.log, fmt.Sprint("  ", incident.ID, " ", outlineOf(incident), " ", incident.Reason, " ", incident.MergedInto))
		if p.open[incident.ID] = incident; incident.Resolved() {
			delete(p.open, incident.ID)
		}
	}
	p.noteIgnored(last, now)
	for _, incident := range told {
		was, known := before[incident.ID]
		p.checkRecord(was.Record, incident)
		if p.checkSteps(was.Record, incident.Record); !known && !slices.ContainsFunc(incident.Findings, func(f schemas.Finding) bool { return f.State == "" }) {
			p.breaks("opened with nothing that fires", "%s", incident.ID)
		}
		switch p.seen[string(incident.Reason)]++; incident.Reason {
		case schemas.ResolvedRecovered:
			p.checkRecovery(incident)
		case schemas.ResolvedMerged:
			p.checkMerge(last, now, incident)
			p.checkRecord(incident.Record, p.open[incident.MergedInto])
		case schemas.ResolvedRuleRemoved, schemas.ResolvedUnknown:
			if !slices.ContainsFunc(p.moments, func(m moment) bool { return slices.Contains(slices.Collect(maps.Values(m.truth)), dismissed) }) {
				p.breaks("no longer watched, though nothing was ignored", "%s", incident.ID)
			}
		}
	}
	p.checkFindings(now)
	p.checkHeirs(last, now, told)
	if p.sharing && now.blind == "" {
		p.checkSharing(now, m, "lost", func(node string) string { return node })
		p.checkSharing(now, m, "pull", func(pod string) string { return m.pods[pod].owner })
	}
}

// checkSharing wants a rule's findings in one incident once two owners have the trouble, pending or not, and until each has recovered.
func (p *promises) checkSharing(now moment, m *model, rule string, ownerOf func(string) string) {
	var counted, fire []trouble
	owners := map[string]bool{}
	for t, stands := range now.truth {
		if now.members[t].lingers && !p.together[t] {
			continue // It is no root while it outlives another cause.
		}
		if t.rule == rule && (stands == firing || stands == pending && now.at.Sub(m.began[t]) >= settling) {
			if counted = append(counted, t); !now.members[t].lingers {
				owners[ownerOf(t.object)] = true
			}
		}
		if t.rule == rule && stands == firing {
			fire = append(fire, t)
		}
	}
	maps.DeleteFunc(p.together, func(t trouble, _ bool) bool { return t.rule == rule && !slices.Contains(counted, t) })
	enough := len(owners) >= 2 && len(fire) > 0
	for _, t := range counted {
		p.together[t] = p.together[t] || enough
	}
	fire = slices.DeleteFunc(fire, func(t trouble) bool { return !p.together[t] })
	switch {
	case len(fire) == 0:
		return
	case !enough:
		p.seen["shared while recovering"]++
	case len(fire) == 1:
		p.seen["shared by pending"]++
	default:
		p.seen["shared"]++
	}
	first := p.open[now.members[fire[0]].incident]
	if enough && len(first.Findings) > 0 && !slices.ContainsFunc(first.Findings, func(f schemas.Finding) bool { return f.Shared }) ||
		slices.ContainsFunc(fire, func(t trouble) bool { return now.members[t].incident != first.ID }) {
		p.breaks(splitCause, "%v", fire)
	}
}

// checkFindings wants each finding that fires told once, and none that does not for longer than clearAfter.
func (p *promises) checkFindings(now moment) {
	listed := map[trouble]schemas.Finding{}
	for id, incident := range p.open {
		for _, f := range incident.Findings {
			t := troubleOf(f)
			if m, is := now.members[t]; !is || m.stopped && f.State == "" {
				continue // The last words of an incident that is about to end.
			} else if m.shared {
				continue
			} else if m.incident != id {
				p.breaks("a finding is in two incidents", "%v", t)
			}
			p.seen[string(f.State)]++
			if listed[t] = f; f.State != "" && len(f.Remediations) > 0 {
				p.breaks("a finding that does not fire offers a remedy", "%v", t)
			}
		}
	}
	if now.blind != "" {
		return
	}
	for t, stands := range now.truth {
		if f, is := listed[t]; stands == firing && (!is || f.State != "") {
			p.breaks("a trouble was missed", "%v", t)
		}
	}
	for t, f := range listed {
		// A relapse within clearAfter fires at once.
		relapse := now.truth[t] == pending && slices.ContainsFunc(p.moments, func(m moment) bool { return m.truth[t] == firing })
		switch {
		case f.State == "" && now.truth[t] != firing && !relapse:
			p.breaks("a finding fires too early", "%v", t)
		case f.State == schemas.FindingUnknown && now.truth[t] != unknown && now.at.Sub(p.calmSince) > modelClearAfter:
			p.breaks("a finding stays unknown", "%v", t)
		case f.State == schemas.FindingWaiting && now.at.Sub(p.calmSince) > longestWait+modelClearAfter && !slices.Contains(slices.Collect(maps.Values(now.truth)), unknown):
			p.breaks("a finding waits for longer than any rule", "%v", t)
		}
	}
}

// checkRecovery looks back over clearAfter at the incident's objects and their replacements.
func (p *promises) checkRecovery(incident schemas.Incident) {
	from, now := incident.ResolvedAt.Add(-modelClearAfter), p.moments[len(p.moments)-1]
	if p.ignored[incident.ID] {
		p.breaks("recovered by being ignored", "%s", incident.ID)
	}
	for n, m := range p.moments[:len(p.moments)-1] {
		if next := p.moments[n+1].at; !next.After(from) || next.Equal(m.at) {
			continue
		}
		for t, was := range m.members {
			if other, moved := now.members[t]; was.incident != incident.ID || moved && other.incident != incident.ID {
				continue
			}
			if kind := map[byte]string{'n': "Node", 'p': "Pod"}[t.object[0]]; !was.shared && m.blind == kind {
				p.breaks(falseRecovery, "%s could not be seen", t.object)
			}
			for heir, stands := range m.truth {
				elsewhere := slices.ContainsFunc(p.moments[n:], func(m moment) bool { return m.members[heir].incident != "" && m.members[heir].incident != incident.ID })
				late := heir.object != t.object && stands == pending && m.at.Sub(p.born[heir.object]) > probation
				if p.inherits(heir.object, t.object) && stands != dismissed && !elsewhere && !late {
					p.breaks(falseRecovery, "%s had %v, and %v stood at %d", incident.ID, t, heir, stands)
				}
			}
		}
	}
	if cleared := incident.Record.ClearedAt; cleared.IsZero() || cleared.After(incident.ResolvedAt) || cleared.Before(incident.OpenedAt) {
		p.breaks(lostRecord, "it cleared at %v", cleared)
	}
}

func (p *promises) inherits(heir, object string) bool {
	return heir == object || heir == p.replacement[object]
}

func (p *promises) noteIgnored(last, now moment) {
	for t, was := range last.members {
		_, stays := now.members[t]
		p.ignored[was.incident] = p.ignored[was.incident] || was.root && !stays && now.truth[t] == dismissed
	}
	for _, is := range now.members {
		p.ignored[is.incident] = p.ignored[is.incident] && (!is.root || is.stopped)
	}
}

// checkMerge wants a root that has gained a cause or fires again among siblings, or a new finding that may be a root's heir.
func (p *promises) checkMerge(last, now moment, merged schemas.Incident) {
	for t, was := range last.members {
		if is := now.members[t]; was.incident != merged.ID || !was.root {
			continue
		} else if was.shared && is == (member{}) {
			return // What is left of a shared cause is its heir.
		} else if is.incident == merged.MergedInto && (!is.root || was.stopped) && !is.stopped {
			return
		}
		for heir, is := range now.members {
			if _, old := last.members[heir]; !old && is.incident == merged.MergedInto && heir.object[0] == t.object[0] && (now.members[t].stopped || now.members[t] == member{}) {
				return
			}
		}
	}
	p.breaks("merged though its root did not move", "%s", merged.ID)
}

// checkHeirs wants an incident whose only root had stopped to go on with what fires on an heir.
func (p *promises) checkHeirs(last, now moment, told []schemas.Incident) {
	var fired []trouble
	for t := range now.members {
		if _, old := last.members[t]; !old {
			fired = append(fired, t)
		}
	}
	for t, was := range last.members {
		if len(fired) != 1 || !was.root || !was.stopped || !p.inherits(fired[0].object, t.object) {
			continue
		}
		heir, goesOn := now.members[fired[0]], was.incident
		if n := slices.IndexFunc(told, func(i schemas.Incident) bool { return i.ID == goesOn && i.MergedInto != "" }); n >= 0 {
			goesOn = told[n].MergedInto
		}
		hasOtherRoot := slices.ContainsFunc(slices.Collect(maps.Values(now.members)), func(m member) bool { return m.incident == goesOn && m.root && !m.stopped })
		if p.seen["heir"]++; heir.incident != goesOn && !hasOtherRoot {
			p.breaks("an heir left its incident", "%v of %v", fired[0], t)
		}
	}
}

// checkRecord wants an incident's record to hold an earlier one, and all that is told of it now.
func (p *promises) checkRecord(earlier *schemas.Record, incident schemas.Incident) {
	record := incident.Record
	incident.Record = nil
	present := incident.Life()
	if record == nil {
		p.breaks(lostRecord, "%s has none", incident.ID)
		return
	}
	for _, part := range []*schemas.Record{earlier, &present} {
		if part == nil {
			continue
		}
		lost := record.PeakSeverity.Rank() < part.PeakSeverity.Rank() || record.BeganAt.After(part.BeganAt)
		for _, rule := range part.Rules {
			lost = lost || !slices.Contains(record.Rules, rule)
		}
		for _, scope := range slices.Concat(part.Namespaces, part.Workloads) {
			lost = lost || !slices.ContainsFunc(slices.Concat(record.Namespaces, record.Workloads), func(s schemas.Scope) bool { return s.Kind == scope.Kind && s.Name == scope.Name })
		}
		if lost {
			p.breaks(lostRecord, "%+v lacks some of %+v", record, part)
		}
	}
}

func (p *promises) checkSteps(earlier, record *schemas.Record) {
	if earlier != nil && !slices.Equal(record.Steps[:min(len(earlier.Steps), len(record.Steps))], earlier.Steps) {
		p.breaks(lostRecord, "its steps were %+v, and are %+v", earlier.Steps, record.Steps)
	}
}
