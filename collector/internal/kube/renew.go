package kube

import (
	"context"
	"errors"
	"maps"
	"sync"
)

var errRenew = errors.New("the watch is to be renewed")

// renewals holds the means to end each open watch, by a channel that is closed once another has taken its place.
type renewals struct {
	mu   sync.Mutex
	open map[chan struct{}]context.CancelCauseFunc
}

// begin gives the context of one watch. Call replaced when the next has opened, or none will.
func (r *renewals) begin(ctx context.Context) (_ context.Context, replaced func()) {
	ctx, end := context.WithCancelCause(ctx)
	done := make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		r.open = map[chan struct{}]context.CancelCauseFunc{}
	}
	r.open[done] = end
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, done)
		end(nil)
		close(done)
	}
}

// end ends the open watches, and gives them.
func (r *renewals) end(cause error) map[chan struct{}]context.CancelCauseFunc {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, end := range r.open {
		end(cause)
	}
	return maps.Clone(r.open)
}

// RenewWatches makes every watch that has delivered lately start anew from where it is, and the others fail. It waits until each has.
func (c *Client) RenewWatches(ctx context.Context) error {
	for done := range c.renewals.end(errRenew) {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
