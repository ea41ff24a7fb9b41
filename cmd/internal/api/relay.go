package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/unstick-dev/unstick/internal/bus/relay"
)

// Relayable marks a handler that may call PassOn. The actions role must have the same route.
//
// Give the result to Routes.Handle as it is, with Admit and any other wrapper inside it: that is how the actions
// role knows which routes may be relayed. A request has at most 256 KiB, and an answer just under 1 MB.
func (s *Server) Relayable(handler http.Handler) http.Handler { return relayable{handler} }

type relayable struct{ handler http.Handler }

// Keys of a request's context.
type (
	keptBody    struct{}
	cameByRelay struct{}
)

func (h relayable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Body == nil {
		r.Body = http.NoBody
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(2 * RequestTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, relay.MaxBody))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		http.Error(w, "The request is larger than 256 KiB.", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "The request did not arrive whole.", http.StatusBadRequest)
		return
	}
	_ = control.SetReadDeadline(time.Time{})
	r = r.WithContext(context.WithValue(r.Context(), keptBody{}, body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.handler.ServeHTTP(w, r)
}

// PassOn has the actions role answer a request to a Relayable route, if this process is on a guest account.
// If that fails, nothing has been written, and refuse is told why. Either way, the caller is then done with the request.
func (s *Server) PassOn(w http.ResponseWriter, r *http.Request, refuse func(Visitor)) (done bool) {
	if s.Bus == nil || !s.Bus.Guest() {
		return false
	}
	body, _ := r.Context().Value(keptBody{}).([]byte)
	if failure := relay.Ask(s.Bus, w, r, body); failure != nil {
		refuse(Visitor{Status: failure.Status, Why: failure.Why})
	}
	return true
}

// ServeGuests does for processes on guest accounts what they may not, until the context ends. Call it once all routes are added.
func (s *Server) ServeGuests(ctx context.Context) {
	var preparing sync.WaitGroup
	defer preparing.Wait()
	// An installation that has no room for the bucket loses only its sign-ins.
	preparing.Go(func() {
		s.Bus.Retry(ctx, "sign-ins", func(ctx context.Context) error {
			err := s.signIns.Prepare(ctx)
			if err == nil {
				<-ctx.Done()
			}
			return err
		})
	})
	s.Bus.Retry(ctx, "relay", func(ctx context.Context) error { return relay.Serve(ctx, s.Bus, http.HandlerFunc(s.serveRelayed)) })
}

func (s *Server) serveRelayed(w http.ResponseWriter, r *http.Request) {
	handler, _ := s.Routes.Handler(r)
	if _, registered := handler.(relayable); !registered {
		http.Error(w, "The actions role does not take this request by relay. Check that it runs the same release as the console.", http.StatusNotImplemented)
		return
	}
	s.Routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), cameByRelay{}, true)))
}

func isRelayed(r *http.Request) bool { return r.Context().Value(cameByRelay{}) != nil }
