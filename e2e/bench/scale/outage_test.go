//go:build bench && linux

package scale

import (
	"context"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/testprog"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/bus/incidents"
)

// BenchmarkLostNodes loses 500 of 1,000 nodes, with their 15,000 pods. It is the
// worst case: the deadlines of all the nodes and all the pods fall on one instant.
func BenchmarkLostNodes(b *testing.B) {
	program := testprog.Unstick(b)
	for b.Loop() {
		s := newSite(b, 30_000 / *divisor)
		w := s.startWorker(program)
		lost, deadline := s.cluster.Nodes()/2, time.Now().Add(20*time.Second).Truncate(time.Second)
		s.lose(lost, deadline)
		s.judged()
		if early := len(s.incidents()); early > 0 && time.Now().Before(deadline) {
			b.Fatalf("%d incidents before the deadline", early)
		}
		cpu := w.CPUSeconds()
		first, last := s.awaitFindings(lost, lost*s.cluster.Pods/s.cluster.Nodes())
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(first.Sub(deadline).Seconds(), "first-s")
		b.ReportMetric(last.Sub(deadline).Seconds(), "last-s")
		b.ReportMetric(w.CPUSeconds()-cpu, "cpu-s")
		b.ReportMetric(w.PeakMiB(), "peak-MiB")
		s.judged()
		b.ReportMetric(float64(len(s.incidents())), "incidents")
		w.stop()
	}
}

// lose does what the node controller does, dated so that the built-in rules' waits end at the deadline.
func (s *site) lose(nodes int, deadline time.Time) {
	silent, overdue := meta.NewTime(deadline.Add(-5*time.Minute)), meta.NewTime(deadline.Add(-10*time.Minute))
	for i := range nodes {
		node := s.cluster.Node(i)
		for n, was := range node.Status.Conditions {
			node.Status.Conditions[n] = core.NodeCondition{
				Type: was.Type, Status: core.ConditionUnknown, LastTransitionTime: silent, LastHeartbeatTime: silent,
				Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status.",
			}
		}
		node.Spec.Taints = []core.Taint{{Key: core.TaintNodeUnreachable, Effect: core.TaintEffectNoExecute, TimeAdded: &silent}}
		s.put(node)
	}
	for i := range s.cluster.Pods {
		if i%s.cluster.Nodes() < nodes {
			pod := s.cluster.Pod(i)
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &overdue, new(int64(30))
			turnFalse(&pod.Status, silent, core.PodReady)
			s.put(pod)
		}
	}
}

// awaitFindings says when a reader of the bus had the first incident, and when it had every node and pod in one.
func (s *site) awaitFindings(nodes, pods int) (first, last time.Time) {
	ctx, done := context.WithTimeout(s.b.Context(), 2*time.Minute)
	defer done()
	open := map[string]map[string]int{}
	err := incidents.Follow(ctx, s.bus, "", func(event incidents.Event) error {
		if open[event.Incident.ID] = event.Incident.Counts; event.Incident.Resolved() {
			delete(open, event.Incident.ID)
		}
		if first.IsZero() {
			first = time.Now()
		}
		missing := nodes + pods
		for _, counts := range open {
			missing -= counts["node-not-ready"] + counts["pod-terminating-node-lost"]
		}
		if missing == 0 {
			last = time.Now()
			done()
		}
		return nil
	}, func(uint64) {})
	if last.IsZero() {
		s.b.Fatalf("the incidents do not have %d nodes and %d pods: %v\n%v", nodes, pods, err, open)
	}
	return first, last
}
