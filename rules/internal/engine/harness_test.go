package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Small rules of the tests' own, so that a change to the built-in pack cannot change what they show.
const (
	lostRule = `lost: {match: {kinds: [Node]}, when: 'object.condition("Ready").status != "True"', since: 'object.condition("Ready").since',
  for: 5m, severity: critical, summary: 'node {{ object.metadata.name }}'}`
	stuckRule = `stuck: {match: {kinds: [Pod]}, when: has(object.metadata.deletionTimestamp), since: object.metadata.deletionTimestamp,
  for: 5m, summary: 'pod {{ object.metadata.name }}', causedBy: [{rule: lost}]}`
)

// compile takes rules written as "name: spec".
func compile(t interface{ Fatal(...any) }, overrides map[string]schemas.Override, rules ...string) *ruleset.Set {
	return compileWith(t, ruleset.Options{Overrides: overrides}, rules...)
}

func compileWith(t interface{ Fatal(...any) }, options ruleset.Options, rules ...string) *ruleset.Set {
	options.NoBuiltin = true
	var manifests ruleset.Manifests
	for _, rule := range rules {
		name, spec, _ := strings.Cut(rule, ": ")
		documents, problems := yamlfile.Parse(name, fmt.Appendf(nil, "apiVersion: unstick.dev/v1\nkind: Rule\nmetadata: {name: %s}\nspec: %s", name, spec))
		manifests.Rules, manifests.Problems = append(manifests.Rules, documents...), append(manifests.Problems, problems...)
	}
	set, err := ruleset.Compile(manifests, options)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func viewOf(rules *ruleset.Set, exceptions map[string]schemas.KindState) schemas.View {
	var view schemas.View
	for _, kind := range rules.Kinds() {
		state, exception := exceptions[kind]
		if !exception {
			state = schemas.KindCurrent
		}
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: kind, State: state})
	}
	return view
}

// world is an engine with a clock, that keeps what it has announced.
type world struct {
	*Engine
	t   *testing.T
	set *ruleset.Set
	// clock is the time, and labels number incidents in the order in which they opened.
	clock  time.Time
	labels map[string]int
	told   []string
	// last has the last word on each incident, by its label.
	last map[int]schemas.Incident
}

func newWorld(t *testing.T, rules ...string) *world {
	w := &world{t: t, set: compile(t, nil, rules...), clock: start, labels: map[string]int{}, last: map[int]schemas.Incident{}}
	w.Engine = New(w.set, Options{Cluster: "test"})
	w.see(nil)
	return w
}

// restart hands over to a new engine, which has only these objects and what was stored.
func (w *world) restart(objects ...string) {
	w.t.Helper()
	open, firstSeen := w.Incidents(), slices.DeleteFunc(w.TakeFirstSeen(), func(s FirstSeen) bool { return s.At.IsZero() })
	slices.SortFunc(open, func(a, b schemas.Incident) int { return a.OpenedAt.Compare(b.OpenedAt) })
	w.Engine = New(w.set, Options{Cluster: "test"})
	w.see(nil)
	w.put(objects...)
	w.Restore(open, firstSeen, w.clock)
}

func (w *world) see(exceptions map[string]schemas.KindState) { w.SetView(viewOf(w.set, exceptions)) }

// seeReports adds the node agents' reports to what is seen.
func (w *world) seeReports() {
	w.SetView(ViewOf("", nil, append(w.set.Kinds(), schemas.NodeReportKind)))
}

// seeOnlyShop gives the view of `check -n shop`, which has the nodes too.
func (w *world) seeOnlyShop() {
	view := viewOf(w.set, nil)
	for n, kind := range view.Kinds {
		if kind.Kind != "Node" {
			view.Kinds[n].Namespaces = []string{"shop"}
		}
	}
	w.SetView(view)
}

func pack(object string) packed.Value {
	documents, problems := yamlfile.Parse("object", []byte(object))
	if problems != nil {
		panic(problems)
	}
	doc, err := new(packed.Packer).Pack(documents[0].JSON())
	if err != nil {
		panic(err)
	}
	return doc
}

func (w *world) put(objects ...string) {
	w.t.Helper()
	for _, object := range objects {
		if err := w.Put(pack(object)); err != nil {
			w.t.Fatal(err)
		}
	}
}

func (w *world) ago(d time.Duration) string { return w.clock.Add(-d).Format(time.RFC3339) }

func node(name, ready, since string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {conditions: [{type: Ready, status: %q, lastTransitionTime: %q}]}}`, name, ready, since)
}

// pod is Terminating unless deleted is empty.
func pod(name, node, owner, deleted string) string {
	metadata := fmt.Sprintf("name: %[1]s, namespace: shop, uid: %[1]s-1", name)
	if owner != "" {
		metadata += fmt.Sprintf(", ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %s, controller: true}]", owner)
	}
	if deleted != "" {
		metadata += fmt.Sprintf(", deletionTimestamp: %q", deleted)
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {nodeName: %q}}`, metadata, node)
}

func (w *world) deletePods(names ...string) {
	for _, name := range names {
		w.Delete(schemas.ObjectRef{APIVersion: "v1", Kind: "Pod", Namespace: "shop", Name: name})
	}
}

// pass is run, and checks all that was announced meanwhile.
func (w *world) pass(d time.Duration, want ...string) {
	w.t.Helper()
	if w.run(d); !slices.Equal(w.told, want) {
		w.t.Fatalf("announced %q, want %q", w.told, want)
	}
}

// run moves the clock, stopping at each timer.
func (w *world) run(d time.Duration) {
	w.told = nil
	end := w.clock.Add(d)
	for w.step(); !w.NextWake().IsZero() && !w.NextWake().After(end); w.step() {
		w.clock = w.NextWake()
	}
	w.clock = end
	w.step()
}

func (w *world) step() {
	for _, incident := range w.Advance(w.clock) {
		if w.labels[incident.ID] == 0 {
			w.labels[incident.ID] = len(w.labels) + 1
		}
		line := outlineOf(incident)
		w.last[w.labels[incident.ID]] = incident
		if incident.MergedInto != "" {
			line = fmt.Sprintf("merged into #%d", w.labels[incident.MergedInto])
		} else if incident.Resolved() {
			line = string(incident.Reason)
		}
		w.told = append(w.told, fmt.Sprintf("#%d %s", w.labels[incident.ID], line))
	}
}

var marks = map[schemas.FindingState]string{schemas.FindingWaiting: "~", schemas.FindingUnknown: "?"}

func outlineOf(incident schemas.Incident) string {
	var parts []string
	for _, finding := range incident.Findings {
		parts = append(parts, finding.Rule+"/"+finding.Object.Name+marks[finding.State])
	}
	return strings.Join(parts, " ")
}
