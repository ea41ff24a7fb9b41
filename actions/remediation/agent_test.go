package remediation

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
)

var installAgentKinds sync.Once

// agentWorld has a node whose agent has just reported.
func agentWorld(t *testing.T, ready bool, status string) (*world, ref) {
	w := parallelWorld(t)
	installAgentKinds.Do(func() {
		for _, name := range []string{"nodereports", "nodeactions"} {
			definition, err := os.ReadFile("../../deploy/crds/" + name + ".yaml")
			w.must(err)
			_, err = w.lab.InstallCRD(w.ctx, definition)
			w.must(err)
		}
	})
	return w, w.agentOn(w.node(ready), status)
}

func (w *world) agentOn(node ref, status string) ref {
	w.patch(node, `{status: {nodeInfo: {bootID: boot}}}`, "status")
	w.create(fmt.Sprintf(`{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: %s}, status: {nodeUID: %q, bootID: boot, lastHeartbeatTime: %q,
  kubelet: {state: answers, pid: 5}, syncLoop: alive, runtime: {state: answers}, actions: [kill-container, restart-kubelet]}}`, node.Name, node.UID, w.clock.Now().Format(time.RFC3339)))
	w.reports(node, status)
	return node
}

func (w *world) reports(node ref, status string) {
	w.patch(ref{APIVersion: schemas.APIVersion, Kind: "NodeReport", Name: node.Name},
		fmt.Sprintf(`{status: {lastHeartbeatTime: %q, %s}}`, w.clock.Now().Format(time.RFC3339), status))
}

func stillRuns(pod ref, more string) string {
	return fmt.Sprintf(`pods: [{namespace: %s, name: %s, uid: %q, sandbox: ready, running: [c], %s}]`, pod.Namespace, pod.Name, pod.UID, more)
}

func orderOf(p schemas.Proposal) ref {
	return ref{APIVersion: schemas.APIVersion, Kind: "NodeAction", Name: remedy.OrderName(&p, p.Targets[0])}
}

// The limit counts the orders of the whole cluster, so no other test restarts anything.
func TestOneNodeRestartsAtATimeAndSuccessIsItsPodsGoing(t *testing.T) {
	w, node := agentWorld(t, false, "kubelet: {state: frozen}")
	other := w.agentOn(w.create(`{apiVersion: v1, kind: Node, metadata: {name: @-b}}`), "")
	stuck := w.terminating("stuck", "", "")
	w.pod("running", "annotations: {unstick.dev/hold: 'true'}", "")
	w.terminating("agent", "labels: {app.kubernetes.io/name: unstick, app.kubernetes.io/component: agent}", "")
	w.start("allow: [{action: restart-kubelet}, {action: restart-runtime}, {action: cordon-node}]")
	w.incident(finding(node, "restart-runtime", "restart-kubelet"))
	p := w.proposal(1, schemas.ProposalOpen)
	w.expect(p.Action == "restart-kubelet" && len(p.Targets[0].Pods) == 1 && p.Targets[0].Pods[0] == stuck, p)
	w.approve(p)
	w.proposal(1, schemas.ProposalConfirming)
	order := inspect.As[schemas.NodeAction](w.get(orderOf(p)))
	w.expect(order.Spec.NodeUID == node.UID && order.Spec.BootID == "boot" && order.Metadata.OwnerReferences[0].UID == node.UID, order)
	w.expect(order.Spec.NodesRestarting == 1, order)
	w.expect(order.Spec.ExpiresAt.Sub(w.clock.Now()) <= 2*time.Minute && len(w.changes()) == 1, w.changes())

	w.patch(orderOf(p), `{status: {phase: done}}`, "status")
	w.tell(schemas.Incident{ID: "i2", Findings: []schemas.Finding{finding(other, "restart-kubelet", "cordon-node")}})
	refusal := w.audited(schemas.EventRemediationRefused, schemas.RefusedRestarting)
	w.expect(strings.Contains(refusal.Reason, "node "+w.name+" has not come back") && len(w.proposals("i2")) == 1, w.proposals("i2"))

	w.setReady(node, true)
	w.reports(node, "kubelet: {state: answers, pid: 6}")
	w.patch(orderOf(p), `{status: {recovered: true}}`, "status")
	w.recover()
	await.Until(t, "the next node's turn", func() bool { w.reports(other, ""); w.step(10 * time.Second); return len(w.proposals("i2")) == 2 })
	w.proposal(1, schemas.ProposalConfirming)
	w.delete(stuck, atOnce)
	await.Until(t, "the restart to count", func() bool { w.step(time.Second); return w.proposals("i1")[0].State == schemas.ProposalSucceeded })
	w.stop()

	// Someone else orders a restart between the guards and the write.
	var told []schemas.Proposal
	fixer := w.fixer()
	fixer.Pauses = func(context.Context) ([]schemas.Pause, error) {
		w.patch(orderOf(p), `{status: {recovered: false}}`, "status")
		return nil, nil
	}
	w.reports(other, "")
	w.must(fixer.Fix(w.ctx, incidentOf(finding(other, "restart-kubelet")), Dialogue{
		Actor: cli, Ask: func(schemas.Proposal) Answer { return Answer{Yes: true} }, Tell: func(p schemas.Proposal) { told = append(told, p) },
	}))
	w.expect(len(told) == 1 && len(told[0].ApprovedBy) == 1 && told[0].Outcomes[other.UID].Refusal == schemas.RefusedRestarting, told)
}

func TestWhatTheAgentRefusesOrNeverTakesIsAFailure(t *testing.T) {
	for want, answer := range map[string]func(*world, ref){
		"refused: it is too hot": func(w *world, order ref) {
			w.patch(order, `{status: {phase: refused, message: it is too hot}}`, "status")
		},
		"did not take the order": func(w *world, _ ref) { w.step(3 * time.Minute) },
	} {
		t.Run(want, func(t *testing.T) {
			w, node := agentWorld(t, true, "")
			pod := w.terminating("p", "", "")
			w.reports(node, stillRuns(pod, ""))
			w.start("allow: [{action: kill-container, approvals: 0, rules: [stuck]}]")
			w.incident(finding(pod, "kill-container"))
			p := w.proposal(1, schemas.ProposalConfirming)
			w.expect(inspect.As[schemas.NodeAction](w.get(orderOf(p))).Spec.Pods[0].Ref() == pod, w.get(orderOf(p)))
			answer(w, orderOf(p))
			p = w.proposal(1, schemas.ProposalFailed)
			w.expect(p.Outcomes[pod.UID].Result == schemas.ResultFailed && strings.Contains(p.Reason, want), p)
		})
	}
}

func TestAnOrderIsNotMadeAgainAfterACrash(t *testing.T) {
	w, node := agentWorld(t, true, "")
	pod := w.terminating("p", "", "")
	w.reports(node, stillRuns(pod, ""))
	const settings = "allow: [{action: kill-container, approvals: 0, rules: [stuck]}]"
	w.onWrite = func(forward func()) { forward(); w.cancel() }
	w.start(settings)
	w.incident(finding(pod, "kill-container"))
	await.Until(t, "the order", func() bool { return len(w.changes()) == 1 })
	w.stop()
	w.start(settings)
	p := w.proposal(1, schemas.ProposalConfirming)
	w.expect(p.Outcomes[pod.UID].Result == schemas.ResultApplied && len(w.changes()) == 1, p)
}

func TestContainersOfAPodThatIsGoneNeedAPersonAndKeepTheirProtection(t *testing.T) {
	w, node := agentWorld(t, true, "")
	gone := ref{APIVersion: "v1", Kind: "Pod", Namespace: w.name, Name: "gone", UID: "u"}
	w.reports(node, stillRuns(gone, "goneSince: '2020-01-01T00:00:00Z'"))
	w.start("protectedNamespaces: [@], allow: [{action: kill-container, approvals: 0, rules: [stuck]}]")
	w.incident(finding(node, "kill-container"))
	w.refused(1, schemas.RefusedProtected)
	w.stop()
	w.start("allow: [{action: kill-container, approvals: 0, rules: [stuck]}]")
	p := w.proposal(2, schemas.ProposalOpen)
	w.expect(p.Approvals == 1 && p.Targets[0].Pods[0] == gone, p)
}

func TestAMachineWhoseAgentReportsIsNotOff(t *testing.T) {
	w, node := agentWorld(t, false, "")
	w.start("allow: [{action: taint-out-of-service}]")
	w.incident(finding(node, "taint-out-of-service"))
	w.refused(1, schemas.RefusedSecondWriter)
	w.step(schemas.AgentSilentAfter)
	p := w.proposal(2, schemas.ProposalOpen)
	w.reports(node, "")
	w.approve(p)
	w.refused(2, schemas.RefusedSecondWriter)
}

func TestAForceDeleteIsNoSuccessWhileTheContainerRuns(t *testing.T) {
	w, node := agentWorld(t, true, "")
	pod := w.delete(w.pod("p", "", ""), metav1.DeleteOptions{})
	var told []schemas.Proposal
	fixer := w.fixer()
	w.must(fixer.Fix(w.ctx, incidentOf(finding(pod, "force-delete-pod")), w.agreeing(&told)))
	effects := fixer.Confirm(w.ctx, schemas.Report{})
	w.expect(len(effects.Doubts) == 1, "the agent has yet to look")
	w.step(20 * time.Second)
	w.reports(node, stillRuns(pod, ""))
	effects = fixer.Confirm(w.ctx, schemas.Report{})
	w.expect(effects.Stuck == 1, effects)
	waiting := finding(pod)
	waiting.State, waiting.WaitsFor = schemas.FindingWaiting, &schemas.Cause{Rule: "node-containers-orphaned", Object: node}
	effects = fixer.Confirm(w.ctx, schemas.Report{Incidents: []schemas.Incident{{Findings: []schemas.Finding{waiting}}}})
	w.expect(effects.Stuck == 1, "a finding that waits for the container does not put off the verdict")
	w.step(schemas.AgentSilentAfter)
	effects = fixer.Confirm(w.ctx, schemas.Report{})
	w.expect(len(effects.Doubts) == 1, "silence does not end it")
	for _, state := range []string{"frozen", "unknown"} {
		w.reports(node, "pods: null, runtime: {state: "+state+"}")
		effects = fixer.Confirm(w.ctx, schemas.Report{})
		w.expect(len(effects.Doubts) == 1, "nor does an agent whose runtime is "+state)
	}
	w.reports(node, "runtime: {state: answers}")
	effects = fixer.Confirm(w.ctx, schemas.Report{})
	w.expect(effects.Cleared == 1, effects)
}

func TestAForceDeleteSaysOfWhichPodsTheContainersGoOnRunning(t *testing.T) {
	w, node := agentWorld(t, false, "")
	runs, stopped := w.terminating("runs", "", ""), w.terminating("stopped", "", "")
	w.reports(node, stillRuns(runs, ""))
	warned := func() (pods []ref) {
		asked := 0
		w.must(w.fixer().Fix(w.ctx, incidentOf(finding(runs, "force-delete-pod"), finding(stopped, "force-delete-pod")), Dialogue{Ask: func(p schemas.Proposal) Answer {
			for _, target := range p.Targets {
				if asked++; strings.Contains(p.Risk, "will go on running") {
					pods = append(pods, target.Object)
				}
			}
			return Answer{}
		}}))
		w.expect(asked == 2, asked)
		return pods
	}
	pods := warned()
	w.expect(len(pods) == 1 && pods[0] == runs, pods)
	w.step(schemas.AgentSilentAfter)
	pods = warned()
	w.expect(pods == nil, pods)
}

func TestNothingWiderIsOfferedWhileACureTakesEffect(t *testing.T) {
	w, node := agentWorld(t, true, "")
	pod := w.terminating("p", "", "")
	w.reports(node, stillRuns(pod, ""))
	var told []schemas.Proposal
	fixer := w.fixer()
	w.must(fixer.Fix(w.ctx, incidentOf(finding(pod, "kill-container")), w.agreeing(&told)))
	w.reports(node, "pods: null")
	w.must(fixer.Fix(w.ctx, incidentOf(finding(pod, "force-delete-pod")), w.agreeing(&told)))
	w.expect(len(told) == 1, told)
	w.step(10 * time.Minute)
	w.must(fixer.Fix(w.ctx, incidentOf(finding(pod, "force-delete-pod")), w.agreeing(&told)))
	w.expect(len(told) == 2 && told[1].Action == "force-delete-pod", told)
}

func TestADaemonThatMayBeStartingIsLeftAlone(t *testing.T) {
	w, node := agentWorld(t, true, "")
	w.reports(node, fmt.Sprintf("kubelet: {state: down, since: %q}", w.clock.Now().Format(time.RFC3339)))
	var told []schemas.Proposal
	w.must(w.fixer().Fix(w.ctx, incidentOf(finding(node, "restart-kubelet", "cordon-node")), w.agreeing(&told)))
	w.expect(len(told) == 1 && strings.Contains(told[0].Reason, "may be starting"), told)
}

func TestANodeCannotCallALivePodGone(t *testing.T) {
	w, node := agentWorld(t, true, "")
	w.reports(node, stillRuns(w.pod("p", "", ""), "goneSince: '2020-01-01T00:00:00Z'"))
	var told []schemas.Proposal
	w.must(w.fixer().Fix(w.ctx, incidentOf(finding(node, "kill-container")), w.agreeing(&told)))
	w.expect(len(told) == 0, told)
}

// Only a report that is seen to stand still counts as silence, so it does not matter whose clock is wrong.
func TestAnAgentIsWatchedBeforeItIsCalledSilent(t *testing.T) {
	for name, c := range map[string]struct {
		action string
		// ours is how far our clock is ahead of the API server's.
		ours    time.Duration
		reports bool
	}{
		"ahead and reporting":     {"taint-out-of-service", time.Hour, true},
		"ahead and silent":        {"taint-out-of-service", time.Hour, false},
		"behind and reporting":    {"taint-out-of-service", -time.Hour, true},
		"behind and silent":       {"taint-out-of-service", -time.Hour, false},
		"just too far, for a pod": {"force-delete-pod", schemas.AgentSilentAfter, true},
	} {
		t.Run(name, func(t *testing.T) {
			w, node := agentWorld(t, false, "")
			target := node
			if c.action == "force-delete-pod" {
				target = w.terminating("db-0", "labels: {statefulset.kubernetes.io/pod-name: db-0}", "")
			}
			report := func() {
				w.patch(ref{APIVersion: schemas.APIVersion, Kind: "NodeReport", Name: node.Name},
					fmt.Sprintf(`{status: {lastHeartbeatTime: %q}}`, w.clock.Now().Add(-c.ours).Format(time.RFC3339)))
			}
			report()
			var told []schemas.Proposal
			fixer, dialogue := w.fixer(), w.agreeing(&told)
			dialogue.Listen = func(wait time.Duration) {
				w.expect(wait == schemas.AgentSilentAfter, wait)
				if w.step(wait); c.reports {
					report()
				}
			}
			fix := func() schemas.Outcome {
				w.must(fixer.Fix(w.ctx, incidentOf(finding(target, c.action)), dialogue))
				return told[len(told)-1].Outcomes[target.UID]
			}
			if c.ours < 0 {
				w.expect(fix().Refusal == schemas.RefusedSecondWriter, told)
				dialogue.Listen(schemas.AgentSilentAfter)
			}
			outcome := fix()
			w.expect((outcome.Refusal == schemas.RefusedSecondWriter) == c.reports && (outcome.Result == schemas.ResultApplied) != c.reports, outcome)
		})
	}
}
