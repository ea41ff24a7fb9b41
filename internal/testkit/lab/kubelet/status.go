package kubelet

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodReady reports whether a pod's Ready condition is True.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// markRunning starts a pod, and makes it behave as its annotation says. That also makes one Ready again that the node controller gave up on.
func markRunning(pod *corev1.Pod) {
	behaviour := pod.Annotations[Behaviour]
	if waiting := cannotStart[behaviour]; waiting != nil {
		markWaiting(pod, waiting)
		return
	}
	if pod.Status.Phase != corev1.PodRunning {
		startContainers(pod)
	}
	well := behaviour != Unready && behaviour != Crashing && warmUpLeft(pod) <= 0
	for i := range pod.Status.ContainerStatuses {
		container := &pod.Status.ContainerStatuses[i]
		switch backingOff := container.State.Waiting != nil; {
		case behaviour == Crashing && !backingOff:
			crash(container)
		case behaviour != Crashing && backingOff:
			container.State, container.Started = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}, new(true)
			container.RestartCount++
		}
		container.Ready = well
	}
	setConditions(pod, corev1.ConditionTrue, "", corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized)
	if well {
		setConditions(pod, corev1.ConditionTrue, "", corev1.ContainersReady, corev1.PodReady)
	} else {
		setConditions(pod, corev1.ConditionFalse, "ContainersNotReady", corev1.ContainersReady, corev1.PodReady)
	}
}

var cannotStart = map[string]*corev1.ContainerStateWaiting{
	BadImage: {Reason: "ErrImagePull", Message: "rpc error: code = NotFound desc = failed to resolve reference: not found"},
	NoSecret: {Reason: "CreateContainerConfigError", Message: `secret "settings" not found`},
}

func markWaiting(pod *corev1.Pod, waiting *corev1.ContainerStateWaiting) {
	pod.Status.StartTime, pod.Status.ContainerStatuses = cmp.Or(pod.Status.StartTime, new(metav1.Now())), nil
	for _, container := range pod.Spec.Containers {
		status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Started: new(false), State: corev1.ContainerState{Waiting: waiting}}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	setConditions(pod, corev1.ConditionTrue, "", corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized)
	setConditions(pod, corev1.ConditionFalse, "ContainersNotReady", corev1.ContainersReady, corev1.PodReady)
}

// warmUpLeft is how much longer a slow pod that has started takes.
func warmUpLeft(pod *corev1.Pod) time.Duration {
	if pod.Annotations[Behaviour] != Slow {
		return 0
	}
	return time.Until(pod.Status.StartTime.Add(2 * time.Second))
}

func crash(container *corev1.ContainerStatus) {
	now := metav1.Now()
	container.Started, container.RestartCount = new(false), container.RestartCount+2
	container.LastTerminationState = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}}
	container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
		Reason: "CrashLoopBackOff", Message: "back-off 20s restarting failed container=" + container.Name,
	}}
}

func startContainers(pod *corev1.Pod) {
	status := &pod.Status
	status.Phase, status.StartTime = corev1.PodRunning, new(metav1.Now())
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		state := running(container)
		if sidecar := container.RestartPolicy != nil; !sidecar {
			complete(&state)
			state.Ready = true
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, state)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, running(container))
	}
}

func markTerminated(pod *corev1.Pod) {
	reason := "PodCompleted"
	if pod.Status.Phase == corev1.PodRunning {
		pod.Status.Phase = corev1.PodSucceeded
	} else {
		pod.Status.Phase, reason = corev1.PodFailed, "PodFailed"
	}
	for _, containers := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range containers {
			complete(&containers[i])
		}
	}
	setConditions(pod, corev1.ConditionFalse, "", corev1.PodReadyToStartContainers)
	setConditions(pod, corev1.ConditionFalse, reason, corev1.ContainersReady, corev1.PodReady)
}

func running(container corev1.Container) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
	}
}

func complete(container *corev1.ContainerStatus) {
	if was := container.State.Running; was != nil {
		container.Ready, container.Started = false, new(false)
		container.State = corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: was.StartedAt, FinishedAt: metav1.Now()},
		}
	} else if container.State.Waiting != nil && container.LastTerminationState.Terminated != nil {
		container.State = container.LastTerminationState
	}
}

// setConditions keeps the conditions that others own, and the times of those that do not change.
func setConditions(pod *corev1.Pod, status corev1.ConditionStatus, reason string, kinds ...corev1.PodConditionType) {
	for _, kind := range kinds {
		condition := corev1.PodCondition{Type: kind, Status: status, Reason: reason, LastTransitionTime: metav1.Now()}
		switch i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
		case i < 0:
			pod.Status.Conditions = append(pod.Status.Conditions, condition)
		case pod.Status.Conditions[i].Status != status:
			pod.Status.Conditions[i] = condition
		}
	}
}
