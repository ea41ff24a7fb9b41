package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/engine"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	notHeard = "no heartbeat was kept: the collector, or what recorded it, was down"
	notKept  = "history does not reach back this far: it was trimmed, or had not begun"
)

// coverage works out from the heartbeats when the cluster could not be seen.
type coverage struct {
	// first is when something was first current.
	first time.Time
	heard time.Time
	// kinds are those that were ever in a view, as they last were while the cluster could be seen.
	kinds map[string]schemas.KindView
	gaps  []schemas.Gap
	// stale is the gap that the last heartbeat began or continued, if its From is set.
	stale schemas.Gap
}

// heartbeat takes one that was published at some time, and read now.
func (s *coverage) heartbeat(view schemas.View, at, now time.Time) {
	var stale schemas.Gap
	current := false
	for _, kind := range view.Kinds {
		if current = current || kind.State == schemas.KindCurrent; kind.State != schemas.KindStale || s.kinds[kind.Kind].Kind == "" {
			s.kinds[kind.Kind] = kind
		}
		if kind.State == schemas.KindStale && !kind.Optional {
			stale.From, stale.Kinds = now, append(stale.Kinds, kind.Kind)
			stale.Reason = cmp.Or(stale.Reason, text.Clip(text.Line("out of date: "+cmp.Or(kind.Reason, "no reason given")), 300))
		}
	}
	if !current {
		stale.Kinds = nil
	}
	if now.Sub(at) >= engine.TrustFor || s.first.IsZero() && !current {
		return
	}
	if s.first.IsZero() {
		s.first, s.heard = now, now
	}
	s.silence(now, engine.TrustFor)
	if s.heard = now; s.stale.From.IsZero() || stale.From.IsZero() || !slices.Equal(stale.Kinds, s.stale.Kinds) {
		s.endStale(now)
		s.stale = stale
	}
}

// silence notes a gap if the last heartbeat is at least so old.
func (s *coverage) silence(now time.Time, limit time.Duration) {
	if now.Sub(s.heard) >= limit {
		s.endStale(s.heard)
		s.gaps = append(s.gaps, schemas.Gap{From: s.heard, To: now, Reason: notHeard})
	}
}

func (s *coverage) endStale(at time.Time) {
	if s.stale.To = at; !s.stale.From.IsZero() && at.After(s.stale.From) {
		s.gaps = append(s.gaps, s.stale)
	}
	s.stale = schemas.Gap{}
}

// finish gives the gaps between from and to, and for how long anything could be seen. The events ended at end.
func (s *coverage) finish(from, end, to time.Time) (gaps []schemas.Gap, seen time.Duration) {
	if to.After(end) {
		s.silence(to, 0)
	} else {
		s.silence(to, engine.TrustFor)
	}
	s.endStale(to)
	gaps, seen = []schemas.Gap{}, to.Sub(from)
	for _, gap := range append([]schemas.Gap{{From: from, To: s.first, Reason: notKept}}, s.gaps...) {
		if gap.From = instant.Later(gap.From, from); gap.To.After(gap.From) {
			if gaps = append(gaps, gap); gap.Kinds == nil {
				seen -= gap.To.Sub(gap.From)
			}
		}
	}
	return gaps, max(seen, 0)
}
