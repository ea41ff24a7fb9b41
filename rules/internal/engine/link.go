package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// link gives every finding its cause, and notes which have just lost theirs. Shared causes come and go here, so it gives the findings.
func (e *Engine) link() []*finding {
	g := &e.grouping
	g.wake, g.awaitsView = time.Time{}, false
	findings := g.all()
	g.chooseCauses(findings)
	for _, f := range findings {
		if !f.sharing() {
			e.noteOrphan(f)
		}
	}
	if len(e.shares) > 0 {
		e.shareCauses(findings)
		findings = g.all()
	}
	for _, f := range findings {
		if f.sharing() || f.chosen != nil {
			e.noteOrphan(f)
		}
		if f.cause != f.chosen {
			f.cause = f.chosen
			g.reword(f)
		}
	}
	e.endSearches(findings)
	return findings
}

// sharing reports whether a finding is a shared cause or was under one, so that its choice is not the last word.
func (f *finding) sharing() bool { return f.share != nil || f.cause != nil && f.cause.share != nil }

func (e *Engine) noteOrphan(f *finding) {
	if f.chosen != nil {
		f.orphanedAt = time.Time{}
	} else if f.cause != nil {
		f.orphanedAt = e.now
	}
	if f.lingering() {
		e.grouping.linger(f, e.now, e.store.Sees(f.object.Kind, f.object.Home()))
	}
}

// chooseCauses passes over any cause that would close a circle. The last to choose has to look elsewhere or be
// the circle's root, in whatever order they came. That is one whose rule says how to cut it, or else the oldest.
func (g *grouping) chooseCauses(findings []*finding) {
	circles := map[*finding]*finding{}
	choose := func() {
		clear(circles)
		for _, f := range findings {
			f.chosen = nil
		}
		for _, f := range findings {
			f.chosen = g.causeOf(f, func(cause *finding) bool {
				circular := cause.follows(f)
				if circular && (cause != f || f.deadlock != "") && (circles[f] == nil || cause.compare(circles[f]) < 0) {
					circles[f] = cause
				}
				return !circular
			})
		}
	}
	// The order matters only where there is a circle, which is rare.
	if choose(); len(circles) > 0 {
		slices.SortFunc(findings, func(a, b *finding) int { return cmp.Or(btoi(a.deadlock != "")-btoi(b.deadlock != ""), b.compare(a)) })
		choose()
	}
	for _, f := range findings {
		var circle []*finding
		for step := circles[f]; step != nil; step = step.chosen {
			if circle = append(circle, step); step == f {
				break
			}
		}
		if !slices.Equal(f.circle, circle) {
			f.circle = circle
			g.reword(f)
		}
	}
}

// follows reports whether a finding is another or, by the causes chosen so far, one of its symptoms.
func (f *finding) follows(other *finding) bool {
	for f != nil && f != other {
		f = f.chosen
	}
	return f != nil
}

// linger keeps a symptom that has outlived its cause in its incident for its own rule's `for`, and then for as long
// as it is not seen to fire. A recovery takes a while to spread and to be seen, and must not open new incidents.
func (g *grouping) linger(f *finding, now time.Time, missing *mirror.Unknown) {
	switch end := f.orphanedAt.Add(f.linger); {
	case f.incident != nil && f.group == f.incident.group:
		g.release(f)
	case now.Before(end):
		g.wake = instant.Earliest(g.wake, end)
	case f.stopped() || f.frozen:
	case missing != nil && missing.Stale:
		g.awaitsView = true
	default:
		g.release(f)
	}
}

func (g *grouping) release(f *finding) {
	f.orphanedAt = time.Time{}
	g.reword(f)
}

// causeOf gives the oldest finding of the first causedBy entry that has any. One that has stopped is
// the cause only when nothing that still holds is, and never draws a finding out of another incident.
func (g *grouping) causeOf(f *finding, allowed func(*finding) bool) *finding {
	if f.stopped() {
		if f.cause == nil || !g.has(f.cause) || !allowed(f.cause) {
			return nil
		}
		return f.cause
	}
	var fading *finding
	for _, entry := range f.causes {
		var best *finding
		for _, object := range entry.found() {
			for _, rule := range entry.rules {
				switch found := g.byRule[rule][object]; {
				case found == nil || !allowed(found):
				case found.stopped():
					if found == f.cause || fading == nil && f.incident == nil {
						fading = found
					}
				case best == nil || found.compare(best) < 0:
					best = found
				}
			}
		}
		if best != nil {
			return best
		}
	}
	return fading
}

func (f *finding) lingering() bool { return !f.orphanedAt.IsZero() }

func (f *finding) root() *finding {
	for f.cause != nil {
		f = f.cause
	}
	return f
}
