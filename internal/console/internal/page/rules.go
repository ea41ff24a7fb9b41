package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// Rules is every rule that this process has loaded or a rule worker runs.
type Rules struct {
	Frame
	rules []*rule
}

// rule adds up one name over all clusters.
type rule struct {
	schemas.RuleInfo
	// loaded means that this process has it. Else only its name and origin are known.
	loaded bool
	// unknown means that no cluster's status could be read.
	unknown bool
	// cluster is one that has it as a Rule resource.
	cluster                            string
	running, findings, failing, broken int
	evaluations, cost                  uint64
	errors                             []string
}

// maxErrors bounds the examples of one rule's failures.
const maxErrors = 3

// NewRules puts those in trouble first, and then those with findings.
func NewRules(f Frame, loaded []schemas.RuleInfo, clusters Read[[]Cluster]) Rules {
	byName := map[string]*rule{}
	for _, info := range loaded {
		byName[info.Name] = &rule{RuleInfo: info, loaded: true, unknown: clusters.Failed}
	}
	named := func(name, origin string) *rule {
		if byName[name] == nil {
			byName[name] = &rule{RuleInfo: schemas.RuleInfo{Name: name, Origin: origin}}
		}
		return byName[name]
	}
	for _, c := range clusters.Value {
		for _, health := range c.Status.Rules {
			named(health.Name, health.Origin).add(c, health)
		}
		for _, resource := range c.Status.Resources {
			r := named(resource.Name, schemas.OriginCluster)
			if r.note(c.Name, resource.Status.Error); !resource.Status.Compiled {
				r.broken++
			}
			if !r.loaded {
				r.cluster = cmp.Or(r.cluster, c.Name)
			}
		}
	}
	return Rules{f, slices.SortedFunc(maps.Values(byName), func(a, b *rule) int {
		return cmp.Or(min(len(b.errors), 1)-min(len(a.errors), 1), b.findings-a.findings, cmp.Compare(a.Name, b.Name))
	})}
}

func (r *rule) add(c Cluster, health bus.RuleHealth) {
	// A status outlives the worker that wrote it.
	if !c.Unjudged && !c.lagging() {
		r.running++
	}
	r.findings, r.failing = r.findings+health.Findings, r.failing+health.Failing
	r.evaluations, r.cost = r.evaluations+health.Evaluations, r.cost+health.Cost
	r.note(c.Name, health.Error)
}

func (r *rule) note(cluster, failure string) {
	if words := cluster + ": " + failure; failure != "" && len(r.errors) < maxErrors && !slices.Contains(r.errors, words) {
		r.errors = append(r.errors, words)
	}
}

func (r *rule) state() (tone, label string) {
	switch {
	case r.broken > 0:
		return "critical", "does not compile"
	case r.failing > 0:
		return "critical", "fails on " + count(r.failing, "object")
	case len(r.errors) > 0:
		return "warning", "hindered"
	case r.running > 0:
		return "good", "healthy"
	case r.Disabled:
		return "plain", "disabled"
	case r.unknown:
		return "warning", "unknown"
	}
	return "plain", "not running"
}

func (r *rule) origin() string {
	if r.Origin == schemas.OriginCluster {
		return "Rule resource"
	}
	return line(r.Origin)
}

func ruleAnchor(name string) string { return "r." + bus.Token(name) }
