package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/metrics/reading"
	"github.com/unstick-dev/unstick/schemas"
)

// Health is how the pipeline fares.
type Health struct {
	Frame
	// NATS describes the server, or says what is wrong with it.
	NATS     Read[string]
	Roles    []Role
	Clusters Read[[]Cluster]
	Queues   Read[[]reading.Queue]
	Pauses   Read[[]schemas.Pause]
	Storage  Read[[]bus.StreamUsage]
	// Number is that of the page of clusters.
	Number int
}

// Role is one of this process's.
type Role struct {
	Name  string
	Ready bool
}

// troubledFirst keeps the order among equals.
func (h Health) troubledFirst() []Cluster {
	return slices.SortedStableFunc(slices.Values(h.Clusters.Value), func(a, b Cluster) int { return cmp.Compare(b.Trouble(), a.Trouble()) })
}

// fullest gives the few streams that are nearest to their bounds.
func (h Health) fullest() []bus.StreamUsage {
	sorted := slices.SortedFunc(slices.Values(h.Storage.Value), func(a, b bus.StreamUsage) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(a.Stream, b.Stream))
	})
	return sorted[:min(len(sorted), 4)]
}

func share(usage bus.StreamUsage) float64 { return float64(usage.Bytes) / float64(max(usage.Bound, 1)) }

func storageState(usage bus.StreamUsage) (tone, label string) {
	if share(usage) > 0.8 {
		return "critical", "nearly full"
	}
	return "good", "has room"
}

// lateAfter is how long due work may wait before its queue counts as behind.
const lateAfter = time.Minute

func (h Health) queueState(q reading.Queue) (tone, label string) {
	switch {
	case q.Failing[schemas.DeliveryBlocked] > 0:
		return "critical", "blocked"
	case q.Failing[schemas.DeliveryDead] > 0:
		return "critical", "dead letters"
	case q.Failing[schemas.DeliveryRetrying] > 0:
		return "warning", "retrying"
	case !q.Oldest.IsZero() && h.Now.Sub(q.Oldest) > lateAfter:
		return "warning", "behind"
	}
	return "good", "keeping up"
}

func failing(q reading.Queue) (n int) {
	for _, deliveries := range q.Failing {
		n += deliveries
	}
	return n
}
