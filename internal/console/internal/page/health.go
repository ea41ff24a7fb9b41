package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/metrics/reading"
	"github.com/unstick-dev/unstick/schemas"
)

// silentAfter is when a rule worker stops trusting a collector.
const silentAfter = 4 * bus.HeartbeatEvery

// Cluster is what its collector and its rule worker last said.
type Cluster struct {
	schemas.ClusterInfo
	Status bus.ClusterStatus
	// Unjudged means that no rule worker holds it.
	Unjudged bool
}

// Trouble says why the cluster's incidents cannot be relied on, or gives "".
func (c Cluster) Trouble(now time.Time) string {
	switch {
	case now.Sub(c.HeardAt) > silentAfter:
		return "collector silent"
	case c.Unjudged:
		return "no rule worker"
	case len(c.Kinds) == 0 || slices.ContainsFunc(c.Kinds, func(kind schemas.KindView) bool { return kind.State == schemas.KindStale }):
		return "out of date"
	case slices.ContainsFunc(c.Kinds, func(kind schemas.KindView) bool { return kind.Kind == "Pod" && kind.State == schemas.KindForbidden }):
		return "cannot see pods"
	}
	return ""
}

// Doubts names the clusters that cannot be relied on, in one notice at most.
func Doubts(clusters Read[[]Cluster], now time.Time) []Notice {
	if clusters.Failed {
		return []Notice{{Text: "The clusters' health cannot be read from NATS now."}}
	}
	var troubled []string
	for _, c := range clusters.Value {
		if trouble := c.Trouble(now); trouble != "" {
			troubled = append(troubled, c.Name+" ("+trouble+")")
		}
	}
	if len(troubled) == 0 {
		return nil
	}
	return []Notice{{Text: "Incidents may be missing or out of date in " + some(troubled, 3) + ".", Path: "/health"}}
}

func (c Cluster) notes() []string {
	notes := slices.Clone(c.Status.Warnings)
	for _, kind := range c.Kinds {
		if kind.State == schemas.KindStale || kind.State == schemas.KindForbidden {
			notes = append(notes, kind.Kind+": "+cmp.Or(kind.Reason, string(kind.State)))
		}
	}
	return notes
}

func (c Cluster) open() (n int) {
	for _, incidents := range c.Status.Incidents {
		n += incidents
	}
	return n
}

// ClusterNames keeps the clusters' order.
func ClusterNames(clusters []Cluster) (names []string) {
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return names
}

func objectsOf(clusters []Cluster) (n int) {
	for _, c := range clusters {
		n += c.Status.Objects
	}
	return n
}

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
	return slices.SortedStableFunc(slices.Values(h.Clusters.Value), func(a, b Cluster) int { return cmp.Compare(b.Trouble(h.Now), a.Trouble(h.Now)) })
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
