package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// shareJudge asks the rule of a shared cause about the troubles with one key.
type shareJudge struct {
	*Engine
	share    *share
	rule     *ruleset.Rule
	topics   []mirror.Topic
	wake     time.Time
	failures []*failure
}

// judgeShare takes each wave of troubles that is enough by itself. A cause that stands also keeps what it has,
// what replaces that, and what began in its time, so it neither splits while it recovers nor hides what is new.
func (e *Engine) judgeShare(s *share, troubles []sharer, below []*finding) {
	j := shareJudge{Engine: e, share: s, rule: e.rules[s.name.rule]}
	families := set[mirror.Key]{}
	for _, f := range below {
		families.add(f.family())
	}
	keeps := func(t sharer) bool {
		if s.finding == nil || t.below {
			return t.below
		}
		_, related := families[t.family]
		inItsTime := !t.since.Before(s.finding.report.Since) && !t.since.After(s.finding.report.LatestSince)
		elsewhere := t.fires() && t.found.incident != nil && t.found.incident != s.finding.incident
		return !elsewhere && (inItsTime || related && t.fires())
	}
	s.asked, s.taken, s.holds, s.outdated = troubles, nil, false, false
	for _, wave := range j.waves(troubles) {
		enough := j.enough(wave)
		for _, t := range wave {
			if enough || keeps(t) {
				s.taken = append(s.taken, t)
			}
		}
		s.holds = s.holds || enough
	}
	// Nothing ends for lack of an answer, though one owner's trouble needs none to stand alone.
	s.holds = s.holds || len(j.failures) > 0 ||
		slices.ContainsFunc(s.taken, func(t sharer) bool { return t.frozen || t.undecided && t.family != s.taken[0].family })
	if slices.ContainsFunc(s.taken, sharer.fires) {
		j.describe()
	}
	if s.object != nil {
		e.setFailure(&s.watch, chain(j.failures))
	}
	e.subscribe(&s.watch, j.topics)
	e.timers.set(&s.watch, j.wake)
}

// waves splits troubles, the oldest first, wherever one began too long after the last.
func (j *shareJudge) waves(troubles []sharer) (waves [][]sharer) {
	start := 0
	for n := range troubles {
		within := time.Duration(j.rule.Spec.Shares.Within)
		if last := n == len(troubles)-1; last || within > 0 && troubles[n+1].since.Sub(troubles[n].since) > within {
			waves, start = append(waves, troubles[start:n+1]), n+1
		}
	}
	return waves
}

// enough is false of a wave in which nothing fires.
func (j *shareJudge) enough(wave []sharer) (holds bool) {
	j.evaluate(wave, func(d *describer) {
		var err error
		holds, err = j.rule.When.Bool(j.scope)
		d.ok("when", err)
	})
	return holds
}

// evaluate asks something with `object` as the oldest of some troubles that can be seen to fire, if there is one.
func (j *shareJudge) evaluate(troubles []sharer, ask func(*describer)) {
	n := slices.IndexFunc(troubles, func(t sharer) bool { return t.fires() && !t.frozen && !t.undecided && !t.object.Gone() })
	if n < 0 {
		return
	}
	object := troubles[n].object
	d := describer{Engine: j.Engine, rule: j.variant(object), object: object}
	j.share.rule, j.share.object = j.rule, object
	defer j.partly()()
	j.scope.Reader.Without = ""
	j.scope.Begin(j.rule.Env, object, j.now)
	j.scope.Share(census(j.share.name.key, troubles))
	j.scope.Reader.Peek(object.Key)
	if unfit := j.unfit(j.rule, object); unfit != nil {
		d.failures = append(d.failures, unfit)
	} else {
		ask(&d)
	}
	j.stats[j.rule.Name].count(j.scope.Cost, chain(d.failures))
	j.topics, j.wake = append(j.topics, j.scope.Reader.Topics...), instant.Earliest(j.wake, j.scope.Wake)
	j.failures = append(j.failures, d.failures...)
}

func (j *shareJudge) variant(object *mirror.Object) *ruleset.Rule {
	return cmp.Or(j.ruleFor(j.rule.Name, object.Kind), j.rule)
}

func census(key string, troubles []sharer) lang.Shared {
	objects, families, namespaces, nodes := set[*mirror.Object]{}, set[mirror.Key]{}, set[string]{}, set[string]{}
	for _, t := range troubles {
		objects.add(t.object)
		families.add(t.family)
		namespaces.add(t.object.Home())
		nodes.add(t.node)
	}
	delete(namespaces, "")
	delete(nodes, "")
	return lang.Shared{
		Key: key, Count: len(objects), Owners: len(families),
		Namespaces: slices.Sorted(maps.Keys(namespaces)), Nodes: slices.Sorted(maps.Keys(nodes)),
	}
}

// describe opens the finding, or says it anew.
func (j *shareJudge) describe() {
	s := j.share
	j.evaluate(s.taken, func(d *describer) {
		object := schemas.ObjectRef{APIVersion: schemas.APIVersion, Kind: j.rule.Spec.Shares.Kind, Name: s.name.key}
		described := description{group: sharedGroup(s.name, j.options.Cluster), report: d.words(timing{since: s.taken[0].since}, nil)}
		report := &described.report
		report.Object, report.Shared, report.LatestSince = object, true, s.taken[len(s.taken)-1].since
		for _, t := range s.taken {
			described.linger = max(described.linger, t.rule.For())
			report.SinceIsBound = report.SinceIsBound || t.fires() && t.found.report.SinceIsBound && t.since.Equal(report.Since)
		}
		switch f := s.finding; {
		case f == nil:
			s.finding = &finding{object: &mirror.Object{Key: mirror.KeyOf(object)}, share: s}
			j.grouping.add(s.finding, described)
		case !j.scope.Reader.SawStale:
			report.Since = instant.Earliest(report.Since, f.report.Since)
			if f.report.LatestSince.After(report.LatestSince) {
				report.LatestSince = f.report.LatestSince
			}
			j.grouping.update(f, described)
		}
	})
}

func sharedGroup(name shareName, cluster string) string { return digest(name.key, name.rule, cluster) }
