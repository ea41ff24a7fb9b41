//go:build bench && linux

package fleet

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/e2e/bench/internal/measure"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/testkit/await"
)

var (
	sizes = flag.String("clusters", "3,100,300", "the sizes of fleet to measure")
	// The default is a whole number of every period: of heartbeats, leases and history.
	idleWindow = flag.Duration("idle", 48*time.Second, "how long to watch the fleet at rest")
)

type fleet struct {
	b             *testing.B
	program, url  string
	nats, workers []*process
	front         *process
	sites         []*site
}

func BenchmarkFleet(b *testing.B) {
	program := testprog.Unstick(b)
	for size := range strings.SplitSeq(*sizes, ",") {
		clusters, err := strconv.Atoi(size)
		must(b, err)
		b.Run("clusters="+size, func(b *testing.B) {
			f := &fleet{b: b, program: program}
			f.start(clusters)
			f.measureIdle()
			f.measureStorage()
			f.measureReads()
			f.measureTakeovers()
			b.ReportMetric(0, "ns/op")
		})
	}
}

func (f *fleet) run(roles string) *process {
	address := measure.FreeAddress(f.b)
	return start(f.b, address, exec.CommandContext(f.b.Context(), f.program, "run", "--role", roles, "--listen", address, "--nats-url", f.url, "--nats-replicas=3"))
}

func (f *fleet) start(clusters int) {
	f.nats, f.url = startNATS(f.b)
	await.Until(f.b, "the streams", func() bool {
		connection, err := bus.Connect(f.b.Context(), bus.Options{URL: f.url, Replicas: 3})
		if err == nil {
			connection.Close()
		}
		return err == nil
	})
	f.front = f.run("actions,console")
	f.front.await("/readyz")
	objects, view := smallCluster(f.b)
	for i := range clusters {
		f.sites = append(f.sites, startSite(f.b, f.url, fmt.Sprintf("site-%04d", i), objects, view))
	}
	began := time.Now()
	f.workers = []*process{f.run("rules"), f.run("rules"), f.run("rules")}
	f.b.ReportMetric(awaitJudged(f.b, f.sites, began), "start-s")
	// The first deliveries and any evening out are not idleness.
	<-time.After(15 * time.Second)
}

// traffic counts what clients send and get. What the servers tell each other is left out.
func traffic(count func(server.Varz) int64) func(*process) float64 {
	return func(p *process) float64 {
		var varz server.Varz
		p.decode("/varz", &varz)
		return float64(count(varz))
	}
}

func (f *fleet) measureIdle() {
	rates := map[string]func() float64{
		"workers-cores": func() float64 { return sum(f.workers, (*process).CPUSeconds) },
		"nats-cores":    func() float64 { return sum(f.nats, (*process).CPUSeconds) },
		"front-cores":   f.front.CPUSeconds,
		"client-msgs/s": func() float64 {
			return sum(f.nats, traffic(func(v server.Varz) int64 { return v.InClientMsgs + v.OutClientMsgs }))
		},
		"client-KiB/s": func() float64 {
			return sum(f.nats, traffic(func(v server.Varz) int64 { return v.InClientBytes + v.OutClientBytes })) / 1024
		},
		"history-B/s": func() float64 {
			streams := f.streams()
			return float64(streams[slices.IndexFunc(streams, func(s server.StreamDetail) bool { return s.Name == bus.HistoryStream })].State.Bytes)
		},
		"writes/s": func() (writes float64) {
			for _, stream := range f.streams() {
				writes += float64(stream.State.LastSeq)
			}
			return writes
		},
	}
	before, began := map[string]float64{}, time.Now()
	for unit, count := range rates {
		before[unit] = count()
	}
	f.b.ReportMetric(medianRate(rates["client-msgs/s"]), "usual-msgs/s")
	for unit, count := range rates {
		f.b.ReportMetric((count()-before[unit])/time.Since(began).Seconds(), unit)
	}
	f.b.ReportMetric(sum(f.workers, (*process).ResidentMiB), "workers-MiB")
	f.b.ReportMetric(sum(f.nats, (*process).ResidentMiB)/3, "nats-MiB/server")
	f.b.ReportMetric(f.front.ResidentMiB(), "front-MiB")
}

// medianRate watches a count through the idle window, one heartbeat at a time. It leaves out
// the search for damage, which reads the header of every stored message from each server in one burst.
func medianRate(count func() float64) float64 {
	const heartbeat = 4 * time.Second
	var rates []float64
	for before := count(); len(rates) == 0 || len(rates) < int(*idleWindow/heartbeat); {
		began := time.Now()
		<-time.After(heartbeat)
		after := count()
		rates, before = append(rates, (after-before)/time.Since(began).Seconds()), after
	}
	slices.Sort(rates)
	return rates[len(rates)/2]
}

func (f *fleet) streams() []server.StreamDetail {
	var jsz server.JSInfo
	f.nats[0].decode("/jsz?streams=true", &jsz)
	return jsz.AccountDetails[0].Streams
}

func (f *fleet) measureStorage() {
	var bytes uint64
	for _, stream := range f.streams() {
		bytes += stream.State.Bytes
	}
	f.b.ReportMetric(float64(bytes)/(1<<20), "streams-MiB")
	f.b.ReportMetric(float64(f.nats[0].diskBytes())/(1<<20), "disk-MiB/server")
	f.b.ReportMetric(sum(f.nats, func(p *process) float64 {
		var jsz server.JSInfo
		p.decode("/jsz", &jsz)
		return float64(jsz.Consumers)
	}), "consumers")
}

func (p *process) diskBytes() (total int64) {
	var jsz server.JSInfo
	p.decode("/jsz", &jsz)
	_ = filepath.Walk(jsz.Config.StoreDir, func(_ string, file os.FileInfo, err error) error {
		if err == nil {
			total += file.Size()
		}
		return nil
	})
	return total
}

func (f *fleet) measureReads() {
	read := func(name string, p *process, path string) (body []byte) {
		began := time.Now()
		if body = p.get(path); body == nil {
			f.b.Errorf("%s failed", path)
		}
		f.b.ReportMetric(time.Since(began).Seconds(), name+"-s")
		return body
	}
	read("console", f.front, "/")
	read("api", f.front, "/api/v1/incidents")
	series := 0
	for _, worker := range f.workers {
		series += strings.Count(string(read("metrics", worker, "/metrics")), "\nunstick_")
	}
	f.b.ReportMetric(float64(series), "series")
}

func (f *fleet) measureTakeovers() {
	cpu := func() float64 { return sum(slices.Concat(f.nats, f.workers[1:]), (*process).CPUSeconds) }
	before := cpu()
	must(f.b, f.workers[0].Cmd.Process.Kill())
	f.b.ReportMetric(awaitJudged(f.b, f.sites, time.Now()), "after-kill-s")
	f.b.ReportMetric(cpu()-before, "after-kill-cpu-s")
	must(f.b, f.workers[1].Cmd.Process.Signal(os.Interrupt))
	f.b.ReportMetric(awaitJudged(f.b, f.sites, time.Now()), "after-stop-s")
	f.b.ReportMetric(f.workers[2].ResidentMiB(), "last-worker-MiB")
}
