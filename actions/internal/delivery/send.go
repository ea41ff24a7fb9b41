package delivery

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const maxDeliveryTime = 5 * time.Minute

// send waits for its turn, records the intent, calls the receiver and records the result.
func (l running) send(ctx context.Context, f *facts, row *state.Row) (outcome, error) {
	r := &row.Value
	if shut(f.standing, f.now) && !exempt(f, r) {
		return l.awaitProbe(ctx, f, row)
	}
	d := &receiver.Delivery{
		Receiver: r.Signer(), Incident: f.incident, ChangedAt: f.changedAt, Digest: state.IsDigest(r.Incident),
		First: !r.Told(), Notes: append(f.untold(r), notes(f, r)...), Links: f.links, Link: r.Link, Journal: &r.Journal,
		Offers: f.offers, Acknowledged: f.acknowledged, Silence: f.silence, Console: l.Console, OnlyAffected: l.onlyAffected(&f.incident),
		Flap: r.Flap, Superseded: f.superseded, Moved: r.Moved, Muted: f.silence != nil && (f.amends || r.Muted),
		OnlyRemedies: r.Finished || r.Told() && f.hasUnshownActivity(r) && len(notes(f, r)) == 0 && r.Failures == 0 && !r.Moved && !r.Muted &&
			f.incident.Revision == r.Revision && f.shown() == r.Shown && f.handling == r.Handling,
	}
	d.Store = func() error {
		r.Link = d.Link
		return l.store.Put(ctx, row)
	}
	if wait, err := l.relate(ctx, d, r); err != nil || wait.forTurn || wait.forProbe {
		return wait, err
	}
	d.Now = l.Clock.Now()
	if turn, err := l.takeTurn(ctx, d.Now); err != nil {
		return outcome{}, err
	} else if !turn.IsZero() {
		return l.awaitTurn(ctx, f, row, turn)
	}

	if may, err := l.probe(ctx, f, r, d.Now); err != nil {
		return outcome{}, err
	} else if !may {
		return l.awaitProbe(ctx, f, row)
	}

	// A card that is taken over is edited with no write on record.
	heard := r.Heard || d.Flap.Count > 0 && l.Type.Converses
	r.Destination, r.Urgency = l.Destination, f.incident.Severity
	r.Content = cmp.Or(f.content, r.Content)
	r.Heard, r.Last, r.Title = true, rootOnly(f.incident), text.Line(text.Clip(f.incident.Told().Title, 300))
	if r.NextAt = (time.Time{}); r.State != schemas.DeliveryRetrying && r.State != schemas.DeliveryBlocked {
		r.State, r.Reason = schemas.DeliveryWaiting, "being sent"
	}
	if err := d.Store(); err != nil {
		return outcome{}, err
	}
	answered, err := l.callWithLogs(ctx, d, r.Failures)
	if f.now = l.Clock.Now(); err == nil {
		err = l.succeed(ctx, f, r, d, answered)
	} else {
		r.Heard = heard || receiver.AsFailure(err).Doubtful || len(r.Writes) > 0 || d.Link.URL != ""
		err = l.fail(ctx, f, r, err)
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{at: r.NextAt}, d.Save()
}

// call keeps a receiver's panic from taking the other receivers down. It reports whether the service
// answered, since a delivery with no news for it makes no call, and so shows nothing of its health.
func (l running) call(ctx context.Context, d *receiver.Delivery) (answered bool, err error) {
	var heard atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { heard.Store(true) }})
	ctx, cancel := context.WithTimeout(ctx, maxDeliveryTime)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = &receiver.Failure{Kind: receiver.Refusal, Doubtful: true, Message: fmt.Sprintf("the receiver crashed: %v; this is a bug in unstick", cause)}
		}
	}()
	err = l.Receiver.Deliver(ctx, d)
	return heard.Load() || l.Destination == "", err
}

func (l running) awaitTurn(ctx context.Context, f *facts, row *state.Row, turn time.Time) (outcome, error) {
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

func (l running) succeed(ctx context.Context, f *facts, r *state.Record, d *receiver.Delivery, answered bool) (err error) {
	if answered {
		err = l.unflag(ctx, r)
	} else {
		err = l.returnProbe(ctx, f)
	}
	if err != nil {
		return err
	}
	if d.First || r.Muted || len(notes(f, r)) > 0 {
		r.AnnouncedAt = f.now
	}
	if !f.incident.Resolved() {
		r.Muted = d.Muted
	}
	if d.First || f.worse(r) && f.silence == nil {
		r.Peak = f.incident.Severity
	}
	if d.First || f.silence == nil {
		r.Causes = withCauses(r.Causes, causeOf(f.incident))
	}
	for _, note := range d.Notes {
		if note.Kind == receiver.NoteReminder {
			r.Reminders++
		}
	}
	r.Revision, r.DeliveredAt, r.Shown, r.Writes, r.Moved = f.incident.Revision, f.now, f.shown(), nil, false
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
	if l.Type.Recalls && f.incident.Fingerprint != "" && r.Successor == "" {
		return l.store.SetLastWith(ctx, r.Key(), f.incident.Fingerprint)
	}
	return nil
}
