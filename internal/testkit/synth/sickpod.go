package synth

import (
	"fmt"
	"time"

	core "k8s.io/api/core/v1"
)

// PodState is how a pod of a sick cluster stands.
type PodState struct {
	phase core.PodPhase
	// waiting is why its container waits. reason and message are those of its Events.
	waiting, reason, message string
}

// The states. A pod in one of the last six has five Events.
var (
	Ready     = PodState{phase: core.PodRunning}
	Done      = PodState{phase: core.PodSucceeded}
	Crashing  = PodState{core.PodRunning, "CrashLoopBackOff", "BackOff", "back-off 5m0s restarting failed container"}
	Unready   = PodState{core.PodRunning, "", "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"}
	Unpulled  = PodState{core.PodPending, "ImagePullBackOff", "BackOff", "Back-off pulling image"}
	Unmounted = PodState{core.PodPending, "ContainerCreating", "FailedMount", "MountVolume.SetUp failed: mount.nfs: Connection timed out"}
	Crowded   = PodState{core.PodPending, "", failedScheduling, "0/50 nodes are available: 50 Insufficient cpu."}
	Stranded  = PodState{
		core.PodPending, "", failedScheduling,
		"0/900 nodes are available: 600 Insufficient cpu, 300 node(s) had untolerated taint {node.kubernetes.io/unreachable: }.",
	}
)

const (
	failedScheduling = "FailedScheduling"
	eventsPerPod     = 5
)

func (s *Sick) pod(name string, owner Object, from core.PodTemplateSpec, state PodState, node *core.Node) *core.Pod {
	pod := add(s, "v1", "Pod", SickNamespace, name, &core.Pod{Spec: from.Spec})
	pod.Labels, pod.OwnerReferences, pod.Status.Phase = from.Labels, controlledBy(owner), state.phase
	if state.reason == failedScheduling {
		pod.Status.Conditions = []core.PodCondition{{
			Type: core.PodScheduled, Status: core.ConditionFalse, Reason: core.PodReasonUnschedulable, Message: state.message, LastTransitionTime: s.sickAt(),
		}}
	} else {
		s.start(pod, state, node)
	}
	for i := 0; i < eventsPerPod && state.reason != ""; i++ {
		add(s, "v1", "Event", SickNamespace, fmt.Sprint(name, ".", i), &core.Event{
			Type: core.EventTypeWarning, Reason: state.reason, Message: state.message,
			Count: 20, FirstTimestamp: s.sickAt(), LastTimestamp: s.before(time.Duration(1+i) * time.Minute),
			InvolvedObject: core.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: SickNamespace, Name: name, UID: pod.UID, FieldPath: "spec.containers{app}"},
		})
	}
	return pod
}

func (s *Sick) start(pod *core.Pod, state PodState, node *core.Node) {
	container, ready := core.ContainerStatus{Name: "app", Ready: state == Ready}, core.ConditionFalse
	switch {
	case state == Done:
		container.State.Terminated = &core.ContainerStateTerminated{FinishedAt: s.sickAt()}
	case state.waiting != "":
		container.State.Waiting = &core.ContainerStateWaiting{Reason: state.waiting, Message: state.message}
	default:
		container.State.Running = &core.ContainerStateRunning{StartedAt: s.bornAt()}
	}
	if state == Crashing {
		crashed := s.before(5 * time.Minute)
		container.RestartCount = 40
		container.LastTerminationState.Terminated = &core.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: crashed, FinishedAt: crashed}
	}
	if container.Ready {
		ready = core.ConditionTrue
	}
	pod.Spec.NodeName, pod.Status.StartTime, pod.Status.ContainerStatuses = node.Name, new(s.bornAt()), []core.ContainerStatus{container}
	pod.Status.Conditions = []core.PodCondition{
		{Type: core.PodScheduled, Status: core.ConditionTrue, LastTransitionTime: s.bornAt()},
		{Type: core.PodReady, Status: ready, LastTransitionTime: s.sickAt()},
		{Type: core.ContainersReady, Status: ready, LastTransitionTime: s.sickAt()},
	}
}

// Repeat counts one more occurrence of each Event among some objects, and gives those.
func Repeat(objects []Object) (events []Object) {
	for _, object := range objects {
		if event, is := object.(*core.Event); is {
			event.Count++
			event.LastTimestamp.Time = event.LastTimestamp.Add(time.Second)
			events = append(events, event)
		}
	}
	return events
}
