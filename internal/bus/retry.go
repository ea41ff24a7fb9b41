package bus

import (
	"context"
	"errors"
	"time"
)

const longestWaitForRoom = time.Minute

// Retry runs work again and again, a second apart, until the context ends. It logs a failure unless it repeats the last.
func (b *Bus) Retry(ctx context.Context, name string, work func(context.Context) error) {
	var lastFailure string
	pause := retryLeadIn
	for {
		err := work(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			lastFailure = ""
		case err.Error() != lastFailure:
			lastFailure = err.Error()
			if errors.Is(err, errNotCreated) {
				// Roles start in any order.
				b.log.Info("waiting for a stream", "work", name, "reason", err)
			} else {
				b.log.Warn("interrupted; starting again", "work", name, "error", WithCure(err))
			}
		}
		// Room does not come soon, and each new start can list a whole cluster.
		if pause = min(2*pause, longestWaitForRoom); !IsFull(err) {
			pause = retryLeadIn
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
