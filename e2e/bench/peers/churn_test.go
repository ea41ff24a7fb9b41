//go:build linux

package peers

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The cluster changes in steps. At these rates an Event of the full cluster lasts 50 minutes, where Kubernetes keeps one for 60.
const (
	step        = 100 * time.Millisecond
	podsPerStep = 21
)

// churn changes the cluster until it is stopped, and then reports the rate that it kept.
func (c *cluster) churn(b *testing.B) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var changing errgroup.Group
	began, steps := time.Now(), 0
	changing.Go(func() error {
		// A schedule makes up for a pause, where a ticker would drop what was due.
		for ; ctx.Err() == nil; steps++ {
			time.Sleep(time.Until(began.Add(time.Duration(steps) * step)))
			if err := c.change(b.Context()); err != nil {
				return err
			}
		}
		return nil
	})
	return func() {
		cancel()
		check(b, changing.Wait())
		b.ReportMetric(float64(steps*podsPerStep)/time.Since(began).Seconds(), "pod-changes/s")
	}
}

// change touches random pods, repeats a random Event, and replaces the oldest. It writes straight
// to etcd, since the API server would take a core from the contender to do the same.
func (c *cluster) change(ctx context.Context) error {
	changed := batch{}
	for range podsPerStep {
		pod, err := c.pod.copy(c.namesOf(rand.IntN(c.pods()), 0))
		if err != nil {
			return err
		}
		pod.SetAnnotations(map[string]string{"example.com/touched": strconv.FormatInt(time.Now().UnixMicro(), 10)})
		changed.add(c.pod.folder, pod)
	}
	oldest := c.replaced
	c.replaced++
	if err := errors.Join(c.addEvent(changed, c.replaced+rand.IntN(c.pods()), 2), c.addEvent(changed, oldest+c.pods(), 1)); err != nil {
		return err
	}
	if err := c.Load(ctx, changed); err != nil {
		return err
	}
	namespace, name := podName(oldest % c.pods())
	return c.Client.CoreV1().Events(namespace).Delete(ctx, eventName(name, oldest), meta.DeleteOptions{})
}

// addEvent adds the nth Event, as last seen now.
func (c *cluster) addEvent(to batch, n int, count int32) error {
	copied, err := c.event.copy(c.namesOf(n%c.pods(), n))
	if event, is := copied.(*core.Event); is {
		event.Count, event.LastTimestamp = count, meta.Now()
		to.add(c.event.folder, event)
	}
	return err
}
