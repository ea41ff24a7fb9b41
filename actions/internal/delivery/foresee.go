package delivery

import (
	"slices"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/schemas"
)

// Situation is an open incident at a moment, with what people have done about it.
type Situation struct {
	Now          time.Time
	Incident     schemas.Incident
	Silences     []schemas.Silence
	Proposals    []schemas.Proposal
	Acknowledged *receiver.Acknowledgement
}

// Prospect is a forecast, and what a new destination would do to what was sent.
type Prospect struct {
	schemas.Forecast
	// Trouble tells of a route that could not be evaluated.
	Trouble string
	// Routed means that the routes, or the lack of any, send the incident to the receiver.
	Routed           bool
	Moved, Abandoned bool
}

// Foresee says what the dispatcher would do about an incident, given its record. It does no I/O, and leaves out the receiver's pacing.
func (l *Dispatcher) Foresee(s Situation, r state.Record) Prospect {
	heard := r.Heard
	r.Abandoned = nil
	repointed := l.repoint(&r)
	f := &facts{now: s.Now, incident: s.Incident, people: people{acknowledged: s.Acknowledged, offers: l.offers(s.Proposals)}}
	l.consult(f, slices.DeleteFunc(slices.Clone(l.binding(s.Silences, &s.Incident, &r)), func(silence schemas.Silence) bool { return silence.OutgrownBy(s.Incident) }))
	l.keepToTeams(f, &r)

	p := Prospect{Forecast: schemas.Forecast{Receiver: l.Name, Teams: l.Teams, Destination: l.Place, Link: r.Link}, Trouble: f.match.Trouble}
	p.Routed, p.Moved, p.Abandoned = len(f.match.Routes) > 0, repointed && r.Moved, heard && !r.Heard
	for _, matched := range f.match.Routes {
		if len(matched.To) > 0 {
			p.Routes = append(p.Routes, matched.MatchedRoute)
		}
	}
	var next step
	switch {
	case !r.Told():
		next = wanted(f, &r)
	case f.silence != nil:
		next = silenced(f.silence)
	default:
		p.RemindAt = f.nextReminder(&r).UTC()
	}
	p.Outcome, p.Reason, p.Until = schemas.ForecastOutcome(next.state), next.reason, next.until.UTC()
	if next.state == schemas.DeliverySilenced {
		p.Silence = f.silence.ID
	}
	if r.Told() {
		p.Outcome = schemas.ForecastTold
	} else if next.send {
		p.Outcome = schemas.ForecastTell
	}
	switch {
	case p.Reason != "" || len(p.Routes) > 0 || p.Outcome == schemas.ForecastUnrouted:
	case p.Routed:
		p.Reason = "there are no routes, so it hears of everything"
	case r.Heard:
		p.Reason = "it follows what it has heard of to the end"
	default:
		p.Reason = "it had heard of an incident that merged into this one"
	}
	return p
}
