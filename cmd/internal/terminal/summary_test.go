package terminal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

func crashing(n int) schemas.Incident {
	name := fmt.Sprint("app-", n)
	return schemas.Incident{
		Severity: schemas.SeverityWarning, Title: "Pod " + name + " crashes", Total: 1,
		Findings: []schemas.Finding{{Rule: "pod-crash-loop", Object: schemas.ObjectRef{Kind: "Pod", Name: name}, Evidence: slices.Repeat([]string{"It said no"}, 20)}},
		// Two incidents share each workload.
		Impact: schemas.Impact{Down: 1, Workloads: []schemas.Availability{{Kind: "Deployment", Namespace: "shop", Name: fmt.Sprint("web\x1b[2J", n/2), Desired: 3}}},
	}
}

func printed(write func(*Printer, schemas.Report), report schemas.Report) string {
	var out strings.Builder
	write(New(&out), report)
	return out.String()
}

func TestAShortReportIsPrintedWhole(t *testing.T) {
	var report schemas.Report
	for n := range 12 {
		report.Incidents = append(report.Incidents, crashing(n))
	}
	got := printed((*Printer).Summary, report)
	if whole := printed((*Printer).Report, report); got != whole {
		t.Errorf("got:\n%s\nwant:\n%s", got, whole)
	}
	if !regexp.MustCompile(`Impact: 1 workload down: Deployment shop/web.* \(0 of 3 available\)`).MatchString(got) || strings.Contains(got, "\x1b") {
		t.Errorf("the impact is missing, or is not inert:\n%q", got)
	}
}

func TestALongReportIsSummarised(t *testing.T) {
	var many, deep, pending schemas.Report
	deep.Incidents = []schemas.Incident{crashing(0)}
	huge := &deep.Incidents[0]
	for n := range 1000 {
		many.Incidents = append(many.Incidents, crashing(n))
		f := crashing(n).Findings[0]
		f.Rule, f.Cause = fmt.Sprint("rule-", n), &schemas.Cause{Rule: "pod-crash-loop", Object: huge.Findings[0].Object}
		huge.Findings, huge.Total = append(huge.Findings, f), huge.Total+1
		pending.Pending = append(pending.Pending, schemas.Pending{Finding: f, FiresAt: time.Unix(0, 0)})
	}
	many.Incidents = append(many.Incidents, schemas.Incident{Severity: schemas.SeverityInfo, Title: "A rare one", Total: 1, Findings: []schemas.Finding{{Rule: "rare"}}})
	for _, c := range []struct {
		report schemas.Report
		wants  []string
	}{
		{many, []string{"Pod app-4 crashes", "worst 5 of 1001 incidents", `warning +pod-crash-loop +1000 +1000 +500 `, `info +rare +1 +1 +0 +A rare one`, "1001 incidents with 1001 findings"}},
		{deep, []string{"rule-6 on", "993 more findings in this incident", "1 incident with 1001 findings"}},
		{pending, []string{"rule-4 on", "995 more rules", "1000 findings pending"}},
	} {
		got := printed((*Printer).Summary, c.report)
		if lines := strings.Count(got, "\n"); lines > 100 {
			t.Fatalf("the summary has %d lines", lines)
		}
		for _, want := range append(c.wants, "add --all") {
			if !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%q is not in:\n%s", want, got)
			}
		}
	}
}

func TestTheListOfIncidentsHasTheImpactOfOpenOnes(t *testing.T) {
	open, ended := crashing(0), crashing(1)
	open.Impact.Short, ended.Reason = 4, schemas.ResolvedRecovered
	var out strings.Builder
	New(&out).RoutedIncidents([]schemas.RoutedIncident{{Incident: open}, {Incident: ended}}, time.Time{})
	if !regexp.MustCompile(`IMPACT.*\n.* down=1,short=4 +Pod app-0.*\n.* - +Pod app-1`).MatchString(out.String()) {
		t.Error(out.String())
	}
}
