package schemas

import "time"

// Preflight is the result of `unstick preflight`: what a drain would meet.
type Preflight struct {
	// At is the moment that was judged.
	At time.Time `json:"at"`
	// Clock says where At came from: flag, dump or now.
	Clock   string       `json:"clock,omitempty" jsonschema:"enum=flag,enum=dump,enum=now"`
	Verdict DrainVerdict `json:"verdict" jsonschema:"enum=clear,enum=blocked,enum=unknown"`
	// Nodes are those that were judged. Together says that they are drained at once, and not each in turn.
	Nodes    []string `json:"nodes"`
	Together bool     `json:"together"`
	// BlockedNodes are those with an obstacle that blocks, or that needs a flag.
	BlockedNodes []string `json:"blockedNodes"`
	// Obstacles has those that block first.
	Obstacles []Obstacle `json:"obstacles"`
	// Flags are those without which `kubectl drain` would refuse to begin.
	Flags []string `json:"flags"`
	// Unseen says what could hide an obstacle. With any, the verdict is never clear.
	Unseen []string `json:"unseen"`
	// Warnings are those of `check`, and what else does not change the verdict.
	Warnings []string `json:"warnings"`
}

// DrainVerdict says whether anything would block a drain.
type DrainVerdict string

// The verdicts of a preflight.
const (
	DrainClear   DrainVerdict = "clear"
	DrainBlocked DrainVerdict = "blocked"
	// DrainUnknown means that nothing in view would block, but that too little was in view.
	DrainUnknown DrainVerdict = "unknown"
)

// Obstacle is one thing in the way of a drain, with all the pods that it concerns.
type Obstacle struct {
	Effect DrainEffect    `json:"effect" jsonschema:"enum=blocks,enum=slows,enum=needs-flag,enum=note"`
	Reason ObstacleReason `json:"reason"`
	// Object is what needs the cure: a budget, a workload, a node, or a pod that has no owner.
	Object ObjectRef `json:"object"`
	// Rule names the finding behind it, if there is one.
	Rule     string   `json:"rule,omitempty"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Advice   string   `json:"advice"`
	// Owners are the top-level owners of the pods.
	Owners []ObjectRef  `json:"owners"`
	Nodes  []string     `json:"nodes"`
	Pods   []DrainedPod `json:"pods"`
}

// DrainedPod is a pod that a drain must move.
type DrainedPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node"`
	// Refused says that the eviction API would refuse it now.
	Refused bool `json:"refused,omitempty"`
}

// DrainEffect is what an obstacle does to a drain.
type DrainEffect string

// The effects, from the worst.
const (
	// EffectBlocks lasts until someone acts.
	EffectBlocks DrainEffect = "blocks"
	// EffectSlows passes by itself.
	EffectSlows DrainEffect = "slows"
	// EffectNeedsFlag loses something, so `kubectl drain` refuses to begin without consent.
	EffectNeedsFlag DrainEffect = "needs-flag"
	// EffectNote does not hold up a drain, but is worth knowing before one.
	EffectNote DrainEffect = "note"
)

// ObstacleReason is the sort of an obstacle.
type ObstacleReason string

// The sorts of obstacle.
const (
	ObstacleBudgetNeverAllows ObstacleReason = "budget-never-allows"
	ObstacleBudgetsOverlap    ObstacleReason = "budgets-overlap"
	ObstacleBudgetFailed      ObstacleReason = "budget-failed"
	ObstacleBudgetStale       ObstacleReason = "budget-stale"
	ObstacleBudgetShort       ObstacleReason = "budget-short"
	ObstacleBudgetPaces       ObstacleReason = "budget-paces"
	ObstaclePodTerminating    ObstacleReason = "pod-terminating"
	ObstaclePodStuck          ObstacleReason = "pod-stuck"
	ObstacleNodeStuck         ObstacleReason = "node-stuck"
	ObstacleDoNotDisrupt      ObstacleReason = "do-not-disrupt"
	ObstacleLongGrace         ObstacleReason = "long-grace"
	ObstacleNoController      ObstacleReason = "no-controller"
	ObstacleEmptyDir          ObstacleReason = "empty-dir"
	ObstacleHostPath          ObstacleReason = "host-path"
	ObstacleNoNode            ObstacleReason = "no-node"
)
