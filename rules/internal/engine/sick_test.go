package engine

import (
	"slices"
	"strconv"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

func builtinRules(t testing.TB) *ruleset.Set {
	rules, err := ruleset.Compile(ruleset.Manifests{}, ruleset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func packAll(t testing.TB, objects ...synth.Object) []packed.Value {
	var packer packed.Packer
	docs := make([]packed.Value, len(objects))
	for i, object := range objects {
		var err error
		if docs[i], err = packer.Pack(encoded(object)); err != nil {
			t.Fatal(err)
		}
	}
	return docs
}

func putAll(t testing.TB, e *Engine, docs []packed.Value) {
	for _, doc := range docs {
		if err := e.Put(doc); err != nil {
			t.Fatal(err)
		}
	}
}

// judged gives an engine that has found a sickness, with no rule failing.
func judged(t testing.TB, rules *ruleset.Set, options Options, sickness synth.Sickness, docs []packed.Value) *Engine {
	e := New(rules, options)
	e.SetView(viewOf(rules, nil))
	putAll(t, e, docs)
	found := slices.ContainsFunc(e.Advance(synth.Now), func(i schemas.Incident) bool { return i.Counts[sickness.Rule] > 0 })
	if failures := e.Failures(); !found || len(failures) > 0 {
		t.Fatalf("%s found it: %t, and these failed: %q", sickness.Rule, found, failures)
	}
	return e
}

func (e *Engine) evaluations() (total uint64) {
	for _, stats := range e.stats {
		total += stats.Evaluations
	}
	return total
}

// work is what each rule has spent, with what it has left for the engine to go through.
func (e *Engine) work() map[string]uint64 {
	work := map[string]uint64{}
	for _, w := range e.allWatches() {
		work[w.rule.Name] += uint64(len(w.topics))
	}
	for name, stats := range e.stats {
		work[name] += stats.Cost + stats.Evaluations
	}
	return work
}

func TestTheWorkOfEachRuleGrowsNoFasterThanASickCluster(t *testing.T) {
	t.Parallel()
	rules := builtinRules(t)
	for _, sickness := range synth.Sicknesses {
		t.Run(sickness.Name, func(t *testing.T) {
			const size, times = 200, 3
			small := judged(t, rules, Options{Snapshot: true}, sickness, packAll(t, sickness.Of(size)...)).work()
			for rule, work := range judged(t, rules, Options{Snapshot: true}, sickness, packAll(t, sickness.Of(size*times)...)).work() {
				if work > small[rule]*times*11/10+1000 {
					t.Errorf("%s does %d units of work, and %d on %d times the objects", rule, small[rule], work, times)
				}
			}
		})
	}
}

func sicknessNamed(name string) synth.Sickness {
	return synth.Sicknesses[slices.IndexFunc(synth.Sicknesses, func(s synth.Sickness) bool { return s.Name == name })]
}

func TestAnEventThatRecursToNoEffectWakesNoRule(t *testing.T) {
	t.Parallel()
	rules := builtinRules(t)
	for _, name := range []string{"crash-many", "pending-many", "daemonset", "unready", "shared-volume"} {
		sickness := sicknessNamed(name)
		objects := sickness.Of(10)
		e := judged(t, rules, Options{}, sickness, packAll(t, objects...))
		before := e.evaluations()
		putAll(t, e, packAll(t, synth.Repeat(objects)...))
		if e.Advance(synth.Now); e.evaluations() != before {
			t.Errorf("%s: repeated Events caused %d evaluations", name, e.evaluations()-before)
		}
	}
}

func TestABlockedDrainIsWokenOnlyByItsOwnPodsAndThoseThatItsBudgetsWaitFor(t *testing.T) {
	t.Parallel()
	sickness := sicknessNamed("drain")
	objects := sickness.Of(1000)
	e := judged(t, builtinRules(t), Options{}, sickness, packAll(t, objects...))
	// Two of the twenty nodes are drained. Every second Deployment has pods on them.
	for _, c := range []struct {
		app   string
		phase core.PodPhase
		want  uint64
	}{{"guarded-0", core.PodRunning, 0}, {"guarded-1", core.PodPending, 0}, {"guarded-0", core.PodPending, 2}} {
		app, want := c.app, c.want
		before := e.stats[sickness.Rule].Evaluations
		for _, object := range objects {
			if pod, is := object.(*core.Pod); is && pod.Labels["app"] == app && pod.Spec.NodeName != "host-0" && pod.Spec.NodeName != "host-1" {
				pod.Annotations, pod.Status.Phase = map[string]string{"changed": "yes"}, c.phase
				putAll(t, e, packAll(t, pod))
			}
		}
		if e.Advance(synth.Now); e.stats[sickness.Rule].Evaluations-before != want {
			t.Errorf("the pods of %s woke %d drains, want %d", app, e.stats[sickness.Rule].Evaluations-before, want)
		}
	}
}

func TestTheStatusOfAWorkloadDoesNotWakeItsSickPods(t *testing.T) {
	t.Parallel()
	sickness := sicknessNamed("crash-one")
	objects := sickness.Of(10)
	e := judged(t, builtinRules(t), Options{}, sickness, packAll(t, objects...))
	var set *apps.ReplicaSet
	for _, object := range objects {
		if found, is := object.(*apps.ReplicaSet); is {
			set = found
		}
	}
	for _, ignored := range []bool{false, true} {
		before := e.stats[sickness.Rule].Evaluations
		if set.Status.ReadyReplicas++; ignored {
			set.Annotations = map[string]string{schemas.AnnotationIgnore: "true"}
		}
		putAll(t, e, packAll(t, set))
		if e.Advance(synth.Now); (e.stats[sickness.Rule].Evaluations > before) != ignored {
			t.Errorf("with an annotation (%t) there were %d evaluations", ignored, e.stats[sickness.Rule].Evaluations-before)
		}
	}
}

// BenchmarkSickCluster is the evaluator's part of a check, for profiles.
func BenchmarkSickCluster(b *testing.B) {
	rules := builtinRules(b)
	for _, sickness := range synth.Sicknesses {
		for _, size := range []int{2000, 20_000} {
			b.Run(sickness.Name+"/"+strconv.Itoa(size), func(b *testing.B) {
				docs := packAll(b, sickness.Of(size)...)
				for b.Loop() {
					judged(b, rules, Options{Snapshot: true}, sickness, docs)
				}
			})
		}
	}
}

// BenchmarkRepeatedEvent is what one costs the evaluator when it comes alone, among 3,000 sick pods.
func BenchmarkRepeatedEvent(b *testing.B) {
	rules := builtinRules(b)
	for _, name := range []string{"crash-many", "pending-many", "daemonset", "unready", "shared-volume"} {
		b.Run(name, func(b *testing.B) {
			sickness := sicknessNamed(name)
			objects := sickness.Of(3000)
			e := judged(b, rules, Options{}, sickness, packAll(b, objects...))
			var docs []packed.Value
			for ; b.Loop(); docs = docs[1:] {
				if len(docs) == 0 {
					b.StopTimer()
					docs = packAll(b, synth.Repeat(objects)...)
					b.StartTimer()
				}
				putAll(b, e, docs[:1])
				e.Advance(synth.Now)
			}
		})
	}
}
