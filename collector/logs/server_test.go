package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	testclock "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/schemas"
)

func TestACollectorKeptToANamespaceSharesNoOther(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ set, keptTo, want string }{
		{"shop pay", "", "shop pay"}, {"*", "", "*"}, {"*", "shop", "shop"}, {"shop pay", "shop", "shop"}, {"pay", "shop", ""}, {"", "shop", ""},
	} {
		if got := strings.Join(Shared(schemas.LogsConfig{Namespaces: strings.Fields(c.set)}, c.keptTo), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func (s scene) server(t *testing.T) {
	now := testclock.NewFakeClock(time.Now())
	// The administrator's rights leave it to the settings to refuse.
	server, err := NewServer(ServerOptions{Kubernetes: s.lab.Config, Namespaces: []string{"default"}, Clock: now})
	must(t, err)
	defer server.reader.Close()
	if tail := server.answer(t.Context(), s.pod(t, "kube-node-lease", terminated, terminated, "private", "")); tail != nil {
		t.Errorf("a namespace that is not shared gave %+v", tail)
	}

	log := s.crashed(t, "first")
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(*server.answer(t.Context(), log)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
	expect("first")
	s.kubelet.Print(kubelet.Run{Namespace: "default", Pod: log.Pod.Name, Container: "app", Previous: true}, "second")
	expect("first")
	now.Step(keepFor + time.Second)
	expect("second")

	for n := range readsInBurst - 1 {
		log.Container = fmt.Sprint("other-", n)
		expect("no such container")
	}
	log.Container = "one-more"
	expect("too many logs")
	now.Step(time.Second)
	expect("no such container")
}
