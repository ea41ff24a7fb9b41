package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/kube/projection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// verdict is whether a rule holds for an object, timing aside.
type verdict struct {
	holds bool
	// cannotTell is the rule's own word, and failure its lack of one. With either, nothing may change.
	cannotTell bool
	failure    *failure
	// At most one of these says what overrode a `when` that is true, or kept it from being asked.
	mismatch, yieldedTo string
	ignoredBy           *mirror.Object
	// since is zero unless the rule's own expression gave a time.
	since time.Time
	// absent are the objects that `when` looked for and did not find.
	absent []mirror.Key
}

func (v verdict) unknown() bool { return v.cannotTell || v.failure != nil }

// failure is an error in one field of a rule.
type failure struct {
	field string
	err   error
	// next is one in another field of the same evaluation.
	next *failure
}

// chain links the failures that are mistakes in the rule, or gives nil if there are none.
func chain(failures []*failure) (first *failure) {
	for _, f := range slices.Backward(failures) {
		if f.isError() {
			f.next, first = first, f
		}
	}
	return first
}

func (f *failure) String() string {
	return text.Clip(text.Line(f.field+": "+f.err.Error()), maxSummary)
}

// unknown gives the kind that was missing, if that is why it failed.
func (f *failure) unknown() *mirror.Unknown {
	if f == nil {
		return nil
	}
	unknown, _ := errors.AsType[*mirror.Unknown](f.err)
	return unknown
}

// isError tells a mistake in the rule from no failure, and from a kind that is not in view.
func (f *failure) isError() bool { return f != nil && f.unknown() == nil }

func (f *failure) isStale() bool { return f.unknown() != nil && f.unknown().Stale }

// scrutiny is how closely an object is looked at.
type scrutiny uint8

const (
	// glance may take a rule for false while its wait cannot be over, with a wake for when it can.
	// Nearly all that is unsettled in a cluster settles before then, and is never looked at closely.
	glance scrutiny = iota
	ordinary
	// thorough also asks `unknownWhen` of an object for which `when` is false, since a trouble may end on the answer.
	thorough
)

// judge starts the scope's evaluation of a rule on an object. Events only refine what objects say, so once they
// have been out of date for a while a rule may fire as it would without them. It never clears for lack of them.
func (e *Engine) judge(rule *ruleset.Rule, object *mirror.Object, how scrutiny) verdict {
	reader := e.scope.Reader
	if e.staleness.lasting["Event"] {
		reader.Without = "Event"
		if result := e.ask(rule, object, how); result.holds || !reader.DidWithout {
			return result
		}
	}
	reader.Without = ""
	return e.ask(rule, object, how)
}

func (e *Engine) ask(rule *ruleset.Rule, object *mirror.Object, how scrutiny) verdict {
	e.scope.Begin(rule.Env, object, e.now)
	if object.Gone() {
		return verdict{}
	}
	if mismatch := rule.Mismatch(object); mismatch != "" {
		return verdict{mismatch: mismatch}
	}
	if unfit := e.unfit(rule, object); unfit != nil {
		return verdict{failure: unfit}
	}
	if how == glance && (rule.When.PlainlyFalse(e.scope) || e.tooEarly(rule) && !e.counted(rule)) {
		return verdict{}
	}
	result := e.condition(rule, how)
	// A rule that has read the last report as well has its own view of a silent agent.
	if e.scope.OldReport && !e.scope.LastReport && !result.holds && result.failure == nil {
		result.cannotTell = result.cannotTell || e.watchOf(rule.Name, object).restsOnReport()
	}
	if rule.IgnoreWhen != nil && (result.holds || how == thorough) {
		if ignored, err := rule.IgnoreWhen.Bool(e.scope); ignored {
			return verdict{mismatch: "ignoreWhen"}
		} else if err != nil && result.failure == nil {
			return verdict{failure: &failure{field: "ignoreWhen", err: err}}
		}
	}
	if !result.holds && !result.cannotTell && (result.failure == nil || how != thorough) {
		return result
	}
	absent, didWithout := slices.Clone(e.scope.Reader.Absent), e.scope.Reader.DidWithout
	if holder := e.ignoredBy(rule, object); holder != nil {
		return verdict{ignoredBy: holder}
	} else if e.scoped(rule, object).SwitchedOff {
		return verdict{mismatch: "rules.overrides"}
	} else if !result.holds {
		return result
	}
	if name, undecided := e.yieldedTo(rule, object); name != "" || undecided != nil {
		return verdict{yieldedTo: name, failure: undecided}
	}
	if result.absent = absent; rule.Since != nil {
		var err error
		e.scope.Reader.DidWithout = didWithout
		// A kind that only dates a trouble does not hide it: it is then timed from when it was first seen.
		result.since, err = rule.Since.Time(e.scope)
		if failed := (&failure{field: "since", err: err}); err != nil && (failed.isError() || e.options.Snapshot) {
			return verdict{failure: failed}
		}
		// The events that are missing may tell of progress.
		if e.scope.Reader.DidWithout && rule.Spec.SinceIsProgress && !e.options.Snapshot {
			result.since = time.Time{}
		}
	}
	return result
}

// unfit says why a rule may not be asked now, or gives nil.
func (e *Engine) unfit(rule *ruleset.Rule, object *mirror.Object) *failure {
	switch {
	case e.breaker.tripped[circuit{rule.Name, object.Kind}]:
		return &failure{field: "when", err: errSuspended}
	case rule.Origin == schemas.OriginCluster && e.overspent(rule):
		return &failure{field: "when", err: errOverspent}
	}
	return e.lacksField(rule)
}

// lacksField keeps a rule from taking a field that is not collected for one that is absent.
// That lasts a moment after a new rule is loaded, and for good in a trial or a replay.
func (e *Engine) lacksField(rule *ruleset.Rule) *failure {
	if len(rule.Fields) == 0 || rule.Origin == schemas.OriginBuiltin {
		return nil
	}
	if rule.Undeclared != nil {
		return &failure{field: "when", err: rule.Undeclared}
	}
	lacking, asked := e.uncollected[rule.Name]
	if !asked {
		if field, lacks := rule.Lacks(e.view.Projection); lacks {
			lacking = &failure{field: "when", err: fmt.Errorf("%s of %s was not collected, as no running rule read it", projection.Path(field), field.Kind)}
		}
		e.uncollected[rule.Name] = lacking
	}
	return lacking
}

// condition asks `when` and `unknownWhen`.
func (e *Engine) condition(rule *ruleset.Rule, how scrutiny) verdict {
	holds, err := rule.When.Bool(e.scope)
	if rule.UnknownWhen != nil && (holds || err != nil || how == thorough) {
		if cannotTell, failed := rule.UnknownWhen.Bool(e.scope); cannotTell {
			return verdict{cannotTell: true}
		} else if failed != nil && err == nil {
			return verdict{failure: &failure{field: "unknownWhen", err: failed}}
		}
	}
	if err != nil {
		return verdict{failure: &failure{field: "when", err: err}}
	}
	return verdict{holds: holds}
}

// normal reports whether a rule that holds says that well objects look the same. One that fails to answer does not.
func (e *Engine) normal(rule *ruleset.Rule) (bool, *failure) {
	if rule.NormalWhen == nil {
		return false, nil
	}
	normal, err := rule.NormalWhen.Bool(e.scope)
	if err != nil {
		return false, &failure{field: "normalWhen", err: err}
	}
	return normal, nil
}

func (e *Engine) tooEarly(rule *ruleset.Rule) bool {
	if rule.Since == nil {
		return false
	}
	until := rule.Since.NotBefore(e.scope)
	if until.IsZero() {
		return false
	}
	// A `since` that is to be kept must be seen before it moves, and a scoped wait can change with a label that nothing has read yet.
	if !rule.KeepsSince() && len(rule.Scoped) == 0 {
		until = until.Add(rule.For())
	}
	if !e.now.Before(until) {
		return false
	}
	e.scope.WakeAt(until)
	return true
}

// yieldedTo names a more specific rule that holds. One that cannot tell does not hold,
// unless its finding stands frozen on the object, or a kind is only out of date.
func (e *Engine) yieldedTo(rule *ruleset.Rule, object *mirror.Object) (name string, undecided *failure) {
	for _, other := range rule.YieldsTo {
		if other.Mismatch(object) != "" {
			continue
		}
		var result verdict
		e.scope.Borrow(other.Env, func() { result = e.condition(other, ordinary) })
		if result.holds && !e.switchedOff(other.Name, object) {
			return other.Name, nil
		}
		if f := e.grouping.byRule[other.Name][object]; result.unknown() && f != nil && !f.stopped() {
			e.scope.Reader.Depend(mirror.FindingsOf(other.Name))
			return other.Name, nil
		}
		if result.failure.isStale() {
			undecided = &failure{field: "yieldsTo", err: result.failure.err}
		}
	}
	return "", undecided
}

// ignoredBy gives the object, owner or namespace whose annotation hides the rule, or nil.
func (e *Engine) ignoredBy(rule *ruleset.Rule, object *mirror.Object) *mirror.Object {
	for _, holder := range append(e.scope.Reader.Ancestry(object), e.namespaceOf(object)) {
		if holder == nil {
			continue
		}
		value := holder.Annotation(schemas.AnnotationIgnore)
		for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r <= ' ' }) {
			if name == rule.Name || strings.EqualFold(name, "true") {
				return holder
			}
		}
	}
	return nil
}

func (e *Engine) namespaceOf(object *mirror.Object) *mirror.Object {
	if object.Home() == "" {
		return nil
	}
	return e.scope.Reader.Peek(mirror.Key{Kind: "Namespace", Name: object.Home()})
}
