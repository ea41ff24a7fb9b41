package delivery

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/schemas"
)

func TestWhatIsKeptOfAnIncidentIsSmallAndStillTellsItsWorst(t *testing.T) {
	began, long := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), strings.Repeat("x", 5000)
	scopes := slices.Repeat([]schemas.Scope{{Kind: "Namespace", Name: "shop"}}, 100)
	last := rootOnly(schemas.Incident{
		Title: "a pod", Severity: schemas.SeverityWarning, Since: began.Add(time.Hour),
		Findings: []schemas.Finding{{Rule: "pod", Advice: long, State: schemas.FindingUnknown}},
		Record: &schemas.Record{
			Title: "a node", Root: schemas.Finding{Rule: "node", Advice: long, Evidence: []string{long}}, PeakSeverity: schemas.SeverityCritical, BeganAt: began,
			Rules: slices.Repeat([]string{"rule"}, 100), Namespaces: scopes, Workloads: scopes, Steps: slices.Repeat([]schemas.Step{{Title: long}}, 100),
		},
	})
	if data, err := json.Marshal(last); err != nil || len(data) > 1500 {
		t.Errorf("it takes %d bytes: %v", len(data), err)
	}

	var digest schemas.Incident
	summarise(&digest, []schemas.Incident{*last})
	if line := (&receiver.Delivery{Incident: digest, Digest: true}).View().Sections[0].Brief(); line != "a pod (cannot be judged now)" || !digest.Since.Equal(began) {
		t.Errorf("a digest lists %q since %s", line, digest.Since)
	}

	view := (&receiver.Delivery{Incident: forgotten(&state.Record{Last: last}, began.Add(2*time.Hour)).Incident}).View()
	if view.Title != "a node" || view.Severity != schemas.SeverityCritical || view.Age != "2h" || !strings.Contains(view.Touched, "shop") {
		t.Errorf("its ending reads %+v", view)
	}
}

func TestADigestChangesOnlyWithWhatItSays(t *testing.T) {
	content := func(waitsFor string, onReport bool) string {
		var digest schemas.Incident
		summarise(&digest, []schemas.Incident{{Findings: []schemas.Finding{{WaitsFor: &schemas.Cause{Rule: waitsFor}, OnReport: onReport}}}})
		return contentOf(digest)
	}
	if first := content("a", false); first != content("a", true) || first == content("b", false) {
		t.Error("its content does not follow its words")
	}
}

func TestADigestChangesWithWhatItOnlyCounts(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	content := func(unlisted string, began time.Time) string {
		members := slices.Repeat([]schemas.Incident{{Since: now, Findings: []schemas.Finding{{Rule: "a"}}}}, maxListed)
		var digest schemas.Incident
		summarise(&digest, append(members, schemas.Incident{Since: began, Findings: []schemas.Finding{{Rule: unlisted}}}))
		return contentOf(digest)
	}
	if first := content("a", now); first == content("b", now) || first == content("a", now.Add(-time.Hour)) {
		t.Error("its counts or its beginning can change with no update")
	}
}
