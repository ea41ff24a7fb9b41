package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/remediation"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/schemas"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// The console's tests put these routes and its own through every visitor.
func TestOnlyWhatAGuestMayNotDoIsRelayed(t *testing.T) {
	t.Parallel()
	s := New(t.Context(), nil, Options{})
	for _, o := range Operations() {
		method, path, _ := strings.Cut(o.Route, " ")
		handler, _ := s.Routes.Handler(httptest.NewRequest(method, Prefix+pathParameter.ReplaceAllString(path, "x"), nil))
		if _, relayed := handler.(relayable); relayed != (o.Effect == Changes || o.ID == "getLogs") || method == http.MethodGet && o.Effect == Changes {
			t.Errorf("%s has the effect %d, and relayed is %v", o.Route, o.Effect, relayed)
		}
	}
}

func TestAPageActsOnlyAsItsVisitorMay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pause := func(user, site string) (service.Pauses, error) {
		page := httptest.NewRequest(http.MethodPost, "/a/form", nil)
		page.Header = http.Header{"X-User": {user}, "Sec-Fetch-Site": {site}}
		return w.ServiceFor(page).Pause(t.Context(), service.Switch{})
	}
	w.refuses(service.Forbidden, "needs the role responder, and bo via proxy has the role viewer")(pause("bo", "same-origin"))
	w.refuses(service.Forbidden, "another site")(pause("ana", "cross-site"))
	w.equal(got(pause("ana", "same-origin"))(t).Pauses[0].By, "ana via proxy")
	// A proxy may have changed the host.
	status, _ := w.ask(http.MethodPost, Prefix+"/resume", "{}", "X-User: ana", "Origin: https://unstick.example")
	w.equal(status, http.StatusOK)
}

func TestBadRequestsAreToldWhatIsWrong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, c := range []struct {
		request, body string
		status        int
		words         string
	}{
		{"GET /incidents?limit=0", "", 422, "query.limit"},
		{"GET /incidents?severity=bad", "", 422, "info, warning, critical"},
		{"GET /incidents?taem=pay", "", 422, "query.taem: unknown query parameter"},
		{"GET /report?since=soon", "", 422, "not a duration"},
		{"GET /nothing", "", 404, "openapi.json"},
		{"POST /approvals", `{"proposal":"p1"}`, 422, "digest"},
		{"POST /pause", `{"actor":{"via":"oidc","id":"boss"}}`, 422, "body.actor: unexpected property"},
		{"POST /silences", `{"rule":"a","for":"1h","reason":"r","author":"boss"}`, 422, "body.author: unexpected property"},
		{"POST /silences", `{"rule":"a","for":"soon","reason":"r"}`, 422, "not a duration"},
		{"POST /silences", `{"rule":"a","for":"2d","reason":"r","startsAt":"9999-12-31T00:00:00Z"}`, 422, "year"},
		{"POST /pause", `{`, 400, "body"},
		{"POST /pause", ``, 400, "body is required"},
		{"POST /pause", `{"reason":"` + strings.Repeat("a", 300<<10) + `"}`, 413, "256 KiB"},
		{"POST /silences/preview", `{"reason":"` + strings.Repeat("a", 300<<10) + `"}`, 413, "too large"},
		{"POST /routes/test", `{"routing":{"receivers":[]}}`, 422, "needs a receiver"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		if status, body := w.ask(method, Prefix+path, c.body, bearing("admin")); status != c.status || !strings.Contains(body, c.words) || len(body) > 1000 {
			t.Errorf("%s: got %d %.300s, want %d with %q", c.request, status, body, c.status, c.words)
		}
	}
	w.equal(got(w.onBusAs("").Audit(t.Context(), service.AuditFilter{}))(t).Events, "[]")
}

func TestALongTrailIsReadWholeOrFromATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const events = service.MaxLimit + 10
	approvals := got(remediation.OpenApprovals(t.Context(), w.Bus, w.clock))(t)
	for i := range events {
		w.clock.Step(time.Hour)
		w.must(approvals.Note(t.Context(), "prod", schemas.AuditEvent{Type: schemas.EventClusterRemoved, ID: fmt.Sprint(i), Time: w.clock.Now()}))
	}
	// Without its header, NATS stores the first again, as it does any repeat that comes late.
	first := got(got(w.Bus.JetStream().Stream(t.Context(), bus.AuditStream))(t).GetMsg(t.Context(), 1))(t)
	got(w.Bus.JetStream().Publish(t.Context(), first.Subject, first.Data))(t)
	// The pages meet without overlapping. Only that copy is a repeat, which the client drops below.
	one := got(w.overHTTPAs("shared").Audit(t.Context(), service.AuditFilter{Paging: service.Paging{Limit: service.MaxLimit}}))(t)
	two := got(w.overHTTPAs("shared").Audit(t.Context(), service.AuditFilter{Paging: service.Paging{Limit: 20, Cursor: one.Next}}))(t)
	w.equal([]any{one.Events[service.MaxLimit-1].ID, two.Events[0].ID, two.Events[10].ID, len(two.Events)}, []any{service.MaxLimit - 1, service.MaxLimit, 0, 11})

	for since, want := range map[schemas.Duration]int{0: events, 100 * hour: 101, 1000 * hour: events} {
		page := got(w.overHTTPAs("shared").Audit(t.Context(), service.AuditFilter{Since: service.Lookback{Duration: since}}))(t)
		w.equal([]any{len(page.Events), page.Events[want-1].ID, page.Next}, []any{want, events - 1, ""})
	}
	_, body := w.ask(http.MethodGet, Prefix+"/audit", "", bearing("shared"))
	w.equal([]any{strings.Count(body, "specversion"), strings.Contains(body, `"next"`)}, "[100 true]")

	// Every release reads decisions and pauses on these.
	for _, filter := range []string{"unstick.approval.*.*", "unstick.*.*.*", "unstick.pause.>", "unstick.audit.>"} {
		w.equal(got(w.Bus.Last(t.Context(), bus.AuditStream, filter))(t).Subject, "")
	}
}

func TestTheAPIIsDescribedAndDocumented(t *testing.T) {
	t.Parallel()
	answer := httptest.NewRecorder()
	New(t.Context(), nil, Options{}).Routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, Prefix+"/openapi.json", nil))
	var document struct {
		Paths      map[string]map[string]struct{ OperationID string }
		Components struct{ Schemas map[string]any }
	}
	got(0, json.Unmarshal(answer.Body.Bytes(), &document))(t)
	reference := string(got(os.ReadFile("../../../docs/reference/api.md"))(t))
	for _, o := range Operations() {
		method, path, _ := strings.Cut(o.Route, " ")
		if document.Paths[Prefix+path][strings.ToLower(method)].OperationID != o.ID {
			t.Errorf("%s is not described", o.Route)
		}
		if row := fmt.Sprintf("| `%s` | %s", o.Route, o.Role); !strings.Contains(reference, row) {
			t.Errorf("docs/reference/api.md needs a row that starts %q", row)
		}
	}
	for _, match := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(answer.Body.String(), -1) {
		if document.Components.Schemas[match[1]] == nil {
			t.Errorf("%s leads nowhere", match[0])
		}
	}
}

func TestTheClientBelievesOnlyTheAPIAndKeepsItsToken(t *testing.T) {
	t.Parallel()
	for words, handler := range map[string]http.HandlerFunc{
		// The release before this API took no filter, and gave no gaps.
		"not as this release's API does": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"incidents":[]}`) },
		"as a Kubernetes API server":     func(w http.ResponseWriter, _ *http.Request) { http.Error(w, `{"kind":"Status"}`, http.StatusForbidden) },
		"no redirect is followed":        func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"502 Bad Gateway: Bearer [hidden]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		},
		"cannot be read": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(versionHeader, "1")
			fmt.Fprint(w, `{"incidents":[`)
		},
		"the same page twice": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(versionHeader, "1")
			fmt.Fprint(w, `{"next":"a"}`)
		},
	} {
		server := httptest.NewServer(handler)
		calls := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		_, err := Client{Base: got(url.Parse(server.URL))(t), HTTP: calls, Token: tokenOf("admin")}.Incidents(t.Context(), service.IncidentFilter{})
		if server.Close(); service.KindOf(err) != service.Unavailable || !strings.Contains(cmp.Or[error](err, os.ErrInvalid).Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAFailureCarriesTheHealthWarnings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bus.Close()
	page, err := w.overHTTPAs("shared").Deliveries(t.Context(), service.DeliveryQuery{})
	if err == nil || service.KindOf(err) != service.Unavailable || !page.Gaps.Blind() || !strings.Contains(page.Warnings[0], "NATS does not answer") {
		t.Errorf("got %+v, %v", page, err)
	}
}
