package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/schemas"
)

const listsAtOnce = 4

// Snapshot lists every kind once. each gets the trimmed objects, and must copy
// what it keeps; progress, if set, gets a kind's count so far after every page. No two
// calls of either overlap. Kinds that are forbidden or not served are in the
// view with their reason. So are optional kinds and Events that cannot be read. Any other failure is an error.
func (c *Collector) Snapshot(ctx context.Context, each func(object []byte) error, progress func(kind string, objects int)) (schemas.View, error) {
	var mu sync.Mutex
	var stopped error // what each returned
	give := func(object []byte) error {
		mu.Lock()
		defer mu.Unlock()
		if stopped == nil {
			stopped = each(object)
		}
		return stopped
	}
	report := func(kind string, objects int) {
		mu.Lock()
		defer mu.Unlock()
		if progress != nil {
			progress(kind, objects)
		}
	}
	view, readings := c.planOnce(ctx)
	allowance := newAllowance(c.options.limits)
	listing, stop := context.WithCancel(ctx)
	defer stop()
	group, required := errgroup.WithContext(listing)
	group.SetLimit(listsAtOnce)
	group.Go(func() error { return c.checkStorage(required) })
	var optional sync.WaitGroup
	for i, how := range readings {
		list := func(ctx context.Context) (err error) {
			view.Kinds[i], err = c.listOnce(ctx, how, allowance, give, report)
			return err
		}
		if !how.optional {
			group.Go(func() error { return list(required) })
			continue
		}
		optional.Go(func() {
			defer allowance.enter(listing)()
			_ = list(listing) // Its failure is in its view.
		})
	}
	err := group.Wait()
	if err != nil {
		stop()
	}
	optional.Wait()
	err = cmp.Or(err, ctx.Err())
	if err = cmp.Or(stopped, err); err != nil {
		return schemas.View{}, err
	}
	return view, nil
}

// planOnce gives a view with room for each kind that is to be read.
func (c *Collector) planOnce(ctx context.Context) (schemas.View, []reading) {
	view, needs := c.emptyView(), c.needs()
	var served kube.Served
	served, view.Discovery = c.discover(ctx, needs, nil)
	readings := plan(needs, served, nil)
	view.Kinds, view.Projection = make([]schemas.KindView, len(readings)), &needs.Projection
	return view, readings
}

func (c *Collector) listOnce(ctx context.Context, how reading, shared *allowance, each func([]byte) error, report func(string, int)) (schemas.KindView, error) {
	name := how.kind
	view := schemas.KindView{Kind: name, State: schemas.KindCurrent, Namespaces: c.client.Namespaces(name), Optional: how.optional}
	count := 0
	give := func(object []byte) error {
		count++
		return each(object)
	}
	resource, err := c.find(ctx, how, shared)
	if err == nil {
		view.Namespaces = resource.Namespaces
		_, err = resource.List(ctx, give, func() { report(name, count) })
	}
	refusal, refused := errors.AsType[*kube.Refusal](err)
	switch {
	case err == nil:
		return view, nil
	case how.optional && refused:
		shared.release(name)
	case how.optional:
		view.State, view.Reason = schemas.KindStale, kube.Brief(err)
		return view, nil
	case !refused && name == "Event" && ctx.Err() == nil:
		view.State, view.Reason = schemas.KindStale, c.client.Explain(err).Error()
		return view, nil
	case !refused:
		return view, fmt.Errorf("listing %s: %w", name, c.client.Explain(err))
	case count > 0:
		return view, fmt.Errorf("listing %s broke off: %w", name, err)
	case name == "Namespace":
		if found, err := c.client.GetNamespace(ctx, give); found || err != nil {
			return view, err
		}
	}
	view.State, view.Reason, view.OverLimit = refusal.State, refusal.Reason, refusal.OverLimit
	return view, nil
}
