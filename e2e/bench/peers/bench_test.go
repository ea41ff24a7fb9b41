//go:build linux

package peers

import (
	"cmp"
	"flag"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

const (
	settling = 30 * time.Second
	span     = 90 * time.Second
)

var churnFor = flag.Duration("churn", 3*time.Minute, "how long BenchmarkLongChurn changes the cluster")

// BenchmarkLargeCluster runs each part once, whatever -benchtime says.
func BenchmarkLargeCluster(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	var ours figures
	b.Run("unstick", func(b *testing.B) {
		launch := unstick(program, b.TempDir())
		var r *trial
		r, ours = c.measure(b, launch)
		r.restart(b, launch)
	})
	b.Run("peer", func(b *testing.B) {
		_, peer := c.measure(b, findPeer(b))
		b.ReportMetric(peer.peakMiB[0], "ksm-peak-MiB")
		b.ReportMetric(peer.cores[0], "ksm-cores")
		if ours.first != 0 {
			b.ReportMetric(sum(peer.peakMiB)/sum(ours.peakMiB), "times-the-memory")
			b.ReportMetric(sum(peer.cores)/sum(ours.cores), "times-the-cores")
			b.ReportMetric(peer.medianLag.Seconds()/ours.medianLag.Seconds(), "times-the-lag")
			b.ReportMetric(peer.first.Seconds()/ours.first.Seconds(), "times-the-first")
		}
	})
}

func newCluster(t testing.TB) *cluster {
	nodes, _ := strconv.Atoi(cmp.Or(os.Getenv("UNSTICK_BENCH_NODES"), "1000"))
	if nodes < 1 {
		t.Fatal("UNSTICK_BENCH_NODES must be a whole number above 0")
	}
	return populate(t, nodes)
}

// measure gives a contender time to settle, and then samples it.
func (c *cluster) measure(b *testing.B, launch contender) (*trial, figures) {
	r := c.begin(b, launch)
	stop := c.churn(b)
	time.Sleep(settling)
	f := r.sample(span)
	stop()
	f.report(b)
	return r, f
}

// restart measures a start on the data that a kill leaves.
func (r *trial) restart(b *testing.B, launch contender) {
	r.processes[0].Kill()
	again := r.begin(b, launch)
	time.Sleep(settling)
	b.ReportMetric(again.first.Seconds(), "restart-first-s")
	b.ReportMetric(again.processes[0].PeakMiB(), "restart-peak-MiB")
}

// BenchmarkLongChurn shows whether unstick's memory stays flat. Early is the second fifth of the run, and late the last.
func BenchmarkLongChurn(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	process := c.begin(b, unstick(program, b.TempDir())).processes[0]
	b.ReportMetric(process.PeakMiB(), "start-peak-MiB")
	stop, began, cpuBefore := c.churn(b), time.Now(), process.CPUSeconds()
	var fifths [5]float64
	for i := range fifths {
		var resident []float64
		for time.Since(began) < *churnFor*time.Duration(i+1)/5 || len(resident) == 0 {
			time.Sleep(time.Second)
			resident = append(resident, process.ResidentMiB())
		}
		fifths[i] = sum(resident) / float64(len(resident))
	}
	stop()
	b.Logf("mean resident MiB in each fifth of the run: %.0f", fifths)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(fifths[1], "early-MiB")
	b.ReportMetric(fifths[4], "late-MiB")
	b.ReportMetric(process.PeakMiB(), "peak-MiB")
	b.ReportMetric((process.CPUSeconds()-cpuBefore)/time.Since(began).Seconds(), "cores")
}
