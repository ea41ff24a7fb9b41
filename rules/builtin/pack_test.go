package builtin_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/rules/builtin"
	"github.com/unstick-dev/unstick/schemas"
)

func TestTheRulesPassTheirTests(t *testing.T) {
	set, err := rules.Load(rules.Sources{Paths: []string{"tests"}})
	if err != nil {
		t.Fatal(err)
	}
	results, err := set.Test()
	if err != nil || len(results) == 0 {
		t.Fatalf("%d tests ran: %v", len(results), err)
	}
	for _, result := range results {
		if !result.Passed {
			t.Errorf("%s:%d: %s\n%s", result.File, result.Line, result.Name, strings.Join(result.Failures, "\n"))
		}
	}
}

func TestEveryRuleIsComplete(t *testing.T) {
	for name, spec := range pack(t) {
		advice, evidence := spec.Advice, strings.Join(spec.Evidence, "")
		for _, c := range spec.Cases {
			advice, evidence = advice+c.Advice, evidence+c.Evidence
		}
		for _, note := range spec.Notes {
			advice, evidence = advice+note.Advice, evidence+note.Evidence
		}
		if spec.Description == "" || spec.Details == "" || advice == "" || spec.Since == "" && spec.Shares == nil || evidence == "" {
			t.Errorf("%s needs a description, details, advice, since and evidence", name)
		}
	}
}

func TestWaitsAreBoundedAndCausesComeFirst(t *testing.T) {
	specs := pack(t)
	for name, spec := range specs {
		if spec.Shares != nil {
			continue
		}
		limit := time.Hour
		if name == "job-stuck" {
			limit = 24 * time.Hour
		}
		if spec.For <= 0 || time.Duration(spec.For) > limit {
			t.Errorf("%s waits %s; it must wait, and at most %s", name, spec.For, limit)
		}
		for _, cause := range spec.CausedBy {
			if wait := specs[cause.Rule].For; wait > spec.For {
				t.Errorf("%s waits %s, but its cause %s waits %s", name, spec.For, cause.Rule, wait)
			}
		}
	}
}

func TestEveryRuleHasATestThatFiresAndANearMiss(t *testing.T) {
	for name := range pack(t) {
		var fires, misses bool
		for document := range strings.SplitSeq(string(read(t, "tests/"+name+"_test.yaml")), "\n---\n") {
			spec := parse[schemas.RuleTest](t, []byte(document)).Spec
			if len(spec.Rules) > 0 && !slices.Contains(spec.Rules, name) {
				continue
			}
			expected := slices.ContainsFunc(spec.Steps, func(step schemas.RuleTestStep) bool {
				return slices.ContainsFunc(step.Expect, func(f schemas.ExpectedFinding) bool { return f.Rule == name })
			})
			compared := slices.ContainsFunc(spec.Steps, func(step schemas.RuleTestStep) bool { return step.Expect != nil })
			fires, misses = fires || expected, misses || compared && !expected
		}
		if !fires || !misses {
			t.Errorf("%s: a test that fires: %t; a near miss: %t", name, fires, misses)
		}
	}
}

// pack gives the rules by name, which is also that of their file.
func pack(t *testing.T) map[string]schemas.RuleSpec {
	files, err := fs.Glob(builtin.Files, "*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	specs := map[string]schemas.RuleSpec{}
	for _, file := range files {
		rule := parse[schemas.Rule](t, read(t, file))
		if file != rule.Metadata.Name+".yaml" {
			t.Errorf("%s holds the rule %s", file, rule.Metadata.Name)
		}
		specs[rule.Metadata.Name] = rule.Spec
	}
	return specs
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse[T any](t *testing.T, document []byte) (manifest T) {
	t.Helper()
	if err := yaml.Unmarshal(document, &manifest); err != nil {
		t.Fatal(err)
	}
	return manifest
}
