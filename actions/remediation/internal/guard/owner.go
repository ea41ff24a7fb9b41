package guard

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/actions/remediation/internal/policy"
	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/schemas"
)

// Locate gives a target's team, and those of its labels that the policy goes by.
func (g *Guard) Locate(ctx context.Context, reader *cluster.Reader, ref schemas.ObjectRef) (team string, labels map[string]string, _ *schemas.Refusal) {
	object, err := find(ctx, reader, ref)
	if err == nil {
		team, labels, err = g.locate(ctx, reader, object)
	}
	return team, labels, asRefusal(err)
}

func (g *Guard) locate(ctx context.Context, reader *cluster.Reader, o *inspect.Object) (team string, labels map[string]string, err error) {
	lineage, err := reader.Lineage(ctx, o)
	if err != nil {
		return "", nil, err
	}
	workload := workloadOf(lineage)
	place := ownership.Place{Namespace: policy.Home(inspect.Ref(o)), Workload: metadataOf(workload), Home: metadataOf(nil)}
	if place.Namespace != "" {
		namespace, err := reader.Get(ctx, inspect.Core("Namespace", "", place.Namespace))
		if err != nil {
			return "", nil, err
		}
		place.Home = metadataOf(namespace)
	}
	for _, key := range g.Policy.LabelKeys {
		if value := place.Label(key); value != "" {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	if team, _ = g.Policy.Teams.Owner(place); cluster.Unread(workload) {
		// It may name another team than its namespace does. The namespace's labels still count, or a laxer entry would get it.
		team = g.Policy.Teams.Fallback
	}
	return team, labels, nil
}

// workloadOf follows controllers as the rules do: within the namespace, and not from a built-in kind to an operator's.
func workloadOf(lineage []*inspect.Object) *inspect.Object {
	workload, custom := lineage[0], kinds.Custom(inspect.Kind(lineage[0]))
	for range lineage {
		references := workload.GetOwnerReferences()
		if len(references) == 0 {
			break
		}
		controller := cmp.Or(metav1.GetControllerOf(workload), &references[0])
		n := slices.IndexFunc(lineage, func(o *inspect.Object) bool { return o.GetUID() == controller.UID })
		if n < 0 || lineage[n].GetNamespace() == "" || !custom && kinds.Custom(inspect.Kind(lineage[n])) {
			break
		}
		workload = lineage[n]
	}
	return workload
}

func metadataOf(o *inspect.Object) ownership.Metadata {
	return func(section, key string) string {
		if o == nil {
			return ""
		}
		return inspect.Text(o, "metadata", section, key)
	}
}

// noteOwner gives a change that reaches another team's pods to the fallback, since the target's team cannot answer for those.
func (g *Guard) noteOwner(ctx context.Context, a *Assessment, pods []*inspect.Object) (err error) {
	if !g.Policy.Locates() {
		return nil
	}
	if a.Team, a.Target.Labels, err = g.locate(ctx, a.reader, a.Object); err != nil {
		return err
	}
	for i := 0; i < len(pods) && a.Team != g.Policy.Teams.Fallback; i++ {
		if team, _, err := g.locate(ctx, a.reader, pods[i]); err != nil {
			return err
		} else if team != a.Team {
			a.Team = g.Policy.Teams.Fallback
		}
	}
	return nil
}
