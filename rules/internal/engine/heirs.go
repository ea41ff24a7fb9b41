package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// family names the top-level owner, under which objects replace each other.
// An object with no owner is its own, so its family is its successors of the same name.
func (d description) family() mirror.Key {
	return mirror.KeyOf(*cmp.Or(d.report.Owner, &d.report.Object))
}

// cutOff reports whether a lineage breaks off before it reaches the family that it had.
// A deletion removes owners before what they own, which changes no object's family.
func cutOff(lineage []*mirror.Object, family mirror.Key) bool {
	top := mirror.TopKey(lineage)
	return top != family && !slices.ContainsFunc(lineage, func(o *mirror.Object) bool { return o.Key == top || o.Key == family })
}

// succession follows a family while it has findings that have stopped firing and may yet pass to an heir.
type succession struct {
	family  mirror.Key
	stopped set[*watch]
	// unwell are the family's rules that are pending, unknown or dismissed. changed are those that are news.
	unwell, changed set[*watch]
	// stored is what its first-seen record says, if it has one.
	stored storedWait
}

// unwell is a succession's rules, as one settling sees them.
type unwell struct {
	all              func() []*watch
	changed, ignored []*watch
}

// successions are those that an object matters to: its family's, and those of its own findings if it has changed families.
type successions struct {
	ofFamily *succession
	others   []*succession
}

func (s successions) any() bool { return s.ofFamily != nil || s.others != nil }

// heirs keeps the successions.
type heirs struct {
	byFamily map[mirror.Key]*succession
	// unsettled successions await settleSuccessions, and so do the findings that have just fired.
	unsettled set[*succession]
	fired     []*finding
	// reader finds families without making anything depend on them.
	reader *mirror.Reader
}

func newHeirs(objects *mirror.Mirror) heirs {
	return heirs{byFamily: map[mirror.Key]*succession{}, unsettled: set[*succession]{}, reader: objects.Reader()}
}

func (e *Engine) successionsOf(object *mirror.Object) (found successions) {
	h := &e.heirs
	if len(h.byFamily) == 0 {
		return found
	}
	if !object.Gone() {
		h.reader.Reset()
		lineage := h.reader.Lineage(object)
		found.ofFamily = h.byFamily[mirror.TopKey(lineage)]
		for _, w := range e.watches[object] {
			if w.succession != nil && cutOff(lineage, w.succession.family) {
				found.ofFamily = w.succession
			}
		}
	}
	for _, w := range e.watches[object] {
		if f := w.finding; f != nil && f.stopped() && f.ending.succession != found.ofFamily {
			found.others = append(found.others, f.ending.succession)
		}
	}
	return found
}

// note takes a watch that has just been evaluated.
func (h *heirs) note(w *watch, in successions, changed bool) {
	s := in.ofFamily
	if w.standing == cleared || w.standing == firing {
		s = nil
	}
	if s != w.succession {
		if h.leave(w); s != nil {
			w.succession, changed = s, true
			s.unwell.add(w)
		}
	}
	// Why a rule cannot tell matters too.
	if changed || w.standing == unknown {
		if s != nil {
			s.changed.add(w)
		}
		for _, s := range append(in.others, in.ofFamily) {
			if s != nil {
				h.unsettled.add(s)
			}
		}
	}
	if f := w.finding; f != nil && f.stopped() {
		f.ending.searched = false
		h.unsettled.add(f.ending.succession)
	}
}

func (h *heirs) leave(w *watch) {
	if s := w.succession; s != nil {
		delete(s.unwell, w)
		delete(s.changed, w)
		h.unsettled.add(s)
		w.succession = nil
	}
}

// withdraw takes out a finding that has ended or fires again.
func (h *heirs) withdraw(w *watch) {
	if f := w.finding; f.stopped() {
		delete(f.ending.succession.stopped, w)
		h.unsettled.add(f.ending.succession)
		f.ending = nil
	}
}

// stop notes that a rule no longer fires. Its finding ends once its heirs have been well for clearAfter.
func (e *Engine) stop(w *watch) {
	switch f := w.finding; {
	case f == nil || f.stopped():
	case w.rule.ClearAfter() == 0:
		e.endFinding(w)
	default:
		e.beginEnding(w, e.now)
		if f.frozen = false; f.state != "" {
			e.grouping.setState(f, schemas.FindingWaiting)
		}
		e.touch(mirror.FindingsOf(w.rule.Name))
	}
}

func (e *Engine) beginEnding(w *watch, at time.Time) {
	of := w.finding.family()
	s := e.heirs.byFamily[of]
	if s == nil {
		s = &succession{family: of, stopped: set[*watch]{}, unwell: set[*watch]{}, changed: set[*watch]{}}
		e.heirs.byFamily[of] = s
		e.examine(s)
	}
	s.stopped.add(w)
	e.heirs.unsettled.add(s)
	w.finding.ending, e.grouping.stale = &ending{succession: s, stoppedAt: at}, true
	e.mark(w.object)
	// Another finding may have to head its incident.
	if w.finding.cause == nil {
		e.grouping.reword(w.finding)
	}
}

// examine has a family judged again, and this time nothing put off.
func (e *Engine) examine(s *succession) {
	e.heirs.unsettled.add(s)
	e.store.Descend(s.family, e.mark)
	for w := range s.stopped {
		e.mark(w.object)
	}
}

// settleSuccessions passes on, holds or ends the findings that have stopped. It reports whether there were any to look at.
func (e *Engine) settleSuccessions() bool {
	h := &e.heirs
	fired := map[*succession][]*finding{}
	for _, f := range h.fired {
		in := e.successionsOf(f.object)
		for _, s := range append(in.others, in.ofFamily) {
			if s != nil {
				fired[s] = append(fired[s], f)
				h.unsettled.add(s)
			}
		}
	}
	if h.fired = nil; len(h.unsettled) == 0 {
		return false
	}
	unsettled := h.unsettled
	h.unsettled = set[*succession]{}
	for s := range unsettled {
		e.settle(s, fired[s])
	}
	return true
}

func (e *Engine) settle(s *succession, fired []*finding) {
	if len(s.stopped) == 0 {
		for w := range s.unwell {
			w.succession = nil
			e.setAwaitedOnReport(w, false)
		}
		if clear(s.unwell); e.heirs.byFamily[s.family] == s {
			if delete(e.heirs.byFamily, s.family); s.stored.incident != nil {
				e.dropFirstSeen(s.key())
			}
		}
		return
	}
	family := unwell{
		all:     sync.OnceValue(func() []*watch { return slices.SortedFunc(maps.Keys(s.unwell), mostTellingFirst) }),
		changed: slices.SortedFunc(maps.Keys(s.changed), mostTellingFirst),
	}
	clear(s.changed)
	for w := range s.unwell {
		if w.standing == dismissed {
			family.ignored = append(family.ignored, w)
		}
	}
	stopped := slices.Collect(maps.Keys(s.stopped))
	for _, w := range stopped {
		e.fixHeirs(w)
	}
	if len(fired) > 0 {
		e.grouping.bequeath(stopped, fired)
	}
	for _, w := range stopped {
		e.countDown(w, family)
	}
}

// inheritance is a finding that has fired on an heir of one that had stopped.
type inheritance struct{ from, to *finding }

// bequeath pairs each stopped finding with a new one, and each new one with a stopped one, where there is any.
func (g *grouping) bequeath(stopped []*watch, fired []*finding) {
	slices.SortFunc(stopped, func(a, b *watch) int { return a.finding.compare(b.finding) })
	slices.SortFunc(fired, (*finding).compare)
	for _, w := range stopped {
		if n := slices.IndexFunc(fired, func(f *finding) bool { return w.finding.passesTo(f) }); n >= 0 {
			g.inherited = append(g.inherited, inheritance{w.finding, fired[n]})
		}
	}
	for _, f := range fired {
		if n := slices.IndexFunc(stopped, func(w *watch) bool { return w.finding.passesTo(f) }); n >= 0 {
			g.inherited = append(g.inherited, inheritance{stopped[n].finding, f})
		}
	}
}
