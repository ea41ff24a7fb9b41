package evaluator

import (
	"cmp"
	"strconv"

	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/schemas"
)

// An event holds this much of an incident, which keeps it well under the 1 MiB that NATS takes.
const (
	maxFindings = 250
	maxBytes    = 600 << 10
)

// bounded gives the incident as events carry it, and its JSON.
func bounded(whole schemas.Incident) (schemas.Incident, []byte, error) {
	for limit := maxFindings; ; limit /= 2 {
		incident := whole
		incident.Findings = sample(whole.Findings, limit)
		incident.Namespaces = whole.Namespaces[:min(len(whole.Namespaces), limit)]
		incident.Workloads = whole.Workloads[:min(len(whole.Workloads), limit)]
		incident.NamespacesOmitted += len(whole.Namespaces) - len(incident.Namespaces)
		incident.WorkloadsOmitted += len(whole.Workloads) - len(incident.Workloads)
		incident.Impact.Workloads = whole.Impact.Workloads[:min(len(whole.Impact.Workloads), limit)]
		if data, err := incidents.Encode(incident); err != nil || len(data) <= maxBytes || limit == 1 {
			return incident, data, err
		}
	}
}

// traits are what a sample shows the variety of, the most telling first. Silences and routes
// go by the findings that no other explains, and a new worker finds heirs by those that wait.
var traits = []func(f schemas.Finding, root bool) (trait [2]string){
	func(f schemas.Finding, root bool) [2]string {
		return [2]string{f.Rule, strconv.FormatBool(root) + string(f.State)}
	},
	func(f schemas.Finding, root bool) [2]string {
		return [2]string{f.Object.Namespace, strconv.FormatBool(root)}
	},
	func(f schemas.Finding, _ bool) [2]string {
		return [2]string{cmp.Or(f.Owner, &f.Object).String(), string(f.State)}
	},
	// One StatefulSet's warning about its data must outlast a thousand pods that have none.
	func(f schemas.Finding, _ bool) [2]string { return [2]string{f.Rule, outline.Counsel(f)} },
}

// sample takes one finding for each trait and then from each rule in turn, so that a few of one sort are not
// lost among thousands of another. It keeps their order, the root and the causes of what it takes.
func sample(findings []schemas.Finding, limit int) []schemas.Finding {
	if len(findings) <= limit {
		return findings
	}
	position := make(map[schemas.Cause]int, len(findings))
	seenOfRule := map[string]int{}
	var rounds [][]int
	for i, finding := range findings {
		position[schemas.Cause{Rule: finding.Rule, Object: finding.Object}] = i
		round := seenOfRule[finding.Rule]
		if seenOfRule[finding.Rule]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], i)
	}
	taken := map[int]bool{}
	var take func(i int)
	take = func(i int) {
		if cause := findings[i].Cause; cause != nil && position[*cause] < i {
			take(position[*cause])
		}
		if len(taken) < limit {
			taken[i] = true
		}
	}
	take(0)
	isRoot := schemas.Roots(findings)
	for _, traitOf := range traits {
		// Each leaves room for those that follow.
		seen, room := map[[2]string]bool{}, len(taken)+(limit-len(taken))*2/3
		for _, roots := range []bool{true, false} {
			for i, finding := range findings {
				if isRoot[i] == roots && len(taken) < room && !seen[traitOf(finding, roots)] {
					seen[traitOf(finding, roots)] = true
					take(i)
				}
			}
		}
	}
	for _, round := range rounds[:min(len(rounds), limit)] {
		for _, i := range round {
			take(i)
		}
	}
	sampled := make([]schemas.Finding, 0, limit)
	for i, finding := range findings {
		if taken[i] {
			sampled = append(sampled, finding)
		}
	}
	return sampled
}
