package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	partsAtOnce = 16
	retryPart   = time.Second
)

// These mark a server that does not answer, and a kind that it does not have.
var (
	ErrUnreachable = kube.ErrUnreachable
	ErrNoKind      = kube.ErrNoKind
)

// Excerpt is the parts of a cluster that have been asked for. Its methods are for one goroutine.
type Excerpt struct {
	*Collector
	// home is the namespace to fall back on, for someone who may read no more than that.
	home   string
	served kube.Served
	search schemas.KindView
	// following is set once the parts are to be kept up to date, and ends that.
	following context.Context //nolint:containedctx // The watches outlast the calls that start them.
	changed   chan struct{}

	guard sync.Mutex
	parts map[selection.Selection]*part
}

// part is one selection. What it has can be trusted while trouble is nil.
type part struct {
	objects map[objectName][]byte
	trouble error
	stop    func()
}

type objectName struct{ namespace, name string }

// Excerpt finds the kinds that are served, and reads nothing yet.
func (c *Collector) Excerpt(ctx context.Context, home string) *Excerpt {
	x := &Excerpt{Collector: c, home: home, changed: make(chan struct{}, 1), parts: map[selection.Selection]*part{}}
	x.served, x.search = c.discover(ctx, schemas.Needs{Kinds: []string{selection.AnyKind}}, nil)
	return x
}

// Follow has every part that is added from now on watched, until the context ends. The channel tells of changes.
func (x *Excerpt) Follow(ctx context.Context) <-chan struct{} {
	x.following = ctx
	return x.changed
}

// Resolve gives a selection with its kind as rules name it, from any of kubectl's spellings.
func (x *Excerpt) Resolve(written selection.Selection) (selection.Selection, error) {
	name, namespaced, err := x.served.Resolve(written.Kind)
	if err != nil && x.search.State != schemas.KindCurrent {
		err = fmt.Errorf("cannot tell which kind %q is: %s", written.Kind, x.search.Reason)
	}
	if written.Kind = name; !namespaced {
		written.Namespace = ""
	}
	return written, err
}

// Kinds gives a word for each kind that can be asked about.
func (x *Excerpt) Kinds() []string { return x.served.Words() }

// Add reads the selections that it does not have yet, and reports whether there were any.
func (x *Excerpt) Add(ctx context.Context, wanted []selection.Selection) (grew bool) {
	readings := x.readings()
	x.guard.Lock()
	wanted = slices.DeleteFunc(x.spellOut(wanted, readings), x.has)
	if len(wanted) > 0 {
		// Those that came a few at a time count too.
		wanted = slices.DeleteFunc(selection.Coalesce(slices.AppendSeq(wanted, maps.Keys(x.parts)), x.refused), x.has)
	}
	x.guard.Unlock()
	var listing sync.WaitGroup
	turns := make(chan struct{}, partsAtOnce)
	for _, s := range wanted {
		turns <- struct{}{}
		listing.Go(func() {
			defer func() { <-turns }()
			x.open(ctx, s, readings[s.Kind])
		})
	}
	listing.Wait()
	x.guard.Lock()
	defer x.guard.Unlock()
	for s, p := range x.parts {
		if slices.ContainsFunc(s.Wider(), x.read) {
			p.stop()
			delete(x.parts, s)
		}
	}
	return len(wanted) > 0
}

func (x *Excerpt) readings() map[string]reading {
	readings := map[string]reading{}
	for _, how := range plan(x.needs(), x.served, nil) {
		how.offer = x.served[how.kind]
		readings[how.kind] = how
	}
	return readings
}

// spellOut gives selections as the server takes them, and leaves out those of kinds that are not read.
func (x *Excerpt) spellOut(wanted []selection.Selection, readings map[string]reading) (all []selection.Selection) {
	for _, s := range wanted {
		if s.Kind == selection.AnyKind {
			for kind, how := range readings {
				// Something that has no namespace hardly ever owns a pod, and there may be 150,000.
				if kind != "Event" && (s.Namespace == "" && kind != "Pod" || s.Namespace != "" && how.offer.Namespaced()) {
					all = append(all, selection.Selection{Kind: kind, Namespace: s.Namespace})
				}
			}
			continue
		}
		how, isRead := readings[s.Kind]
		namespaced := how.offer.Namespaced()
		if builtin, known := kinds.Builtin(s.Kind); known {
			namespaced = builtin.Namespaced
		}
		if s.Defines != "" {
			s.Name, s.Defines = x.served[s.Defines].DefinitionName(), ""
		}
		if !namespaced {
			s.Namespace = ""
		}
		if isRead && (!namespaced || s.Namespace != "" || s.Name == "") {
			all = append(all, s)
		}
		if namespaced && s.Namespace == "" && x.home != "" && x.refused(s) {
			s.Namespace = x.home
			all = append(all, s)
		}
	}
	return all
}

func (x *Excerpt) has(s selection.Selection) bool {
	return x.parts[s] != nil || slices.ContainsFunc(s.Wider(), func(wide selection.Selection) bool { return x.parts[wide] != nil && !x.refused(wide) })
}

func (x *Excerpt) read(s selection.Selection) bool {
	return x.parts[s] != nil && x.parts[s].trouble == nil
}

func (x *Excerpt) refused(s selection.Selection) bool {
	return x.parts[s] != nil && refusalIn(x.parts[s].trouble) != nil
}

func refusalIn(err error) *kube.Refusal {
	refusal, _ := errors.AsType[*kube.Refusal](err)
	return refusal
}

// open returns once a part has been listed, or could not be.
func (x *Excerpt) open(ctx context.Context, s selection.Selection, how reading) {
	p := &part{stop: func() {}}
	resource, from := x.list(ctx, s, how, p)
	if x.following != nil && refusalIn(p.trouble) == nil {
		var watching context.Context
		watching, p.stop = context.WithCancel(x.following)
		go x.watch(watching, s, how, p, resource, from)
	}
	x.update(func() { x.parts[s] = p })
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
	x.update(func() {
		// The objects of a kind that is no longer served are known to be gone.
		if p.trouble = err; err == nil || refusalIn(err) != nil && refusalIn(err).State == schemas.KindNotServed {
			p.objects = objects
		}
	})
	if err != nil {
		return nil, end
	}
	return resource, end
}

func keepIn(objects map[objectName][]byte, object []byte) error {
	namespace, name, err := kube.NameOf(object)
	objects[objectName{namespace, name}] = object
	return err
}

func (x *Excerpt) watch(ctx context.Context, s selection.Selection, how reading, p *part, resource *kube.Resource, from kube.Position) {
	for {
		if resource != nil {
			err := resource.Watch(ctx, from, kube.Changes{
				Opened: func() error { return nil },
				Put: func(object []byte) (err error) {
					x.update(func() { err = keepIn(p.objects, object) })
					return err
				},
				Deleted: func(namespace, name, _ string) error {
					x.update(func() { delete(p.objects, objectName{namespace, name}) })
					return nil
				},
			})
			x.update(func() { p.trouble = cmp.Or(err, ctx.Err()) })
		}
		select {
		case <-ctx.Done():
			return
		case <-x.options.Clock.After(retryPart):
		}
		resource, from = x.list(ctx, s, how, p)
	}
}

// Each gives every object once, and says which kinds can be trusted as far as they were asked for.
func (x *Excerpt) Each(each func(object []byte) error) (schemas.View, error) {
	view, readings := x.emptyView(), x.readings()
	view.Discovery, view.Projection = x.search, new(x.needs().Projection)
	x.guard.Lock()
	defer x.guard.Unlock()
	byKind := map[string][]selection.Selection{}
	for _, s := range slices.SortedFunc(maps.Keys(x.parts), selection.Compare) {
		byKind[s.Kind] = append(byKind[s.Kind], s)
	}
	for _, kind := range slices.Sorted(maps.Keys(readings)) {
		view.Kinds = append(view.Kinds, x.viewOf(readings[kind], byKind[kind]))
		// One that was asked for by name comes last, and has the last word.
		objects := map[objectName][]byte{}
		for _, s := range byKind[kind] {
			maps.Copy(objects, x.parts[s].objects)
		}
		for _, object := range objects {
			if err := each(object); err != nil {
				return view, err
			}
		}
	}
	return view, nil
}

func (x *Excerpt) viewOf(how reading, selections []selection.Selection) schemas.KindView {
	view := schemas.KindView{Kind: how.kind, State: schemas.KindCurrent, Optional: how.optional}
	var refusal *kube.Refusal
	var allowed []string
	for _, s := range selections {
		switch trouble := x.parts[s].trouble; {
		case trouble == nil:
			allowed = append(allowed, s.Namespace)
		case refusalIn(trouble) != nil:
			refusal = refusalIn(trouble)
		default:
			view.State, view.Reason = schemas.KindStale, x.client.Explain(trouble).Error()
			return view
		}
	}
	switch {
	case refusal == nil:
	case len(allowed) == 0:
		view.State, view.Reason, view.OverLimit = refusal.State, refusal.Reason, refusal.OverLimit
	case !slices.Contains(allowed, ""):
		view.Namespaces = slices.Compact(allowed)
	}
	return view
}

// Trouble says why a selection that was added cannot be trusted now, or gives nil. A kind that is not served has no objects.
func (x *Excerpt) Trouble(s selection.Selection) error {
	x.guard.Lock()
	defer x.guard.Unlock()
	var trouble error = &kube.Refusal{Reason: "no rule reads " + text.Line(s.Kind) + " objects"}
	for _, holder := range slices.Backward(append([]selection.Selection{s}, s.Wider()...)) {
		if p := x.parts[holder]; p != nil {
			if trouble = p.trouble; trouble == nil || refusalIn(trouble) != nil && refusalIn(trouble).State == schemas.KindNotServed {
				return nil
			}
		}
	}
	if refusalIn(trouble) != nil {
		return Refused{trouble}
	}
	return x.client.Explain(trouble)
}

// Refused is a trouble that trying again will not end.
type Refused struct{ error }

// Names lists the objects of a selection, without adding it.
func (x *Excerpt) Names(ctx context.Context, s selection.Selection) []string {
	resource, err := x.client.At(ctx, s.Kind, x.served[s.Kind])
	if err != nil {
		return nil
	}
	resource.Keep(s)
	return resource.Names(ctx)
}
