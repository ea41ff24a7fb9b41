package terminal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/schemas"
)

func TestALongPreflightIsCutShortAndKeepsTheRareObstacle(t *testing.T) {
	result := schemas.Preflight{Verdict: schemas.DrainBlocked}
	for i := range 500 {
		node := fmt.Sprint("node-", i)
		result.Nodes, result.BlockedNodes = append(result.Nodes, node), append(result.BlockedNodes, node)
		result.Obstacles = append(result.Obstacles, schemas.Obstacle{
			Effect: schemas.EffectBlocks, Reason: schemas.ObstacleNoNode, Summary: "common \x1b[2J", Pods: make([]schemas.DrainedPod, 50),
		})
	}
	result.Obstacles = append(result.Obstacles, schemas.Obstacle{Effect: schemas.EffectBlocks, Reason: schemas.ObstacleBudgetsOverlap, Summary: "rare"})
	var brief, whole strings.Builder
	terminal.New(&brief).Preflight(result, false)
	if out := brief.String(); len(out) > 2000 || !strings.Contains(out, "rare") || !strings.Contains(out, "500 of no-node") || strings.Contains(out, "\x1b") {
		t.Errorf("got %s", out)
	}
	if terminal.New(&whole).Preflight(result, true); strings.Count(whole.String(), "common") != 500 {
		t.Error("--all leaves some out")
	}
}
