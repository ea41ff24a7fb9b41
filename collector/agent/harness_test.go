//go:build linux

package agent

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"k8s.io/client-go/rest"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
	clocktest "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/collector/agent/internal/host"
	"github.com/unstick-dev/unstick/schemas"
)

const kubeletPID = 50

// rig is a node made of a folder that stands for /proc, and of a runtime, a kubelet and an API server of the test's own. No real process is signalled.
type rig struct {
	*testing.T
	criv1.UnimplementedRuntimeServiceServer
	agent   *Agent
	options Options
	proc    string
	// clock is the API server's. The node's own is a day behind.
	clock     *clocktest.FakeClock
	nodeClock *clocktest.FakeClock
	port      int

	mu sync.Mutex
	// hung holds what gives no answer: "runtime", "healthz", or a container's id.
	hung       map[string]bool
	loopStatus int
	// slowness delays each answer of the runtime, and refused is a path that the API server does not serve.
	slowness   time.Duration
	refused    string
	tokens     []string
	sandboxes  []*criv1.PodSandbox
	containers []*criv1.Container
	pids       map[string]int
	pods       map[string]object
	orders     map[string]schemas.NodeAction
	report     *schemas.NodeReportStatus
	writes     int
	signals    []string
	// unkillable processes outlive any signal.
	unkillable map[int]bool
	// onClaim is called, with the lock held, as an order is stored as started.
	onClaim func()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) expect(holds bool, got any) {
	r.Helper()
	if !holds {
		r.Fatalf("unexpected: %+v", got)
	}
}

func (r *rig) change(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) file(name, content string) {
	name = filepath.Join(r.proc, name)
	r.must(os.MkdirAll(filepath.Dir(name), 0o700))
	r.must(os.WriteFile(name, []byte(content), 0o600))
}

func (r *rig) process(pid, parent int, state, name string, arguments ...string) {
	stat := fmt.Sprintf("%d (%s) %s %d%s 1 0 %d", pid, name, state, parent, strings.Repeat(" 0", 15), pid)
	r.file(fmt.Sprint(pid, "/stat"), stat)
	r.file(fmt.Sprint(pid, "/task/", pid, "/stat"), stat)
	r.file(fmt.Sprint(pid, "/status"), fmt.Sprint("Name:\t", name, "\nNSpid:\t", pid, "\n"))
	r.file(fmt.Sprint(pid, "/cmdline"), strings.Join(append([]string{name}, arguments...), "\x00"))
}

func newRig(t *testing.T, allow ...string) *rig {
	t.Parallel()
	// A socket's path is short.
	dir, err := os.MkdirTemp("", "agent")
	start := time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC)
	r := &rig{
		T: t, proc: dir + "/proc", clock: clocktest.NewFakeClock(start), nodeClock: clocktest.NewFakeClock(start.AddDate(0, 0, -1)), loopStatus: http.StatusOK,
		hung: map[string]bool{}, pids: map[string]int{}, pods: map[string]object{}, orders: map[string]schemas.NodeAction{}, unkillable: map[int]bool{},
	}
	r.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	r.file("sys/kernel/random/boot_id", "boot\n")
	r.process(1, 0, "S", "init")
	r.process(2, 1, "S", "supervise-daemo")
	r.process(kubeletPID, 2, "S", "kubelet")
	// The kernel says that the test listens on the runtime's socket.
	r.process(os.Getpid(), 2, "S", "containerd")

	socket, err := net.Listen("unix", dir+"/cri.sock")
	r.must(err)
	runtime := grpc.NewServer()
	criv1.RegisterRuntimeServiceServer(runtime, r)
	go func() { _ = runtime.Serve(socket) }()
	t.Cleanup(runtime.Stop)

	kubelet := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.answer(request.Context(), "healthz") != nil {
			return
		}
		r.change(func() {
			r.tokens = append(r.tokens, request.Header.Get("Authorization"))
			http.Error(w, "internal server error: sync Loop took longer than expected", r.loopStatus)
		})
	}))
	kubelet.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	kubelet.StartTLS()
	t.Cleanup(kubelet.Close)
	r.port = kubelet.Listener.Addr().(*net.TCPAddr).Port
	r.file("pki/kubelet.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: kubelet.Certificate().Raw})))
	r.file("token", "the-token")

	api := httptest.NewServer(r)
	t.Cleanup(api.Close)
	r.options = Options{
		Kubernetes: &rest.Config{Host: api.URL, BearerTokenFile: r.proc + "/token"}, Node: "n1", RuntimeSocket: dir + "/cri.sock",
		KubeletCertificates: r.proc + "/pki", Allow: allow, Records: t.TempDir(), Clock: r.nodeClock, Log: slog.New(slog.DiscardHandler),
	}
	r.start()
	return r
}

// start replaces the agent, as after a crash.
func (r *rig) start() {
	var err error
	r.agent, err = New(r.options)
	r.must(err)
	r.agent.host = host.Host(r.proc)
	r.agent.signal = func(p host.Process, signal host.Signal) error {
		if signal != host.Probe {
			r.signals = append(r.signals, fmt.Sprint(map[host.Signal]string{host.Quit: "quit ", host.Kill: "kill "}[signal], p.PID))
			if !r.unkillable[p.PID] {
				r.must(os.RemoveAll(filepath.Join(r.proc, strconv.Itoa(p.PID))))
			}
		}
		return nil
	}
}

// hang makes something give no answer. Only then is the agent's patience short, so that a busy machine fails no other test.
func (r *rig) hang(what string, hung bool) {
	r.change(func() { r.hung[what] = hung })
	r.agent.patience = map[bool]time.Duration{true: 500 * time.Millisecond, false: answerWithin}[hung]
}

// turn moves the clocks, and gives the report as it then is.
func (r *rig) turn(after time.Duration) schemas.NodeReportStatus {
	r.clock.Step(after)
	r.nodeClock.Step(after)
	for _, list := range []func(context.Context) (string, error){r.agent.node.list, r.agent.pods.list, r.agent.orders.list} {
		_, err := list(r.Context())
		r.must(err)
	}
	r.agent.turn(r.Context())
	if r.report == nil {
		return schemas.NodeReportStatus{}
	}
	return *r.report
}

func name(pod string) schemas.PodName {
	return schemas.PodName{Namespace: "shop", Name: pod, UID: pod + "-uid"}
}

// pod runs one container, whose pid is the next after its shim's.
func (r *rig) pod(pod string, shim int, source string) {
	var o object
	o.Metadata.PodName = name(pod)
	r.change(func() {
		if source == "api" {
			r.pods[pod] = o
		}
		r.sandboxes = append(r.sandboxes, &criv1.PodSandbox{
			Id: pod + "-sandbox", Metadata: &criv1.PodSandboxMetadata{Namespace: "shop", Name: pod, Uid: name(pod).UID},
			Annotations: map[string]string{"kubernetes.io/config.source": source, "other": "x"},
		})
		r.containers = append(r.containers, &criv1.Container{
			Id: pod + "-app", PodSandboxId: pod + "-sandbox", Metadata: &criv1.ContainerMetadata{Name: "app"}, State: criv1.ContainerState_CONTAINER_RUNNING,
		})
		r.pids[pod+"-app"] = shim + 1
	})
	r.shim(pod, shim, "S")
	r.process(shim+1, shim, "S", "app", "--password=hunter2")
}

func (r *rig) shim(pod string, pid int, state string) {
	r.process(pid, 1, state, "containerd-shim", "-namespace", "k8s.io", "-id", pod+"-sandbox")
}

// remove deletes a pod, with a deadline that is now.
func (r *rig) remove(pod string) {
	r.change(func() {
		o := r.pods[pod]
		o.Metadata.DeletionTimestamp = r.clock.Now()
		r.pods[pod] = o
	})
}

// order makes one, and gives its status after a turn.
func (r *rig) order(id, action string, adjust ...func(*schemas.NodeAction)) schemas.NodeActionStatus {
	o := schemas.NodeAction{
		Metadata: schemas.NodeOwned{Name: id, UID: id, ResourceVersion: "1", CreationTimestamp: r.clock.Now()},
		Spec:     schemas.NodeActionSpec{Action: action, NodeName: "n1", NodeUID: "node", BootID: "boot", ExpiresAt: r.clock.Now().Add(time.Minute), Proposal: id},
	}
	for _, do := range adjust {
		do(&o)
	}
	r.change(func() { r.orders[id] = o })
	r.turn(0)
	return r.orders[id].Status
}

func of(pods ...string) func(*schemas.NodeAction) {
	return func(o *schemas.NodeAction) {
		for _, pod := range pods {
			o.Spec.Pods = append(o.Spec.Pods, name(pod))
		}
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w.Header().Set("Date", r.clock.Now().Format(http.TimeFormat))
	var items []any
	patchInto := func(status any) {
		_ = json.NewDecoder(request.Body).Decode(&[]any{&struct{ Value any }{status}})
	}
	switch place := request.URL.Path; {
	case place == r.refused:
		w.WriteHeader(http.StatusTooManyRequests)
	case place == "/api/v1/nodes":
		items = append(items, json.RawMessage(fmt.Sprintf(`{"metadata": {"uid": "node"}, "status": {"nodeInfo": {"bootID": "boot"},
"conditions": [{"type": "Ready", "status": "True"}], "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`, r.port)))
	case path.Base(place) == "pods":
		for pod, o := range r.pods {
			if slices.Contains([]string{"spec.nodeName=n1", "metadata.name=" + pod}, request.URL.Query().Get("fieldSelector")) {
				items = append(items, o)
			}
		}
	case place == ordersPath:
		for _, o := range r.orders {
			items = append(items, o)
		}
	case place == reportsPath:
		var report schemas.NodeReport
		_ = json.NewDecoder(request.Body).Decode(&report)
		r.report, r.writes = &report.Status, r.writes+1
	case place == reportsPath+"/n1" && r.report == nil:
		w.WriteHeader(http.StatusNotFound)
	case place == reportsPath+"/n1":
		r.report, r.writes = &schemas.NodeReportStatus{}, r.writes+1
		patchInto(r.report)
	case request.Method == http.MethodDelete:
		delete(r.orders, path.Base(place))
	default:
		o := r.orders[path.Base(path.Dir(place))]
		o.Status = schemas.NodeActionStatus{}
		patchInto(&o.Status)
		if r.orders[o.Metadata.Name] = o; o.Status.Phase == schemas.OrderStarted && r.onClaim != nil {
			r.onClaim()
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"items": items})
}

func (r *rig) answer(ctx context.Context, who string) error {
	r.mu.Lock()
	hung := r.hung[who] || r.hung["runtime"] && who != "healthz"
	slowness := r.slowness
	r.mu.Unlock()
	if hung {
		<-ctx.Done()
	} else if slowness > 0 && who != "healthz" {
		slow, cancel := context.WithTimeout(ctx, slowness)
		defer cancel()
		<-slow.Done()
	}
	return ctx.Err()
}

func (r *rig) ListPodSandbox(ctx context.Context, _ *criv1.ListPodSandboxRequest) (answer *criv1.ListPodSandboxResponse, _ error) {
	r.change(func() { answer = &criv1.ListPodSandboxResponse{Items: r.sandboxes} })
	return answer, r.answer(ctx, "runtime")
}

func (r *rig) ListContainers(ctx context.Context, question *criv1.ListContainersRequest) (*criv1.ListContainersResponse, error) {
	answer := &criv1.ListContainersResponse{}
	r.change(func() {
		for _, c := range r.containers {
			if state := question.GetFilter().GetState(); state == nil || state.State == c.State {
				answer.Containers = append(answer.Containers, c)
			}
		}
	})
	return answer, r.answer(ctx, "runtime")
}

func (r *rig) ContainerStats(ctx context.Context, question *criv1.ContainerStatsRequest) (*criv1.ContainerStatsResponse, error) {
	return &criv1.ContainerStatsResponse{}, r.answer(ctx, question.ContainerId)
}

func (r *rig) ContainerStatus(_ context.Context, question *criv1.ContainerStatusRequest) (*criv1.ContainerStatusResponse, error) {
	answer := &criv1.ContainerStatusResponse{}
	if question.Verbose {
		r.change(func() {
			answer.Info = map[string]string{"info": fmt.Sprintf(`{"pid": %d, "config": {"envs": ["hunter2"]}}`, r.pids[question.ContainerId])}
		})
	}
	return answer, nil
}
