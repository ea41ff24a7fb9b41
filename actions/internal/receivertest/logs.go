package receivertest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/internal/bus/tails"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
)

// Crashing is an Incident whose pods name a log.
func (r *Rig) Crashing(id string) *schemas.Incident {
	incident := r.Incident(id, 2)
	for i := range incident.Findings[1:] {
		f := &incident.Findings[i+1]
		f.Log = &schemas.Log{Pod: f.Object, Container: "app"}
	}
	return incident
}

// ServeLogs stands in for a collector until the test ends.
func (r *Rig) ServeLogs(read func(context.Context, schemas.Log) *schemas.LogTail) {
	var serving sync.WaitGroup
	before := r.Bus.Conn().NumSubscriptions()
	serving.Go(func() { _ = tails.Serve(r.T.Context(), r.Bus, Cluster, read) })
	r.T.Cleanup(serving.Wait)
	await.Until(r.T, "the logs to be served", func() bool { return r.Bus.Conn().NumSubscriptions() > before })
	r.Must(r.Bus.Conn().Flush())
}

// lastLine ends every log that the suite serves.
const lastLine = "the-last-line"

// serveRawLogs plays a collector that neither bounds nor cleans what it sends. The test fails if a line is published or logged.
func (s *suite) serveRawLogs() (asked *atomic.Int64) {
	asked = new(atomic.Int64)
	s.ServeLogs(func(context.Context, schemas.Log) *schemas.LogTail {
		asked.Add(1)
		long := slices.Repeat([]string{strings.Repeat("<&é", 500)}, 30)
		return &schemas.LogTail{Ended: true, Lines: append(long, "/close", "```", strings.Join(markup, " ")+escapes, lastLine)}
	})
	var published atomic.Bool
	// Listening to inboxes too would keep a stopped worker's pulls alive.
	for _, stored := range []string{"unstick.>", "$KV.>"} {
		listening, err := s.Bus.Conn().Subscribe(stored, func(m *nats.Msg) {
			if bytes.Contains(m.Data, []byte(lastLine)) {
				published.Store(true)
			}
		})
		s.Must(err)
		s.T.Cleanup(func() { s.Must(listening.Unsubscribe()) })
	}
	s.Must(s.Bus.Conn().Flush())
	s.T.Cleanup(func() {
		if published.Load() || strings.Contains(s.Log(), lastLine) {
			s.T.Error("the log was published or logged")
		}
	})
	return asked
}

// showLogs starts the worker again with logs for the receiver. It reports false for a type that may have none.
func (s *suite) showLogs() bool {
	config := s.config + fmt.Sprintf("logs: {receivers: [%s]}\n", name)
	file, err := Load(s.T, config)
	s.Must(err)
	if _, err := actions.New(actions.Options{Config: file}); err != nil {
		if s.Notes || !strings.Contains(err.Error(), "never hold logs") {
			s.T.Fatal(err)
		}
		return false
	}
	s.worker.Stop()
	s.Start(config)
	return true
}

func logTails(s *suite) {
	asked, incident := s.serveRawLogs(), s.Crashing("a")
	s.deliver(incident)
	if s.only(true, "node-a"); asked.Load() > 0 {
		s.T.Fatal("a log was asked for, though the receiver is not to show any")
	}
	if !s.showLogs() {
		return
	}
	// The pod of a finding that no longer fires may be gone.
	incident.Severity, incident.Findings[1].State = schemas.SeverityCritical, schemas.FindingWaiting
	s.deliver(incident)
	item := s.only(true, lastLine)
	if s.inert(item); !strings.Contains(item.Text, "container app in pod shop/web-1") || !strings.Contains(item.Text, "--grace-period=0") {
		s.T.Errorf("the log must be that of a pod that still fails, say so, and crowd nothing out: %q", item.Text)
	}
	s.resolve(incident)
	if item := s.only(false, ""); strings.Contains(item.Text, lastLine) {
		s.T.Errorf("the incident is over, yet people still read its log in %q", item.Text)
	}
}

// logRefused has the service turn down whatever holds the log, and quote it.
func logRefused(status int) func(*suite) {
	return func(s *suite) {
		if !s.showLogs() {
			return
		}
		s.serveRawLogs()
		var refused atomic.Bool
		s.proxy.always(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
			body, _ := r.GetBody()
			if sent, _ := io.ReadAll(body); !bytes.Contains(sent, []byte(lastLine)) {
				forward(w)
				return
			}
			refused.Store(true)
			http.Error(w, "cannot take "+lastLine, status)
		})
		s.deliver(s.Crashing("a"))
		if s.only(true, "node-a"); !refused.Load() {
			s.T.Error("no log was sent")
		}
	}
}
