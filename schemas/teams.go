package schemas

import (
	"encoding/json"
	"slices"
)

// TeamsConfig says who owns what.
type TeamsConfig struct {
	// Keys are the labels or annotations that name a team: the workload's, then its namespace's.
	Keys []string `json:"keys" jsonschema:"minItems=1"`
	// Fallback is the team that owns nodes, cluster-wide causes, and whatever names no team or an unknown one.
	Fallback string `json:"fallback"`
	// Settings lists the teams by name, each with its `approvers` and with the values that receivers read as `{{ team.NAME }}`.
	Settings map[string]Team `json:"settings,omitempty"`
}

// Team is a team's `approvers`, and any other settings that receivers read.
type Team map[string]json.RawMessage

// JoinTeams gives the first teams, and then those of the others that are not among them. It changes neither list.
func JoinTeams(first, others []string) []string {
	joined := slices.Clip(first)
	for _, team := range others {
		if !slices.Contains(joined, team) {
			joined = append(joined, team)
		}
	}
	return joined
}

// Selector chooses objects. All that is given must hold.
type Selector struct {
	// Namespaces limits it to objects in one of these. A * stands for any characters.
	Namespaces []string `json:"namespaces,omitempty"`
	// Labels limits it to objects whose workload, or else whose namespace, has each of these labels.
	Labels map[string]string `json:"labels,omitempty"`
	// Teams limits it to what one of these teams owns.
	Teams []string `json:"teams,omitempty"`
}

// All reports whether it leaves nothing out.
func (s Selector) All() bool { return len(s.Namespaces)+len(s.Labels)+len(s.Teams) == 0 }
