//go:build linux && long

package nodes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/nodelab"
	"github.com/unstick-dev/unstick/schemas"
)

func init() {
	agentPlays["stalled-loop"] = (*site).cureAStalledLoop
	agentPlays["unsupervised"] = (*site).offerNothingWithoutASupervisor
	agentPlays["force-delete"] = (*site).forceDeleteARunningPod
}

// proposals gives all that have a target with a prefix, also those that a guard refused.
func (s *site) proposals(c cluster, prefix string) (all []schemas.Proposal) {
	c.t.Helper()
	said := c.kubectl("exec", "--namespace", s.Name, "deployment/"+s.Name, "--", "unstick", "proposals", "--all", "--output=json")
	must(c.t, json.Unmarshal([]byte(said), &all))
	return slices.DeleteFunc(all, func(p schemas.Proposal) bool {
		return !slices.ContainsFunc(p.Targets, func(t schemas.Target) bool { return strings.HasPrefix(t.Object.Name, prefix) })
	})
}

// awaitRefusal also requires that nothing was offered for the node, or done to it.
func (p *patient) awaitRefusal(action, why string) {
	p.t.Helper()
	var proposals []schemas.Proposal
	await.Until(p.t, action+" to be refused, since "+why, func() bool {
		proposals = p.site.proposals(p.cluster, p.node.Name)
		return slices.ContainsFunc(proposals, func(made schemas.Proposal) bool { return made.Action == action && strings.Contains(made.Reason, why) })
	})
	for _, made := range proposals {
		if made.State != schemas.ProposalRefused {
			p.t.Errorf("%s is %s", made.Action, made.State)
		}
	}
	p.checkUntouched()
}

func (p *patient) checkUntouched() {
	p.t.Helper()
	if orders := p.orders(p.node.Name); len(orders) > 0 || p.node.PID(nodelab.Kubelet) != p.daemons[nodelab.Kubelet] {
		p.t.Fatalf("the kubelet of %s was restarted, or has the orders %+v", p.node.Name, orders)
	}
}

// One pod is too few to blame the node, until the kubelet's own check fails after five minutes.
func (s *site) cureAStalledLoop(c cluster) {
	p := s.admit(c, "agent-loop")
	must(c.t, p.node.Wedge(c.t.Context()))
	c.deletePod(p.pod)
	c.awaitReport(p.node, 5*time.Minute, "a stalled loop", func(r schemas.NodeReportStatus) bool { return r.SyncLoop == schemas.SyncLoopStalled })
	p.awaitNamed("is Ready, but its kubelet has a stalled sync loop", schemas.RestartKubelet)
	p.cure(schemas.RestartKubelet, nodelab.Kubelet)
}

// The built-in rule suggests no taint while the agent reports. The rule rash does, and meets the guard.
func (s *site) offerNothingWithoutASupervisor(c cluster) {
	p := s.admit(c, "agent-unsupervised")
	must(c.t, p.node.Unsupervise(c.t.Context(), nodelab.Kubelet))
	p.freezeAndDelete(nodelab.Kubelet)
	root := p.awaitNamed("is not Ready: its kubelet is frozen")
	p.shows(root, "The agent cannot restart it: runsv", "the machine is on")
	if slices.ContainsFunc(root.Remediations, func(s schemas.Suggestion) bool { return s.Action == "taint-out-of-service" }) {
		c.t.Errorf("the rule suggests %v", root.Remediations)
	}
	p.awaitRefusal("taint-out-of-service", "still reports, so the machine is on")
}

// The built-in rule suggests only the kill. The rule forceful suggests the force delete.
func (s *site) forceDeleteARunningPod(c cluster) {
	const name, kill, force = "agent-forced", "kill-container on 1 target", "force-delete-pod on 1 target"
	t, p := c.t, s.admit(c, name)
	doomed, err := p.node.Find(nodelab.Containers(p.pod))
	must(t, err)
	p.freezeAndDelete(nodelab.Shim(p.pod))
	if root := p.awaitNamed("is frozen", schemas.KillContainer); len(root.Remediations) != 1 {
		t.Errorf("the rule suggests %v", root.Remediations)
	}
	s.decide(t, name, kill, "Deny", func() bool { return len(s.replies(name, kill+" was denied")) > 0 })
	s.awaitReply(t, name, "they will go on running")
	s.approve(t, name, force)
	c.awaitGone(p.pod)
	p.awaitNamed("still run on node "+name+", although the pod is gone", schemas.KillContainer)
	await.Within(t, 3*time.Minute, "the verdict", func() bool {
		return len(s.replies(name, force+" worked"))+len(s.replies(name, force+" did not work")) > 0
	})
	if len(s.replies(name, force+" worked")) > 0 || len(s.replies(name, "still runs on node "+name)) == 0 {
		t.Fatal("the force delete was not found to have left the container running")
	}
	p.cure(schemas.KillContainer)
	p.checkEnded(doomed)
}

// It is not parallel, since the limit counts the orders of the whole cluster, and fix acts on all of it.
func TestOneNodeAtATimeAlsoFromATerminal(t *testing.T) {
	c := sharedLab(t)
	s := c.install("unstick-limit", quickRules+"  remediation:\n    limits: {unhealthyNodesPercent: 100}"+allowCures+withAgents)
	broken, next, shim := s.admit(c, "limit-broken"), s.admit(c, "limit-next"), s.admit(c, "limit-shim")
	fix := c.fixAsAPerson()

	must(t, broken.node.Break(nodelab.Kubelet))
	broken.freezeAndDelete(nodelab.Kubelet)
	shim.freezeAndDelete(nodelab.Shim(shim.pod))
	s.approve(t, broken.node.Name, "restart-kubelet on 1 target")
	next.freezeAndDelete(nodelab.Kubelet)

	// A kill is no restart, and does not wait for one.
	shim.awaitNamed("is frozen", schemas.KillContainer)
	fix("Changed 1 target: 1 cleared", "--namespace", shim.node.Name)
	shim.checkOrder(schemas.KillContainer)
	shim.checkRecovery()

	const why = "node limit-broken has not come back"
	s.awaitReply(t, broken.node.Name, "has not come back in 2 minutes")
	next.awaitNamed("is not Ready: its kubelet is frozen", schemas.RestartKubelet)
	next.awaitRefusal(schemas.RestartKubelet, why)
	fix(why)
	next.checkUntouched()

	must(t, broken.node.Mend(t.Context(), nodelab.Kubelet))
	broken.checkRecovery(nodelab.Kubelet)
	c.awaitOrder(c.orders(broken.node.Name)[0].Metadata.Name)
	fix("Changed 1 target: 1 cleared")
	next.checkOrder(schemas.RestartKubelet)
	next.checkRecovery(nodelab.Kubelet)
}

const onCall = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: on-call}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list]}
  - {apiGroups: [unstick.dev], resources: [nodeactions], verbs: [create]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: on-call}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: on-call}
subjects: [{kind: Group, name: on-call}]
`

// fixAsAPerson gives a function that runs unstick fix for somebody who may only read and give orders, and requires a text in its output.
func (c cluster) fixAsAPerson() func(want string, args ...string) {
	t, dir := c.t, c.t.TempDir()
	c.apply(onCall)
	certificate, key, err := c.Certify("ana", "on-call", "127.0.0.1")
	must(t, err)
	kubeconfig, config := filepath.Join(dir, "kubeconfig"), filepath.Join(dir, "unstick.yaml")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "lab", Contexts: map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "ana"}},
		Clusters:  map[string]*clientcmdapi.Cluster{"lab": {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"ana": {ClientCertificateData: certificate, ClientKeyData: key}},
	}, kubeconfig))
	must(t, os.WriteFile(config, []byte(quickRules+"  remediation: {limits: {unhealthyNodesPercent: 100}}\n"), 0o600))
	return func(want string, args ...string) {
		t.Helper()
		args = append([]string{"fix", "--yes", "--kubeconfig", kubeconfig, "--config", config, fmt.Sprint("--wait=", await.Patience)}, args...)
		said, err := exec.CommandContext(t.Context(), "unstick", args...).CombinedOutput()
		if t.Logf("unstick %s\n%s", strings.Join(args, " "), said); !strings.Contains(strings.Join(strings.Fields(string(said)), " "), want) {
			t.Fatalf("fix does not say %q: %v", want, err)
		}
	}
}
