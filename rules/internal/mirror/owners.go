package mirror

import (
	"cmp"
	"iter"
	"maps"
	"strings"

	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// maxOwners ends a walk over owner references that go round in a circle.
const maxOwners = 8

// ChildKinds says what the built-in controllers create. Nothing is known of what any other kind owns.
var ChildKinds = map[string]string{
	"Deployment": "ReplicaSet", "CronJob": "Job", "ReplicaSet": "Pod", "StatefulSet": "Pod",
	"DaemonSet": "Pod", "ReplicationController": "Pod", "Job": "Pod",
}

// controllerOf gives the reference marked as controller, or else the first.
// OpenShift's ClusterVersion owns all that a release installs, which would make one workload of unrelated operators.
func controllerOf(o *Object) packed.Value {
	var first packed.Value
	for reference := range o.Doc.Get("metadata", "ownerReferences").Items() {
		if reference.Get("kind").Text() == "ClusterVersion" && reference.Get("apiVersion").Text() == "config.openshift.io/v1" {
			continue
		}
		if reference.Get("controller").True() {
			return reference
		}
		first = cmp.Or(first, reference)
	}
	return first
}

// Owner gives an object's controller, or nil if it has none or that is gone.
func (r *Reader) Owner(o *Object) (*Object, error) {
	reference := controllerOf(o)
	if reference == "" {
		return nil, nil
	}
	key := ownerKey(reference, o.Namespace)
	if err := r.need(key.Kind, key.Namespace); err != nil {
		return nil, err
	}
	owner := r.peekOwner(objectItself, o)
	if owner == nil {
		return nil, r.absent(key)
	}
	return owner, nil
}

func (r *Reader) peekOwner(part relation, o *Object) *Object {
	reference := controllerOf(o)
	if reference == "" {
		return nil
	}
	owner := r.peekEitherScope(part, ownerKey(reference, o.Namespace))
	if owner == nil || !owner.Is(reference.Get("uid").Text()) {
		return nil
	}
	return owner
}

// IsOwnerOf reports whether a topic is an object's controller itself, so that Claiming leads back to the object.
func (t Topic) IsOwnerOf(o *Object) bool {
	reference := controllerOf(o)
	return reference != "" && t == Topic{objectItself, ownerKey(reference, o.Namespace)}
}

// Claiming gives at least the objects that name an owner, whatever its uid.
func (s *Mirror) Claiming(owner Key) iter.Seq[*Object] {
	return maps.Keys(s.indexes[Topic{ownedBy, owner}])
}

// Lineage gives the object and then its owners, as far up as they are in the store. It does not climb from a required kind to an
// optional one: installing an operator's definitions must not change which workload a pod belongs to, or how it is routed.
//
// It depends only on the owners' names, owners, labels and annotations, or each change of a workload's status would wake all its pods.
func (r *Reader) Lineage(o *Object) []*Object {
	return r.climb(o, r.store.view.optional(o.Kind))
}

// Ancestry is Lineage through owners of any kind.
func (r *Reader) Ancestry(o *Object) []*Object { return r.climb(o, true) }

func (r *Reader) climb(o *Object, throughOptional bool) []*Object {
	lineage := []*Object{o}
	for owner := r.peekOwner(identityOf, o); owner != nil && len(lineage) <= maxOwners; owner = r.peekOwner(identityOf, owner) {
		if !throughOptional && r.store.view.optional(owner.Kind) {
			break
		}
		lineage, r.climbed = append(lineage, owner), true
	}
	return lineage
}

// Examine depends on all of an object that a lineage may have given.
func (r *Reader) Examine(o *Object) {
	if r.climbed {
		r.Depend(Topic{objectItself, o.Key})
	}
}

// Workload gives the highest owner in view, or the object itself.
func (r *Reader) Workload(o *Object) (*Object, error) {
	lineage := r.Lineage(o)
	for _, member := range lineage {
		if reference := controllerOf(member); reference != "" {
			key := ownerKey(reference, member.Namespace)
			if _, err := r.Known(key.Kind, key.Namespace); err != nil {
				return nil, err
			}
		}
	}
	if len(lineage) > 1 {
		r.Peek(lineage[len(lineage)-1].Key)
	}
	return lineage[len(lineage)-1], nil
}

// TopKey names the highest owner of a lineage, even one that is only known from a reference to it.
func TopKey(lineage []*Object) Key {
	top := lineage[len(lineage)-1]
	if reference := controllerOf(top); reference != "" {
		return ownerKey(reference, top.Namespace).detached()
	}
	return top.Key
}

// TopOwner is TopKey as events name it, or nil for an object that has no owner.
func TopOwner(lineage []*Object) *schemas.ObjectRef {
	top := lineage[len(lineage)-1]
	if reference := controllerOf(top); reference != "" {
		key := TopKey(lineage)
		return &schemas.ObjectRef{
			APIVersion: intern(reference.Get("apiVersion").Text()), Kind: intern(reference.Get("kind").Text()),
			Namespace: key.Namespace, Name: key.Name, UID: strings.Clone(reference.Get("uid").Text()),
		}
	} else if len(lineage) == 1 {
		return nil
	}
	return new(top.Ref())
}

// Descend visits at least an owner, if it is there, and all that it owns, directly or not.
func (s *Mirror) Descend(owner Key, visit func(*Object)) {
	if object := s.objects[owner]; object != nil {
		visit(object)
	}
	seen := set{}
	for owners := []Key{owner}; len(owners) > 0; owners = owners[1:] {
		for child := range s.Claiming(owners[0]) {
			if _, again := seen[child]; !again {
				seen[child], owners = struct{}{}, append(owners, child.Key)
				visit(child)
			}
		}
	}
}

// Children gives the objects that name o as an owner: those of one kind, or with "" those of all required kinds in view.
func (r *Reader) Children(o *Object, kind string) ([]*Object, error) {
	if needed := cmp.Or(kind, ChildKinds[o.Kind]); needed != "" {
		if err := r.needToFind(needed, o.Namespace); err != nil {
			return nil, err
		}
	}
	return r.owned(o, func(child *Object) bool {
		return child.Kind == kind || kind == "" && !r.store.view.optional(child.Kind)
	}), nil
}

// Owned gives the objects of any kind that name o as an owner.
func (r *Reader) Owned(o *Object) []*Object { return r.owned(o, func(*Object) bool { return true }) }

func (r *Reader) owned(o *Object, wanted func(*Object) bool) []*Object {
	return r.members(Topic{ownedBy, o.Key}, func(child *Object) bool {
		if !wanted(child) || o.Namespace != "" && child.Namespace != o.Namespace {
			return false
		}
		for reference := range child.Doc.Get("metadata", "ownerReferences").Items() {
			if key := ownerKey(reference, o.Namespace); key == o.Key && o.Is(reference.Get("uid").Text()) {
				return true
			}
		}
		return false
	})
}

// ownedPods walks down from an owner, and adds all that it meets to seen.
func (r *Reader) ownedPods(o *Object, seen set, depth int) (pods []*Object, err error) {
	children, err := r.Children(o, "")
	for _, child := range children {
		if _, again := seen[child]; again {
			continue
		}
		seen[child] = struct{}{}
		if child.Kind == "Pod" {
			pods = append(pods, child)
		} else if depth < maxOwners {
			deeper, err := r.ownedPods(child, seen, depth+1)
			if err != nil {
				return nil, err
			}
			pods = append(pods, deeper...)
		}
	}
	return pods, err
}
