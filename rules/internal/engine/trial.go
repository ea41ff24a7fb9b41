package engine

import (
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Attempt is what one rule makes of one object.
type Attempt struct {
	// Finding is set if the rule holds, however briefly. It opens at Due.
	Finding *schemas.Finding
	Due     time.Time
	// Troubles say why there is no answer, or why parts of the finding are missing.
	Troubles []string
	Cost     uint64
}

// Try evaluates a rule that need not be among the engine's, as of the last Advance, and keeps nothing.
// Unlike Advance, it lets the caller stop between objects.
func (e *Engine) Try(rule *ruleset.Rule, object *mirror.Object) (attempt Attempt) {
	rule = e.scoped(e.loaded.Variant(rule, object.Kind), object)
	result := e.judge(rule, object, thorough)
	failed := result.failure
	if result.holds {
		t := e.time(&watch{rule: rule, object: object}, result)
		described, lacking := e.describe(rule, object, t, result.absent)
		attempt.Finding, attempt.Due, failed = &described.report, t.due, chain(lacking)
	}
	for ; failed != nil; failed = failed.next {
		attempt.Troubles = append(attempt.Troubles, failed.String())
	}
	attempt.Cost = e.scope.Cost
	return attempt
}
