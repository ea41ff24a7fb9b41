package main

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/internal/bus/tails"
	"github.com/unstick-dev/unstick/internal/testkit/await"
)

func TestOnlyTheActionWorkersMayAskForLogs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, user := range []string{"collector-prod", "collector-staging"} {
		conn := s.dial(t, user)
		_, err := conn.QueueSubscribe(tails.Filter, "collectors", func(m *nats.Msg) { _ = m.Respond([]byte(user)) })
		must(t, errors.Join(err, conn.Flush()))
	}
	for _, cluster := range []string{"prod", "staging"} {
		if got, err := ask(t, s.dial(t, "actions"), tails.Subject(cluster), "{}", nil); got != "collector-"+cluster {
			t.Errorf("for %s the answer is %q, %v", cluster, got, err)
		}
	}
	for _, user := range []string{"rules", "console", "remediator-prod", "collector-staging"} {
		if got, _ := ask(t, s.dial(t, user), tails.Subject("prod"), "{}", nil); got == "collector-prod" {
			t.Errorf("%s reached the collector", user)
		}
	}
	operator := s.dial(t, "operator")
	must(t, operator.Publish(tails.Subject("prod"), nil))
	await.Until(t, "the operator to be refused", func() bool { return errors.Is(operator.LastError(), nats.ErrPermissionViolation) })
}
