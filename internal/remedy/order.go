package remedy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/schemas"
)

// orderLife is how long an agent has to begin. The guards' word gets old, and an agent that works takes a second.
const orderLife = 2 * time.Minute

// startTakes is how long a daemon may be down in an upgrade, or a restart by someone else.
const startTakes = time.Minute

var (
	readReports = Right{"get", "unstick.dev", "nodereports"}
	orderRights = []Right{{"create", "unstick.dev", "nodeactions"}, {"get", "unstick.dev", "nodeactions"}}
)

// OrderName is that of the one NodeAction which a proposal can make for a target.
func OrderName(p *schemas.Proposal, target schemas.Target) string {
	return p.Action + "-" + Fingerprint([]string{p.Digest, target.Object.UID})
}

func (s Subject) nodeName() string {
	if inspect.Kind(s.Object) == "Node" {
		return s.Object.GetName()
	}
	return inspect.Text(s.Object, "spec", "nodeName")
}

// willingAgent gives the report of an agent that is alive on the subject's node, and says that it would carry the action out.
func willingAgent(ctx context.Context, s Subject) (*schemas.NodeReportStatus, error) {
	name := s.nodeName()
	report, err := s.Cluster.Report(ctx, name)
	if err != nil {
		return nil, err
	}
	node, err := s.Cluster.Get(ctx, inspect.Core("Node", "", name))
	switch {
	case err != nil:
		return nil, err
	case node == nil || report == nil || !report.Fresh(s.Now) ||
		report.NodeUID != string(node.GetUID()) || report.BootID != inspect.Text(node, "status", "nodeInfo", "bootID"):
		return nil, schemas.RefusedPrecondition.Because("no agent reports from node %s", name)
	case !slices.Contains(report.Actions, s.Proposal.Action):
		return nil, schemas.RefusedPrecondition.Because("the agent of node %s would refuse %s; its NodeReport says why", name, s.Proposal.Action)
	}
	return report, nil
}

// order takes the terms that are the action's own, and adds the rest.
func order(ctx context.Context, s Subject, spec schemas.NodeActionSpec) error {
	report, err := willingAgent(ctx, s)
	if err != nil {
		return err
	}
	spec.Action, spec.Proposal, spec.ExpiresAt = s.Proposal.Action, s.Proposal.ID, s.Now.Add(orderLife).UTC().Truncate(time.Second)
	spec.NodeName, spec.NodeUID, spec.BootID = s.nodeName(), report.NodeUID, report.BootID
	data, _ := json.Marshal(schemas.NodeAction{ // It holds only what JSON can.
		APIVersion: schemas.APIVersion, Kind: "NodeAction", Metadata: schemas.OwnedByNode(OrderName(s.Proposal, s.Target), s.nodeName(), report.NodeUID),
		Spec: spec,
	})
	var object inspect.Object
	if err := object.UnmarshalJSON(data); err != nil {
		return err
	}
	resource, err := s.Cluster.Resource(ctx, inspect.Ref(&object))
	if err != nil {
		return schemas.RefusedUnreadable.Because("cannot find NodeActions: %v", err)
	}
	if _, err = resource.Create(ctx, &object, metav1.CreateOptions{FieldManager: fieldManager}); apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// restartOf describes the restart of one of a node's daemons.
func restartOf(name, risk string, daemon func(*schemas.NodeReportStatus) schemas.Daemon) Action {
	return Action{
		Name:   name,
		Kinds:  []string{"Node"},
		Risk:   risk,
		Rights: Rights{Target: []string{"get"}, Others: append([]Right{{"list", "unstick.dev", "nodeactions"}}, orderRights...)},
		Aim:    RevivesNode,
		// The pin spares a daemon that has recovered, or that someone has restarted since.
		Check: func(ctx context.Context, s Subject) (string, error) {
			report, err := willingAgent(ctx, s)
			if err != nil {
				return "", err
			}
			if d := daemon(report); d.State == schemas.DaemonDown && s.Now.Sub(d.Since) < startTakes {
				return "", schemas.RefusedRestarting.Because("the daemon on node %s has only just gone down, and may be starting", s.nodeName())
			}
			return fmt.Sprint(report.BootID, " ", daemon(report).PID, " ", daemon(report).State), checkOtherRestarts(ctx, s)
		},
		// Running pods are left alone. Those that are being deleted will go, though someone may be keeping one to look at.
		Affected: func(ctx context.Context, s Subject) ([]*inspect.Object, error) {
			pods, err := itsPods(ctx, s)
			return slices.DeleteFunc(pods, func(pod *inspect.Object) bool { return !deleting(pod) }), err
		},
		Disrupts:      noDisruption,
		Writers:       noWriters,
		Write:         orderRestart,
		PodsMayChange: true,
		Orders:        true,
	}
}

// orderRestart counts once more, since the other guards and the intent take long enough for `unstick fix` or the remediator to get in first.
// Two that count at the same moment both order, so the agents get the limit too.
func orderRestart(ctx context.Context, s Subject) error {
	if err := checkOtherRestarts(ctx, s); err != nil {
		return err
	}
	return order(ctx, s, schemas.NodeActionSpec{NodesRestarting: s.NodesRestarting})
}

// checkOtherRestarts counts the orders in the cluster, so the limit holds across remediators, crashes and `unstick fix`.
func checkOtherRestarts(ctx context.Context, s Subject) error {
	orders, err := s.Cluster.Orders(ctx)
	if err != nil {
		return schemas.RefusedUnreadable.Because("%v", err)
	}
	awaited := map[string]bool{}
	for _, o := range orders {
		switch underWay := o.Status.Phase == "" || o.Status.Phase == schemas.OrderStarted; {
		case !o.AwaitsNode(s.Now):
		case o.Spec.NodeName != s.nodeName():
			if awaited[o.Spec.NodeName] = true; len(awaited) >= s.NodesRestarting {
				return schemas.RefusedRestarting.Because("node %s has not come back from %s. If it is not going to, delete the NodeAction %s",
					o.Spec.NodeName, o.Spec.Action, o.Metadata.Name)
			}
		case underWay:
			return schemas.RefusedRestarting.Because("%s is under way on node %s, as the NodeAction %s", o.Spec.Action, o.Spec.NodeName, o.Metadata.Name)
		}
	}
	return nil
}
