package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/clusters"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

func TestRoutesAndSilencesThatCannotWorkAreReported(t *testing.T) {
	t.Parallel()
	nats, hook := bustest.Start(t), newHook(t)
	b, err := bus.Connect(t.Context(), bus.Options{URL: nats.URL()})
	must(t, err)
	defer b.Close()
	statuses, err := clusters.StatusTable(t.Context(), b)
	must(t, err)
	must(t, statuses.Put(t.Context(), "prod", clusters.Status{Cluster: "prod", Rules: []clusters.RuleHealth{{Name: "pod-crash-loop"}, {Name: "a-resource"}}}))

	for rule, want := range map[string]string{"pod-crashloop": "did you mean pod-crash-loop?", "a-resource": "", "collector-silent": ""} {
		_, stderr := unstick(t, 0, "silence", "add", "--rule", rule, "--reason", "test", "--nats-url", nats.URL())
		if got := strings.Join(strings.Fields(stderr), " "); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q", rule, got)
		}
	}

	got := diagnose(t, 0, "--role", "actions", "--nats-url", nats.URL(), "--config", writeFile(t, "unstick.yaml", fmt.Sprintf(`
receivers:
  hook: {type: webhook, url: %[1]q, bearerToken: $HOOK_TOKEN}
  pager: {type: webhook, url: %[1]q}
routes:
  - {to: [hook], when: 'incident.findings.exists(f, f.rule in ["a-resource", "node-notready"])'}
  - {to: [hook], when: '"rollout-stuk" in incident.counts'}
  - {to: [hook], after: 1h}
  - {to: [hook], otherwise: true}`, hook.url)))
	wantDiagnosis(t, got, "variables", schemas.HealthWarning, "receivers.hook.bearerToken has $NAME without braces")
	wantDiagnosis(t, got, "silences", schemas.HealthWarning, `names "pod-crashloop"`)
	for _, words := range []string{"did you mean node-not-ready?", `routes[1].when names "rollout-stuk"`, "no route leads to receivers.pager", "routes[3].otherwise never applies"} {
		wantDiagnosis(t, got, "routes", schemas.HealthWarning, words)
	}
	if message := got["routes"].Message + got["silences"].Message; strings.Contains(message, "a-resource") || strings.Contains(message, "receivers.hook") {
		t.Errorf("what is right is doubted: %s", message)
	}
}
