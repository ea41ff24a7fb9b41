package engine

import (
	"container/heap"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
)

// watch is what one evaluation left behind. There is none for a rule that is
// false of an object on its own fields and its owner's, which is nearly always.
type watch struct {
	rule   *ruleset.Rule
	object *mirror.Object
	topics []mirror.Topic
	wake   time.Time
	// slot is the position in timers, plus one.
	slot     int
	standing standing
	// pendedOnReport says that the rule was pending on an agent's report when it last could tell.
	// awaitedOnReport is the same, once it is stored because the rule is in a succession.
	pendedOnReport, awaitedOnReport bool
	// began is when the trouble began, or will, while the rule is pending.
	began time.Time
	// since is remembered for as long as the rule holds. firstSeen is the same, once it is stored because the object does not tell it.
	since, firstSeen time.Time
	finding          *finding
	// succession is that of the object's family, while the rule's standing matters to it.
	succession *succession
	// failure is why the last evaluation gave no answer, or only a part of one.
	failure *failure
	// keyed is set by the rule of a shared cause.
	keyed *keyed
	// task is done in place of an evaluation, by a watch that serves many objects.
	task func()
}

// standing is where a rule stands on an object.
type standing uint8

const (
	// cleared also stands for a rule that was put off, or whose `normalWhen` holds.
	cleared standing = iota
	pending
	firing
	// unknown means that the rule says so, or has failed.
	unknown
	// dismissed means that an annotation or the rule's match leaves the object out, or that the report it rested on is gone.
	dismissed
)

// restsOnReport reports whether a finding, or what one waits for, would go out of sight with an agent's report.
func (w *watch) restsOnReport() bool {
	return w != nil && (w.finding != nil && w.finding.onReport || w.awaitedOnReport)
}

func (e *Engine) watchOf(rule string, object *mirror.Object) *watch {
	for _, w := range e.watches[object] {
		if w.rule.Name == rule {
			return w
		}
	}
	return nil
}

func (e *Engine) ensureWatch(rule *ruleset.Rule, object *mirror.Object) *watch {
	w := e.watchOf(rule.Name, object)
	if w == nil {
		w = &watch{rule: rule, object: object}
		e.watches[object] = append(e.watches[object], w)
	}
	return w
}

// settled reports whether the evaluation that has just ended needs no watch. One that read only the
// object's owner does not: the store already knows each owner's children, and most pods have one.
func (e *Engine) settled(rule *ruleset.Rule, object *mirror.Object) bool {
	topics := e.scope.Reader.Topics
	if !e.scope.Wake.IsZero() || len(topics) > 1 || len(topics) == 1 && !topics[0].IsOwnerOf(object) {
		return false
	}
	if rule = rule.Unscoped(); len(topics) == 1 && !slices.Contains(e.followOwners, rule) {
		e.followOwners = append(e.followOwners, rule)
	}
	return true
}

func (e *Engine) wakeChildren(owner *mirror.Object) {
	for _, rule := range e.followOwners {
		for child := range e.store.Claiming(owner.Key) {
			if slices.Contains(e.rulesFor(child.Kind), rule) {
				e.woken.add(e.ensureWatch(rule, child))
			}
		}
	}
}

func (e *Engine) setFailure(w *watch, failed *failure) {
	if w.failure = failed; failed != nil {
		e.failed.add(w)
	} else {
		delete(e.failed, w)
	}
}

func (e *Engine) allWatches() []*watch {
	var all []*watch
	for _, watches := range e.watches {
		all = append(all, watches...)
	}
	return all
}

// forget ends a watch with its finding and its first-seen records.
func (e *Engine) forget(w *watch) {
	e.endFinding(w)
	e.forgetSince(w)
	e.heirs.leave(w)
	e.setAwaitedOnReport(w, false)
	w.standing = cleared
	e.silence(w)
	e.breaker.note(w, nil, e.now)
	e.setKey(w, nil)
	e.askKeys(w)
	if e.watches[w.object] = slices.DeleteFunc(e.watches[w.object], func(other *watch) bool { return other == w }); len(e.watches[w.object]) == 0 {
		delete(e.watches, w.object)
	}
}

// silence sees to it that nothing wakes a watch again.
func (e *Engine) silence(w *watch) {
	e.subscribe(w, nil)
	e.timers.set(w, time.Time{})
	e.setFailure(w, nil)
	delete(e.woken, w)
}

func (e *Engine) subscribe(w *watch, topics []mirror.Topic) {
	if slices.Equal(w.topics, topics) {
		return
	}
	for _, topic := range w.topics {
		if delete(e.watchers[topic], w); len(e.watchers[topic]) == 0 {
			delete(e.watchers, topic)
		}
	}
	w.topics = make([]mirror.Topic, len(topics))
	for i, topic := range topics {
		w.topics[i] = topic.Detached()
		if e.watchers[topic] == nil {
			e.watchers[w.topics[i]] = set[*watch]{}
		}
		e.watchers[topic].add(w)
	}
}

// timers is a heap of watches by their wake.
type timers []*watch

func (t *timers) set(w *watch, wake time.Time) {
	if w.slot > 0 {
		heap.Remove(t, w.slot-1)
	}
	if w.wake = wake; !wake.IsZero() {
		heap.Push(t, w)
	}
}

func (t timers) next() time.Time {
	if len(t) == 0 {
		return time.Time{}
	}
	return t[0].wake
}

// due takes out a watch whose time has come, or gives nil.
func (t *timers) due(now time.Time) *watch {
	if len(*t) == 0 || t.next().After(now) {
		return nil
	}
	w := (*t)[0]
	t.set(w, time.Time{})
	return w
}

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].wake.Before(t[j].wake) }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].slot, t[j].slot = i+1, j+1
}

func (t *timers) Push(item any) {
	w, _ := item.(*watch)
	*t = append(*t, w)
	w.slot = len(*t)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	w := (*t)[last]
	(*t)[last], *t, w.slot = nil, (*t)[:last], 0
	return w
}
