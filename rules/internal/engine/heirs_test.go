package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// failing is a pod of the model's rules, whose trouble is its reason.
func (w *world) failing(name, owner, reason string, age time.Duration) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, creationTimestamp: %[2]q,
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %s}]}, spec: {nodeName: n1}, status: {reason: %q, startTime: %[2]q}}`, name, w.ago(age), owner, reason)
}

func TestACrashLoopLastsFromItsFirstPodUntilItsLastIsWell(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(w.failing("a", "x", "crash", 0))
	w.pass(5*time.Minute, "#1 crash/a")
	w.deletePods("a")
	w.pass(10 * time.Second)
	w.put(w.failing("b", "x", "crash", 0))
	w.pass(time.Minute, "#1 crash/a~")
	if f := w.last[1].Findings[0]; f.WaitsFor == nil || f.WaitsFor.Object.Name != "b" || len(f.Remediations) > 0 {
		t.Errorf("got %+v", f)
	}
	w.pass(4*time.Minute+50*time.Second, "#1 crash/b crash/a~", "#1 crash/b")
	w.put(w.failing("b", "x", "", 0))
	w.pass(10 * time.Second)
	w.restart(w.failing("b", "x", "", 0))
	w.pass(time.Minute, "#1 recovered")
	if lasted := w.last[1].Lasted(w.clock); lasted != 11*time.Minute {
		t.Errorf("it lasted %s", lasted)
	}
}

func TestAnHeirThatBecomesWellEndsTheWaitAfterClearAfter(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(w.failing("a", "x", "crash", time.Hour))
	w.pass(0, "#1 crash/a")
	w.deletePods("a")
	w.put(w.failing("b", "x", "pull", 0), w.failing("stranger", "y", "homeless", 0))
	w.pass(time.Minute, "#1 crash/a~")
	w.put(w.failing("b", "x", "", time.Minute))
	w.pass(modelClearAfter - time.Nanosecond)
	w.pass(time.Nanosecond, "#1 recovered")
}

func TestABusyWorkloadCannotHoldAnIncident(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(w.failing("p0", "x", "crash", time.Hour))
	w.pass(0, "#1 crash/p0")
	for n := 1; len(w.Incidents()) > 0; n++ {
		if n > 4 {
			t.Fatal("it is still open at", w.clock.Sub(start))
		}
		w.deletePods(fmt.Sprint("p", n-1))
		w.put(w.failing(fmt.Sprint("p", n), "x", "pull", 0))
		w.run(20 * time.Second)
	}
}

func TestAReplacementThatComesOnlyAfterALongGoodbyeIsAnHeir(t *testing.T) {
	w := newWorld(t, append([]string{stuckRule}, modelRules...)...)
	w.put(w.failing("a", "x", "crash", time.Hour))
	w.pass(0, "#1 crash/a")
	w.put(strings.Replace(pod("a", "n1", "x", w.ago(-time.Minute)), ", uid: a-1", "", 1))
	w.run(3 * time.Minute)
	w.deletePods("a")
	w.run(10 * time.Second)
	w.put(w.failing("b", "x", "pull", 0))
	w.staysOne("pull/b")
}

func TestAnOldPodThatCannotBeSeenIsNoHeir(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(strings.Replace(w.failing("old", "x", "crash", 2*time.Hour), "n1", "n2", 1), node("n2", "Unknown", w.ago(0)), w.failing("a", "x", "crash", time.Hour))
	w.pass(0, "#1 crash/a")
	w.deletePods("a")
	w.pass(modelClearAfter, "#1 recovered")
}

// staysOne wants the first incident to be the only one, and still open an hour later.
func (w *world) staysOne(outline string) {
	w.t.Helper()
	if w.run(time.Hour); len(w.last) != 1 || outlineOf(w.last[1]) != outline || w.last[1].Resolved() {
		w.t.Errorf("%d incidents, of which the first is %s %s", len(w.last), outlineOf(w.last[1]), w.last[1].Reason)
	}
}

func TestAnHeirThatIsGivenUpHasHeirsToo(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(w.failing("a", "x", "crash", time.Hour))
	for _, names := range [][2]string{{"a", "b"}, {"b", "c"}} {
		w.run(3 * time.Minute)
		w.deletePods(names[0])
		w.put(w.failing(names[1], "x", "crash", 0))
	}
	w.run(30*time.Second + time.Nanosecond)
	w.restart(w.failing("d", "x", "crash", 0))
	w.staysOne("crash/d")
}

func TestAnOwnerThatIsDeletedFirstDoesNotBreakTheFamily(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(ofWeb("x"), w.failing("a", "x", "crash", time.Hour))
	w.run(0)
	w.Delete(schemas.ObjectRef{APIVersion: "apps/v1", Kind: "ReplicaSet", Namespace: "shop", Name: "x"})
	w.pass(time.Second)
	w.deletePods("a")
	// Watches of different kinds keep no order among them.
	w.put(w.failing("b", "y", "crash", 0))
	w.run(time.Second)
	w.put(ofWeb("y"))
	w.staysOne("crash/b")
}

func TestAWorkloadThatCannotMakeTheReplacementIsAnHeir(t *testing.T) {
	w := newWorld(t, append([]string{`refused: {match: {kinds: [ReplicaSet]}, when: 'object.status.replicas == 0', for: 5m, summary: x}`}, modelRules...)...)
	w.put(w.failing("a", "x", "crash", time.Hour))
	w.run(0)
	w.deletePods("a")
	w.put(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: x, namespace: shop}}`)
	w.staysOne("refused/x")
}

func TestOldPodsThatTakeTurnsCannotHoldAnIncident(t *testing.T) {
	w := newWorld(t, append([]string{stuckRule}, modelRules...)...)
	old := func(name, reason string) string {
		return strings.Replace(w.failing(name, "x", reason, 0), w.ago(0), "2020-01-01T00:00:00Z", 1)
	}
	w.put(w.failing("a", "x", "crash", time.Hour), pod("draining", "n1", "x", w.ago(-2*time.Hour)))
	w.run(0)
	w.deletePods("a")
	for n := 0; len(w.Incidents()) > 0; n++ {
		if n > 3 {
			t.Fatal("it is still open at", w.clock.Sub(start))
		}
		w.put(old(fmt.Sprint("p", n), "pull"), old(fmt.Sprint("p", n-1), ""))
		w.run(20 * time.Second)
	}
}

// ofWeb is a ReplicaSet of a Deployment that is not in view.
func ofWeb(name string) string {
	return `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: ` + name + `, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]}}`
}

// waitingForB has pod a's incident wait for its replacement, with the heirs fixed.
func waitingForB(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, append([]string{stuckRule}, modelRules...)...)
	w.put(ofWeb("x"), ofWeb("y"), w.failing("a", "x", "crash", time.Hour))
	w.pass(0, "#1 crash/a")
	w.deletePods("a")
	w.put(w.failing("b", "x", "crash", 0))
	w.pass(time.Minute, "#1 crash/a~")
	return w
}

func TestAnHeirThatGoesAfterItsOwnerEndsTheWaitOrPassesItOn(t *testing.T) {
	for _, replaced := range []bool{false, true} {
		w := waitingForB(t)
		w.Delete(schemas.ObjectRef{APIVersion: "apps/v1", Kind: "ReplicaSet", Namespace: "shop", Name: "x"})
		w.pass(time.Second)
		if w.deletePods("b"); replaced {
			w.put(w.failing("c", "y", "crash", 0))
			w.staysOne("crash/c")
		} else {
			w.pass(modelClearAfter, "#1 recovered")
		}
	}
}

func TestAnHeirThatLeavesTheFamilyHoldsNothing(t *testing.T) {
	w := waitingForB(t)
	w.put(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: z, namespace: shop}}`, w.failing("b", "z", "crash", time.Minute))
	w.pass(modelClearAfter, "#1 recovered")
}

func TestAnHeirThatIsGivenUpGracefullyHasHeirsToo(t *testing.T) {
	w := waitingForB(t)
	w.put(strings.Replace(w.failing("b", "x", "", time.Minute), "name: b,", fmt.Sprintf("name: b, deletionTimestamp: %q,", w.ago(-time.Minute)), 1), w.failing("c", "y", "crash", 0))
	w.run(45 * time.Second)
	w.deletePods("b")
	w.staysOne("crash/c")
}

func TestAnOldPodsLaterTroubleTakesNoIncidentWithIt(t *testing.T) {
	w := newWorld(t, modelRules...)
	old := func(reason string) string {
		return strings.Replace(w.failing("old", "x", reason, 0), w.ago(0), "2020-01-01T00:00:00Z", 1)
	}
	w.put(old(""), w.failing("a", "x", "crash", time.Hour), w.failing("stranger", "y", "pull", time.Minute))
	w.pass(time.Minute, "#1 crash/a", "#2 pull/stranger")
	w.deletePods("a")
	w.put(w.failing("b", "x", "crash", 0))
	w.pass(time.Minute, "#1 crash/a~")
	w.put(old("pull"))
	w.pass(time.Hour, "#2 pull/stranger pull/old", "#1 crash/b crash/a~", "#1 crash/b")
}

func TestAFindingThatFiredBeforeItsOwnerWasListedJoinsItsFamily(t *testing.T) {
	w := newWorld(t, modelRules...)
	w.put(w.failing("a", "x", "crash", time.Hour))
	w.run(time.Second)
	w.put(ofWeb("x"))
	w.run(time.Minute)
	w.deletePods("a")
	w.put(w.failing("b", "x", "crash", 0))
	w.staysOne("crash/b")
}

func TestAPodThatIsGoneHasNotRecoveredWhileItsWorkloadCannotBeSeen(t *testing.T) {
	const owner = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: x, namespace: shop, creationTimestamp: "2020-01-01T00:00:00Z"}, status: {replicas: %d}}`
	for replicas, want := range [][]string{{"#1 crash/a~", "#1 refused/x crash/a~", "#1 refused/x"}, {"#1 recovered"}} {
		w := newWorld(t, append([]string{`refused: {match: {kinds: [ReplicaSet]}, when: 'object.status.replicas == 0', for: 5m, summary: x}`}, modelRules...)...)
		w.put(fmt.Sprintf(owner, 1), w.failing("a", "x", "crash", time.Hour))
		w.run(0)
		w.see(map[string]schemas.KindState{"ReplicaSet": schemas.KindStale})
		w.deletePods("a")
		w.pass(time.Hour, "#1 crash/a?")
		w.see(nil)
		w.put(fmt.Sprintf(owner, replicas))
		w.pass(time.Hour, want...)
	}
}

func TestAFindingNamesTheSuccessorOfAnHeirOfTheSameName(t *testing.T) {
	w := waitingForB(t)
	w.put(strings.Replace(w.failing("b", "x", "crash", 0), "name: b,", "name: b, uid: second,", 1))
	if w.run(0); w.last[1].Findings[0].WaitsFor.Object.UID != "second" {
		t.Errorf("it waits for %+v", w.last[1].Findings[0].WaitsFor)
	}
}

func TestAPodThatIsGoneHasNotRecoveredWhileItsContainerRuns(t *testing.T) {
	const orphaned = orphanedRule + `: {match: {kinds: [Node]}, when: 'object.lastReport().pods.exists(p, has(p.goneSince))', for: 10m, summary: x}`
	const answers, waits = "runtime: {state: answers}", "#1 stuck/a~"
	report := func(status string) string {
		return `{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {` + status + `}}`
	}
	ready := node("n1", "True", "2020-01-01T00:00:00Z")
	const left = answers + ", pods: [{uid: a-1, running: [app], goneSince: '2026-03-01T12:00:00Z'}]"
	for name, then := range map[string]func(*world){
		"it stops in its grace period": func(w *world) {
			w.put(report(answers))
			w.pass(time.Hour, "#1 recovered")
		},
		"it runs on": func(w *world) {
			w.pass(time.Hour, "#1 "+orphanedRule+"/n1 stuck/a~")
			w.put(report(answers))
			if w.run(time.Hour); w.told[len(w.told)-1] != "#1 recovered" || len(w.labels) != 1 {
				w.t.Errorf("announced %q", w.told)
			}
		},
		"the agent cannot see it": func(w *world) {
			w.put(report("runtime: {state: unknown}"))
			w.pass(time.Hour)
			w.restart(ready, report("runtime: {state: unknown}"))
			w.pass(time.Hour, waits)
		},
		"the report is deleted": func(w *world) {
			w.Delete(schemas.ObjectRef{APIVersion: schemas.APIVersion, Kind: "NodeReport", Name: "n1"})
			w.pass(time.Hour, "#1 rule-removed")
		},
		"the machine has booted since": func(w *world) {
			w.put(strings.Replace(ready, "status: {", "status: {nodeInfo: {bootID: next}, ", 1))
			w.pass(time.Hour, "#1 recovered")
		},
	} {
		for how, remove := range map[string]func(*world){
			"seen to go":  func(w *world) { w.deletePods("a"); w.put(report(left)) },
			"gone unseen": func(w *world) { w.restart(ready, report(left)) },
		} {
			t.Run(how+", and "+name, func(t *testing.T) {
				w := newWorld(t, stuckRule, lostRule, orphaned)
				w.seeReports()
				w.put(ready, report(answers), pod("a", "n1", "x", w.ago(time.Hour)))
				w.pass(0, "#1 stuck/a")
				remove(w)
				w.seeReports()
				w.pass(5*time.Minute, waits)
				then(w)
			})
		}
	}
}
