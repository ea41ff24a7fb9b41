package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// availability is how a workload stands. The zero value claims nothing.
type availability struct {
	available, desired int
	// unready are the pods that it has and that cannot serve.
	unready set[*mirror.Object]
}

// absent counts the pods that it should have and has not got, or that are not in view.
func (a availability) absent() int { return a.desired - a.available - len(a.unready) }

// selfContained kinds keep a number of pods running, whatever owns them in turn.
func selfContained(kind string) bool {
	return kind == "Deployment" || kind == "StatefulSet" || kind == "DaemonSet"
}

// intermediate kinds are usually one revision of their owner.
func intermediate(kind string) bool { return kind == "ReplicaSet" || kind == "ReplicationController" }

// keeperOf gives the workload that keeps an object's pods running, which may be the object itself.
// It gives nil for what runs to an end, as a Job does, and where the workload is not in view.
func keeperOf(r *mirror.Reader, object *mirror.Object) *mirror.Object {
	if object.Gone() {
		return nil
	}
	ancestry := r.Ancestry(object)
	for n, o := range ancestry {
		switch last := n == len(ancestry)-1; {
		case selfContained(o.Kind), kinds.Custom(o.Kind):
			return o
		case o.Kind != "Pod" && !intermediate(o.Kind):
			return nil
		case last && mirror.TopKey(ancestry) == o.Key, isStatic(o):
			return o
		}
	}
	return nil
}

func isStatic(pod *mirror.Object) bool {
	return pod.Doc.Get("metadata", "annotations", "kubernetes.io/config.mirror").Exists()
}

// measure counts a workload's pods. Its status is out of date whenever its controller is stuck, so that speaks only for pods that are not in view.
func (e *Engine) measure(r *mirror.Reader, workload *mirror.Object) availability {
	if r.Peek(workload.Key) != workload || e.store.Sees(workload.Kind, workload.Namespace) != nil {
		return availability{}
	}
	a := availability{desired: desiredOf(r, workload), unready: set[*mirror.Object]{}}
	if a.desired <= 0 {
		return availability{}
	}
	pods, err := podsOf(r, workload)
	if unknown, is := errors.AsType[*mirror.Unknown](err); is && unknown.Stale || kinds.Custom(workload.Kind) && len(pods) == 0 {
		return availability{}
	}
	present, ready := 0, 0
	for _, pod := range pods {
		if vacated(pod) {
			continue
		}
		present++
		isReady := conditionOf(pod, "Ready") == "True"
		if isReady {
			ready++
		}
		if isReady && !onLostNode(r, pod) {
			a.available++
		} else {
			a.unready.add(pod)
		}
	}
	if workload.Kind == "Pod" || err == nil && !e.options.Dump {
		return a
	}
	// A dump may have only the pods that someone found of interest.
	status := workload.Doc.Get("status")
	reported := cmp.Or(status.Get("replicas"), status.Get("currentNumberScheduled"))
	unseen := int(reported.Int()) - present
	current := status.Exists() && status.Get("observedGeneration").Int() >= workload.Doc.Get("metadata", "generation").Int()
	if !current && (unseen > 0 || err != nil) || kinds.Custom(workload.Kind) && !reported.Exists() && present < a.desired {
		return availability{}
	}
	reportedReady := max(status.Get("readyReplicas").Int(), status.Get("availableReplicas").Int(), status.Get("numberReady").Int(), status.Get("numberAvailable").Int())
	a.available += max(min(unseen, int(reportedReady)-ready), 0)
	return a
}

// desiredOf gives zero for a workload that is meant to have no pods, or does not say how many.
func desiredOf(r *mirror.Reader, workload *mirror.Object) int {
	spec, deleted := workload.Doc.Get("spec"), workload.Doc.Get("metadata", "deletionTimestamp").Exists()
	switch {
	case workload.Kind == "Pod":
		// An evicted pod is missed, and one that a person deleted is not. A static pod serves only its node.
		wanted := cmp.Or(spec.Get("restartPolicy").Text(), "Always") == "Always" && (!deleted || conditionOf(workload, "DisruptionTarget") == "True")
		if wanted && workload.Doc.Get("status", "phase").Exists() && (!isStatic(workload) || !onLostNode(r, workload)) {
			return 1
		}
		return 0
	case deleted:
		return 0
	case workload.Kind == "DaemonSet":
		return int(workload.Doc.Get("status", "desiredNumberScheduled").Int())
	case kinds.Custom(workload.Kind):
		return int(cmp.Or(spec.Get("replicas"), spec.Get("instances")).Int())
	case !spec.Get("replicas").Exists():
		return 1
	}
	return int(spec.Get("replicas").Int())
}

// podsOf gives none for a custom resource that has built-in workloads, since its replicas are then theirs.
func podsOf(r *mirror.Reader, workload *mirror.Object) ([]*mirror.Object, error) {
	if workload.Kind == "Pod" {
		return []*mirror.Object{workload}, nil
	}
	pods, err := r.Pods(workload, "")
	if !kinds.Custom(workload.Kind) {
		return pods, err
	}
	if children, _ := r.Children(workload, ""); slices.ContainsFunc(children, func(child *mirror.Object) bool { return selfContained(child.Kind) }) {
		return nil, err
	}
	return slices.DeleteFunc(pods, func(pod *mirror.Object) bool { return keeperOf(r, pod) != workload }), err
}

// vacated reports whether a pod will never serve again, so that its workload needs another.
func vacated(pod *mirror.Object) bool {
	return pod.Gone() || slices.Contains([]string{"Terminating", "Failed", "Succeeded"}, mirror.PodState(pod))
}

// onLostNode tells the pods whose status nobody updates. They go on saying Ready unless kube-controller-manager corrects them.
func onLostNode(r *mirror.Reader, pod *mirror.Object) bool {
	node, _ := r.Node(pod)
	return node != nil && conditionOf(node, "Ready") == "Unknown"
}

func conditionOf(object *mirror.Object, name string) (status string) {
	for condition := range object.Doc.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == name {
			return condition.Get("status").Text()
		}
	}
	return ""
}
