//go:build linux

package nodes

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/internal/testkit/nodelab"
	"github.com/unstick-dev/unstick/schemas"
)

// Many nodes are down or restart at once. There is no hook. The last two entries and the rules are for the long run.
const manyCures = `
  remediation:
    confirmWithin: 3m
    limits: {unhealthyNodesPercent: 100, nodesRestarting: 20}` + allowCures + `
      - {action: force-delete-pod, approvers: [U0ANA], when: 'target.namespace == "agent-forced"'}
      - {action: taint-out-of-service, approvers: [U0ANA], when: 'target.name == "agent-unsupervised"'}
` + withAgents + `
ruleFiles:
  rash.yaml: |
    apiVersion: unstick.dev/v1
    kind: Rule
    metadata: {name: rash}
    spec:
      match: {kinds: [Node]}
      when: object.metadata.name == "agent-unsupervised" && object.condition("Ready").status == "Unknown"
      summary: The machine is taken to be off
      remediations: [{action: taint-out-of-service}]
  forceful.yaml: |
    apiVersion: unstick.dev/v1
    kind: Rule
    metadata: {name: forceful}
    spec:
      match: {kinds: [Pod]}
      when: object.metadata.namespace == "agent-forced" && has(object.metadata.deletionTimestamp)
      since: object.metadata.deletionTimestamp
      summary: The pod is to be forced
      causedBy: [{rule: pod-terminating-kubelet}]
      remediations: [{action: force-delete-pod}]
`

var agentPlays = map[string]func(*site, cluster){
	"frozen-kubelet":    (*site).cureAFrozenKubelet,
	"wedged-kubelet":    (*site).cureAWedgedKubelet,
	"frozen-containerd": (*site).cureAFrozenContainerd,
	"frozen-shim":       (*site).cureAFrozenShim,
	"busy-mount":        (*site).nameABusyMount,
	"confinement":       (*site).confineAnAgent,
}

func TestAgents(t *testing.T) {
	t.Parallel()
	playAll(t, sharedLab(t).install("unstick-cures", quickRules+manyCures), agentPlays)
}

// patient is a node with an agent, a pod that is going to be stuck, and others that no cure may disturb.
type patient struct {
	cluster
	site       *site
	node       *nodelab.Node
	pod        *corev1.Pod
	bystanders map[*corev1.Pod]string
	daemons    map[nodelab.Service]int
}

func (s *site) admit(c cluster, name string) *patient {
	c.t.Helper()
	c.namespace(name)
	p := &patient{cluster: c, site: s, node: c.bootWithAgent(kubelet.Node{Name: name}), bystanders: map[*corev1.Pod]string{}}
	p.pod = c.addPod(p.node, "web")
	stays := func(spec *corev1.PodSpec) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	for _, pod := range []*corev1.Pod{c.addPod(p.node, "bystander", stays), c.agentPod(p.node)} {
		p.bystanders[pod] = c.identity(p.node, pod)
	}
	c.awaitReady(p.pod)
	p.daemons = map[nodelab.Service]int{nodelab.Kubelet: p.node.PID(nodelab.Kubelet), nodelab.Containerd: p.node.PID(nodelab.Containerd)}
	// Await would also wait for the agents of the nodes that others have broken.
	_, err := s.URL(c.t.Context(), "all")
	must(c.t, err)
	return p
}

// freezeAndDelete leaves the pod Terminating.
func (p *patient) freezeAndDelete(which nodelab.Selector) {
	p.t.Helper()
	must(p.t, p.node.Freeze(p.t.Context(), which))
	p.deletePod(p.pod)
}

// awaitNamed waits for an incident whose root has a text in its summary, and requires that it suggests only these of the agent's cures.
func (p *patient) awaitNamed(text string, cures ...string) (root schemas.Finding) {
	p.t.Helper()
	await.Within(p.t, time.Minute, "an incident that says "+text, func() bool {
		return slices.ContainsFunc(p.site.about(p.node.Name), func(incident schemas.Incident) bool {
			root = incident.Findings[0]
			return strings.Contains(root.Summary, text)
		})
	})
	var suggested []string
	for _, s := range root.Remediations {
		if slices.Contains([]string{schemas.RestartKubelet, schemas.RestartRuntime, schemas.KillContainer}, s.Action) {
			suggested = append(suggested, s.Action)
		}
	}
	if !slices.Equal(suggested, cures) {
		p.t.Fatalf("%q suggests %v, not %v", root.Summary, suggested, cures)
	}
	return root
}

func (p *patient) shows(f schemas.Finding, evidence ...string) {
	p.t.Helper()
	for _, text := range evidence {
		if !strings.Contains(strings.Join(f.Evidence, "\n"), text) {
			p.t.Errorf("the evidence lacks %q: %q", text, f.Evidence)
		}
	}
}

// cure approves an action in Slack, and requires that one order does it.
func (p *patient) cure(action string, restarted ...nodelab.Service) {
	p.t.Helper()
	p.site.approve(p.t, p.node.Name, action+" on 1 target")
	p.site.awaitReply(p.t, p.node.Name, action+" on 1 target worked")
	if _, err := p.current(p.pod); err == nil {
		p.t.Error("it is said to have worked, and the pod is still there")
	}
	p.checkOrder(action)
	p.checkRecovery(restarted...)
}

func (p *patient) checkOrder(action string) {
	p.t.Helper()
	orders := p.orders(p.node.Name)
	if len(orders) != 1 || orders[0].Spec.Action != action {
		p.t.Fatalf("want one order for %s; got %+v", action, orders)
	}
	status := p.awaitOrder(orders[0].Metadata.Name)
	if threads, err := os.ReadFile(p.node.Path(path.Join(status.Saved, "threads.txt"))); status.Phase != schemas.OrderDone || len(threads) == 0 {
		p.t.Errorf("the order stands at %+v, and saved %d bytes of threads: %v", status, len(threads), err)
	}
}

// checkRecovery requires that the incidents end, that nothing of the pod runs, and that all else has run throughout.
func (p *patient) checkRecovery(restarted ...nodelab.Service) {
	p.t.Helper()
	p.awaitGone(p.pod)
	must(p.t, p.node.AwaitReady(p.t.Context()))
	must(p.t, await.Success(p.t.Context(), func(context.Context) error {
		open := map[string]bool{}
		for _, incident := range p.site.about(p.node.Name) {
			open[incident.ID] = !incident.Resolved()
		}
		for id := range open {
			if open[id] {
				return fmt.Errorf("the incident %s is open", id)
			}
		}
		return nil
	}))
	p.awaitAgent(p.node)
	for service, was := range p.daemons {
		if now := p.node.PID(service); (now != was) != slices.Contains(restarted, service) {
			p.t.Errorf("%s had the pid %d, and has %d", service, was, now)
		}
	}
	for pod, was := range p.bystanders {
		if now := p.identity(p.node, pod); now != was {
			p.t.Errorf("a bystander was %s, and is %s", was, now)
		}
	}
}

func (s *site) cureAFrozenKubelet(c cluster) {
	p := s.admit(c, "agent-kubelet")
	p.freezeAndDelete(nodelab.Kubelet)
	p.shows(p.awaitNamed("is not Ready: its kubelet is frozen", schemas.RestartKubelet), "while the runtime answers", "the machine is on")
	p.cure(schemas.RestartKubelet, nodelab.Kubelet)
}

// This is the reference incident. The kubelet's own check of its loop passes for five more minutes, so the pods have to tell.
func (s *site) cureAWedgedKubelet(c cluster) {
	p := s.admit(c, "agent-wedged")
	must(c.t, p.node.Wedge(c.t.Context()))
	added := []*corev1.Pod{c.addPod(p.node, "new-1"), c.addPod(p.node, "new-2")}
	c.deletePod(p.pod)
	p.awaitNamed("is Ready, but its kubelet", schemas.RestartKubelet)
	p.cure(schemas.RestartKubelet, nodelab.Kubelet)
	for _, pod := range added {
		c.awaitReady(pod)
	}
}

// The node stops being Ready at about the time that the rules fire, and the cure is the same either way.
func (s *site) cureAFrozenContainerd(c cluster) {
	p := s.admit(c, "agent-containerd")
	p.freezeAndDelete(nodelab.Containerd)
	root := p.awaitNamed("container runtime", schemas.RestartRuntime)
	p.shows(root, "containerd runs and does not answer")
	p.cure(schemas.RestartRuntime, nodelab.Containerd)
}

func (s *site) cureAFrozenShim(c cluster) {
	p := s.admit(c, "agent-shim")
	doomed, err := p.node.Find(nodelab.Containers(p.pod))
	must(c.t, err)
	p.freezeAndDelete(nodelab.Shim(p.pod))
	root := p.awaitNamed("its shim on agent-shim is frozen", schemas.KillContainer)
	p.shows(root, fmt.Sprintf("(pid %d), is frozen", doomed[0].Parent), "container app still running")
	p.cure(schemas.KillContainer)
	p.checkEnded(doomed)
}

// checkEnded goes by pids, since a process that has outlived its shim is no longer found by its pod.
func (p *patient) checkEnded(doomed []nodelab.Process) {
	p.t.Helper()
	all, err := p.node.Processes()
	must(p.t, err)
	for _, process := range all {
		if slices.ContainsFunc(doomed, func(d nodelab.Process) bool { return process.ID == d.ID || process.ID == d.Parent }) {
			p.t.Errorf("%v runs on", process)
		}
	}
}

func (s *site) nameABusyMount(c cluster) {
	p := s.admit(c, "agent-mount")
	release, err := p.node.HoldMount(c.t.Context(), p.pod)
	must(c.t, err)
	c.deletePod(p.pod)
	root := p.awaitNamed("the mount of " + p.pod.Spec.Volumes[0].Name + " is busy")
	p.shows(root, "Process sleep (pid ", "none of its containers run")
	must(c.t, release(c.t.Context()))
	p.checkRecovery()
}
