// Package kubelet stands in for kubelets. It runs no containers: it tells the
// API server what a kubelet would, and can fail in the ways that kubelets do.
package kubelet

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Mode is how a kubelet behaves.
type Mode int

// The modes.
const (
	// Healthy keeps the node Ready, starts pods and removes deleted ones.
	Healthy Mode = iota
	// Stalled keeps the node Ready and leaves its pods alone.
	Stalled
	// NoTeardown starts pods and never removes one.
	NoTeardown
	// Paused is silent, like a machine that is suspended or cut off.
	Paused
	// RuntimeDown reports that the node is not Ready, and leaves its pods alone.
	RuntimeDown
)

// Behaviour is the annotation that says how a pod's containers behave. Without it they run and are ready.
const Behaviour = "lab.unstick.dev/behaviour"

// The values of Behaviour. A change takes effect on a pod that is running.
const (
	// Unready containers run and fail their readiness probe.
	Unready = "unready"
	// Crashing containers have exited three times, and wait in CrashLoopBackOff.
	Crashing = "crashing"
	// Slow containers fail their readiness probe for their first second or two.
	Slow = "slow"
	// BadImage and NoSecret containers never start, for lack of their image or of a Secret.
	BadImage = "bad-image"
	NoSecret = "no-secret"
)

const podWorkers = 8

// Kubelet looks after one node.
type Kubelet struct {
	name   string
	client kubernetes.Interface
	pods   cache.Store
	queue  workqueue.TypedRateLimitingInterface[string]

	cancel  context.CancelFunc
	running sync.WaitGroup

	// acting is read-locked across each request, so that a change of mode waits for those under way.
	acting sync.RWMutex
	mode   Mode
}

// Start registers the node and runs a healthy kubelet until Stop. The context only bounds the registration.
func Start(ctx context.Context, client kubernetes.Interface, node Node) (*Kubelet, error) {
	if err := register(ctx, client, node); err != nil {
		return nil, fmt.Errorf("registering node %s: %w", node.Name, err)
	}
	k := &Kubelet{name: node.Name, client: client, queue: workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, slowestRetry))}
	var watch cache.Controller
	k.pods, watch = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", corev1.NamespaceAll,
			fields.OneTermEqualSelector("spec.nodeName", node.Name)),
		ObjectType: &corev1.Pod{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: k.enqueue, UpdateFunc: func(_, pod any) { k.enqueue(pod) }},
	})

	ctx, k.cancel = context.WithCancel(context.WithoutCancel(ctx))
	k.running.Go(func() { watch.RunWithContext(ctx) })
	k.running.Go(func() { k.heartbeat(ctx) })
	for range podWorkers {
		k.running.Go(func() { k.work(ctx) })
	}
	return k, nil
}

// Name is that of the node.
func (k *Kubelet) Name() string { return k.name }

// SetMode takes effect before it returns. The kubelet then catches up on what the new mode lets it do.
func (k *Kubelet) SetMode(mode Mode) {
	k.acting.Lock()
	k.mode = mode
	k.acting.Unlock()
	for _, key := range k.pods.ListKeys() {
		k.queue.Add(key)
	}
}

// Stop ends the kubelet and leaves its node behind.
func (k *Kubelet) Stop() {
	k.cancel()
	k.queue.ShutDown()
	k.running.Wait()
}

func (k *Kubelet) enqueue(pod any) {
	if key, err := cache.MetaNamespaceKeyFunc(pod); err == nil {
		k.queue.Add(key)
	}
}
