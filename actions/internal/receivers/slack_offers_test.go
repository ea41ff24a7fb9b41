package receivers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/internal/testkit/slackfake"
	"github.com/unstick-dev/unstick/schemas"
)

func TestSlackOneMessageFollowsAProposalToItsEnd(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	// The post arrives, and its answer is lost.
	o.Change(func(w *slackfake.Workspace) {
		w.Answer = func(method string) string {
			if method != "chat.postMessage" {
				return ""
			}
			w.Answer = nil
			return "internal_error"
		}
	})
	first := o.proposal("p1", 170)
	ts := o.offer(first).TS
	o.Rests("ops", "a", schemas.DeliveryRetrying)
	first.State = schemas.ProposalExpired
	o.store(first)
	p := o.proposal("p2", 170)
	p.Replaces = first.ID
	o.offer(p)

	p.State, p.ApprovedBy = schemas.ProposalConfirming, []schemas.Actor{{Via: schemas.ViaSlack, ID: "U0ANA"}}
	for _, target := range p.Targets {
		p.Outcomes[target.Object.UID] = schemas.Outcome{Result: schemas.ResultApplied}
	}
	p.Outcomes["uid-168"] = schemas.Outcome{Result: schemas.ResultLeftOut}
	p.Outcomes["uid-169"] = schemas.Outcome{Result: schemas.ResultRefused, Refusal: schemas.RefusedHold, Detail: "it has a hold"}
	o.store(p)
	o.shows(o.reply("awaits recovery").Content, "168 changed: ", "1 left out: Pod shop/web-168", "1 refused (hold): Pod shop/web-169", "it has a hold", "Approved by @U0ANA")

	o.Resolve(o.incident)
	o.Finished("ops", "a")
	p.State = schemas.ProposalSucceeded
	o.store(p)
	o.reply("170 targets worked.")
	reversal := o.proposal("p3", 1)
	reversal.Reverts = "cordon-node"
	o.Must(o.ana.Click(o.offer(reversal), "Approve"))
	if thread := o.thread(); len(thread) != 4 || thread[0].TS != ts || !strings.Contains(thread[0].Shown, "worked") || len(thread[0].Buttons) > 0 {
		t.Errorf("want the proposal, the recovery, the outcome and the reversal; got %d replies, of which the first is:\n%s", len(thread), thread[0].Shown)
	}
}

func TestSlackAnOpenProposalThatWasDeletedComesBackWhenItChanges(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	p := o.proposal("p1", 1)
	p.Approvals = 2
	o.Delete(o.offer(p).TS)
	p.ApprovedBy = []schemas.Actor{{Via: schemas.ViaCLI, ID: "ana"}}
	o.shows(o.offer(p).Content, "Approved by ana via cli", "Needs 1 approval by")
}

func TestSlackASuspendedProposalCanOnlyBeDenied(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	p := o.proposal("p1", 2)
	o.offer(p)
	p.Suspended, p.Reason = true, "its findings are waiting"
	o.store(p)
	if m := o.reply("Suspended: its findings are waiting"); len(m.Buttons) != 1 || strings.Contains(m.Shown, "Needs") {
		t.Errorf("want only Deny, got %v under:\n%s", m.Buttons, m.Shown)
	}
	p.Suspended, p.Reason = false, ""
	o.store(p)
	if m := o.reply("Needs 1 approval"); len(m.Buttons) != 3 {
		t.Errorf("want all three buttons back, got %v", m.Buttons)
	}
}

func TestSlackProposalTextStaysInertAndFits(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	hostile := strings.Repeat("<!channel> <https://evil.example|x> &", 100)
	p := o.proposal("p1", 170)
	p.Action, p.Risk, p.With, p.SecondWriter, p.Approvers = hostile, hostile, map[string]string{hostile: hostile}, true, []string{"U0ANA", hostile}
	for i := range p.Targets {
		target := &p.Targets[i]
		target.Object.Name, target.Command, target.NodesDown, target.Pods = hostile[:250], hostile[:900], []string{hostile[:250]}, []schemas.ObjectRef{{Name: hostile[:250]}}
	}
	m := o.offer(p)
	o.Must(o.ana.Click(m, "Leave some out"))
	p.State, p.Reason = schemas.ProposalDenied, hostile
	o.store(p)
	outcome := o.reply("was denied.")
	for _, live := range []string{m.Live, o.ana.Dialog().Live, o.thread()[0].Live, outcome.Live} {
		if strings.Contains(live, "<!") || strings.Contains(live, "://") {
			t.Errorf("live markup in %.300s", live)
		}
	}
}

func TestSlackWithoutATransportThereAreNoButtons(t *testing.T) {
	o := newOffice(t, "timeout: 10s", "")
	m := o.offer(o.proposal("p1", 1))
	if o.shows(m.Content, "unstick approve"); len(m.Buttons)+len(o.cardWith("").Buttons) > 0 {
		t.Error("there are buttons")
	}
}

func TestSlackAcknowledgingStopsEscalationAndRemindersUntilItGetsWorse(t *testing.T) {
	o := newOffice(t, overSocket, "  boss: {BOSS, settle: 0s}\nroutes: [{to: [ops], remind: 10m}, {to: [boss], after: 15m}]")
	card := o.cardWith("")
	o.Must(o.eve.Click(card, "Acknowledge"))
	o.Must(o.ana.Click(card, "Acknowledge"))
	o.hears(o.ana, "(U0EVE) via slack has acknowledged it already")
	o.cardWith("Acknowledged by @U0EVE")
	o.Advance(time.Hour)
	o.Publish(o.incident)
	o.Delivered("ops", o.incident)
	o.Until("boss", "a", "held back", func(d schemas.Delivery) bool { return strings.HasPrefix(d.Reason, "acknowledged by") })
	if len(o.thread()) > 0 || len(o.Messages("")) > 1 {
		t.Fatal("there was a reminder or an escalation")
	}
	for _, o.incident.Severity = range []schemas.Severity{schemas.SeverityCritical, schemas.SeverityWarning} {
		o.Publish(o.incident)
		o.Delivered("boss", o.incident)
		o.Delivered("ops", o.incident)
	}
	o.Advance(10 * time.Minute)
	if o.reply("Still stuck"); strings.Contains(o.cardWith("").Shown, "Acknowledged") {
		t.Error("the acknowledgement came back")
	}
}

func TestSlackASnoozeShowsWhoAndKeepsNewProposalsBack(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	card, earlier := o.cardWith(""), o.proposal("p1", 1)
	o.offer(earlier)
	o.Must(o.eve.Click(card, "Snooze"))
	o.Must(o.ana.Click(card, "Snooze"))
	o.cardWith("Snoozed by name-of-u0eve (U0EVE) until")
	o.store(o.proposal("p2", 1))
	earlier.State = schemas.ProposalWithdrawn
	o.store(earlier)
	o.reply("no longer needed")
	if o.Rests("ops", "a", schemas.DeliverySilenced); len(o.thread()) != 1 {
		t.Error("a proposal was posted during the snooze")
	}
	o.Advance(time.Hour)
	if o.reply("Proposal p2"); len(o.cardWith("").Buttons) != 2 {
		t.Error("the card is still snoozed")
	}
}

func TestSlackAndTicketsShowWhereAnUndoGoes(t *testing.T) {
	o := newOffice(t, overHTTP, "")
	p := o.proposal("p1", 1)
	p.Targets[0].Rollback = &schemas.Rollback{Revision: 4, Differences: []string{"image of app from b to a", "variable MODE of app changed"}}
	o.shows(o.offer(p).Content, "goes back to revision 4: image of app from b to a; variable MODE of app changed")
	if note := (receiver.Offer{Proposal: *p}).Outcome(); !strings.Contains(note.Detail, "The revision to go back to was 4 for ") {
		t.Errorf("a ticket is told %q", note.Detail)
	}
}
