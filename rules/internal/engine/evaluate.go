package engine

import (
	"time"

	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/rules/internal/store"
	"github.com/unstick-dev/unstick/schemas"
)

// evaluate brings one rule's watch of one object up to date.
func (e *Engine) evaluate(rule *ruleset.Rule, object *store.Object) {
	w := e.watchOf(rule.Name, object)
	// A snapshot has no later, and the author of any other rule should hear of a mistake in it at once.
	mayPutOff := !e.options.Snapshot && rule.Origin == schemas.OriginBuiltin && (w == nil || w.finding == nil && w.sighted.IsZero())
	result := e.judgeOrPutOff(rule, object, mayPutOff)
	plainlyFalse := !result.holds && result.failure == nil
	if plainlyFalse && w == nil && e.settled(rule, object) {
		e.stats[rule].count(e.scope.Cost, nil)
		return
	}
	w = e.ensureWatch(rule, object)
	delete(e.woken, w)
	e.setFailure(w, result.failure)
	e.breaker.note(w, result.failure, e.now)
	switch {
	case result.failure != nil:
		if unknown := result.failure.unknown(); unknown != nil && unknown.OutOfScope {
			e.abandon(w)
		}
	case result.holds:
		e.hold(w, result)
	case w.finding != nil:
		e.countDown(w)
	default:
		e.setSighting(w, time.Time{})
	}
	e.stats[rule].count(e.scope.Cost, w.failure)
	if plainlyFalse && w.finding == nil && e.settled(rule, object) {
		e.forget(w)
		return
	}
	e.subscribe(w, e.scope.Reader.Topics)
	e.timers.set(w, e.scope.Wake)
}

// timing is when a trouble began and when it becomes a finding.
type timing struct {
	since, due time.Time
	bound      bool
}

// time uses the rule's `since`, or else the first sighting, or in a snapshot the object's creation.
func (e *Engine) time(w *watch, result verdict) timing {
	t := timing{since: result.since}
	switch {
	case !t.since.IsZero():
	case e.options.Snapshot:
		t.since, t.bound = w.object.Doc.Get("metadata", "creationTimestamp").Time(), true
		if t.since.IsZero() {
			return timing{since: e.now, due: e.now, bound: true}
		}
	case !w.sighted.IsZero():
		t.since = w.sighted
	case w.finding != nil:
		// What dated it is gone, as an event is after an hour.
		t.since = w.finding.report.Since
	default:
		t.since = e.now
	}
	t.due = t.since.Add(w.rule.For())
	return t
}

func (e *Engine) hold(w *watch, result verdict) {
	t, f := e.time(w, result), w.finding
	if result.since.IsZero() && !t.bound {
		e.setSighting(w, t.since)
	}
	due := !e.now.Before(t.due)
	if !due {
		e.scope.WakeAt(t.due)
	}
	switch {
	case f == nil && !due:
	case f == nil:
		e.fire(w, t, result)
	case due || e.excused(w, t):
		if w.rule.ClearAfter() > 0 {
			t.since = Earliest(t.since, f.report.Since)
		}
		if e.fire(w, t, result); due {
			f.excusedUntil = time.Time{}
		}
	default:
		e.countDown(w)
	}
}

// excused reports whether an open finding stands although its `since` has
// started anew, as when a node flaps, or goes from not Ready to silent. That is
// no recovery. It gets one more `for`: a `since` that keeps moving is progress.
func (e *Engine) excused(w *watch, t timing) bool {
	f := w.finding
	if w.rule.ClearAfter() == 0 || t.since.After(e.now) {
		return false
	}
	if f.excusedUntil.IsZero() {
		f.excusedUntil = e.now.Add(w.rule.For())
	}
	if !e.now.Before(f.excusedUntil) {
		return false
	}
	e.scope.WakeAt(f.excusedUntil)
	return true
}

// countDown ends a finding once it has been clear for its rule's clearAfter.
func (e *Engine) countDown(w *watch) {
	f := w.finding
	if !f.clearing() {
		f.clearSince = e.now
		e.grouping.stale = true
	}
	if end := f.clearSince.Add(w.rule.ClearAfter()); e.now.Before(end) {
		e.scope.WakeAt(end)
	} else {
		e.endFinding(w)
	}
}

func (e *Engine) fire(w *watch, t timing, result verdict) {
	described, failure := e.describe(w.rule, w.object, t, result.absent)
	e.setFailure(w, failure)
	if w.finding == nil {
		w.finding = &finding{object: w.object, firedAt: e.now}
		e.grouping.add(w.finding, described)
		e.touch(store.FindingsOf(w.rule.Name))
		return
	}
	f := w.finding
	if f.clearing() {
		f.clearSince, e.grouping.stale = time.Time{}, true
	}
	// What was said with everything in view is better than what can be said now.
	if !e.scope.Reader.SawStale && !e.justUnblocked(f, described) {
		e.grouping.update(f, described)
	}
}

// justUnblocked reports whether the last pod that held an object up has gone, and its finding has yet to clear.
// The object is probably about to recover, and a new diagnosis would blame whatever has had no time to act.
func (e *Engine) justUnblocked(f *finding, described description) bool {
	cause := f.cause
	if cause == nil || cause.object.Kind != "Pod" || !cause.object.Gone() || len(described.causes) > 0 || e.grouping.byRule[cause.report.Rule][cause.object] != cause {
		return false
	}
	e.scope.Reader.Depend(store.FindingsOf(cause.report.Rule))
	return true
}

func (e *Engine) endFinding(w *watch) {
	e.setSighting(w, time.Time{})
	if w.finding != nil {
		e.grouping.remove(w.finding)
		e.touch(store.FindingsOf(w.rule.Name))
		w.finding = nil
	}
}

// abandon ends a finding that will never be judged again. That is no recovery.
func (e *Engine) abandon(w *watch) {
	if w.finding != nil && w.finding.incident != nil {
		w.finding.incident.lostRule = true
	}
	e.endFinding(w)
}
