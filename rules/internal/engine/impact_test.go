package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	strandsRule = `lost: {match: {kinds: [Node]}, when: 'object.condition("Ready").status != "True"', summary: lost, affects: ['object.pods()']}`
	labelRule   = `broken: {match: {kinds: [Pod]}, when: '"broken" in object.metadata.labels', summary: broken}`
	haltedRule  = `halted: {match: {kinds: [Deployment, ReplicaSet]}, when: '"halted" in object.metadata.labels', summary: halted}`
)

// manifest takes the owner as KIND/NAME, more of the metadata, and the other fields.
func manifest(kind, name, owner, metadata, fields string) string {
	apiVersion := func(kind string) string {
		return cmp.Or(map[string]string{"Pod": "v1", "Node": "v1", "Job": "batch/v1", "Rollout": "example.com/v1"}[kind], "apps/v1")
	}
	if ownerKind, ownerName, owned := strings.Cut(owner, "/"); owned {
		metadata = fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}], %s", apiVersion(ownerKind), ownerKind, ownerName, metadata)
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: shop, %s}, %s}", apiVersion(kind), kind, name, metadata, fields)
}

// replica is a pod that is ready, unready, pending, broken or leaving.
func replica(name, owner, node, state string) string {
	metadata := map[string]string{"broken": "labels: {broken: x}", "leaving": `deletionTimestamp: "2026-01-01T00:00:00Z"`}[state]
	status := `phase: Running, conditions: [{type: Ready, status: "False"}]`
	switch state {
	case "ready", "leaving":
		status = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	case "pending":
		status = "phase: Pending"
	}
	return manifest("Pod", name, owner, metadata, fmt.Sprintf("spec: {nodeName: %q}, status: {%s}", node, status))
}

// web is a Deployment whose status says that all is well, as it does while its controller is frozen.
func web(replicas int, pods ...string) []string {
	objects := []string{
		manifest("Deployment", "web", "", "generation: 1", fmt.Sprintf("spec: {replicas: %d}, status: {observedGeneration: 1, replicas: %[1]d, availableReplicas: %[1]d}", replicas)),
		manifest("ReplicaSet", "web-1", "Deployment/web", "", ""),
	}
	for n, pod := range pods {
		node, state, _ := strings.Cut(pod, " ")
		objects = append(objects, replica(fmt.Sprint("web-1-", n), "ReplicaSet/web-1", node, state))
	}
	return objects
}

var twoNodes = []string{node("lost", "Unknown", "2026-01-01T00:00:00Z"), node("well", "True", "2026-01-01T00:00:00Z")}

// impactsOf gives "RULE: NAME AVAILABLE/DESIRED ..." for each incident that has an impact.
func impactsOf(incidents []schemas.Incident) string {
	var all []string
	for _, incident := range incidents {
		line := incident.Findings[0].Rule + ":"
		for _, w := range incident.Impact.Workloads {
			line += fmt.Sprintf(" %s %d/%d", w.Name, w.Available, w.Desired)
		}
		if len(incident.Impact.Workloads) > 0 {
			all = append(all, line)
		}
	}
	slices.Sort(all)
	return strings.Join(all, "; ")
}

func TestWhatTheImpactClaims(t *testing.T) {
	rules := compile(t, nil, strandsRule, labelRule, haltedRule)
	halted := manifest("ReplicaSet", "web-1", "Deployment/web", "labels: {halted: x}", "")
	for name, c := range map[string]struct {
		objects []string
		dump    bool
		without string
		want    string
	}{
		"pods that say Ready on a lost node":  {objects: web(2, "lost ready", "lost ready"), want: "lost: web 0/2"},
		"some on a lost node":                 {objects: web(3, "lost unready", "well ready", "well ready"), want: "lost: web 2/3"},
		"replaced already":                    {objects: web(1, "lost leaving", "well ready")},
		"a replacement that has yet to start": {objects: web(1, "lost leaving", " pending"), want: "lost: web 0/1"},
		"a replacement that does not work":    {objects: web(1, "lost leaving", "well unready")},
		"no replacement":                      {objects: web(1, "lost leaving"), want: "lost: web 0/1"},
		"no replacement for another reason":   {objects: append(web(1, "lost leaving"), halted), want: "halted: web 0/1"},
		"short for another incident's reason": {objects: web(1, "lost leaving", "well broken"), want: "broken: web 0/1"},
		"short for two reasons":               {objects: web(2, "lost ready", "well broken"), want: "broken: web 0/2; lost: web 0/2"},
		"scaled to zero":                      {objects: web(0, "lost leaving")},
		"being deleted": {objects: append(web(1, "lost leaving"),
			manifest("Deployment", "web", "", `deletionTimestamp: "2026-01-01T00:00:00Z"`, "spec: {replicas: 1}"))},
		"the worst first": {objects: append(web(4, "lost ready", "well ready", "well ready", "well ready"),
			manifest("StatefulSet", "db", "", "", "spec: {}"), replica("db-0", "StatefulSet/db", "lost", "leaving"),
			manifest("DaemonSet", "agent", "", "", "status: {desiredNumberScheduled: 2}"),
			replica("agent-a", "DaemonSet/agent", "lost", "ready"), replica("agent-b", "DaemonSet/agent", "well", "ready"),
		), want: "lost: db 0/1 agent 1/2 web 3/4"},
		"a Job":                    {objects: []string{manifest("Job", "once", "", "", ""), replica("once-a", "Job/once", "well", "broken")}},
		"a bare pod":               {objects: []string{replica("bare", "", "lost", "ready")}, want: "lost: bare 0/1"},
		"a bare pod, deleted":      {objects: []string{replica("bare", "", "lost", "leaving")}},
		"a bare pod that ends":     {objects: []string{manifest("Pod", "bare", "", "", "spec: {nodeName: lost, restartPolicy: Never}, status: {phase: Running}")}},
		"a static pod's lost node": {objects: []string{manifest("Pod", "proxy", "Node/lost", "annotations: {kubernetes.io/config.mirror: x}", "spec: {nodeName: lost}, status: {phase: Running}")}},
		"a custom workload": {objects: []string{
			manifest("Rollout", "shop", "", "", "spec: {replicas: 2}"), manifest("ReplicaSet", "old", "Rollout/shop", "", ""), manifest("ReplicaSet", "canary", "Rollout/shop", "", ""),
			replica("old-a", "ReplicaSet/old", "well", "ready"), replica("canary-a", "ReplicaSet/canary", "well", "broken"),
		}, want: "broken: shop 1/2"},
		"a custom owner that gives no number": {objects: []string{manifest("Rollout", "shop", "", "", ""), replica("shop-a", "Rollout/shop", "well", "broken")}},
		"a custom owner of a StatefulSet": {objects: []string{
			manifest("Rollout", "shop", "", "", "spec: {replicas: 3}"), manifest("StatefulSet", "db", "Rollout/shop", "", ""), replica("helper", "Rollout/shop", "well", "broken"),
		}},
		"Deployments out of view":          {objects: web(1, "well broken"), without: "Deployment"},
		"a Deployment missing from a dump": {objects: web(1, "well broken")[1:], dump: true},
		"a dump with only the bad pod":     {objects: append(web(3, "well broken"), manifest("Deployment", "web", "", "", "spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 2}")), dump: true, want: "broken: web 2/3"},
		"a dump with all pods":             {objects: web(2, "lost ready", "lost ready"), dump: true, want: "lost: web 0/2"},
		"no pods in view": {objects: []string{manifest("Deployment", "web", "", "labels: {halted: x}", "spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 1}")},
			without: "Pod", want: "halted: web 1/3"},
		"no pods in view, and an old status": {objects: []string{manifest("Deployment", "web", "", "generation: 2, labels: {halted: x}", "spec: {replicas: 3}, status: {observedGeneration: 1}")},
			without: "Pod"},
	} {
		e := New(rules, Options{Snapshot: true, Dump: c.dump})
		view := viewOf(rules, map[string]schemas.KindState{c.without: schemas.KindForbidden})
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: "Rollout.example.com", State: schemas.KindCurrent, Optional: true})
		e.SetView(view)
		for _, object := range slices.Concat(twoNodes, c.objects) {
			if err := e.Put(pack(object)); err != nil {
				t.Fatal(name, err)
			}
		}
		if got := impactsOf(e.Advance(start)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func (w *world) impactIs(want string) {
	w.t.Helper()
	if got := impactsOf(w.Incidents()); got != want {
		w.t.Fatalf("the impact is %q, want %q", got, want)
	}
}

func TestTheImpactFollowsItsWorkloadAndWakesNoRule(t *testing.T) {
	w := newWorld(t, strandsRule)
	w.put(slices.Concat(twoNodes, web(3, "lost ready", "well unready", "well unready"))...)
	w.pass(time.Minute, "#1 lost/lost")
	w.impactIs("lost: web 0/3")
	evaluations := w.Stats()["lost"].Evaluations

	w.put(replica("web-1-1", "ReplicaSet/web-1", "well", "ready"))
	w.pass(0, "#1 lost/lost")
	w.impactIs("lost: web 1/3")
	// A burst is told once.
	for _, state := range []string{"ready", "unready", "ready"} {
		w.put(replica("web-1-2", "ReplicaSet/web-1", "well", state))
		w.pass(time.Second)
	}
	w.pass(time.Minute, "#1 lost/lost")
	w.impactIs("lost: web 2/3")
	w.put(web(2)[0])
	w.pass(time.Minute, "#1 lost/lost")
	w.impactIs("")
	if more := w.Stats()["lost"].Evaluations - evaluations; more > 0 {
		t.Errorf("the rule was evaluated %d more times", more)
	}

	w.put(web(3)[0])
	w.pass(time.Minute, "#1 lost/lost")
	w.put(node("lost", "True", w.ago(0)))
	w.pass(time.Minute, "#1 recovered")
	if final := w.last[1]; outline.Impact(final.Impact) != "" || len(final.Record.Workloads) != 1 || len(w.impacts.tallies) > 0 {
		t.Errorf("it ended with the impact %+v and the workloads %+v, and left %d tallies", final.Impact, final.Record.Workloads, len(w.impacts.tallies))
	}
}

func TestAnIncidentStopsAnsweringForWhatAnotherExplains(t *testing.T) {
	w := newWorld(t, strandsRule, labelRule)
	w.put(slices.Concat(twoNodes, web(1, "lost leaving", "well pending"))...)
	w.run(time.Minute)
	w.impactIs("lost: web 0/1")
	w.put(manifest("Pod", "web-1-1", "ReplicaSet/web-1", "labels: {broken: x}", "status: {phase: Pending}"))
	w.run(time.Minute)
	w.impactIs("broken: web 0/1")
}

func TestTheImpactOutlastsARestartButNotABlindSpell(t *testing.T) {
	w := newWorld(t, strandsRule)
	objects := slices.Concat(twoNodes, web(2, "lost ready", "well ready"))
	w.put(objects...)
	w.pass(time.Minute, "#1 lost/lost")
	affected := func() {
		t.Helper()
		if i := w.Incidents()[0]; len(i.Namespaces) != 1 || len(i.Workloads) != 1 || i.Workloads[0].Name != "web" || !i.Workloads[0].Affected {
			t.Fatalf("it touches %+v and %+v", i.Namespaces, i.Workloads)
		}
	}
	affected()

	w.restart(objects...)
	w.see(map[string]schemas.KindState{"Pod": schemas.KindStale})
	w.run(briefly - time.Second)
	w.impactIs("lost: web 1/2")
	w.run(time.Minute)
	w.impactIs("")
	affected()
	w.see(nil)
	w.run(time.Minute)
	w.impactIs("lost: web 1/2")

	// What changed while nobody looked is told.
	w.restart(slices.Concat(twoNodes, web(2, "lost ready", "well unready"))...)
	w.run(0)
	w.impactIs("lost: web 0/2")
	affected()
}

func TestAVictimsLabelsStayCurrent(t *testing.T) {
	w := newWorld(t, strandsRule)
	w.put(slices.Concat(twoNodes, web(1, "lost leaving", "well ready"))...)
	w.run(time.Minute)
	w.put(manifest("Deployment", "web", "", "labels: {team: sales}", ""), `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: retail}}}`)
	w.run(time.Minute)
	if i := w.last[1]; i.Workloads[0].Labels["team"] != "sales" || i.Namespaces[0].Labels["team"] != "retail" {
		t.Errorf("got %+v and %+v", i.Workloads, i.Namespaces)
	}
}

func TestTheCountsGoBeyondTheLists(t *testing.T) {
	w := newWorld(t, strandsRule)
	w.put(twoNodes...)
	for n := range maxScopes + 10 {
		w.put(replica(fmt.Sprint("bare-", n), "", "lost", "ready"))
	}
	w.put(web(2, "lost ready", "well ready")...)
	w.run(0)
	if i := w.last[1]; i.Impact.Down != maxScopes+10 || i.Impact.Short != 1 || len(i.Impact.Workloads) != maxScopes || len(i.Workloads) != maxScopes || i.WorkloadsOmitted != 11 {
		t.Errorf("%s, with %d listed; %d workloads, and %d omitted", outline.Impact(i.Impact), len(i.Impact.Workloads), len(i.Workloads), i.WorkloadsOmitted)
	}
}

func TestAMistakeInAffectsIsReportedAndHidesNothing(t *testing.T) {
	w := newWorld(t, strings.Replace(strandsRule, "object.pods()", "object.pods()[3]', 'object.pods()", 1))
	w.put(slices.Concat(twoNodes, web(1, "lost ready"))...)
	w.pass(0, "#1 lost/lost")
	w.impactIs("lost: web 0/1")
	if failures := strings.Join(w.Failures(), "\n"); !strings.Contains(failures, "affects[0]") {
		t.Errorf("got the failures %q", failures)
	}
}

// Whatever the order of changes, an engine that has followed them comes to say what a new one does.
func TestTheImpactAgreesWithAFreshCount(t *testing.T) {
	rules := compile(t, map[string]schemas.Override{"*": {ClearAfter: new(schemas.Duration)}}, strandsRule, labelRule, haltedRule)
	told := func(e *Engine) string {
		var touched []string
		for _, incident := range e.Incidents() {
			for _, s := range incident.Workloads {
				touched = append(touched, fmt.Sprint(incident.Fingerprint, s.Name, s.Affected))
			}
		}
		slices.Sort(touched)
		return fmt.Sprint(impactsOf(e.Incidents()), touched)
	}
	seen := map[string]bool{}
	for seed := range uint64(20) {
		h := history{Rand: rand.New(rand.NewPCG(seed, 0)), objects: map[schemas.ObjectRef]packed.Value{}}
		w := &world{Engine: New(rules, Options{}), t: t, set: rules, clock: start, labels: map[string]int{}, last: map[int]schemas.Incident{}}
		w.see(nil)
		for step := range 60 {
			pod := replica(h.oneOf("a", "b", "c"), "ReplicaSet/web-1", h.oneOf("n1", "n2"), h.oneOf("ready", "ready", "unready", "pending", "broken", "leaving"))
			doc := pack(h.oneOf(pod, pod, node(h.oneOf("n1", "n2"), h.oneOf("True", "Unknown"), "2026-01-01T00:00:00Z"), web(h.IntN(4))[0],
				manifest("ReplicaSet", "web-1", "Deployment/web", h.oneOf("", "", "labels: {halted: x}"), "")))
			ref := schemas.ObjectRef{APIVersion: doc.Get("apiVersion").Text(), Kind: doc.Get("kind").Text(), Namespace: doc.Get("metadata", "namespace").Text(), Name: doc.Get("metadata", "name").Text()}
			if h.IntN(5) == 0 && (ref.Kind == "Pod" || ref.Kind == "Node") {
				delete(h.objects, ref)
				w.Delete(ref)
			} else if h.objects[ref] = doc; w.Put(doc) != nil {
				t.Fatal("cannot put", ref)
			}
			if w.run(0); h.IntN(2) == 0 {
				continue
			}
			w.run(2 * recountEvery)
			fresh := New(rules, Options{Snapshot: true})
			fresh.SetView(viewOf(rules, nil))
			for _, doc := range h.objects {
				if err := fresh.Put(doc); err != nil {
					t.Fatal(err)
				}
			}
			fresh.Advance(w.clock)
			if seen[impactsOf(fresh.Incidents())] = true; told(fresh) != told(w.Engine) {
				t.Fatalf("seed %d, step %d: got %s, want %s", seed, step, told(w.Engine), told(fresh))
			}
		}
	}
	if len(seen) < 20 {
		t.Errorf("the histories are too tame to show much: only %d impacts came up", len(seen))
	}
}

func TestANodesVictimsAreFoundInTheOneNamespaceInView(t *testing.T) {
	w := newWorld(t, strandsRule)
	w.seeOnlyShop()
	w.put(slices.Concat(twoNodes, web(1, "lost ready"))...)
	w.run(0)
	if got, elsewhere := impactsOf(w.IncidentsIn("shop")), w.IncidentsIn("pay"); got != "lost: web 0/1" || len(elsewhere) > 0 {
		t.Errorf("got %q, and %d incidents in another namespace", got, len(elsewhere))
	}
}
