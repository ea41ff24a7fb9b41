package collector

import (
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Each gives every object once, and says which kinds can be trusted as far as they were asked for.
func (x *Excerpt) Each(each func(object []byte) error) (schemas.View, error) {
	view, readings := x.emptyView(), x.readings()
	view.Discovery, view.Projection = x.search, new(x.needs().Projection)
	x.guard.Lock()
	defer x.guard.Unlock()
	byKind := map[string][]selection.Selection{}
	for _, s := range slices.SortedFunc(maps.Keys(x.parts), selection.Compare) {
		byKind[s.Kind] = append(byKind[s.Kind], s)
		x.parts[s].troubleThen = x.parts[s].trouble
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

// Trouble says why what Each last gave of a selection cannot be trusted, or gives nil. A kind that is not served has no objects.
func (x *Excerpt) Trouble(s selection.Selection) error {
	x.guard.Lock()
	defer x.guard.Unlock()
	var trouble error = &kube.Refusal{Reason: "no rule reads " + text.Line(s.Kind) + " objects"}
	for _, holder := range slices.Backward(append([]selection.Selection{s}, s.Wider()...)) {
		if p := x.parts[holder]; p != nil {
			if trouble = p.troubleThen; trouble == nil || unserved(trouble) {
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
