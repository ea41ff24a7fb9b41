package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
)

const maxKey = 253

// keyed is what the rule of a shared cause says of one object in trouble.
type keyed struct {
	// share is nil for an object that has no key.
	share *share
	// undecided says that the key cannot be worked out now, so the object stays where it is.
	undecided bool
	family    mirror.Key
	node      string
}

// gatherers gives, for each rule, the shared causes that its findings may come under.
func gatherers(rules []*ruleset.Rule) map[string][]string {
	found := map[string][]string{}
	for _, shared := range rules {
		for _, member := range rules {
			if shared.Gathers(member) {
				found[member.Name] = append(found[member.Name], shared.Name)
			}
		}
	}
	return found
}

// troubled reports whether a watch's object counts towards a shared cause.
func (w *watch) troubled() bool {
	return w.standing == pending || w.finding != nil && !w.finding.stopped()
}

// askKeys has an object's keys worked out, or dropped, when a rule begins or ceases to hold on it.
func (e *Engine) askKeys(member *watch) {
	for _, name := range e.gatheredBy[member.rule.Name] {
		if shared := e.ruleFor(name, member.object.Kind); shared != nil && (member.troubled() || e.watchOf(name, member.object) != nil) {
			w := e.ensureWatch(shared, member.object)
			e.woken.add(w)
			e.reconsider(w.keyed)
		}
	}
}

// evaluateKey is evaluate for the rule of a shared cause.
func (e *Engine) evaluateKey(rule *ruleset.Rule, object *mirror.Object) {
	w := e.watchOf(rule.Name, object)
	if !slices.ContainsFunc(e.watches[object], func(other *watch) bool { return other.troubled() && rule.Gathers(other.rule) }) {
		if w != nil {
			e.forget(w)
		}
		return
	}
	w = e.ensureWatch(rule, object)
	delete(e.woken, w)
	key, cannotTell, failed := e.keyOf(rule, object)
	switch {
	case cannotTell, failed != nil, e.scope.Reader.SawStale:
		kept := keyed{}
		if w.keyed != nil {
			kept = *w.keyed
		}
		kept.undecided = true
		e.setKey(w, &kept)
	case key == "":
		e.setKey(w, nil)
	default:
		family := mirror.TopKey(e.scope.Reader.Lineage(object))
		e.setKey(w, &keyed{share: e.shareOf(rule.Name, key), family: family, node: nodeOf(object)})
	}
	e.setFailure(w, chain([]*failure{failed}))
	e.breaker.note(w, failed, e.now)
	e.stats[rule.Name].count(e.scope.Cost, w.failure)
	e.subscribe(w, e.scope.Reader.Topics)
	e.timers.set(w, e.scope.Wake)
}

func (e *Engine) keyOf(rule *ruleset.Rule, object *mirror.Object) (key string, cannotTell bool, failed *failure) {
	defer e.partly()()
	e.scope.Reader.Without = ""
	if e.scope.Begin(rule.Env, object, e.now); object.Gone() || rule.Mismatch(object) != "" {
		return "", false, nil
	}
	if unfit := e.unfit(rule, object); unfit != nil {
		return "", false, unfit
	}
	if rule.UnknownWhen != nil {
		if cannotTell, err := rule.UnknownWhen.Bool(e.scope); err != nil {
			return "", false, &failure{field: "unknownWhen", err: err}
		} else if cannotTell {
			return "", e.ignoredBy(rule, object) == nil, nil
		}
	}
	key, err := rule.Key.Text(e.scope)
	if err != nil {
		return "", false, &failure{field: "shares.key", err: err}
	}
	if key == "" || e.ignoredBy(rule, object) != nil {
		return "", false, nil
	}
	return text.Clip(text.Line(key), maxKey), false, nil
}

func nodeOf(object *mirror.Object) string {
	if object.Kind == "Node" {
		return object.Name
	}
	return strings.Clone(object.Doc.Get("spec", "nodeName").Text())
}

func (e *Engine) setKey(w *watch, to *keyed) {
	from := w.keyed
	if from == to || from != nil && to != nil && *from == *to {
		return
	}
	if w.keyed = to; from != nil && from.share != nil {
		delete(from.share.keyed, w)
	}
	if to != nil && to.share != nil {
		to.share.keyed.add(w)
	}
	e.reconsider(from)
	e.reconsider(to)
	// Its finding may have been under a shared cause without a key, as after a restore.
	e.grouping.stale = e.grouping.stale || from != nil && from.undecided
}

// reconsider notes that the troubles with a key have changed. That is no news while they are only pending.
func (e *Engine) reconsider(k *keyed) {
	if k == nil || k.share == nil {
		return
	}
	s := k.share
	if s.outdated = true; s.finding == nil && len(s.keyed) == 0 {
		e.dropShare(s)
	}
	e.grouping.stale = e.grouping.stale || s.finding != nil || e.gathering(s.name.rule)
}

// gathering reports whether a shared cause has a finding to gather, or stands. Until then nobody need know what is pending.
func (e *Engine) gathering(shared string) bool {
	hasFindings := func(rule string) bool { return len(e.grouping.byRule[rule]) > 0 }
	return hasFindings(shared) || e.rules[shared] != nil && e.rules[shared].Shared() && slices.ContainsFunc(e.rules[shared].Spec.Shares.Rules, hasFindings)
}

// counted reports whether it matters now that a rule is pending, and else has the evaluation woken when it does.
func (e *Engine) counted(rule *ruleset.Rule) bool {
	for _, shared := range e.gatheredBy[rule.Name] {
		if e.gathering(shared) {
			return true
		}
		e.scope.Reader.Depend(mirror.FindingsOf(shared))
	}
	return false
}

// troubledSince is when a watch's trouble began.
func (w *watch) troubledSince() time.Time {
	if f := w.finding; f != nil && !f.stopped() {
		return f.report.Since
	}
	return w.began
}
