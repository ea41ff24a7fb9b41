package console

import (
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

func TestAnEndedIncidentIsToldAndFoundByItsRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, bustest.New(t), stages{})
	worst, began := lostNode("prod", "1", "n1", 3), noon.Add(-time.Hour)
	pod := schemas.Finding{
		Rule: "pod-unschedulable", Severity: schemas.SeverityWarning, Since: noon.Add(-5 * time.Minute), Summary: "Pod web-b cannot be scheduled",
		Object: schemas.ObjectRef{Kind: "Pod", Name: "web-b"}, State: schemas.FindingWaiting, WaitsFor: &schemas.Cause{Rule: "pod-not-started", Object: schemas.ObjectRef{Kind: "Pod", Name: "web-c"}},
	}
	last := schemas.Incident{
		ID: "1", Cluster: "prod", Title: pod.Summary, Severity: pod.Severity, Since: pod.Since, Findings: []schemas.Finding{pod}, Total: 1, Revision: 40,
		Record: &schemas.Record{
			Title: worst.Title, Root: worst.Findings[0], PeakSeverity: schemas.SeverityCritical, PeakTotal: 4, BeganAt: began, Rules: []string{"node-not-ready", pod.Rule},
			Namespaces: []schemas.Scope{{Kind: "Namespace", Name: "tills"}}, Workloads: []schemas.Scope{{Kind: "Deployment", Namespace: "tills", Name: "checkout"}},
			Steps: []schemas.Step{
				{At: began, Kind: schemas.StepStuck, Rule: "node-not-ready", Object: worst.Findings[0].Object},
				{At: began.Add(time.Minute), Kind: schemas.StepMerged, Incident: "abc123", Title: "An earlier story"},
			},
		},
	}
	s.publish(last, noon)
	s.shows("/incidents/prod/1", "no longer seen, but pod-not-started may follow on Pod web-c")

	last = resolved(last, noon)
	last.Record.ClearedAt = noon.Add(-49 * time.Minute)
	s.publish(last, noon)
	for _, query := range []string{"q=n1", "q=Checkout", "q=abc123", "namespace=tills", "rule=node-not-ready", "severity=critical"} {
		s.shows("/?state=resolved&"+query, worst.Title)
	}
	_, body := s.get("/incidents/prod/1")
	for _, want := range []string{"<h1>" + worst.Title, "Was critical, and stuck for 11m", "Deployment tills/checkout", "Node n1 got stuck", "Incident abc123 was merged into it"} {
		if !strings.Contains(body, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestTheImpactIsShownOnlyWhileTheIncidentIsOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, bustest.New(t), stages{})
	older, outage := lostNode("prod", "1", "n1", 3), lostNode("prod", "2", "n2", 3)
	outage.Impact = schemas.Impact{Down: 1, Short: 2, Workloads: []schemas.Availability{{Kind: "Deployment", Namespace: "tills", Name: "<b>cart", Desired: 3}}}
	s.publish(older, noon)
	s.publish(outage, noon)
	s.shows("/", "1 workload down, 2 short")
	if _, list := s.get("/"); strings.Index(list, outage.Title) > strings.Index(list, older.Title) {
		t.Error("the incident with a workload down is not listed first")
	}
	for _, want := range []string{"tills/&lt;b&gt;cart", "0 of 3 available", "the worst 1 of 3"} {
		s.shows("/incidents/prod/2", want)
	}

	s.publish(resolved(outage, noon), noon)
	s.shows("/?state=resolved", outage.Title)
	s.shows("/incidents/prod/2", "Ended ")
	for _, path := range []string{"/?state=resolved", "/incidents/prod/2"} {
		if _, body := s.get(path); strings.Contains(body, "workload down") || strings.Contains(body, "0 of 3") {
			t.Errorf("%s shows old numbers", path)
		}
	}
}
