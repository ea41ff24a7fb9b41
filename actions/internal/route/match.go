package route

import (
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
)

// Match is what the routes say of one incident and one receiver.
type Match struct {
	// Routes are those that apply, in their hours or not.
	Routes []Route
	// Trouble tells of a route that could not be evaluated, which counts as not matching.
	Trouble string
}

// Always is the match of what needs no route.
func Always() Match { return Match{Routes: []Route{{}}} }

// First gives the route that announces an incident soonest, and when, which is now at the earliest.
// Unless the incident is to be escalated, those with `after` are left out. It gives nil if none is left.
func (m Match) First(opened, now time.Time, escalate bool) (first *Route, at time.Time) {
	for i, r := range m.Routes {
		due := now
		if r.After > 0 {
			due = instant.Later(now, opened.Add(time.Duration(r.After)))
		}
		if due = r.next(due); (escalate || r.After == 0) && (first == nil || due.Before(at)) {
			first, at = &m.Routes[i], due
		}
	}
	return first, at
}

// NextReminder gives the time of the next reminder, which is now at the earliest, or zero when no route asks for any.
func (m Match) NextReminder(opened, lastAnnounced, now time.Time) (next time.Time) {
	for _, r := range m.Routes {
		if r.Remind > 0 {
			due := instant.Later(lastAnnounced.Add(time.Duration(r.Remind)), opened.Add(time.Duration(r.After)))
			next = instant.Earliest(next, r.next(instant.Later(due, now)))
		}
	}
	return next
}

// next gives the first moment, from this one on, at which the route may announce, or else one at which to ask again.
func (r Route) next(moment time.Time) time.Time {
	moment, _ = r.hours.NextOutside(r.yieldsTo, moment)
	return moment
}

// Yields reports whether the route has the incident only outside the hours of others.
func (r Route) Yields() bool { return len(r.yieldsTo) > 0 }
