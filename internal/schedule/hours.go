// Package schedule says when the hours of a route or a silence hold. They recur every week, by the clocks of a time zone.
package schedule

import (
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	day = 24 * time.Hour
	// daysAhead is how far to look. A change of the clocks can skip one week's only window.
	daysAhead = 15
)

// Hours are some times of the week. Nil stands for all of it.
type Hours struct {
	// windows are in the order of their beginning.
	windows []window
	zone    *time.Location
	outside bool
}

// window begins on each of its days. Its times are as a clock shows them, and it ends on the next day if to is over 24 hours.
type window struct {
	days     [7]bool
	from, to time.Duration
}

// At reports whether the hours hold at a moment, and when that next changes. It gives zero for never.
func (h *Hours) At(moment time.Time) (hold bool, until time.Time) {
	if h == nil {
		return true, time.Time{}
	}
	within, until := h.inWindow(moment)
	return within != h.outside, until.UTC()
}

// Next gives the first moment, from this one on, at which the hours hold.
func (h *Hours) Next(moment time.Time) time.Time {
	if hold, until := h.At(moment); !hold {
		return until
	}
	return moment
}

// NextOutside gives the first moment, from this one on, at which the hours hold and none of the others do.
// If there is none in sight it reports false, with the moment at which it gave up.
func (h *Hours) NextOutside(others []*Hours, moment time.Time) (next time.Time, found bool) {
	for limit := moment.Add(daysAhead * day); moment.Before(limit); moment = next {
		next = h.Next(moment)
		for _, other := range others {
			if hold, until := other.At(next); hold && until.IsZero() {
				return limit, false
			} else if hold {
				next = until
			}
		}
		if next.Equal(moment) {
			return next, true
		}
	}
	return moment, false
}

// inWindow takes windows that touch for one.
func (h *Hours) inWindow(moment time.Time) (within bool, until time.Time) {
	year, month, today := moment.In(h.zone).Date()
	for n := -1; n <= daysAhead; n++ {
		midnight := time.Date(year, month, today+n, 0, 0, 0, 0, time.UTC)
		for _, w := range h.windows {
			if !w.days[midnight.Weekday()] {
				continue
			}
			switch from, to := h.reached(midnight.Add(w.from)), h.reached(midnight.Add(w.to)); {
			case !to.After(moment), !to.After(from):
			case !within && from.After(moment):
				return false, from
			case within && from.After(until):
				return true, until
			case to.After(until):
				within, until = true, to
			}
		}
	}
	return within, until
}

// reached gives the first moment at which the zone's clocks show a time, given as if in UTC, or have jumped past it.
// time.Date promises neither for a time that occurs twice or never.
func (h *Hours) reached(shown time.Time) time.Time {
	offset := func(moment time.Time) time.Duration {
		_, seconds := moment.In(h.zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(shown.Add(-day)), offset(shown.Add(day))
	for _, ahead := range []time.Duration{before, after} {
		if moment := shown.Add(-ahead); offset(moment) == ahead {
			return moment
		}
	}
	jump, _ := shown.Add(-before).In(h.zone).ZoneBounds()
	return jump
}

// Stretch gives the time for which a silence next holds, which begins now if it is in force. One that has no end gives a zero until.
// It reports false for one that never will, and for hours that cannot be read: a broken silence hides nothing.
func Stretch(s schemas.Silence, now time.Time) (from, until time.Time, ok bool) {
	hours, wrong := Parse(s.Hours)
	if wrong != nil {
		return from, until, false
	}
	from = hours.Next(instant.Later(now, s.StartsAt))
	_, until = hours.At(from)
	return from, instant.Earliest(until, s.ExpiresAt), !s.Over(from)
}
