package actions

import (
	"slices"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// routeChanges compares what two configurations would do about one incident.
func routeChanges(before, after []prospect) (changes []schemas.RouteChange) {
	note := func(p prospect, kind schemas.RouteChangeKind, detail string) {
		changes = append(changes, schemas.RouteChange{Receiver: p.Receiver, Kind: kind, Detail: detail, Link: p.item})
	}
	const byHand = ", so what it was sent must be closed by hand"
	for _, was := range before {
		switch {
		case slices.ContainsFunc(after, was.sameReceiver):
		case was.sent:
			note(was, schemas.ChangeAbandoned, "it is removed"+byHand)
		case was.Outcome != schemas.ForecastUnrouted:
			note(was, schemas.ChangeDropped, "it is removed; before: "+was.inWords())
		}
	}
	for _, is := range after {
		var was prospect
		if i := slices.IndexFunc(before, is.sameReceiver); i >= 0 {
			was = before[i]
		}
		if is.sent && is.heldBy != is.Receiver {
			note(is, schemas.ChangeRenamed, "it carries on with what "+is.heldBy+" was sent")
		}
		if is.Moved {
			note(is, schemas.ChangeMoved, "it has a new destination, and carries on with what it was sent only if it can still reach that")
		}
		if is.Abandoned {
			note(is, schemas.ChangeAbandoned, "it has a new destination"+byHand)
			was, is.item = prospect{}, schemas.Link{}
		}
		switch routed := was.Outcome != "" && was.Outcome != schemas.ForecastUnrouted; {
		case is.Outcome == schemas.ForecastUnrouted && routed:
			note(is, schemas.ChangeDropped, "the incident no longer goes to it; before: "+was.inWords())
		case is.Outcome == schemas.ForecastUnrouted:
		case !routed:
			note(is, schemas.ChangeAdded, is.inWords())
		case !is.sent && was.Destination != is.Destination:
			note(is, schemas.ChangeMoved, "it would write to "+is.Destination+"; before: "+was.Destination)
		case was.Routed && !is.Routed && is.sent:
			note(is, schemas.ChangeKept, "the incident no longer goes to it, but what it was sent is still updated and closed")
		case was.Outcome != is.Outcome || !was.Until.Equal(is.Until) || !was.RemindAt.Equal(is.RemindAt) || (was.Silence == "") != (is.Silence == ""):
			note(is, schemas.ChangeRetimed, is.inWords()+"; before: "+was.inWords())
		}
	}
	return changes
}

func (p prospect) sameReceiver(other prospect) bool { return p.heldBy == other.heldBy }

func (p prospect) inWords() string {
	words := string(p.Outcome)
	switch {
	case p.Outcome == schemas.ForecastTell:
		words = "told now"
	case p.Outcome == schemas.ForecastTold && p.Silence != "":
		words = "updates silenced"
	case p.Outcome == schemas.ForecastTold && p.RemindAt.IsZero():
		words = "kept up to date, with no reminder"
	case p.Outcome == schemas.ForecastTold:
		words = "reminded at " + p.RemindAt.Format(time.RFC3339)
	}
	if !p.Until.IsZero() {
		words += " until " + p.Until.Format(time.RFC3339)
	}
	return words
}
