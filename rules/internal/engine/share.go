package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// settling is how long a rule must have been pending to count. In a busy cluster, some pod has always only just been made.
const settling = 30 * time.Second

// share is the troubles to which the rule of a shared cause gives one key. When there are enough, it has a finding above them.
type share struct {
	name shareName
	// watch has what the rule's `when` and its text have read.
	watch
	// keyed are the rule's watches of the objects.
	keyed set[*watch]
	// taken is what the rule made of the troubles that it was last asked about, and holds says that some were enough.
	asked, taken []sharer
	holds        bool
	outdated     bool
	// awaited is an object on which a rule is pending, while that is all that keeps the finding from ending.
	awaited *mirror.Object
}

type shareName struct{ rule, key string }

// sharer is a rule that fires or is pending on an object with a key.
type sharer struct {
	*watch
	// found is nil while it is pending.
	found  *finding
	since  time.Time
	family mirror.Key
	node   string
	// frozen is kept so that a change of it is seen.
	frozen bool
	// undecided says that its key is only remembered, so its object does not show what is wrong.
	undecided bool
	// below says that its finding is under the shared cause already.
	below bool
}

func (e *Engine) shareOf(rule, key string) *share {
	name := shareName{rule, key}
	if e.shares[name] == nil {
		s := &share{name: name, keyed: set[*watch]{}}
		s.task = func() { s.outdated, e.grouping.stale = true, true }
		e.shares[name] = s
	}
	return e.shares[name]
}

// sharedRule gives nil for a rule that is gone.
func (e *Engine) sharedRule(s *share) *ruleset.Rule {
	if rule := e.rules[s.name.rule]; rule != nil && rule.Shared() {
		return rule
	}
	return nil
}

func (e *Engine) dropShare(s *share) {
	e.silence(&s.watch)
	delete(e.shares, s.name)
}

// shareCauses puts shared causes above the findings that have chosen no other. Where keys overlap,
// the one that has more troubles takes them, so a pool that is lost in three zones is one cause.
func (e *Engine) shareCauses(findings []*finding) {
	below := map[*share][]*finding{}
	for _, f := range findings {
		if f.cause != nil && f.cause.share != nil {
			below[f.cause.share] = append(below[f.cause.share], f)
		}
	}
	troubles := map[*share][]sharer{}
	for _, s := range e.shares {
		if all := e.troublesOf(s, below[s]); s.finding != nil || slices.ContainsFunc(all, sharer.fires) {
			troubles[s] = all
		} else if e.silence(&s.watch); len(s.keyed) == 0 {
			e.dropShare(s)
		} else {
			s.asked, s.taken = nil, nil
		}
	}
	rank := func(s *share) int {
		// Among equals, one that stands goes on, and a user's rule comes before a built-in one.
		return btoi(s.finding == nil)*2 + btoi(e.rules[s.name.rule] == nil || e.rules[s.name.rule].Origin == schemas.OriginBuiltin)
	}
	claimed := set[*watch]{}
	for _, s := range slices.SortedFunc(maps.Keys(troubles), func(a, b *share) int {
		return cmp.Or(len(troubles[b])-len(troubles[a]), rank(a)-rank(b), cmp.Compare(a.name.rule, b.name.rule), cmp.Compare(a.name.key, b.name.key))
	}) {
		unclaimed := slices.DeleteFunc(troubles[s], func(t sharer) bool { _, is := claimed[t.watch]; return is })
		if e.settleShare(s, unclaimed, below[s]); s.finding != nil {
			for _, t := range s.taken {
				claimed.add(t.watch)
			}
		}
	}
}

func btoi(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (t sharer) fires() bool { return t.found != nil }

// troublesOf lists those that a share may take, the oldest first.
func (e *Engine) troublesOf(s *share, below []*finding) (all []sharer) {
	rule := e.sharedRule(s)
	if rule == nil {
		return nil
	}
	add := func(w *watch, key keyed) {
		t := sharer{watch: w, since: w.troubledSince(), family: key.family, node: key.node, undecided: key.undecided}
		if f := w.finding; f != nil && !f.stopped() {
			t.found, t.frozen, t.below = f, f.frozen, s.finding != nil && f.cause == s.finding
			// What outlives another cause is given its time to recover.
			recovering := f.lingering() && (s.finding == nil || f.incident != s.finding.incident)
			if recovering || f.chosen != nil && !rule.Spec.Shares.Direct {
				return
			}
		} else if counts := t.since.Add(min(settling, w.rule.For()/2)); e.now.Before(counts) {
			e.grouping.wake = instant.Earliest(e.grouping.wake, counts)
			return
		}
		all = append(all, t)
	}
	for key := range s.keyed {
		for _, w := range e.watches[key.object] {
			if w.troubled() && rule.Gathers(w.rule) {
				add(w, *key.keyed)
			}
		}
	}
	for _, f := range below {
		key := e.watchOf(rule.Name, f.object)
		if unasked := key == nil || key.keyed == nil || key.keyed.share != s; unasked && !f.stopped() && (f.frozen || key != nil && key.keyed != nil && key.keyed.undecided) {
			add(e.watchOf(f.report.Rule, f.object), keyed{undecided: true, family: f.family(), node: nodeOf(f.object)})
		}
	}
	slices.SortFunc(all, func(a, b sharer) int {
		if order := a.since.Compare(b.since); order != 0 {
			return order
		}
		return cmp.Or(a.object.Compare(b.object.Key), cmp.Compare(a.rule.Name, b.rule.Name))
	})
	return all
}

// settleShare opens, keeps up or ends a shared cause, and makes it the choice of the findings that it takes.
func (e *Engine) settleShare(s *share, troubles []sharer, below []*finding) {
	if s.outdated || !slices.Equal(s.asked, troubles) {
		e.judgeShare(s, troubles, below)
	}
	cause := s.finding
	if cause == nil {
		return
	}
	var members []*finding
	for _, t := range s.taken {
		if t.fires() {
			members = append(members, t.found)
		}
	}
	stopped := slices.DeleteFunc(slices.Clone(below), func(f *finding) bool { return !f.stopped() || f.chosen != cause })
	e.await(s, members)
	// With a single trouble left there is nothing to share, and that one says more.
	alone := !s.holds && len(members) > 0 && len(members) == len(s.taken) &&
		!slices.ContainsFunc(slices.Concat(members, stopped), func(f *finding) bool { return f.group != members[0].group })
	if alone || len(members)+len(stopped) == 0 && s.awaited == nil || e.sharedRule(s) == nil {
		e.endShare(s, below)
		return
	}
	e.stand(s, members, stopped)
	among := set[*finding]{}
	for _, f := range members {
		among.add(f)
	}
	var further []*finding
	for _, f := range members {
		// One that another of them explains stays below that.
		if _, explained := among[f.chosen]; explained {
			continue
		} else if f.chosen != nil {
			further = append(further, f.chosen)
		}
		f.chosen = cause
	}
	// Its cause stays while that fades, or while nothing below can say otherwise.
	if had := cause.cause; had != nil && (had.stopped() || !slices.ContainsFunc(members, func(f *finding) bool { return !f.frozen })) {
		further = append(further, had)
	}
	cause.chosen = nil
	if n := slices.IndexFunc(further, func(f *finding) bool { return e.grouping.has(f) && !f.follows(cause) }); n >= 0 {
		cause.chosen = further[n]
	}
}

// await keeps a shared cause whose findings have all stopped, for as long as others that it has counted may yet fire.
func (e *Engine) await(s *share, members []*finding) {
	switch {
	case len(members) > 0:
		s.awaited = nil
	case len(s.taken) > 0:
		s.awaited = s.taken[0].object
	case s.awaited != nil:
		if missing := e.store.Judges(s.awaited); missing != nil && missing.Stale {
			e.grouping.awaitsView = true
		} else {
			s.awaited = nil
		}
	}
}

// stand gives a shared cause the state of what is below it.
func (e *Engine) stand(s *share, members, stopped []*finding) {
	f, state := s.finding, schemas.FindingState("")
	before := f.ending
	if f.ending = nil; len(members) > 0 {
		if !slices.ContainsFunc(members, func(m *finding) bool { return m.state == "" }) {
			state = schemas.FindingUnknown
		}
	} else {
		f.ending = &ending{stoppedAt: e.now, wellSince: e.now}
		if before != nil {
			f.ending.stoppedAt, f.ending.waitsFor = before.stoppedAt, before.waitsFor
		}
		for _, m := range stopped {
			f.ending.held = f.ending.held || m.ending.held
		}
		if s.awaited != nil {
			f.ending.held, f.ending.wellSince = true, time.Time{}
		}
		if len(s.taken) > 0 {
			f.ending.waitsFor = &schemas.Cause{Rule: s.taken[0].rule.Name, Object: s.awaited.Ref()}
		} else if s.awaited == nil {
			f.ending.waitsFor = nil
		}
		if f.ending.held || f.state != "" {
			state = schemas.FindingWaiting
		}
	}
	e.grouping.setState(f, state)
}

// endShare has the incident go where the oldest of its findings goes.
func (e *Engine) endShare(s *share, below []*finding) {
	g, cause := &e.grouping, s.finding
	var heir *finding
	for _, f := range below {
		if f.chosen == cause {
			f.chosen = nil
		}
		if !f.stopped() && (heir == nil || f.compare(heir) < 0) {
			heir = f
		}
	}
	if n := slices.IndexFunc(s.taken, sharer.fires); n >= 0 {
		heir = s.taken[n].found
	}
	if heir != nil {
		g.inherited = append(g.inherited, inheritance{cause, heir})
	}
	g.remove(cause)
	if s.finding, s.taken, s.awaited, s.outdated = nil, nil, nil, true; len(s.keyed) == 0 {
		e.dropShare(s)
	}
}
