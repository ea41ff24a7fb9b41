package delivery

import (
	"testing"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/schemas"
)

var threeTeams = ownership.Teams{Fallback: "ops", Names: []string{"ops", "pay", "shop"}}

func TestCopiesWithOneDestinationCarryOnFromTheirOwnTeams(t *testing.T) {
	var all []*Dispatcher
	renamed := map[string]state.Standing{}
	for _, team := range threeTeams.Names {
		all = append(all, &Dispatcher{Name: "new/" + team, Teams: []string{team}, Owners: threeTeams, Destination: "github:repo"})
		renamed["old/"+team] = state.Standing{Name: "old/" + team, Destination: "github:repo"}
	}
	whole := map[string]state.Standing{"new": {Name: "new", Destination: "github:repo"}}
	for _, l := range all {
		l.All = all
		if former, _ := l.Former(renamed); former.Name != "old/"+l.Teams[0] {
			t.Errorf("%s carries on from %q", l.Name, former.Name)
		}
		if _, takes := l.Former(whole); takes != (l.Name == "new/ops") {
			t.Errorf("%s takes over from the receiver that served all: %v", l.Name, takes)
		}
	}
}

func TestATeamThatMovesTakesOnlyItsOwnIncidentsAlong(t *testing.T) {
	l := &Dispatcher{Name: "chat/pay", Type: receiver.Type{Converses: true}, Teams: []string{"pay"}, Owners: threeTeams, Destination: "slack:new"}
	for team, taken := range map[string]bool{"pay": true, "shop": false} {
		f, r := &facts{incident: schemas.Incident{Teams: []string{team}}}, &state.Record{}
		r.Heard, r.Destination = true, "slack:shared"
		l.repoint(r)
		if l.keepToTeams(f, r); wanted(f, r).send != taken || (len(r.Abandoned) == 0) != taken {
			t.Errorf("an incident of %s: %+v", team, r)
		}
	}
}
