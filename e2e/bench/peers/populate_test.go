//go:build linux

package peers

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
)

const (
	podsPerNode = 30
	replicas    = 10
	teams       = 100
)

func podName(i int) (namespace, name string) {
	return fmt.Sprint("team-", i/replicas%teams), fmt.Sprintf("app-%d-5d8f-%d", i/replicas, i%replicas)
}

// cluster is a lab with no controllers, and the originals of its objects.
type cluster struct {
	*lab.Lab
	nodes                                    int
	node, deployment, replicaSet, pod, event original
	// replaced counts the Events that have given way to new ones.
	replaced int
}

func (c *cluster) pods() int { return c.nodes * podsPerNode }

// populate makes a cluster of healthy nodes, Deployments and pods of a usual size, with an Event for each pod.
func populate(t testing.TB, nodes int) *cluster {
	c := &cluster{Lab: lab.New(t, lab.Options{}), nodes: nodes}
	for i := range teams {
		namespace := &core.Namespace{ObjectMeta: meta.ObjectMeta{Name: fmt.Sprint("team-", i)}}
		must(c.Client.CoreV1().Namespaces().Create(t.Context(), namespace, meta.CreateOptions{}))(t)
	}
	c.makeOriginals(t)
	all := batch{}
	add := func(from original, oldNew *strings.Replacer) {
		if all.add(from.folder, must(from.copy(oldNew))(t)); len(all) == lab.MaxLoad {
			check(t, c.Load(t.Context(), all))
			clear(all)
		}
	}
	for i := range c.pods() {
		names := c.namesOf(i, i)
		if i < nodes {
			add(c.node, names)
		}
		if i%replicas == 0 {
			add(c.deployment, names)
			add(c.replicaSet, names)
		}
		add(c.pod, names)
		add(c.event, names)
	}
	check(t, c.Load(t.Context(), all))
	namespace, name := podName(c.pods() - 1)
	await.Until(t, "the API server's cache to hold the last pod", func() bool {
		_, err := c.Client.CoreV1().Pods(namespace).Get(t.Context(), name, meta.GetOptions{ResourceVersion: "0"})
		return err == nil
	})
	return c
}

// namesOf turns the originals into a pod, its node, its owners and an Event about it.
func (c *cluster) namesOf(pod, event int) *strings.Replacer {
	namespace, name := podName(pod)
	app, node := pod/replicas, pod%c.nodes
	return strings.NewReplacer(
		eventName(firstPod, 0), eventName(name, event), firstPod, name, firstApp, fmt.Sprint("app-", app), firstTeam, namespace, firstNode, fmt.Sprint("node-", node),
		c.event.uid, c.event.uidOf(event), c.pod.uid, c.pod.uidOf(pod), c.node.uid, c.node.uidOf(node),
		c.deployment.uid, c.deployment.uidOf(app), c.replicaSet.uid, c.replicaSet.uidOf(app),
	)
}

func newUID() string { return string(uuid.NewUUID()) }

type object interface {
	runtime.Object
	meta.Object
}

// original is an object as the API server stored it, defaults and managed fields included.
type original struct {
	folder, json, uid string
	empty             runtime.Object
}

func (c *cluster) makeOriginals(t testing.TB) {
	ctx, now, create, update := t.Context(), meta.Now(), meta.CreateOptions{}, meta.UpdateOptions{}
	deployments, replicaSets := c.Client.AppsV1().Deployments(firstTeam), c.Client.AppsV1().ReplicaSets(firstTeam)
	pods := c.Client.CoreV1().Pods(firstTeam)

	d := must(deployments.Create(ctx, newDeployment(), create))(t)
	d.Status = apps.DeploymentStatus{ObservedGeneration: 1, Replicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas, UpdatedReplicas: replicas}
	r := must(replicaSets.Create(ctx, newReplicaSet(d), create))(t)
	r.Status = apps.ReplicaSetStatus{ObservedGeneration: 1, Replicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas}
	p := must(pods.Create(ctx, newPod(r), create))(t)
	setRunning(&p.Status, now)
	c.node = newOriginal(t, "minions", must(c.Client.CoreV1().Nodes().Create(ctx, readyNode(now), create))(t))
	c.deployment = newOriginal(t, "deployments", must(deployments.UpdateStatus(ctx, d, update))(t))
	c.replicaSet = newOriginal(t, "replicasets", must(replicaSets.UpdateStatus(ctx, r, update))(t))
	c.pod = newOriginal(t, "pods", must(pods.UpdateStatus(ctx, p, update))(t))
	c.event = newOriginal(t, "events", must(c.Client.CoreV1().Events(firstTeam).Create(ctx, newEvent(p), create))(t))
}

func newOriginal(t testing.TB, folder string, stored object) original {
	kinds, _, err := scheme.Scheme.ObjectKinds(stored)
	check(t, err)
	stored.GetObjectKind().SetGroupVersionKind(kinds[0])
	stored.SetResourceVersion("")
	return original{folder: folder, json: string(must(json.Marshal(stored))(t)), uid: string(stored.GetUID()), empty: must(scheme.Scheme.New(kinds[0]))(t)}
}

func (o original) uidOf(n int) string { return fmt.Sprintf("%.24s%012x", o.uid, n) }

func (o original) copy(names *strings.Replacer) (object, error) {
	copied := o.empty.DeepCopyObject().(object)
	return copied, json.Unmarshal([]byte(names.Replace(o.json)), copied)
}

// batch has objects by their keys in etcd.
type batch map[string]runtime.Object

func (b batch) add(folder string, o object) { b[path.Join(folder, o.GetNamespace(), o.GetName())] = o }

func TestPodsKeepTheirOwnersNodesAndEventsThroughChanges(t *testing.T) {
	const nodes = 5
	l, ctx := populate(t, nodes), t.Context()
	for range 3 {
		check(t, l.change(ctx))
	}
	pods := must(l.Client.CoreV1().Pods("").List(ctx, meta.ListOptions{}))(t).Items
	uids, onNode := map[string]bool{}, map[string]int{}
	for _, pod := range pods {
		uids[string(pod.UID)] = true
		onNode[pod.Spec.NodeName]++
		replicaSet := must(l.Client.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, pod.OwnerReferences[0].Name, meta.GetOptions{}))(t)
		deployment := must(l.Client.AppsV1().Deployments(pod.Namespace).Get(ctx, pod.Labels["app"], meta.GetOptions{}))(t)
		if !meta.IsControlledBy(&pod, replicaSet) || !meta.IsControlledBy(replicaSet, deployment) || pod.Status.Phase != core.PodRunning || len(pod.ManagedFields) == 0 {
			t.Fatalf("%s is not a whole, running pod of its Deployment: %+v", pod.Name, pod)
		}
	}
	if len(uids) != nodes*podsPerNode {
		t.Errorf("%d pods with a uid of their own, want %d", len(uids), nodes*podsPerNode)
	}
	for _, event := range must(l.Client.CoreV1().Events("").List(ctx, meta.ListOptions{}))(t).Items {
		delete(uids, string(event.InvolvedObject.UID))
	}
	if len(uids) > 0 {
		t.Errorf("%d pods have no Event", len(uids))
	}
	for _, node := range must(l.Client.CoreV1().Nodes().List(ctx, meta.ListOptions{}))(t).Items {
		if onNode[node.Name] == podsPerNode {
			delete(onNode, node.Name)
		}
	}
	if len(onNode) > 0 {
		t.Errorf("these nodes are missing, or do not have %d pods: %v", podsPerNode, onNode)
	}
}
