//go:build linux

package peers

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/e2e/bench/internal/measure"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/testkit/await"
)

const (
	// allowed is how long a pod may be Terminating before a contender must report it.
	allowed = 5 * time.Second
	samples = 20
)

// trial is one contender at work. Its waits are part of the method, so they use the real clock.
type trial struct {
	*cluster
	t         testing.TB
	processes []*measure.Process
	// first is the time from the start to the report of a pod that was overdue by then.
	first    time.Duration
	arrivals sync.Map
}

var lingerName = regexp.MustCompile(`lag-[a-z0-9]+-x`)

func (c *cluster) begin(t testing.TB, launch contender) *trial {
	r := &trial{cluster: c, t: t}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		now := time.Now()
		for _, name := range lingerName.FindAll(body, -1) {
			r.arrivals.LoadOrStore(string(name), now)
		}
	}))
	t.Cleanup(webhook.Close)
	name, deadline := r.linger()
	time.Sleep(time.Until(deadline) + time.Second)
	began := time.Now()
	r.processes = launch(t, c.Kubeconfig, webhook.URL)
	r.first = r.arrival(name).Sub(began)
	return r
}

// linger leaves a pod Terminating until the benchmark ends.
func (r *trial) linger() (name string, deadline time.Time) {
	ctx, pods := r.t.Context(), r.Client.CoreV1().Pods(meta.NamespaceDefault)
	name = fmt.Sprintf("lag-%x-x", time.Now().UnixMicro())
	must(pods.Create(ctx, &core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: name, Finalizers: []string{"example.com/hold"}},
		Spec:       core.PodSpec{Containers: []core.Container{{Name: "app", Image: "registry.example/lag:1"}}},
	}, meta.CreateOptions{}))(r.t)
	r.t.Cleanup(func() {
		must(pods.Patch(context.Background(), name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), meta.PatchOptions{}))(r.t)
	})
	check(r.t, pods.Delete(ctx, name, meta.DeleteOptions{}))
	return name, must(pods.Get(ctx, name, meta.GetOptions{}))(r.t).DeletionTimestamp.Add(allowed)
}

func (r *trial) arrival(name string) (at time.Time) {
	await.Until(r.t, "the webhook to hear of "+name, func() bool {
		arrived, heard := r.arrivals.Load(name)
		at, _ = arrived.(time.Time)
		return heard
	})
	return at
}

// figures are what a trial measured. The slices go by process.
type figures struct {
	first, medianLag, worstLag time.Duration
	cores, peakMiB             []float64
}

// sample makes pods linger at even steps through a span. CPU counts from the first until all are reported.
func (r *trial) sample(span time.Duration) figures {
	var cpuBefore []float64
	var lags []time.Duration
	for _, p := range r.processes {
		cpuBefore = append(cpuBefore, p.CPUSeconds())
	}
	began, deadlines := time.Now(), map[string]time.Time{}
	for range samples {
		name, deadline := r.linger()
		deadlines[name] = deadline
		time.Sleep(span / samples)
	}
	for name, deadline := range deadlines {
		lags = append(lags, r.arrival(name).Sub(deadline))
	}
	slices.Sort(lags)
	f := figures{first: r.first, medianLag: lags[samples/2], worstLag: lags[samples-1]}
	for i, p := range r.processes {
		f.cores = append(f.cores, (p.CPUSeconds()-cpuBefore[i])/time.Since(began).Seconds())
		f.peakMiB = append(f.peakMiB, p.PeakMiB())
	}
	return f
}

func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sum(f.peakMiB), "peak-MiB")
	b.ReportMetric(sum(f.cores), "cores")
	b.ReportMetric(f.medianLag.Seconds()*1000, "median-lag-ms")
	b.ReportMetric(f.worstLag.Seconds()*1000, "worst-lag-ms")
	b.ReportMetric(f.first.Seconds(), "first-s")
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
