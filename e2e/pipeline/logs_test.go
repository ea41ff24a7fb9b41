package pipeline

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	lastWords  = "fatal: cannot reach postgres://app:hunter2@db"
	shownWords = "fatal: cannot reach postgres://…@db"
)

// crashingLab has a pod in the namespace default that keeps crashing.
type crashingLab struct {
	*lab.Lab
	kubelet *kubelet.Logs
}

func TestTheLogLine(t *testing.T) {
	t.Parallel()
	l := crashingLab{Lab: lab.New(t, lab.Options{})}
	ready := core.NodeStatus{Conditions: []core.NodeCondition{{Type: core.NodeReady, Status: core.ConditionTrue}}}
	_, err := l.Client.CoreV1().Nodes().Create(t.Context(), &core.Node{ObjectMeta: meta.ObjectMeta{Name: "n1"}, Status: ready}, meta.CreateOptions{})
	must(t, err)
	l.kubelet, err = kubelet.ServeLogs(t.Context(), l.Client, "n1")
	must(t, err)
	t.Cleanup(l.kubelet.Close)
	l.kubelet.Print(kubelet.Run{Namespace: "default", Pod: "web", Container: "app", Previous: true}, "starting\n\x1b[2J"+lastWords+"\n")
	pods := l.Client.CoreV1().Pods("default")
	pod, err := pods.Create(t.Context(), &core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: "web"}, Spec: core.PodSpec{NodeName: "n1", Containers: []core.Container{{Name: "app", Image: "app"}}},
	}, meta.CreateOptions{})
	must(t, err)
	pod.Status.Phase, pod.Status.ContainerStatuses = core.PodRunning, []core.ContainerStatus{{
		Name: "app", RestartCount: 3, State: core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: core.ContainerState{Terminated: &core.ContainerStateTerminated{ExitCode: 1, FinishedAt: meta.NewTime(time.Now())}},
	}}
	_, err = pods.UpdateStatus(t.Context(), pod, meta.UpdateOptions{})
	must(t, err)

	t.Run("at a prompt", l.atAPrompt)
	t.Run("in the pipeline", l.inThePipeline)
}

const crashesAtOnce = "rules: {overrides: {pod-crash-loop: {for: 0s}}}\n"

// listOnly may read every object, and no log.
func (l crashingLab) listOnly(t *testing.T, name string) *lab.Account {
	account, err := l.ServiceAccount(t.Context(), "default", name,
		lab.Grant{Rules: []rbac.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"list", "watch"}}}})
	must(t, err)
	return account
}

func (l crashingLab) atAPrompt(t *testing.T) {
	check := []string{"check", "--kubeconfig", l.Kubeconfig, "--config", writeFile(t, "unstick.yaml", crashesAtOnce)}
	ci := "true"
	inTerminal := func(args ...string) string {
		cmd := command(t, args...)
		cmd.Env = append(cmd.Env, "TERM=dumb", "CI="+ci)
		terminal, err := pty.Start(cmd)
		must(t, err)
		defer terminal.Close()
		shown, _ := io.ReadAll(terminal)
		_ = cmd.Wait()
		return string(shown)
	}
	piped, _ := unstick(t, exitFound, check...)
	inCI := inTerminal(check...)
	ci = ""
	for _, shown := range []string{piped, inCI, inTerminal(append(check, "--no-logs")...), inTerminal(append(check, "-o", "json")...)} {
		if !strings.Contains(shown, "keeps crashing") || l.kubelet.Requests.Load() > 0 {
			t.Fatalf("a log was read unasked, or nothing was found:\n%s", shown)
		}
	}
	// Without the configuration, the finding is still pending.
	for _, shown := range []string{inTerminal(check...), inTerminal(check[:3]...)} {
		if !strings.Contains(shown, "┃ "+shownWords) || strings.Contains(shown, "\x1b[2J") {
			t.Errorf("want the last line, without its password and its escape:\n%s", shown)
		}
	}
	asJSON, _ := unstick(t, exitFound, append(check, "--logs", "-o", "json")...)
	if log := decode[schemas.Report](t, asJSON).Incidents[0].Findings[0].Log; log.Tail == nil || strings.Join(log.Tail.Lines, "\n") != "starting\n"+shownWords {
		t.Errorf("the JSON has %+v", log)
	}
	if refused, _ := unstick(t, exitFound, append(check, "--logs", "--kubeconfig", l.listOnly(t, "developer").Kubeconfig)...); !strings.Contains(refused, "get pods/log in default") {
		t.Errorf("want a note on the right that is lacking:\n%s", refused)
	}
	dump, _ := unstick(t, 0, "dump", "--kubeconfig", l.Kubeconfig)
	if saved, _ := unstick(t, exitFound, append(check, "--logs", "-f", writeFile(t, "dump.json", dump))...); !strings.Contains(saved, "only from a live cluster") || strings.Contains(saved, "fatal") {
		t.Errorf("a dump must not borrow the logs of the current context:\n%s", saved)
	}
}

func (l crashingLab) inThePipeline(t *testing.T) {
	received := map[string]chan string{"/chat": make(chan string, 100), "/other": make(chan string, 100), "/hook": make(chan string, 100)}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received[r.URL.Path] <- string(body)
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(service.Close)
	config := writeFile(t, "unstick.yaml", crashesAtOnce+fmt.Sprintf(`logs: {namespaces: [default], receivers: [chat]}
receivers:
  chat: {type: teams, url: "%[1]s/chat", settle: 0s}
  other: {type: teams, url: "%[1]s/other", settle: 0s}
  hook: {type: webhook, url: "%[1]s/hook"}
`, service.URL))
	account, data := l.listOnly(t, "collector"), t.TempDir()
	flags := []string{"--kubeconfig", account.Kubeconfig, "--config", config, "--data-dir", data}
	doctor := func() string {
		said, _ := command(t, append([]string{"doctor", "--role", "collector", "-o", "json"}, flags...)...).Output()
		return string(said)
	}
	if said := doctor(); !strings.Contains(said, "may not read logs in default") {
		t.Errorf("doctor misses the right that is lacking:\n%s", said)
	}
	must(t, l.Allow(t.Context(), account, lab.Grant{Namespace: "default", Rules: []rbac.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}},
	}}))
	if said := doctor(); !strings.Contains(said, "may read them in default") {
		t.Errorf("doctor misses the right that was granted:\n%s", said)
	}

	d := startDaemon(t, flags...).ready()
	for path, bodies := range received {
		if body := await.Next(t, path, bodies); !strings.Contains(body, "keeps crashing") || strings.Contains(body, shownWords) != (path == "/chat") {
			t.Errorf("%s got %s", path, body)
		}
	}
	if log := d.awaitIncidents(1)[0].Findings[0].Log; log == nil || log.Container != "app" || log.Tail != nil {
		t.Errorf("the API must name the log, and have none of it: %+v", log)
	}
	d.stop(syscall.SIGTERM)
	findings := 0
	must(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		stored, err := os.ReadFile(path)
		if findings += bytes.Count(stored, []byte("keeps crashing")); bytes.Contains(stored, []byte("postgres")) {
			t.Errorf("%s holds the log", path)
		}
		return err
	}))
	if findings == 0 {
		t.Error("the store cannot be searched for text")
	}
}
