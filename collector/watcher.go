package collector

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// A watch that lasted this long starts the waits between retries afresh.
	steadyAfter = time.Minute
	// patience is how long the other kinds wait at the start for one that keeps failing.
	patience = 30 * time.Second
	// errorPatience is that for a kind which answers 500. A server that is only starting says 429 or 503.
	errorPatience = 3 * time.Second
	// refusalGrace is how long a kind that was in view stays stale once it is refused. A server that is
	// starting and a role that is being replaced both refuse for a moment, and that must close no incident.
	refusalGrace = 5 * time.Minute
)

var (
	retries = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: math.MaxInt, Cap: 15 * time.Second}
	// There may be hundreds of optional kinds that are forbidden for good.
	optionalRetries = wait.Backoff{Duration: time.Second, Factor: 4, Jitter: 0.2, Steps: math.MaxInt, Cap: 2 * time.Minute}
)

// watcher follows one kind. It need not handle a failure of the bus: that ends its tenure.
type watcher struct {
	*tenure
	reading reading
	view    schemas.KindView
	// Each of these is zero unless it holds now. A kind counts as failing until its watch opens.
	currentSince, failingSince, refusedSince time.Time
	wasCurrent                               bool
	// stalled holds from a watch that stalled until a new one has delivered.
	stalled bool
}

func (t *tenure) startWatcher(ctx context.Context, how reading) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer t.setFound(how.kind, nil)
		defer t.allowance.release(how.kind)
		(&watcher{tenure: t, reading: how, view: t.unlisted(how)}).run(ctx)
	}()
	return func() {
		cancel()
		<-stopped
	}
}

func (w *watcher) run(ctx context.Context) {
	fresh := retries
	if w.reading.optional {
		select {
		case <-ctx.Done():
			return
		case <-w.optionalMayStart:
			fresh = optionalRetries
		}
	}
	for backoff := fresh; ; {
		if w.failingSince.IsZero() {
			// An attempt that hangs has been failing since it began.
			w.failingSince = w.options.Clock.Now()
		}
		err := w.follow(ctx)
		if ctx.Err() != nil {
			return
		}
		if !w.currentSince.IsZero() && w.options.Clock.Since(w.currentSince) >= steadyAfter {
			backoff = fresh
		}
		// A doubt is no failure, and earns no wait.
		if errors.Is(err, kube.ErrWatchDoubted) {
			if w.currentSince = (time.Time{}); w.show(schemas.KindStale, schemas.BeingListed, false) != nil {
				return
			}
			continue
		}
		if w.report(err) != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-w.options.Clock.After(backoff.Step()):
		}
	}
}

// follow lists and then watches, for as long as it can.
func (w *watcher) follow(ctx context.Context) error {
	name := w.view.Kind
	resource, err := w.find(ctx, w.reading, w.allowance)
	if err != nil {
		return err
	}
	w.view.Namespaces = resource.Namespaces
	leave := func() {}
	if w.reading.optional {
		leave = w.allowance.enter(ctx)
		defer leave()
	}
	if err := resource.CanWatch(ctx); err != nil {
		return err
	}
	if !w.reading.optional {
		w.setFound(name, resource)
	}
	if w.stalled {
		// A list would be current only for a moment.
		if err := resource.ProveWatch(ctx); err != nil {
			return err
		}
		// Others may have stalled too and not know it yet. A fresh list beside them would show pods on nodes that seem gone.
		// Hundreds of optional kinds recover one by one, and must not each have the quiet ones listed again.
		if !w.reading.optional {
			if err := w.client.RenewWatches(ctx); err != nil {
				return err
			}
		}
		w.stalled = false
	}
	mark := w.publisher.Mark()
	end, err := resource.List(ctx, w.putListed, func() {})
	if leave(); err != nil {
		return err
	}
	if err := w.publisher.Sweep(name, mark, end.Version); err != nil {
		return err
	}
	return resource.Watch(ctx, end, kube.Changes{
		Opened: w.opened,
		Put:    w.publisher.Put,
		Deleted: func(namespace, object, version string) error {
			return w.publisher.Delete(name, namespace, object, version)
		},
	})
}

// putListed makes a kind that was refused stale before its first object goes out.
func (w *watcher) putListed(object []byte) error {
	if w.view.State != schemas.KindStale {
		if err := w.show(schemas.KindStale, schemas.BeingListed, false); err != nil {
			return err
		}
	}
	return w.publisher.Put(object)
}

func (w *watcher) opened() error {
	if w.currentSince.IsZero() {
		w.currentSince, w.failingSince, w.refusedSince, w.wasCurrent = w.options.Clock.Now(), time.Time{}, time.Time{}, true
		w.logOnce(w.view.Kind, schemas.KindCurrent, "")
	}
	return w.show(schemas.KindCurrent, "", true)
}

func (w *watcher) report(err error) error {
	now := w.options.Clock.Now()
	w.currentSince = time.Time{}
	if refusal, refused := errors.AsType[*kube.Refusal](err); refused {
		return w.refused(refusal, now)
	}
	if w.failingSince.IsZero() {
		w.failingSince = now
	}
	w.stalled = w.stalled || errors.Is(err, kube.ErrWatchStalled)
	limit := patience
	if apierrors.IsInternalError(err) {
		limit = errorPatience
	}
	lasting := now.Sub(w.failingSince) >= limit
	// In an outage, hundreds of optional kinds would each say what the required ones do.
	if (lasting || w.stalled) && (!w.reading.optional || apierrors.IsInternalError(err)) {
		w.logOnce(w.view.Kind, schemas.KindStale, kube.Brief(err))
	}
	return w.show(schemas.KindStale, kube.Brief(err), lasting)
}

func (w *watcher) refused(refusal *kube.Refusal, now time.Time) error {
	w.setFound(w.view.Kind, nil)
	w.failingSince = time.Time{}
	if w.refusedSince.IsZero() {
		w.refusedSince = now
	}
	if !w.reading.optional || refusal.OverLimit {
		w.logOnce(w.view.Kind, refusal.State, refusal.Reason)
	}
	w.allowance.release(w.view.Kind)
	w.view.OverLimit = refusal.OverLimit
	held := slices.Contains(w.publisher.Kinds(), w.view.Kind)
	wasInView := held || w.wasCurrent && refusal.State == schemas.KindForbidden
	if wasInView && !refusal.OverLimit && now.Sub(w.refusedSince) < refusalGrace {
		return w.show(schemas.KindStale, refusal.Reason, true)
	}
	if err := w.show(refusal.State, refusal.Reason, true); err != nil || !held {
		return err
	}
	// News of an optional kind waits to be gathered, and deletions ahead of it would look like recoveries.
	if err := w.board.Flush(); err != nil {
		return err
	}
	return w.publisher.Drop(w.view.Kind)
}

func (w *watcher) show(state schemas.KindState, reason string, settled bool) error {
	w.view.State, w.view.Reason = state, reason
	w.view.OverLimit = w.view.OverLimit && state == schemas.KindForbidden
	return w.board.Set(w.view, settled)
}

// logOnce logs a kind's trouble when it begins and when it ends.
func (c *Collector) logOnce(kind string, state schemas.KindState, reason string) {
	c.mu.Lock()
	before, known := c.logged[kind]
	c.logged[kind] = state
	c.mu.Unlock()
	switch {
	case state == before:
	case state != schemas.KindCurrent:
		c.options.Log.Warn("cannot read a kind; carrying on with the rest", "kind", kind, "reason", reason)
	case known:
		c.options.Log.Info("a kind can be read now", "kind", kind)
	}
}
