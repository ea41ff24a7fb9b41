package mirror

import (
	"slices"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/schemas"
)

// Unknown is the error of a join that cannot be answered. Unknown is not absent.
type Unknown struct {
	Kind string
	// Stale tells a kind that is out of date for now from one that is not in view at all.
	Stale bool
	// Lagging stands in for Stale where the kind is optional, and so need not hold up a judgement.
	Lagging bool
	// OutOfScope says that the operator chose not to watch it.
	OutOfScope bool
}

func (u *Unknown) Error() string {
	if u.Stale {
		return u.Kind + " objects are out of date"
	}
	return u.Kind + " objects are not in view"
}

// anyKind is the name under which the search for kinds is in the view.
const anyKind = "*"

type view struct {
	kinds      map[string]schemas.KindView
	byBareName map[string][]string
	custom     []string
	// discovery is the state of the search for kinds, on which the optional kinds that are not listed depend.
	discovery schemas.KindState
	// silent makes every kind stale.
	silent bool
	// retired puts every kind out of scope.
	retired bool
}

// optional reports whether a kind is read only because it was found. Such a kind blocks no judgement of another.
func (v *view) optional(kind string) bool {
	seen, listed := v.kinds[kind]
	return seen.Optional || !listed && kinds.Custom(kind)
}

// Sees says why the objects of a kind in a namespace cannot be trusted, or gives nil if they can.
func (s *Mirror) Sees(kind, namespace string) *Unknown {
	switch seen, listed := s.view.kinds[kind]; {
	case s.view.retired:
		return &Unknown{Kind: kind, OutOfScope: true}
	case s.view.silent || seen.State == schemas.KindStale || !listed && s.view.discovery == schemas.KindStale && kinds.Custom(kind):
		return &Unknown{Kind: kind, Stale: true}
	case seen.State != schemas.KindCurrent || !seen.Covers(namespace):
		return &Unknown{Kind: kind, OutOfScope: !seen.Covers(namespace)}
	}
	return nil
}

// Judges says why an object cannot be judged now, or gives nil. One of a kind that is no longer served is known to be gone.
// One of an optional kind that cannot be read any more is out of scope, so that its findings end.
func (s *Mirror) Judges(o *Object) *Unknown {
	unknown := s.Sees(o.Kind, o.Home())
	if unknown == nil || unknown.Stale || s.view.retired {
		return unknown
	}
	seen, listed := s.view.kinds[o.Kind]
	if !listed && s.view.discovery == schemas.KindStale {
		// Some built-in kinds, too, are only read once they are found.
		return &Unknown{Kind: o.Kind, Stale: true}
	}
	// The search says nothing of a kind that is only read by name, which a collector may not have been told yet.
	vanished := !listed && s.view.discovery == schemas.KindCurrent && kinds.Custom(o.Kind) && kinds.Among([]string{anyKind}, o.Kind)
	if o.Gone() && (vanished || seen.State == schemas.KindNotServed) {
		return nil
	}
	unknown.OutOfScope = unknown.OutOfScope || vanished || seen.Optional
	return unknown
}

// SetView says which kinds can be trusted; while the collector is silent none
// can. It reports whether answers may have changed in ways that no topic
// covers, so that everything must be evaluated again. A kind that only goes
// stale and comes back, as on every relist, does not need that, nor does a definition that comes or goes.
func (s *Mirror) SetView(seen schemas.View, silent bool) (sweeping bool) {
	before := s.view
	s.memo = memo{}
	s.view = view{
		kinds: map[string]schemas.KindView{}, byBareName: map[string][]string{}, discovery: seen.Discovery.State, silent: silent, retired: seen.Retired,
	}
	for _, kind := range seen.Kinds {
		bare := kinds.Split(kind.Kind).Kind
		s.view.kinds[kind.Kind], s.view.byBareName[bare] = kind, append(s.view.byBareName[bare], kind.Kind)
		if kinds.Custom(kind.Kind) {
			s.view.custom = append(s.view.custom, kind.Kind)
		}
	}
	if slices.Sort(s.view.custom); !slices.Equal(before.custom, s.view.custom) {
		s.touched(customKinds)
	}
	watched := func(k schemas.KindView) bool { return k.State == schemas.KindCurrent || k.State == schemas.KindStale }
	for _, side := range []view{before, s.view} {
		for name := range side.kinds {
			was, is := before.kinds[name], s.view.kinds[name]
			if was.State != is.State {
				s.touched(ViewOf(name))
			}
			switch wasOptional := before.optional(name); {
			case watched(was) == watched(is) && slices.Equal(was.Namespaces, is.Namespaces) && wasOptional == s.view.optional(name):
			case wasOptional && s.view.optional(name) && kinds.Custom(name):
				for object := range s.indexes[neighboursOf(name, "")] {
					s.changed(object)
				}
			default:
				sweeping = true
			}
		}
	}
	if before.discovery != s.view.discovery {
		s.touched(ViewOf(anyKind))
	}
	return sweeping || before.silent && !silent || before.retired != seen.Retired
}
