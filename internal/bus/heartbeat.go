package bus

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/unstick-dev/unstick/schemas"
)

// heartbeatReader believes a heartbeat only on its own cluster's subject, which is all that a collector's account may write.
func heartbeatReader(each func(schemas.ClusterInfo)) Reader {
	return Reader{Stream: ObjectStream, Filter: "unstick.object.*.synced", Each: func(stored Stored) error {
		var heartbeat struct {
			Type   string       `json:"type"`
			Source string       `json:"source"`
			Time   time.Time    `json:"time"`
			Data   schemas.View `json:"data"`
		}
		// What is malformed names no cluster, and is reported by whoever reads the objects.
		if jsonv2.Unmarshal(stored.Data, &heartbeat) != nil || heartbeat.Type != schemas.EventCollectorSynced {
			return nil
		}
		name := strings.TrimPrefix(heartbeat.Source, schemas.Source(""))
		if SyncedSubject(name) == stored.Subject && CheckClusterName(name) == nil {
			each(schemas.ClusterInfo{Name: name, HeardAt: heartbeat.Time, View: heartbeat.Data})
		}
		return nil
	}}
}

// Clusters describes each cluster by its collector's last heartbeat, leaving out those that were removed.
func (b *Bus) Clusters(ctx context.Context) ([]schemas.ClusterInfo, error) {
	latest := map[string]schemas.ClusterInfo{}
	err := b.ReadAll(ctx, heartbeatReader(func(cluster schemas.ClusterInfo) {
		if latest[cluster.Name] = cluster; cluster.Retired {
			delete(latest, cluster.Name)
		}
	}))
	clusters := make([]schemas.ClusterInfo, 0, len(latest))
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		clusters = append(clusters, latest[name])
	}
	return clusters, err
}

// FollowClusters gives every heartbeat, starting with the last of each cluster. That of a removed one says Retired.
func (b *Bus) FollowClusters(ctx context.Context, each func(schemas.ClusterInfo), atEnd func()) error {
	reader := heartbeatReader(each)
	reader.AtEnd = func() error {
		atEnd()
		return nil
	}
	return b.Follow(ctx, reader)
}

// LastHeartbeat gives a cluster's newest collector.synced. With none that can be read, its time is zero.
func (b *Bus) LastHeartbeat(ctx context.Context, cluster string) (ObjectEvent, error) {
	last, err := b.lastMessage(ctx, ObjectStream, SyncedSubject(cluster))
	if err != nil {
		return ObjectEvent{}, err
	}
	if heartbeat, err := DecodeObjectEvent(last.Data); err == nil {
		return heartbeat, nil
	}
	return ObjectEvent{}, nil
}

// FollowClusterIncidents is FollowIncidents for one cluster.
func (b *Bus) FollowClusterIncidents(ctx context.Context, cluster string, each func(IncidentEvent) error, atEnd func() error) error {
	reader := b.incidentReader(cluster, each)
	reader.AtEnd = atEnd
	return b.Follow(ctx, reader)
}
