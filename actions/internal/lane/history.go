package lane

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/kit"
	"github.com/unstick-dev/unstick/actions/internal/store"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// notes are derived afresh for each attempt, so news that has gone stale is never sent.
func notes(f *facts, r *store.Record) []kit.Note {
	switch {
	case f.incident.Resolved() && r.Revision == f.incident.Revision:
	case f.incident.Resolved():
		return []kit.Note{{Key: "resolved", Kind: kit.NoteResolved, Text: kit.Ending(f.incident, store.IsDigest(r.Incident))}}
	case !r.Told(), f.silence != nil:
	case f.worse(r):
		severity := string(f.incident.Severity)
		return []kit.Note{{Key: "worse-" + severity, Kind: kit.NoteWorse, Text: "Worse: this is now " + severity + "."}}
	case f.reminderDue(r):
		age := text.Age(f.now.Sub(f.incident.Since))
		return []kit.Note{{Key: fmt.Sprintf("reminder-%d", r.Reminders+1), Kind: kit.NoteReminder, Text: "Still stuck after " + age + "."}}
	}
	return nil
}

// relate tells a delivery of the incident that it merged into, or of the one whose trouble it repeats.
func (l running) relate(ctx context.Context, d *kit.Delivery, r *store.Record) (wait outcome, err error) {
	if id := d.Incident.MergedInto; id != "" {
		survivor, err := l.store.Get(ctx, r.Key().About(id))
		if d.Survivor = survivor.Value.Link; err == nil && r.Told() && !survivor.Value.Heard && !survivor.Value.Heir {
			err = l.store.Bequeath(ctx, store.Task{Key: r.Key().About(id), Severity: r.Peak})
		}
		return outcome{}, err
	}
	if !l.Type.Tickets || !d.First || d.Incident.Resolved() || d.Incident.Fingerprint == "" {
		return outcome{}, nil
	}
	if r.Predecessor == "" {
		if r.Predecessor, err = l.store.LastWith(ctx, r.Key(), d.Incident.Fingerprint); err != nil {
			return outcome{}, err
		}
	}
	if r.Predecessor == "" || r.Predecessor == r.Incident {
		return outcome{}, nil
	}
	key := r.Key().About(r.Predecessor)
	earlier, err := l.store.Get(ctx, key)
	if err == nil && earlier.Revision != 0 && !earlier.Value.Finished {
		// After an outage its close may still be waiting. Going first would file a second ticket.
		if wait, err = l.catchUp(ctx, &earlier.Value, d.Incident.OpenedAt.Add(time.Duration(l.Pacing.Settle)), r.FailedAt); err != nil || wait.forTurn {
			return wait, err
		}
		earlier, err = l.store.Get(ctx, key)
	}
	if last := earlier.Value.Last; earlier.Value.Finished && last != nil && (last.Reason == schemas.ResolvedRecovered || last.Reason == schemas.ResolvedUnknown) {
		d.Previous = &kit.Previous{ResolvedAt: last.ResolvedAt, Memo: earlier.Value.Memo}
	}
	return outcome{}, err
}

// catchUp gives a predecessor one attempt ahead of each of its successor's. More would take every turn, and ignore backoff.
func (l running) catchUp(ctx context.Context, r *store.Record, successorDue, successorFailed time.Time) (outcome, error) {
	backingOff := r.State == schemas.DeliveryRetrying || r.State == schemas.DeliveryBlocked
	if backingOff && (r.FailedAt.Before(successorDue) || r.FailedAt.Before(successorFailed)) && !l.Clock.Now().Before(successorDue) {
		if _, err := l.store.Release(ctx, r.Key()); err != nil {
			return outcome{}, err
		}
	}
	return l.reconcile(ctx, r.Key())
}

// rootOnly keeps a record small, whatever the incident's size.
func rootOnly(incident schemas.Incident) *schemas.Incident {
	root := incident.Findings[0]
	// A record with an empty severity could not be read back.
	incident.Title, incident.Severity = text.Clip(incident.Title, 300), cmp.Or(incident.Severity, schemas.SeverityWarning)
	incident.Findings = []schemas.Finding{{
		Rule: root.Rule, Severity: cmp.Or(root.Severity, incident.Severity), Since: root.Since, Object: root.Object,
		Summary: text.Clip(root.Summary, 300), Evidence: []string{}, Remediations: []schemas.Suggestion{},
	}}
	incident.Namespaces, incident.Workloads = []schemas.Scope{}, []schemas.Scope{}
	return &incident
}

// forgotten stands in for an incident that left the stream. It ended long ago or was lost, and nobody knows how.
func forgotten(r *store.Record, now time.Time) bus.IncidentEvent {
	incident := schemas.Incident{ID: r.Incident, Cluster: r.Cluster, Title: r.Title}
	if r.Last != nil {
		incident = *r.Last
	}
	if !incident.Resolved() {
		incident.Reason, incident.ResolvedAt = schemas.ResolvedUnknown, now
		incident.Revision++
	}
	return bus.IncidentEvent{Time: incident.ResolvedAt, Incident: incident}
}
