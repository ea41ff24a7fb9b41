package engine

import (
	"slices"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// evaluate brings one rule's watch of one object up to date. The object may be an heir in some successions.
func (e *Engine) evaluate(rule *ruleset.Rule, object *mirror.Object, heirIn successions) {
	if rule.Shared() {
		e.evaluateKey(rule, object)
		return
	}
	if !e.inquiry.covers(rule.Name, object) {
		return
	}
	w, how := e.watchOf(rule.Name, object), ordinary
	switch {
	case e.options.Snapshot, heirIn.any(), w != nil && (w.finding != nil || !w.since.IsZero()):
		how = thorough
	case rule.Origin == schemas.OriginBuiltin:
		// The author of any other rule should hear of a mistake in it at once.
		how = glance
	}
	result := e.judge(rule, object, how)
	plainlyFalse := !result.holds && !result.unknown() && (!heirIn.any() || result.mismatch == "" && result.ignoredBy == nil)
	if plainlyFalse && w == nil && e.settled(rule, object) {
		e.stats[rule.Name].count(e.scope.Cost, nil)
		return
	}
	if w = e.ensureWatch(rule, object); !object.Gone() {
		w.rule = e.scoped(rule, object)
	}
	delete(e.woken, w)
	e.setFailure(w, result.failure)
	e.breaker.note(w, result.failure, e.now)
	before, began := w.standing, w.began
	troubled, since := w.troubled(), w.troubledSince()
	sawReport := e.scope.SawReport
	if w.standing = e.apply(w, result); w.standing != dismissed && result.failure == nil {
		w.pendedOnReport = w.standing == pending && sawReport || w.standing == unknown && w.pendedOnReport
		if f := w.finding; f != nil {
			if e.grouping.setOnReport(f, w.standing != cleared && sawReport || w.standing == unknown && f.onReport); !f.onReport {
				e.unstore(f)
			}
		}
	}
	e.followRemains(w)
	e.findAffected(w)
	if troubled != w.troubled() || troubled && !since.Equal(w.troubledSince()) {
		e.askKeys(w)
	}
	e.heirs.note(w, heirIn, w.standing != before || !w.began.Equal(began))
	e.setAwaitedOnReport(w, w.pendedOnReport && w.succession != nil)
	e.stats[rule.Name].count(e.scope.Cost, w.failure)
	if plainlyFalse && w.finding == nil && e.settled(rule, object) {
		e.forget(w)
		return
	}
	e.subscribe(w, e.scope.Reader.Topics)
	e.timers.set(w, e.scope.Wake)
}

// apply carries a verdict over to the watch's finding, and says where the rule now stands.
func (e *Engine) apply(w *watch, result verdict) standing {
	missing := result.failure.unknown()
	// A trouble that went out of sight with its node's report was not seen to end.
	unwitnessed := e.scope.NoReport && w.restsOnReport() && !result.holds && !result.unknown() && result.yieldedTo == ""
	switch {
	case result.mismatch != "", result.ignoredBy != nil, missing != nil && missing.OutOfScope, unwitnessed:
		if e.forgetSince(w); missing != nil || w.rule.ClearAfter() == 0 {
			e.abandon(w)
		}
		e.stop(w)
		return dismissed
	case result.unknown():
		if e.freeze(w, missing); result.cannotTell && w.finding != nil && !w.finding.stopped() {
			e.findCauses(w)
		}
		return unknown
	case !result.holds:
		e.forgetSince(w)
		e.stop(w)
		return cleared
	}
	t := e.time(w, result)
	if e.remember(w, t, result); !e.now.Before(t.due) || e.terminal(w.rule) {
		e.fire(w, t, result)
		return firing
	}
	w.began = t.since
	e.scope.WakeAt(t.due)
	e.stop(w)
	normal, failed := e.normal(w.rule)
	if e.setFailure(w, failed); normal {
		return cleared
	}
	return pending
}

func (e *Engine) fire(w *watch, t timing, result verdict) {
	f := w.finding
	if f != nil && w.rule.ClearAfter() > 0 {
		t.since = instant.Earliest(t.since, f.report.Since)
	}
	described, failures := e.describe(w.rule, w.object, t, result.absent)
	e.setFailure(w, chain(failures))
	e.startSearches(w, described.causes)
	if f == nil {
		w.finding = &finding{object: w.object}
		e.grouping.add(w.finding, described)
		e.heirs.fired = append(e.heirs.fired, w.finding)
		e.revise(w.finding)
		for _, shared := range e.gatheredBy[w.rule.Name] {
			e.touch(mirror.FindingsOf(shared))
		}
		return
	}
	if f.doc != w.object.Doc || f.stopped() || !f.report.Since.Equal(t.since) {
		e.revise(f)
	}
	if f.stopped() || f.frozen {
		e.heirs.withdraw(w)
		f.frozen, e.grouping.stale = false, true
		e.grouping.reword(f)
	}
	// One that was restored while it did not fire has lost its remedies.
	resumed := f.state != ""
	e.grouping.setState(f, "")
	switch {
	case e.scope.Reader.SawStale:
		// What was said with everything in view is better than what can be said now, but a remedy must fit the present.
		if len(e.staleness.lasting) > 0 {
			kept := f.description
			kept.report.Remediations = described.report.Remediations
			e.grouping.update(f, kept)
		}
	case resumed || !e.justUnblocked(f, described):
		e.grouping.update(f, described)
	}
}

// revise has the searches look at a finding again.
func (e *Engine) revise(f *finding) {
	e.grouping.revision++
	f.revision, f.doc = e.grouping.revision, f.object.Doc
	e.touch(mirror.FindingsOf(f.report.Rule))
}

// freeze keeps a finding as it is while its rule cannot tell, if that is for lack of a kind or for any other reason.
func (e *Engine) freeze(w *watch, missing *mirror.Unknown) {
	f := w.finding
	if f == nil {
		return
	} else if f.stopped() {
		e.heirs.unsettled.add(f.ending.succession)
		return
	}
	if f.frozen = true; e.staleness.worthTelling(missing) {
		e.grouping.setState(f, schemas.FindingUnknown)
	}
}

// findCauses lets a frozen finding join what keeps its rule from telling, such as a lost node.
func (e *Engine) findCauses(w *watch) {
	d := describer{Engine: e, rule: w.rule, object: w.object, lineage: e.scope.Reader.Lineage(w.object)}
	described := w.finding.description
	if described.causes = d.causes(); !e.scope.Reader.SawStale {
		e.startSearches(w, described.causes)
		e.grouping.update(w.finding, described)
	}
}

// justUnblocked reports whether the last pod that held an object up has gone, and its finding has yet to clear.
// The object is probably about to recover, and a new diagnosis would blame whatever has had no time to act.
func (e *Engine) justUnblocked(f *finding, described description) bool {
	cause := f.cause
	if cause == nil || cause.object.Kind != "Pod" || !cause.object.Gone() || slices.ContainsFunc(described.causes, candidates.any) || !e.grouping.has(cause) {
		return false
	}
	e.scope.Reader.Depend(mirror.FindingsOf(cause.report.Rule))
	return cause.state != schemas.FindingWaiting
}

func (e *Engine) endFinding(w *watch) {
	if w.finding != nil {
		e.heirs.withdraw(w)
		e.unstore(w.finding)
		e.grouping.remove(w.finding)
		e.touch(mirror.FindingsOf(w.rule.Name))
		w.finding = nil
	}
}

// abandon ends a finding that will never be judged again. That is no recovery.
func (e *Engine) abandon(w *watch) {
	if f := w.finding; f != nil && f.incident != nil {
		f.incident.unwatched = true
		e.grouping.reword(f)
	}
	e.endFinding(w)
}
