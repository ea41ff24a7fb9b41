package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/schemas"
)

const partsAtOnce = 16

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

// Lacks gives nil if the cluster is known to have no such kind, and so none of its objects.
func (x *Excerpt) Lacks(ctx context.Context, kind string) error {
	if err := x.client.Lacks(ctx, kind); err != nil {
		return x.client.Explain(err)
	}
	return nil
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

// Names lists the objects of a selection, without adding it.
func (x *Excerpt) Names(ctx context.Context, s selection.Selection) []string {
	resource, err := x.client.At(ctx, s.Kind, x.served[s.Kind])
	if err != nil {
		return nil
	}
	resource.Keep(s)
	return resource.Names(ctx)
}
