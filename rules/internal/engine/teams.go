package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Limits on the unknown teams that an incident lists. The known ones are bounded by the configuration.
const (
	maxUnknownTeams = 10
	maxTeamName     = 63
)

func (s scope) metadata(section, key string) string {
	if section == "labels" {
		return s.labels.Get(key).Text()
	}
	return s.annotations.Get(key).Text()
}

func placeOf(namespace, workload scope) ownership.Place {
	return ownership.Place{Namespace: namespace.key.Name, Workload: workload.metadata, Home: namespace.metadata}
}

// listTeams goes by every finding and victim, and not by the lists of scopes, which are cut.
func (e *Engine) listTeams(report *schemas.Incident, findings []*finding, i *incident) {
	teams := e.loaded.Teams()
	if !teams.Configured() {
		return
	}
	known, unknown := set[string]{}, set[string]{}
	note := func(namespace, workload scope) string {
		team, named := teams.Owner(placeOf(namespace, workload))
		if known.add(team); named != "" {
			unknown.add(strings.Clone(text.Clip(text.Line(named), maxTeamName)))
		}
		return team
	}
	for n, f := range findings {
		report.Findings[n].Team = note(f.namespace, f.workload)
		for _, a := range f.affected {
			note(a.namespace, e.scopes.of(a.workload, e.store.Get(a.workload)))
		}
	}
	// What was restored and has yet to be found again keeps its teams.
	if len(i.unsampled) > 0 || slices.ContainsFunc(findings, func(f *finding) bool { return f.affectsUnasked }) {
		for _, team := range i.report.Teams {
			known.add(teams.OrFallback(team))
		}
	}
	report.Teams = schemas.JoinTeams([]string{report.Findings[0].Team}, slices.Sorted(maps.Keys(known)))
	report.UnknownTeams = slices.Sorted(maps.Keys(unknown))[:min(len(unknown), maxUnknownTeams)]
}

// scoped gives a rule as the scoped overrides have it for one object. It reads aside:
// whenever the rule holds, ignoredBy reads the same owners and namespace, and so a change of theirs wakes it.
func (e *Engine) scoped(rule *ruleset.Rule, object *mirror.Object) *ruleset.Rule {
	if len(rule.Scoped) == 0 || object.Gone() {
		return rule
	}
	home, workload := mirror.Key{Kind: "Namespace", Name: object.Home()}, e.scopes.of(object.Key, object)
	if object.Namespace != "" {
		workload = e.scopes.ofWorkload(e.impacts.read().Lineage(object))
	}
	place := placeOf(e.scopes.of(home, e.store.Get(home)), workload)
	team, _ := e.loaded.Teams().Owner(place)
	return rule.Within(func(s schemas.Selector) bool { return ownership.Selects(s, place.Namespace, team, place.Label) })
}

// switchedOff reports whether a scoped override disables a rule for an object.
func (e *Engine) switchedOff(name string, object *mirror.Object) bool {
	rule := e.ruleFor(name, object.Kind)
	return rule != nil && e.scoped(rule, object).SwitchedOff
}
