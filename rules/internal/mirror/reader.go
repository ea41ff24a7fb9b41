package mirror

import (
	"errors"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/schemas"
)

// Reader answers the joins of one evaluation and remembers what they depended on.
type Reader struct {
	store *Mirror
	// Topics may repeat.
	Topics []Topic
	// Absent lists what was looked for and found not to exist.
	Absent []Key
	// SawStale is set once a join has met a kind that is out of date.
	SawStale bool
	// Without names a kind that counts as not in view while it is out of date. DidWithout is set once that has mattered.
	Without    string
	DidWithout bool
	// Partly lets a question about the whole cluster be answered from the namespaces that are in view.
	Partly bool
	// Longest is the most objects that one join has given.
	Longest int
	// given counts the objects that joins have given since Once last kept an answer.
	given uint64
	// climbed is set once a lineage has given owners, on only a part of which the reader depends.
	climbed bool
	// Joined, if set, is told of each object that a join gives.
	Joined func(*Object)
}

// Reader starts an evaluation.
func (s *Mirror) Reader() *Reader { return &Reader{store: s} }

// Reset starts another, keeping the buffers.
func (r *Reader) Reset() {
	if wanted := r.store.wanted; wanted != nil {
		for _, topic := range r.Topics {
			wanted[topic] = true
		}
	}
	r.Topics, r.Absent, r.SawStale, r.DidWithout = r.Topics[:0], r.Absent[:0], false, false
	r.Longest, r.given, r.climbed = 0, 0, false
}

// Depend notes a topic.
func (r *Reader) Depend(topic Topic) { r.Topics = append(r.Topics, topic) }

// need fails with *Unknown unless a kind is in view and current. The empty namespace asks for the whole cluster.
func (r *Reader) need(kind, namespace string) error {
	unknown := r.store.Sees(kind, namespace)
	if unknown == nil || r.Partly && namespace == "" && unknown.OutOfScope && r.store.view.kinds[kind].State == schemas.KindCurrent {
		return nil
	}
	if r.store.missed != nil {
		r.store.missed[kind] = true
	}
	if r.store.view.optional(kind) && !r.store.view.silent {
		r.Depend(ViewOf(kind))
		unknown.Stale, unknown.Lagging = false, unknown.Stale
	} else if unknown.Stale {
		r.Depend(ViewOf(kind))
		if kind == r.Without {
			unknown.Stale, r.DidWithout = false, true
		} else {
			r.SawStale = true
		}
	}
	return unknown
}

// needToFind is need for a join that gives objects. What it finds of an optional kind explains and groups findings, which must outlast a relist.
func (r *Reader) needToFind(kind, namespace string) error {
	err := r.need(kind, namespace)
	if unknown, is := errors.AsType[*Unknown](err); is && unknown.Lagging {
		r.SawStale = true
		r.awaitSearch()
	}
	return err
}

// awaitSearch notes that an answer rests on which kinds there are, if the search for them has yet to say.
func (r *Reader) awaitSearch() {
	if r.store.view.discovery == schemas.KindStale {
		r.Depend(ViewOf(anyKind))
		r.SawStale = true
	}
}

// Known reports whether a kind is in view. It fails only for one that is stale, which could turn out either way.
func (r *Reader) Known(kind, namespace string) (bool, error) {
	err := r.need(kind, namespace)
	if unknown, is := errors.AsType[*Unknown](err); is && !unknown.Stale {
		return false, nil
	}
	return true, err
}

// Lookup gives an object, or nil if there is none. For a cluster-scoped kind the namespace does not count.
func (r *Reader) Lookup(key Key) (*Object, error) {
	if key.Name == "" {
		return nil, nil
	}
	if kind, builtin := kinds.Builtin(key.Kind); builtin && !kind.Namespaced {
		key.Namespace = ""
	}
	if err := r.needToFind(key.Kind, key.Home()); err != nil {
		return nil, err
	}
	found := r.peekEitherScope(objectItself, key)
	if found == nil {
		return nil, r.absent(key)
	}
	return found, nil
}

// absent notes that an object does not exist, or fails if it may only have been left out.
func (r *Reader) absent(key Key) error {
	if !r.Complete(key.Kind, key.Namespace) {
		return &Unknown{Kind: key.Kind}
	}
	r.Absent = append(r.Absent, key)
	return nil
}

// Complete is false where a dump has only some objects of a kind. The empty namespace asks for the whole cluster.
func (r *Reader) Complete(kind, namespace string) bool {
	return !slices.ContainsFunc(r.store.view.kinds[kind].Incomplete, func(part string) bool { return part == "" || namespace == "" || part == namespace })
}

// peekEitherScope also looks outside the key's namespace for a custom kind, which may have none.
func (r *Reader) peekEitherScope(part relation, key Key) *Object {
	found := r.peek(part, key)
	if _, builtin := kinds.Builtin(key.Kind); found == nil && !builtin {
		return r.peek(part, Key{Kind: key.Kind, Name: key.Name})
	}
	return found
}

// Peek gives an object if it is there, whatever the view says. It is for what only decorates an answer.
func (r *Reader) Peek(key Key) *Object { return r.peek(objectItself, key) }

func (r *Reader) peek(part relation, key Key) *Object {
	r.Depend(Topic{part, key})
	return r.joined(r.store.objects[key])
}

func (r *Reader) joined(found *Object) *Object {
	if r.given++; found != nil && r.Joined != nil {
		r.Joined(found)
	}
	return found
}

// members gives an index's objects that pass a test, in a fixed order.
func (r *Reader) members(topic Topic, keep func(*Object) bool) []*Object {
	r.Depend(topic)
	return r.collect(topic, keep)
}

// collect is members for a caller that depends on less than the whole index.
func (r *Reader) collect(topic Topic, keep func(*Object) bool) []*Object {
	var found []*Object
	for object := range r.store.indexes[topic] {
		if keep == nil || keep(object) {
			found = append(found, r.joined(object))
		}
	}
	Sort(found)
	r.Longest = max(r.Longest, len(found))
	return found
}

// Sort orders objects by kind, namespace and name.
func Sort(objects []*Object) {
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.Key) })
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	switch {
	case k.Kind != other.Kind:
		return strings.Compare(k.Kind, other.Kind)
	case k.Namespace != other.Namespace:
		return strings.Compare(k.Namespace, other.Namespace)
	}
	return strings.Compare(k.Name, other.Name)
}
