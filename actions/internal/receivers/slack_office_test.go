package receivers_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/actions/remediation"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/slackfake"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	overSocket = "appToken: " + slackfake.AppToken
	overHTTP   = "signingSecret: " + slackfake.SigningSecret
)

// office is two replicas that take clicks, and an incident with a card. The test plays the remediator.
type office struct {
	*receivertest.Rig
	*slackfake.Slack
	incident  *schemas.Incident
	approvals *remediation.Approvals
	proposals *bus.Table[schemas.Proposal]
	// Ana is named as an approver, Bo is in a group that is, and Eve is neither. Over HTTP, Ana and Bo reach different replicas.
	ana, bo, eve slackfake.User
}

func overBoth(t *testing.T, test func(*testing.T, *office)) {
	t.Parallel()
	for name, transport := range map[string]string{"socket": overSocket, "http": overHTTP} {
		t.Run(name, func(t *testing.T) { test(t, newOffice(t, transport, "")) })
	}
}

// offices bounds how many are open at once. Slack gives an answer three real seconds, however busy the cores are.
var offices = make(chan struct{}, 4)

// newOffice adds more to the configuration straight after the receiver ops.
func newOffice(t *testing.T, transport, more string) *office {
	t.Parallel()
	offices <- struct{}{}
	t.Cleanup(func() { <-offices })
	o := &office{Rig: receivertest.Alone(t)}
	o.Slack = slackfake.New(t, o.Clock)
	o.Change(func(w *slackfake.Workspace) {
		w.Groups, w.Channels["C0BOSS"] = map[string][]string{"S0OPS": {"U0BO"}}, &slackfake.Channel{Member: true}
	})
	config := fmt.Sprintf("console: {externalURL: https://unstick.example}\nremediation: {allow: [{action: delete-pod, approvers: [U0ANA, S0OPS]}]}\nreceivers:\n  ops: {%s, settle: 0s, maxPerMinute: 0, %s}\n%s",
		slackSettings(o.URL, slackfake.ChannelID), transport, strings.ReplaceAll(more, "BOSS", slackSettings(o.URL, "C0BOSS")))
	var addresses [2]string
	for i := range addresses {
		if worker := o.Start(config); transport == overHTTP {
			server := httptest.NewServer(worker)
			t.Cleanup(server.Close)
			addresses[i] = server.URL
		}
	}
	o.ana, o.bo, o.eve = o.User("U0ANA", addresses[0]), o.User("U0BO", addresses[1]), o.User("U0EVE", addresses[0])
	if transport == overSocket {
		await.Until(t, "both replicas to connect", func() bool { return o.Sockets() == 2 })
	}
	o.openProposals()
	o.incident = o.Incident("a", 1)
	o.Publish(o.incident)
	o.Delivered("ops", o.incident)
	return o
}

func (o *office) openProposals() {
	var err error
	o.approvals, err = remediation.OpenApprovals(o.T.Context(), o.Bus, o.Clock)
	o.Must(err)
	o.proposals, err = bus.OpenTable[schemas.Proposal](o.T.Context(), o.Bus, "proposals", "")
	o.Must(err)
}

func (o *office) proposal(id string, pods int) *schemas.Proposal {
	now := o.Clock.Now().UTC()
	p := &schemas.Proposal{State: schemas.ProposalOpen, ChangedAt: now, Outcomes: map[string]schemas.Outcome{}, Terms: schemas.Terms{
		ID: id, Cluster: receivertest.Cluster, Incident: "a", Action: "force-delete-pod", Risk: "Its containers may still be running.",
		Approvals: 1, Approvers: []string{"U0ANA", "S0OPS"}, CreatedAt: now, ExpiresAt: now.Add(time.Hour),
	}}
	for i := range pods {
		pod := schemas.ObjectRef{APIVersion: "v1", Kind: "Pod", Namespace: "shop", Name: fmt.Sprint("web-", i), UID: fmt.Sprint("uid-", i)}
		p.Targets = append(p.Targets, schemas.Target{Object: pod, Command: "kubectl delete pod " + pod.Name, NodesDown: []string{"node-a"}})
	}
	return p
}

// store also lets enough time pass for Slack's rates.
func (o *office) store(p *schemas.Proposal) {
	o.T.Helper()
	o.Clock.Step(5 * time.Second)
	p.Digest = p.Sum()
	o.Must(o.proposals.Put(o.T.Context(), bus.Key(p.Cluster, p.Incident, p.ID), *p))
}

func (o *office) offer(p *schemas.Proposal) slackfake.Message {
	o.T.Helper()
	o.store(p)
	return o.reply("Proposal " + p.ID)
}

func (o *office) thread() []slackfake.Message { return o.Messages(o.Messages("")[0].TS) }

func (o *office) reply(text string) (m slackfake.Message) {
	o.T.Helper()
	await.Until(o.T, "a reply with "+text, func() bool {
		return slices.ContainsFunc(o.thread(), func(reply slackfake.Message) bool { m = reply; return strings.Contains(m.Shown, text) })
	})
	return m
}

func (o *office) cardWith(text string) slackfake.Message {
	o.T.Helper()
	await.Until(o.T, "a card with "+text, func() bool { return strings.Contains(o.Messages("")[0].Shown, text) })
	return o.Messages("")[0]
}

func (o *office) hears(user slackfake.User, text string) {
	o.T.Helper()
	await.Until(o.T, user.ID+" to hear "+text, func() bool {
		return slices.ContainsFunc(user.Private(), func(c slackfake.Content) bool { return strings.Contains(c.Shown, text) })
	})
}

// audited does not wait: a click is stored before it is acknowledged.
func (o *office) audited(want ...string) []schemas.AuditEvent {
	o.T.Helper()
	events, err := o.approvals.Audit(o.T.Context(), remediation.AuditFilter{})
	o.Must(err)
	var got []string
	for _, e := range events {
		got = append(got, strings.TrimSpace(strings.Split(e.Type, ".")[3]+" "+e.Data.Actor.ID+" "+string(e.Data.Refusal)))
	}
	if !slices.Equal(got, want) {
		o.T.Fatalf("the audit trail has %q, want %q", got, want)
	}
	return events
}

func (o *office) shows(c slackfake.Content, texts ...string) {
	o.T.Helper()
	for _, text := range texts {
		if !strings.Contains(c.Shown, text) {
			o.T.Errorf("no %q in:\n%s", text, c.Shown)
		}
	}
}
