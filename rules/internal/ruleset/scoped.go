package ruleset

import (
	"cmp"

	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// Teams are those of the configuration.
func (s *Set) Teams() ownership.Teams { return s.options.Teams }

// Unscoped undoes Within.
func (r *Rule) Unscoped() *Rule { return cmp.Or(r.unscoped, r) }

// Within gives a variant with those of its scoped overrides that choose an object.
func (r *Rule) Within(chooses func(schemas.Selector) bool) *Rule {
	whole := r.Unscoped()
	within := whole
	for _, scoped := range whole.Scoped {
		if !chooses(scoped.Selector) {
			continue
		}
		if within == whole {
			within = new(*whole)
			within.unscoped = whole
		}
		within.override(schemas.Override{For: scoped.For, ClearAfter: scoped.ClearAfter, Severity: scoped.Severity})
		if scoped.Disabled != nil {
			within.SwitchedOff = *scoped.Disabled
		}
	}
	return within
}

// checkScoped refuses the entries of an override that would do nothing, or apply to everything.
func checkScoped(targets []*draft, override schemas.Override, at yamlfile.Value) (problems yamlfile.Problems) {
	for i, scoped := range override.Scoped {
		place := at.Get("scoped").Index(i)
		off := len(targets) == 1 && targets[0].Disabled
		if override.Disabled != nil {
			off = *override.Disabled
		}
		switch {
		case scoped.All():
			problems = append(problems, place.Problem(place.Path()+" has no scope", "add namespaces, labels or teams"))
		case len(targets) == 1 && targets[0].Shared():
			problems = append(problems, place.Problem(targets[0].Name+" is a shared cause, which is in no namespace or team", "scope the rules that it gathers"))
		case off && scoped.Disabled != nil && !*scoped.Disabled:
			problems = append(problems, place.Problem(place.Path()+" cannot turn on a rule that is disabled", `leave the rule on, and disable it in an earlier entry with namespaces: ["*"]`))
		}
	}
	return problems
}
