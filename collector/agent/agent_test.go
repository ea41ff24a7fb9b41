//go:build linux

package agent

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/unstick-dev/unstick/schemas"
)

func TestAWellNodeWritesOnlyItsSignOfLifeByTheAPIServersClock(t *testing.T) {
	r := newRig(t)
	r.pod("web", 100, "api")
	r.pod("etcd", 110, "file")
	report := r.turn(0)
	r.expect(report.Kubelet.State == "answers" && report.SyncLoop == "alive" && report.Runtime.Name == "containerd", report)
	r.expect(report.LastHeartbeatTime.Equal(r.clock.Now()) && report.Pods == nil && report.Actions == nil, report)
	for range 12 {
		report = r.turn(lookEvery)
	}
	r.expect(r.writes == 3 && report.LastHeartbeatTime.Equal(r.clock.Now()), r.writes)
}

func TestAnotherMachineDoesNotSpeakForTheNode(t *testing.T) {
	r := newRig(t, Actions...)
	r.file("sys/kernel/random/boot_id", "a laptop's")
	status := r.order("o", schemas.RestartKubelet)
	r.expect(r.writes == 0 && status.Phase == "" && r.signals == nil, status)
}

func TestTheTokenGoesOnlyToTheKubeletsOwnCertificate(t *testing.T) {
	r := newRig(t)
	r.turn(0)
	r.file("pki/kubelet.crt", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
	r.change(func() { r.loopStatus = http.StatusUnauthorized })
	r.start()
	report := r.turn(0)
	r.expect(slices.Equal(r.tokens, []string{"Bearer the-token", ""}), r.tokens)
	r.expect(report.Kubelet.State == "answers" && report.SyncLoop == "unknown", report)
}

func TestAKubeletIsStalledOrFrozen(t *testing.T) {
	r := newRig(t)
	r.turn(0)
	r.change(func() { r.loopStatus = http.StatusInternalServerError })
	report := r.turn(lookEvery)
	r.expect(report.Kubelet.State == "answers" && report.SyncLoop == "stalled" && report.Kubelet.Since.Equal(r.clock.Now()), report)

	// The kernel accepts connections for a frozen process too.
	deaf, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.change(func() { r.port = deaf.Addr().(*net.TCPAddr).Port })
	r.hang("kubelet", true)
	report = r.turn(lookEvery)
	r.expect(report.Kubelet.State == "answers", "one silence is no freeze")
	report = r.turn(lookEvery)
	r.expect(report.Kubelet.State == "frozen" && report.SyncLoop == "unknown", report)
	r.start()
	r.hang("kubelet", true)
	r.turn(lookEvery)
	report = r.turn(lookEvery)
	r.expect(report.Kubelet.State == "unknown", "one that was never heard may be behind a firewall")
	r.process(kubeletPID, 2, "T", "kubelet")
	report = r.turn(lookEvery)
	r.expect(report.Kubelet.State == "frozen", report)
	r.must(deaf.Close())
}

func TestALoopThatCannotBeCheckedAnyMoreIsNotAlive(t *testing.T) {
	r := newRig(t)
	r.turn(0)
	r.hang("healthz", true)
	r.expect(r.turn(lookEvery).SyncLoop == "alive", r.report)
	r.expect(r.turn(lookEvery).SyncLoop == "unknown", r.report)
}

func TestAFrozenRuntimeIsRestartedAndTheKubeletIsNot(t *testing.T) {
	r := newRig(t, Actions...)
	r.pod("web", 100, "api")
	r.turn(0)
	r.remove("web")
	r.hang("runtime", true)
	r.turn(lookEvery)
	report := r.turn(lookEvery)
	r.expect(report.Runtime.State == "frozen" && slices.Equal(report.Actions, []string{schemas.RestartRuntime}), report)
	r.expect(report.Pods[0].Sandbox == "unknown" && report.Pods[0].Shim.State == "unknown" && len(report.Pods[0].Running) == 1, report.Pods)
	status := r.order("kubelet", schemas.RestartKubelet)
	r.expect(status.Phase == "refused" && strings.Contains(status.Message, "cannot start without it"), status)
	status = r.order("runtime", schemas.RestartRuntime)
	r.expect(status.Phase == "started" && slices.Equal(r.signals, []string{fmt.Sprint("quit ", os.Getpid())}), r.signals)
}

func TestWhatHoldsEachOverduePodIsToldApart(t *testing.T) {
	r := newRig(t)
	for i, pod := range []string{"stopped", "deadlocked", "blocked", "mounted", "forced", "leaving", "well"} {
		r.pod(pod, 100+10*i, "api")
	}
	r.turn(0)
	for _, pod := range []string{"stopped", "deadlocked", "blocked", "mounted"} {
		r.remove(pod)
	}
	r.shim("stopped", 100, "T")
	r.hang("deadlocked-app", true)
	r.process(121, 120, "D", "app")
	r.file("121/task/121/wchan", "rpc_wait")
	r.change(func() {
		r.containers[3].State, r.sandboxes[3].State = criv1.ContainerState_CONTAINER_EXITED, criv1.PodSandboxState_SANDBOX_NOTREADY
		delete(r.pods, "forced")
	})
	const volumes = "/var/lib/kubelet/pods/mounted-uid/volumes/"
	r.file("1/mountinfo", "1 0 0:1 / "+volumes+"a rw - tmpfs x rw\n2 0 0:2 / "+volumes+`b\040c rw shared:1 - nfs4 x rw`+"\n3 0 0:3 / /k/pods/well-uid/volumes/a rw - tmpfs x rw\n")
	r.process(300, 1, "S", "backup")
	r.must(os.Symlink(volumes+"b c/file", filepath.Join(r.proc, "300/cwd")))
	// A container cannot pass for another pod's shim.
	r.process(162, 161, "T", "containerd-shim", "-id", "blocked-sandbox")

	r.turn(lookEvery)
	r.remove("leaving")
	got := map[string]schemas.PodRemains{}
	for _, pod := range r.turn(slack).Pods {
		r.expect(pod.GoneSince.IsZero() != pod.Deadline.IsZero() && pod.Deadline.IsZero() == (pod.Name == "forced"), pod)
		got[pod.Name] = schemas.PodRemains{Sandbox: pod.Sandbox, Running: pod.Running, Shim: schemas.Daemon{State: pod.Shim.State}, Blocked: pod.Blocked, Mounts: pod.Mounts}
	}
	app, frozen, answers := []string{"app"}, schemas.Daemon{State: "frozen"}, schemas.Daemon{State: "answers"}
	r.expect(reflect.DeepEqual(got, map[string]schemas.PodRemains{
		"stopped":    {Sandbox: "ready", Running: app, Shim: frozen},
		"deadlocked": {Sandbox: "ready", Running: app, Shim: frozen},
		"forced":     {Sandbox: "ready", Running: app, Shim: answers},
		"blocked":    {Sandbox: "ready", Running: app, Shim: answers, Blocked: []schemas.Process{{PID: 121, Name: "app", WaitsIn: "rpc_wait"}}},
		"mounted": {Sandbox: "stopped", Shim: schemas.Daemon{State: "unknown"}, Mounts: []schemas.Mount{
			{Path: volumes + "b c", Type: "nfs4", Busy: true, Holders: []schemas.Process{{PID: 300, Name: "backup"}}}, {Path: volumes + "a", Type: "tmpfs"},
		}},
	}), got)
	r.expect(r.report.Runtime.State == "answers", "a shim is not the runtime")
}

func TestASlowRuntimeIsNotFrozen(t *testing.T) {
	r := newRig(t)
	r.turn(0)
	// The two calls of a look then take just over the first limit.
	r.agent.patience = time.Second
	r.change(func() { r.slowness = 510 * time.Millisecond })
	r.turn(lookEvery)
	r.expect(r.agent.runtime.silences == 1 && r.turn(lookEvery).Runtime.State == "answers", r.report)
}

func TestOneSilenceIsNoRecovery(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet)
	r.order("o", schemas.RestartKubelet)
	r.process(kubeletPID+1, 2, "S", "kubelet")
	r.hang("runtime", true)
	r.turn(lookSooner)
	r.expect(!r.orders["o"].Status.Recovered, r.orders["o"])
}

func TestAKubeletWithoutACertificateStillAnswers(t *testing.T) {
	r := newRig(t)
	waiting := httptest.NewUnstartedServer(nil)
	waiting.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	waiting.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, os.ErrNotExist }}
	waiting.StartTLS()
	defer waiting.Close()
	r.turn(0)
	r.change(func() { r.port = waiting.Listener.Addr().(*net.TCPAddr).Port })
	r.turn(lookEvery)
	report := r.turn(lookEvery)
	r.expect(report.Kubelet.State == "answers" && report.SyncLoop == "unknown", report)
}

func TestAKubeletThatForbidsTheCheckIsSeldomAsked(t *testing.T) {
	r := newRig(t)
	r.change(func() { r.loopStatus = http.StatusForbidden })
	r.turn(0)
	r.change(func() { r.loopStatus = http.StatusOK })
	report := r.turn(lookEvery)
	r.expect(report.Kubelet.State == "answers" && report.SyncLoop == "unknown" && len(r.tokens) == 1, report)
	r.expect(r.turn(examineEvery).SyncLoop == "alive", r.report)
}

func TestAnotherRuntimeOnTheMachineSpeaksForNoPod(t *testing.T) {
	r := newRig(t, Actions...)
	r.pod("web", 100, "api")
	r.remove("web")
	r.change(func() { r.sandboxes, r.containers = nil, nil })
	report := r.turn(lookEvery)
	r.expect(report.Runtime.State == "unknown" && report.Pods[0].Sandbox == "unknown" && slices.Equal(report.Actions, []string{schemas.RestartKubelet}), report)
}

func TestAContainerInAnUnknownStateMayStillRun(t *testing.T) {
	r := newRig(t)
	r.pod("lost", 100, "api")
	r.pod("unstarted", 110, "api")
	r.change(func() {
		r.containers[0].State, r.containers[1].State = criv1.ContainerState_CONTAINER_UNKNOWN, criv1.ContainerState_CONTAINER_CREATED
		clear(r.pods)
	})
	report := r.turn(0)
	r.expect(len(report.Pods) == 1 && report.Pods[0].Name == "lost" && len(report.Pods[0].Running) == 1, report)
}

func TestPodsThatCannotBeReadAreNotReportedAsWell(t *testing.T) {
	r := newRig(t)
	r.pod("forced", 100, "api")
	r.change(func() { clear(r.pods); r.refused = "/api/v1/namespaces/shop/pods" })
	r.expect(r.turn(0).PodsOmitted == 1, r.report)

	r.change(func() { r.refused = "/api/v1/pods" })
	_, err := r.agent.pods.list(r.Context())
	r.nodeClock.Step(schemas.AgentHeartbeat)
	r.agent.turn(r.Context())
	r.expect(err != nil && r.writes == 1, r.writes)
}

func TestAReportIsBounded(t *testing.T) {
	r := newRig(t)
	for i := range maxPods + 5 {
		r.pod(fmt.Sprint("p", 100+i), 100+2*i, "api")
		r.remove(fmt.Sprint("p", 100+i))
	}
	r.shim("p134", 168, "T")
	report := r.turn(lookEvery)
	r.expect(len(report.Pods) == maxPods && report.PodsOmitted == 5 && report.Pods[0].Name == "p134", report)
}

func TestARestartIsMadeOnceAndIsDoneWhenTheDaemonIsBack(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet)
	r.pod("web", 100, "api")
	status := r.order("o", schemas.RestartKubelet)
	r.expect(status.Phase == "started" && slices.Equal(r.signals, []string{"quit 50"}), status)
	for file, want := range map[string]string{"threads.txt": `pid 50 thread 50 S "kubelet"`, "processes.txt": `pid 101 parent 100 S "app"`, "report.json": `"pid": 50`} {
		saved, err := os.ReadFile(filepath.Join(status.Saved, file))
		r.expect(err == nil && strings.Contains(string(saved), want) && !strings.Contains(string(saved), "hunter2"), string(saved))
	}
	r.expect(r.order("meanwhile", schemas.RestartKubelet).Phase == "refused" && r.orders["o"].Status.Phase == "started", r.orders)
	r.process(kubeletPID+1, 2, "S", "kubelet")
	r.turn(lookSooner)
	r.expect(r.orders["o"].Status.Phase == "done" && r.orders["o"].Status.Recovered, r.orders["o"])

	r.start()
	status = r.order("copy", schemas.RestartKubelet, func(o *schemas.NodeAction) { o.Spec = r.orders["o"].Spec })
	r.expect(status.Phase == "refused" && strings.Contains(status.Message, "already") && len(r.signals) == 1, status)
	r.turn(keepOrders)
	r.expect(len(r.orders) == 0, r.orders)
}

func TestADaemonThatDoesNotComeBackIsAFailureThatStays(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet)
	r.order("o", schemas.RestartKubelet)
	r.change(func() { r.loopStatus = http.StatusInternalServerError })
	r.turn(keepOrders)
	status := r.orders["o"].Status
	r.expect(status.Phase == "failed" && !status.Recovered && strings.Contains(status.Message, "has not come back"), status)
}

func TestADaemonThatIgnoresQuitIsKilled(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet)
	r.unkillable[kubeletPID] = true
	r.hang("nothing", true)
	status := r.order("o", schemas.RestartKubelet)
	r.expect(status.Phase == "failed" && slices.Equal(r.signals, []string{"quit 50", "kill 50"}), status)
}

func TestAnOrderThatDoesNotFitDoesNothing(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet)
	for want, spoil := range map[string]func(*schemas.NodeAction){
		"has expired":  func(o *schemas.NodeAction) { o.Spec.ExpiresAt = r.clock.Now() },
		"expires more": func(o *schemas.NodeAction) { o.Spec.ExpiresAt = r.clock.Now().Add(time.Hour) },
		"another node": func(o *schemas.NodeAction) { o.Spec.NodeUID = "earlier" },
		"another boot": func(o *schemas.NodeAction) { o.Spec.BootID = "earlier" },
		"not allowed":  func(o *schemas.NodeAction) { o.Spec.Action = schemas.RestartRuntime },
		"interrupted":  func(o *schemas.NodeAction) { o.Status.Phase = schemas.OrderStarted },
	} {
		status := r.order(want, schemas.RestartKubelet, spoil)
		r.expect(strings.Contains(status.Message, want) && r.signals == nil, status)
	}
	status := r.order("foreign", schemas.RestartKubelet, func(o *schemas.NodeAction) { o.Spec.NodeName = "n2" })
	r.expect(status.Phase == "" && r.signals == nil, status)
}

// The other node's order appears at the last moment at which its agent could miss this one's claim.
func TestRestartsThatAreOrderedTogetherKeepToTheLimit(t *testing.T) {
	started := schemas.NodeActionStatus{Phase: schemas.OrderStarted}
	for name, c := range map[string]struct {
		limit   int
		other   schemas.NodeActionStatus
		refused string
	}{
		"begun":       {1, started, "node n2 has begun restart-runtime"},
		"not back":    {1, schemas.NodeActionStatus{Phase: schemas.OrderDone}, "node n2 has begun"},
		"unreadable":  {2, started, "cannot be counted"},
		"not begun":   {1, schemas.NodeActionStatus{}, ""},
		"refused":     {1, schemas.NodeActionStatus{Phase: schemas.OrderRefused}, ""},
		"back":        {1, schemas.NodeActionStatus{Phase: schemas.OrderDone, Recovered: true}, ""},
		"room to two": {2, started, ""},
		"no limit":    {0, started, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, schemas.RestartKubelet)
			r.onClaim = func() {
				r.orders["other"] = schemas.NodeAction{
					Spec: schemas.NodeActionSpec{Action: schemas.RestartRuntime, NodeName: "n2", ExpiresAt: r.clock.Now().Add(time.Minute)}, Status: c.other,
				}
				if name == "unreadable" {
					r.refused = ordersPath
				}
			}
			status := r.order("o", schemas.RestartKubelet, func(o *schemas.NodeAction) { o.Spec.NodesRestarting = c.limit })
			acts := c.refused == ""
			r.expect((r.signals != nil) == acts && (status.Phase == schemas.OrderRefused) != acts && strings.Contains(status.Message, c.refused), status)
		})
	}
}

func TestAKubeletInsideK3sIsRefusedBeforehand(t *testing.T) {
	r := newRig(t, schemas.RestartKubelet, schemas.RestartRuntime)
	r.process(kubeletPID, 2, "S", "k3s-server")
	r.process(os.Getpid(), kubeletPID, "S", "containerd")
	report := r.turn(0)
	r.expect(report.Actions == nil && strings.Contains(report.Kubelet.Obstacle, "inside k3s") && strings.Contains(report.Runtime.Obstacle, "k3s"), report)
	status := r.order("o", schemas.RestartKubelet)
	r.expect(status.Phase == "refused" && strings.Contains(status.Message, "inside k3s") && r.signals == nil, status)
}

func TestOnlyTheNamedDeletedPodIsKilled(t *testing.T) {
	r := newRig(t, schemas.KillContainer)
	for i, pod := range []string{"frozen", "plain", "well", "reused", "host", "guest"} {
		r.pod(pod, 100+10*i, "api")
	}
	r.pod("static", 200, "file")
	for _, pod := range []string{"frozen", "plain", "reused", "host"} {
		r.remove(pod)
	}
	r.shim("frozen", 100, "T")
	r.change(func() { r.pids["reused-app"] = 121 })
	r.shim("host", 140, "T")
	r.must(os.RemoveAll(r.proc + "/150"))
	r.process(151, 140, "S", "app")
	r.turn(lookEvery)
	for pod, want := range map[string]string{"well": "not past", "static": "static", "reused": "no container", "host": "also serve Pod shop/guest", "unknown": "no container"} {
		status := r.order(pod, schemas.KillContainer, of(pod))
		r.expect(status.Phase == "refused" && strings.Contains(status.Message, want) && r.signals == nil, status)
	}
	r.process(150, 1, "S", "containerd-shim", "-id", "guest-sandbox")
	status := r.order("both", schemas.KillContainer, of("frozen", "plain"))
	r.expect(status.Phase == "done" && slices.Equal(r.signals, []string{"kill 101", "kill 100", "kill 111"}), r.signals)
}

func TestWorkThatHangsIsNotBegunAgain(t *testing.T) {
	var e errand
	release, begun := make(chan struct{}), make(chan struct{}, 3)
	defer close(release)
	for range 3 {
		if _, done := within(&e, time.Millisecond, func() bool { begun <- struct{}{}; <-release; return true }); done {
			t.Fatal("it cannot be done")
		}
	}
	if <-begun; len(begun) > 0 {
		t.Error("it was begun more than once")
	}
}
