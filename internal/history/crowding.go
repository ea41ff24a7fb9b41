package history

import (
	"context"
	"time"
)

const crowdingCheck = 5 * time.Minute

// crowding paces the bases that replace those which other clusters pushed out. Where the bases
// alone do not fit, each new one pushes out another, and every keeper would read its cluster without end.
type crowding struct {
	every  time.Duration
	warned bool
}

// crowded reports whether it is time to replace the chain's base. A base that is crowded at the first look doubles the wait.
func (c *chain) crowded(ctx context.Context, now time.Time) (bool, error) {
	firstLook := c.checked.Equal(c.began)
	c.checked = now
	crowded, err := c.writer.Crowded(ctx)
	switch {
	case err != nil:
	case !crowded:
		c.crowding.every = max(c.crowding.every/2, crowdingCheck)
	case firstLook:
		if c.crowding.every > crowdingCheck && !c.crowding.warned {
			c.crowding.warned = true
			c.Log.Warn("history is too small for all the clusters, so it has gaps; raise history.maxMiB")
		}
		// A chain ends at its age anyway, so this stops growing there.
		c.crowding.every *= 2
	}
	return crowded, err
}
