// Package heap paces the garbage collector by the heap's size and the container's limit.
package heap

import (
	"context"
	"log/slog"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// leastHeadroom is the garbage that may gather before a collection is worth its fixed costs, and busyHeadroom that while it gathers fast.
	leastHeadroom, busyHeadroom = 12 << 20, 32 << 20
	// collectEvery is how often collecting is cheap enough for memory to matter more.
	collectEvery = 1500 * time.Millisecond
	// leastHeap is where Go first collects at GOGC=100, and hurriedHeap where it does after Hurry.
	leastHeap, hurriedHeap = 4 << 20, 64 << 20
	// runtimeOverhead is for stacks and the runtime's own tables, which count against a limit.
	runtimeOverhead = 24 << 20
)

// heapSize is what a collection found in use, in bytes.
type heapSize struct {
	live int64
	// scanned is the part that holds pointers, which is what a collection takes time over.
	scanned int64
	// allocated is all that the process has ever allocated.
	allocated int64
}

// gcPercent lets the heap grow by the garbage of collectEvery, at the rate of the last cycle. However fast that comes, it grows by
// only half its scanned part, where Go's default is all of it. Most of this heap is packed objects, which cost nothing to mark.
func (h heapSize) gcPercent(allocated int64, in time.Duration) int {
	gathers := int64(float64(allocated) * collectEvery.Seconds() / max(in, time.Millisecond).Seconds())
	headroom := min(max(gathers, h.scanned/6, h.live/16, leastHeadroom), max(h.scanned/2, h.live/6, busyHeadroom))
	return int(min(100, headroom*100/max(h.live, 1)))
}

// softLimit keeps clear of a container's limit. It yields to a heap that does not fit, since
// collecting without pause would free nothing and stall the work.
func (h heapSize) softLimit(container int64) (limit int64, fits bool) {
	limit, needed := container/100*85, h.live+h.live/6+runtimeOverhead
	return max(limit, needed), needed <= limit
}

// Pace adjusts the garbage collector after each cycle, until the context ends. It leaves GOGC and GOMEMLIMIT to a user who sets them.
func Pace(ctx context.Context, log *slog.Logger) {
	container, warned := containerLimit(), false
	for before, began := readHeapSize(), time.Now(); awaitGC(ctx); {
		heap := readHeapSize()
		fits := heap.adjust(heap.gcPercent(heap.allocated-before.allocated, time.Since(began)), container)
		if before, began = heap, time.Now(); !fits && !warned {
			warned = true
			log.Warn("memory is nearly used up; raise the container's limit", "liveMiB", heap.live>>20, "limitMiB", container>>20)
		}
	}
}

// Hurry is for a command that soon ends, and would otherwise collect again and again while its heap is small.
// It puts each collection off until there is much to collect, or the container's limit is near.
func Hurry() { hurry(context.Background(), containerLimit()) }

func hurry(ctx context.Context, container int64) {
	heapSize{}.adjust(heapSize{}.hurriedPercent(), container)
	go func() {
		for awaitGC(ctx) {
			heap := readHeapSize()
			heap.adjust(heap.hurriedPercent(), container)
		}
	}()
}

// adjust sets GOGC unless the user has, and a memory limit if the container has one.
func (h heapSize) adjust(percent int, container int64) (fits bool) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
	if container == 0 {
		return true
	}
	limit, fits := h.softLimit(container)
	debug.SetMemoryLimit(limit)
	return fits
}

// hurriedPercent lets the heap reach hurriedHeap, or else double as by default.
func (h heapSize) hurriedPercent() int {
	if h.live <= leastHeap {
		return 100 * hurriedHeap / leastHeap
	}
	return int(max(100, (hurriedHeap-h.live)*100/h.live))
}

// containerLimit is 0 if there is none, or if the user has set GOMEMLIMIT.
func containerLimit() int64 {
	if os.Getenv("GOMEMLIMIT") != "" {
		return 0
	}
	limit, err := memlimit.FromCgroup()
	if err != nil || limit > math.MaxInt64 {
		return 0
	}
	return int64(limit)
}

// awaitGC returns false if the context ends before the next collection does.
func awaitGC(ctx context.Context) bool {
	collected := make(chan struct{})
	// A pointer is never batched with other small values, which could keep it alive.
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	select {
	case <-collected:
		return true
	case <-ctx.Done():
		return false
	}
}

func readHeapSize() heapSize {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return heapSize{live: int64(samples[0].Value.Uint64()), scanned: int64(samples[1].Value.Uint64()), allocated: int64(samples[2].Value.Uint64())}
}
