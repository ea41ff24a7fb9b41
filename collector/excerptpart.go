package collector

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/schemas"
)

const retryPart = time.Second

// part is one selection. What it has can be trusted while trouble is nil.
type part struct {
	objects map[objectName][]byte
	// troubleThen is the trouble that it had when Each last gave its objects.
	trouble, troubleThen error
	stop                 func()
	// watched says that the server has once accepted its watch. It belongs to the goroutine that watches.
	watched bool
}

type objectName struct{ namespace, name string }

// open returns once a part has been listed, or could not be.
func (x *Excerpt) open(ctx context.Context, s selection.Selection, how reading) {
	p := &part{stop: func() {}}
	resource, from := x.list(ctx, s, how, p)
	if refusalIn(p.trouble) != nil && s.Kind == kinds.Definition {
		p.objects = x.outline(ctx, s.Name)
	} else if x.following != nil && refusalIn(p.trouble) == nil {
		var watching context.Context
		watching, p.stop = context.WithCancel(x.following)
		go x.watch(watching, s, how, p, resource, from)
	}
	x.update(func() { x.parts[s] = p })
}

// outline stands in for a definition, which few may read. Without it, an object that no controller has answered would pass for one that needs none.
func (x *Excerpt) outline(ctx context.Context, definition string) map[objectName][]byte {
	var listed selection.Selection
	x.guard.Lock()
	for s := range x.parts {
		if x.read(s) && x.served[s.Kind].DefinitionName() == definition {
			listed = s
		}
	}
	x.guard.Unlock()
	if kinds.NativeGroup(kinds.Split(listed.Kind).Group) {
		return nil
	}
	object, err := x.client.Outline(ctx, listed.Kind, x.served[listed.Kind], listed.Namespace)
	if err != nil {
		return nil
	}
	return map[objectName][]byte{{name: definition}: object}
}

func (x *Excerpt) update(change func()) {
	x.guard.Lock()
	defer x.guard.Unlock()
	change()
	bus.Wake(x.changed)
}

// list gives a nil resource if it fails.
func (x *Excerpt) list(ctx context.Context, s selection.Selection, how reading, p *part) (*kube.Resource, kube.Position) {
	objects := map[objectName][]byte{}
	var end kube.Position
	resource, err := x.find(ctx, how, newAllowance(x.options.limits))
	if err == nil {
		resource.Keep(s)
		end, err = resource.List(ctx, func(object []byte) error { return keepIn(objects, object) }, func() {})
	}
	err = x.doubt(ctx, how, p, err)
	x.update(func() {
		// The objects of a kind that is no longer served are known to be gone.
		if p.trouble = err; err == nil || unserved(err) {
			p.objects = objects
		}
	})
	if err != nil {
		return nil, end
	}
	return resource, end
}

func unserved(err error) bool {
	return refusalIn(err) != nil && refusalIn(err).State == schemas.KindNotServed
}

// doubt takes for a passing failure what may only look like a refusal.
func (x *Excerpt) doubt(ctx context.Context, how reading, p *part, err error) error {
	switch refusal := refusalIn(err); {
	case unserved(err) && (how.offer != kube.Offer{} || !kinds.Custom(how.kind)):
		// Its objects would count as deleted.
		return cmp.Or(x.client.Lacks(ctx, how.kind), err)
	case refusal != nil && !unserved(err) && !refusal.OverLimit && p.watched:
		return apierrors.NewServiceUnavailable("you are not allowed to read " + how.kind + " objects any more, as happens while a server starts")
	}
	return err
}

func keepIn(objects map[objectName][]byte, object []byte) error {
	namespace, name, err := kube.NameOf(object)
	objects[objectName{namespace, name}] = slices.Clone(object) // The reader uses its buffer again.
	return err
}

func (x *Excerpt) watch(ctx context.Context, s selection.Selection, how reading, p *part, resource *kube.Resource, from kube.Position) {
	for {
		if resource != nil {
			err := resource.Watch(ctx, from, kube.Changes{
				Opened: func() error {
					p.watched = true
					return nil
				},
				Put: func(object []byte) (err error) {
					x.update(func() { err = keepIn(p.objects, object) })
					return err
				},
				Deleted: func(namespace, name, _ string) error {
					x.update(func() { delete(p.objects, objectName{namespace, name}) })
					return nil
				},
			})
			err = cmp.Or(x.doubt(ctx, how, p, err), ctx.Err())
			x.update(func() { p.trouble = err })
		}
		select {
		case <-ctx.Done():
			return
		case <-x.options.Clock.After(retryPart):
		}
		resource, from = x.list(ctx, s, how, p)
	}
}
