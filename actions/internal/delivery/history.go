package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// relate tells a delivery of the incident that it merged into, or of the one whose trouble it repeats.
func (l running) relate(ctx context.Context, d *receiver.Delivery, r *state.Record) (wait outcome, err error) {
	if id := d.Incident.MergedInto; id != "" {
		survivor, err := l.store.Get(ctx, r.Key().About(id))
		if d.Survivor = survivor.Value.Link; err == nil && r.Told() && !survivor.Value.Heard && !survivor.Value.InheritsAudience {
			err = l.store.InheritAudience(ctx, state.Task{Key: r.Key().About(id), Severity: r.Peak})
		}
		return outcome{}, err
	}
	return l.recall(ctx, d, r)
}

// rootOnly keeps a record small, whatever the incident's size.
func rootOnly(incident schemas.Incident) *schemas.Incident {
	// A record with an empty severity could not be read back.
	incident.Title, incident.Severity = text.Clip(incident.Title, 300), cmp.Or(incident.Severity, schemas.SeverityWarning)
	brief := func(root schemas.Finding) schemas.Finding {
		return schemas.Finding{
			Rule: root.Rule, Severity: cmp.Or(root.Severity, incident.Severity), State: root.State, Since: root.Since, Object: root.Object,
			Summary: text.Clip(root.Summary, 300), Evidence: []string{}, Remediations: []schemas.Suggestion{},
		}
	}
	incident.Findings = []schemas.Finding{brief(incident.Findings[0])}
	incident.Namespaces, incident.Workloads, incident.Impact = []schemas.Scope{}, []schemas.Scope{}, schemas.Impact{}
	incident.NamespacesOmitted, incident.WorkloadsOmitted, incident.Teams, incident.UnknownTeams = 0, 0, nil, nil
	if life := incident.Record; life != nil {
		const maxNamespaces = 5
		incident.Record = &schemas.Record{
			Title: text.Clip(life.Title, 300), Root: brief(life.Root), PeakSeverity: cmp.Or(life.PeakSeverity, incident.Severity), PeakTotal: life.PeakTotal,
			BeganAt: life.BeganAt, ClearedAt: life.ClearedAt, Rules: []string{life.Root.Rule}, Namespaces: life.Namespaces[:min(len(life.Namespaces), maxNamespaces)],
		}
	}
	return &incident
}

// forgotten stands in for an incident that left the stream. It ended long ago or was lost, and nobody knows how.
func forgotten(r *state.Record, now time.Time) incidents.Event {
	incident := schemas.Incident{ID: r.Incident, Cluster: r.Cluster, Title: r.Title}
	if r.Last != nil {
		incident = *r.Last
	}
	if !incident.Resolved() {
		incident.Reason, incident.ResolvedAt = schemas.ResolvedUnknown, now
		incident.Revision++
	}
	return incidents.Event{Time: incident.ResolvedAt, Incident: incident}
}

const (
	// flapWithin is how soon a trouble must return to count as a flap.
	flapWithin = time.Hour
	// retellAfter is the least time between two announcements that a flapping trouble is back.
	retellAfter = time.Hour
	// lookAgainAfter is how often a recovery that was kept back is checked, while its trouble is back unannounced.
	lookAgainAfter = 5 * time.Minute
	// maxSuccessors bounds the search for the incident that has a ticket now.
	maxSuccessors = 100
)

// gatherRelapse notes whether an incident is a trouble's return or, once it has ended, whether its own has returned.
func (l running) gatherRelapse(ctx context.Context, f *facts, r *state.Record) error {
	if !f.incident.Resolved() {
		keeper, keeps := l.Receiver.(receiver.Keeper)
		if !keeps {
			return nil
		}
		earlier, err := l.predecessor(ctx, &f.incident, r)
		f.returned = flapAfter(&earlier, &f.incident).Count > 0 && keeper.Inherits(asPrevious(&earlier), f.incident.OpenedAt)
		f.amends = f.returned && l.Type.Converses
		return err
	}
	if r.Successor != "" {
		// One that ended before it was announced has taken nothing over.
		later, err := l.store.Get(ctx, r.Key().About(r.Successor))
		if f.superseded = later.Value.Heard || !later.Value.Finished; err != nil || later.Value.Heard {
			return err
		}
	}
	if !l.Type.Recalls || !r.Ended() || r.AgainAt.IsZero() || r.AgainAt.After(f.now) {
		return nil
	}
	// The receiver has kept the recovery back, and is not told of a return that is silenced, held or unrouted.
	stored, err := incidents.List(ctx, l.store.Bus, r.Cluster)
	if f.superseded || slices.ContainsFunc(stored, func(i schemas.Incident) bool { return !i.Resolved() && i.Fingerprint == f.incident.Fingerprint }) {
		f.postponed = f.now.Add(lookAgainAfter)
	}
	return err
}

// predecessor gives the receiver's record of the last incident about the same trouble, which is empty if there is none.
func (l running) predecessor(ctx context.Context, incident *schemas.Incident, r *state.Record) (earlier state.Record, err error) {
	if !l.Type.Recalls || r.Told() || incident.Resolved() || incident.Fingerprint == "" {
		return earlier, nil
	}
	id := r.Predecessor
	if id == "" {
		id, err = l.store.LastWith(ctx, r.Key(), incident.Fingerprint)
	}
	// An incident that had several causes is the last with each, and another may have followed it since.
	for hops := 0; err == nil && id != "" && id != r.Incident && hops < maxSuccessors; hops++ {
		var row state.Row
		if row, err = l.store.Get(ctx, r.Key().About(id)); row.Revision == 0 || row.Value.Finished && !row.Value.Heard {
			break
		}
		earlier, id = row.Value, row.Value.Successor
	}
	return earlier, err
}

// relapses reports whether an incident is the return of what an earlier record has ended.
func relapses(earlier *state.Record) bool {
	return earlier.Ended() && (earlier.Last.Reason == schemas.ResolvedRecovered || earlier.Last.Reason == schemas.ResolvedUnknown)
}

func asPrevious(r *state.Record) *receiver.Previous {
	return &receiver.Previous{ResolvedAt: r.Last.ResolvedAt, Memo: r.Memo, Link: r.Link}
}

// flapAfter continues an earlier incident's run, if this one came soon enough.
func flapAfter(earlier *state.Record, incident *schemas.Incident) receiver.Flap {
	if !relapses(earlier) || incident.OpenedAt.Sub(earlier.Last.ResolvedAt) > flapWithin {
		return receiver.Flap{}
	}
	flap := earlier.Flap
	flap.Count, flap.Since = max(flap.Count, 1)+1, cmp.Or(flap.Since, earlier.Last.OpenedAt)
	if earlier.Muted {
		// People heard nothing of that one.
		flap.Quiet = false
		return flap
	}
	flap.Causes = withCauses(flap.Causes, earlier.Causes)
	if earlier.Peak.Rank() > flap.Peak.Rank() {
		flap.Peak = earlier.Peak
	}
	if !earlier.Flap.Quiet {
		flap.ToldAt = earlier.Last.OpenedAt
	}
	flap.Quiet = earlier.Flap.Flapping() && incident.OpenedAt.Sub(flap.ToldAt) < retellAfter && incident.Severity.Rank() <= flap.Peak.Rank()
	return flap
}

// recall tells a delivery of the incident whose trouble it repeats.
func (l running) recall(ctx context.Context, d *receiver.Delivery, r *state.Record) (wait outcome, err error) {
	earlier, err := l.predecessor(ctx, &d.Incident, r)
	if err != nil || earlier.Incident == "" {
		return outcome{}, err
	}
	if r.Predecessor = earlier.Incident; !earlier.Ended() {
		// After an outage its close may still be waiting. Going first would file a second ticket.
		if wait, err = l.catchUp(ctx, &earlier, d.Incident.OpenedAt.Add(time.Duration(l.Pacing.Settle)), r.FailedAt); err != nil || wait.forTurn || wait.forProbe {
			return wait, err
		}
	}
	// The claim keeps two incidents from sharing one ticket or card.
	return outcome{}, l.store.Lock(ctx, earlier.Key(), func(ctx context.Context) error {
		row, err := l.store.Get(ctx, earlier.Key())
		found := &row.Value
		if err != nil || !relapses(found) || found.Successor != earlier.Successor {
			return err
		}
		r.Flap = flapAfter(found, &d.Incident)
		d.Flap, d.Previous = r.Flap, asPrevious(found)
		if found.Successor == r.Incident {
			return nil
		}
		found.Successor = r.Incident
		return l.store.Put(ctx, &row)
	})
}

// catchUp gives a predecessor one attempt ahead of each of its successor's. More would take every turn, and ignore backoff.
func (l running) catchUp(ctx context.Context, r *state.Record, successorDue, successorFailed time.Time) (outcome, error) {
	backingOff := r.State == schemas.DeliveryRetrying || r.State == schemas.DeliveryBlocked
	if backingOff && (r.FailedAt.Before(successorDue) || r.FailedAt.Before(successorFailed)) && !l.Clock.Now().Before(successorDue) {
		if _, err := l.store.Release(ctx, r.Key()); err != nil {
			return outcome{}, err
		}
	}
	return l.reconcile(ctx, r.Key())
}
