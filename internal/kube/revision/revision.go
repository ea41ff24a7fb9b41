// Package revision compares the revisions of a workload, and says from their pods which of them work.
// The rules and the action rollout-undo share it, so that a finding and a proposal cannot disagree.
package revision

import (
	"slices"
	"time"
)

// Annotations that the Deployment controller puts on a ReplicaSet.
const (
	NumberAnnotation = "deployment.kubernetes.io/revision"
	// HistoryAnnotation has the earlier numbers of one that a rollback has used again.
	HistoryAnnotation = "deployment.kubernetes.io/revision-history"
)

// settling is how long a pod that has crashed must be Ready to count as working. The kubelet forgets its back-off after as long.
const settling = 10 * time.Minute

// Revision is one pod template of a workload, with how its pods fare.
type Revision struct {
	Name string
	// Reused means that a rollback has made it the newest again.
	Reused bool

	working, failing int
}

// Pod is what counts of a pod that is not being deleted, and has not finished.
type Pod struct {
	Ready      bool
	ReadySince time.Time
	Containers []Container
}

// Container is what counts of a container's status.
type Container struct {
	Ready    bool
	Waiting  string
	Restarts int64
}

// Count adds a pod, and reports whether it works. One that is only waiting for a node or a volume neither works nor fails.
// The answer may change at the time that it gives, if that is not zero.
func (r *Revision) Count(pod Pod, now time.Time) (works bool, until time.Time) {
	crashed := slices.ContainsFunc(pod.Containers, func(c Container) bool { return c.Restarts >= 2 })
	broken := slices.ContainsFunc(pod.Containers, func(c Container) bool {
		return !c.Ready && c.Waiting != "ContainerCreating" && c.Waiting != "PodInitializing"
	})
	switch settled := pod.ReadySince.Add(settling); {
	case pod.Ready && crashed && now.Before(settled):
		// A pod in a crash loop is Ready now and then.
		r.failing++
		return false, settled
	case pod.Ready:
		r.working++
	case broken:
		r.failing++
	}
	return pod.Ready, time.Time{}
}

// Works reports whether more of its pods work than fail. A revision with no pods is not known to.
func (r *Revision) Works() bool { return r.working > r.failing }

// History is a workload's revisions, the newest first.
type History []*Revision

// Baseline gives the place of the last earlier revision that works, or else of the one before the newest.
func (h History) Baseline() int {
	return 1 + max(slices.IndexFunc(h[1:], (*Revision).Works), 0)
}

// UndoFails says why going back one revision, which makes this change, would not help. It gives "" if it might.
func (h History) UndoFails(change Change) string {
	previous := h[1]
	switch {
	case change.OnlyRestart():
		// Its old pods may be well, but new ones would read the same ConfigMaps and Secrets.
		return "revision " + previous.Name + " differs only by a restart, so its new pods would fail too"
	case previous.Works():
		return ""
	case previous.failing > 0:
		return "the pods of revision " + previous.Name + " fail too"
	case h.Baseline() > 1:
		return "revision " + previous.Name + " never replaced revision " + h[h.Baseline()].Name
	case h[0].Reused:
		return "revision " + previous.Name + " is the one that was rolled back from"
	}
	return ""
}
