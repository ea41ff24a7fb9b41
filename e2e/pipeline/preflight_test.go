package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	rbac "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	drainNamespace = "preflight"
	spareNode      = "preflight-spare"
)

type podHealth int

const (
	podReady podHealth = iota
	// podStarting becomes Ready while the drain waits. The others stay as they are, and so do their replacements.
	podStarting
	podBroken
	podPending
	podFinished
	// podExtra is one more than the replicas, as in a rollout. It is starting, and is gone when the drain asks again.
	podExtra
)

type generatedPod struct {
	name, node string
	health     podHealth
}

// generatedCluster is a node, and a workload with its budgets that has pods on it and on the spare node.
// The API server decides every eviction. The test plays the controllers, which that lab does not run.
type generatedCluster struct {
	client   kubernetes.Interface
	name     string
	pods     []generatedPod
	replicas int
	budgets  []*policy.PodDisruptionBudget
	// bare pods have no controller, and stale budgets a status that is never brought up to date.
	bare, stale bool
}

func generateCluster(client kubernetes.Interface, seed uint64) *generatedCluster {
	random := rand.New(rand.NewPCG(seed, 0))
	c := &generatedCluster{client: client, name: fmt.Sprint("preflight-", seed), bare: random.IntN(7) == 0, stale: random.IntN(15) == 0}
	for i := range 1 + random.IntN(4) {
		pod := generatedPod{name: fmt.Sprint(c.name, "-", i), node: c.name}
		if i > 0 && random.IntN(2) == 0 {
			pod.node = spareNode
		}
		if !c.bare && random.IntN(5) < 2 {
			pod.health = []podHealth{podStarting, podStarting, podStarting, podBroken, podBroken, podPending, podFinished}[random.IntN(7)]
		}
		// Two pods that do not start would be a finding on their node.
		if pod.health == podPending && (i > 0 || pod.node == spareNode) {
			pod.health = podBroken
		}
		c.pods = append(c.pods, pod)
	}
	c.replicas = len(c.pods)
	if !c.bare && random.IntN(2) == 0 && !slices.ContainsFunc(c.pods, func(pod generatedPod) bool { return pod.health != podReady }) {
		c.pods = append(c.pods, generatedPod{c.name + "-extra", spareNode, podExtra})
	}
	for i := range []int{0, 1, 1, 1, 1, 1, 1, 1, 1, 2}[random.IntN(10)] {
		budget := &policy.PodDisruptionBudget{ObjectMeta: meta.ObjectMeta{Name: fmt.Sprint(c.name, "-", i)}}
		budget.Spec.Selector = &meta.LabelSelector{MatchLabels: map[string]string{"app": c.name}}
		slack := []int{0, 1, 1, 1, 2}[random.IntN(5)]
		form := random.IntN(5)
		if c.bare || slices.ContainsFunc(c.pods, func(pod generatedPod) bool { return pod.health == podFinished }) {
			form = 0
		}
		switch form {
		case 0, 1:
			budget.Spec.MinAvailable = new(intstr.FromInt(max(c.replicas-slack, 0)))
		case 2:
			budget.Spec.MaxUnavailable = new(intstr.FromInt(slack))
		case 3:
			budget.Spec.MinAvailable = new(intstr.FromString(fmt.Sprint(100-slack*35, "%")))
		case 4:
			budget.Spec.MaxUnavailable = new(intstr.FromString(fmt.Sprint(slack*20, "%")))
		}
		if random.IntN(4) == 0 {
			budget.Spec.UnhealthyPodEvictionPolicy = new(policy.AlwaysAllow)
		}
		c.budgets = append(c.budgets, budget)
	}
	return c
}

func createReadyNode(ctx context.Context, client kubernetes.Interface, name, role string) error {
	room := core.ResourceList{"cpu": resource.MustParse("64"), "pods": resource.MustParse("500")}
	_, err := client.CoreV1().Nodes().Create(ctx, &core.Node{
		ObjectMeta: meta.ObjectMeta{Name: name, Labels: map[string]string{"preflight": role}},
		Status:     core.NodeStatus{Capacity: room, Conditions: []core.NodeCondition{{Type: core.NodeReady, Status: "True"}}},
	}, meta.CreateOptions{})
	return err
}

// create makes the objects as they stand at a time that is long after now.
func (c *generatedCluster) create(ctx context.Context, at time.Time) (err error) {
	if err := createReadyNode(ctx, c.client, c.name, "drained"); err != nil {
		return err
	}
	template := core.PodTemplateSpec{
		ObjectMeta: meta.ObjectMeta{Labels: map[string]string{"app": c.name}},
		Spec:       core.PodSpec{Containers: []core.Container{{Name: "app", Image: "app"}}},
	}
	owner, err := c.client.AppsV1().ReplicaSets(drainNamespace).Create(ctx, &apps.ReplicaSet{
		ObjectMeta: meta.ObjectMeta{Name: c.name},
		Spec:       apps.ReplicaSetSpec{Replicas: new(int32(c.replicas)), Selector: meta.SetAsLabelSelector(template.Labels), Template: template},
	}, meta.CreateOptions{})
	if err != nil {
		return err
	}
	for _, pod := range c.pods {
		object := &core.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		object.Name, object.Spec.NodeName = pod.name, pod.node
		if !c.bare {
			object.OwnerReferences = []meta.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: c.name, UID: owner.UID, Controller: new(true)}}
		}
		if _, err := c.client.CoreV1().Pods(drainNamespace).Create(ctx, object, meta.CreateOptions{}); err != nil {
			return err
		}
		if err := c.report(ctx, pod, at); err != nil {
			return err
		}
	}
	for i, budget := range c.budgets {
		if c.budgets[i], err = c.client.PolicyV1().PodDisruptionBudgets(drainNamespace).Create(ctx, budget, meta.CreateOptions{}); err != nil {
			return err
		}
	}
	return c.syncBudgets(ctx)
}

// report writes a pod's status as its kubelet would.
func (c *generatedCluster) report(ctx context.Context, pod generatedPod, at time.Time) error {
	ready := core.PodCondition{Type: core.PodReady, Status: "False", LastTransitionTime: meta.Now()}
	status := core.PodStatus{Phase: core.PodRunning, ContainerStatuses: []core.ContainerStatus{{Name: "app", Ready: pod.health == podReady}}}
	switch pod.health {
	case podReady:
		ready.Status = "True"
	case podStarting, podExtra:
		ready.LastTransitionTime = meta.NewTime(at.Add(-10 * time.Second))
	case podPending:
		status.Phase, status.ContainerStatuses[0].State.Waiting = core.PodPending, &core.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case podFinished:
		status.Phase = core.PodSucceeded
	}
	status.Conditions = []core.PodCondition{ready}
	_, err := c.client.CoreV1().Pods(drainNamespace).UpdateStatus(ctx, &core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: pod.name, Labels: map[string]string{"app": c.name}}, Status: status,
	}, meta.UpdateOptions{})
	return err
}

// syncBudgets counts as the disruption controller does.
func (c *generatedCluster) syncBudgets(ctx context.Context) error {
	budgets := c.client.PolicyV1().PodDisruptionBudgets(drainNamespace)
	for _, created := range c.budgets {
		budget, err := budgets.Get(ctx, created.Name, meta.GetOptions{})
		if err != nil {
			return err
		}
		status := policy.PodDisruptionBudgetStatus{ExpectedPods: int32(c.replicas)}
		for _, pod := range c.pods {
			if pod.health == podReady {
				status.CurrentHealthy++
			}
		}
		limit, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(budget.Spec.MinAvailable, budget.Spec.MaxUnavailable), c.replicas, true)
		if err != nil {
			return err
		}
		if status.DesiredHealthy = int32(limit); budget.Spec.MinAvailable == nil {
			status.DesiredHealthy = int32(max(c.replicas-limit, 0))
		} else if budget.Spec.MinAvailable.Type == intstr.Int {
			status.ExpectedPods = int32(len(c.pods))
		}
		if status.DisruptionsAllowed = max(status.CurrentHealthy-status.DesiredHealthy, 0); !c.stale {
			status.ObservedGeneration = budget.Generation
		}
		budget.Status = status
		if _, err := budgets.UpdateStatus(ctx, budget, meta.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// evict does not wait and ask again, as a client would for a budget that is out of date.
func (c *generatedCluster) evict(ctx context.Context, pod string, dryRun ...string) (allowed bool, err error) {
	err = c.client.CoreV1().RESTClient().Post().Namespace(drainNamespace).Resource("pods").Name(pod).SubResource("eviction").MaxRetries(0).
		Body(&policy.Eviction{ObjectMeta: meta.ObjectMeta{Name: pod}, DeleteOptions: &meta.DeleteOptions{GracePeriodSeconds: new(int64(0)), DryRun: dryRun}}).
		Do(ctx).Error()
	if apierrors.IsTooManyRequests(err) || err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget") {
		return false, nil
	}
	return err == nil, err
}

// drainOutcome is what the API server did: the pods that it refused at first, and the rounds that it took to empty the node, or 0.
type drainOutcome struct {
	refused []string
	rounds  int
}

// drain asks for every pod in each round. In between, replacements come up on the spare node and starting pods become Ready.
func (c *generatedCluster) drain(ctx context.Context) (outcome drainOutcome, err error) {
	onNode := func(pod generatedPod) bool { return pod.node == c.name }
	for _, pod := range c.pods {
		if !onNode(pod) {
			continue
		}
		if allowed, err := c.evict(ctx, pod.name, meta.DryRunAll); err != nil {
			return outcome, err
		} else if !allowed {
			outcome.refused = append(outcome.refused, pod.name)
		}
	}
	for round := 1; ; round++ {
		var next []generatedPod
		for _, pod := range c.pods {
			evicted := false
			if onNode(pod) {
				if evicted, err = c.evict(ctx, pod.name); err != nil {
					return outcome, err
				}
			}
			if evicted {
				pod.node = spareNode
			}
			if pod.health == podStarting {
				if pod.health = podReady; onNode(pod) {
					err = c.report(ctx, pod, time.Time{})
				}
			}
			if err != nil {
				return outcome, err
			}
			if pod.health != podExtra && (!evicted || !c.bare && pod.health != podFinished) {
				next = append(next, pod)
			}
		}
		if !slices.ContainsFunc(next, onNode) {
			outcome.rounds = round
			return outcome, nil
		} else if slices.Equal(next, c.pods) {
			return outcome, nil
		}
		c.pods = next
		if err := c.syncBudgets(ctx); err != nil {
			return outcome, err
		}
	}
}

// It has nodes on the shared lab, so it does not run in parallel, and removes them.
func TestPreflightAgreesWithTheEvictionAPI(t *testing.T) {
	l, at := sharedLab(t), time.Now().Add(3*time.Hour)
	newHeld(t, l, drainNamespace)
	t.Cleanup(func() {
		ctx, now := context.WithoutCancel(t.Context()), meta.DeleteOptions{GracePeriodSeconds: new(int64(0))}
		must(t, l.Client.CoreV1().Pods(drainNamespace).DeleteCollection(ctx, now, meta.ListOptions{}))
		must(t, l.Client.AppsV1().ReplicaSets(drainNamespace).DeleteCollection(ctx, now, meta.ListOptions{}))
		must(t, l.Client.PolicyV1().PodDisruptionBudgets(drainNamespace).DeleteCollection(ctx, now, meta.ListOptions{}))
		must(t, l.Client.CoreV1().Nodes().DeleteCollection(ctx, now, meta.ListOptions{LabelSelector: "preflight"}))
	})
	must(t, createReadyNode(t.Context(), l.Client, spareNode, "spare"))
	clusters := make([]*generatedCluster, 60)
	eachCluster := func(do func(i int) error) {
		var group errgroup.Group
		group.SetLimit(8)
		for i := range clusters {
			group.Go(func() error { return do(i) })
		}
		must(t, group.Wait())
	}
	eachCluster(func(i int) error {
		clusters[i] = generateCluster(l.Client, uint64(i))
		return clusters[i].create(t.Context(), at)
	})

	stdout, _ := unstick(t, exitFound, "preflight", "--kubeconfig", l.Kubeconfig, "--force", "-l", "preflight=drained", "--at", at.Format(time.RFC3339), "-o", "json")
	result := decode[schemas.Preflight](t, stdout)
	refused, slowed := map[string][]string{}, map[string]bool{}
	for _, obstacle := range result.Obstacles {
		for _, pod := range obstacle.Pods {
			if pod.Refused && !slices.Contains(refused[pod.Node], pod.Name) {
				refused[pod.Node] = append(refused[pod.Node], pod.Name)
			}
			slowed[pod.Node] = slowed[pod.Node] || obstacle.Effect == schemas.EffectSlows
		}
	}

	t.Run("names complete", func(t *testing.T) {
		offers, _ := unstick(t, 0, "__complete", "preflight", "--kubeconfig", l.Kubeconfig, "preflight-s")
		if !strings.HasPrefix(offers, spareNode+"\n:") {
			t.Errorf("got %s", offers)
		}
	})
	t.Run("forbidden budgets are no all-clear", func(t *testing.T) {
		account, err := l.ServiceAccount(t.Context(), drainNamespace, "viewer", lab.Grant{Rules: []rbac.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"nodes", "pods", "namespaces", "events"}, Verbs: []string{"list"}},
		}})
		must(t, err)
		if _, stderr := unstick(t, exitError, "preflight", "--kubeconfig", account.Kubeconfig, "--force", clusters[0].name); !strings.Contains(stderr, "budgets could not be read") {
			t.Errorf("got %s", stderr)
		}
	})

	outcomes := make([]drainOutcome, len(clusters))
	eachCluster(func(i int) (err error) {
		outcomes[i], err = clusters[i].drain(t.Context())
		return err
	})
	counts := map[string]int{}
	for i, c := range clusters {
		said, happened := "at once", []string{"blocked", "at once", "slowed"}[min(outcomes[i].rounds, 2)]
		if slices.Contains(result.BlockedNodes, c.name) {
			said = "blocked"
		} else if slowed[c.name] {
			said = "slowed"
		}
		if counts[happened]++; said != happened || !slices.Equal(slices.Sorted(slices.Values(refused[c.name])), outcomes[i].refused) {
			fresh := generateCluster(nil, uint64(i))
			t.Errorf("seed %d: preflight said %s and refused %v, but the drain was %s and refused %v: %+v", i, said, refused[c.name], happened, outcomes[i].refused, *fresh)
		}
	}
	if t.Log(counts); min(counts["blocked"], counts["at once"], counts["slowed"]) < 5 {
		t.Error("the seeds give too few drains of one outcome")
	}
}
