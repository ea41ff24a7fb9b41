// Package engine is the one evaluator: objects, rules and a clock in; findings
// and incidents out. It does no I/O and reads no clock, so `check`, `rules test`
// and the live worker cannot disagree.
//
// Nothing polls. Each evaluation leaves a watch with the topics that it read
// and the instant at which its answer could change, and only those wake it.
// Changes only mark what is affected; Advance does the work, once.
package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Options describe what is being evaluated.
type Options struct {
	Cluster string
	// Snapshot says that there is one moment and no history: a rule without `since` is timed from the object's creation.
	Snapshot bool
	// Dump says that an object that is missing may only have been left out.
	Dump bool
}

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

// Engine evaluates one cluster. It is for one goroutine.
type Engine struct {
	options Options
	store   *mirror.Mirror
	scope   *lang.Scope
	view    schemas.View
	now     time.Time

	loaded *ruleset.Set
	rules  map[string]*ruleset.Rule
	// byKind is filled in by rulesFor.
	byKind      map[string][]*ruleset.Rule
	stats       map[string]*RuleStats
	namedCauses map[string]map[string]bool
	gatheredBy  map[string][]string
	// uncollected has, for each rule that has been asked, the failure of reading a field that the collector does not publish.
	uncollected map[string]*failure

	watches  map[*mirror.Object][]*watch
	watchers map[mirror.Topic]set[*watch]
	timers   timers
	// failed are the watches that have a failure.
	failed set[*watch]
	// followOwners are the rules that are asked again of an object's children when it changes. See Engine.settled.
	followOwners []*ruleset.Rule
	// changed objects await all their rules, and woken watches their own.
	changed set[*mirror.Object]
	woken   set[*watch]
	// deferred objects wait for their kind to be current again.
	deferred set[*mirror.Object]

	firstSeen map[FirstSeenKey]FirstSeen
	staleness staleness
	heirs     heirs
	breaker   breaker
	collector collectorHealth
	grouping  grouping
	scopes    scoper
	impacts   impacts
	// inquiry is nil unless Inquire has been called.
	inquiry  *inquiry
	searches map[lang.QuestionKey]*search
	shares   map[shareName]*share
}

// New makes an engine with no objects and nothing in view.
func New(rules *ruleset.Set, options Options) *Engine {
	e := &Engine{
		options: options, watches: map[*mirror.Object][]*watch{}, watchers: map[mirror.Topic]set[*watch]{},
		failed: set[*watch]{}, changed: set[*mirror.Object]{}, woken: set[*watch]{}, deferred: set[*mirror.Object]{},
		firstSeen: map[FirstSeenKey]FirstSeen{}, grouping: newGrouping(), searches: map[lang.QuestionKey]*search{}, shares: map[shareName]*share{},
	}
	e.store = mirror.New(e.objectChanged, e.touch)
	e.heirs, e.impacts = newHeirs(e.store), newImpacts(e.store)
	e.scope = lang.NewScope(e.store.Reader(), lang.Cluster{Name: options.Cluster})
	e.SetRules(rules)
	return e
}

// SetRules replaces the rules. Findings of a rule that is still there carry on.
func (e *Engine) SetRules(rules *ruleset.Set) {
	if e.loaded != nil && !reflect.DeepEqual(e.loaded.Teams(), rules.Teams()) {
		for _, i := range e.grouping.incidents {
			e.grouping.reworded.add(i)
		}
	}
	counted := e.stats
	e.loaded, e.rules, e.byKind, e.stats = rules, map[string]*ruleset.Rule{}, map[string][]*ruleset.Rule{}, map[string]*RuleStats{}
	e.breaker, e.followOwners, e.uncollected = newBreaker(), nil, map[string]*failure{}
	e.scope.SetPacks(rules.Packs)
	for _, rule := range rules.Running() {
		e.rules[rule.Name], e.stats[rule.Name] = rule, cmp.Or(counted[rule.Name], &RuleStats{})
	}
	e.namedCauses, e.gatheredBy = namedCauses(e.rules), gatherers(rules.Running())
	for _, w := range e.allWatches() {
		if rule := e.ruleFor(w.rule.Name, w.object.Kind); rule != nil && rule.Shared() == w.rule.Shared() {
			w.rule = rule
			continue
		}
		e.abandon(w)
		e.forget(w)
	}
	e.scopes.name(rules.Annotations())
	e.sweep()
}

func (e *Engine) rulesFor(kind string) []*ruleset.Rule {
	rules, known := e.byKind[kind]
	if !known {
		rules = e.loaded.For(kind)
		e.byKind[kind] = rules
	}
	return rules
}

func (e *Engine) ruleFor(name, kind string) *ruleset.Rule {
	for _, rule := range e.rulesFor(kind) {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}

// Put adds or updates an object.
func (e *Engine) Put(doc packed.Value) error { return e.store.Put(doc) }

// Delete removes an object.
func (e *Engine) Delete(ref schemas.ObjectRef) { e.store.Delete(mirror.KeyOf(ref)) }

// Objects counts the objects.
func (e *Engine) Objects() int { return e.store.Len() }

// SetView says which kinds can be trusted, for good. A live cluster uses Heartbeat instead.
func (e *Engine) SetView(view schemas.View) { e.setView(view, false) }

// ViewOf gives a view in which some kinds are current in every namespace.
func ViewOf(version string, labels map[string]string, kinds []string) schemas.View {
	view := schemas.View{Version: version, Labels: labels}
	for _, kind := range kinds {
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: kind, State: schemas.KindCurrent})
	}
	return view
}

func (e *Engine) setView(view schemas.View, silent bool) {
	describedAnew := view.Version != e.view.Version || !maps.Equal(view.Labels, e.view.Labels)
	if !reflect.DeepEqual(view.Projection, e.view.Projection) {
		// Rules that lacked a field, or now do, are asked again.
		describedAnew = describedAnew || len(e.uncollected) > 0
		clear(e.uncollected)
	}
	if e.view = view; describedAnew {
		e.scope.SetCluster(lang.Cluster{Name: e.options.Cluster, Version: view.Version, Labels: view.Labels})
	}
	if sweeping := e.store.SetView(view, silent); sweeping || describedAnew {
		e.sweep()
	}
	e.staleness.unchecked = true
	e.grouping.stale = e.grouping.stale || e.grouping.awaitsView
	maps.Copy(e.changed, e.deferred)
	e.deferred = set[*mirror.Object]{}
}

// sweep marks everything for evaluation.
func (e *Engine) sweep() {
	e.store.Each(e.mark)
	e.impacts.outdate(e.grouping.incidents)
	for object := range e.watches {
		e.changed.add(object)
	}
	for _, s := range e.searches {
		s.answered = 0
		e.woken.add(&s.watch)
	}
	for _, s := range e.shares {
		e.woken.add(&s.watch)
	}
}

func (e *Engine) objectChanged(object *mirror.Object) {
	e.mark(object)
	e.wakeChildren(object)
	// Its children may turn out to be heirs.
	if len(e.heirs.byFamily) > 0 && !object.Gone() && object.Arrival == e.store.Arrivals() {
		e.store.Descend(object.Key, e.mark)
	}
}

func (e *Engine) mark(object *mirror.Object) {
	if object.Gone() && len(e.watches[object]) == 0 {
		delete(e.changed, object)
		delete(e.deferred, object)
	} else if len(e.rulesFor(object.Kind)) > 0 {
		e.changed.add(object)
	}
}

func (e *Engine) touch(topic mirror.Topic) { maps.Copy(e.woken, e.watchers[topic]) }

// Advance evaluates what has changed or come due by now, and gives the
// incidents that opened, changed or resolved. Findings that are due together
// are grouped before any is given, and an incident comes before those merged into it.
func (e *Engine) Advance(now time.Time) []schemas.Incident {
	e.now = now.UTC()
	e.checkCollector()
	e.checkStaleness()
	if e.breaker.reset(e.now) {
		e.sweep()
	}
	for w := e.timers.due(e.now); w != nil; w = e.timers.due(e.now) {
		e.woken.add(w)
	}
	// A finding can wake those that look for it as their cause. Describing those again wakes none, so this ends.
	for e.evaluateMarked(); e.settleSuccessions(); {
		e.evaluateMarked()
	}
	return e.updateIncidents()
}

func (e *Engine) evaluateMarked() {
	for len(e.changed) > 0 || len(e.woken) > 0 {
		changed := e.changed
		e.changed = set[*mirror.Object]{}
		for object := range changed {
			if e.inView(object) {
				successions := e.successionsOf(object)
				for _, rule := range e.rulesFor(object.Kind) {
					e.evaluate(rule, object, successions)
				}
			}
		}
		woken := e.woken
		e.woken = set[*watch]{}
		for w := range woken {
			if w.task != nil {
				w.task()
			} else if e.inView(w.object) {
				e.evaluate(w.rule, w.object, e.successionsOf(w.object))
			}
		}
	}
}

// inView reports whether an object can be judged now. Until it can, its findings are frozen.
func (e *Engine) inView(object *mirror.Object) bool {
	unknown := e.store.Judges(object)
	if unknown == nil {
		return true
	}
	for _, w := range slices.Clone(e.watches[object]) {
		if unknown.OutOfScope {
			e.abandon(w)
			e.forget(w)
		} else {
			e.freeze(w, unknown)
		}
	}
	if unknown.Stale || object.Gone() && !unknown.OutOfScope {
		e.deferred.add(object)
	}
	return false
}

// NextWake gives the instant at which Advance has work even if nothing changes, or zero.
func (e *Engine) NextWake() time.Time {
	return instant.Earliest(e.timers.next(), e.grouping.wake, e.collector.wake, e.staleness.wake, e.breaker.until, e.impacts.wake)
}
