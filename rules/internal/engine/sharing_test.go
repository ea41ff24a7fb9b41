package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// A node's name begins with its zone, and ends with its pool.
const (
	zoneRule = `zone: {match: {kinds: [Node]}, shares: {kind: Zone, rules: [lost], key: 'object.metadata.name.substring(0, 1)', within: 15m},
  when: shared.count >= 3, summary: '{{ shared.count }} in zone {{ shared.key }}'}`
	poolRule = `pool: {match: {kinds: [Node]}, shares: {kind: Pool, rules: [lost], key: 'object.metadata.name.substring(2)'},
  when: shared.count >= 3, summary: 'pool {{ shared.key }}'}`
)

func (w *world) lose(ago time.Duration, names ...string) {
	for _, name := range names {
		w.put(node(name, "Unknown", w.ago(ago)))
	}
}

func (w *world) regain(names ...string) {
	for _, name := range names {
		w.put(node(name, "True", w.ago(0)))
	}
}

func TestPendingTroublesCountTowardsASharedCause(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(4*time.Minute, "a1", "b1")
	w.lose(2*time.Minute, "a2")
	w.lose(0, "a3")
	w.pass(time.Minute, "#1 zone/a lost/a1", "#2 lost/b1")
	if title := w.last[1].Title; title != "3 in zone a" {
		t.Errorf("the title is %q", title)
	}
	w.pass(4*time.Minute, "#1 zone/a lost/a1 lost/a2", "#1 zone/a lost/a1 lost/a2 lost/a3")
}

func TestATroubleThatHasOnlyJustBegunDoesNotCount(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(5*time.Minute, "a1")
	w.lose(0, "a2", "a3")
	w.pass(settling-time.Second, "#1 lost/a1")
	w.pass(time.Second, "#1 zone/a lost/a1")
}

func TestASharedCauseMergesTheIncidentsThatCameBeforeIt(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(6*time.Minute, "a1")
	w.pass(time.Second, "#1 lost/a1")
	w.lose(5*time.Minute, "a2")
	w.pass(time.Second, "#2 lost/a2")
	w.lose(time.Minute, "a3")
	w.pass(0, "#1 zone/a lost/a1 lost/a2", "#2 merged into #1")
}

func TestASharedCauseDoesNotSplitWhileItRecovers(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(5*time.Minute, "a1", "a2", "a3", "a4")
	w.pass(0, "#1 zone/a lost/a1 lost/a2 lost/a3 lost/a4")
	w.regain("a1", "a2")
	w.run(time.Hour)
	// One that fails now is news, and must not be hidden in what is nearly over.
	w.lose(5*time.Minute, "a5")
	w.pass(0, "#2 lost/a5")
	w.regain("a3")
	w.run(time.Minute)
	if got := outlineOf(w.last[1]); got != "lost/a4" || len(w.labels) != 2 {
		t.Fatalf("the last node's incident is %q, and there have been %d", got, len(w.labels))
	}
	w.regain("a4")
	if w.pass(time.Minute, "#1 recovered"); w.last[1].Record.Title != "4 in zone a" {
		t.Errorf("it is remembered as %q", w.last[1].Record.Title)
	}
}

func TestASharedCauseWaitsForWhatItHasCounted(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(5*time.Minute, "a1")
	w.lose(time.Minute, "a2", "a3")
	w.pass(0, "#1 zone/a lost/a1")
	w.regain("a1")
	if w.run(time.Minute); outlineOf(w.last[1]) != "zone/a~" || w.last[1].Findings[0].WaitsFor.Object.Name != "a2" {
		t.Fatalf("got %+v", w.last[1])
	}
	w.restart(node("a2", "Unknown", w.ago(2*time.Minute)), node("a3", "Unknown", w.ago(2*time.Minute)))
	w.pass(3*time.Minute, "#1 zone/a lost/a2 lost/a3")
}

func TestTroublesOfAnotherTimeStayApart(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(72*time.Hour, "a1")
	w.lose(24*time.Hour, "a2")
	w.lose(5*time.Minute, "a3", "a4")
	w.pass(0, "#1 lost/a1", "#2 lost/a2", "#3 lost/a3", "#4 lost/a4")
	w.lose(5*time.Minute, "a5")
	if w.run(0); len(w.Incidents()) != 3 {
		t.Errorf("announced %q", w.told)
	}
}

func TestTheKeyWithMoreTroublesTakesTheIncidentOver(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule, poolRule)
	w.lose(5*time.Minute, "a1x", "a2x", "a3x")
	w.run(0)
	w.lose(5*time.Minute, "a4y")
	w.pass(0, "#1 zone/a lost/a1x lost/a2x lost/a3x lost/a4y")
}

func TestASharedCauseOutlastsItsSampleAndItsRule(t *testing.T) {
	w := newWorld(t, lostRule, strings.Replace(zoneRule, ">= 3", ">= 4", 1))
	w.lose(5*time.Minute, "a1", "a2", "a3", "a4")
	w.run(0)
	w.regain("a4")
	w.run(time.Minute)
	stored := w.Incidents()
	stored[0].Findings = stored[0].Findings[:2]
	w.Engine = New(w.set, Options{Cluster: "test"})
	w.see(nil)
	w.lose(6*time.Minute, "a1", "a2", "a3")
	w.Restore(stored, nil, w.clock)
	w.pass(0, "#1 zone/a lost/a1 lost/a2 lost/a3")

	w.SetRules(compile(t, nil, lostRule))
	if w.run(time.Hour); w.last[1].Resolved() || len(w.Incidents()) != 3 {
		t.Errorf("announced %q", w.told)
	}
}

func TestASharedCauseStandsWhileItsKindIsOutOfDate(t *testing.T) {
	w := newWorld(t, lostRule, zoneRule)
	w.lose(5*time.Minute, "a1", "a2", "a3")
	w.run(0)
	w.restart()
	w.see(map[string]schemas.KindState{"Node": schemas.KindStale})
	if w.run(time.Hour); outlineOf(w.last[1]) != "zone/a? lost/a1? lost/a2? lost/a3?" || w.last[1].Title != "3 in zone a" {
		t.Errorf("announced %q, as %q", w.told, w.last[1].Title)
	}
}

func TestADirectCauseComesBetweenFindingsAndTheirCause(t *testing.T) {
	direct := `held: {match: {kinds: [Pod]}, shares: {kind: Hold, rules: [stuck], key: '"all"', direct: true}, when: shared.count >= 2,
  criticalWhen: shared.count >= 3, summary: 'pods are held'}`
	w := newWorld(t, strings.Replace(lostRule, "critical", "warning", 1), stuckRule, direct)
	w.lose(time.Hour, "n1")
	w.put(pod("p1", "n1", "x", w.ago(time.Hour)), pod("p2", "n1", "y", w.ago(time.Hour)))
	w.pass(0, "#1 lost/n1 held/all stuck/p1 stuck/p2")
	if got := w.last[1]; got.Title != "pods are held. Cause: node n1" || got.Severity != schemas.SeverityWarning {
		t.Errorf("got %s %q", got.Severity, got.Title)
	}
	w.put(pod("p3", "n1", "z", w.ago(time.Hour)))
	if w.run(0); w.last[1].Severity != schemas.SeverityCritical {
		t.Errorf("it is %s", w.last[1].Severity)
	}
}

func TestAKeyThatFailsIsItsOwnRulesFailure(t *testing.T) {
	w := newWorld(t, lostRule, strings.Replace(zoneRule, "object.metadata.name.substring(0, 1)", "shared.key", 1))
	w.lose(time.Hour, "a1")
	w.pass(0, "#1 lost/a1")
	if stats := w.Stats(); stats["zone"].Failing != 1 || stats["lost"].Failing != 0 || !strings.Contains(w.Failures()[0], "cannot depend on `shared`") {
		t.Errorf("got %+v and %q", stats, w.Failures())
	}
}

func TestFindingsThatAskTheSameShareOneSearch(t *testing.T) {
	anywhere := strings.Replace(stuckRule, "{rule: lost}", `{rule: lost, anywhere: true, when: 'cause.metadata.name.startsWith(object.spec.nodeName)'}`, 1)
	w := newWorld(t, lostRule, anywhere)
	for n := range 100 {
		w.lose(time.Hour, fmt.Sprintf("a%02d", n))
		w.put(pod(fmt.Sprint("p", n), []string{"a", "b"}[n%2], "x", w.ago(time.Hour)))
	}
	w.run(0)
	before := w.Stats()["stuck"]
	w.regain("a00")
	w.run(time.Minute)
	if after := w.Stats()["stuck"]; len(w.searches) != 2 || after.Evaluations != before.Evaluations || after.Cost-before.Cost > 400 {
		t.Errorf("%d searches; a node's return took the pods' rule from %+v to %+v", len(w.searches), before, after)
	}
	incidents := w.Incidents()
	if n := slices.IndexFunc(incidents, func(i schemas.Incident) bool { return i.Total == 51 }); n < 0 || incidents[n].Title != "node a01" {
		t.Errorf("the pods did not move to the next node: %q", w.told)
	}
}

func TestACircleIsHeadedByWhereToCutIt(t *testing.T) {
	lost := strings.Replace(lostRule, "}'}", "}', causedBy: [{of: 'object.pods()'}]}", 1)
	stuck := strings.Replace(stuckRule, "[{rule: lost}]", "[{of: 'object.node()'}], deadlock: 'free {{ object.metadata.name }}'", 1)
	w := newWorld(t, lost, stuck)
	w.lose(2*time.Hour, "n1")
	w.put(pod("p1", "n1", "x", w.ago(time.Hour)))
	w.pass(0, "#1 stuck/p1 lost/n1")
	for range 2 {
		got := w.Incidents()[0]
		if root := got.Findings[0]; got.Title != "Deadlock: pod p1" || !slices.Equal(root.Evidence[1:], []string{"1. pod p1", "2. node n1"}) || root.Advice != "free p1" {
			t.Errorf("got %q, with %q and %q", got.Title, root.Evidence, root.Advice)
		}
		w.restart(node("n1", "Unknown", w.ago(2*time.Hour)), pod("p1", "n1", "x", w.ago(time.Hour)))
		w.run(0)
	}
	w.regain("n1")
	if w.run(time.Minute); w.last[1].Title != "pod p1" || w.last[1].Findings[0].Advice != "" {
		t.Errorf("once the circle is broken it reads %+v", w.last[1])
	}
}

func TestACircleIsToldWholeThoughASharedCauseStandsInIt(t *testing.T) {
	lost := strings.Replace(lostRule, "}'}", "}', causedBy: [{of: 'object.metadata.name == \"a1\" ? [lookup(\"Node\", \"\", \"b1\")] : []'}, {of: 'object.pods()'}]}", 1)
	stuck := strings.Replace(stuckRule, "[{rule: lost}]", "[{of: 'lookup(\"Node\", \"\", \"a1\")'}], deadlock: 'free it'", 1)
	zone := strings.Replace(strings.Replace(zoneRule, "within: 15m", "direct: true", 1), ">= 3", ">= 2", 1)
	w := newWorld(t, lost, stuck, zone)
	w.lose(2*time.Hour, "a1", "a2", "b1")
	w.put(pod("p1", "b1", "x", w.ago(time.Hour)))
	w.run(0)
	if got := w.Incidents()[0].Findings[0].Evidence; len(got) == 0 || !slices.Equal(got[1:], []string{"1. pod p1", "2. node a1", "3. node b1"}) {
		t.Errorf("the loop is told as %q", got)
	}
}

func TestTroublesAreGatheredThoughOnlyOneNamespaceIsInView(t *testing.T) {
	w := newWorld(t, lostRule, stuckRule, `crowd: {match: {kinds: [Pod]}, when: 'object.node().pods().size() >= 2', summary: crowded,
  shares: {kind: Crowd, rules: [stuck], key: 'object.node().pods()[0].spec.nodeName'}}`)
	w.seeOnlyShop()
	w.regain("n1")
	w.put(pod("p1", "n1", "x", w.ago(time.Hour)), pod("p2", "n1", "y", w.ago(time.Hour)))
	w.pass(0, "#1 crowd/n1 stuck/p1 stuck/p2")
}

func TestACauseOnTheSameNodeIsFoundThoughOnlyOneNamespaceIsInView(t *testing.T) {
	w := newWorld(t, lostRule, strings.Replace(stuckRule, "causedBy: [{rule: lost}]",
		`let: {plugins: 'object.node().pods().filter(p, p != object && p.metadata.name == "cni")'}, causedBy: [{of: plugins}]`, 1))
	w.seeOnlyShop()
	w.regain("n1")
	w.put(pod("app", "n1", "x", w.ago(time.Hour)), pod("cni", "n1", "y", w.ago(time.Hour)))
	w.pass(0, "#1 stuck/cni stuck/app")
}
