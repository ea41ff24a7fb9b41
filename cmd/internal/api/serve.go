package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/cmd/internal/readcache"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/health"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// operationTimeout ends before a client gives up, so that it hears why.
	operationTimeout = 45 * time.Second
	// searchPatience is less than the console's, whose pages so come first when reads are scarce.
	searchPatience = 2 * time.Second
	// versionHeader tells a client this API from a proxy's page, and from the release whose one route ignored all filters.
	versionHeader = "Unstick-Api"
)

func (s *Server) routeOperations() {
	for _, o := range Operations() {
		handler := s.operate(o)
		if o.relayed() {
			handler = s.Relayable(handler)
		}
		s.Routes.Handle(strings.Replace(o.Route, " ", " "+Prefix, 1), handler)
	}
	s.Routes.HandleFunc("GET /api/v1/openapi.json", s.openAPI)
	s.Routes.HandleFunc("GET "+Prefix+"/", func(w http.ResponseWriter, _ *http.Request) {
		problem(http.StatusNotFound, "The API has no such path; "+Prefix+"/openapi.json lists those that it has.").write(w)
	})
}

func (o Operation) relayed() bool { return o.Effect == Changes || o.Effect == AsksCluster }

// operate checks the visitor before it reads a request. If it then passes that on, the actions role does the same again.
func (s *Server) operate(o Operation) http.Handler {
	unpaged := s.Guard(s.incidents)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.Route == string(listIncidentsRoute) && !asksForPage(r.URL.Query()) {
			unpaged(w, r)
			return
		}
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set(versionHeader, "1")
		visitor := s.Admit(r)
		if refusal := s.refusal(o, visitor, r); refusal != nil {
			visitor.Challenge(header)
			refusal.write(w)
			return
		}
		if o.Effect == Changes {
			defer s.changes.Add(1)
		}
		if o.relayed() && s.PassOn(w, r, func(v Visitor) { problem(v.Status, v.Why).write(w) }) {
			return
		}
		if o.Effect == Searches && !s.maySearch(r.Context()) {
			header.Set("Retry-After", "2")
			problem(http.StatusTooManyRequests, "Too much is being read from NATS at once. Try again soon.").write(w)
			return
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(operationTimeout + time.Minute))
		ctx, cancel := bus.Within(r.Context(), operationTimeout)
		defer cancel()
		s.described().operations.ServeHTTP(w, r.WithContext(context.WithValue(ctx, serviceKey{}, s.onBus(o, visitor.Actor))))
	})
}

func (s *Server) refusal(o Operation, v Visitor, r *http.Request) *Problem {
	switch {
	case v.Status != 0:
		return problem(v.Status, v.Why)
	case s.FromAnotherSite(r):
		return problem(http.StatusForbidden, "That request was sent by another site. If it was not, and a proxy is in between, set console.externalURL.")
	case v.May(o):
		return nil
	case v.Actor.Via == "":
		return problem(http.StatusForbidden, "The shared token, and this machine with no sign-in, may only look. Sign in, as with `unstick login`, or use a named token.")
	}
	return problem(http.StatusForbidden, "That needs the role "+string(o.Role)+", and "+v.Actor.String()+" has the role "+string(v.Role)+".")
}

// May reports whether the API lets a visitor ask for an operation.
func (v Visitor) May(o Operation) bool {
	return v.Status == 0 && v.Role.Includes(o.Role) && (o.Effect != Changes || v.Actor.Via != "")
}

// FromAnotherSite reports whether a browser sent a request that could change something, and a page of another site had it do so.
func (s *Server) FromAnotherSite(r *http.Request) bool {
	// A proxy may have changed the host.
	external := s.Access().ExternalURL
	return new(http.CrossOriginProtection).Check(r) != nil && (external == "" || !strings.EqualFold(r.Header.Get("Origin"), external))
}

func (s *Server) maySearch(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	return s.Reads.Charge(ctx, 1) == nil
}

// serviceKey is where a request's context has the visitor's service, since huma hands on nothing else.
type serviceKey struct{}

func serviceIn(ctx context.Context) service.Service { return ctx.Value(serviceKey{}).(service.Service) }

// onBus gives an actor only to an operation that is declared to change something. Only the others read through the caches.
func (s *Server) onBus(o Operation, actor schemas.Actor) service.Service {
	served := actions.Service{Bus: s.Bus, Clock: s.Clock, Account: func(context.Context) health.Account { return s.Account() }}
	if o.Effect == Changes {
		served.Actor = actor
	}
	if !o.relayed() {
		served.Briefs, served.Share = s.briefs, s.share
	}
	return served
}

func (s *Server) briefs(ctx context.Context) (briefs []*service.Brief, partial bool, _ error) {
	ctx, cancel := bus.Within(ctx, RequestTimeout)
	defer cancel()
	all, err := s.Incidents.Current(ctx)
	if err != nil {
		s.Log.Warn("cannot read the incidents", "error", err)
		return nil, false, service.Unavailable.Because("the incidents cannot be read from NATS now")
	}
	briefs, partial = all.Briefs()
	return briefs, partial, nil
}

func (s *Server) share(key string, read func(context.Context) (any, error)) (any, error) {
	return readcache.GetWithin(s.Reads, operationTimeout, time.Minute, s.Fresh("service "+key), read)
}

// Fresh gives a key for the read cache under which nothing is from before the last change that came through this process.
func (s *Server) Fresh(key string) string {
	return key + " " + strconv.FormatUint(s.changes.Load(), 10)
}
