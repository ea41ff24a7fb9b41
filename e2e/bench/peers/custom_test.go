//go:build linux

package peers

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

const (
	definitions   = 200
	perDefinition = 100
	starts        = 3
)

// BenchmarkCustomResources starts unstick on one large cluster, before and after it is given many operators' objects.
func BenchmarkCustomResources(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	without := c.startUp(b, program)
	addCustomResources(b, c.Lab)
	with := c.startUp(b, program)
	b.ReportMetric(0, "ns/op")
	for name, pair := range map[string][2]float64{"first-s": {without.first, with.first}, "peak-MiB": {without.peak, with.peak}} {
		b.ReportMetric(pair[0], name+"-without")
		b.ReportMetric(pair[1], name+"-with")
	}
}

type startCost struct{ first, peak float64 }

// startUp gives the mean of some starts. The peak is read once the optional kinds have had time to follow.
func (c *cluster) startUp(b *testing.B, program string) (mean startCost) {
	for range starts {
		r := c.begin(b, unstick(program, b.TempDir()))
		time.Sleep(settling)
		b.Logf("%s, %.0f MiB, %.1f CPU s", r.first, r.processes[0].PeakMiB(), r.processes[0].CPUSeconds())
		mean.first, mean.peak = mean.first+r.first.Seconds()/starts, mean.peak+r.processes[0].PeakMiB()/starts
		r.processes[0].Kill()
	}
	return mean
}

// addCustomResources gives each object 2 KB of spec, and three conditions that say it is well.
func addCustomResources(t testing.TB, l *lab.Lab) {
	client := must(dynamic.NewForConfig(l.Config))(t)
	var installing errgroup.Group
	installing.SetLimit(8)
	for i := range definitions {
		installing.Go(func() error {
			crd := lab.CRD{Group: fmt.Sprintf("operator%d.example", i/10), Kind: fmt.Sprint("Widget", i)}
			resource, err := l.InstallCRD(t.Context(), crd.Manifest())
			batch := map[string]runtime.Object{}
			for n := range perDefinition {
				widget := newWidget(crd, fmt.Sprint("team-", n%teams), fmt.Sprint("app-", n))
				batch[strings.Join([]string{crd.Group, resource.Resource, widget.GetNamespace(), widget.GetName()}, "/")] = widget
			}
			if err == nil {
				err = l.Load(t.Context(), batch)
			}
			if err != nil {
				return err
			}
			// The first list has the API server fill its cache, which is not unstick's work.
			return await.Success(t.Context(), func(ctx context.Context) error {
				list, err := client.Resource(resource).List(ctx, meta.ListOptions{ResourceVersion: "0"})
				if err == nil && len(list.Items) < perDefinition {
					return fmt.Errorf("%s has only %d objects", crd.Kind, len(list.Items))
				}
				return err
			})
		})
	}
	check(t, installing.Wait())
}

func newWidget(crd lab.CRD, namespace, name string) *unstructured.Unstructured {
	now := time.Now().UTC().Format(time.RFC3339)
	settings, conditions := map[string]any{}, []any{}
	for i := range 40 {
		settings[fmt.Sprint("setting", i)] = newUID()
	}
	for _, name := range []string{"Ready", "Synced", "Available"} {
		conditions = append(conditions, map[string]any{
			"type": name, "status": "True", "reason": "ReconcileSucceeded", "message": "Applied revision " + newUID(), "lastTransitionTime": now,
		})
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": crd.Group + "/v1", "kind": crd.Kind,
		"metadata": map[string]any{
			"name": name, "namespace": namespace, "uid": newUID(), "generation": 1, "creationTimestamp": now,
			"labels": map[string]any{"app.kubernetes.io/name": name}, "finalizers": []any{crd.Group + "/cleanup"},
		},
		"spec": map[string]any{"settings": settings}, "status": map[string]any{"observedGeneration": 1, "conditions": conditions},
	}}
}
