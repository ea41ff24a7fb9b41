package collector

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

// BenchmarkFirstList takes generated pods into NATS. The generator and the servers run in this process, and count.
func BenchmarkFirstList(b *testing.B) {
	plain := func(b *testing.B) *bus.Bus { return bustest.New(b) }
	always := func(o *server.Options) { o.SyncAlways = true }
	for _, c := range []struct {
		name    string
		pods    int
		connect func(*testing.B) *bus.Bus
	}{
		{"30000", 30_000, plain},
		{"150000", 150_000, plain},
		{"30000-synced", 30_000, func(b *testing.B) *bus.Bus { return bustest.Start(b, always).Connect() }},
		{"30000-synced-on-three", 30_000, func(b *testing.B) *bus.Bus { return bustest.StartCluster(b, always).Connect() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			api := httptest.NewServer(podGenerator(c.pods))
			defer api.Close()
			for b.Loop() {
				b.StopTimer()
				connection := c.connect(b)
				b.StartTimer()
				firstList(b, api.URL, c.pods, connection)
			}
		})
	}
}

func firstList(b *testing.B, address string, pods int, connection *bus.Bus) {
	c := must(New(b.Context(), Options{Kubernetes: &rest.Config{Host: address}, Cluster: cluster, Needs: schemas.Needs{Kinds: []string{"Pod"}}}))(b)
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx, connection) })
	var peak float64
	await.Until(b, "the collector to be ready", func() bool {
		peak = max(peak, liveHeap())
		return c.Ready()
	})
	runtime.GC()
	holding := liveHeap()
	stop()
	running.Wait()
	runtime.GC()
	b.ReportMetric(peak/(1<<20), "peak-live-MiB")
	b.ReportMetric((holding-liveHeap())/float64(pods), "kept-B/pod")
}

func liveHeap() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func podGenerator(pods int) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		switch {
		case request.URL.Path == "/version":
			_, _ = w.Write([]byte(`{"gitVersion":"v1.34.0"}`))
		case request.URL.Path == "/apis/unstick.dev":
			http.NotFound(w, request)
		case query.Has("watch"):
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			<-request.Context().Done()
		default:
			from, _ := strconv.Atoi(query.Get("continue"))
			limit, _ := strconv.Atoi(query.Get("limit"))
			page := &core.PodList{TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: meta.ListMeta{ResourceVersion: "1"}}
			for i := from; i < min(from+limit, pods); i++ {
				page.Items = append(page.Items, generatedPod(i))
			}
			if from+limit < pods {
				page.Continue = strconv.Itoa(from + limit)
			}
			w.Header().Set("Content-Type", "application/vnd.kubernetes.protobuf")
			_ = protobuf.NewSerializer(nil, nil).Encode(page, w)
		}
	}
}

// generatedPod is about 3 KB of JSON.
func generatedPod(i int) core.Pod {
	pod := newPod(fmt.Sprintf("checkout-7d9f8c6b5d-%06d", i))
	pod.Namespace, pod.UID, pod.ResourceVersion = fmt.Sprint("team-", i%100), types.UID(fmt.Sprintf("%036d", i)), "1"
	for range 30 {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, core.Toleration{Key: "node.kubernetes.io/unreachable", Operator: "Exists", Effect: "NoExecute"})
	}
	return *pod
}
