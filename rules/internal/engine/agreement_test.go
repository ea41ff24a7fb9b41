package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// An engine that has followed any changes and clock steps, waking only what it
// thought affected, must find what a new one finds in the final state.
func TestIncrementalAgreesWithFresh(t *testing.T) {
	// clearAfter is memory by design, which a snapshot cannot have.
	rules, err := ruleset.Compile(ruleset.Manifests{}, ruleset.Options{Overrides: map[string]schemas.Override{"*": {ClearAfter: new(schemas.Duration)}}})
	if err != nil {
		t.Fatal(err)
	}
	fired, groupings := map[string]bool{}, 0
	for seed := range uint64(25) {
		h := history{Rand: rand.New(rand.NewPCG(seed, 0)), now: start, objects: map[schemas.ObjectRef]packed.Value{}}
		live := New(rules, Options{})
		view := viewOf(rules, nil)
		live.SetView(view)
		for step := range 60 {
			h.step(t, live, rules, &view)
			live.Advance(h.now)
			// Where the objects do not say since when, a snapshot can only guess. Nor can it have a frozen finding.
			if slices.ContainsFunc(live.allWatches(), func(w *watch) bool { return !w.firstSeen.IsZero() || w.finding != nil && w.finding.frozen }) ||
				slices.ContainsFunc(live.grouping.all(), (*finding).recovering) {
				continue
			}

			fresh := New(rules, Options{Snapshot: true})
			fresh.SetView(view)
			for _, doc := range h.objects {
				if err := fresh.Put(doc); err != nil {
					t.Fatal(err)
				}
			}
			fresh.Advance(h.now)
			want := findingsOf(fresh)
			if diff := gocmp.Diff(want, findingsOf(live)); diff != "" {
				t.Fatalf("seed %d, step %d: findings differ (-fresh +live):\n%s", seed, step, diff)
			}
			// A symptom that has lost its cause stays in its incident for a while.
			if live.grouping.wake.IsZero() {
				groupings++
				if diff := gocmp.Diff(outlinesOf(fresh), outlinesOf(live)); diff != "" {
					t.Fatalf("seed %d, step %d: incidents differ (-fresh +live):\n%s", seed, step, diff)
				}
			}
			for _, finding := range want {
				fired[finding.Rule] = true
			}
		}
		checkNothingOutlivesItsObject(t, live, h.now)
	}
	if len(fired) < 15 || groupings < 500 {
		t.Errorf("the histories are too tame to show much: %d groupings compared, and only these fired: %v", groupings, slices.Sorted(maps.Keys(fired)))
	}
}

// checkNothingOutlivesItsObject empties the cluster.
func checkNothingOutlivesItsObject(t *testing.T, live *Engine, now time.Time) {
	for _, object := range live.Find(func(mirror.Key) bool { return true }) {
		live.Delete(object.Ref())
	}
	for ; !now.IsZero(); now = live.NextWake() {
		live.Advance(now)
	}
	live.TakeFirstSeen()
	mirror := reflect.ValueOf(live.store).Elem()
	for name, size := range map[string]int{
		"objects": live.Objects(), "indexes": mirror.FieldByName("indexes").Len(), "watches": len(live.watches), "watchers": len(live.watchers),
		"timers": len(live.timers), "failed": len(live.failed), "deferred": len(live.deferred), "findings": len(live.grouping.all()),
		"incidents": len(live.grouping.incidents), "reworded": len(live.grouping.reworded), "searches": len(live.searches), "shares": len(live.shares), "successions": len(live.heirs.byFamily),
	} {
		if size > 0 {
			t.Errorf("%d %s are left in an empty cluster", size, name)
		}
	}
}

// recovering reports whether a finding is a shared cause that stands only because it did before.
func (f *finding) recovering() bool { return f.share != nil && !f.share.holds }

func findingsOf(e *Engine) []schemas.Finding {
	var all []schemas.Finding
	for _, incident := range e.Incidents() {
		for _, finding := range incident.Findings {
			if finding.OrphanedAt, finding.WasRoot = (time.Time{}), false; finding.Shared {
				// It remembers those that have recovered.
				finding.Since, finding.LatestSince = time.Time{}, time.Time{}
			}
			all = append(all, finding)
		}
	}
	slices.SortFunc(all, func(a, b schemas.Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object.String(), b.Object.String()))
	})
	return all
}

func outlinesOf(e *Engine) []string {
	var outlines []string
	for _, incident := range e.Incidents() {
		outlines = append(outlines, incident.Title+": "+outlineOf(incident))
	}
	slices.Sort(outlines)
	return outlines
}

// history makes random changes to a small cluster.
type history struct {
	*rand.Rand
	now     time.Time
	objects map[schemas.ObjectRef]packed.Value
}

func (h *history) step(t *testing.T, live *Engine, rules *ruleset.Set, view *schemas.View) {
	if h.IntN(3) == 0 {
		h.now = h.now.Add([]time.Duration{time.Second, time.Minute, 4 * time.Minute, 25 * time.Minute}[h.IntN(4)])
	}
	// Changes that arrive while a kind is stale must not be lost.
	if h.IntN(6) == 0 {
		live.SetView(viewOf(rules, map[string]schemas.KindState{h.oneOf("Pod", "Node", "Event", "ReplicaSet"): schemas.KindStale}))
	}
	for range 1 + h.IntN(4) {
		doc := pack(h.object())
		ref := schemas.ObjectRef{Kind: doc.Get("kind").Text(), Namespace: doc.Get("metadata", "namespace").Text(), Name: doc.Get("metadata", "name").Text()}
		if h.IntN(7) == 0 {
			delete(h.objects, ref)
			live.Delete(ref)
		} else if h.objects[ref] = doc; live.Put(doc) != nil {
			t.Fatal("cannot put", doc.Native())
		}
		if h.IntN(3) == 0 {
			live.Advance(h.now)
		}
	}
	live.SetView(*view)
}

func (h *history) oneOf(options ...string) string { return options[h.IntN(len(options))] }

// object picks a template, in which <a|b> is a choice and TIME a moment in the past.
func (h *history) object() string {
	template := h.oneOf(podTemplate, podTemplate, podTemplate, podTemplate, nodeTemplate, nodeTemplate, eventTemplate, h.oneOf(otherTemplates...), h.oneOf(otherTemplates...))
	for end := strings.Index(template, ">"); end >= 0; end = strings.Index(template, ">") {
		begin := strings.LastIndex(template[:end], "<")
		template = template[:begin] + h.oneOf(strings.Split(template[begin+1:end], "|")...) + template[end+1:]
	}
	for strings.Contains(template, "TIME") {
		age := []time.Duration{0, 3 * time.Minute, 9 * time.Minute, 50 * time.Minute, 30 * time.Hour}[h.IntN(5)]
		template = strings.Replace(template, "TIME", fmt.Sprintf("%q", h.now.Add(-age).Format(time.RFC3339)), 1)
	}
	return template
}

const (
	metadata = `namespace: shop, creationTimestamp: TIME, <||deletionTimestamp: TIME, <|finalizers: [<foregroundDeletion|example.com/hold>],>>`

	podTemplate = `{apiVersion: v1, kind: Pod,
  metadata: {name: p<1|2|3|4|5|6>, uid: u<1|1|1|2>, labels: {app: <web|db>}, ` + metadata + `
    <|ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}],> <||||annotations: {unstick.dev/ignore: "true"}>},
  spec: {containers: [{name: app, image: app}], <|volumes: [{name: d, persistentVolumeClaim: {claimName: data}}],> nodeName: <n1|n1|n2|"">},
  status: {phase: <Pending|Pending|Running|Running|Failed>, startTime: TIME,
    conditions: [{type: PodScheduled, <status: "True"|status: "True"|status: "False", reason: Unschedulable, message: Too many pods>, lastTransitionTime: TIME},
      {type: Ready, status: "<True|False>", lastTransitionTime: TIME}],
    containerStatuses: [<|{name: app, restartCount: <0|9>, <|lastState: {terminated: {exitCode: 1, startedAt: TIME, finishedAt: TIME}},>
      state: {<running: {startedAt: TIME}|terminated: {finishedAt: TIME}|waiting: {reason: <ContainerCreating|ImagePullBackOff|CrashLoopBackOff|CreateContainerConfigError>}>}}>]}}`

	nodeTemplate = `{apiVersion: v1, kind: Node, metadata: {name: n<1|2>, creationTimestamp: TIME},
  spec: {<|unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: TIME}]>},
  status: {allocatable: {pods: "<2|110>"}, conditions: [{type: Ready, status: "<True|True|Unknown>", lastTransitionTime: TIME}]}}`

	eventTemplate = `{apiVersion: v1, kind: Event, metadata: {name: e<1|2|3|4>, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p<1|2|3>},
  type: Warning, reason: <FailedMount|FailedCreatePodSandBox|FailedKillPod|Started>, message: it says, firstTimestamp: TIME, lastTimestamp: TIME}`
)

var otherTemplates = []string{
	`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-1, ` + metadata + ` ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]},
  spec: {replicas: <0|3>}, status: {replicas: 2, conditions: [<|{type: ReplicaFailure, status: "True", reason: FailedCreate, lastTransitionTime: TIME}>]}}`,
	`{apiVersion: apps/v1, kind: Deployment, metadata: {` + metadata + ` name: web}, spec: {replicas: 3}, status: {replicas: 3, updatedReplicas: <1|3>,
  conditions: [{type: Progressing, <status: "True"|status: "False", reason: ProgressDeadlineExceeded>, lastTransitionTime: TIME, lastUpdateTime: TIME}]}}`,
	`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, namespace: shop, creationTimestamp: TIME},
  spec: {selector: {matchLabels: {app: <web|db>}}}, status: {disruptionsAllowed: <0|1>}}`,
	`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {` + metadata + ` name: data}, status: {phase: <Pending|Bound>}}`,
	`{apiVersion: v1, kind: Namespace, metadata: {name: shop, creationTimestamp: TIME, <||deletionTimestamp: TIME|annotations: {unstick.dev/ignore: pod-not-ready}>}}`,
}
