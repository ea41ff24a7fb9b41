package pipeline

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

func TestSilencesAreScheduledDeclaredAndForeseen(t *testing.T) {
	t.Parallel()
	nats, hook := bustest.Start(t), newHook(t)
	plain := fmt.Sprintf("receivers: {hook: {type: webhook, url: %q}}\n", hook.url)
	config := writeFile(t, "unstick.yaml", plain+"silences: [{name: lab, reason: it is a lab, cluster: prod}]")
	d := startDaemon(t, "--role", "actions", "--nats-url", nats.URL(), "--config", config).ready()
	says := func(status int, want string, args ...string) {
		t.Helper()
		stdout, stderr := unstick(t, status, append(args, "--nats-url", nats.URL())...)
		if got := strings.Join(strings.Fields(stdout+stderr), " "); !strings.Contains(got, want) {
			t.Errorf("%v: want %q in %s", args, want, got)
		}
	}
	b, err := bus.Connect(t.Context(), bus.Options{URL: nats.URL()})
	must(t, err)
	defer b.Close()
	writer, err := incidents.Claim(t.Context(), b, "prod")
	must(t, err)
	finding := schemas.Finding{Rule: "node-not-ready", Severity: schemas.SeverityWarning, Object: schemas.ObjectRef{APIVersion: "v1", Kind: "Node", Name: "n1"}}
	must(t, writer.Publish(t.Context(), incidents.Event{Type: schemas.EventIncidentOpened, Time: time.Now(), Incident: schemas.Incident{
		ID: "a", Cluster: "prod", Severity: finding.Severity, Title: "Node n1 is lost", Findings: []schemas.Finding{finding}, Total: 1, Revision: 1, OpenedAt: time.Now(),
	}}))

	add := func(more ...string) []string {
		return append([]string{"silence", "add", "--object", "node/n1", "--reason", "disks"}, more...)
	}
	says(2, "--hours needs --for", add("--hours", "Sun UTC")...)
	says(2, `"Sonday" is not a day; did you mean`, add("--hours", "Sonday UTC", "--for", "9d")...)
	says(2, "expire before it first holds", add("--hours", "Sun UTC", "--start", "2100-01-01T00:00:00Z", "--for", "1d")...)
	says(0, "from 2100-01-03T00:00:00Z until 2100-01-04T00:00:00Z, and recurs until 2100-01-31T00:00:00Z", add("--hours", "Sun UTC", "--start", "2100-01-01T00:00:00Z", "--for", "30d")...)
	says(0, "lab never cluster prod the configuration it is a lab (declared)", "silence", "list")
	says(2, "declared in the configuration", "silence", "end", "lab")
	says(0, "hook: silenced silence lab by", "routes", "test")
	says(0, "change: hook retimed: told now; before: silenced", "routes", "test", "--config", writeFile(t, "new.yaml", plain))
	if told := hook.about("", ""); len(told) > 0 {
		t.Fatalf("the webhook was told:\n%s", hook)
	}

	must(t, os.WriteFile(config, []byte(plain), 0o600))
	must(t, d.cmd.Process.Signal(syscall.SIGHUP))
	await.Until(t, "what the silence held back", func() bool { return len(hook.about("", "")) == 1 })
	says(2, `there is no silence "lab"`, "silence", "end", "lab")
	says(0, "silenced until 2100-01-11T00:00:00Z", "routes", "test", "--at", "2100-01-10T12:00:00Z")
}
