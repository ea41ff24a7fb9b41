package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// briefly is how long a kind may be out of date before anyone is told of frozen findings. Every restart and relist makes it so for a moment.
const briefly = 15 * time.Second

// staleness tells kinds that are out of date for a moment from those that stay so.
type staleness struct {
	since   map[string]time.Time
	lasting map[string]bool
	// unchecked says that the view may have changed.
	unchecked bool
	wake      time.Time
}

// worthTelling takes the kind that keeps a rule from telling, or nil if it is something else.
func (s *staleness) worthTelling(missing *mirror.Unknown) bool {
	return missing == nil || !missing.Stale || s.lasting[missing.Kind]
}

func (e *Engine) checkStaleness() {
	before := e.staleness
	if !before.unchecked && (before.wake.IsZero() || e.now.Before(before.wake)) {
		return
	}
	s := staleness{since: map[string]time.Time{}, lasting: map[string]bool{}}
	kinds := slices.Collect(maps.Keys(e.byKind))
	for _, view := range e.view.Kinds {
		kinds = append(kinds, view.Kind)
	}
	for _, kind := range kinds {
		if missing := e.store.Sees(kind, ""); missing == nil || !missing.Stale {
			continue
		}
		s.since[kind] = instant.Earliest(before.since[kind], e.now)
		if end := s.since[kind].Add(briefly); e.options.Snapshot || !e.now.Before(end) {
			s.lasting[kind] = true
		} else {
			s.wake = instant.Earliest(s.wake, end)
		}
	}
	e.staleness = s
	if maps.Equal(s.since, before.since) && maps.Equal(s.lasting, before.lasting) {
		return
	}
	e.impacts.outdate(e.grouping.incidents)
	// No answer that an ending rests on may come from a kind that has gone out of date since.
	for _, succession := range e.heirs.byFamily {
		e.examine(succession)
	}
	for kind := range s.lasting {
		if !before.lasting[kind] {
			e.touch(mirror.ViewOf(kind))
		}
	}
	if !maps.Equal(s.lasting, before.lasting) {
		for _, f := range e.grouping.all() {
			if w := e.watchOf(f.report.Rule, f.object); w != nil {
				e.woken.add(w)
			}
		}
	}
}
