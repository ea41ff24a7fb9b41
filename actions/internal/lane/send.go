package lane

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/kit"
	"github.com/unstick-dev/unstick/actions/internal/store"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const maxDeliveryTime = 5 * time.Minute

// send waits for its turn, records the intent, calls the receiver and records the result.
func (l running) send(ctx context.Context, f *facts, row *store.Row) (outcome, error) {
	r := &row.Value
	d := &kit.Delivery{
		Receiver: l.Name, Incident: f.incident, ChangedAt: f.changedAt, Digest: store.IsDigest(r.Incident),
		First: !r.Told(), Notes: append(f.untold(r), notes(f, r)...), Links: f.links, Link: r.Link, Journal: &r.Journal,
		Offers: f.offers, Acknowledged: f.acknowledged, Silence: f.silence, Console: l.Console,
		OnlyRemedies: r.Finished || r.Told() && f.stirred(r) && len(notes(f, r)) == 0 && r.Failures == 0 &&
			f.incident.Revision == r.Revision && f.shown() == r.Shown && f.handling == r.Handling,
	}
	d.Store = func() error {
		r.Link = d.Link
		return l.store.Put(ctx, row)
	}
	if wait, err := l.relate(ctx, d, r); err != nil || wait.forTurn {
		return wait, err
	}
	d.Now = l.Clock.Now()
	if turn, err := l.store.TakeTurn(ctx, l.Name, d.Now, l.Pacing.Interval()); err != nil {
		return outcome{}, err
	} else if !turn.IsZero() {
		return l.awaitTurn(ctx, f, row, turn)
	}

	heard := r.Heard
	r.Content = cmp.Or(f.content, r.Content)
	r.Heard, r.Last, r.Title = true, rootOnly(f.incident), text.Line(text.Clip(f.incident.Title, 300))
	if r.NextAt = (time.Time{}); r.State != schemas.DeliveryRetrying && r.State != schemas.DeliveryBlocked {
		r.State, r.Reason = schemas.DeliveryWaiting, "being sent"
	}
	if err := d.Store(); err != nil {
		return outcome{}, err
	}
	err := l.call(ctx, d)
	if f.now = l.Clock.Now(); err == nil {
		err = l.succeed(ctx, f, r, d)
	} else {
		r.Heard = heard || kit.AsFailure(err).Doubtful || len(r.Writes) > 0 || d.Link.URL != ""
		err = l.fail(ctx, f, r, err)
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{at: r.NextAt}, d.Save()
}

// call keeps a receiver's panic from taking the other receivers down.
func (l running) call(ctx context.Context, d *kit.Delivery) (err error) {
	ctx, cancel := context.WithTimeout(ctx, maxDeliveryTime)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = &kit.Failure{Kind: kit.Refusal, Doubtful: true, Message: fmt.Sprintf("the receiver crashed: %v; this is a bug in unstick", cause)}
		}
	}()
	return l.Receiver.Deliver(ctx, d)
}

func (l running) awaitTurn(ctx context.Context, f *facts, row *store.Row, turn time.Time) (outcome, error) {
	var err error
	if r := &row.Value; turn.Sub(f.now) > maxPause || r.State == "" {
		waiting := step{state: schemas.DeliveryWaiting, reason: "waiting for the service's rate limit", until: turn}
		if r.State.Failing() {
			waiting.state, waiting.reason = r.State, r.Reason
		}
		_, err = l.rest(ctx, f, row, waiting)
	}
	return outcome{at: turn, forTurn: true}, err
}

func (l running) succeed(ctx context.Context, f *facts, r *store.Record, d *kit.Delivery) error {
	if r.Failures > 0 {
		l.Log.Info("delivered after failures", "incident", r.Incident, "failures", r.Failures)
	}
	if d.First || len(notes(f, r)) > 0 {
		r.AnnouncedAt = f.now
	}
	if d.First || f.worse(r) && f.silence == nil {
		r.Peak = f.incident.Severity
	}
	for _, note := range d.Notes {
		if note.Kind == kit.NoteReminder {
			r.Reminders++
		}
	}
	r.Revision, r.DeliveredAt, r.Shown, r.Writes = f.incident.Revision, f.now, f.shown(), nil
	f.noteShown(r)
	r.Failures, r.RetryAt, r.FailingSince, r.AgainAt = 0, time.Time{}, time.Time{}, time.Time{}
	if d.Again > 0 {
		r.AgainAt = f.now.Add(d.Again)
	}
	r.State, r.Reason, r.NextAt = schemas.DeliveryDone, "", r.AgainAt
	if r.Finished = f.incident.Resolved() && d.Again == 0; !f.incident.Resolved() {
		next := followUp(f, r)
		r.State, r.Reason, r.NextAt = next.state, next.reason, next.until
	}
	if l.Type.Tickets && f.incident.Fingerprint != "" {
		return l.store.SetLastWith(ctx, r.Key(), f.incident.Fingerprint)
	}
	return nil
}
