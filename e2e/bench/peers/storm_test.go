//go:build linux

package peers

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/e2e/bench/internal/measure"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

// A storm is 1,000 Events a second for half a minute, of which half are new and half repeat.
const (
	stormSteps       = 300
	newEventsPerStep = 50
)

// BenchmarkEventStorm gives what an Event costs the whole process: the collector, NATS, history and the rules.
func BenchmarkEventStorm(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	process := c.begin(b, unstick(program, b.TempDir())).processes[0]
	time.Sleep(settling)
	objectsBefore, cpuBefore, began := objectsInView(b, process), process.CPUSeconds(), time.Now()
	made := c.pods()
	for i := range stormSteps {
		time.Sleep(time.Until(began.Add(time.Duration(i) * step)))
		events := batch{}
		// Those that repeat are of the last ten seconds, and differ from each other.
		recent := min(made, 100*newEventsPerStep)
		for _, back := range rand.Perm(recent)[:min(recent, newEventsPerStep)] {
			check(b, c.addEvent(events, made-1-back, int32(2+i)))
		}
		for range newEventsPerStep {
			check(b, c.addEvent(events, made, 1))
			made++
		}
		check(b, c.Load(b.Context(), events))
	}
	await.Until(b, "the rules to have every new Event", func() bool {
		// Asking more often would show in the CPU time.
		time.Sleep(time.Second)
		return objectsInView(b, process) >= objectsBefore+stormSteps*newEventsPerStep
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((process.CPUSeconds()-cpuBefore)*1e6/(2*stormSteps*newEventsPerStep), "cpu-µs/event")
	b.ReportMetric(process.PeakMiB(), "peak-MiB")
}

func objectsInView(t testing.TB, unstick *measure.Process) int {
	return int(scrape(t, unstick).sum(t, "unstick_objects{"))
}
