package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	rbac "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/schemas"
)

// shipper deploys to a namespace of its own, and asks with a developer's rights there.
type shipper struct {
	*testing.T
	lab                   *lab.Lab
	namespace, kubeconfig string
}

func newShipper(t *testing.T, l *lab.Lab, namespace string) shipper {
	_, err := l.Client.CoreV1().Namespaces().Create(t.Context(), &core.Namespace{ObjectMeta: meta.ObjectMeta{Name: namespace}}, meta.CreateOptions{})
	must(t, err)
	view := rbac.PolicyRule{APIGroups: []string{"", "apps", "batch", "policy", "autoscaling", "networking.k8s.io", "acme.example"}, Resources: []string{"*"}, Verbs: []string{"list", "watch"}}
	account, err := l.ServiceAccount(t.Context(), namespace, "developer", lab.Grant{Namespace: namespace, Rules: []rbac.PolicyRule{view}})
	must(t, err)
	return shipper{t, l, namespace, account.Kubeconfig}
}

func (s shipper) args(words ...string) []string {
	if words[0] == "wait" && !slices.Contains(words, "--timeout") {
		words = append(words, "--timeout", await.Patience.String())
	}
	return append(words, "--kubeconfig", s.kubeconfig, "-n", s.namespace)
}

func (s shipper) deploy(name, behaviour string) {
	labels := map[string]string{"app": name}
	probe := &core.Probe{ProbeHandler: core.ProbeHandler{TCPSocket: &core.TCPSocketAction{Port: intstr.FromInt(80)}}}
	_, err := s.lab.Client.AppsV1().Deployments(s.namespace).Create(s.Context(), &apps.Deployment{
		ObjectMeta: meta.ObjectMeta{Name: name},
		Spec: apps.DeploymentSpec{Replicas: new(int32(1)), Selector: &meta.LabelSelector{MatchLabels: labels}, Template: core.PodTemplateSpec{
			ObjectMeta: meta.ObjectMeta{Labels: labels, Annotations: map[string]string{kubelet.Behaviour: behaviour}},
			Spec:       core.PodSpec{Containers: []core.Container{{Name: "app", Image: "app:0", ReadinessProbe: probe}}},
		}},
	}, meta.CreateOptions{})
	must(s, err)
}

func (s shipper) roll(name, behaviour string, version int) {
	patch := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}},"spec":{"containers":[{"name":"app","image":"app:%d"}]}}}}`, kubelet.Behaviour, behaviour, version)
	_, err := s.lab.Client.AppsV1().Deployments(s.namespace).Patch(s.Context(), name, types.StrategicMergePatchType, []byte(patch), meta.PatchOptions{})
	must(s, err)
}

// podOf waits for a pod of some version that is not leaving.
func (s shipper) podOf(name string, version int) (found core.Pod) {
	await.Until(s, "a pod of "+name, func() bool {
		pods, err := s.lab.Client.CoreV1().Pods(s.namespace).List(s.Context(), meta.ListOptions{LabelSelector: "app=" + name})
		must(s, err)
		for _, found = range pods.Items {
			if found.DeletionTimestamp == nil && found.Spec.Containers[0].Image == fmt.Sprint("app:", version) {
				return true
			}
		}
		return false
	})
	return found
}

func (s shipper) evict(pod core.Pod) {
	must(s, s.lab.Client.CoreV1().Pods(s.namespace).EvictV1(s.Context(), &policy.Eviction{ObjectMeta: meta.ObjectMeta{Name: pod.Name, Namespace: s.namespace}}))
}

// background starts a command, and gives what it has said so far and the means to wait for its exit status.
func (s shipper) background(words ...string) (said *output, status func() int) {
	cmd, said := command(s, s.args(words...)...), &output{}
	cmd.Stdout, cmd.Stderr = said, said
	must(s, cmd.Start())
	return said, func() int {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode()
	}
}

func (s shipper) hears(said *output, words string) {
	s.Helper()
	await.Until(s, fmt.Sprintf("the words %q", words), func() bool { return strings.Contains(said.String(), words) })
}

func TestWaitAndWhyOnACluster(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Options{Controllers: true})
	_, err := l.AddNode(t.Context(), kubelet.Node{Name: "n1"})
	must(t, err)
	var playing sync.WaitGroup
	play := func(namespace string, run func(shipper)) {
		playing.Go(func() { t.Run(namespace, func(t *testing.T) { run(newShipper(t, l, namespace)) }) })
	}
	for n := range 5 {
		play(fmt.Sprint("healthy-", n), shipper.passesHealthyRollouts)
	}
	for behaviour, cause := range map[string]string{
		kubelet.BadImage: "cannot pull image app:1", kubelet.Crashing: "keeps crashing", kubelet.NoSecret: `secret "settings" not found`, "quota": "exceeded quota",
	} {
		play(behaviour, func(s shipper) { s.failsEarly(behaviour, cause) })
	}
	play("others", shipper.followsAndGivesUp)
	play("chart", shipper.waitsForAChart)
	play("events", shipper.readsEvents)
	playing.Wait()
	newShipper(t, l, "outage").outlastsAnOutage()
}

// passesHealthyRollouts has a grace that each start outlasts, so that only the sort of trouble keeps the wait from failing.
func (s shipper) passesHealthyRollouts() {
	s.deploy("web", kubelet.Slow)
	for version := 1; version <= 10; version++ {
		s.roll("web", kubelet.Slow, version)
		said, status := s.background("wait", "deploy/web", "--grace", "0s")
		if version%3 == 0 {
			s.evict(s.podOf("web", version))
		}
		if got := status(); got != 0 {
			s.Fatalf("version %d: status %d\n%s", version, got, said)
		}
		if pod := s.podOf("web", version); version%3 != 0 && !kubelet.PodReady(&pod) {
			s.Fatalf("version %d passed before its pod was Ready:\n%s", version, said)
		}
	}
}

func (s shipper) failsEarly(behaviour, cause string) {
	s.deploy("web", "")
	unstick(s, 0, s.args("wait", "deploy/web")...)
	if behaviour == "quota" {
		one := core.ResourceList{core.ResourcePods: resource.MustParse("1")}
		quotas := s.lab.Client.CoreV1().ResourceQuotas(s.namespace)
		_, err := quotas.Create(s.Context(), &core.ResourceQuota{ObjectMeta: meta.ObjectMeta{Name: "small"}, Spec: core.ResourceQuotaSpec{Hard: one}}, meta.CreateOptions{})
		must(s, err)
		await.Until(s, "the quota to be counted", func() bool {
			quota, err := quotas.Get(s.Context(), "small", meta.GetOptions{})
			return err == nil && len(quota.Status.Used) > 0
		})
	}
	s.roll("web", behaviour, 1)
	said, status := s.background("wait", "-l", "app=web")
	// Progress names a trouble after the status.
	s.hears(said, "; ")
	firstSign := time.Now()
	got, took := status(), time.Since(firstSign)
	if all := said.String(); got != exitFound || took > 30*time.Second || !strings.Contains(all, cause) || !strings.Contains(all, "waiting will not help: Deployment "+s.namespace+"/web") {
		s.Errorf("want %q, and got status %d after %s:\n%s", cause, got, took, all)
	}
	stdout, _ := unstick(s, exitFound, s.args("why", "deploy/web", "-o", "json")...)
	if answer := decode[schemas.Answer](s, stdout); answer.Verdict != schemas.VerdictStuck || !strings.Contains(fmt.Sprint(answer.Warnings), "not allowed to list") {
		s.Errorf("why says:\n%s", stdout)
	}
	if behaviour != "quota" {
		// The pod that is still broken is not the new revision's.
		s.roll("web", kubelet.Slow, 2)
		unstick(s, 0, s.args("wait", "deploy/web", "--grace", "0s")...)
	}
}

// readsEvents has a cause that a kubelet tells only in an Event.
func (s shipper) readsEvents() {
	s.deploy("web", kubelet.Unready)
	// An Event from before the pod ran would not count.
	await.Until(s, "the pod to run", func() bool { return s.podOf("web", 0).Status.Phase == core.PodRunning })
	pod := s.podOf("web", 0)
	const said = "Readiness probe failed: the cache is cold"
	_, err := s.lab.Client.CoreV1().Events(s.namespace).Create(s.Context(), &core.Event{
		ObjectMeta: meta.ObjectMeta{Name: "probe"}, Type: core.EventTypeWarning, Reason: "Unhealthy", Message: said, LastTimestamp: meta.Now(),
		InvolvedObject: core.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: s.namespace, Name: pod.Name, UID: pod.UID},
	}, meta.CreateOptions{})
	must(s, err)
	config := writeFile(s, "unstick.yaml", "rules: {overrides: {pod-not-ready: {for: 0s}}}")
	if stdout, stderr := unstick(s, exitFound, s.args("why", "deploy/web", "--config", config)...); !strings.Contains(stdout, said) {
		s.Errorf("why does not quote the Event:\n%s%s", stdout, stderr)
	}
}

func (s shipper) followsAndGivesUp() {
	s.deploy("web", kubelet.Unready)
	pod := s.podOf("web", 0)
	if stdout, _ := unstick(s, exitFound, s.args("wait", "deploy/web", "--timeout", "1s")...); !strings.Contains(stdout, "Timed out") || !strings.Contains(stdout, "still progressing") {
		s.Errorf("a timeout says:\n%s", stdout)
	}
	for words, args := range map[string][]string{
		"did you mean web?": {"wait", "deploy/wbe"}, "did you mean deployment?": {"why", "deploymnet/web"}, "no object has the labels": {"wait", "-l", "app=none"},
		"not allowed to read nodes": {"why", "node/n1"}, "never reads Secret": {"why", "secret/any"},
	} {
		if _, stderr := unstick(s, exitError, s.args(args...)...); !strings.Contains(stderr, words) {
			s.Errorf("%s says %s", args, stderr)
		}
	}
	if stdout, _ := unstick(s, 0, append(s.args("__complete", "why"), "deploy/w")...); !strings.HasPrefix(stdout, "deploy/web\n") {
		s.Errorf("the shell is offered %q", stdout)
	}

	said, status := s.background("wait", "pod/"+pod.Name)
	s.hears(said, "not Ready")
	s.roll("web", "", 1)
	if got := status(); got != 0 || !strings.Contains(said.String(), "following Deployment others/web") {
		s.Errorf("a replaced pod gives status %d:\n%s", got, said)
	}
	manifest := writeFile(s, "app.yaml", "---\n# Source: a.yaml\n{apiVersion: v1, kind: Secret, metadata: {name: s}}\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}\n")
	unstick(s, 0, s.args("wait", "--manifest", manifest)...)
	unstick(s, 0, s.args("why", "deploy", "web")...)
}

func (s shipper) outlastsAnOutage() {
	s.deploy("web", "")
	said, status := s.background("wait", "deploy/web", "--for", "delete")
	brief, briefStatus := s.background("wait", "deploy/web", "--for", "delete", "--timeout", "20s")
	s.hears(said, "still exists")
	s.hears(brief, "still exists")
	s.lab.StopAPIServer()
	s.hears(said, "trying again")
	if got := briefStatus(); got != exitError {
		s.Errorf("a wait that ends blind gives status %d:\n%s", got, brief)
	}
	must(s, s.lab.StartAPIServer())
	if strings.Contains(said.String(), "is gone") {
		s.Fatalf("the outage passed for a deletion:\n%s", said)
	}
	must(s, s.lab.Client.AppsV1().Deployments(s.namespace).Delete(s.Context(), "web", meta.DeleteOptions{}))
	if got := status(); got != 0 {
		s.Errorf("status %d:\n%s", got, said)
	}
}
