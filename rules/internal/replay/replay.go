// Package replay plays a cluster's past through the production evaluator, on a clock that its events move.
package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/history"
	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// burst is how long changes gather before they are evaluated, as they do while a live worker is busy.
const burst = 10 * time.Millisecond

// player moves the clock for one or two runs.
type player struct {
	rules    []*ruleset.Set
	runs     []*run
	mirror   playback
	coverage coverage
	cluster  string
	events   int
	now      time.Time
	// pending is when the first change that has not been evaluated came.
	pending time.Time
}

// Run replays a source with one set of rules, and compares that with a second set if there is one.
// It leaves out what was over before since, and until is when the source should have ended. Either may be zero.
func Run(ctx context.Context, rules []*ruleset.Set, source history.Source, since, until time.Time) (schemas.Replay, error) {
	p := &player{rules: rules, coverage: coverage{kinds: map[string]schemas.KindView{}}}
	warnings, err := feed(ctx, source, p.take)
	if err != nil {
		return schemas.Replay{}, err
	}
	p.evaluate()
	if p.coverage.first.IsZero() {
		return schemas.Replay{}, errors.New("nothing was replayed: no collector.synced event says that the objects are complete; record for longer")
	}
	return p.result(since, until, warnings)
}

func (p *player) take(in input) {
	if p.runs == nil {
		p.cluster, p.now = in.Cluster, in.Time
		for _, rules := range p.rules {
			r := newRun(rules, in.Cluster, in.Time)
			p.runs, p.mirror.engines = append(p.runs, r), append(p.mirror.engines, r.engine)
		}
	}
	p.passTo(in.Time)
	p.mirror.apply(in)
	switch in.Type {
	case schemas.EventCollectorSynced:
		p.coverage.heartbeat(in.View, in.Time, p.now)
		for _, r := range p.runs {
			r.engine.Heartbeat(in.View, in.Time)
		}
	case schemas.EventObjectUpdated, schemas.EventObjectDeleted:
		p.events++
	}
	if p.pending.IsZero() {
		p.pending = p.now
	}
}

// passTo stops at every timer on the way. The clock never goes back: a base's objects carry the times of their last changes.
func (p *player) passTo(moment time.Time) {
	if !moment.After(p.now) {
		return
	}
	if !p.mirror.loading && (p.pending.IsZero() || moment.Sub(p.pending) > burst) {
		p.evaluate()
		for _, r := range p.runs {
			r.wakeUntil(moment)
		}
	}
	p.now = moment
}

func (p *player) evaluate() {
	if p.pending.IsZero() || p.mirror.loading {
		return
	}
	p.pending = time.Time{}
	for _, r := range p.runs {
		if p.mirror.rulesChanged {
			r.combine()
		}
		r.advance(p.now)
	}
	p.mirror.rulesChanged = false
}

func (p *player) result(since, until time.Time, warnings []string) (schemas.Replay, error) {
	result := schemas.Replay{Cluster: p.cluster, From: cmp.Or(since, p.coverage.first), To: instant.Later(p.now, until), Events: p.events}
	var seen time.Duration
	if result.Gaps, seen = p.coverage.finish(result.From, p.now, result.To); seen == 0 && p.now.Before(result.From) {
		return result, errors.New("nothing was replayed: history ends at " + p.now.Format(time.RFC3339) + "; check that the collector runs, or start earlier")
	}
	result.Warnings = append([]string{}, warnings...)
	result.Warnings = append(result.Warnings, p.runs[0].warnings(p.coverage.kinds)...)
	result.Incidents = p.runs[0].since(result.From)
	result.Rules = pages(result.Incidents, seen)
	if len(p.runs) > 1 {
		old := p.runs[1].since(result.From)
		result.Against = compare(old, result.Incidents)
		result.Against.Rules = pages(old, seen)
		for _, warning := range p.runs[1].warnings(p.coverage.kinds) {
			if !slices.Contains(result.Warnings, warning) {
				result.Warnings = append(result.Warnings, "with the old rules, "+warning)
			}
		}
	}
	return result, nil
}
