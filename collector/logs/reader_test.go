package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/schemas"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a real API server in front of a stand-in kubelet. Its reader may read logs only in the namespace default.
type scene struct {
	lab     *lab.Lab
	kubelet *kubelet.Logs
	reader  *Reader
}

var (
	running    = core.ContainerState{Running: &core.ContainerStateRunning{}}
	terminated = core.ContainerState{Terminated: &core.ContainerStateTerminated{ExitCode: 1}}
	waiting    = core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
)

func (s scene) pod(t *testing.T, namespace string, state, last core.ContainerState, latest, previous string) schemas.Log {
	pods := s.lab.Client.CoreV1().Pods(namespace)
	pod, err := pods.Create(t.Context(), &core.Pod{
		ObjectMeta: meta.ObjectMeta{GenerateName: "web-"},
		Spec:       core.PodSpec{NodeName: "n1", Containers: []core.Container{{Name: "app", Image: "app"}, {Name: "proxy", Image: "proxy"}}},
	}, meta.CreateOptions{})
	must(t, err)
	pod.Status.ContainerStatuses = []core.ContainerStatus{{Name: "app", State: state, LastTerminationState: last}}
	_, err = pods.UpdateStatus(t.Context(), pod, meta.UpdateOptions{})
	must(t, err)
	s.kubelet.Print(kubelet.Run{Namespace: namespace, Pod: pod.Name, Container: "app"}, latest)
	s.kubelet.Print(kubelet.Run{Namespace: namespace, Pod: pod.Name, Container: "app", Previous: true}, previous)
	return schemas.Log{Pod: schemas.ObjectRef{Kind: "Pod", Namespace: namespace, Name: pod.Name, UID: string(pod.UID)}, Container: "app"}
}

func (s scene) crashed(t *testing.T, printed string) schemas.Log {
	return s.pod(t, "default", waiting, terminated, "", printed)
}

func (s scene) expect(t *testing.T, log schemas.Log, want string) {
	t.Helper()
	tail := s.reader.tail(t.Context(), log)
	if got := fmt.Sprint(tail.Lines, tail.Ended, " ", tail.Problem); !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThroughTheAPIServer(t *testing.T) {
	s := scene{lab: lab.New(t, lab.Options{})}
	_, err := s.lab.Client.CoreV1().Nodes().Create(t.Context(), &core.Node{ObjectMeta: meta.ObjectMeta{Name: "n1"}}, meta.CreateOptions{})
	must(t, err)
	s.kubelet, err = kubelet.ServeLogs(t.Context(), s.lab.Client, "n1")
	must(t, err)
	t.Cleanup(s.kubelet.Close)
	account, err := s.lab.ServiceAccount(t.Context(), "default", "reader",
		lab.Grant{Rules: []rbac.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}}}},
		lab.Grant{Namespace: "default", Rules: []rbac.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}}}})
	must(t, err)
	s.reader, err = NewReader(account.Config)
	must(t, err)
	t.Cleanup(s.reader.Close)

	t.Run("the run that failed is read at every stage of a loop", s.runs)
	t.Run("what cannot be read is a problem", s.problems)
	t.Run("a report costs few requests", s.report)
	t.Run("a collector shares only some logs, and not too often", s.server)
}

func (s scene) runs(t *testing.T) {
	s.expect(t, s.pod(t, "default", waiting, terminated, "latest", "previous"), "[previous] true")
	s.expect(t, s.pod(t, "default", terminated, terminated, "latest", "previous"), "[latest] true")
	s.expect(t, s.pod(t, "default", running, core.ContainerState{}, "latest", ""), "[latest] false")
	restarted := s.pod(t, "default", running, terminated, "latest", "previous")
	s.expect(t, restarted, "[previous] true")
	restarted.Running = true
	s.expect(t, restarted, "[latest] false")
	s.expect(t, s.crashed(t, strings.Repeat(strings.Repeat("word ", 1000)+"\n", 200)+"the end"), "the end] true")
	// The last 20 pieces of this log begin between a name and its value.
	const piece = 16 << 10
	long := strings.Repeat(" ", 20*piece-len("password=")) + "password=hunter2" + strings.Repeat(" ", 4*piece) + "\n"
	s.expect(t, s.crashed(t, long+"first\n"+strings.Repeat("more\n", maxLines-6)), "[first more")
	s.expect(t, s.crashed(t, ""), "[] true ")
}

func (s scene) problems(t *testing.T) {
	s.expect(t, s.pod(t, "default", waiting, core.ContainerState{}, "", ""), "[] false it has not run yet")
	s.expect(t, s.pod(t, "kube-node-lease", terminated, terminated, "latest", ""), "[] false not allowed")
	s.expect(t, s.crashed(t, "unable to retrieve container logs for containerd://3f"), "[] false its node no longer has")
	s.expect(t, s.crashed(t, strings.Repeat("word ", bytesRead)), "[] false its last lines are too long")
	s.expect(t, s.crashed(t, kubelet.Hang), "[] false no answer in time")
	log := s.crashed(t, "a successor's")
	log.Container = "other"
	s.expect(t, log, "[] false the pod reports no such container")
	log.Container, log.Pod.UID = "app", "earlier"
	s.expect(t, log, "[] false the pod is gone")
	log.Pod.Name = "../secrets"
	s.expect(t, log, "[] false no pod can have that name")

	refused, err := s.reader.Refused(t.Context(), []string{"default", "shop", "*"})
	if must(t, err); !slices.Equal(refused, []string{"shop", "*"}) {
		t.Errorf("refused in %q", refused)
	}
}

func (s scene) report(t *testing.T) {
	good := s.crashed(t, "it broke")
	gone := good
	gone.Pod.UID = "earlier"
	var report schemas.Report
	for range maxBranches + 3 {
		findings := slices.Repeat([]schemas.Finding{{Rule: "crash", Log: &good}}, 50)
		findings[0].Log = &gone
		report.Incidents = append(report.Incidents, schemas.Incident{Findings: findings})
	}
	before := s.kubelet.Requests.Load()
	s.reader.AddTo(t.Context(), &report)
	if made := s.kubelet.Requests.Load() - before; made != maxBranches || len(report.Warnings) != 1 || !strings.HasPrefix(report.Warnings[0], "3 more logs") {
		t.Errorf("%d requests, and the warnings %q", made, report.Warnings)
	}
	first := report.Incidents[0].Findings
	if first[0].Log.Tail.Problem == "" || !slices.Equal(first[1].Log.Tail.Lines, []string{"it broke"}) || first[2].Log.Tail != nil || good.Tail != nil {
		t.Errorf("want a problem, then a tail, then nothing: %+v %+v %+v", first[0].Log.Tail, first[1].Log.Tail, first[2].Log.Tail)
	}
}
