//go:build linux

package peers

import (
	"fmt"
	"strings"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// These name the first object of each kind. The API server makes it, and the rest are copies.
const (
	firstNode       = "node-0"
	firstTeam       = "team-0"
	firstApp        = "app-0"
	firstReplicaSet = firstApp + "-5d8f"
	firstPod        = firstReplicaSet + "-0"
	image           = "registry.example/team/" + firstApp + ":1.4.2"
)

func readyNode(now meta.Time) *core.Node {
	room := core.ResourceList{"cpu": resource.MustParse("64"), "memory": resource.MustParse("256Gi"), "pods": resource.MustParse("110")}
	node := &core.Node{
		ObjectMeta: meta.ObjectMeta{Name: firstNode, Labels: map[string]string{core.LabelHostname: firstNode}},
		Status:     core.NodeStatus{Capacity: room, Allocatable: room, NodeInfo: core.NodeSystemInfo{KubeletVersion: "v1.34.3"}},
	}
	for _, kind := range []core.NodeConditionType{core.NodeMemoryPressure, core.NodeDiskPressure, core.NodePIDPressure, core.NodeReady} {
		condition := core.NodeCondition{Type: kind, Status: "False", Reason: "KubeletHasNo" + string(kind), LastHeartbeatTime: now, LastTransitionTime: now}
		if kind == core.NodeReady {
			condition.Status, condition.Reason = "True", "KubeletReady"
		}
		node.Status.Conditions = append(node.Status.Conditions, condition)
	}
	return node
}

func podTemplate() core.PodTemplateSpec {
	probe := &core.Probe{ProbeHandler: core.ProbeHandler{HTTPGet: &core.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
	container := core.Container{
		Name: "app", Image: image, Ports: []core.ContainerPort{{ContainerPort: 8080}}, ReadinessProbe: probe, LivenessProbe: probe,
		Resources: core.ResourceRequirements{
			Requests: core.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("128Mi")},
			Limits:   core.ResourceList{"memory": resource.MustParse("256Mi")},
		},
		VolumeMounts: []core.VolumeMount{{Name: "config", MountPath: "/etc/app"}},
	}
	for i := range 8 {
		container.Env = append(container.Env, core.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprintf("value-%s-%d", firstApp, i)})
	}
	config := core.VolumeSource{ConfigMap: &core.ConfigMapVolumeSource{LocalObjectReference: core.LocalObjectReference{Name: firstApp}}}
	return core.PodTemplateSpec{
		ObjectMeta: meta.ObjectMeta{Labels: map[string]string{"app": firstApp, "team": firstTeam}},
		Spec:       core.PodSpec{Containers: []core.Container{container}, Volumes: []core.Volume{{Name: "config", VolumeSource: config}}},
	}
}

func newDeployment() *apps.Deployment {
	template := podTemplate()
	return &apps.Deployment{
		ObjectMeta: meta.ObjectMeta{Name: firstApp},
		Spec:       apps.DeploymentSpec{Replicas: new(int32(replicas)), Selector: &meta.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}
}

func newReplicaSet(owner *apps.Deployment) *apps.ReplicaSet {
	return &apps.ReplicaSet{
		ObjectMeta: meta.ObjectMeta{Name: firstReplicaSet, Labels: owner.Spec.Template.Labels, OwnerReferences: ownedBy("Deployment", owner)},
		Spec:       apps.ReplicaSetSpec{Replicas: owner.Spec.Replicas, Selector: owner.Spec.Selector, Template: podTemplate()},
	}
}

func newPod(owner *apps.ReplicaSet) *core.Pod {
	template := podTemplate()
	template.Name, template.OwnerReferences, template.Spec.NodeName = firstPod, ownedBy("ReplicaSet", owner), firstNode
	return &core.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

func eventName(pod string, n int) string { return fmt.Sprintf("%s.%016x", pod, n) }

// newEvent is a warning that does not amount to trouble, since the pod is Ready.
func newEvent(pod *core.Pod) *core.Event {
	now := meta.Now()
	return &core.Event{
		ObjectMeta:     meta.ObjectMeta{Name: eventName(pod.Name, 0)},
		InvolvedObject: core.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: "spec.containers{app}"},
		Type:           core.EventTypeWarning, Reason: "Unhealthy", Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Message: `Readiness probe failed: Get "http://10.244.0.7:8080/healthz": context deadline exceeded (Client.Timeout exceeded while awaiting headers)`,
		Source:  core.EventSource{Component: "kubelet", Host: firstNode}, ReportingController: "kubelet", ReportingInstance: firstNode,
	}
}

func ownedBy(kind string, owner meta.Object) []meta.OwnerReference {
	return []meta.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}}
}

func setRunning(status *core.PodStatus, now meta.Time) {
	status.Phase, status.StartTime, status.PodIP, status.HostIP = core.PodRunning, &now, "10.244.0.7", "10.0.0.7"
	for _, kind := range []core.PodConditionType{core.PodReadyToStartContainers, core.PodInitialized, core.PodReady, core.ContainersReady, core.PodScheduled} {
		status.Conditions = append(status.Conditions, core.PodCondition{Type: kind, Status: "True", LastTransitionTime: now})
	}
	status.ContainerStatuses = []core.ContainerStatus{{
		Name: "app", Image: image, ImageID: image + "@sha256:" + strings.Repeat("ab", 32), ContainerID: "containerd://" + strings.Repeat("cd", 32),
		Ready: true, Started: new(true), State: core.ContainerState{Running: &core.ContainerStateRunning{StartedAt: now}},
	}}
}
