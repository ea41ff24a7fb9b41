package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// answer says how the first object of a trail stands.
func (e *Engine) answer(t *trail) schemas.Answer {
	subject := t.objects[0]
	found, waiting := e.troublesAlong(t)
	own := e.readinessOf(subject)
	answer := schemas.Answer{
		Report: schemas.Report{At: e.now, Objects: e.Objects(), Incidents: e.incidentsOf(found), Pending: e.pendingAmong(waiting), Warnings: []string{}},
		Object: subject.Ref(), Verdict: own.verdict, Status: text.Clip(text.Line(own.words), maxSummary), Path: []schemas.Waypoint{},
	}
	answer.Deleting = deleting(subject)
	if workload := WorkloadOf(e.scope.Reader, subject); workload != subject {
		answer.Workload = new(workload.Ref())
	}
	// No fix is right for what may be about to start.
	for n := range answer.Pending {
		answer.Pending[n].Advice = ""
	}
	// Where only the rules can tell, one that holds or has no answer keeps it from being ready.
	var holding, mute *watch
	for _, w := range e.watches[subject] {
		switch {
		case !own.byRules, w.rule.Spec.Severity == schemas.SeverityInfo:
		case w.troubled():
			holding = w
		case w.failure != nil:
			mute = w
		}
	}
	terminal := slices.ContainsFunc(found, func(f *finding) bool { return f.report.Terminal })
	answer.Ready = own.verdict == schemas.VerdictWell && !own.paused && !terminal && holding == nil && mute == nil
	broken := e.brokenOn(t)
	if e.inquiry.outlook {
		broken = cmp.Or(broken, mute)
	}
	answer.Failed = own.verdict == schemas.VerdictStuck
	var last *mirror.Object
	switch {
	case len(found) > 0:
		answer.Verdict, last = schemas.VerdictStuck, found[0].object
	case len(answer.Pending) > 0 && !answer.Failed:
		answer.Verdict, last = schemas.VerdictProgressing, e.store.Get(mirror.KeyOf(answer.Pending[0].Object))
	case holding != nil:
		// By the cluster's clock, which is ahead, it has begun.
		answer.Verdict, last = schemas.VerdictProgressing, subject
	case own.verdict == schemas.VerdictWell && broken != nil:
		answer.Verdict, answer.Status = "", text.Clip(text.Line("rule "+broken.rule.Name+" has no answer for "+broken.object.String()+": "+broken.failure.err.Error()), maxSummary)
	}
	if own.byRules && last != nil {
		answer.Status = e.saysOf(subject)
	}
	if own.verdict == schemas.VerdictWell && answer.Verdict == schemas.VerdictStuck && last != subject {
		answer.Status += ", but " + last.String() + " is stuck"
	}
	answer.Path = e.pathTo(t, last, found)
	return answer
}

// troublesAlong extends a trail to the findings that its waiting objects lead to. The nearest come first.
func (e *Engine) troublesAlong(t *trail) (found []*finding, waiting []*watch) {
	seen := set[*watch]{}
	var visit func(w *watch)
	visit = func(w *watch) {
		if _, again := seen[w]; again {
			return
		}
		if seen.add(w); w.finding != nil {
			found = append(found, w.finding)
		} else if w.standing == pending {
			waiting = append(waiting, w)
		}
		for _, entry := range e.inquiry.leads[w] {
			for _, object := range entry.objects {
				for _, rule := range entry.rules {
					if cause := e.watchOf(rule, object); cause != nil && cause.troubled() {
						t.add(object, w.object)
						visit(cause)
					}
				}
			}
		}
	}
	for _, object := range t.objects {
		for _, w := range e.watches[object] {
			visit(w)
		}
	}
	return found, waiting
}

// brokenOn gives a rule that could not say whether an object of a trail is well.
func (e *Engine) brokenOn(t *trail) *watch {
	for _, object := range t.objects {
		for _, w := range e.watches[object] {
			if w.standing == unknown && (w.failure.isError() || w.failure.isStale()) {
				return w
			}
		}
	}
	return nil
}

// incidentsOf gives the incidents of some findings, in their order, with only those and what explains them.
func (e *Engine) incidentsOf(findings []*finding) []schemas.Incident {
	var order []*incident
	kept := map[*incident]set[*finding]{}
	var keep func(f *finding)
	keep = func(f *finding) {
		if f == nil {
			return
		}
		if kept[f.incident] == nil {
			order, kept[f.incident] = append(order, f.incident), set[*finding]{}
		}
		if _, again := kept[f.incident][f]; !again {
			kept[f.incident].add(f)
			keep(f.cause)
			for _, next := range f.circle {
				keep(next)
			}
		}
	}
	for _, f := range findings {
		keep(f)
	}
	incidents := []schemas.Incident{}
	for _, whole := range order {
		part := *whole
		part.members = slices.Collect(maps.Keys(kept[whole]))
		report := e.render(&part)
		report.Impact = e.impactOf(whole, e.stakesOf(whole, part.members, ""))
		incidents = append(incidents, report)
	}
	return incidents
}

// pathTo leads from a trail's subject to one of its objects, and on from the first finding to its root.
func (e *Engine) pathTo(t *trail, last *mirror.Object, found []*finding) []schemas.Waypoint {
	var path []schemas.Waypoint
	if len(found) > 0 {
		last = t.from[last]
	}
	for object := last; object != nil; object = t.from[object] {
		path = append(path, schemas.Waypoint{Object: object.Ref(), Says: e.saysOf(object)})
	}
	slices.Reverse(path)
	if len(found) > 0 {
		for f := found[0]; f != nil; f = f.cause {
			path = append(path, schemas.Waypoint{Object: f.report.Object, Rule: f.report.Rule, Says: f.report.Summary})
		}
	}
	return append([]schemas.Waypoint{}, path...)
}

func (e *Engine) saysOf(object *mirror.Object) string {
	own := e.readinessOf(object)
	if n := slices.IndexFunc(e.watches[object], (*watch).troubled); n >= 0 && own.byRules {
		own.words = "the rule " + e.watches[object][n].rule.Name + " holds on it"
	}
	return text.Clip(text.Line(own.words), maxSummary)
}
