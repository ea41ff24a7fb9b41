//go:build bench && linux

package scale

import (
	"flag"
	"fmt"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/bus/clusters"
	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

var eventRate = flag.Int("events", 2000, "the Events a second that BenchmarkEventStorm offers")

// BenchmarkEventStorm gives the worker's CPU time for one Event among 3,000 sick pods. Each of their 15,000 Events
// happens again, and then as many new ones come with the same words.
func BenchmarkEventStorm(b *testing.B) {
	program := testprog.Unstick(b)
	for _, storm := range []struct {
		name  string
		state synth.PodState
	}{{"crashing", synth.Crashing}, {"unschedulable", synth.Crowded}, {"unpulled", synth.Unpulled}, {"unready", synth.Unready}, {"unmounted", synth.Unmounted}} {
		b.Run(storm.name, func(b *testing.B) {
			for b.Loop() {
				s, sick := newSickSite(b)
				sick.Deployments("app", 3000 / *divisor, 5, storm.state, sick.Nodes("node", 100))
				objects := sick.Take()
				s.add(objects...)
				w := s.startWorker(program)
				s.judged()
				if len(s.incidents()) == 0 {
					b.Fatal("the pods are not found to be sick")
				}
				events := synth.Repeat(objects)
				// A pod's Events do not come together, and so are not evaluated together.
				offer := func(unit string, write func(synth.Object)) {
					before, cpu := allEvaluations(s.caughtUp()), w.CPUSeconds()
					paced(len(events), time.Second/time.Duration(*eventRate), func(i int) { write(events[i*stride%len(events)]) })
					evaluated := allEvaluations(s.caughtUp()) - before
					b.ReportMetric((w.CPUSeconds()-cpu)*1e6/float64(len(events)), "µs/"+unit)
					b.ReportMetric(float64(evaluated)/float64(len(events)), "evaluations/"+unit)
				}
				offer("repeat", s.put)
				offer("new", func(event synth.Object) {
					event.SetName(event.GetName() + ".new")
					s.add(event)
				})
				b.ReportMetric(0, "ns/op")
				w.stop()
			}
		})
	}
}

// caughtUp waits until the worker has an object that comes after all else. Unlike judged, it causes no sweep, which would count as the storm's.
func (s *site) caughtUp() clusters.Status {
	s.add(&core.Event{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: meta.ObjectMeta{Namespace: synth.SickNamespace, Name: fmt.Sprint("mark-", s.added), UID: types.UID(fmt.Sprint("mark-", s.added))},
	})
	return s.awaitStatus(func(status clusters.Status) bool { return status.Objects == s.cluster.Len()+s.added })
}

func allEvaluations(status clusters.Status) (total int) {
	for _, rule := range status.Rules {
		total += evaluations(status, rule.Name)
	}
	return total
}

// stride is a prime, by which to step through objects that were made in order.
const stride = 37

// newSickSite is empty, but for the namespace that sick workloads go into.
func newSickSite(b *testing.B) (*site, *synth.Sick) {
	sick := &synth.Sick{Now: time.Now()}
	sick.Namespace(synth.SickNamespace)
	return newSite(b, 0), sick
}

// paced takes steps some time apart, and catches up when it has fallen behind.
func paced(steps int, apart time.Duration, step func(int)) {
	began, pace := time.Now(), time.NewTicker(min(apart, 5*time.Millisecond))
	defer pace.Stop()
	for i := range steps {
		for time.Since(began) < time.Duration(i)*apart {
			<-pace.C
		}
		step(i)
	}
}
