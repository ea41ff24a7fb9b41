package mirror

import (
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// maxDependents bounds the walk below one object.
const maxDependents = 2000

// Objects gives those of a kind in a namespace. Without one it gives those that have none, and all of a custom kind.
func (r *Reader) Objects(kind, namespace string) ([]*Object, error) {
	if err := r.needToFind(kind, namespace); err != nil {
		return nil, err
	}
	return r.members(neighboursOf(kind, namespace), func(o *Object) bool { return namespace == "" || o.Home() == namespace || o.Namespace == "" }), nil
}

// CustomKinds lists those in the view, in order.
func (r *Reader) CustomKinds() []string {
	r.Depend(customKinds)
	r.awaitSearch()
	return r.store.view.custom
}

// Dependents gives what an object owns, of any kind and at any depth, the nearest first.
func (r *Reader) Dependents(o *Object) []*Object {
	found, seen := []*Object{o}, set{o: {}}
	for i := 0; i < len(found) && len(found) <= maxDependents; i++ {
		// There are very many pods, and they seldom own anything.
		if found[i].Kind == "Pod" {
			continue
		}
		for _, child := range r.Owned(found[i]) {
			if _, again := seen[child]; !again {
				found, seen[child] = append(found, child), struct{}{}
			}
		}
	}
	return found[1:min(len(found), maxDependents+1)]
}

// Holders gives the objects whose own deletion a deletion waits for. A Namespace's pods are not among them.
func (r *Reader) Holders(o *Object) []*Object {
	switch o.Kind {
	case "Namespace":
		return r.members(Topic{deleting, Key{Namespace: o.Name}}, nil)
	case kinds.Definition:
		return r.members(Topic{deleting, Key{Kind: definedBy(o)}}, nil)
	}
	return slices.DeleteFunc(r.Dependents(o), func(dependent *Object) bool { return !isDeleted(dependent) })
}

func isDeleted(o *Object) bool { return o.Doc.Get("metadata", "deletionTimestamp").Exists() }

func definedBy(definition *Object) string {
	spec := definition.Doc.Get("spec")
	return spec.Get("names", "kind").Text() + "." + spec.Get("group").Text()
}

// Definition gives an object's version of its CustomResourceDefinition, if that is there.
func (r *Reader) Definition(o *Object) packed.Value {
	_, version, _ := strings.Cut(o.Doc.Get("apiVersion").Text(), "/")
	for _, definition := range r.members(Topic{definitionOf, Key{Kind: o.Kind}}, nil) {
		for candidate := range definition.Doc.Get("spec", "versions").Items() {
			if candidate.Get("name").Text() == version {
				return candidate
			}
		}
	}
	return ""
}

// Controllers gives the Deployments and StatefulSets whose names fit some patterns, in any namespace.
func (r *Reader) Controllers(patterns []string) []*Object {
	r.Depend(mayControl)
	key := strings.Join(patterns, " ")
	found, searched := r.store.controllers[key]
	if !searched {
		for candidate := range r.store.indexes[mayControl] {
			if text.FitsAny(patterns, candidate.Name) {
				found = append(found, candidate)
			}
		}
		Sort(found)
		r.store.controllers[key] = found
	}
	for _, controller := range found {
		r.Peek(controller.Key)
	}
	return found
}

// KindNamed gives the kind in view that a reference without a group means: a built-in one, or else
// the one whose group is most like that of the referrer. It gives "" if there is none.
func (r *Reader) KindNamed(bare, referrer string) (best string) {
	if !kinds.Custom(bare) {
		return bare
	}
	r.Depend(customKinds)
	own, longest := kinds.Split(referrer).Group, 0
	for _, kind := range r.store.view.byBareName[bare] {
		shared := 0
		for shared < min(len(kind), len(own)) && kind[len(kind)-1-shared] == own[len(own)-1-shared] {
			shared++
		}
		// A shared ".io" says nothing.
		if related := strings.Count(kind[len(kind)-shared:], ".") > 1 || shared == len(own); related && shared > longest {
			best, longest = kind, shared
		}
	}
	if best == "" {
		r.awaitSearch()
	}
	return best
}
