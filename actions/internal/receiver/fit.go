package receiver

import (
	"encoding/json"
	"slices"
)

// Fit renders a view as a card whose JSON is at most limit bytes, leaving out
// what matters least until it is. Commands go whole or not at all. The title,
// cluster and ending always stay, so the limit must have room for them.
func Fit[Card any](v View, limit int, render func(View) Card) Card {
	v.Sections = slices.Clone(v.Sections)
	for {
		card := render(v)
		if encoded, _ := json.Marshal(card); len(encoded) <= limit || !v.shrink() {
			return card
		}
	}
}

// shrink leaves out one thing, and reports whether there was one.
func (v *View) shrink() bool {
	if v.shrinkLogs(3) {
		return true
	}
	for i := range slices.Backward(v.Sections) {
		if s := &v.Sections[i]; dropLast(&s.Evidence, 1) || dropLast(&s.Objects, 3) {
			return true
		}
	}
	if v.shrinkLogs(0) || dropLast(&v.Steps, 0) || dropLast(&v.impact.Workloads, 1) {
		return true
	}
	if len(v.Sections) == 0 {
		return dropLast(&v.Links, 0) || dropLast(&v.impact.Workloads, 0)
	}
	last := &v.Sections[len(v.Sections)-1]
	if len(v.Sections) == 1 && (dropLast(&v.Links, 3) || last.shrink()) {
		return true
	}
	v.Omitted += last.Count
	return dropLast(&v.Sections, 0)
}

func (v *View) shrinkLogs(keep int) bool {
	for i := range slices.Backward(v.Sections) {
		if v.Sections[i].Log.shrink(keep) {
			return true
		}
	}
	return false
}

func (s *Section) shrink() bool {
	const shortAdvice = 200
	if dropLast(&s.Remedies, 1) || dropLast(&s.Objects, 1) {
		return true
	}
	if len(s.Advice) > shortAdvice {
		s.Advice = Line(s.Advice, shortAdvice)
		return true
	}
	return dropLast(&s.Remedies, 0) || dropLast(&s.Evidence, 0)
}

func dropLast[T any](list *[]T, keep int) bool {
	if len(*list) <= keep {
		return false
	}
	*list = (*list)[:len(*list)-1]
	return true
}
