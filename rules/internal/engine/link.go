package engine

import (
	"time"

	"github.com/unstick-dev/unstick/rules/internal/store"
)

// link gives every finding its cause, and notes which have just lost theirs.
func (g *grouping) link(findings []*finding, now time.Time, mirror *store.Store) {
	g.wake, g.awaitsView = time.Time{}, false
	for _, f := range findings {
		cause := g.causeOf(f)
		if cause != nil {
			f.orphanedAt = time.Time{}
		} else if f.cause != nil {
			f.orphanedAt = now
		}
		if cause != f.cause && f.incident != nil {
			g.reworded.add(f.incident)
		}
		if f.cause = cause; !f.orphanedAt.IsZero() {
			g.linger(f, now, mirror.Sees(f.object.Kind, f.object.Home()))
		}
	}
	// Rules have no cycles of causes, but findings that were described under earlier rules might.
	for _, f := range findings {
		depth := 0
		for above := f.cause; above != nil && depth <= len(g.byRule); above, depth = above.cause, depth+1 {
			if above == f {
				f.cause = nil
				break
			}
		}
	}
}

// linger keeps a symptom that has outlived its cause in its incident for its own rule's `for`, and then for as long
// as its kind is out of date. A recovery takes a while to spread and to be seen, and must not open new incidents.
func (g *grouping) linger(f *finding, now time.Time, unknown *store.Unknown) {
	switch end := f.orphanedAt.Add(f.linger); {
	case now.Before(end):
		g.wake = Earliest(g.wake, end)
	case unknown != nil && unknown.Stale:
		g.awaitsView = true
	default:
		f.orphanedAt = time.Time{}
	}
}

// causeOf gives the oldest finding of the first causedBy entry that has any.
// One that is clearing is the cause only when nothing that still holds is.
func (g *grouping) causeOf(f *finding) *finding {
	var fading *finding
	for _, entry := range f.causes {
		var best *finding
		for _, object := range entry.objects {
			switch found := g.byRule[entry.rule][object]; {
			case found == nil:
			case found.clearing():
				if fading == nil || found == f.cause {
					fading = found
				}
			case best == nil || found.compare(best) < 0:
				best = found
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

// anchor gives the finding that decides which incident f is in: its root, or
// the one that took over from a root that is clearing. A pod whose trouble
// passes from one rule to another then keeps its incident.
func (g *grouping) anchor(f *finding) *finding {
	root := f.root()
	if !root.clearing() {
		return root
	}
	var successor *finding
	for _, findings := range g.byRule {
		other := findings[root.object]
		if other != nil && !other.clearing() && !other.firedAt.Before(root.clearSince) && (successor == nil || other.compare(successor) < 0) {
			successor = other
		}
	}
	if successor == nil {
		return root
	}
	return successor.root()
}
