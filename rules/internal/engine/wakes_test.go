package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// Each pair must say the same. The first can be sifted, indexed or worked out once; the second is written so that it cannot.
var equivalents = [][2]string{
	{`object.events().filter(e, e.reason == "A").map(e, e.message)`, `events.filter(e, e.reason == "A").map(e, e.message)`},
	{`own.filter(e, !(e.reason in ["A", "B"]) || e.message.endsWith("1")).map(e, e.message)`, `events.filter(e, e.reason == "C" || e.message == "m1").map(e, e.message)`},
	{`[object.events().exists(e, !(e.reason == "A" && e.count > 2))]`, `[events.exists(e, e.reason != "A" || 2 >= e.count)]`},
	{`[own.exists(e, e.reason == "A" || e.count == 3)]`, `[events.exists(e, e.reason == "A" || e.count == 3)]`},
	{`own.filter(e, e.reason != "C" && e.count >= 3).map(e, e.message)`, `events.filter(e, e.reason != "C" && 3 <= e.count).map(e, e.message)`},
	{`own.filter(e, e.last > timestamp("2026-03-01T11:00:03Z")).map(e, e.reason)`, `events.filter(e, timestamp("2026-03-01T11:00:03Z") < e.last).map(e, e.reason)`},
	{`own.take(1)`, `events.take(1)`},
	{`own.map(e, e.last)`, `events.map(e, e.last)`},
	{`object.budgets()`, `budgets.filter(b, b.spec.selector.matchLabels.all(k, k in object.metadata.labels && object.metadata.labels[k] == b.spec.selector.matchLabels[k]))`},
	{
		`object.budgets().map(b, b.pods("NotReady") + b.pods("Pending")).flatten()`,
		`object.budgets().map(b, cel.bind(under, pods.filter(p, b in p.budgets()),
		  under.filter(p, p.status.phase == "Running" && p.condition("Ready").status != "True") + under.filter(p, p.status.phase == "Pending"))).flatten()`,
	},
	{
		`budgets.map(b, b.pods().filter(p, lists.range(600).size() > 0 && olderThan(p.metadata.creationTimestamp, "1m")).size())`,
		`budgets.map(b, pods.filter(p, object != null && b in p.budgets() && olderThan(p.metadata.creationTimestamp, "1m")).size())`,
	},
}

func equivalenceRule(name, expression string) string {
	return fmt.Sprintf(`%s: {match: {kinds: [Pod]}, when: "true", summary: x, evidence: [%q], let: {own: object.events(),
  events: "[object.events()].flatten().filter(e, e.count > 0 && e.last == e.last)", pods: 'objects("Pod", "shop")', budgets: 'objects("PodDisruptionBudget", "shop")'}}`,
		name, "("+expression+`).map(x, [x].brief()).join(" ")`)
}

// A rule that missed a wake would go on saying what was true before.
func TestRulesThatAreWokenLessSayTheSame(t *testing.T) {
	t.Parallel()
	var rules []string
	for n, pair := range equivalents {
		rules = append(rules, equivalenceRule(fmt.Sprint("quick-", n), pair[0]), equivalenceRule(fmt.Sprint("plain-", n), pair[1]))
	}
	w, random := newWorld(t, rules...), rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It must be repeatable.
	pick := func(options string) string { all := strings.Split(options, "|"); return all[random.IntN(len(all))] }
	counts, words := map[string]int{}, map[string]string{}
	for step := range 600 {
		name, labels := pick("a|b|c"), pick("{}|{app: x}|{app: y}|{tier: t}|{app: x, tier: t}")
		switch pick("pod|budget|event|event|event|event|delete") {
		case "pod":
			w.put(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, labels: %s, creationTimestamp: %q},
  status: {phase: %s, conditions: [{type: Ready, status: %q}]}}`, name, labels, w.ago(0), pick("Running|Running|Pending"), pick("True|False")))
		case "budget":
			w.put(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: shop}, spec: {selector: {matchLabels: %s}}}`, name, labels))
		case "event":
			if counts[name] = counts[name]%6 + 1; counts[name] == 1 {
				words[name] = fmt.Sprintf("reason: %s, message: %s", pick("A|B|C"), pick("m1|m2|m3"))
			}
			w.put(fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: a},
  %s, count: %d, firstTimestamp: "2026-03-01T11:00:00Z", lastTimestamp: "2026-03-01T11:00:0%[3]dZ"}`, name, words[name], counts[name]))
		case "delete":
			kind := pick("Pod|Pod|PodDisruptionBudget|Event")
			w.Delete(schemas.ObjectRef{Kind: kind, Namespace: "shop", Name: name})
		}
		w.run(10 * time.Second)
		if failures := w.Failures(); len(failures) > 0 {
			t.Fatal(failures)
		}
		for n := range equivalents {
			for object, plain := range w.grouping.byRule[fmt.Sprint("plain-", n)] {
				if quick := w.grouping.byRule[fmt.Sprint("quick-", n)][object]; !object.Gone() && !slices.Equal(quick.report.Evidence, plain.report.Evidence) {
					t.Fatalf("after step %d, %s gives %q on %s, want %q", step, equivalents[n][0], quick.report.Evidence, object.Key, plain.report.Evidence)
				}
			}
		}
	}
}

func TestAConditionOnACauseFollowsTheStatusOfAnOwner(t *testing.T) {
	w := newWorld(t, `set: {match: {kinds: [ReplicaSet]}, when: "true", for: 0s, summary: x}`,
		`member: {match: {kinds: [Pod]}, when: "true", for: 0s, summary: x, causedBy: [{rule: set, when: cause.status.replicas == 1}]}`)
	const set = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: shop}, status: {replicas: %d}}`
	w.put(pod("a", "n", "web", ""))
	for replicas, incidents := range []int{2, 1} {
		w.put(fmt.Sprintf(set, replicas))
		if w.run(time.Second); len(w.Incidents()) != incidents {
			t.Errorf("with %d replicas there are %d incidents, want %d", replicas, len(w.Incidents()), incidents)
		}
	}
}

func warning(name, pod, reason, message string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %s, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: %s},
  reason: %s, message: %s}`, name, pod, reason, message)
}

func TestEventsThatALoopCannotAcceptWakeNoRule(t *testing.T) {
	w := newWorld(t, `direct: {match: {kinds: [Pod]}, when: 'object.events().exists(e, e.reason == "A")', summary: x}`,
		`named: {match: {kinds: [Pod]}, let: {own: object.events()}, when: 'own.exists(e, e.reason == "A")', summary: x}`)
	w.put(pod("a", "n", "", ""))
	w.run(time.Second)
	w.put(warning("other", "a", "B", "m"))
	for woken := range w.woken {
		t.Errorf("%s was woken", woken.rule.Name)
	}
}

func TestOnePodsEventsGiveNoOtherPodACause(t *testing.T) {
	w := newWorld(t, lostRule, `told: {match: {kinds: [Pod]}, let: {own: object.events()}, when: "true", for: 0s, summary: x,
  causedBy: [{rule: lost, anywhere: true, when: 'own.exists(e, e.reason == "A" && e.message == cause.metadata.name)'}]}`)
	w.put(node("n", "False", w.ago(time.Hour)), pod("a", "", "", ""))
	w.run(time.Second)
	w.put(pod("b", "", "", ""))
	w.run(time.Second)
	w.put(warning("blame", "a", "A", "n"))
	w.run(time.Second)
	w.wantIncidents("lost/n told/a", "told/b")
}

func TestASearchForACauseReadsAnObjectAsItIsNow(t *testing.T) {
	w := newWorld(t, lostRule, `told: {match: {kinds: [Pod]}, let: {host: object.node()}, when: "true", for: 0s, summary: x, causedBy: [{rule: lost, anywhere: true,
  when: 'cause.metadata.name in host.status.conditions.filter(c, lists.range(2000).size() > 0 && c.status == "Unknown").map(c, host.metadata.name)'}]}`)
	w.put(node("n", "False", w.ago(time.Hour)), pod("a", "n", "", ""))
	w.run(time.Second)
	w.put(node("n", "Unknown", w.ago(time.Hour)))
	w.run(time.Second)
	w.wantIncidents("lost/n told/a")
}

func TestARuleStillHearsOfEventsAfterAReload(t *testing.T) {
	const rule = `told: {match: {kinds: [Pod]}, when: 'object.events().exists(e, e.reason == %q)', for: 0s, summary: x}`
	w := newWorld(t, fmt.Sprintf(rule, "A"))
	w.put(pod("a", "", "", ""))
	for _, reason := range []string{"B", "A", "A"} {
		w.run(time.Second)
		w.SetRules(compile(t, nil, fmt.Sprintf(rule, reason)))
	}
	w.run(time.Second)
	w.put(warning("first", "a", "A", "m"))
	w.run(time.Second)
	w.wantIncidents("told/a")
}

func (w *world) wantIncidents(want ...string) {
	w.t.Helper()
	var got []string
	for _, incident := range w.Incidents() {
		got = append(got, outlineOf(incident))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.t.Errorf("the incidents are %q, want %q", got, want)
	}
}

func TestAnAgentsSignOfLifeWakesOnlyTheRulesOfItsNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.set = builtinRules(t)
	w.Engine = New(w.set, Options{Cluster: "test"})
	w.see(nil)
	w.put(node("n1", "True", w.ago(time.Hour)), node("n2", "True", w.ago(time.Hour)))
	for i := range 20 {
		w.put(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d, namespace: shop}, spec: {nodeName: n1},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: ContainersReady, status: "True"}]}}`, i))
	}
	beat := func() map[string]uint64 {
		w.clock = w.clock.Add(schemas.AgentHeartbeat)
		w.put(fmt.Sprintf(`{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {lastHeartbeatTime: %q}}`, w.ago(0)))
		w.Advance(w.clock)
		evaluations := map[string]uint64{}
		for rule, stats := range w.Stats() {
			evaluations[rule] = stats.Evaluations
		}
		return evaluations
	}
	before := beat()
	var woken []string
	for rule, after := range beat() {
		if after > before[rule] {
			woken = append(woken, fmt.Sprint(rule, " ", after-before[rule]))
		}
	}
	if slices.Sort(woken); !slices.Equal(woken, []string{"node-containers-orphaned 1", "node-kubelet-stalled 1"}) {
		t.Errorf("it woke %q", woken)
	}
	w.put(node("n1", "True", w.ago(0)))
	if before, after := beat(), beat(); after["node-kubelet-stalled"] != before["node-kubelet-stalled"] {
		t.Error("it woke a rule whose wait cannot be over on a node that has just become Ready")
	}
}
