package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// inquiry keeps a snapshot's rules to the objects that lead from some subjects to their causes.
type inquiry struct {
	// asked has the rules that are asked of each object, with "" for all.
	asked map[*mirror.Object]set[string]
	// everywhere are the rules that are asked of every object, for a search or a shared cause.
	everywhere set[string]
	// leads gives, for a rule that is pending or cannot tell, where a cause would be.
	leads map[*watch][]candidates
	// outlook limits it to the newest revisions, and to their own troubles.
	outlook bool
}

func (q *inquiry) covers(rule string, object *mirror.Object) bool {
	if q == nil {
		return true
	}
	_, all := q.asked[object][""]
	_, this := q.asked[object][rule]
	_, everywhere := q.everywhere[rule]
	return all || this || everywhere
}

// Inquire takes the place of the first Advance of a snapshot, and answers for some objects. A trouble that waiting will
// not cure is a finding at once. For an outlook it looks only at whether their newest revisions will become ready.
// It also gives the parts of the cluster on which the answers rest, which may not all have been read yet.
func (e *Engine) Inquire(now time.Time, outlook bool, find func(*mirror.Reader) []*mirror.Object) ([]schemas.Answer, []selection.Selection) {
	e.now = now.UTC()
	e.inquiry = &inquiry{asked: map[*mirror.Object]set[string]{}, everywhere: set[string]{}, leads: map[*watch][]candidates{}, outlook: outlook}
	e.store.NoteWants()
	e.checkStaleness()
	subjects := find(e.scope.Reader)
	trails := make([]*trail, len(subjects))
	for n, subject := range subjects {
		trails[n] = e.descend(subject)
	}
	for followed := (set[*watch]{}); len(e.changed) > 0; {
		if e.evaluateMarked(); !outlook {
			e.followCauses(followed)
		}
	}
	e.Advance(now)
	answers := make([]schemas.Answer, len(subjects))
	for n, t := range trails {
		answers[n] = e.answer(t)
	}
	e.scope.Reader.Reset()
	e.impacts.read()
	return answers, append(e.store.Wants(), e.wantedEverywhere()...)
}

// trail is the objects that a subject leads to, each with the one that led to it.
type trail struct {
	objects []*mirror.Object
	from    map[*mirror.Object]*mirror.Object
}

func (t *trail) add(object, from *mirror.Object) {
	if _, known := t.from[object]; !known {
		t.objects, t.from[object] = append(t.objects, object), from
	}
}

// descend asks every rule of a subject and of all that it owns or is served by.
func (e *Engine) descend(subject *mirror.Object) *trail {
	t := &trail{from: map[*mirror.Object]*mirror.Object{}}
	t.add(subject, nil)
	for n := 0; n < len(t.objects); n++ {
		owner := t.objects[n]
		e.include("", owner)
		for _, child := range e.scope.Reader.Owned(owner) {
			if !e.inquiry.outlook || isCurrent(e.scope.Reader, child, owner) {
				t.add(child, owner)
			}
		}
		// What serves it may be old pods, whose troubles say nothing of what is to come.
		if !e.inquiry.outlook {
			for _, server := range serversOf(e.scope.Reader, owner) {
				t.add(server, owner)
			}
		}
	}
	return t
}

func (e *Engine) include(rule string, object *mirror.Object) {
	if q := e.inquiry; !q.covers(rule, object) {
		if q.asked[object] == nil {
			q.asked[object] = set[string]{}
		}
		q.asked[object].add(rule)
		e.mark(object)
	}
}

func (e *Engine) includeEverywhere(rule string) {
	if _, asked := e.inquiry.everywhere[rule]; !asked {
		e.inquiry.everywhere.add(rule)
		e.store.Each(func(object *mirror.Object) {
			if e.ruleFor(rule, object.Kind) != nil {
				e.mark(object)
			}
		})
	}
}

// followCauses asks of whatever could explain the troubles that have been found, or share their cause.
func (e *Engine) followCauses(followed set[*watch]) {
	for _, w := range e.allWatches() {
		if _, done := followed[w]; done {
			continue
		}
		var causes []candidates
		switch _, direct := e.inquiry.asked[w.object]; {
		case w.keyed != nil && w.keyed.share != nil && direct:
			for _, member := range w.rule.Spec.Shares.Rules {
				e.includeEverywhere(member)
			}
		case w.finding != nil:
			causes = w.finding.causes
		case direct && (w.standing == pending || w.standing == unknown && w.failure == nil):
			e.scope.Begin(w.rule.Env, w.object, e.now)
			d := describer{Engine: e, rule: w.rule, object: w.object, lineage: e.scope.Reader.Lineage(w.object)}
			causes = slices.DeleteFunc(d.causes(), func(c candidates) bool { return c.question != nil })
			e.inquiry.leads[w] = causes
		default:
			continue
		}
		followed.add(w)
		for _, entry := range causes {
			for _, rule := range entry.rules {
				if entry.search != nil {
					e.includeEverywhere(rule)
				}
				for _, object := range entry.objects {
					e.include(rule, object)
				}
			}
		}
	}
}

// Missed reports whether an inquiry has needed a kind that was not in view.
func (e *Engine) Missed(kind string) bool { return e.store.Missed(kind) }

// wantedEverywhere takes a pattern for the kinds that the inquiry has met.
func (e *Engine) wantedEverywhere() (wanted []selection.Selection) {
	met := set[string]{}
	for object := range e.inquiry.asked {
		met.add(object.Kind)
	}
	for name := range e.inquiry.everywhere {
		if rule := e.rules[name]; rule != nil {
			for _, kind := range slices.AppendSeq(slices.Clone(rule.Spec.Match.Kinds), maps.Keys(met)) {
				if !kinds.IsPattern(kind) && rule.Matches(kind) {
					wanted = append(wanted, selection.Selection{Kind: kind})
				}
			}
		}
	}
	return wanted
}

// terminal reports whether an inquiry need not wait for a rule that has just held.
func (e *Engine) terminal(rule *ruleset.Rule) bool {
	if e.inquiry == nil || rule.TerminalWhen == nil {
		return false
	}
	is, _ := rule.TerminalWhen.Bool(e.scope) // Without an answer, the wait applies.
	return is
}
