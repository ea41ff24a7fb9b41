//go:build bench && linux

package scale

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	core "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

// BenchmarkLostZone starts with 300 of 900 nodes lost, and 3,000 pods with nowhere to go.
// A node returns every tenth of a second, and takes ten of the pods.
func BenchmarkLostZone(b *testing.B) {
	program := testprog.Unstick(b)
	for b.Loop() {
		s, sick := newSickSite(b)
		well, nodes := &synth.Sick{Now: sick.Now}, 900 / *divisor
		var lost, returned []*core.Node
		recovered := well.Nodes("node", nodes)
		for i, node := range sick.Nodes("node", nodes) {
			if node.Labels[core.LabelTopologyZone] == "zone-0" {
				sick.Lose(node)
				lost, returned = append(lost, node), append(returned, recovered[i])
			}
		}
		well.Take()
		placed := make([][]synth.Object, len(lost))
		for i := range lost {
			sick.Deployments(fmt.Sprint("app", i), 10, 5, synth.Stranded, lost)
			well.Deployments(fmt.Sprint("app", i), 10, 5, synth.Ready, returned[i:i+1])
			placed[i] = well.Take()
		}
		s.add(sick.Take()...)
		s.measureLateness(program, len(lost), 100*time.Millisecond, func(i int) {
			s.put(returned[i])
			for _, object := range placed[i] {
				s.put(object)
			}
		})
	}
}

// BenchmarkBlockedDrains has ten among 5,000 pods and 500 budgets in one namespace, and changes 200 of the pods a second.
func BenchmarkBlockedDrains(b *testing.B) {
	program := testprog.Unstick(b)
	for b.Loop() {
		s, sick := newSickSite(b)
		sick.BlockedDrains(5000 / *divisor, 10)
		objects := sick.Take()
		s.add(objects...)
		pods := slices.DeleteFunc(objects, func(object synth.Object) bool { _, isPod := object.(*core.Pod); return !isPod })
		s.measureLateness(program, len(pods), 5*time.Millisecond, func(i int) {
			pod := pods[i*stride%len(pods)]
			pod.SetAnnotations(map[string]string{"example.com/change": strconv.Itoa(i)})
			s.put(pod)
		})
	}
}

const (
	bystanders     = "bystanders"
	bystanderEvery = 250 * time.Millisecond
)

// measureLateness starts a worker and makes some changes. Four times a second it also writes an unrelated
// object that is overdue, and times how long a reader of the bus waits for its incident.
func (s *site) measureLateness(program string, changes int, apart time.Duration, change func(int)) {
	w := s.startWorker(program)
	s.judged()
	news, cpu, began := s.listen(), w.CPUSeconds(), time.Now()
	written, others := map[string]time.Time{}, &synth.Sick{Now: began}
	paced(changes, apart, func(i int) {
		if change(i); time.Duration(i)*apart >= time.Duration(len(written))*bystanderEvery {
			name := fmt.Sprint("claim-", i)
			others.UnboundClaim(bystanders, name)
			written[name] = time.Now()
			s.add(others.Take()...)
		}
	})
	await.Until(s.b, "the unrelated incidents", func() bool {
		news.Lock()
		defer news.Unlock()
		return len(news.heard) == len(written)
	})
	s.judged()
	news.stop()
	var late []time.Duration
	for name, at := range written {
		late = append(late, news.heard[name].Sub(at))
	}
	slices.Sort(late)
	s.b.ReportMetric(0, "ns/op")
	s.b.ReportMetric(float64(len(news.sick)), "incidents")
	s.b.ReportMetric(late[len(late)/2].Seconds()*1000, "median-late-ms")
	s.b.ReportMetric(late[len(late)-1].Seconds()*1000, "worst-late-ms")
	s.b.ReportMetric((w.CPUSeconds()-cpu)/time.Since(began).Seconds(), "cores")
	w.stop()
}

// news is what a reader of the bus has been told.
type news struct {
	sync.Mutex
	// heard has when each bystander's incident came, and sick the ids of all others.
	heard map[string]time.Time
	sick  map[string]bool
	stop  func()
}

func (s *site) listen() *news {
	ctx, cancel := context.WithCancel(s.b.Context())
	var reading sync.WaitGroup
	n := &news{heard: map[string]time.Time{}, sick: map[string]bool{}, stop: func() { cancel(); reading.Wait() }}
	s.b.Cleanup(n.stop)
	caughtUp := make(chan struct{})
	listening := sync.OnceFunc(func() { close(caughtUp) })
	reading.Go(func() {
		defer listening()
		err := incidents.Follow(ctx, s.bus, "", func(event incidents.Event) error {
			n.Lock()
			defer n.Unlock()
			if root := event.Incident.Findings[0].Object; root.Namespace != bystanders {
				n.sick[event.Incident.ID] = true
			} else if n.heard[root.Name].IsZero() {
				n.heard[root.Name] = time.Now()
			}
			return nil
		}, func(uint64) { listening() })
		if ctx.Err() == nil {
			s.b.Error(err)
		}
	})
	<-caughtUp
	return n
}
