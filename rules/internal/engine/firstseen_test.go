package engine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

const frozenRule = `frozen: {match: {kinds: [Node]}, when: 'object.report().runtime.state == "frozen"', since: 'object.condition("Ready").since', for: 10m, summary: x}`

// waitOnAReport has a node's finding wait for frozenRule, and gives the record of that.
func waitOnAReport(t *testing.T) (*world, FirstSeen) {
	w := newWorld(t, lostRule, frozenRule)
	w.seeReports()
	w.put(node("n1", "False", w.ago(time.Hour)))
	w.run(time.Minute)
	w.put(node("n1", "True", w.ago(0)), runtimeReport(w, "n1", "frozen"))
	w.run(time.Minute)
	records := slices.DeleteFunc(w.TakeFirstSeen(), func(s FirstSeen) bool { return s.At.IsZero() || !strings.HasPrefix(s.Rule, "frozen") })
	if len(records) != 1 {
		t.Fatalf("the wait is stored as %+v", records)
	}
	return w, records[0]
}

// A worker of an earlier release then drops the record, and does not take it for a first-seen time.
func TestAWaitOnAReportIsStoredUnderANameThatNoRuleCanHave(t *testing.T) {
	_, record := waitOnAReport(t)
	documents, _ := yamlfile.Parse("rule", []byte(`{apiVersion: unstick.dev/v1, kind: Rule, metadata: {name: `+record.Rule+`},
  spec: {match: {kinds: [Node]}, when: "true", summary: x}}`))
	if _, err := ruleset.Compile(ruleset.Manifests{Rules: documents}, ruleset.Options{NoBuiltin: true}); err == nil || !strings.Contains(err.Error(), "cannot name a rule") {
		t.Errorf("a rule named %s gives %v", record.Rule, err)
	}
}

func TestTheRecordOfAWaitOnAReportGoesWithItsNodeOrItsRule(t *testing.T) {
	for name, end := range map[string]func(*world, FirstSeen){
		"node": func(w *world, _ FirstSeen) {
			w.Delete(schemas.ObjectRef{APIVersion: "v1", Kind: "Node", Name: "n1"})
			w.run(time.Hour)
		},
		"rule": func(w *world, record FirstSeen) {
			w.Engine = New(compile(w.t, nil, lostRule), Options{Cluster: "test"})
			w.Restore(nil, []FirstSeen{record}, w.clock)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, record := waitOnAReport(t)
			end(w, record)
			if changes := w.TakeFirstSeen(); !slices.Contains(changes, FirstSeen{FirstSeenKey: record.FirstSeenKey}) {
				t.Errorf("the record stays: %+v", changes)
			}
		})
	}
}
