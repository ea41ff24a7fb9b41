package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// Cluster is what its collector and its rule worker last said.
type Cluster struct {
	schemas.ClusterInfo
	Status bus.ClusterStatus
	// Unjudged means that no rule worker holds it.
	Unjudged bool
	// ReadAt is when this was read. An answer is shared for a while, and its collector is no more silent for that.
	ReadAt time.Time
}

// lagging is true of a worker that hangs, or has yet to read the cluster. Its lease says nothing of that.
func (c Cluster) lagging() bool { return c.HeardAt.Sub(c.Status.Judged) > bus.SilentAfter }

// Neglected reports whether no rule worker keeps up with it.
func (c Cluster) Neglected() bool { return c.Unjudged || c.lagging() }

// Trouble says why the cluster's incidents cannot be relied on, or gives "".
func (c Cluster) Trouble() string {
	switch {
	case c.ReadAt.Sub(c.HeardAt) > bus.SilentAfter:
		return "collector silent"
	case c.Unjudged:
		return "no rule worker"
	case c.lagging():
		return "rule worker behind"
	case len(c.Kinds) == 0 || slices.ContainsFunc(c.Kinds, func(kind schemas.KindView) bool { return kind.State == schemas.KindStale }):
		return "out of date"
	case slices.ContainsFunc(c.Kinds, func(kind schemas.KindView) bool { return kind.Kind == "Pod" && kind.State == schemas.KindForbidden }):
		return "cannot see pods"
	}
	return ""
}

// Doubts names the clusters that cannot be relied on, in one notice at most.
func Doubts(clusters Read[[]Cluster]) []Notice {
	if clusters.Failed {
		return []Notice{{Text: "The clusters' health cannot be read from NATS now."}}
	}
	var troubled []string
	for _, c := range clusters.Value {
		if trouble := c.Trouble(); trouble != "" {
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
