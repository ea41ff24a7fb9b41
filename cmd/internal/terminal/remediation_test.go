package terminal

import (
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

func TestAnUndoShowsWhereItGoes(t *testing.T) {
	target := schemas.Target{Object: schemas.ObjectRef{Kind: "Deployment", Name: "web"}, Rollback: &schemas.Rollback{Revision: 4, Differences: []string{"image of app from b to a"}}}
	proposal := schemas.Proposal{State: schemas.ProposalOpen, Terms: schemas.Terms{Action: "rollout-undo", Targets: []schemas.Target{target}}}
	var out strings.Builder
	New(&out).Proposals([]schemas.Proposal{proposal}, time.Time{})
	New(&out).Proposal(proposal)
	for _, want := range []string{"to revision 4; ", "Deployment web goes back to revision 4: image of app from b to a"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
