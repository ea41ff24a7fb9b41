package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/rules/internal/store"
	"github.com/unstick-dev/unstick/schemas"
)

// verdict is whether a rule holds for an object, timing aside.
type verdict struct {
	holds bool
	// failure means that there is no answer, and that nothing may change.
	failure *failure
	// At most one of these says what overrode a `when` that is true, or kept it from being asked.
	mismatch, yieldedTo string
	ignoredBy           *store.Object
	// since is zero unless the rule's own expression gave a time.
	since time.Time
	// absent are the objects that `when` looked for and did not find.
	absent []store.Key
}

// failure is an error in one field of a rule.
type failure struct {
	field string
	err   error
}

func (f *failure) unknown() *store.Unknown {
	unknown, _ := errors.AsType[*store.Unknown](f.err)
	return unknown
}

// isError tells a mistake in the rule from no failure, and from a kind that is not in view.
func (f *failure) isError() bool { return f != nil && f.unknown() == nil }

// judge starts the scope's evaluation of a rule on an object.
func (e *Engine) judge(rule *ruleset.Rule, object *store.Object) verdict {
	return e.judgeOrPutOff(rule, object, false)
}

// judgeOrPutOff may take a rule for false while its wait cannot be over, with a wake for when it can.
// Nearly all that is unsettled in a cluster settles before then, and is never looked at closely.
func (e *Engine) judgeOrPutOff(rule *ruleset.Rule, object *store.Object, mayPutOff bool) verdict {
	e.scope.Begin(rule.Env, object, e.now)
	if object.Gone() {
		return verdict{}
	}
	if mismatch := rule.Mismatch(object); mismatch != "" {
		return verdict{mismatch: mismatch}
	}
	if e.breaker.tripped[rule.Name] {
		return verdict{failure: &failure{"when", errSuspended}}
	}
	if rule.Origin == schemas.OriginCluster && e.overspent(rule) {
		return verdict{failure: &failure{"when", errOverspent}}
	}
	if mayPutOff && (rule.When.PlainlyFalse(e.scope) || e.tooEarly(rule)) {
		return verdict{}
	}
	holds, err := rule.When.Bool(e.scope)
	if err != nil {
		return verdict{failure: &failure{"when", err}}
	} else if !holds {
		return verdict{}
	}
	result := verdict{absent: slices.Clone(e.scope.Reader.Absent)}
	if result.ignoredBy = e.ignoredBy(rule, object); result.ignoredBy != nil {
		return result
	}
	if result.yieldedTo, result.failure = e.yieldedTo(rule, object); result.yieldedTo != "" || result.failure != nil {
		return result
	}
	if rule.Since != nil {
		if result.since, err = rule.Since.Time(e.scope); err != nil {
			return verdict{failure: &failure{"since", err}}
		}
	}
	result.holds = true
	return result
}

func (e *Engine) tooEarly(rule *ruleset.Rule) bool {
	if rule.Since == nil {
		return false
	}
	floor := rule.Since.NotBefore(e.scope)
	if floor.IsZero() || !e.now.Before(floor.Add(rule.For())) {
		return false
	}
	e.scope.WakeAt(floor.Add(rule.For()))
	return true
}

// yieldedTo names a more specific rule whose `when` holds. One that cannot
// tell does not hold, unless that is only because a kind is out of date.
func (e *Engine) yieldedTo(rule *ruleset.Rule, object *store.Object) (name string, undecided *failure) {
	for _, other := range rule.YieldsTo {
		if other.Mismatch(object) != "" {
			continue
		}
		var holds bool
		var err error
		e.scope.Borrow(other.Env, func() { holds, err = other.When.Bool(e.scope) })
		if holds {
			return other.Name, nil
		}
		if unknown, is := errors.AsType[*store.Unknown](err); is && unknown.Stale {
			undecided = &failure{"yieldsTo", err}
		}
	}
	return "", undecided
}

// ignoredBy gives the object, owner or namespace whose annotation hides the rule, or nil.
func (e *Engine) ignoredBy(rule *ruleset.Rule, object *store.Object) *store.Object {
	for _, holder := range append(e.scope.Reader.Lineage(object), e.namespaceOf(object)) {
		if holder == nil {
			continue
		}
		value := holder.Doc.Get("metadata", "annotations", schemas.AnnotationIgnore).Text()
		for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r <= ' ' }) {
			if name == rule.Name || strings.EqualFold(name, "true") {
				return holder
			}
		}
	}
	return nil
}

func (e *Engine) namespaceOf(object *store.Object) *store.Object {
	if object.Home() == "" {
		return nil
	}
	return e.scope.Reader.Peek(store.Key{Kind: "Namespace", Name: object.Home()})
}
