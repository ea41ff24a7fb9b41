package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

func TestAFindingThatWasStoredWithNoOwnerHasHeirs(t *testing.T) {
	w := newWorld(t, modelRules...)
	const owner = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: x, namespace: shop}}`
	w.put(owner, w.failing("a", "x", "crash", time.Hour))
	w.run(0)
	for _, i := range w.grouping.incidents {
		i.report.Record, i.report.Findings[0].Owner = nil, nil
	}
	w.restart(owner, w.failing("b", "x", "crash", 0))
	w.staysOne("crash/b")
}

func TestAWaitingFindingThatASampleLeftOutStillHasHeirs(t *testing.T) {
	w := newWorld(t, modelRules...)
	const workloads = mayBeSampled + 50
	for _, generation := range []string{"a", "b"} {
		for n := range workloads {
			w.deletePods(fmt.Sprint("a", n))
			w.put(w.failing(fmt.Sprint(generation, n), fmt.Sprint("x", n), "pull", 0))
		}
		w.run(map[string]time.Duration{"a": time.Hour, "b": time.Minute}[generation])
	}
	var last schemas.Finding
	for _, i := range w.grouping.incidents {
		last, i.report.Findings = i.report.Findings[workloads-1], i.report.Findings[:10]
	}
	w.restart(w.failing("c", last.Owner.Name, "crash", time.Minute))
	w.staysOne("crash/c")
	dropped := slices.DeleteFunc(w.TakeFirstSeen(), func(s FirstSeen) bool { return s.Kind != "ReplicaSet" || !s.At.IsZero() })
	if len(dropped) != workloads {
		t.Errorf("%d first-seen records of %d were dropped", len(dropped), workloads)
	}
}

func TestARootThatGainedItsCauseDuringATakeoverHasItsIncidentBack(t *testing.T) {
	w := newWorld(t, modelRules...)
	crashing := w.failing("a", "x", "crash", time.Hour)
	w.put(crashing)
	w.pass(10*time.Minute, "#1 crash/a")
	w.restart(crashing, node("n1", "Unknown", w.ago(6*time.Minute)))
	w.pass(0, "#1 lost/n1 crash/a?")
	w.put(node("n1", "True", w.ago(0)))
	w.staysOne("crash/a")
}

func TestAWaitingFindingThatASampleLeftOutIsStoredAsItLastStood(t *testing.T) {
	w := newWorld(t, modelRules...)
	for n := range mayBeSampled {
		w.put(w.failing(fmt.Sprint("p", n), "y", "pull", 2*time.Hour))
	}
	w.put(w.failing("a", "x", "pull", time.Hour))
	for _, names := range [][2]string{{"a", "b"}, {"b", "c"}} {
		w.run(time.Minute)
		w.deletePods(names[0])
		w.put(w.failing(names[1], "x", "crash", 0))
	}
	w.run(time.Minute)
	for _, i := range w.grouping.incidents {
		i.report.Findings = i.report.Findings[:1]
	}
	w.clock = w.clock.Add(time.Minute)
	w.restart(w.failing("c", "x", "crash", 2*time.Minute))
	w.staysOne("crash/c")
}

func TestAFindingOnAReportThatASampleLeftOutOutlastsASilentAgent(t *testing.T) {
	for want, then := range map[schemas.Resolution]func(w *world, node string){
		schemas.ResolvedRecovered:   func(w *world, node string) { w.put(runtimeReport(w, node, "answers")) },
		schemas.ResolvedRuleRemoved: deleteReport,
	} {
		w := newWorld(t, `frozen: {match: {kinds: [Node]}, when: 'object.report().runtime.state == "frozen"', groupBy: '"all"', summary: x}`)
		const sampled = 10
		var names, objects []string
		for n := range mayBeSampled {
			names = append(names, fmt.Sprintf("n%03d", n))
			objects = append(objects, node(names[n], "True", w.ago(time.Hour)), runtimeReport(w, names[n], "frozen"))
		}
		w.put(objects...)
		w.run(time.Hour)
		for _, i := range w.grouping.incidents {
			i.report.Findings = i.report.Findings[:sampled]
		}
		w.restart(objects...)
		for _, name := range names[:sampled] {
			w.put(runtimeReport(w, name, "answers"))
		}
		if w.run(time.Hour); w.last[1].Resolved() || w.last[1].Total != mayBeSampled-sampled || len(w.last) != 1 {
			t.Fatalf("announced %q", w.told)
		}
		dropped := func() int {
			return len(slices.DeleteFunc(w.TakeFirstSeen(), func(s FirstSeen) bool { return s.Rule != "" || s.UID == "" || !s.At.IsZero() }))
		}
		first := dropped()
		for _, name := range names[sampled:] {
			then(w, name)
		}
		w.run(time.Minute)
		if rest := dropped(); w.last[1].Reason != want || first != sampled || rest != mayBeSampled-sampled {
			t.Errorf("it ends as %q, want %q; %d records were dropped, and then %d", w.last[1].Reason, want, first, rest)
		}
	}
}
