package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick-dev/unstick/collector/agent/internal/host"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// longestLife keeps an order from lying in wait, and its record from being needed for long.
	longestLife = 15 * time.Minute
	// comeBackWithin is how long a supervisor gets to bring a daemon back.
	comeBackWithin = 2 * time.Minute
	// keepOrders is how long one that is over stays, for people to read.
	keepOrders = 24 * time.Hour
)

// progress is how an order stands, which the API server may not have been told yet.
type progress struct {
	status, told schemas.NodeActionStatus
	// ended is the daemon whose successor is awaited until the deadline.
	ended    host.Process
	deadline time.Time
}

// obey moves each of the node's orders on, and reports whether to look again soon. It acts on at most one, since its sight is then out of date.
func (a *Agent) obey(ctx context.Context, seen sight) (hurry bool) {
	orders, _ := a.orders.all()
	orders = slices.DeleteFunc(orders, func(o schemas.NodeAction) bool { return o.Spec.NodeName != a.options.Node })
	slices.SortStableFunc(orders, func(a, b schemas.NodeAction) int {
		return a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp)
	})
	maps.DeleteFunc(a.taken, func(uid string, _ *progress) bool {
		return !slices.ContainsFunc(orders, func(o schemas.NodeAction) bool { return o.Metadata.UID == uid })
	})
	for _, order := range orders {
		p, acts := a.taken[order.Metadata.UID], false
		if p == nil {
			p = &progress{status: order.Status, told: order.Status}
			switch order.Status.Phase {
			case "":
				var err error
				if acts, err = a.begin(ctx, order, p, seen); err != nil {
					a.troubles.note("cannot begin an order", err)
					continue
				}
			case schemas.OrderStarted:
				p.end(schemas.OrderFailed, "the agent was interrupted, and does not do it again")
			}
			a.taken[order.Metadata.UID] = p
		}
		if acts {
			a.carryOut(ctx, order, p, seen)
		} else {
			a.watchOver(order, p, seen)
		}
		a.troubles.note("cannot write how an order stands", a.tell(ctx, order, p))
		if hurry = hurry || acts || p.status.Phase == schemas.OrderStarted; acts {
			break
		}
	}
	return hurry
}

func (p *progress) end(phase schemas.OrderPhase, message string) {
	p.status.Phase, p.status.Message = phase, inert(message, 500)
}

// begin refuses an order, or claims it. The claim is stored before anything is done, and only one can succeed.
func (a *Agent) begin(ctx context.Context, order schemas.NodeAction, p *progress, seen sight) (claimed bool, err error) {
	if why := cmp.Or(a.misfit(order, seen), a.refusal(order.Spec.Action, seen.report)); why != "" {
		p.end(schemas.OrderRefused, why)
		return false, nil
	}
	claim := schemas.NodeActionStatus{Phase: schemas.OrderStarted}
	if err := a.api.replaceStatus(ctx, statusPath(order), order.Metadata.ResourceVersion, claim); err != nil {
		return false, err
	}
	p.status, p.told = claim, claim
	// The answers have set the clock, which stands still while a machine is suspended, so the order may have expired after all.
	if why := cmp.Or(a.overLimit(ctx, order), a.misfit(order, seen)); why != "" {
		p.end(schemas.OrderRefused, why)
		return false, nil
	}
	if !a.record(order, p) {
		p.end(schemas.OrderRefused, "an order with the same terms has been carried out already")
		return false, nil
	}
	return true, nil
}

// overLimit says why a restart that has been claimed would be one too many, or gives "".
// Each agent stores its claim and then reads the others' from etcd, so of two that begin together at least one sees the other.
func (a *Agent) overLimit(ctx context.Context, order schemas.NodeAction) string {
	if order.Spec.NodesRestarting <= 0 {
		return ""
	}
	var all struct{ Items []schemas.NodeAction }
	if err := a.api.do(ctx, request{path: ordersPath}, &all); err != nil {
		return "the restarts of other nodes cannot be counted: " + err.Error()
	}
	awaited := map[string]bool{}
	for _, other := range all.Items {
		if other.Spec.NodeName == a.options.Node || other.Status.Phase == "" || !other.AwaitsNode(a.api.now()) {
			continue
		}
		if awaited[other.Spec.NodeName] = true; len(awaited) >= order.Spec.NodesRestarting {
			return fmt.Sprintf("node %s has begun %s, and has not come back", other.Spec.NodeName, other.Spec.Action)
		}
	}
	return ""
}

func statusPath(order schemas.NodeAction) string {
	return ordersPath + "/" + order.Metadata.Name + "/status"
}

// misfit says why an order is not for this node as it is now, or gives "".
func (a *Agent) misfit(order schemas.NodeAction, seen sight) string {
	switch spec := order.Spec; {
	case spec.NodeUID != seen.report.NodeUID:
		return "it is for another node of this name"
	case spec.BootID != seen.report.BootID:
		return "it is for another boot of the machine"
	case !a.api.now().Before(spec.ExpiresAt):
		return "it has expired"
	case spec.ExpiresAt.Sub(order.Metadata.CreationTimestamp) > longestLife:
		return fmt.Sprintf("it expires more than %.0f minutes after it was made", longestLife.Minutes())
	case a.restarting():
		return "another order is being carried out"
	}
	return ""
}

func (a *Agent) restarting() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.taken)), func(p *progress) bool { return p.status.Phase == schemas.OrderStarted })
}

// refusal says why an action would be refused, or gives "". The report lists those that would not.
func (a *Agent) refusal(action string, report schemas.NodeReportStatus) string {
	switch {
	case !slices.Contains(a.options.Allow, action):
		return "this agent is not allowed " + action
	case action == schemas.RestartRuntime && report.Runtime.Supervisor == "":
		return "the runtime cannot be restarted: " + report.Runtime.Obstacle
	case action == schemas.RestartRuntime && report.Runtime.State == schemas.DaemonUnknown:
		return "the runtime on the agent's socket is not known to be the kubelet's"
	case action == schemas.RestartKubelet && report.Kubelet.Supervisor == "":
		return "the kubelet cannot be restarted: " + report.Kubelet.Obstacle
	case action == schemas.RestartKubelet && report.Runtime.State.Fails():
		return "the container runtime does not answer, and a kubelet cannot start without it"
	case action == schemas.KillContainer && report.Runtime.State != schemas.DaemonAnswers:
		return "the container runtime does not answer, so a pod's processes cannot be told"
	}
	return ""
}

// watchOver notes that a daemon has come back or has not, and then that the node is well.
func (a *Agent) watchOver(order schemas.NodeAction, p *progress, seen sight) {
	if p.status.Phase == schemas.OrderStarted {
		name, d := a.daemonOf(order.Spec.Action)
		switch {
		case d.answers() && d.process.Runs() && (d.process.PID != p.ended.PID || d.process.Started != p.ended.Started):
			p.end(schemas.OrderDone, name+" was restarted, and answers")
		case a.options.Clock.Now().After(p.deadline):
			p.end(schemas.OrderFailed, fmt.Sprintf("%s was ended, and has not come back in %.0f minutes", name, comeBackWithin.Minutes()))
		default:
			return
		}
	}
	if order.Status = p.status; order.AwaitsNode(a.api.now()) && seen.well() {
		p.status.Recovered = true
	}
}

// tell stores an order's status, and removes one that has been over for long. One whose node has not come back stays, to hold up other restarts.
func (a *Agent) tell(ctx context.Context, order schemas.NodeAction, p *progress) error {
	if p.status != p.told {
		if err := a.api.replaceStatus(ctx, statusPath(order), "", p.status); err != nil {
			return err
		}
		p.told = p.status
		a.options.Log.Info("order", "name", order.Metadata.Name, "action", order.Spec.Action, "phase", p.status.Phase, "message", p.status.Message, "recovered", p.status.Recovered)
	}
	if order.Status = p.status; order.AwaitsNode(a.api.now()) || a.api.now().Sub(order.Metadata.CreationTimestamp) < keepOrders {
		return nil
	}
	err := a.api.do(ctx, request{method: http.MethodDelete, path: ordersPath + "/" + order.Metadata.Name}, nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
