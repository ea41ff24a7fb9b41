package remediator

import (
	"context"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// checkJudged refuses while the cluster's rule worker is dead, hung or behind, since nothing then ends a finding.
// Its status names the last heartbeat that it has acted on. One that cannot be read vouches for nothing.
func (r *remediator) checkJudged(ctx context.Context) error {
	status, err := r.statuses.Get(ctx, bus.Token(r.Name))
	if status.Revision == 0 {
		return err
	}
	if err != nil || r.Clock.Since(status.Value.Judged).Abs() > freshFor {
		return schemas.RefusedStaleData.Because("no rule worker has judged this cluster in the last %s, so the findings may be out of date", freshFor)
	}
	return nil
}
