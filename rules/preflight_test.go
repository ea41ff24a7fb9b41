package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

var (
	longAgo = synth.Now.Add(-2 * time.Hour).Format(time.RFC3339)
	justNow = synth.Now.Add(-20 * time.Second).Format(time.RFC3339)
)

// edited gives an object's JSON, with some YAML merged over it.
func edited(base string, edits []string) string {
	var merge func(into, from map[string]any)
	merge = func(into, from map[string]any) {
		for key, value := range from {
			inner, isMap := value.(map[string]any)
			if own, both := into[key].(map[string]any); isMap && both {
				merge(own, inner)
			} else {
				into[key] = value
			}
		}
	}
	whole := map[string]any{}
	for _, part := range append([]string{base}, edits...) {
		var fields map[string]any
		if err := yaml.Unmarshal([]byte("{"+part+"}"), &fields); err != nil {
			panic(part + ": " + err.Error())
		}
		merge(whole, fields)
	}
	data, _ := json.Marshal(whole)
	return string(data)
}

func aNode(name string, edits ...string) string {
	return edited(fmt.Sprintf(`apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}},
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}`, name), edits)
}

// aPod is named APP-N, and belongs to the StatefulSet APP.
func aPod(name, node string, edits ...string) string {
	app, _, _ := strings.Cut(name, "-")
	return edited(fmt.Sprintf(`apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, creationTimestamp: %q, labels: {app: %s},
ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[3]s, controller: true}]}, spec: {nodeName: %s, containers: [{name: app}]},
status: {phase: Running, startTime: %[2]q, conditions: [{type: Ready, status: "True"}]}`, name, longAgo, app, node), edits)
}

func aBudget(healthy, desired, expected int, edits ...string) string {
	return edited(fmt.Sprintf(`apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: shop},
spec: {minAvailable: %d, selector: {matchLabels: {app: web}}},
status: {currentHealthy: %d, desiredHealthy: %[1]d, expectedPods: %[3]d, disruptionsAllowed: %d}`, desired, healthy, expected, max(healthy-desired, 0)), edits)
}

func unready(since string) string {
	return fmt.Sprintf(`status: {conditions: [{type: Ready, status: "False", lastTransitionTime: %q}], containerStatuses: [{name: app, ready: false}]}`, since)
}

func requesting(resources string) string {
	return "spec: {containers: [{name: app, resources: {requests: {" + resources + "}}}]}"
}

func annotated(annotation string) string { return "metadata: {annotations: {" + annotation + "}}" }

func drainView() (view schemas.View) {
	for _, kind := range []string{"Node", "Pod", "PodDisruptionBudget", "PersistentVolumeClaim", "PersistentVolume", "Deployment", "DaemonSet", "Namespace", "Event"} {
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: kind, State: schemas.KindCurrent})
	}
	return view
}

var drainRules = sync.OnceValues(func() (*rules.Set, error) { return rules.Load(rules.Sources{}) })

// preflightOf trims the objects, as a collector and the reader of dumps do.
func preflightOf(t testing.TB, view schemas.View, drain rules.Drain, objects ...string) schemas.Preflight {
	t.Helper()
	check := value[*rules.Set](t)(drainRules()).Check(rules.CheckOptions{})
	for _, object := range objects {
		value[int](t)(0, check.Add(value[[]byte](t)(trim.JSON(nil, []byte(object)))))
	}
	return value[schemas.Preflight](t)(check.Preflight(value[schemas.Report](t)(check.Report(view, synth.Now)), drain))
}

func TestPreflightTellsWhatBlocksFromWhatPasses(t *testing.T) {
	const (
		bare       = "metadata: {ownerReferences: []}"
		daemon     = "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: web, controller: true}]}"
		tainted    = "spec: {taints: [{key: gpu, value: big, effect: NoSchedule}]}"
		karpenter  = "metadata: {labels: {karpenter.sh/nodepool: default}}"
		hostnameIn = "{nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}"
		apart      = `spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}}`
	)
	web0, web1 := aPod("web-0", "a"), aPod("web-1", "b")
	affine := func(nodes string) string {
		return "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " + fmt.Sprintf(hostnameIn, nodes) + "}}}"
	}
	onVolume := func(nodes string) []string {
		return []string{
			aPod("db-0", "a", "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"),
			edited("apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {volumeName: disk}, status: {phase: Bound}", nil),
			edited("apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {nodeAffinity: {required: "+fmt.Sprintf(hostnameIn, nodes)+"}}", nil),
		}
	}
	deleted := func(at string) string {
		return fmt.Sprintf("metadata: {deletionTimestamp: %q, finalizers: [example.com/hold]}", at)
	}
	deployed := "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}"
	deployment := func(replicas int) string {
		return edited(fmt.Sprintf("apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: %d}", replicas), nil)
	}
	old, starting := aPod("web-0", "a", deployed), aPod("web-1", "b", deployed, unready(justNow))
	newcomer := func(edits ...string) string {
		return aPod("web-1", "b", append([]string{unready(justNow), fmt.Sprintf("metadata: {creationTimestamp: %q}, status: {phase: Pending, startTime: %[1]q}", justNow)}, edits...)...)
	}
	waiting := func(reason string) string {
		return newcomer("status: {containerStatuses: [{name: app, state: {waiting: {reason: " + reason + "}}}]}")
	}
	homeless := newcomer(`spec: {nodeName: ""}, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`)
	daemonSet := edited("apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, namespace: shop}", nil)
	big := func(name, node string) string { return aPod(name, node, requesting("cpu: 3")) }
	// Each drains node a, beside which there is b. An object replaces an earlier one of its name.
	for name, c := range map[string]struct {
		objects     []string
		want, words string
	}{
		"room in the budget":      {[]string{web0, web1, aBudget(2, 1, 2)}, "", ""},
		"a budget with no slack":  {[]string{web0, web1, aBudget(2, 2, 2)}, "blocks budget-never-allows", "minAvailable is 2"},
		"no slack, and short too": {[]string{web0, aPod("web-1", "b", unready(justNow)), aBudget(1, 2, 2)}, "blocks budget-never-allows", "at least 3 replicas"},
		"a budget elsewhere":      {[]string{web1, aBudget(1, 1, 1)}, "", ""},
		"two budgets":             {[]string{web0, web1, aBudget(2, 1, 2), aBudget(2, 1, 2, "metadata: {name: all}")}, "blocks budgets-overlap", "all, web"},
		"a budget not yet seen":   {[]string{web0, web1, aBudget(2, 1, 2, "metadata: {generation: 2}")}, "blocks budget-stale", "kube-controller-manager"},
		"a budget that fails": {
			[]string{web0, aBudget(0, 0, 0, `status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: no scale}]}`)},
			"blocks budget-failed", "no scale",
		},
		"a replica that is starting": {[]string{web0, aPod("web-1", "b", unready(justNow)), aBudget(1, 1, 2)}, "slows budget-short", "Not Ready: web-1"},
		"a replica that is stuck":    {[]string{web0, aPod("web-1", "b", unready(longAgo)), aBudget(1, 1, 2)}, "blocks budget-short", "Cause: Pod shop/web-1"},
		"a replica that has failed":  {[]string{web0, aPod("web-1", "b", "status: {phase: Failed}"), aBudget(1, 1, 2)}, "blocks budget-short", ""},
		"a budget long exhausted": {
			[]string{web0, aBudget(1, 1, 2, fmt.Sprintf(`status: {conditions: [{type: DisruptionAllowed, status: "False", lastTransitionTime: %q}]}`, longAgo))},
			"blocks budget-short", "",
		},
		"a rollout's extra pod":  {[]string{deployment(1), old, starting, aBudget(1, 1, 2)}, "blocks budget-never-allows", "1 of 1 pod healthy"},
		"the same, a replica":    {[]string{deployment(2), old, starting, aBudget(1, 1, 2)}, "slows budget-short", ""},
		"a rollout's last pod":   {[]string{old, aPod("web-1", "b", deployed, deleted(justNow)), aBudget(1, 1, 2)}, "blocks budget-never-allows", ""},
		"a pod evicted long ago": {[]string{old, aPod("web-1", "b", deployed, "status: {phase: Failed}"), aBudget(1, 1, 2)}, "blocks budget-never-allows", ""},
		"a stuck extra pod": {
			[]string{deployment(2), old, starting, aPod("web-2", "b", deployed, unready(longAgo)), aBudget(1, 1, 2, "spec: {minAvailable: 50%}")},
			"slows budget-short", "",
		},
		"a share that rounds up": {[]string{web0, web1, aBudget(2, 2, 2, "spec: {minAvailable: 70%}")}, "blocks budget-never-allows", "at least 4 replicas"},
		"the whole":              {[]string{web0, web1, aBudget(2, 2, 2, "spec: {minAvailable: 100%}")}, "blocks budget-never-allows", "would not help"},
		"an operator's budget": {
			[]string{web0, aBudget(1, 1, 1, "metadata: {ownerReferences: [{apiVersion: db.example/v1, kind: Cluster, name: pg, controller: true}]}")},
			"blocks budget-never-allows", "Cluster shop/pg makes this budget",
		},
		"a new replica":                {[]string{web0, waiting("ContainerCreating"), aBudget(1, 1, 2)}, "slows budget-short", ""},
		"the same, with no image":      {[]string{web0, waiting("ImagePullBackOff"), aBudget(1, 1, 2)}, "blocks budget-short", "cannot pull"},
		"the same, with no node":       {[]string{web0, homeless, aBudget(1, 1, 2)}, "blocks budget-short", "Cause: Pod shop/web-1"},
		"the same, until one is added": {[]string{web0, homeless, aBudget(1, 1, 2), aNode("b", karpenter)}, "slows budget-short", ""},
		"a runtime just down": {
			[]string{web0, aNode("a", fmt.Sprintf(`status: {conditions: [{type: Ready, status: "False", message: runtime is down, lastTransitionTime: %q}]}`, justNow))},
			"blocks node-stuck", "runtime is down",
		},
		"one at a time":          {[]string{web0, aPod("web-1", "a"), aBudget(2, 1, 2)}, "slows budget-paces", "only 1 pod"},
		"a pod out of contact":   {[]string{aPod("web-0", "a", "status: {phase: Unknown}"), aBudget(1, 1, 1)}, "blocks budget-never-allows", ""},
		"a stuck pod may go":     {[]string{aPod("web-0", "a", unready(longAgo)), web1, aBudget(1, 1, 2)}, "note pod-stuck", "pod-not-ready"},
		"a pod that will not go": {[]string{aPod("web-0", "a", deleted(longAgo))}, "blocks pod-terminating", "example.com/hold"},
		"the same, ignored":      {[]string{aPod("web-0", "a", deleted(longAgo), annotated(`unstick.dev/ignore: "true"`))}, "blocks pod-terminating", ""},
		"a pod a little late":    {[]string{aPod("web-0", "a", deleted(justNow))}, "slows pod-terminating", ""},
		"a lost node": {
			[]string{web0, aNode("a", fmt.Sprintf("status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: %q}]}", longAgo))},
			"blocks node-stuck", "node-not-ready",
		},
		"a node just lost": {
			[]string{web0, aNode("a", fmt.Sprintf("status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: %q}]}", justNow))},
			"blocks node-stuck", "is not Ready",
		},
		"Karpenter's annotation": {[]string{aPod("web-0", "a", annotated(`karpenter.sh/do-not-disrupt: "true"`))}, "blocks do-not-disrupt", "Karpenter"},
		"the same, for a while":  {[]string{aPod("web-0", "a", annotated("karpenter.sh/do-not-disrupt: 3h"))}, "slows do-not-disrupt", "3h"},
		"the same, run out":      {[]string{aPod("web-0", "a", annotated("karpenter.sh/do-not-disrupt: 1h"))}, "", ""},
		"the autoscaler's":       {[]string{aPod("web-0", "a", annotated(`cluster-autoscaler.kubernetes.io/safe-to-evict: "false"`))}, "blocks do-not-disrupt", ""},
		"the same, on a job": {
			[]string{aPod("job-0", "a", annotated(`cluster-autoscaler.kubernetes.io/safe-to-evict: "false"`), "spec: {restartPolicy: Never}")},
			"slows do-not-disrupt", "finished",
		},
		"a long grace":       {[]string{aPod("web-0", "a", "spec: {terminationGracePeriodSeconds: 3600}")}, "slows long-grace", "1h"},
		"no controller":      {[]string{aPod("web-0", "a", bare, requesting("cpu: 9"))}, "needs-flag no-controller", `["--force"]`},
		"the same, finished": {[]string{aPod("web-0", "a", bare, "status: {phase: Succeeded}")}, "", `"flags":[]`},
		"the same, and a budget": {
			[]string{aPod("web-0", "a", bare), aPod("web-1", "a", bare), aBudget(2, 1, 2)},
			"blocks budget-paces, needs-flag no-controller, needs-flag no-controller", "would run out",
		},
		"local data": {
			[]string{aPod("web-0", "a", "spec: {volumes: [{name: cache, emptyDir: {}}, {name: logs, hostPath: {path: /x}}]}")},
			"needs-flag empty-dir, note host-path", `["--delete-emptydir-data"]`,
		},
		"a daemon":                     {[]string{daemonSet, aPod("web-0", "a", affine("a"), daemon), aBudget(1, 1, 1)}, "", `["--ignore-daemonsets"]`},
		"a daemon that has finished":   {[]string{daemonSet, aPod("web-0", "a", daemon, "status: {phase: Succeeded}")}, "", `"flags":[]`},
		"a daemon of another group":    {[]string{aPod("web-0", "a", strings.Replace(daemon, "apps/", "apps.kruise.io/", 1))}, "needs-flag no-controller", `["--force"]`},
		"a daemon in name only":        {[]string{daemonSet, aPod("web-0", "a", strings.Replace(daemon, "true", "false", 1))}, "needs-flag no-controller", ""},
		"a static pod":                 {[]string{aPod("web-0", "a", bare, annotated("kubernetes.io/config.mirror: x")), aBudget(1, 1, 1)}, "", `"flags":[]`},
		"a selector":                   {[]string{aPod("web-0", "a", "spec: {nodeSelector: {disk: ssd}}"), aNode("a", "metadata: {labels: {disk: ssd}}")}, "blocks no-node", "1 not matching its node selector"},
		"the same, matched":            {[]string{aPod("web-0", "a", "spec: {nodeSelector: {disk: ssd}}"), aNode("b", "metadata: {labels: {disk: ssd}}")}, "", ""},
		"affinity":                     {[]string{aPod("web-0", "a", affine("a"))}, "blocks no-node", "no node but its own"},
		"affinity for both":            {[]string{aPod("web-0", "a", affine("a, b"))}, "", ""},
		"the same, one cordoned":       {[]string{aPod("web-0", "a", affine("a, b")), aNode("b", "spec: {unschedulable: true}")}, "blocks no-node", "No other node can take"},
		"a runtime's overhead":         {[]string{aPod("web-0", "a", requesting("cpu: 3"), "spec: {overhead: {cpu: 2}}")}, "blocks no-node", "cpu"},
		"the whole pod's request":      {[]string{aPod("web-0", "a", "spec: {resources: {requests: {cpu: 5}}}")}, "blocks no-node", "cpu"},
		"shunned in another namespace": {[]string{aPod("web-0", "a", apart), aPod("web-1", "b", "metadata: {namespace: other}")}, "", ""},
		"the same, in any": {
			[]string{
				aPod("web-0", "a", strings.Replace(apart, "labelSelector", "namespaceSelector: {}, labelSelector", 1)), aPod("web-1", "b", "metadata: {namespace: other}"),
				edited("apiVersion: v1, kind: Namespace, metadata: {name: other}", nil),
			},
			"blocks no-node", "anti-affinity",
		},
		"a taint":           {[]string{web0, aNode("b", tainted)}, "blocks no-node", "taint"},
		"a tolerated taint": {[]string{aPod("web-0", "a", "spec: {tolerations: [{key: gpu, value: big}]}"), aNode("b", tainted)}, "", ""},
		"a mild taint":      {[]string{web0, aNode("b", "spec: {taints: [{key: gpu, effect: PreferNoSchedule}]}")}, "", ""},
		"a cordon":          {[]string{web0, aNode("b", "spec: {unschedulable: true}")}, "blocks no-node", "cordoned"},
		"a local volume":    {onVolume("a"), "blocks no-node", "out of reach of its volume"},
		"a shared volume":   {onVolume("a, b"), "", ""},
		"anti-affinity":     {[]string{aPod("web-0", "a", apart), aPod("web-1", "b", apart)}, "blocks no-node", "anti-affinity"},
		"the same, a spare": {[]string{aPod("web-0", "a", apart), aPod("web-1", "b", apart), aNode("c")}, "", ""},
		"too little CPU":    {[]string{big("web-0", "a"), big("db-0", "b")}, "blocks no-node", "too little free cpu"},
		"CPU that is freed": {[]string{big("web-0", "a"), aPod("db-0", "b", requesting("cpu: 3"), "status: {phase: Succeeded}")}, "", ""},
		"just enough CPU":   {[]string{big("web-0", "a"), aPod("db-0", "b", requesting("cpu: 1000m"))}, "", ""},
		"a sidecar's share": {
			[]string{aPod("web-0", "a", requesting("cpu: 3"), "spec: {initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 2}}}]}")},
			"blocks no-node", "",
		},
		"an init container's": {[]string{aPod("web-0", "a", requesting("cpu: 3"), "spec: {initContainers: [{name: setup, resources: {requests: {cpu: 2}}}]}")}, "", ""},
		"no GPU":              {[]string{aPod("web-0", "a", requesting("nvidia.com/gpu: 1"))}, "blocks no-node", "nvidia.com/gpu"},
		"no slot":             {[]string{web0, web1, aNode("b", `status: {allocatable: {pods: "1"}}`)}, "blocks no-node", "no room for another pod"},
		"an autoscaler":       {[]string{big("web-0", "a"), big("db-0", "b"), aNode("a", karpenter)}, "slows no-node", "autoscaler"},
		"the same, in vain":   {append(onVolume("a"), aNode("a", karpenter)), "blocks no-node", ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := preflightOf(t, drainView(), rules.Drain{Nodes: []string{"a"}}, append([]string{aNode("a"), aNode("b")}, c.objects...)...)
			var got []string
			for _, o := range result.Obstacles {
				got = append(got, fmt.Sprint(o.Effect, " ", o.Reason))
			}
			verdict := schemas.DrainClear
			if strings.HasPrefix(c.want, "blocks") || strings.HasPrefix(c.want, "needs-flag") {
				verdict = schemas.DrainBlocked
			}
			whole := value[[]byte](t)(json.Marshal(result))
			if strings.Join(got, ", ") != c.want || result.Verdict != verdict || !strings.Contains(string(whole), c.words) {
				t.Errorf("want %q with %q, got %s", c.want, c.words, whole)
			}
		})
	}
}

func TestPreflightIsClearOfALossOnlyWithItsOwnFlag(t *testing.T) {
	pod := aPod("web-0", "a", "metadata: {ownerReferences: []}, spec: {volumes: [{name: cache, emptyDir: {}}]}")
	for _, drain := range []rules.Drain{{}, {Force: true}, {DeleteEmptyDirData: true}, {Force: true, DeleteEmptyDirData: true}} {
		result := preflightOf(t, drainView(), drain, aNode("a"), aNode("b"), pod)
		if (result.Verdict == schemas.DrainClear) != (drain.Force && drain.DeleteEmptyDirData) || len(result.Obstacles) != 2 || len(result.Flags) != 2 {
			t.Errorf("%+v: %+v", drain, result)
		}
	}
}

func TestNodesDrainedTogetherShareTheRoomAndTheBudgets(t *testing.T) {
	blue := "metadata: {labels: {pool: blue}}"
	objects := []string{
		aNode("a", blue), aNode("b", blue), aNode("c"), aBudget(2, 1, 2),
		aPod("web-0", "a", requesting("cpu: 3")), aPod("web-1", "b", requesting("cpu: 3")),
	}
	if inTurn := preflightOf(t, drainView(), rules.Drain{}, objects...); inTurn.Together || len(inTurn.Nodes) != 3 || len(inTurn.Obstacles) > 0 {
		t.Errorf("in turn: %+v", inTurn)
	}
	for _, drain := range []rules.Drain{{Selector: "pool=blue"}, {Nodes: []string{"b", "node/a", "a"}}} {
		result := preflightOf(t, drainView(), drain, objects...)
		if !result.Together || !slices.Equal(result.Nodes, []string{"a", "b"}) || len(result.Obstacles) != 2 ||
			result.Obstacles[0].Reason != schemas.ObstacleBudgetPaces || result.Obstacles[1].Reason != schemas.ObstacleNoNode || len(result.Obstacles[1].Pods) != 1 {
			t.Errorf("%+v: %+v", drain, result)
		}
	}
}

func TestPreflightIsNeverClearOfWhatItDidNotSee(t *testing.T) {
	objects := []string{aNode("a"), aNode("b"), aPod("db-0", "a", "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}")}
	if result := preflightOf(t, drainView(), rules.Drain{}, objects...); result.Verdict != schemas.DrainClear {
		t.Fatalf("with all in view: %+v", result)
	}
	for _, narrowed := range []schemas.KindView{
		{Kind: "PodDisruptionBudget", State: schemas.KindForbidden, Reason: "not yours"},
		{Kind: "PodDisruptionBudget", State: schemas.KindCurrent, Namespaces: []string{"other"}},
		{Kind: "PodDisruptionBudget", State: schemas.KindCurrent, Incomplete: []string{"shop"}},
		{Kind: "Pod", State: schemas.KindCurrent, Namespaces: []string{"shop"}},
		{Kind: "Node", State: schemas.KindCurrent, Incomplete: []string{""}},
		{Kind: "PersistentVolumeClaim", State: schemas.KindForbidden},
	} {
		view := drainView()
		view.Kinds[slices.IndexFunc(view.Kinds, func(kind schemas.KindView) bool { return kind.Kind == narrowed.Kind })] = narrowed
		if result := preflightOf(t, view, rules.Drain{}, objects...); result.Verdict != schemas.DrainUnknown || len(result.Unseen) == 0 {
			t.Errorf("%+v: %+v", narrowed, result)
		}
	}
	owned := "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}"
	for name, more := range map[string][]string{
		"a request that is no quantity": {aPod("db-0", "a", requesting("cpu: lots"))},
		"replicas that are not in view": {aPod("web-0", "a", owned), aPod("web-1", "b", owned, unready(justNow)), aBudget(1, 1, 2)},
		"a daemon that may be evicted": {
			aPod("web-0", "a", "metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1, kind: DaemonSet, name: web, controller: true}]}"), aBudget(1, 1, 1),
		},
	} {
		if result := preflightOf(t, drainView(), rules.Drain{Nodes: []string{"a"}, Force: true}, append(more, aNode("a"), aNode("b"))...); result.Verdict != schemas.DrainUnknown {
			t.Errorf("with %s: %+v", name, result)
		}
	}
}

func TestPreflightKeepsClusterTextInertAndShort(t *testing.T) {
	hostile := `"\e[2J\u202e\n` + strings.Repeat("x", 5000) + `"`
	result := preflightOf(t, drainView(), rules.Drain{}, aNode("b"),
		aNode("a", `status: {conditions: [{type: Ready, status: "False", message: `+hostile+"}]}"),
		aPod("web-0", "a", annotated(`karpenter.sh/do-not-evict: "true"`), "spec: {volumes: [{emptyDir: {}, name: "+hostile+"}]}"),
		aBudget(0, 0, 0, `status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: `+hostile+"}]}"))
	quoted := 0
	for _, o := range result.Obstacles {
		for _, line := range append(o.Evidence, o.Summary, o.Advice) {
			if quoted += strings.Count(line, "[2J"); len(line) > 1000 || strings.ContainsAny(line, "\x1b\u202e\n") {
				t.Errorf("%s has %q", o.Reason, line)
			}
		}
	}
	if quoted < 3 {
		t.Errorf("only %d lines quote the cluster: %+v", quoted, result)
	}
}

// BenchmarkPreflight leaves out reading the cluster and running the rules, which `check` does too.
func BenchmarkPreflight(b *testing.B) {
	cluster := synth.Cluster{Pods: 150_000}
	check := value[*rules.Set](b)(rules.Load(rules.Sources{})).Check(rules.CheckOptions{})
	budgeted := map[string]bool{}
	for object := range cluster.Objects() {
		if pod, is := object.(*core.Pod); is {
			pod.Spec.Affinity = &core.Affinity{PodAntiAffinity: &core.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []core.PodAffinityTerm{
				{TopologyKey: core.LabelHostname, LabelSelector: &meta.LabelSelector{MatchLabels: pod.Labels}},
			}}}
		}
		value[int](b)(0, check.Add(value[[]byte](b)(json.Marshal(object))))
		if pod, is := object.(*core.Pod); is && !budgeted[pod.OwnerReferences[0].Name] {
			budgeted[pod.OwnerReferences[0].Name] = true
			budget := aBudget(10, 9, 10, fmt.Sprintf("metadata: {name: %s, namespace: %s}, spec: {selector: null}", pod.OwnerReferences[0].Name, pod.Namespace),
				fmt.Sprintf("spec: {selector: {matchLabels: %s}}", value[[]byte](b)(json.Marshal(pod.Labels))))
			value[int](b)(0, check.Add([]byte(budget)))
		}
	}
	report := value[schemas.Report](b)(check.Report(drainView(), synth.Now))
	for name, drain := range map[string]rules.Drain{"in turn": {}, "a zone": {Selector: "topology.kubernetes.io/zone=zone-0"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if result := value[schemas.Preflight](b)(check.Preflight(report, drain)); len(result.Unseen) > 0 {
					b.Fatal(result.Unseen)
				}
			}
		})
	}
}
