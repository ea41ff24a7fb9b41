package engine

import (
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// maxMatches leaves room for causes that are passed over because they would close a circle.
const maxMatches = 8

// search looks for a cause among all findings of a rule. Findings that ask the same question share one,
// so 3,000 pods that could have gone to any of 300 lost nodes are not woken each time that one returns.
type search struct {
	watch
	question *lang.Question
	among    string
	// matches are the oldest objects for which the answer is yes.
	matches []*mirror.Object
	// The answer is no for every other finding up to this revision.
	answered uint64
}

// startSearches gives each question of a description its search.
func (e *Engine) startSearches(asker *watch, causes []candidates) {
	for n, entry := range causes {
		if entry.question == nil {
			continue
		}
		s := e.searches[entry.question.Key]
		if s == nil {
			s = &search{question: entry.question, among: entry.rules[0]}
			s.watch = watch{rule: asker.rule, object: asker.object, task: func() { e.search(s) }}
			e.searches[entry.question.Key] = s
			e.woken.add(&s.watch)
		}
		causes[n].question, causes[n].search = nil, s
	}
}

func (e *Engine) search(s *search) {
	e.scope.Restart(e.now)
	e.scope.Reader.Without = ""
	var matches []*mirror.Object
	var failed *failure
	var cost uint64
	standing := 0
	for _, f := range e.grouping.oldestFirst(s.among) {
		if standing == maxMatches {
			break
		}
		if f.revision <= s.answered && !slices.Contains(s.matches, f.object) {
			continue
		}
		holds, err := s.question.Answer(e.scope, f.object)
		if cost += e.scope.Cost; err != nil && failed == nil {
			failed = &failure{field: "causedBy", err: err}
		}
		if holds {
			if matches = append(matches, f.object); !f.stopped() {
				standing++
			}
		}
	}
	// An answer that rests on a join or on the time may change while the finding does not.
	if s.answered = 0; standing < maxMatches && failed == nil && len(e.scope.Reader.Topics) == 0 && e.scope.Wake.IsZero() {
		s.answered = e.grouping.revision
	}
	if !e.scope.Reader.SawStale && !slices.Equal(s.matches, matches) {
		s.matches, e.grouping.stale = matches, true
	}
	if stats := e.stats[s.rule.Name]; stats != nil {
		stats.Cost += cost
	}
	e.scope.Reader.Depend(mirror.FindingsOf(s.among))
	e.setFailure(&s.watch, chain([]*failure{failed}))
	e.subscribe(&s.watch, e.scope.Reader.Topics)
	e.timers.set(&s.watch, e.scope.Wake)
}

// endSearches keeps those that some findings have.
func (e *Engine) endSearches(findings []*finding) {
	needed := set[*search]{}
	for _, f := range findings {
		for _, entry := range f.causes {
			if entry.search != nil {
				needed.add(entry.search)
			}
		}
	}
	maps.DeleteFunc(e.searches, func(_ lang.QuestionKey, s *search) bool {
		if _, is := needed[s]; is {
			return false
		}
		e.silence(&s.watch)
		return true
	})
}
