package receivers_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	testclock "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/receivers/slack"
	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/internal/testkit/slackfake"
	"github.com/unstick-dev/unstick/schemas"
)

func TestSlackPreviewIsTheCard(t *testing.T) {
	t.Parallel()
	incident := (&receivertest.Rig{Clock: testclock.NewFakeClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}).Incident("a", 170)
	d := &receiver.Delivery{Incident: *incident, Now: incident.OpenedAt, Links: []schemas.Link{{Label: "OPS-7", URL: "https://jira.example/OPS-7"}}}
	const want = `🟠 Node node-a is not ready
Warning in prod
Stuck since 2026-03-01 11:40 UTC (20m ago)
Tickets: OPS-7 (https://jira.example/OPS-7)

Affects: Node node-a
> Kubelet stopped posting node status.
Advice: Find out whether the machine is running.
Rule: node-not-ready, runbook (https://runbooks.example/node)

As a result: Pod web-0 cannot finish (and 169 more like it)
Affects: Pod shop/web-0, Pod shop/web-1, Pod shop/web-2, Pod shop/web-3, Pod shop/web-4 and 165 more
Remedy: force-delete-pod. Its containers may still be running.
    kubectl delete pod web-0 -n shop --force --grace-period=0
Rule: pod-terminating-node-lost

Incident a`
	if got := slack.Type().Preview(d); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSlackShowsASharedCauseAndItsImpact(t *testing.T) {
	t.Parallel()
	incident := (&receivertest.Rig{Clock: testclock.NewFakeClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}).Incident("a", 0)
	receivertest.InLostZone(incident)
	incident.Impact = schemas.Impact{Down: 400, Workloads: []schemas.Availability{{Kind: "Deployment", Namespace: "shop", Name: "web", Desired: 5}}}
	const want = `🟠 Zone west has stopped reporting
Warning in prod
Stuck since 2026-03-01 11:40 UTC (20m ago)
Impact: 400 workloads down: Deployment shop/web (0 of 5 available) and 399 more

Rule: zone-lost

As a result: Node node-a is not ready (and 299 more like it)
Affects: Node node-a and 299 more
`
	if got := slack.Type().Preview(&receiver.Delivery{Incident: *incident, Now: incident.OpenedAt}); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// FuzzSlackAnyTextMakesACardThatSlackTakes leaves the limits to the fake.
func FuzzSlackAnyTextMakesACardThatSlackTakes(f *testing.F) {
	for _, seed := range []string{"", " ", "<", "&", "😀", "\xff", "<!here> <@U1> &lt;!here&gt; https://evil.example "} {
		f.Add(seed, uint16(1), false)
		f.Add(seed, uint16(900), false)
		f.Add(seed, uint16(900), true)
	}
	f.Fuzz(func(t *testing.T, word string, times uint16, digest bool) {
		now := testclock.NewFakeClock(time.Now())
		fake := slackfake.New(t, now)
		file, err := receivertest.Load(t, "receivers: {ops: {"+slackSettings(fake.URL, slackfake.ChannelID)+"}}")
		if err != nil {
			t.Fatal(err)
		}
		text, incident := strings.Repeat(word, int(times%1000)), (&receivertest.Rig{Clock: now}).Incident("a", 30)
		incident.Title, incident.Cluster = text, text
		for i := range incident.Findings {
			f := &incident.Findings[i]
			f.Object.Name, f.Summary, f.Advice, f.Evidence, f.Runbook = text, text, text, []string{text, text}, ""
			f.Remediations = []schemas.Suggestion{{Action: text, Risk: text, Command: text}}
		}
		d := &receiver.Delivery{Incident: *incident, Now: now.Now(), Digest: digest, Journal: &receiver.Journal{}, Store: func() error { return nil }}
		receiver := slack.Type().New(receiver.NewSetup(file, file.Copies("ops")[0], receiver.Pacing{}, now, slog.New(slog.DiscardHandler)))
		if err := receiver.Deliver(t.Context(), d); err != nil {
			t.Fatal(err)
		}
		if live := fake.Messages("")[0].Live; strings.ContainsAny(live, "<>") || strings.Contains(live, "://") {
			t.Errorf("markup is live in %q", live)
		}
	})
}
