package heap

import (
	"context"
	"log/slog"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/await"
)

const mib = 1 << 20

func TestHeapGrowsByWhatCollectingCosts(t *testing.T) {
	for name, c := range map[string]struct {
		heap heapSize
		// perSecond is what the last cycle allocated.
		perSecond int64
		want      int
	}{
		"empty":                    {heapSize{}, 0, 100},
		"small":                    {heapSize{live: 20 * mib, scanned: 5 * mib}, 500 * mib, 100},
		"small, at rest":           {heapSize{live: 24 * mib, scanned: 5 * mib}, 0, 50},
		"few pointers":             {heapSize{live: 160 * mib, scanned: 10 * mib}, 500 * mib, 20},
		"few pointers, some churn": {heapSize{live: 150 * mib, scanned: 10 * mib}, 10 * mib, 10},
		"large, no pointers":       {heapSize{live: 4000 * mib}, 5000 * mib, 16},
		"large, half":              {heapSize{live: 4000 * mib, scanned: 2000 * mib}, 5000 * mib, 25},
		"large, all":               {heapSize{live: 4000 * mib, scanned: 4000 * mib}, 5000 * mib, 50},
		"large, all, at rest":      {heapSize{live: 4000 * mib, scanned: 4000 * mib}, 0, 16},
	} {
		if got := c.heap.gcPercent(2*c.perSecond, 2*time.Second); got != c.want {
			t.Errorf("%s: GOGC=%d, want %d", name, got, c.want)
		}
	}
}

func TestHurriedHeapIsNeverCollectedWhileSmall(t *testing.T) {
	for live, want := range map[int64]int{0: 1600, 16 * mib: 300, 32 * mib: 100, 500 * mib: 100} {
		if got := (heapSize{live: live}).hurriedPercent(); got != want {
			t.Errorf("with %d MiB live GOGC=%d, want %d", live/mib, got, want)
		}
	}
}

func TestAHurriedCommandKeepsClearOfItsContainersLimit(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	ended, end := context.WithCancel(t.Context())
	end()
	hurry(ended, 100*mib)
	if limit := debug.SetMemoryLimit(-1); limit != 85*mib {
		t.Errorf("the limit is %d MiB, want 85", limit/mib)
	}
}

func TestSoftLimitYieldsToAHeapThatDoesNotFit(t *testing.T) {
	const container = 1000 * mib
	if limit, fits := (heapSize{live: 300 * mib}).softLimit(container); limit != 850*mib || !fits {
		t.Errorf("with room to spare the limit is %d MiB and fits is %v", limit/mib, fits)
	}
	if limit, fits := (heapSize{live: 840 * mib}).softLimit(container); limit < 940*mib || fits {
		t.Errorf("with no room the limit is %d MiB and fits is %v", limit/mib, fits)
	}
}

func TestPacingLeavesTheUsersSettings(t *testing.T) {
	const chosen = 333
	defer debug.SetGCPercent(debug.SetGCPercent(chosen))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	setting := func(name string) uint64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	pace := func(until func() bool) {
		ctx, stop := context.WithCancel(t.Context())
		var pacing sync.WaitGroup
		defer pacing.Wait()
		defer stop()
		pacing.Go(func() { Pace(ctx, slog.New(slog.DiscardHandler)) })
		await.Until(t, "collections", func() bool { runtime.GC(); return until() })
	}

	t.Setenv("GOGC", "333")
	t.Setenv("GOMEMLIMIT", "off")
	cycles := 0
	pace(func() bool { cycles++; return cycles == 5 })
	if percent, limit := setting("/gc/gogc:percent"), setting("/gc/gomemlimit:bytes"); percent != chosen || limit != math.MaxInt64 {
		t.Errorf("GOGC became %d and GOMEMLIMIT %d", percent, limit)
	}
	t.Setenv("GOGC", "")
	pace(func() bool { return setting("/gc/gogc:percent") <= 100 })
}
