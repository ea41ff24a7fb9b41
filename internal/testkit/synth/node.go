package synth

import (
	"fmt"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const kubeletVersion = "v1.34.3"

func nodeName(i int) string { return fmt.Sprintf("node-%04d", i) }
func nodeIP(i int) string   { return fmt.Sprintf("10.20.%d.%d", i/250, i%250+1) }

// Node makes the node with this index.
func (Cluster) Node(i int) *core.Node {
	created := ago(30 * 24 * time.Hour)
	capacity := core.ResourceList{
		"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"),
		"ephemeral-storage": resource.MustParse("200Gi"), "pods": resource.MustParse("110"),
	}
	condition := func(kind core.NodeConditionType, status core.ConditionStatus, reason, message string) core.NodeCondition {
		return core.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message, LastHeartbeatTime: ago(0), LastTransitionTime: created}
	}
	node := &core.Node{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metadata("Node", "", nodeName(i), created),
		Spec:       core.NodeSpec{ProviderID: "example://" + digest(i)[:17]},
		Status: core.NodeStatus{
			Capacity: capacity, Allocatable: capacity.DeepCopy(),
			Addresses: []core.NodeAddress{{Type: core.NodeInternalIP, Address: nodeIP(i)}, {Type: core.NodeHostName, Address: nodeName(i)}},
			Conditions: []core.NodeCondition{
				condition(core.NodeMemoryPressure, "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
				condition(core.NodeDiskPressure, "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
				condition(core.NodePIDPressure, "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
				condition(core.NodeReady, "True", "KubeletReady", "kubelet is posting ready status"),
			},
			NodeInfo: core.NodeSystemInfo{
				MachineID: digest("machine", i)[:32], BootID: string(uid("boot", nodeName(i))), KernelVersion: "6.8.0",
				OSImage: "Ubuntu 24.04 LTS", ContainerRuntimeVersion: "containerd://2.0.4", KubeletVersion: kubeletVersion,
				OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	}
	node.Labels = map[string]string{
		"kubernetes.io/hostname": nodeName(i), "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		"topology.kubernetes.io/zone": fmt.Sprint("zone-", i%3),
	}
	for n := range podsPerNode {
		name := image(appName(i + n))
		node.Status.Images = append(node.Status.Images, core.ContainerImage{Names: []string{imageID(name), name}, SizeBytes: 120_000_000})
	}
	return node
}

func namespaceName(i int) string { return fmt.Sprintf("team-%03d", i) }

// Namespace makes the namespace with this index.
func (Cluster) Namespace(i int) *core.Namespace {
	return &core.Namespace{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metadata("Namespace", "", namespaceName(i), ago(30*24*time.Hour)),
		Spec:       core.NamespaceSpec{Finalizers: []core.FinalizerName{core.FinalizerKubernetes}},
		Status:     core.NamespaceStatus{Phase: core.NamespaceActive},
	}
}
