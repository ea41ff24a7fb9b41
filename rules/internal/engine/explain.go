package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Find lists the objects whose keys match.
func (e *Engine) Find(matches func(mirror.Key) bool) []*mirror.Object {
	var found []*mirror.Object
	e.store.Each(func(object *mirror.Object) {
		if matches(object.Key) {
			found = append(found, object)
		}
	})
	mirror.Sort(found)
	return found
}

// Resources gives the Rule objects, by name.
func (e *Engine) Resources() map[string]ruleset.Resource {
	resources := map[string]ruleset.Resource{}
	for _, object := range e.Find(func(key mirror.Key) bool { return key.Kind == schemas.RuleKind }) {
		if resource, is := ruleset.ResourceOf(object.Doc); is {
			resources[resource.Name] = resource
		}
	}
	return resources
}

// Explain says why a rule does or does not fire on an object, as of the last Advance.
func (e *Engine) Explain(rule *ruleset.Rule, object *mirror.Object) schemas.Explanation {
	rule = e.scoped(e.loaded.Variant(rule, object.Kind), object)
	joined := set[*mirror.Object]{}
	e.scope.Reader.Joined = joined.add
	defer func() { e.scope.Reader.Joined = nil }()

	x := schemas.Explanation{Rule: rule.Name, Object: object.Ref(), At: e.now, Clauses: []schemas.Clause{}, Lets: []schemas.Clause{}, Joined: []schemas.ObjectRef{}}
	if rule.Shared() {
		e.explainShared(&x, rule, object)
		return x
	}
	result := e.judge(rule, object, thorough)
	x.NextChange = e.scope.Wake
	e.conclude(&x, rule, object, result)
	if result.holds {
		_, failures := e.describe(rule, object, timing{}, nil)
		if _, failed := e.normal(rule); failed != nil {
			failures = append(failures, failed)
		}
		for _, f := range failures {
			x.Errors = append(x.Errors, clauses([]lang.Value{{Source: f.field, Err: f.err}})...)
		}
	}
	if rule.Mismatch(object) == "" {
		// Every clause is shown, also those that a false one spared.
		clear(joined)
		e.scope.Begin(rule.Env, object, e.now)
		e.scope.Explaining = true
		defer func() { e.scope.Explaining = false }()
		x.Clauses = clauses(rule.When.Clauses(e.scope))
		if rule.Since != nil && result.holds {
			_, _ = rule.Since.Time(e.scope) // For the names that it uses; judge has its result.
		}
		x.Lets = clauses(e.scope.Lets())
		objects := slices.Collect(maps.Keys(joined))
		mirror.Sort(objects)
		for _, other := range objects {
			x.Joined = append(x.Joined, other.Ref())
		}
	}
	return x
}

// explainShared says whether an object is under a shared cause, and how `when` came out for the troubles with its key.
func (e *Engine) explainShared(x *schemas.Explanation, rule *ruleset.Rule, object *mirror.Object) {
	x.State = schemas.StateQuiet
	key, cannotTell, failed := e.keyOf(rule, object)
	w := e.watchOf(rule.Name, object)
	switch {
	case rule.Disabled:
		x.Reason = "the rule is disabled in the configuration"
	case w == nil:
		x.Reason = "no rule that it gathers holds on the object: " + strings.Join(rule.Spec.Shares.Rules, ", ")
	case failed != nil:
		x.State, x.Reason = schemas.StateUnknown, failed.String()
	case cannotTell:
		x.State, x.Reason = schemas.StateUnknown, "`unknownWhen` is true, so the object keeps the key that it had"
	case w.keyed == nil || w.keyed.share == nil:
		x.Reason = "the object has no key"
	default:
		s := w.keyed.share
		x.Reason = fmt.Sprintf("its key is %q, but the troubles with that key are not enough, have other causes or began at other times", key)
		if slices.ContainsFunc(s.taken, func(t sharer) bool { return t.object == object }) && s.finding != nil {
			x.State, x.Reason, x.Finding = schemas.StateFiring, fmt.Sprintf("its key is %q, and enough troubles have that key", key), new(s.finding.told())
			x.Since, x.FiresAt = x.Finding.Since, x.Finding.Since
		}
		e.scope.Begin(rule.Env, object, e.now)
		e.scope.Share(census(key, s.asked))
		x.Clauses = clauses(rule.When.Clauses(e.scope))
		x.Lets = clauses(e.scope.Lets())
	}
}

func (e *Engine) conclude(x *schemas.Explanation, rule *ruleset.Rule, object *mirror.Object, result verdict) {
	x.State = schemas.StateQuiet
	switch {
	case rule.Disabled:
		x.Reason = "the rule is disabled in the configuration"
	case result.mismatch != "":
		x.Reason = result.mismatch + " leaves the object out"
	case result.failure != nil:
		x.State, x.Reason = schemas.StateUnknown, text.Line(fmt.Sprintf("`%s` has no answer: %v", result.failure.field, result.failure.err))
	case result.cannotTell:
		x.State, x.Reason = schemas.StateUnknown, "`unknownWhen` is true"
	case result.ignoredBy != nil:
		x.Reason = text.Line(fmt.Sprintf("`when` is true, but %s has the annotation %s", result.ignoredBy.Key, schemas.AnnotationIgnore))
	case result.yieldedTo != "":
		x.Reason = "`when` is true, but it yields to the more specific " + result.yieldedTo
	case !result.holds:
		x.Reason = "`when` is false"
	default:
		w := e.watchOf(rule.Name, object)
		if w == nil {
			w = &watch{rule: rule, object: object}
		}
		t := e.time(w, result)
		x.Since, x.FiresAt = t.since, t.due
		x.State, x.Reason = schemas.StateWaiting, fmt.Sprintf("`when` is true, and must stay so until %s after `since`", rule.Spec.For)
		if w.standing == firing {
			x.State, x.Reason = schemas.StateFiring, fmt.Sprintf("`when` is true, and %s have passed after `since`", rule.Spec.For)
			x.Finding = new(w.finding.told())
		}
	}
}

func clauses(values []lang.Value) []schemas.Clause {
	all := make([]schemas.Clause, len(values))
	for i, value := range values {
		all[i] = schemas.Clause{Expression: value.Source, Value: text.Clip(text.Line(value.Text), maxSummary)}
		if value.Err != nil {
			all[i].Value, all[i].Error = "unknown", text.Line(value.Err.Error())
		}
	}
	return all
}

// Involved gives an object and all that a rule reads to judge and describe it, as of the last Advance.
func (e *Engine) Involved(ruleName string, ref schemas.ObjectRef) []*mirror.Object {
	if s := e.shares[shareName{ruleName, ref.Name}]; s != nil {
		involved := set[*mirror.Object]{}
		e.scope.Reader.Joined = involved.add
		defer func() { e.scope.Reader.Joined = nil }()
		for _, t := range s.taken {
			involved.add(t.object)
			e.judge(t.rule, t.object, thorough)
		}
		return slices.Collect(maps.Keys(involved))
	}
	rule, object := e.ruleFor(ruleName, mirror.KeyOf(ref).Kind), e.store.Get(mirror.KeyOf(ref))
	if rule == nil || object == nil {
		return nil
	}
	involved := set[*mirror.Object]{object: {}}
	e.scope.Reader.Joined = involved.add
	defer func() { e.scope.Reader.Joined = nil }()
	if result := e.judge(rule, object, thorough); result.holds {
		e.describe(rule, object, timing{}, nil)
	}
	return slices.Collect(maps.Keys(involved))
}
