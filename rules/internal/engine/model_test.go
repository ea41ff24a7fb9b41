package engine

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/schemas"
)

// The model is a small cluster whose troubles are worked out in Go, with nothing of the engine.
const (
	modelClearAfter = 30 * time.Second
	nodeLost        = `object.node() != null && object.node().condition("Ready").status != "True"`
)

var modelRules = []string{
	lostRule,
	`stalled: {match: {kinds: [Node]}, when: 'object.condition("Ready").status == "True" && object.condition("Stalled").status == "True"',
  since: 'object.condition("Stalled").since', for: 3m, severity: critical, summary: 'stalled {{ object.metadata.name }}'}`,
	`crash: {match: {kinds: [Pod]}, when: 'object.status.reason == "crash"', unknownWhen: 'object.status.reason == "crash" && ` + nodeLost + `',
  since: object.status.startTime, for: 4m, summary: 'crash {{ object.metadata.name }}', causedBy: [{rule: lost}, {rule: stalled}], remediations: [{action: delete-pod}]}`,
	`pull: {match: {kinds: [Pod]}, when: 'object.status.reason == "pull"', since: object.status.startTime, for: 2m, summary: 'pull {{ object.metadata.name }}',
  groupBy: '"registry"', severity: info}`,
	`homeless: {match: {kinds: [Pod]}, when: 'object.status.reason == "homeless"', since: object.status.startTime, for: 6m,
  summary: 'homeless {{ object.metadata.name }}', causedBy: [{rule: lost, anywhere: true}]}`,
}

// With these, two lost nodes have one cause, and so have the images of two owners.
var modelShares = []string{
	`zone: {match: {kinds: [Node]}, shares: {kind: Zone, rules: [lost], key: '"zone"'}, when: shared.count >= 2, summary: zone}`,
	`mirror: {match: {kinds: [Pod]}, shares: {kind: Mirror, rules: [pull], key: '"mirror"'}, when: shared.owners >= 2, summary: mirror}`,
}

var modelWaits = map[string]time.Duration{"lost": 5 * time.Minute, "stalled": 3 * time.Minute, "crash": 4 * time.Minute, "pull": 2 * time.Minute, "homeless": 6 * time.Minute}

const longestWait = 6 * time.Minute

// trouble is a rule on an object, by its name.
type trouble struct{ rule, object string }

func troubleOf(f schemas.Finding) trouble { return trouble{f.Rule, f.Object.Name} }

type modelNode struct {
	ready                string
	changedAt, stalledAt time.Time
}

type modelPod struct {
	owner, node, reason string
	born, changedAt     time.Time
	ignored             bool
	// replaces is the pod that went when this one came.
	replaces string
}

type model struct {
	*rand.Rand
	nodes map[string]*modelNode
	pods  map[string]*modelPod
	made  int
	// began is the oldest `since` of each trouble that holds, without a break.
	began map[trouble]time.Time
}

func newModel(seed uint64) *model {
	m := &model{Rand: rand.New(rand.NewPCG(seed, 1)), nodes: map[string]*modelNode{}, pods: map[string]*modelPod{}}
	for _, name := range []string{"n1", "n2", "n3"} {
		m.nodes[name] = &modelNode{ready: "True", changedAt: start}
	}
	for _, owner := range []string{"x", "x", "y", "y", "z"} {
		m.addPod(&modelPod{owner: owner}, start)
	}
	return m
}

func pick[T any](m *model, options ...T) T { return options[m.IntN(len(options))] }

func (m *model) addPod(pod *modelPod, now time.Time) {
	m.made++
	pod.node, pod.born, pod.changedAt = pick(m, "n1", "n2", "n3"), now, now
	m.pods[fmt.Sprint("p", m.made)] = pod
}

// change does one random thing, and names the pod that it deleted, if any.
func (m *model) change(now time.Time) (deleted string) {
	node, name := m.nodes[pick(m, "n1", "n2", "n3")], pick(m, slices.Sorted(maps.Keys(m.pods))...)
	pod, reason := m.pods[name], pick(m, "", "", "", "crash", "crash", "pull", "homeless")
	switch roll := m.IntN(20); {
	case roll < 5:
		if ready := pick(m, "True", "True", "True", "False", "Unknown"); ready != node.ready {
			node.ready, node.changedAt = ready, now
		}
	case roll < 7:
		node.stalledAt = pick(m, time.Time{}, time.Time{}, now)
	case roll < 13:
		if reason != pod.reason {
			pod.reason, pod.changedAt = reason, now
		}
	case roll < 19:
		delete(m.pods, name)
		m.addPod(&modelPod{owner: pod.owner, reason: reason, replaces: name}, now)
		return name
	default:
		pod.ignored = !pod.ignored
	}
	return ""
}

func (m *model) objects() (objects []string) {
	stamp := func(t time.Time) string { return t.Format(time.RFC3339) }
	for _, name := range slices.Sorted(maps.Keys(m.nodes)) {
		node, stalled := m.nodes[name], ""
		if !node.stalledAt.IsZero() {
			stalled = fmt.Sprintf(`, {"type": "Stalled", "status": "True", "lastTransitionTime": %q}`, stamp(node.stalledAt))
		}
		objects = append(objects, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q},
"status": {"conditions": [{"type": "Ready", "status": %q, "lastTransitionTime": %q}%s]}}`, name, node.ready, stamp(node.changedAt), stalled))
	}
	for _, name := range slices.Sorted(maps.Keys(m.pods)) {
		pod := m.pods[name]
		objects = append(objects, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q, "namespace": "of-%[2]s", "creationTimestamp": %[3]q,
"annotations": {"unstick.dev/ignore": "%[4]t"}, "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": %[2]q}]},
"spec": {"nodeName": %[5]q}, "status": {"reason": %[6]q, "startTime": %[7]q}}`, name, pod.owner, stamp(pod.born), pod.ignored, pod.node, pod.reason, stamp(pod.changedAt)))
	}
	return objects
}

// truth gives where each rule stands that is not clear.
func (m *model) truth(now time.Time) map[trouble]standing {
	truth, began := map[trouble]standing{}, map[trouble]time.Time{}
	holds := func(t trouble, since time.Time) {
		if began[t], truth[t] = instant.Earliest(since, m.began[t]), pending; !now.Before(began[t].Add(modelWaits[t.rule])) {
			truth[t] = firing
		}
	}
	for name, node := range m.nodes {
		if node.ready != "True" {
			holds(trouble{"lost", name}, node.changedAt)
		} else if !node.stalledAt.IsZero() {
			holds(trouble{"stalled", name}, node.stalledAt)
		}
	}
	for name, pod := range m.pods {
		switch t := (trouble{pod.reason, name}); {
		case pod.reason == "":
		case pod.ignored:
			truth[t] = dismissed
		case pod.reason == "crash" && m.nodes[pod.node].ready != "True":
			truth[t] = unknown
		default:
			holds(t, pod.changedAt)
		}
	}
	m.began = began
	return truth
}
