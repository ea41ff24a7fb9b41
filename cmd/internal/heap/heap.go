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

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// leastHeadroom is the garbage that may gather before a collection is worth its fixed costs.
	leastHeadroom = 64 << 20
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
}

// gcPercent lets the heap grow by its scanned part, where Go's default is by all of it. Most of this heap
// is packed objects and NATS's buffers, which cost nothing to mark. At any size, the work of collecting
// for each byte allocated is then no more than the default's on a heap of pointers.
func (h heapSize) gcPercent() int {
	headroom := max(h.scanned, h.live/5, leastHeadroom)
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
	ownPercent, container := os.Getenv("GOGC") == "", containerLimit()
	warned := false
	for awaitGC(ctx) {
		heap := readHeapSize()
		if ownPercent {
			debug.SetGCPercent(heap.gcPercent())
		}
		if container == 0 {
			continue
		}
		limit, fits := heap.softLimit(container)
		debug.SetMemoryLimit(limit)
		if !fits && !warned {
			warned = true
			log.Warn("memory is nearly used up; raise the container's limit", "liveMiB", heap.live>>20, "limitMiB", container>>20)
		}
	}
}

// Hurry is for a command that soon ends, and would otherwise collect a dozen times while its heap grows from nothing.
// It puts the first collection off until there is much to collect.
func Hurry() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(100 * hurriedHeap / leastHeap)
	go func() {
		awaitGC(context.Background())
		debug.SetGCPercent(usual)
	}()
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
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	return heapSize{live: int64(samples[0].Value.Uint64()), scanned: int64(samples[1].Value.Uint64())}
}
