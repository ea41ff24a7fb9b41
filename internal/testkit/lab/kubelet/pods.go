package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	firstRetry   = 20 * time.Millisecond
	slowestRetry = 2 * time.Second
)

func (k *Kubelet) work(ctx context.Context) {
	for {
		key, stopped := k.queue.Get()
		if stopped {
			return
		}
		if err := k.sync(ctx, key); err != nil && !apierrors.IsNotFound(err) {
			k.queue.AddRateLimited(key)
		} else {
			k.queue.Forget(key)
		}
		k.queue.Done(key)
	}
}

func (k *Kubelet) sync(ctx context.Context, key string) error {
	k.acting.RLock()
	defer k.acting.RUnlock()
	item, exists, err := k.pods.GetByKey(key)
	if !exists || k.mode == Stalled || k.mode == Paused || k.mode == RuntimeDown {
		return err
	}
	pod := item.(*corev1.Pod).DeepCopy()
	switch {
	case pod.DeletionTimestamp != nil && k.mode == Healthy:
		return k.tearDown(ctx, pod)
	case pod.DeletionTimestamp == nil && !finished(pod):
		if markRunning(pod); !equality.Semantic.DeepEqual(pod.Status, item.(*corev1.Pod).Status) {
			_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
		if pod.Annotations[Behaviour] == Slow && !PodReady(pod) {
			k.queue.AddAfter(key, warmUpLeft(pod))
		}
	}
	return err
}

// tearDown reports that the containers have ended, and only then lets the pod go.
func (k *Kubelet) tearDown(ctx context.Context, pod *corev1.Pod) error {
	pods := k.client.CoreV1().Pods(pod.Namespace)
	if !finished(pod) {
		markTerminated(pod)
		if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
