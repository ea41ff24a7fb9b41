package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/cmd/internal/api"
	"github.com/unstick-dev/unstick/cmd/internal/console/internal/page"
	"github.com/unstick-dev/unstick/cmd/internal/signin"
)

// longestNext keeps a sign-in's state short enough for any provider.
const longestNext = 1000

// MountSignIn adds the steps of signing in and out that store something. A process with the actions role takes them by relay.
func MountSignIn(base *api.Server) {
	s := &server{Server: base}
	for pattern, handler := range map[string]http.HandlerFunc{
		"POST /sign-in":              s.sameSite(s.signIn),
		"POST /sign-out":             s.sameSite(s.signOut),
		"GET " + startPath:           s.elsewhere(s.start),
		"GET " + signin.CallbackPath: s.elsewhere(s.callback),
		"POST " + api.ConfirmPath:    s.sameSite(s.elsewhere(s.confirm)),
	} {
		s.Routes.Handle(pattern, s.Relayable(asPage(handler)))
	}
}

const startPath = "/sign-in/start"

// elsewhere has the actions role serve a handler if this process may not, with a page for a failure to reach it.
func (s *server) elsewhere(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.PassOn(w, r, func(v api.Visitor) { s.offer(w, r, v, s.ways(r.FormValue("next"))) }) {
			handler(w, r)
		}
	}
}

func (s *server) ways(next string) page.Ways {
	access := s.Access()
	ways := page.Ways{Next: localPath(next), Tokens: access.TakesTokens()}
	if access.Provider != nil {
		// The provider leads back to the external address, so the attempt's cookie must be set there.
		ways.Provider, ways.Start = access.Provider.Host(), access.ExternalURL+startPath+"?"+url.Values{"next": {ways.Next}}.Encode()
	}
	return ways
}

// offer answers someone who was refused, with the ways to sign in if there are any.
func (s *server) offer(w http.ResponseWriter, r *http.Request, v api.Visitor, ways page.Ways) {
	if v.Challenge(w.Header()); !ways.Tokens && ways.Provider == "" {
		s.render(w, r, v.Status, page.Closed(v.Why))
		return
	}
	if !v.Anonymous {
		ways.Problem = v.Why
	}
	s.render(w, r, v.Status, page.SignIn(ways))
}

// enter starts a session for someone who was let in, and leads on to next.
func (s *server) enter(w http.ResponseWriter, r *http.Request, v api.Visitor, next string) {
	if v.Status == 0 {
		v = s.StartSession(w, r, v)
	}
	if v.Status != 0 {
		s.offer(w, r, v, s.ways(next))
		return
	}
	http.Redirect(w, r, localPath(next), http.StatusSeeOther)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	next := r.PostFormValue("next")
	if !s.Access().TakesTokens() {
		http.Redirect(w, r, localPath(next), http.StatusSeeOther)
		return
	}
	v := s.CheckToken(r, strings.TrimSpace(r.PostFormValue("token")))
	enter := func(w http.ResponseWriter, r *http.Request) { s.enter(w, r, v, next) }
	if v.Actor.ID != "" {
		enter = s.elsewhere(enter)
	}
	enter(w, r)
}

func (s *server) start(w http.ResponseWriter, r *http.Request) {
	next := localPath(r.URL.Query().Get("next"))
	if len(next) > longestNext {
		next = "/"
	}
	address, v := s.BeginSignIn(w, r, next)
	if v.Status != 0 {
		s.offer(w, r, v, s.ways(next))
		return
	}
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (s *server) callback(w http.ResponseWriter, r *http.Request) {
	next, v := s.FinishSignIn(r)
	s.enter(w, r, v, next)
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	if answered, v := s.EndSession(w, r); v.Status != 0 {
		s.render(w, r, v.Status, page.Stopped("Only this browser is signed out", v.Why+" A copy of its cookie would work until the sign-in expires."))
	} else if !answered {
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}

// localPath keeps the sign-in form from leading to another site.
func localPath(next string) string {
	if _, err := url.ParseRequestURI(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// sameSite refuses a form that another site had the browser send.
func (s *server) sameSite(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.FromAnotherSite(r) {
			s.render(w, r, http.StatusForbidden, page.Closed("That form was sent by another site. If it was not, and a proxy is in between, set console.externalURL."))
			return
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(2*api.RequestTimeout + trialTimeout))
		next(w, r)
	}
}
