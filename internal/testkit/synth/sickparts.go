package synth

import (
	"fmt"
	"strconv"
	"time"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// SickNamespace has all the workloads of a sick cluster.
	SickNamespace    = "shop"
	appLabel         = "app"
	holdingFinalizer = "example.com/hold"
)

// Sick gathers the objects of a cluster whose troubles began three hours before Now. They have only the fields that tell of those.
type Sick struct {
	Now     time.Time
	objects []Object
}

// Take gives the objects that were made since the last call, owners first.
func (s *Sick) Take() []Object {
	objects := s.objects
	s.objects = nil
	return objects
}

func (s *Sick) before(d time.Duration) meta.Time { return meta.NewTime(s.Now.Add(-d)) }
func (s *Sick) bornAt() meta.Time                { return s.before(4 * time.Hour) }
func (s *Sick) sickAt() meta.Time                { return s.before(3 * time.Hour) }

func add[T Object](s *Sick, apiVersion, kind, namespace, name string, object T) T {
	object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	object.SetNamespace(namespace)
	object.SetName(name)
	object.SetUID(uid(kind, namespace+"/"+name))
	object.SetCreationTimestamp(s.bornAt())
	s.objects = append(s.objects, object)
	return object
}

func controlledBy(owner Object) []meta.OwnerReference {
	if owner == nil {
		return nil
	}
	return []meta.OwnerReference{*meta.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())}
}

func (s *Sick) hold(object Object, finalizer string) {
	object.SetDeletionTimestamp(new(s.sickAt()))
	object.SetDeletionGracePeriodSeconds(new(int64(0)))
	object.SetFinalizers([]string{finalizer})
}

// Namespace makes one that is active.
func (s *Sick) Namespace(name string) *core.Namespace {
	healthy := Cluster{}.Namespace(0)
	return add(s, "v1", "Namespace", "", name, &core.Namespace{Spec: healthy.Spec, Status: healthy.Status})
}

// Nodes makes healthy ones, which take turns in three zones.
func (s *Sick) Nodes(prefix string, count int) []*core.Node {
	nodes := make([]*core.Node, count)
	for i := range nodes {
		node := add(s, "v1", "Node", "", fmt.Sprint(prefix, "-", i), &core.Node{})
		node.Labels = map[string]string{core.LabelTopologyZone: fmt.Sprint("zone-", i%3)}
		node.Status.NodeInfo.KubeletVersion = kubeletVersion
		node.Status.Conditions = []core.NodeCondition{{Type: core.NodeReady, Status: core.ConditionTrue, LastTransitionTime: s.bornAt()}}
		nodes[i] = node
	}
	return nodes
}

// Lose does what the node controller does to a node that has gone silent.
func (s *Sick) Lose(node *core.Node) {
	node.Status.Conditions = []core.NodeCondition{{
		Type: core.NodeReady, Status: core.ConditionUnknown, LastTransitionTime: s.sickAt(),
		Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status.",
	}}
	node.Spec.Taints = []core.Taint{{Key: core.TaintNodeUnreachable, Effect: core.TaintEffectNoExecute, TimeAdded: new(s.sickAt())}}
}

func (s *Sick) drain(node *core.Node) {
	node.Spec.Unschedulable = true
	node.Spec.Taints = []core.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Value: strconv.FormatInt(s.sickAt().Unix(), 10), Effect: core.TaintEffectNoSchedule}}
}

func podTemplate(app string) core.PodTemplateSpec {
	return core.PodTemplateSpec{
		ObjectMeta: meta.ObjectMeta{Labels: map[string]string{appLabel: app}},
		Spec:       core.PodSpec{Containers: []core.Container{{Name: "app", Image: image(app)}}},
	}
}

func selectorOf(app string) *meta.LabelSelector {
	return &meta.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
}

func count32(n int) int32 { return int32(n) } //nolint:gosec // No cluster is that large.

// Deployments shares pods out among workloads of one size, and among nodes. It gives their ReplicaSets.
func (s *Sick) Deployments(prefix string, pods, size int, state PodState, nodes []*core.Node) (sets []*apps.ReplicaSet) {
	replicas, ready := count32(size), int32(0)
	progress := apps.DeploymentCondition{
		Type: apps.DeploymentProgressing, Status: core.ConditionFalse, Reason: "ProgressDeadlineExceeded", LastUpdateTime: s.sickAt(), LastTransitionTime: s.sickAt(),
	}
	if state == Ready {
		ready, progress.Status, progress.Reason = replicas, core.ConditionTrue, "NewReplicaSetAvailable"
	}
	for n := range groups(pods, size) {
		app := fmt.Sprint(prefix, "-", n)
		owner := add(s, "apps/v1", "Deployment", SickNamespace, app, &apps.Deployment{
			Spec: apps.DeploymentSpec{Replicas: &replicas, Selector: selectorOf(app), Template: podTemplate(app)},
			Status: apps.DeploymentStatus{
				Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready, Conditions: []apps.DeploymentCondition{progress},
			},
		})
		owner.Generation, owner.Status.ObservedGeneration = 2, 2
		set := add(s, "apps/v1", "ReplicaSet", SickNamespace, app+"-"+templateHash(n), &apps.ReplicaSet{
			Spec:   apps.ReplicaSetSpec{Replicas: &replicas, Selector: selectorOf(app), Template: podTemplate(app)},
			Status: apps.ReplicaSetStatus{Replicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready},
		})
		set.OwnerReferences, sets = controlledBy(owner), append(sets, set)
		for i := n * size; i < (n+1)*size; i++ {
			s.pod(fmt.Sprint(set.Name, "-", i), set, set.Spec.Template, state, nodes[i%len(nodes)])
		}
	}
	return sets
}

// daemonSet has been told to replace all its pods at once, with an image that does not exist.
func (s *Sick) daemonSet(name string, nodes []*core.Node) {
	all := count32(len(nodes))
	set := add(s, "apps/v1", "DaemonSet", SickNamespace, name, &apps.DaemonSet{
		Spec: apps.DaemonSetSpec{
			Selector: selectorOf(name), Template: podTemplate(name),
			UpdateStrategy: apps.DaemonSetUpdateStrategy{RollingUpdate: &apps.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("100%"))}},
		},
		Status: apps.DaemonSetStatus{DesiredNumberScheduled: all, CurrentNumberScheduled: all, UpdatedNumberScheduled: all - 1, NumberUnavailable: all},
	})
	for i, node := range nodes {
		s.pod(fmt.Sprint(name, "-", i), set, set.Spec.Template, Unpulled, node)
	}
}

// statefulSet has pods that all crash, and only the last is of the revision that was to mend that.
func (s *Sick) statefulSet(name string, pods int, nodes []*core.Node) {
	set := add(s, "apps/v1", "StatefulSet", SickNamespace, name, &apps.StatefulSet{
		Spec:   apps.StatefulSetSpec{Replicas: new(count32(pods)), Selector: selectorOf(name), Template: podTemplate(name)},
		Status: apps.StatefulSetStatus{Replicas: count32(pods), UpdatedReplicas: 1, CurrentRevision: "old", UpdateRevision: "new"},
	})
	for i := range pods {
		pod := s.pod(fmt.Sprint(name, "-", i), set, podTemplate(name), Crashing, nodes[i%len(nodes)])
		if pod.Labels[apps.StatefulSetRevisionLabel] = "old"; i == pods-1 {
			pod.Labels[apps.StatefulSetRevisionLabel] = "new"
		}
	}
}

func (s *Sick) service(name, app string) {
	add(s, "v1", "Service", SickNamespace, name, &core.Service{Spec: core.ServiceSpec{Type: core.ServiceTypeClusterIP, Selector: selectorOf(app).MatchLabels}})
}

// budget wants every pod of an application.
func (s *Sick) budget(app string, pods, healthy int) {
	add(s, "policy/v1", "PodDisruptionBudget", SickNamespace, app, &policy.PodDisruptionBudget{
		Spec:   policy.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(count32(pods))), Selector: selectorOf(app)},
		Status: policy.PodDisruptionBudgetStatus{CurrentHealthy: count32(healthy), DesiredHealthy: count32(pods), ExpectedPods: count32(pods)},
	})
}

// UnboundClaim makes a trouble that has nothing to do with any other: a claim of a volume that does not exist.
func (s *Sick) UnboundClaim(namespace, name string) {
	claim := s.claim(namespace, name)
	claim.Spec.VolumeName, claim.Status.Phase = name, core.ClaimPending
}

func (s *Sick) claim(namespace, name string) *core.PersistentVolumeClaim {
	return add(s, "v1", "PersistentVolumeClaim", namespace, name, &core.PersistentVolumeClaim{
		Spec:   core.PersistentVolumeClaimSpec{AccessModes: []core.PersistentVolumeAccessMode{core.ReadWriteMany}},
		Status: core.PersistentVolumeClaimStatus{Phase: core.ClaimBound},
	})
}
