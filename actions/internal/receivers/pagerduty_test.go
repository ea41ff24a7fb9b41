package receivers_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/schemas"
)

func pagerdutySettings(url string) string {
	return fmt.Sprintf("type: pagerduty, url: %q, routingKey: %s", url, routingKey)
}

func TestPagerDutyConformance(t *testing.T) {
	t.Parallel()
	receivertest.Run(t, func(t *testing.T, _ clock.PassiveClock) receivertest.Service {
		f := newFakePagerDuty(t)
		return receivertest.Service{URL: f.url, Secrets: []string{routingKey}, Settings: pagerdutySettings, Items: f.items}
	})
}

type account struct {
	*receivertest.Rig
	*fakePagerDuty
	worker *receivertest.Worker
}

func startPagerDuty(t *testing.T, more string) account {
	t.Parallel()
	r, f := receivertest.New(t), newFakePagerDuty(t)
	return account{r, f, r.Start(fmt.Sprintf("receivers: {pager: {%s, %s}}", pagerdutySettings(f.url+"/v2/enqueue"), more))}
}

func (s account) deliver(incident *schemas.Incident) {
	s.Publish(incident)
	s.Delivered("pager", incident)
}

func TestPagerDutyWhatATriggerHolds(t *testing.T) {
	s := startPagerDuty(t, "priorities: {warning: error}, fields: {team: sre}")
	incident := s.Incident("a", 1)
	incident.Findings[0].Evidence = []string{"see https://evil.example or WWW.evil.example"}
	incident.Impact = schemas.Impact{Down: 1, Workloads: []schemas.Availability{{Kind: "Deployment", Namespace: "shop", Name: "web", Desired: 3}}}
	s.deliver(incident)
	e := s.triggers()[0]
	p := e.Payload
	got := fmt.Sprintln(p.Summary, p.Source, p.Severity, p.Component, p.Class, p.Details["team"], p.Details["incident"], e.Links, p.Timestamp.Equal(incident.Since))
	if want := "prod: Node node-a is not ready prod error Node node-a node-not-ready sre a [{https://runbooks.example/node Runbook}] true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if got := p.Details["impact"]; got != "1 workload down: Deployment shop/web (0 of 3 available)" {
		t.Errorf("the impact is %q", got)
	}
	if findings := p.Details["findings"]; !strings.Contains(findings, "https：//evil.example or WWW．evil.example") {
		t.Errorf("an address is live in %s", findings)
	}
}

func TestPagerDutyOnlyNewsPagesAfterAPersonResolves(t *testing.T) {
	s := startPagerDuty(t, "")
	incident := s.Incident("a", 1)
	s.deliver(incident)
	s.with(func() { s.alerts[0].open = false })
	incident.Findings[0].Evidence = []string{"fresh evidence"}
	if s.deliver(incident); len(s.items()) != 1 {
		t.Errorf("a small change paged again: %+v", s.items())
	}
	incident.Severity = schemas.SeverityCritical
	if s.deliver(incident); len(s.items()) != 2 {
		t.Errorf("getting worse did not page again: %+v", s.items())
	}
}

func TestPagerDutyEachReturnPagesAndTheThirdSaysThatItFlaps(t *testing.T) {
	s := startPagerDuty(t, "")
	for i := range 3 {
		incident := s.Incident("a", 0)
		incident.ID = fmt.Sprint("a", i)
		s.deliver(incident)
		s.Resolve(incident)
		s.Delivered("pager", incident)
	}
	triggers := s.triggers()
	if len(triggers) != 3 || strings.Contains(triggers[1].Payload.Summary, "Flapping") || !strings.Contains(triggers[2].Payload.Summary, "Flapping") ||
		!strings.Contains(triggers[2].Payload.Details["status"], "stuck 3 times") {
		t.Errorf("got %+v", triggers)
	}
}

func TestPagerDutyADigestTriggersOnlyWhenAnIncidentJoins(t *testing.T) {
	s := startPagerDuty(t, "storm: {limit: 1, window: 1h}")
	s.deliver(s.Incident("a", 0))
	var digest string
	reaches := func(title string, triggers int) {
		t.Helper()
		s.Until("pager", digest, title, func(d schemas.Delivery) bool {
			return d.State == schemas.DeliveryDone && strings.HasPrefix(d.Title, title)
		})
		if got := len(s.triggers()); got != triggers {
			t.Errorf("at %q there are %d triggers, want %d", title, got, triggers)
		}
	}
	b := s.Incident("b", 0)
	s.Publish(b)
	digest = s.Reaches("pager", "b", schemas.DeliveryHeld).Digest
	reaches("1 more", 2)
	s.Publish(s.Incident("c", 0))
	s.Reaches("pager", "c", schemas.DeliveryHeld)
	reaches("2 more", 3)
	s.Resolve(b)
	s.Reaches("pager", "b", schemas.DeliverySkipped)
	reaches("1 more", 3)
}

func TestPagerDutyADeletedIntegrationLosesNothing(t *testing.T) {
	s := startPagerDuty(t, "")
	s.with(func() { s.deleted = true })
	incident := s.Incident("a", 1)
	s.Publish(incident)
	for _, reason := range []string{s.Reaches("pager", "a", schemas.DeliveryBlocked).Reason, s.worker.Check(t.Context())[0].Problem} {
		if !strings.Contains(reason, "copy the Integration Key") {
			t.Errorf("got %q", reason)
		}
	}
	s.with(func() { s.deleted = false })
	if s.Delivered("pager", incident); len(s.items()) != 1 {
		t.Errorf("got %+v", s.items())
	}
}

func TestPagerDutyMistakesInSettings(t *testing.T) {
	t.Parallel()
	for settings, wanted := range map[string][]string{
		"":                           {"routingKey is required"},
		"routingKey: s3cr3t, url: x": {"routingKey is not 32", "url is not"},
		"priorities: {info: P1}":     {"priorities.info is not one of"},
		"priorities: {P1: info}":     {"priorities has a key"},
		"fields: {findings: x}":      {"fields.findings is written"},
		"fields: {a: " + strings.Repeat("x", 10_000) + "}": {"fields holds more"},
	} {
		receivertest.Refuses(t, "type: pagerduty, "+settings, wanted...)
	}
}
