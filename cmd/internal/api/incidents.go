package api

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/unstick-dev/unstick/cmd/internal/incidentcache"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

var incidentFilters = sync.OnceValue(func() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[service.IncidentFilter]()) {
		if name := field.Tag.Get("query"); name != "" {
			names = append(names, name)
		}
	}
	return names
})

// asksForPage reports whether a query names a filter, or misspells one. The report ignores any other, such as one that defeats a cache.
func asksForPage(query url.Values) bool {
	for name := range query {
		if slices.Contains(incidentFilters(), name) || text.Closest(text.Clip(name, 64), incidentFilters()) != "" {
			return true
		}
	}
	return false
}

// incidents writes a schemas.Report one incident at a time, so that the whole is never in memory.
func (s *Server) incidents(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := bus.Within(r.Context(), RequestTimeout)
	defer cancel()
	account := s.Account()
	report := schemas.Report{At: s.Clock.Now().UTC(), Objects: account.Objects(), Warnings: account.Gaps.Lines()}
	all, err := s.Incidents.Current(ctx)
	if err != nil {
		s.Log.Warn("cannot read the incidents", "error", err)
		http.Error(w, strings.Join(append([]string{"the incidents cannot be read from NATS now"}, account.Gaps.Faults().Lines()...), "\n"), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	body := struct {
		schemas.Report
		Incidents []*incidentcache.Entry `json:"incidents"`
	}{report, append([]*incidentcache.Entry{}, all.Open...)}
	if err := json.MarshalEncode(jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1()), body); err != nil {
		// Part of it has been sent, and must not be taken for the whole.
		panic(http.ErrAbortHandler)
	}
}
