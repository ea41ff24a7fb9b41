package console

import (
	"context"
	"slices"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/console/internal/page"
)

func (s *server) clusters() page.Read[[]page.Cluster] {
	return shared(s.reads, "clusters", func(ctx context.Context) ([]page.Cluster, error) {
		began := s.Clock.Now()
		heard, err := s.Bus.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		statuses, err := s.Bus.Statuses(ctx)
		if err != nil {
			return nil, err
		}
		rows, err := statuses.List(ctx, ">")
		reported := map[string]bus.ClusterStatus{}
		for _, row := range rows {
			reported[row.Value.Cluster] = row.Value
		}
		// An account that may not read the roster casts no doubt.
		roster, unknown := s.Bus.Roster(ctx)
		clusters := make([]page.Cluster, len(heard))
		for i, info := range heard {
			clusters[i] = page.Cluster{ClusterInfo: info, Status: reported[info.Name], Unjudged: unknown == nil && !holds(roster, info.Name), ReadAt: began}
		}
		return clusters, err
	})
}

// holds counts a cluster that is being handed from one worker to another.
func holds(roster []bus.Member, cluster string) bool {
	return slices.ContainsFunc(roster, func(worker bus.Member) bool {
		_, held := worker.Holds[cluster]
		return held || worker.Passed[cluster] != ""
	})
}

func only(clusters page.Read[[]page.Cluster], name string) page.Read[[]page.Cluster] {
	clusters.Value = slices.DeleteFunc(slices.Clone(clusters.Value), func(c page.Cluster) bool { return c.Name != name })
	return clusters
}
