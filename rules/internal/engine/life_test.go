package engine

import (
	"encoding/json"
	"flag"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

var lifeSeeds = flag.Int("seeds", 25, "how many random histories to play")

// Random histories, with blind spells and restores, must break none of the promises in promises_test.go.
func TestAnIncidentsLifeKeepsItsPromises(t *testing.T) {
	always := []string{"recovered", "merged", "rule-removed", "waiting", "unknown", "heir", "restore", "regrouped"}
	t.Run("alone", func(t *testing.T) { playLives(t, modelRules, always) })
	t.Run("with shared causes", func(t *testing.T) {
		playLives(t, sharingRules(), append(always, "shared", "shared by pending", "shared while recovering"))
	})
}

func sharingRules() (rules []string) {
	for _, rule := range slices.Concat(modelRules, modelShares) {
		rules = append(rules, strings.Replace(rule, `groupBy: '"registry"',`, "", 1))
	}
	return rules
}

func playLives(t *testing.T, written, mustSee []string) {
	t.Parallel()
	rules, seen := compile(t, nil, written...), map[string]int{}
	for seed := range uint64(*lifeSeeds) {
		l := newLife(t, rules, seed, seen)
		if l.live(); len(l.broken) > 0 {
			t.Fatalf("seed %d: %s\n%s", seed, strings.Join(l.broken, "\n"), strings.Join(l.log[max(len(l.log)-25, 0):], "\n"))
		}
		checkNothingOutlivesItsObject(t, l.engine, l.now)
	}
	if slices.ContainsFunc(mustSee, func(what string) bool { return seen[what] < 10 }) {
		t.Errorf("the histories are too tame to show much: %v", seen)
	}
}

func TestThePromisesBreakWithoutHeirsSharedCausesOrTheRecord(t *testing.T) {
	// A rule that calls every wait normal keeps nothing open.
	var noHeirs []string
	for _, rule := range modelRules {
		noHeirs = append(noHeirs, strings.Replace(rule, " for: ", " normalWhen: 'true', for: ", 1))
	}
	for promise, sabotage := range map[string]func(*life){
		falseRecovery: func(l *life) { l.rules = compile(t, nil, noHeirs...); l.engine.SetRules(l.rules) },
		splitCause:    func(l *life) { l.sharing = true },
		lostRecord: func(l *life) {
			l.beforeAdvance = func() {
				for _, i := range l.engine.grouping.incidents {
					i.record = nil
				}
			}
		},
	} {
		l := newLife(t, compile(t, nil, modelRules...), 0, map[string]int{})
		sabotage(l)
		if l.live(); len(l.broken) == 0 || !strings.HasPrefix(l.broken[0], promise) {
			t.Errorf("got %q, want %q", l.broken, promise)
		}
	}
}

// life plays a model through engines that know of each other only what is stored.
type life struct {
	t      *testing.T
	rules  *ruleset.Set
	model  *model
	engine *Engine
	now    time.Time
	// blind is the kind that is out of date, if any.
	blind         string
	firstSeen     map[FirstSeenKey]FirstSeen
	beforeAdvance func()
	promises
}

func newLife(t *testing.T, rules *ruleset.Set, seed uint64, seen map[string]int) *life {
	l := &life{t: t, rules: rules, model: newModel(seed), now: start, firstSeen: map[FirstSeenKey]FirstSeen{}, beforeAdvance: func() {}, promises: newPromises(seen)}
	l.engine, l.sharing = l.load(Options{Cluster: "test"}), rules.Find("zone") != nil
	return l
}

func (l *life) load(options Options) *Engine {
	e := New(l.rules, options)
	l.sync(e)
	return e
}

func (l *life) sync(e *Engine) {
	e.SetView(viewOf(l.rules, map[string]schemas.KindState{l.blind: schemas.KindStale}))
	var packer packed.Packer
	for _, object := range l.model.objects() {
		if doc, err := packer.Pack([]byte(object)); err != nil || e.Put(doc) != nil {
			l.t.Fatal(object, err)
		}
	}
}

func (l *life) live() {
	m := l.model
	for step := 0; step < 120 && len(l.broken) == 0; step++ {
		wasBlind := l.blind
		if l.blind != "" || m.IntN(15) == 0 {
			l.blind = pick(m, "", "", "Pod", "Node")
		}
		// A node that changes unseen has no exact wait to compare with.
		if l.blind == "" && wasBlind != "Node" {
			owners := maps.Clone(m.pods)
			if name := m.change(l.now); name != "" {
				l.engine.Delete(schemas.ObjectRef{APIVersion: "v1", Kind: "Pod", Namespace: "of-" + owners[name].owner, Name: name})
			}
		}
		l.sync(l.engine)
		l.calmSince = l.now
		if l.advance(); m.IntN(5) == 0 {
			l.restore()
		}
		l.pass(pick(m, time.Second, 10*time.Second, 29*time.Second, time.Minute, 3*time.Minute, 7*time.Minute))
	}
	l.cure()
}

// cure makes everything well, after which every incident must end in clearAfter exactly.
func (l *life) cure() {
	for _, node := range l.model.nodes {
		*node = modelNode{ready: "True", changedAt: l.now}
	}
	for _, pod := range l.model.pods {
		pod.reason = ""
	}
	l.blind, l.calmSince = "", l.now
	l.sync(l.engine)
	l.advance()
	if l.pass(modelClearAfter); len(l.open) > 0 {
		l.breaks("still open clearAfter after all was well", "%d incidents", len(l.open))
	}
}

func (l *life) pass(d time.Duration) {
	end := l.now.Add(d)
	for wake := l.engine.NextWake(); !wake.IsZero() && wake.Before(end); wake = l.engine.NextWake() {
		l.now = wake
		l.advance()
	}
	l.now = end
	l.advance()
}

func (l *life) advance() (told []schemas.Incident) {
	l.beforeAdvance()
	data, err := json.Marshal(l.engine.Advance(l.now))
	if err != nil || json.Unmarshal(data, &told) != nil {
		l.t.Fatal(string(data), err)
	}
	for _, s := range l.engine.TakeFirstSeen() {
		if l.firstSeen[s.FirstSeenKey] = s; s.At.IsZero() {
			delete(l.firstSeen, s.FirstSeenKey)
		}
	}
	l.check(moment{at: l.now, truth: l.model.truth(l.now), blind: l.blind, members: l.members()}, told, l.model)
	l.compareGrouping()
	return told
}

// members has every finding that has not ended. An incident that only waits to resolve is not told again, so events cannot give that.
func (l *life) members() map[trouble]member {
	members := map[trouble]member{}
	for _, f := range l.engine.grouping.all() {
		members[troubleOf(f.report)] = member{
			incident: f.incident.id, group: f.group, stopped: f.stopped(), root: f.cause == nil && !f.lingering(), shared: f.share != nil, lingers: f.lingering(),
		}
	}
	return members
}

func (l *life) restore() {
	l.seen["restore"]++
	l.log = append(l.log, "restore")
	before := maps.Clone(l.open)
	l.engine = l.load(Options{Cluster: "test"})
	stored := slices.SortedFunc(maps.Values(l.open), func(a, b schemas.Incident) int {
		return (&incident{id: a.ID, openedAt: a.OpenedAt}).compare(&incident{id: b.ID, openedAt: b.OpenedAt})
	})
	l.engine.Restore(stored, slices.Collect(maps.Values(l.firstSeen)), l.now)
	for _, incident := range l.advance() {
		if was, known := before[incident.ID]; !known || incident.Resolved() || !reflect.DeepEqual(was.Record, incident.Record) {
			l.breaks("a restore changed an incident", "%s %s\nfrom %+v\nto %+v", incident.ID, incident.Reason, was.Record, incident.Record)
		}
	}
}

// compareGrouping holds the incidents to a fresh snapshot's, when they have no memory that it lacks.
func (l *life) compareGrouping() {
	if l.blind != "" || len(l.open) == 0 || l.model.IntN(4) > 0 ||
		slices.ContainsFunc(l.engine.grouping.all(), func(f *finding) bool {
			return f.stopped() || f.frozen || f.lingering() || f.recovering()
		}) {
		return
	}
	fresh := l.load(Options{Cluster: "test", Snapshot: true})
	fresh.Advance(l.now)
	if !slices.EqualFunc(findingsOf(fresh), findingsOf(l.engine), func(a, b schemas.Finding) bool { return troubleOf(a) == troubleOf(b) && a.Since.Equal(b.Since) }) {
		return
	}
	if l.seen["regrouped"]++; !slices.Equal(outlinesOf(fresh), outlinesOf(l.engine)) {
		l.breaks("grouped unlike a snapshot", "%q, not %q", outlinesOf(l.engine), outlinesOf(fresh))
	}
}
