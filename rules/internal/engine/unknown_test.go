package engine

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

func TestARuleThatIsBrokenHoldsOnlyItsOwnFindings(t *testing.T) {
	w := newWorld(t, stuckRule, lostRule, `broken: {match: {kinds: [Pod]}, when: 'object.spec.containers[3].name == ""', summary: x}`)
	w.put(pod("a", "n1", "x", w.ago(time.Hour)))
	w.pass(0, "#1 stuck/a")
	w.put(pod("a", "n1", "x", ""))
	w.pass(modelClearAfter, "#1 recovered")
}

func TestAFrozenFindingOffersNoRemedyUntilItIsJudgedAgain(t *testing.T) {
	const joins = `joins: {match: {kinds: [Pod]}, when: '1 / object.spec.priority == 1 && object.node() == null', summary: x, remediations: [{action: delete-pod}]}`
	withPriority := func(priority string) string {
		return strings.Replace(pod("a", "n1", "x", ""), "spec: {", "spec: {priority: "+priority+", ", 1)
	}
	w := newWorld(t, joins)
	expect := func(d time.Duration, told string, remedies int) {
		t.Helper()
		if w.pass(d, told); len(w.last[1].Findings[0].Remediations) != remedies {
			t.Errorf("%s has %+v", told, w.last[1].Findings[0].Remediations)
		}
	}
	w.put(withPriority("1"))
	expect(0, "#1 joins/a", 1)
	w.see(map[string]schemas.KindState{"Node": schemas.KindStale})
	expect(briefly, "#1 joins/a?", 0)
	w.see(nil)
	expect(0, "#1 joins/a", 1)
	w.put(withPriority("0"))
	expect(0, "#1 joins/a?", 0)
}

func TestWhatOnlyDatesATroubleDoesNotHideIt(t *testing.T) {
	const dated = `dated: {match: {kinds: [Pod]}, when: 'true', since: 'object.node().metadata.creationTimestamp', for: 5m, summary: x}`
	w := newWorld(t, dated)
	w.see(map[string]schemas.KindState{"Node": schemas.KindStale})
	w.put(pod("a", "n1", "", ""))
	w.pass(5*time.Minute - time.Nanosecond)
	w.pass(time.Nanosecond, "#1 dated/a")
}

func TestARuleDoesWithoutEventsToFireButNeverToClear(t *testing.T) {
	const events = `known("Event") && object.events().size() > 0`
	w := newWorld(t,
		`refined: {match: {kinds: [Node]}, when: 'object.condition("Ready").status != "True" && !(`+events+`)', since: 'object.condition("Ready").since', for: 5m, summary: x}`,
		`evident: {match: {kinds: [Pod]}, when: '`+events+`', summary: x}`)
	w.put(pod("a", "", "", ""), `{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: a}}`)
	w.pass(0, "#1 evident/a")
	w.see(map[string]schemas.KindState{"Event": schemas.KindStale})
	w.put(node("n1", "False", w.ago(time.Hour)))
	w.pass(briefly - time.Nanosecond)
	w.pass(time.Hour, "#2 refined/n1", "#1 evident/a?")
}

func TestASinceIsNotKeptOverADeadlineThatNobodySaw(t *testing.T) {
	w := newWorld(t, lostRule)
	w.put(node("n1", "False", w.ago(0)))
	w.pass(20 * time.Second)
	w.see(map[string]schemas.KindState{"Node": schemas.KindStale})
	w.pass(time.Hour)
	w.see(nil)
	w.put(node("n1", "False", w.ago(0)))
	w.pass(5*time.Minute - time.Nanosecond)
}

func TestEventsThatAreMissingMayTellOfProgress(t *testing.T) {
	w := newWorld(t, `slow: {match: {kinds: [Pod]}, when: 'true', sinceIsProgress: true, for: 5m, summary: x,
  since: '([object.status.startTime] + (known("Event") ? object.events().map(e, e.last) : [])).max()'}`)
	w.see(map[string]schemas.KindState{"Event": schemas.KindStale})
	w.put(w.failing("a", "x", "", time.Hour))
	w.pass(5*time.Minute - time.Nanosecond)
	w.pass(time.Nanosecond, "#1 slow/a")
}

func TestProgressThatWasSeenBetweenTwoBlindSpellsCounts(t *testing.T) {
	w := newWorld(t, `slow: {match: {kinds: [Pod]}, when: 'true', sinceIsProgress: true, for: 5m, summary: x,
  since: '([object.status.startTime] + (known("Event") ? object.events().map(e, e.last) : [])).max()'}`)
	for range 2 {
		w.see(map[string]schemas.KindState{"Event": schemas.KindStale})
		w.put(w.failing("a", "x", "", 0))
		w.pass(time.Minute)
		w.see(nil)
		w.put(w.failing("a", "x", "", 0))
		w.pass(4 * time.Minute)
	}
}

func TestATroubleThatGoesWithItsReportHasNotRecovered(t *testing.T) {
	const rule = `frozen: {match: {kinds: [Node]}, when: 'object.report().runtime.state == "frozen"', summary: x}`
	ready := node("n1", "True", "2020-01-01T00:00:00Z")
	report := func(w *world, state string, age time.Duration) string {
		return fmt.Sprintf(`{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {lastHeartbeatTime: %q, runtime: {state: %s}}}`, w.ago(age), state)
	}
	remove := func(w *world) { deleteReport(w, "n1") }
	silence := func(w *world) { w.pass(time.Hour, "#1 frozen/n1?") }
	answer := func(w *world) { w.put(report(w, "answers", 0)); w.run(0) }
	for name, c := range map[string]struct {
		then func(*world)
		want schemas.Resolution
	}{
		"deleted":                            {remove, schemas.ResolvedRuleRemoved},
		"deleted with no worker":             {func(w *world) { w.restart(ready) }, schemas.ResolvedRuleRemoved},
		"silent":                             {silence, ""},
		"silent with no worker":              {func(w *world) { w.restart(ready, report(w, "frozen", time.Hour)) }, ""},
		"dated far ahead":                    {func(w *world) { w.put(report(w, "frozen", -24*time.Hour)) }, ""},
		"silent, then a new worker":          {func(w *world) { silence(w); w.restart(ready, report(w, "frozen", time.Hour)) }, ""},
		"silent, then deleted":               {func(w *world) { silence(w); remove(w) }, schemas.ResolvedRuleRemoved},
		"silent, then well":                  {func(w *world) { silence(w); answer(w) }, schemas.ResolvedRecovered},
		"well, then deleted":                 {func(w *world) { answer(w); remove(w) }, schemas.ResolvedRecovered},
		"well, then deleted unseen":          {func(w *world) { answer(w); w.restart(ready) }, schemas.ResolvedRecovered},
		"deleted, then a new worker":         {func(w *world) { remove(w); w.run(0); w.restart(ready) }, schemas.ResolvedRuleRemoved},
		"back and well, then deleted unseen": {func(w *world) { remove(w); w.run(0); answer(w); w.restart(ready) }, schemas.ResolvedRecovered},
		"silent, then ignored": {func(w *world) {
			silence(w)
			w.put(strings.Replace(ready, "name: n1", "name: n1, annotations: {"+schemas.AnnotationIgnore+": frozen}", 1))
		}, schemas.ResolvedRuleRemoved},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rule)
			w.put(ready, report(w, "frozen", 0))
			w.pass(0, "#1 frozen/n1")
			c.then(w)
			if w.run(time.Hour); w.last[1].Reason != c.want || len(w.labels) != 1 {
				t.Errorf("it ends as %q, want %q; announced %q", w.last[1].Reason, c.want, w.told)
			}
		})
	}
}

func runtimeReport(w *world, node, state string) string {
	return fmt.Sprintf(`{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: %s},
  status: {lastHeartbeatTime: %q, runtime: {state: %s, since: %[2]q}}}`, node, w.ago(0), state)
}

func TestARelapseThatGoesWithItsReportHasNotRecovered(t *testing.T) {
	for _, restart := range []bool{false, true} {
		w := newWorld(t, `failing: {match: {kinds: [Node]}, when: 'object.report().runtime.state in ["frozen", "down"]',
  since: object.report().runtime.since, sinceIsProgress: true, for: 5m, summary: x}`)
		ready, first := node("n1", "True", w.ago(time.Hour)), w.ago(time.Hour)
		w.put(ready, strings.Replace(runtimeReport(w, "n1", "frozen"), fmt.Sprintf("since: %q", w.ago(0)), fmt.Sprintf("since: %q", first), 1))
		w.pass(time.Minute, "#1 failing/n1")
		last := runtimeReport(w, "n1", "down")
		w.put(last)
		if w.pass(0, "#1 failing/n1~"); restart {
			w.restart(ready, last)
		}
		if w.run(time.Hour); w.last[1].Resolved() {
			t.Fatalf("it ends as %q once the agent is silent", w.last[1].Reason)
		}
		w.put(runtimeReport(w, "n1", "answers"))
		if w.run(time.Minute); w.last[1].Reason != schemas.ResolvedRecovered {
			t.Errorf("an end that was seen is told as %q", w.told)
		}
	}
}

func TestOneNodesReportDoesNotSpeakForASilentOne(t *testing.T) {
	w := newWorld(t, `frozen: {match: {kinds: [ReplicaSet]}, when: 'object.pods().exists(p, p.report().runtime.state == "frozen")', summary: x}`)
	w.put(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: shop}}`)
	for name, state := range map[string]string{"n1": "frozen", "n2": "answers"} {
		w.put(node(name, "True", w.ago(time.Hour)), pod("on-"+name, name, "web", ""), runtimeReport(w, name, state))
	}
	w.pass(2*time.Minute, "#1 frozen/web")
	w.put(runtimeReport(w, "n2", "answers"))
	w.pass(2*time.Minute, "#1 frozen/web?")
	w.put(runtimeReport(w, "n1", "answers"), runtimeReport(w, "n2", "answers"))
	w.pass(time.Minute, "#1 recovered")
}

func deleteReport(w *world, node string) {
	w.Delete(schemas.ObjectRef{APIVersion: schemas.APIVersion, Kind: "NodeReport", Name: node})
}

func TestAFindingThatWaitsOnAReportDoesNotRecoverWithIt(t *testing.T) {
	t.Parallel()
	builtin := builtinRules(t)
	own := compile(t, nil, lostRule, `frozen: {match: {kinds: [Node]}, when: 'object.report().runtime.state == "frozen"', for: 10m, summary: x}`)
	comesBack := func(runtime string) func(*world) {
		return func(w *world) {
			w.put(node("n1", "False", w.ago(time.Hour)))
			w.run(time.Minute)
			w.put(node("n1", "True", w.ago(0)), runtimeReport(w, "n1", runtime))
		}
	}
	forceDeleted := func(w *world) {
		w.put(node("n1", "True", w.ago(time.Hour)), pod("a", "n1", "", w.ago(time.Hour)))
		w.run(time.Minute)
		w.deletePods("a")
		w.put(strings.Replace(runtimeReport(w, "n1", "answers"), "runtime:", fmt.Sprintf("pods: [{uid: a-1, running: [app], goneSince: %q}], runtime:", w.ago(0)), 1))
	}
	begin := func(t *testing.T, rules *ruleset.Set) *world {
		w := newWorld(t)
		w.set, w.Engine = rules, New(rules, Options{Cluster: "test"})
		w.seeReports()
		return w
	}
	silence := func(w *world) { w.run(2 * time.Hour) }
	remove := func(w *world) { deleteReport(w, "n1"); w.run(0) }
	answer := func(w *world) { w.put(runtimeReport(w, "n1", "answers")); w.run(0) }
	// newWorker takes over after some time, with the objects of some kinds.
	newWorker := func(after time.Duration, kinds ...string) func(*world) {
		return func(w *world) {
			var objects []string
			for _, kind := range kinds {
				object, err := json.Marshal(w.store.Get(mirror.Key{Kind: kind, Name: "n1"}).Doc.Native())
				if err != nil {
					w.t.Fatal(err)
				}
				objects = append(objects, string(object))
			}
			w.clock = w.clock.Add(after)
			w.restart(objects...)
			w.seeReports()
			w.run(0)
		}
	}
	takeOver := newWorker(0, "Node", schemas.NodeReportKind)
	for waitsFor, trouble := range map[string]struct {
		rules *ruleset.Set
		stop  func(*world)
	}{"node-kubelet-stalled": {builtin, comesBack("frozen")}, orphanedRule: {builtin, forceDeleted}, "frozen": {own, comesBack("frozen")}} {
		for name, c := range map[string]struct {
			then []func(*world)
			want schemas.Resolution
		}{
			"silent":                    {[]func(*world){silence}, ""},
			"deleted":                   {[]func(*world){remove}, schemas.ResolvedRuleRemoved},
			"silent, then deleted":      {[]func(*world){silence, remove}, schemas.ResolvedRuleRemoved},
			"silent, then well":         {[]func(*world){silence, answer}, schemas.ResolvedRecovered},
			"well, then deleted":        {[]func(*world){answer, remove}, schemas.ResolvedRecovered},
			"silent with no worker":     {[]func(*world){newWorker(2*time.Hour, "Node", schemas.NodeReportKind)}, ""},
			"deleted with no worker":    {[]func(*world){newWorker(0, "Node")}, schemas.ResolvedRuleRemoved},
			"silent, then a new worker": {[]func(*world){silence, takeOver, silence}, ""},
			"a new worker, then well":   {[]func(*world){silence, takeOver, answer}, schemas.ResolvedRecovered},
			"well, then deleted unseen": {[]func(*world){answer, newWorker(0, "Node")}, schemas.ResolvedRecovered},
		} {
			t.Run(waitsFor+", "+name, func(t *testing.T) {
				w := begin(t, trouble.rules)
				trouble.stop(w)
				if w.run(time.Minute); len(w.last) != 1 || w.last[1].Findings[0].WaitsFor == nil || w.last[1].Findings[0].WaitsFor.Rule != waitsFor {
					t.Fatalf("it does not wait for that rule: %+v", w.last)
				}
				for _, step := range c.then {
					step(w)
				}
				if w.run(time.Minute); w.last[1].Reason != c.want {
					t.Errorf("it ends as %q, want %q", w.last[1].Reason, c.want)
				}
				if c.want != schemas.ResolvedRuleRemoved {
					return
				}
				// The loss of the report says nothing of the node's next trouble.
				w.put(node("n1", "False", w.ago(time.Hour)))
				w.run(time.Minute)
				w.put(node("n1", "True", w.ago(0)))
				if w.run(time.Minute); w.last[2].Reason != schemas.ResolvedRecovered {
					t.Errorf("the next incident ends as %q", w.last[2].Reason)
				}
			})
		}
	}
	t.Run("the rule could not tell when the wait began", func(t *testing.T) {
		w := begin(t, compile(t, nil, lostRule, `frozen: {match: {kinds: [Node]}, when: 'object.report().runtime.state == "frozen"',
  unknownWhen: 'object.report().runtime.state == "down"', for: 10m, summary: x}`))
		w.put(node("n1", "False", w.ago(time.Hour)), runtimeReport(w, "n1", "frozen"))
		w.run(time.Minute)
		w.put(runtimeReport(w, "n1", "down"))
		w.run(0)
		w.put(node("n1", "True", w.ago(0)))
		w.run(time.Minute)
		remove(w)
		if w.run(time.Minute); w.last[1].Reason != schemas.ResolvedRuleRemoved {
			t.Errorf("it ends as %q", w.last[1].Reason)
		}
	})
	t.Run("a silent agent that had seen nothing wrong", func(t *testing.T) {
		w := begin(t, builtin)
		comesBack("answers")(w)
		w.clock = w.clock.Add(10 * time.Minute)
		if w.run(time.Minute); w.last[1].Resolved() {
			t.Fatal("it does not wait for the agent")
		}
		remove(w)
		w.pass(time.Minute, "#1 recovered")
	})
}
