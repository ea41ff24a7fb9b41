package remedy

import (
	"context"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/schemas"
)

// On a Node it is for the containers whose pod is gone, which have no other object.
var _ = register(Action{
	Name:     schemas.KillContainer,
	Kinds:    []string{"Pod", "Node"},
	Risk:     "The node's agent kills the containers of a deleted pod, and their shim if that is frozen. What they have not yet written is lost.",
	Rights:   Rights{Target: []string{"get"}, Others: orderRights},
	Aim:      EndsContainers,
	Check:    checkKill,
	Affected: podsToKill,
	Disrupts: noDisruption,
	Writers:  noWriters,
	Write:    kill,
	Orders:   true,
})

// survivors gives those of the subject's deleted pods of which the agent sees something to kill.
func survivors(ctx context.Context, s Subject) (pods []schemas.PodName, err error) {
	report, err := willingAgent(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, pod := range report.Pods {
		switch {
		case len(pod.Running) == 0 && pod.Shim.State != schemas.DaemonFrozen:
		case pod.Ref() == inspect.Ref(s.Object):
			pods = append(pods, pod.PodName)
		case inspect.Kind(s.Object) == "Node" && !pod.GoneSince.IsZero():
			// A node could call any pod gone, even another node's, and its hold would then go unseen.
			if live, err := s.Cluster.Get(ctx, pod.Ref()); err != nil {
				return nil, err
			} else if live == nil {
				pods = append(pods, pod.PodName)
			}
		}
	}
	return pods, nil
}

func checkKill(ctx context.Context, s Subject) (string, error) {
	if inspect.Kind(s.Object) == "Pod" && (!terminating(s) || s.Now.Before(s.Object.GetDeletionTimestamp().Time)) {
		return s.unmet("is not past a deletion deadline")
	}
	pods, err := survivors(ctx, s)
	if err == nil && len(pods) == 0 {
		return s.unmet("has no container of a deleted pod that is seen to run")
	}
	return "", err
}

// podsToKill has only the name of a pod that is gone. Its namespace can still protect it, and a person must decide, since a hold on it cannot be seen.
func podsToKill(ctx context.Context, s Subject) ([]*inspect.Object, error) {
	if inspect.Kind(s.Object) == "Pod" {
		return itsPods(ctx, s)
	}
	gone, err := survivors(ctx, s)
	var pods []*inspect.Object
	for _, pod := range gone {
		pods = append(pods, inspect.StandIn(pod.Ref()))
	}
	return pods, err
}

func kill(ctx context.Context, s Subject) error {
	pods, err := survivors(ctx, s)
	if err != nil {
		return err
	}
	return order(ctx, s, schemas.NodeActionSpec{Pods: pods})
}
