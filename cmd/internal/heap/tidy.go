package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// Collections that come within burstGap of each other are a burst of work, such as a first list. It is over after quietGap without one.
	burstGap = time.Second
	quietGap = 5 * time.Second
)

// Tidy gives memory back after each burst of work, until the context ends. The runtime would size
// the heap by what the burst had in use until the next collection, which in a quiet process is minutes away.
func Tidy(ctx context.Context) {
	afterBursts(ctx, awaitGC, func() {
		// It takes two collections to empty a sync.Pool.
		runtime.GC()
		debug.FreeOSMemory()
	})
}

func afterBursts(ctx context.Context, collected func(context.Context) bool, tidy func()) {
	within := func(gap time.Duration) bool {
		waiting, cancel := context.WithTimeout(ctx, gap)
		defer cancel()
		return collected(waiting)
	}
	for collected(ctx) {
		if !within(burstGap) {
			continue
		}
		for within(quietGap) {
		}
		if ctx.Err() == nil {
			tidy()
		}
	}
}
