package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/cmd/internal/signin"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	sessionCookie = "unstick_session"
	usualSignIn   = 12 * time.Hour
	// maxGroupBytes bounds the groups that a sign-in keeps beside those that the configuration names.
	maxGroupBytes = 8 << 10
)

// lifetime is longer for the shared token, whose holders can only look.
func (a Access) lifetime(actor schemas.Actor) time.Duration {
	if actor.Via == "" {
		return cmp.Or(a.signInLasts, config.LongestSignIn)
	}
	return cmp.Or(a.signInLasts, usualSignIn)
}

// admitSignIn works out from today's settings what a stored sign-in may do.
func (s *Server) admitSignIn(r *http.Request, access Access, secret string) Visitor {
	record, unread := s.signIns.Find(r.Context(), secret)
	v := access.resume(record, secret, s.Clock.Now())
	switch {
	case unread == nil:
		return v
	case v.Status == 0 && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		// It may have been ended since. It can still see the console say what is wrong.
		v.Role, v.Unchecked = schemas.RoleViewer, true
		return v
	}
	return s.storeFailed("Your sign-in cannot be checked now", unread)
}

func (a Access) resume(record signin.Record, secret string, now time.Time) Visitor {
	v := a.admit(record)
	if end := record.Began.Add(a.lifetime(record.Actor)); end.Before(record.Expires) {
		v.record.Expires = end
	}
	if !record.RestsOn(v.basis, secret) || !now.Before(v.record.Expires) {
		return Visitor{Status: http.StatusUnauthorized, Why: "This sign-in has ended. Sign in again; at the command line, run `unstick login`.", Anonymous: true}
	}
	v.SignedIn = true
	return v
}

func (s *Server) storeFailed(what string, err error) Visitor {
	s.Log.Debug("cannot use the stored sign-ins", "error", err)
	why := what + ": " + bus.WithCure(err).Error() + "."
	if s.Bus.Guest() && s.Bus.Connected() {
		why += " Check that this process uses the console's NATS account, from a current accounts.conf."
	}
	return Visitor{Status: http.StatusServiceUnavailable, Why: why}
}

// store keeps a record for a visitor who was let in, and gives its secret or a refusal.
func (s *Server) store(r *http.Request, kind signin.Kind, v Visitor) (secret string, _ Visitor) {
	if wait := s.limiter.Begin(v.Actor.Via+" "+v.Actor.ID, s.Clock.Now()); wait > 0 {
		return "", tooMany("There have been too many sign-ins under this name", wait)
	}
	room := maxGroupBytes
	v.record.Actor.Groups = slices.DeleteFunc(slices.Clone(v.record.Actor.Groups), func(group string) bool {
		room -= len(group)
		return room < 0 && !slices.Contains(v.Actor.Groups, group)
	})
	secret, err := s.signIns.Add(r.Context(), kind, v.record, v.basis)
	if err != nil {
		return "", s.storeFailed("The sign-in cannot be stored", err)
	}
	return secret, v
}

// StartSession has a browser let in from now on, as the visitor that CheckToken or FinishSignIn gave.
// On a guest account it can do so only for the shared token.
func (s *Server) StartSession(w http.ResponseWriter, r *http.Request, v Visitor) Visitor {
	access, now, kind := s.Access(), s.Clock.Now(), signin.Named
	if v.Actor.Via == "" {
		kind = signin.Shared
	}
	v.record.Began, v.record.Expires = now, now.Add(access.lifetime(v.Actor))
	secret, v := s.store(r, kind, v)
	if v.Status != 0 {
		return v
	}
	// Signing out could no longer reach the one that this replaces.
	if former := access.cookie(r, sessionCookie); signin.KindOf(former) == signin.Shared || signin.KindOf(former) == signin.Named && !s.Bus.Guest() {
		_ = s.signIns.End(r.Context(), former) // It expires anyway.
	}
	access.setCookie(w, r, sessionCookie, secret, access.lifetime(v.Actor))
	return v
}

// EndSession ends a browser's sign-in on every replica. Its route must be Relayable. answered means that another process did so, and has answered.
func (s *Server) EndSession(w http.ResponseWriter, r *http.Request) (answered bool, _ Visitor) {
	access := s.Access()
	access.setCookie(w, r, sessionCookie, "", -time.Second)
	return s.end(w, r, access.cookie(r, sessionCookie))
}

func (s *Server) end(w http.ResponseWriter, r *http.Request, secret string) (answered bool, refusal Visitor) {
	switch signin.KindOf(secret) {
	case signin.Named:
		s.signIns.Forget(secret)
		if s.PassOn(w, r, func(v Visitor) { refusal = v }) {
			return refusal.Status == 0, refusal
		}
		fallthrough
	case signin.Shared:
		if err := s.signIns.End(r.Context(), secret); err != nil {
			return false, s.storeFailed("The sign-in cannot be ended now", err)
		}
	}
	return false, Visitor{}
}

// overTLS goes by the host, since a forwarded port or a Service's name is plain HTTP whatever the external address is.
func (a Access) overTLS(r *http.Request) bool {
	external, secure := strings.CutPrefix(a.ExternalURL, "https://")
	return r.TLS != nil || secure && strings.EqualFold(strings.TrimSuffix(r.Host, ":443"), strings.TrimSuffix(external, ":443"))
}

// cookieName has the prefix that keeps a neighbouring host from setting it. Not every browser takes that from a forwarded port.
func (a Access) cookieName(r *http.Request, name string) string {
	if a.overTLS(r) && !namesLoopback(r.Host) {
		return "__Host-" + name
	}
	return name
}

func (a Access) cookie(r *http.Request, name string) string {
	if cookie, err := r.Cookie(a.cookieName(r, name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (a Access) setCookie(w http.ResponseWriter, r *http.Request, name, value string, lasts time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName(r, name), Value: value, Path: "/", MaxAge: int(lasts.Seconds()), HttpOnly: true,
		// Strict would ask for a sign-in again after each link from Slack or a ticket.
		SameSite: http.SameSiteLaxMode,
		// Behind a proxy that changes the host, a form names its origin, and the provider's steps take place at the external address.
		Secure: a.overTLS(r) || strings.HasPrefix(r.Header.Get("Origin"), "https://") || r.Method != http.MethodPost && strings.HasPrefix(a.ExternalURL, "https://"),
	})
}
