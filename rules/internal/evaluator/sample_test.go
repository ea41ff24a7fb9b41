package evaluator

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/schemas"
)

func TestALargeIncidentKeepsItsRootEveryRuleAndTheirCauses(t *testing.T) {
	for _, evidence := range []string{"short", strings.Repeat("<", 40_000)} {
		var whole schemas.Incident
		add := func(rule string, cause int) {
			finding := schemas.Finding{Rule: rule, Object: schemas.ObjectRef{Name: strconv.Itoa(len(whole.Findings))}, Evidence: []string{evidence}}
			if cause >= 0 {
				finding.Cause = &schemas.Cause{Rule: whole.Findings[cause].Rule, Object: whole.Findings[cause].Object}
			}
			whole.Findings = append(whole.Findings, finding)
		}
		add("node", -1)
		for range 1000 {
			add("pod", 0)
		}
		add("rollout", 1000)

		got, data, err := bounded(whole)
		if err != nil || len(data) > maxBytes || len(got.Findings) > maxFindings || got.Findings[0].Rule != "node" {
			t.Fatalf("%d findings in %d bytes, %v", len(got.Findings), len(data), err)
		}
		if last := got.Findings[len(got.Findings)-1]; evidence == "short" && (last.Rule != "rollout" || got.Findings[maxFindings-2].Object != last.Cause.Object) {
			t.Errorf("the sample ends with %+v", last)
		}
	}
}

func TestASampleShowsThatCausesDiffer(t *testing.T) {
	var whole schemas.Incident
	for n := range 1000 {
		whole.Findings = append(whole.Findings, schemas.Finding{Rule: "pull", Object: schemas.ObjectRef{Namespace: "staging", Name: strconv.Itoa(n)}})
	}
	whole.Findings[900].Object.Namespace, whole.Findings[950].State = "prod", schemas.FindingWaiting
	got := sample(whole.Findings, maxFindings)
	if last := got[len(got)-2:]; len(got) != maxFindings || last[0].Object.Namespace != "prod" || last[1].State == "" {
		t.Errorf("%d findings, which end with %+v", len(got), last)
	}
}

func TestASampleKeepsTheOneWarningAmongManyOwners(t *testing.T) {
	var findings []schemas.Finding
	for n := range 1000 {
		findings = append(findings, schemas.Finding{Rule: "lost", Object: schemas.ObjectRef{Name: strconv.Itoa(n)}, Advice: "Delete " + strconv.Itoa(n)})
	}
	findings[900].Advice = "Two copies may write the same data."
	if got := sample(findings, maxFindings); got[len(got)-1].Advice != findings[900].Advice {
		t.Errorf("the sample ends with %+v", got[len(got)-1])
	}
}

func TestWhatAnEventHasNoRoomForIsCounted(t *testing.T) {
	whole := schemas.Incident{
		Findings: []schemas.Finding{{}}, WorkloadsOmitted: 50, Workloads: slices.Repeat([]schemas.Scope{{Name: strings.Repeat("x", 4000)}}, 250),
		Impact: schemas.Impact{Down: 300, Workloads: make([]schemas.Availability, 250)},
	}
	got, _, err := bounded(whole)
	if err != nil || len(got.Workloads) != 125 || got.WorkloadsOmitted != 175 || got.Impact.Down != 300 {
		t.Errorf("%d workloads, %d omitted and %d down: %v", len(got.Workloads), got.WorkloadsOmitted, got.Impact.Down, err)
	}
}
