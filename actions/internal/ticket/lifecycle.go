package ticket

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/kit"
	"github.com/unstick-dev/unstick/schemas"
)

// commentLag covers a comment that the service is still storing when the call times out.
const commentLag = 20 * time.Second

type receiver struct {
	Tracker
	lag, reopenWithin time.Duration
}

// memo is what is remembered of an incident's ticket.
type memo struct {
	ID string `json:"id,omitempty"`
	// Title and Body tell unstick's own text from a person's.
	Title versions `json:"title,omitempty"`
	Body  versions `json:"body,omitempty"`
	// Severity is the worst that the ticket's priority was set for.
	Severity schemas.Severity `json:"severity,omitempty"`
	// Closing is stored before unstick closes the ticket. One that is closed without it was closed by a person.
	Closing bool `json:"closing,omitempty"`
	// Closure is the ticket's after unstick closed it. Another means that a person has reopened and closed it since.
	Closure string `json:"closure,omitempty"`
	// Returned marks a ticket taken over from an earlier incident, until that has been said on it.
	Returned bool `json:"returned,omitempty"`
	Deleted  bool `json:"deleted,omitempty"`
}

// visit is one delivery to a tracker.
type visit struct {
	*receiver
	d     *kit.Delivery
	memo  memo
	draft Draft
}

func (r *receiver) Deliver(ctx context.Context, d *kit.Delivery) error {
	v := &visit{receiver: r, d: d, draft: Draft{View: d.View(), Marker: d.Marker("ticket")}}
	v.draft.Content = r.Render(v.draft.View, v.draft.Marker)
	if err := d.Memo(&v.memo); err != nil {
		return err
	}
	if d.OnlyRemedies && d.Incident.Resolved() {
		return v.postscript(ctx)
	}
	if v.memo.ID == "" && !d.Begun("ticket") {
		v.inherit()
	}
	if v.memo.ID == "" {
		if created, err := v.create(ctx); err != nil || created && len(d.Notes) == 0 || v.memo.ID == "" {
			return err
		}
	}
	t, exists, err := v.get(ctx)
	if err != nil {
		return err
	}
	if v.memo.Returned && !d.Incident.Resolved() {
		if exists {
			if exists, err = v.takeOver(ctx, &t); err != nil {
				return err
			}
		}
		if !exists {
			v.memo, d.Link = memo{}, schemas.Link{}
			_, err = v.create(ctx)
			return err
		}
	}
	if !exists || t.Closed {
		// Either a person has dealt with it, or an earlier attempt closed it, which is the last step.
		v.noteClosure(t)
		return v.postscript(ctx)
	}
	return v.maintain(ctx, t)
}

// takeOver reopens an earlier incident's ticket, and reports false if the incident needs a new one instead.
func (v *visit) takeOver(ctx context.Context, t *Ticket) (bool, error) {
	if t.Closed && v.memo.Closing {
		if v.memo.Closure != "" && v.memo.Closure != t.Closure {
			return false, nil
		}
		if err := v.Reopen(ctx, *t); err != nil {
			if kit.AsFailure(err).Kind == kit.Refusal {
				err = nil
			}
			return false, err
		}
		t.Closed = false
	}
	v.memo.Closing, v.memo.Closure = false, ""
	return true, nil
}

// postscript adds outcomes to a ticket that unstick has closed. It changes nothing else: a later incident may have the ticket by now.
func (v *visit) postscript(ctx context.Context) error {
	for _, note := range v.d.Notes {
		if note.Kind != kit.NoteOutcome || !v.memo.Closing {
			continue
		}
		t, exists, err := v.get(ctx)
		if err == nil && exists {
			err = v.comment(ctx, t, note)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inherit takes over the ticket that unstick closed when the same trouble last went away.
func (v *visit) inherit() {
	previous := v.d.Previous
	if previous == nil || v.reopenWithin == 0 || v.d.Incident.OpenedAt.Sub(previous.ResolvedAt) > v.reopenWithin {
		return
	}
	var earlier memo
	if json.Unmarshal(previous.Memo, &earlier) == nil && earlier.Closing {
		v.memo, v.memo.Returned = earlier, true
	}
}

// create reports false if it made no call, having found an earlier attempt's ticket or having no need of one.
func (v *visit) create(ctx context.Context) (created bool, err error) {
	write := kit.Write{Key: "ticket", Lag: v.lag, Find: func(since time.Time) (bool, error) {
		t, found, err := v.Find(ctx, v.draft.Marker, since)
		if found && err == nil {
			v.memo.ID, v.d.Link = t.ID, t.Link
		}
		return found, err
	}}
	if !v.d.Incident.Resolved() {
		v.intend(v.draft.Content)
		if v.memo.Severity == "" {
			v.memo.Severity = v.draft.View.Severity
		}
		write.Do = func() error {
			t, err := v.Create(ctx, v.draft)
			if err == nil && t.ID == "" {
				return &kit.Failure{Doubtful: true, Message: "the service's answer names no ticket; check that url is its API's"}
			}
			if created = err == nil; created {
				v.memo.ID, v.memo.Severity, v.d.Link = t.ID, v.draft.View.Severity, t.Link
				v.wrote(v.draft.Content, t.Content)
			}
			return err
		}
	}
	err = v.d.Once(write)
	return created, err
}

func (v *visit) get(ctx context.Context) (t Ticket, exists bool, err error) {
	if v.memo.Deleted {
		return t, false, nil
	}
	t, err = v.Get(ctx, v.memo.ID)
	if status := kit.Status(err); status == http.StatusNotFound || status == http.StatusGone {
		// Services give the same answer to credentials that have lost their access.
		if err = v.Check(ctx); err == nil {
			v.memo.Deleted, v.d.Link = true, schemas.Link{}
		}
		return t, false, err
	}
	if err == nil {
		v.d.Link = t.Link
	}
	return t, err == nil, err
}

// maintain brings an open ticket up to date.
func (v *visit) maintain(ctx context.Context, t Ticket) error {
	if err := v.update(ctx, t); err != nil {
		return err
	}
	notes := v.d.Notes
	if v.memo.Returned {
		notes = append([]kit.Note{{Key: "returned", Kind: kit.NoteReturned, Text: "The same trouble is back, as incident " + v.draft.View.ID + "."}}, notes...)
	}
	for _, note := range notes {
		if err := v.comment(ctx, t, note); err != nil {
			return err
		}
	}
	if v.memo.Returned = false; !v.d.Incident.Resolved() {
		return nil
	}
	return v.close(ctx, t)
}

func (v *visit) close(ctx context.Context, t Ticket) error {
	v.memo.Closing, v.memo.Closure = true, ""
	if err := v.d.Save(); err != nil {
		return err
	}
	if err := v.Close(ctx, t, v.d.Incident.Reason); err != nil {
		// After a plain refusal, whoever closes it before the next attempt is a person.
		v.memo.Closing = kit.AsFailure(err).Doubtful
		return err
	}
	t, _, err := v.get(ctx)
	v.noteClosure(t)
	return err
}

func (v *visit) noteClosure(t Ticket) {
	if t.Closed && v.memo.Closing && v.memo.Closure == "" {
		v.memo.Closure = t.Closure
	}
}

func (v *visit) comment(ctx context.Context, t Ticket, note kit.Note) error {
	comment := Comment{Text: strings.TrimSpace(note.Text + " " + note.Detail), Marker: v.d.Marker(note.Key)}
	if note.Kind == kit.NoteResolved {
		comment.URL = v.draft.View.Survivor.URL
	}
	return v.d.Once(kit.Write{
		Key: note.Key, Lag: commentLag,
		Do:   func() error { return v.Comment(ctx, t, comment) },
		Find: func(since time.Time) (bool, error) { return v.HasComment(ctx, t, comment.Marker, since) },
	})
}
