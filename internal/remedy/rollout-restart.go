package remedy

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/kube/revision"
)

var _ = register(Action{
	Name:          "rollout-restart",
	Kinds:         []string{"Deployment", "StatefulSet", "DaemonSet"},
	Risk:          "Replaces every pod of the workload, at the pace of its update strategy, which asks no disruption budget and may stop a pod before its successor is ready.",
	Rights:        Rights{Target: []string{"get", "patch"}, Others: listBudgets},
	Aim:           RollsOut,
	Check:         checkRestart,
	Affected:      itsPods,
	Disrupts:      rolloutDisruption,
	Writers:       writersGoingAtOnce,
	Write:         restart,
	Command:       kubectl("rollout restart"),
	Done:          restarted,
	PodsMayChange: true,
})

func (s Subject) template() *corev1.PodTemplateSpec {
	return inspect.As[corev1.PodTemplateSpec](s.Object, "spec", "template")
}

// checkRestart pins the template, so that an approval does not reach a release that nobody has looked at.
func checkRestart(_ context.Context, s Subject) (string, error) {
	if paused, _, _ := unstructured.NestedBool(s.Object.Object, "spec", "paused"); paused {
		return s.unmet("is paused")
	}
	if terminating(s) {
		return s.unmet("is being deleted")
	}
	return Fingerprint(s.template()), nil
}

func (s Subject) stamp() string { return s.Proposal.CreatedAt.UTC().Format(time.RFC3339) }

func restarted(s Subject) bool {
	return s.template().Annotations[revision.RestartAnnotation] == s.stamp()
}

func restart(ctx context.Context, s Subject) error {
	return s.merge(ctx, fields{}, fields{"template": fields{"metadata": fields{"annotations": fields{revision.RestartAnnotation: s.stamp()}}}})
}
