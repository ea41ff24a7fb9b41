package console

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// incidents writes a schemas.Report one incident at a time, so that the whole is never in memory.
func (s *server) incidents(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := bus.Within(r.Context(), requestTimeout)
	defer cancel()
	report := schemas.Report{Incidents: []schemas.Incident{}}
	all, err := s.board.Current(ctx)
	if err == nil {
		report.At = s.Clock.Now().UTC()
		report.Objects, report.Warnings, err = s.Bus.Overview(ctx)
	}
	if err != nil {
		s.Log.Warn("cannot read the incidents", "error", err)
		http.Error(w, "the incidents cannot be read from NATS now", http.StatusServiceUnavailable)
		return
	}
	// A rule worker writes the other warnings, and cannot say that it is gone.
	for _, cluster := range s.clusters().Value {
		if cluster.Neglected() {
			report.Warnings = append(report.Warnings, cluster.Name+": "+cluster.Trouble()+"; incidents may be missing or out of date")
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// A report holds only what JSON can, and a quote inside a string is escaped.
	outline, _ := json.Marshal(report)
	const list = `"incidents":[`
	split := bytes.Index(outline, []byte(list)) + len(list)
	// A failure to write is the client's going away.
	out := bufio.NewWriter(w)
	_, _ = out.Write(outline[:split])
	var incident []byte
	for i, entry := range all.Open {
		if incident, err = entry.JSON(incident); err != nil {
			panic(http.ErrAbortHandler)
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.Write(incident)
	}
	_, _ = out.Write(append(outline[split:], '\n'))
	_ = out.Flush()
}
