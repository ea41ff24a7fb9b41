// Package teams posts Adaptive Cards to a Workflows webhook of Microsoft Teams.
// A webhook cannot find or edit a message, so each piece of news is a new card.
package teams

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
)

// digestEvery is the least time between two cards of a growing digest.
const digestEvery = 5 * time.Minute

// steadyAfter is how long a flapping trouble must stay well for a card to say so. None can be taken back.
const steadyAfter = 15 * time.Minute

// Type is slow because Workflows allows 25 posts in five minutes, and fails the rest unseen. The
// storm cap does the rest: at a lower rate the worker would no longer send the worst first.
func Type() receiver.Type {
	return receiver.Type{New: newReceiver, ShowsLinks: true, ShowsLogs: true, Recalls: true, Pacing: receiver.ForPeople(5)}
}

type settings struct {
	// URL is the workflow's address, and is required. Whoever has it can post, so errors name only its host.
	URL receiver.Secret `json:"url,omitempty"`
}

type notifier struct{ client *receiver.Client }

type memo struct {
	// At is when a digest's last card was posted. Total and Incidents are what people have been told that it holds.
	At        time.Time `json:"at,omitzero"`
	Total     int       `json:"total,omitempty"`
	Incidents []string  `json:"incidents,omitempty"`
	// Withheld means that the incident has recovered, and the last card still says that it is stuck.
	Withheld bool `json:"withheld,omitempty"`
}

func newReceiver(setup *receiver.Setup) receiver.Receiver {
	var s settings
	setup.Decode(&s)
	setup.Require("url", s.URL)
	address := setup.URL("url", string(s.URL))
	if host := strings.ToLower(address.Hostname()); strings.HasSuffix(host, ".webhook.office.com") || host == "outlook.office.com" {
		setup.Problem("url", "is an Office 365 connector's, and those are retired", "make a webhook in the Workflows app of Teams")
	}
	setup.WritesTo(address)
	const copyAgain = "copy the whole address from the workflow into url again, and let Anyone trigger the workflow"
	return &notifier{setup.Client(receiver.API{Base: address, Classify: switchedOff, Cures: map[int]string{
		http.StatusUnauthorized: copyAgain,
		http.StatusForbidden:    copyAgain,
		http.StatusNotFound:     "the workflow is gone, so make another and put its address in url",
	}})}
}

// switchedOff keeps a disabled workflow, which answers 400, from making dead letters.
func switchedOff(r *receiver.Response) *receiver.Failure {
	if r.Status/100 == 4 && strings.Contains(string(r.Body), "WorkflowTriggerIsNotEnabled") {
		return receiver.Misconfigured("the workflow is turned off, suspended or deleted", "turn it on in the Workflows app of Teams, or make another and put its address in url")
	}
	return nil
}

func (r *notifier) Deliver(ctx context.Context, d *receiver.Delivery) error {
	var m memo
	if err := d.Memo(&m); err != nil {
		return err
	}
	v := d.View()
	key, news := m.occasion(d, v)
	if key == "" {
		return nil
	}
	return d.Once(receiver.Write{Key: key, Do: func() error {
		if err := r.client.Send(ctx, http.MethodPost, "", newMessage(v, news), nil); err != nil {
			return err
		}
		if m.Withheld = false; v.Digest {
			m.At, m.Total, m.Incidents = d.Now, v.Total, v.Roll().Listed
		}
		return nil
	}})
}

// occasion gives the key of the card that is due, or "", and the news that leads it.
func (m *memo) occasion(d *receiver.Delivery, v receiver.View) (key, news string) {
	switch {
	case v.Recovered && d.Flap.Flapping():
		return m.steadied(d), ""
	case len(d.Notes) > 0 && !d.Notes[0].Repeat:
		return d.Notes[0].Key, d.Notes[0].Text
	case d.Incident.Resolved(), d.First && d.Flap.Quiet && withheld(d.Previous):
		return "", ""
	case d.First && d.Flap.Count > 0:
		return "card-" + string(v.Severity), d.Return().Text
	case d.First:
		return "card-" + string(v.Severity), ""
	case !v.Digest:
		return "", ""
	case !v.Roll().AddsTo(receiver.Roll{Total: m.Total, Listed: m.Incidents}):
		m.Total, m.Incidents = v.Total, v.Roll().Listed
		return "", ""
	}
	if wait := m.At.Add(digestEvery).Sub(d.Now); wait > 0 {
		d.Again = wait
		return "", ""
	}
	return fmt.Sprint("digest-", d.Incident.Revision), "More incidents have been held back."
}

// steadied gives the key of the card that ends a flap, once that is due.
func (m *memo) steadied(d *receiver.Delivery) (key string) {
	if d.Superseded || !m.Withheld && !d.Has(receiver.NoteResolved) {
		return ""
	}
	if wait := d.Incident.ResolvedAt.Add(steadyAfter).Sub(d.Now); wait > 0 {
		m.Withheld, d.Again = true, wait
		return ""
	}
	return "resolved"
}

func withheld(previous *receiver.Previous) bool {
	var earlier memo
	return previous != nil && json.Unmarshal(previous.Memo, &earlier) == nil && earlier.Withheld
}

// Check only shows that the host answers: a workflow cannot be tried without running it.
func (r *notifier) Check(ctx context.Context) error { return r.client.Check(ctx) }
