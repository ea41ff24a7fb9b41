package remedy

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/schemas"
)

var _ = register(Action{
	Name:     "force-delete-pod",
	Kinds:    []string{"Pod"},
	Risk:     "Removes only the API object. If its containers still run, the replacement can be a second writer to the same data.",
	Rights:   Rights{Target: []string{"get", "delete"}},
	Aim:      DropsPod,
	Check:    checkOverduePod,
	Affected: itsPods,
	Disrupts: noDisruption,
	Writers:  soleWriters,
	Write:    forceDeletePod,
	Command:  kubectl("delete", "--grace-period=0", "--force"),
	Warning:  runsOn,
	Done:     forced,
	Removes:  true,
})

func forced(s Subject) bool {
	grace := s.Object.GetDeletionGracePeriodSeconds()
	return grace != nil && *grace == 0
}

// runsOn says nothing of a report that cannot be read, since Risk covers what is not known.
func runsOn(ctx context.Context, s Subject) string {
	report, _ := s.Cluster.Report(ctx, s.nodeName())
	runs := func(pod schemas.PodRemains) bool { return pod.UID == string(s.Object.GetUID()) && len(pod.Running) > 0 }
	if report == nil || !report.Fresh(s.Now) || !slices.ContainsFunc(report.Pods, runs) {
		return ""
	}
	return "The node's agent sees the pod's containers run, and they will go on running."
}

func checkOverduePod(_ context.Context, s Subject) (string, error) {
	switch {
	case !terminating(s):
		return s.unmet("is not being deleted")
	case forced(s):
		return s.unmet("is held only by finalizers, which a force delete does not remove")
	case s.Now.Before(s.Object.GetDeletionTimestamp().Time):
		return s.unmet("is still within its grace period")
	}
	return "", nil
}

func forceDeletePod(ctx context.Context, s Subject) error {
	return s.delete(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}
