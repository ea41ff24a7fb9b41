package kube

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// openTimeout is how long a server may take to accept a watch.
const openTimeout = 10 * time.Second

// brokenStream marks the 500 that client-go makes up when a watch breaks off.
const brokenStream = "ClientWatchDecoding"

var (
	// errWatchEnded means that a watch expired or broke off, as watches do now and then.
	errWatchEnded = errors.New("its watch expired or broke off")
	// ErrWatchStalled means that a watch stayed open and did not deliver what it had to.
	ErrWatchStalled = errors.New("its watch is open but delivers nothing; check any proxy or load balancer in front of the API server")
	// ErrWatchDoubted means that a watch was silent when another was found stalled, or when a read showed a change. Its kind may well be healthy.
	ErrWatchDoubted = errors.New("its watch may have fallen behind")
	errWatchHangs   = errors.New("the API server does not answer its watch")
)

// Changes receives what a watch sees. An error ends the watch.
type Changes struct {
	// Opened is called when the server accepts the watch, and each renewal of it.
	Opened  func() error
	Put     func(trimmed []byte) error
	Deleted func(namespace, name, version string) error
}

// CanWatch finds out whether a watch is forbidden, before the cost of a list.
func (r *Resource) CanWatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(r.client.quiet(ctx), openTimeout)
	defer cancel()
	// Any version will do. For the latest, a server may keep the request waiting for seconds.
	opened, err := r.watch(ctx, meta.ListOptions{FieldSelector: r.nothing(), ResourceVersion: "0"})
	if err == nil {
		opened.Stop()
	} else if apierrors.IsForbidden(err) {
		return r.refusal(err)
	}
	return nil
}

// Watch passes on every change after a list, and returns as soon as it can no longer follow.
//
// Bookmarks cannot show that a watch is alive. They come from the server's watch cache, which Events do
// not have, and only when its version has moved. But every server ends a watch at its timeout, and that
// end travels behind the data. So each watch is short, and one that outlives its timeout has stalled.
// One that carried nothing at all is checked against a read.
func (r *Resource) Watch(ctx context.Context, from Position, changes Changes) error {
	f := &feed{Resource: r, at: from, changes: changes, heard: time.Now(), delivered: time.Now()}
	// ended are the watches whose successor has yet to open.
	var ended []func()
	replace := func() {
		for _, replaced := range ended {
			replaced()
		}
		ended = nil
	}
	defer replace()
	opened := func() error {
		replace()
		return changes.Opened()
	}
	for caughtUp := false; ; {
		began := time.Now()
		one, replaced := r.client.renewals.begin(ctx)
		err := r.stream(one, meta.ListOptions{
			FieldSelector: r.selector, ResourceVersion: f.at.Version, AllowWatchBookmarks: true,
		}, r.renewal(), f.owed, opened, f.take)
		ended = append(ended, replaced)
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		switch {
		case errors.Is(err, errRenew):
			// A silent one may have stalled too. What it missed would be played back, and the rules would take each past state for the present.
			if time.Since(f.delivered) >= r.client.Timing.Grace {
				return ErrWatchDoubted
			}
		case expired && !caughtUp:
			// With no bookmarks, a quiet kind falls behind etcd's compaction although it has missed nothing.
			if found, err := f.compare(ctx, true); err != nil || found != same {
				return errWatchEnded
			}
		case expired, err == nil && f.heard.Before(began) && time.Since(began) < min(time.Second, r.client.Timing.Renewal/2):
			return errWatchEnded
		case err != nil:
			return err
		case time.Since(f.heard) > r.renewal()*2/3:
			found, err := f.compare(one, false)
			if errors.Is(context.Cause(one), errRenew) {
				return ErrWatchDoubted
			} else if err != nil {
				return err
			}
			// The change may be a moment old, so the next watch gets its chance.
			f.owed = found == changed
		}
		caughtUp = expired
	}
}

// feed is how far a kind has been followed.
type feed struct {
	*Resource
	at      Position
	changes Changes
	// heard is when the last event or read came, and delivered when the list or the last event did.
	heard, delivered time.Time
	// owed means that a read has shown a change which no watch has delivered.
	owed bool
}

func (f *feed) take(event watch.Event) error {
	// This watch delivers, but what it has first is what the last one lost.
	if f.owed {
		return ErrWatchDoubted
	}
	metadata, err := apimeta.Accessor(event.Object)
	if err != nil {
		return err
	}
	f.at.Version, f.heard = cmp.Or(metadata.GetResourceVersion(), f.at.Version), time.Now()
	f.delivered = f.heard
	switch event.Type {
	case watch.Added:
		f.at.objects++
		if err := f.admit(f.at.objects); err != nil {
			return err
		}
		fallthrough
	case watch.Modified:
		return f.give(event.Object, f.changes.Put)
	case watch.Deleted:
		f.at.objects--
		return f.changes.Deleted(metadata.GetNamespace(), metadata.GetName(), metadata.GetResourceVersion())
	}
	return nil
}

// stream runs one watch to its end. If an event is owed, it must come at once.
func (r *Resource) stream(ctx context.Context, options meta.ListOptions, lasts time.Duration, owed bool, opened func() error, take func(watch.Event) error) error {
	ctx, stop := context.WithCancelCause(r.client.quiet(ctx))
	defer stop(nil)
	options.TimeoutSeconds = new(int64(lasts / time.Second))
	hangs := time.AfterFunc(openTimeout, func() { stop(errWatchHangs) })
	events, err := r.watch(ctx, options)
	if hangs.Stop(); err != nil {
		return cmp.Or(context.Cause(ctx), r.refusal(err))
	}
	defer events.Stop()
	ends, grace := time.Now().Add(lasts), r.client.Timing.Grace
	if err := opened(); err != nil {
		return err
	}
	overdue := time.NewTimer(0)
	defer overdue.Stop()
	for {
		// The wait starts anew with each event, so that a backlog is not taken for a stall.
		if owed {
			overdue.Reset(grace)
		} else {
			overdue.Reset(max(time.Until(ends), 0) + grace)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-overdue.C:
			return ErrWatchStalled
		case event, open := <-events.ResultChan():
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case !open && owed:
				return ErrWatchStalled
			case !open:
				return nil
			case event.Type == watch.Error:
				if err := apierrors.FromObject(event.Object); !apierrors.HasStatusCause(err, brokenStream) {
					return r.refusal(err)
				}
				return errWatchEnded
			}
			if err := take(event); err != nil {
				return err
			}
		}
	}
}
