package remedy

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/kube/revision"
	"github.com/unstick-dev/unstick/schemas"
)

var _ = register(Action{
	Name:          "rollout-undo",
	Kinds:         []string{"Deployment", "StatefulSet", "DaemonSet"},
	Risk:          "Goes back to the previous pod template. Data migrations are not undone, and a GitOps tool may apply the new template again.",
	Rights:        Rights{Target: []string{"get", "patch"}, Others: append([]Right{{"list", "apps", "replicasets"}, {"list", "apps", "controllerrevisions"}}, listBudgets...)},
	Aim:           RollsOut,
	Check:         checkUndo,
	Affected:      itsPods,
	Disrupts:      rolloutDisruption,
	Writers:       writersGoingAtOnce,
	Write:         undo,
	Command:       undoCommand,
	Rollback:      rollback,
	Done:          undone,
	PodsMayChange: true,
})

func undoCommand(r Request) string {
	if r.Rollback == nil {
		return kubectl("rollout undo")(r)
	}
	return kubectl("rollout undo", "--to-revision", strconv.FormatInt(r.Rollback.Revision, 10))(r)
}

func checkUndo(ctx context.Context, s Subject) (string, error) {
	current, err := checkRestart(ctx, s)
	if err != nil {
		return "", err
	}
	all, err := undoable(ctx, s)
	if err != nil {
		return "", err
	}
	return current + ">" + Fingerprint(all[1].template), nil
}

// rollback refuses a revision that fails too.
func rollback(ctx context.Context, s Subject) (*schemas.Rollback, error) {
	all, err := undoable(ctx, s)
	if err != nil {
		return nil, err
	}
	pods, err := itsPods(ctx, s)
	if err != nil {
		return nil, err
	}
	history := make(revision.History, len(all))
	for i, saved := range all {
		history[i] = &revision.Revision{Name: strconv.FormatInt(saved.number, 10), Reused: saved.reused}
	}
	// A ControllerRevision that is used again only gets a new number.
	history[0].Reused = all[0].reused || all[0].created.Before(all[1].created)
	for _, object := range pods {
		pod := inspect.As[corev1.Pod](object)
		i := slices.IndexFunc(all, func(r savedRevision) bool { return r.made(pod) })
		if i >= 0 && pod.DeletionTimestamp == nil && (pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodPending) {
			history[i].Count(standingOf(pod), s.Now)
		}
	}
	change := revision.Compare(s.template(), &all[1].template)
	if why := history.UndoFails(change); why != "" {
		_, err = s.unmet("has nothing to go back to: " + why)
		return nil, err
	}
	return &schemas.Rollback{Revision: all[1].number, Differences: change.Differences}, nil
}

func standingOf(pod *corev1.Pod) (standing revision.Pod) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			standing.Ready, standing.ReadySince = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		container := revision.Container{Ready: c.Ready, Restarts: int64(c.RestartCount)}
		if c.State.Waiting != nil {
			container.Waiting = c.State.Waiting.Reason
		}
		standing.Containers = append(standing.Containers, container)
	}
	return standing
}

func undone(s Subject) bool { return s.leadsTo(s.template()) }

// leadsTo reports whether the proposal goes back to a template.
func (s Subject) leadsTo(template *corev1.PodTemplateSpec) bool {
	return strings.HasSuffix(s.Target.Pin, ">"+Fingerprint(template))
}

func undo(ctx context.Context, s Subject) error {
	all, err := undoable(ctx, s)
	if err != nil {
		return err
	}
	return s.patch(ctx, types.JSONPatchType, []fields{
		{"op": "test", "path": "/metadata/uid", "value": s.Object.GetUID()},
		{"op": "replace", "path": "/metadata/resourceVersion", "value": s.Object.GetResourceVersion()},
		{"op": "replace", "path": "/spec/template", "value": all[1].template},
	})
}

// savedRevision is a ReplicaSet or a ControllerRevision.
type savedRevision struct {
	number   int64
	template corev1.PodTemplateSpec
	created  time.Time
	reused   bool
	made     func(*corev1.Pod) bool
}

// undoable gives the revisions from the newest on. There is a second, to which an undo goes as with kubectl.
// Once there is a proposal, that is the one that it names.
func undoable(ctx context.Context, s Subject) ([]savedRevision, error) {
	all, err := revisions(ctx, s)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b savedRevision) int { return cmp.Compare(b.number, a.number) })
	observed, reported, _ := unstructured.NestedInt64(s.Object.Object, "status", "observedGeneration")
	switch proposed := s.Target.Rollback; {
	case reported && observed < s.Object.GetGeneration():
		// The newest revision may be the previous one.
		_, err = s.unmet("has a change that its controller has not seen")
	case len(all) < 2 || equality.Semantic.DeepEqual(&all[1].template, s.template()):
		_, err = s.unmet("has no earlier revision")
	case s.Target.Pin != "" && !s.leadsTo(&all[1].template), proposed != nil && proposed.Revision != all[1].number:
		err = schemas.RefusedChanged.Because("%s would now go back to revision %d, which is not what was proposed", inspect.Ref(s.Object), all[1].number)
	}
	return all, err
}

func revisions(ctx context.Context, s Subject) (all []savedRevision, err error) {
	namespace := s.Object.GetNamespace()
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(inspect.As[metav1.LabelSelector](s.Object, "spec", "selector"))}
	if inspect.Kind(s.Object) == "Deployment" {
		list, err := s.Cluster.ReplicaSets(ctx, namespace, options)
		if err != nil {
			return nil, err
		}
		for _, set := range list.Items {
			if number, _ := strconv.ParseInt(set.Annotations[revision.NumberAnnotation], 10, 64); metav1.IsControlledBy(&set, s.Object) {
				delete(set.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
				all = append(all, savedRevision{
					number: number, template: set.Spec.Template, reused: set.Annotations[revision.HistoryAnnotation] != "",
					made: func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, &set) },
				})
			}
		}
		return all, nil
	}
	list, err := s.Cluster.ControllerRevisions(ctx, namespace, options)
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		var saved appsv1.DaemonSet
		if metav1.IsControlledBy(&item, s.Object) && json.Unmarshal(item.Data.Raw, &saved) == nil {
			// A StatefulSet's pods carry the revision's name, and a DaemonSet's its hash.
			made := func(pod *corev1.Pod) bool {
				hash := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
				return hash != "" && (hash == item.Name || hash == item.Labels[appsv1.ControllerRevisionHashLabelKey])
			}
			all = append(all, savedRevision{number: item.Revision, template: saved.Spec.Template, created: item.CreationTimestamp.Time, made: made})
		}
	}
	return all, nil
}
