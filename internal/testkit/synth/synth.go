// Package synth makes clusters of any size for benchmarks: healthy ones, with objects as large as real ones, and sick ones.
// The same size always gives the same objects.
package synth

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"strconv"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

const (
	podsPerNode           = 30
	podsPerDeployment     = 10
	deploymentsPerProject = 50
)

// Now is the moment at which every cluster is seen: the nodes' last heartbeat.
var Now = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Object is a typed object with its apiVersion and kind set.
type Object interface {
	meta.Object
	runtime.Object
}

// Cluster has 30 pods on a node, 10 in a deployment and 500 in a namespace.
type Cluster struct{ Pods int }

// Nodes counts the nodes.
func (c Cluster) Nodes() int { return groups(c.Pods, podsPerNode) }

// Deployments counts the deployments, each of which has one replica set.
func (c Cluster) Deployments() int { return groups(c.Pods, podsPerDeployment) }

// Namespaces counts the namespaces.
func (c Cluster) Namespaces() int { return groups(c.Deployments(), deploymentsPerProject) }

// Len counts all objects.
func (c Cluster) Len() int { return c.Nodes() + c.Namespaces() + 2*c.Deployments() + c.Pods }

// Objects makes each object as it is asked for, owners first. The caller may change them.
func (c Cluster) Objects() iter.Seq[Object] {
	kinds := []struct {
		count int
		make  func(int) Object
	}{
		{c.Nodes(), func(i int) Object { return c.Node(i) }},
		{c.Namespaces(), func(i int) Object { return c.Namespace(i) }},
		{c.Deployments(), func(i int) Object { return c.deployment(i) }},
		{c.Deployments(), func(i int) Object { return c.replicaSet(i) }},
		{c.Pods, func(i int) Object { return c.Pod(i) }},
	}
	return func(yield func(Object) bool) {
		for _, kind := range kinds {
			for i := range kind.count {
				if !yield(kind.make(i)) {
					return
				}
			}
		}
	}
}

func groups(members, size int) int { return (members + size - 1) / size }

// digest gives 64 hex digits that compress no better than real hashes.
func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:])
}

func uid(kind, name string) types.UID {
	d := digest(kind, name)
	return types.UID(d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:32])
}

func ago(d time.Duration) meta.Time { return meta.NewTime(Now.Add(-d)) }

func metadata(kind, namespace, name string, created meta.Time) meta.ObjectMeta {
	version, _ := strconv.ParseUint(digest(kind, name)[:6], 16, 64)
	return meta.ObjectMeta{
		Namespace: namespace, Name: name, UID: uid(kind, name),
		ResourceVersion: strconv.FormatUint(version+1, 10), CreationTimestamp: created,
	}
}

func ownedBy(kind, name string) []meta.OwnerReference {
	return []meta.OwnerReference{{
		APIVersion: "apps/v1", Kind: kind, Name: name, UID: uid(kind, name), Controller: new(true), BlockOwnerDeletion: new(true),
	}}
}
