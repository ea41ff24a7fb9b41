package ruletest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// compare lists differences like a diff: - was expected, + was found.
func (r *run) compare(step schemas.RuleTestStep, at yamlfile.Value) []string {
	var differences []string
	for _, failure := range r.engine.Failures() {
		differences = append(differences, "! "+failure)
	}
	// A test of one rule need not know which shared causes gather it.
	shared := map[schemas.Cause]schemas.Finding{}
	found, incidents := map[string]schemas.Finding{}, map[string]bool{}
	for _, incident := range r.engine.Incidents() {
		for _, finding := range incident.Findings {
			if finding.Shared {
				shared[schemas.Cause{Rule: finding.Rule, Object: finding.Object}] = finding
			}
			if len(r.spec.Rules) == 0 || slices.Contains(r.spec.Rules, finding.Rule) {
				found[finding.Rule+" on "+string(nameOf(finding.Object))], incidents[incident.ID] = finding, true
			}
		}
	}
	if step.Incidents != nil && *step.Incidents != len(incidents) {
		differences = append(differences, fmt.Sprintf("- incidents: %d", *step.Incidents), fmt.Sprintf("+ incidents: %d", len(incidents)))
	}
	if !at.Get("expect").Exists() {
		return differences
	}
	for i, expected := range step.Expect {
		name := expected.Rule + " on " + string(writtenName(expected.Object))
		if finding, present := found[name]; present {
			if cause := finding.Cause; cause != nil && shared[*cause].Shared && expected.CausedBy != cause.Rule {
				finding.Cause = shared[*cause].Cause
			}
			differences = append(differences, r.compareFinding(name, expected, finding, at.Get("expect").Index(i))...)
			delete(found, name)
		} else {
			differences = append(differences, "- "+name+": "+r.whyNot(expected))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if f := found[name]; f.State != schemas.FindingWaiting && (!f.Shared || slices.Contains(r.spec.Rules, f.Rule)) {
			differences = append(differences, "+ "+name+": "+found[name].Summary)
		}
	}
	return differences
}

func (r *run) whyNot(expected schemas.ExpectedFinding) string {
	if rule := r.rules.Find(expected.Rule); rule.Shared() {
		return "there is no such shared cause; write its object as " + rule.Spec.Shares.Kind + "/KEY"
	}
	object := r.objects[writtenName(expected.Object)]
	if object == nil {
		return "there is no such object; write it as Kind/name or Kind/namespace/name"
	}
	key := mirror.KeyOf(refOf(object))
	if !slices.Contains(r.watched, key.Kind) {
		return "its kind is not in view"
	}
	x := r.engine.Explain(r.rules.Find(expected.Rule), r.engine.Find(func(other mirror.Key) bool { return other == key })[0])
	switch x.State {
	case schemas.StateFiring:
		return "it fires, but spec.rules leaves its rule out"
	case schemas.StateWaiting:
		return fmt.Sprintf("it fires only in %s", schemas.Duration(x.FiresAt.Sub(r.now)))
	}
	for _, clause := range x.Clauses {
		if clause.Value == "false" {
			return "this is false: " + clause.Expression
		}
	}
	return x.Reason
}

func (r *run) compareFinding(name string, want schemas.ExpectedFinding, got schemas.Finding, at yamlfile.Value) []string {
	var differences []string
	differ := func(field, want, got string) {
		if want != "" && want != got {
			differences = append(differences, fmt.Sprintf("- %s has %s: %s", name, field, want), fmt.Sprintf("+ %s has %s: %s", name, field, got))
		}
	}
	differ("severity", string(want.Severity), string(got.Severity))
	differ("state", want.State, cmp.Or(string(got.State), "firing"))
	cause := "none"
	if got.Cause != nil {
		cause = got.Cause.Rule
	}
	differ("causedBy", want.CausedBy, cause)
	log := "none"
	if got.Log != nil {
		log = got.Log.Pod.Name + "/" + got.Log.Container
	}
	differ("log", want.Log, log)
	if want.Since != "" {
		since, err := r.time(want.Since)
		if err != nil {
			r.report(at.Get("since"), fmt.Sprintf("%q is not a time", want.Since), "write it like now-10m or 2026-01-01T00:00:00Z")
		}
		differ("since", since.UTC().Format(time.RFC3339), got.Since.Format(time.RFC3339))
	}
	if want.Remediations != nil {
		var actions []string
		for _, suggestion := range got.Remediations {
			actions = append(actions, suggestion.Action)
		}
		differ("remediations", fmt.Sprint(want.Remediations), fmt.Sprint(actions))
	}
	said := slices.Concat([]string{got.Summary}, got.Evidence, strings.FieldsFunc(got.Advice, func(r rune) bool { return r == '\n' }))
	unsaid := slices.DeleteFunc(slices.Clone(want.Mentions), func(words string) bool { return strings.Contains(strings.Join(said, "\n"), words) })
	if len(unsaid) > 0 {
		differences = append(differences, fmt.Sprintf("- %s mentions %q", name, unsaid), "+ "+name+" says:")
		for _, line := range said {
			differences = append(differences, "+   "+line)
		}
	}
	return differences
}
