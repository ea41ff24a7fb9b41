package assistant

import (
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

type preflightData struct {
	At           string     `json:"at"`
	AllNodes     int        `json:"allNodes" jsonschema:"how many nodes were judged"`
	BlockedNodes []string   `json:"blockedNodes,omitempty"`
	Obstacles    []obstacle `json:"obstacles,omitempty" jsonschema:"those that block first"`
	AllObstacles int        `json:"allObstacles" jsonschema:"how many there are, listed or not"`
	Flags        []string   `json:"flags,omitempty" jsonschema:"those without which kubectl drain would refuse to begin"`
	Unseen       []string   `json:"unseen,omitempty" jsonschema:"what could hide an obstacle"`
}

type obstacle struct {
	Effect   string   `json:"effect" jsonschema:"blocks lasts until someone acts, needs-flag until they accept a loss, and slows passes by itself"`
	Summary  string   `json:"summary"`
	Owners   []string `json:"owners,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	Advice   string   `json:"advice,omitempty"`
}

func surveyed(found schemas.Preflight) result[preflightData] {
	data := preflightData{
		At: found.At.Format(time.RFC3339), AllNodes: len(found.Nodes), BlockedNodes: lines(found.BlockedNodes, maxListed, line),
		AllObstacles: len(found.Obstacles), Flags: found.Flags, Unseen: lines(found.Unseen, maxListed, line),
	}
	for _, o := range found.Obstacles[:min(len(found.Obstacles), maxIncidents)] {
		data.Obstacles = append(data.Obstacles, obstacle{
			Effect: string(o.Effect), Summary: line(o.Summary), Owners: lines(o.Owners, maxListed, schemas.ObjectRef.String),
			Evidence: lines(o.Evidence, maxEvidence, line), Advice: text.Clip(o.Advice, maxAdvice),
		})
	}
	return result[preflightData]{string(found.Verdict), notice, data}
}
