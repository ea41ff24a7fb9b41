package evaluator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// An incident opens and resolves at once. Between those, its updates are spaced:
	// a little when its members change, and much when only counts in its evidence do.
	changeGap    = time.Second
	rewordingGap = time.Minute
)

// announcer turns the engine's incidents into events.
type announcer struct {
	writer *incidents.Writer
	// told has the last event of each open incident.
	told map[string]incidents.Event
	// waiting are updates that are being held back.
	waiting map[string]update
	// resolved is in order of time.
	resolved []ending
}

type update struct {
	incident schemas.Incident
	due      time.Time
}

type ending struct {
	id string
	at time.Time
}

func claim(ctx context.Context, b *bus.Bus, cluster string, now time.Time) (*announcer, error) {
	writer, err := incidents.Claim(ctx, b, cluster)
	if bus.IsFull(err) {
		// The next attempt may then find room.
		return nil, errors.Join(err, incidents.ForgetResolved(ctx, b, cluster, now.Add(-incidents.KeepResolved)))
	} else if err != nil {
		return nil, err
	}
	a := &announcer{writer: writer, told: map[string]incidents.Event{}, waiting: map[string]update{}}
	return a, incidents.Each(ctx, b, cluster, a.remember)
}

func (a *announcer) remember(event incidents.Event) {
	id := event.Incident.ID
	delete(a.waiting, id)
	if a.told[id] = event; event.Incident.Resolved() {
		delete(a.told, id)
		a.resolved = append(a.resolved, ending{id, event.Incident.ResolvedAt})
	}
}

// open gives the open incidents as they were last told, oldest first.
func (a *announcer) open() []schemas.Incident {
	var open []schemas.Incident
	for _, event := range a.told {
		open = append(open, event.Incident)
	}
	slices.SortFunc(open, func(a, b schemas.Incident) int {
		return cmp.Or(a.OpenedAt.Compare(b.OpenedAt), cmp.Compare(a.ID, b.ID))
	})
	return open
}

func (a *announcer) announce(ctx context.Context, changed []schemas.Incident, now time.Time) error {
	// This comes first, as it may make the room that the rest needs.
	for ; len(a.resolved) > 0 && now.Sub(a.resolved[0].at) > incidents.KeepResolved; a.resolved = a.resolved[1:] {
		if err := a.writer.Forget(ctx, a.resolved[0].id); err != nil {
			return err
		}
	}
	for _, incident := range changed {
		var err error
		switch last, known := a.told[incident.ID]; {
		case incident.Resolved():
			// Whoever follows the pointer must find the merged findings there.
			if survivor, held := a.waiting[incident.MergedInto]; held {
				err = a.publish(ctx, schemas.EventIncidentUpdated, survivor.incident, now)
			}
			if err == nil {
				err = a.publish(ctx, schemas.EventIncidentResolved, incident, now)
			}
		case !known:
			err = a.publish(ctx, schemas.EventIncidentOpened, incident, now)
		case sameOutline(last.Incident, incident):
			a.waiting[incident.ID] = update{incident, last.Time.Add(rewordingGap)}
		default:
			a.waiting[incident.ID] = update{incident, last.Time.Add(changeGap)}
		}
		if err != nil {
			return err
		}
	}
	for _, held := range a.waiting {
		if !now.Before(held.due) {
			if err := a.publish(ctx, schemas.EventIncidentUpdated, held.incident, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// sameOutline reports whether only wording differs, and nothing that routes or remedies go by.
// The impact counts as wording unless more is down, since a crash loop changes it at every turn.
func sameOutline(told, now schemas.Incident) bool {
	sameRemedy := func(a, b schemas.Suggestion) bool {
		return a.Action == b.Action && a.Target == b.Target && maps.Equal(a.With, b.With)
	}
	sameFinding := func(a, b schemas.Finding) bool {
		return a.Rule == b.Rule && a.Object == b.Object && a.State == b.State && a.WasRoot == b.WasRoot && a.OrphanedAt.Equal(b.OrphanedAt) && a.ReplacedBy.Equal(b.ReplacedBy) &&
			a.OnReport == b.OnReport && maps.Equal(a.Labels, b.Labels) && slices.EqualFunc(a.Remediations, b.Remediations, sameRemedy)
	}
	return now.Impact.Down <= told.Impact.Down && sameRecord(told.Record, now.Record) && told.Fingerprint == now.Fingerprint && told.Unwatched == now.Unwatched &&
		slices.Equal(told.Teams, now.Teams) && told.Severity == now.Severity && maps.Equal(told.Counts, now.Counts) && sameFinding(told.Findings[0], now.Findings[0]) &&
		slices.EqualFunc(told.Findings, sample(now.Findings, len(told.Findings)), sameFinding)
}

// sameRecord needs only sizes, since a record only grows.
func sameRecord(told, now *schemas.Record) bool {
	return told == nil || now == nil || told.PeakTotal == now.PeakTotal && told.PeakSeverity == now.PeakSeverity && told.BeganAt.Equal(now.BeganAt) &&
		told.Merges == now.Merges && len(told.Steps) == len(now.Steps) && len(told.Namespaces) == len(now.Namespaces) && len(told.Workloads) == len(now.Workloads)
}

func (a *announcer) publish(ctx context.Context, eventType string, incident schemas.Incident, now time.Time) error {
	last := a.told[incident.ID].Incident
	incident.Revision = last.Revision
	incident, data, err := bounded(incident)
	if err != nil {
		return err
	}
	// A new evaluator describes every incident afresh, which is no news.
	if before, _ := incidents.Encode(last); bytes.Equal(before, data) || last.ID != "" && last.Record == nil && onlyRecorded(before, incident) {
		delete(a.waiting, incident.ID)
		return nil
	}
	incident.Revision++
	event := incidents.Event{Type: eventType, Time: now, Incident: incident}
	if err := a.writer.Publish(ctx, event); err != nil {
		return err
	}
	a.remember(event)
	return nil
}

// onlyRecorded reports whether an incident differs from an event that was stored without a record only in what such events lack.
func onlyRecorded(stored []byte, incident schemas.Incident) bool {
	incident.Record, incident.Findings = nil, slices.Clone(incident.Findings)
	for n := range incident.Findings {
		incident.Findings[n].Owner = nil
	}
	data, _ := incidents.Encode(incident)
	return bytes.Equal(stored, data)
}

func (a *announcer) nextWake() time.Time {
	var wake time.Time
	for _, held := range a.waiting {
		wake = instant.Earliest(wake, held.due)
	}
	return wake
}
