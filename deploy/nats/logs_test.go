package main

import (
	"bytes"
	"errors"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/internal/bus/tails"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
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

func TestTheOperatorOverhearsNoLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	collector, operator := s.dial(t, "collector-prod"), s.dial(t, "operator")
	_, err := collector.Subscribe(tails.Filter, func(m *nats.Msg) { _ = m.Respond([]byte(`{"lines":["last words"]}`)) })
	must(t, errors.Join(err, collector.Flush()))
	heard, err := operator.SubscribeSync(">")
	must(t, errors.Join(err, operator.Flush()))

	if tail, err := tails.Ask(t.Context(), s.admin, "prod", schemas.Log{}); err != nil || tail.Lines[0] != "last words" {
		t.Fatalf("the answer is %v, %v", tail, err)
	}
	must(t, s.admin.Conn().Publish("end", nil))
	for {
		message, err := heard.NextMsgWithContext(t.Context())
		if must(t, err); message.Subject == "end" {
			break
		} else if bytes.Contains(message.Data, []byte("last words")) {
			t.Errorf("the operator heard the log on %s", message.Subject)
		}
	}
	// A listener would also make a cluster with no collector seem to hang.
	if _, err := tails.Ask(t.Context(), s.admin, "staging", schemas.Log{}); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("with no collector: %v", err)
	}
}
