package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/schemas"
)

// render says how an incident stands now.
func (e *Engine) render(i *incident) schemas.Incident {
	ordered, siblings := arrange(i)
	report := schemas.Incident{
		ID: i.id, Cluster: e.options.Cluster, Fingerprint: i.group, OpenedAt: i.openedAt,
		Title: ordered[0].report.Summary, Since: ordered[0].report.Since, Unwatched: i.unwatched,
		Findings: make([]schemas.Finding, len(ordered)), Total: len(ordered), Counts: map[string]int{},
	}
	e.listScopes(&report, ordered, i.report)
	if siblings > 0 {
		report.Title += fmt.Sprintf(" (and %d more like it)", siblings)
	}
	for n, f := range ordered {
		report.Findings[n] = f.told()
		report.Counts[f.report.Rule]++
		if f.report.Severity.Rank() > report.Severity.Rank() {
			report.Severity = f.report.Severity
		}
		report.Since = instant.Earliest(report.Since, f.report.Since)
	}
	// What a shared cause stops says more than the trouble that it goes back to.
	if n := slices.IndexFunc(ordered, func(f *finding) bool { return f.share != nil && !f.stopped() }); n > 0 && ordered[n].root() == ordered[0] && ordered[0].share == nil {
		report.Title = ordered[n].report.Summary + ". Cause: " + report.Title
	}
	tellDeadlock(&report, ordered)
	for rule, count := range i.unsampled {
		if slices.ContainsFunc(ordered, func(f *finding) bool { return f.report.Rule == rule && e.store.Judges(f.object) != nil }) {
			report.Counts[rule], report.Total = report.Counts[rule]+count, report.Total+count
		} else {
			delete(i.unsampled, rule)
		}
	}
	e.listTeams(&report, ordered, i)
	return report
}

// IncidentsIn is Incidents with only the findings that are in one namespace or affect it, their causes, and the impact there.
func (e *Engine) IncidentsIn(namespace string) []schemas.Incident {
	narrowed := []schemas.Incident{}
	for _, whole := range e.grouping.incidents {
		// own says that a finding is in the namespace or explains one that is.
		kept, own := set[*finding]{}, map[schemas.Cause]bool{}
		for _, member := range whole.members {
			if member.touches(namespace) {
				for f := member; f != nil; f = f.cause {
					kept.add(f)
					own[*f.name()] = own[*f.name()] || member.object.Home() == namespace
				}
			}
		}
		if part := *whole; len(kept) > 0 {
			part.members = slices.Collect(maps.Keys(kept))
			report := e.render(&part)
			report.Impact = e.impactOf(whole, e.stakesOf(whole, part.members, namespace))
			// `unstick fix -n` must not change a node only because the namespace has a pod on it.
			for n, f := range report.Findings {
				if !own[schemas.Cause{Rule: f.Rule, Object: f.Object}] {
					report.Findings[n].Remediations = slices.DeleteFunc(slices.Clone(f.Remediations), func(s schemas.Suggestion) bool { return s.Target.Namespace != namespace })
				}
			}
			narrowed = append(narrowed, report)
		}
	}
	slices.SortFunc(narrowed, schemas.CompareIncidents)
	return narrowed
}

// arrange lists the root first and every cause before its symptoms. It also counts the root's siblings.
func arrange(i *incident) (ordered []*finding, siblings int) {
	symptoms := map[*finding][]*finding{}
	active := map[*finding]bool{}
	for _, f := range i.members {
		symptoms[f.cause] = append(symptoms[f.cause], f)
		active[f.root()] = active[f.root()] || !f.stopped()
	}
	// The root is one that still explains something, and that the incident was formed around.
	rank := func(f *finding) int {
		rank := 0
		for _, worse := range []bool{!active[f], f.group != i.group, f.stopped()} {
			if rank *= 2; worse {
				rank++
			}
		}
		return rank
	}
	roots := symptoms[nil]
	slices.SortFunc(roots, func(a, b *finding) int { return cmp.Or(rank(a)-rank(b), a.compare(b)) })
	var descend func(*finding)
	descend = func(f *finding) {
		ordered = append(ordered, f)
		slices.SortFunc(symptoms[f], func(a, b *finding) int { return cmp.Or(btoi(a.circle == nil)-btoi(b.circle == nil), a.compare(b)) })
		for _, symptom := range symptoms[f] {
			descend(symptom)
		}
	}
	for n, root := range roots {
		if descend(root); n > 0 && root.report.Rule == roots[0].report.Rule && (root.state != schemas.FindingWaiting || roots[0].stopped()) {
			siblings++
		}
	}
	return ordered, siblings
}
