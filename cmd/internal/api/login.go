package api

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/unstick-dev/unstick/cmd/internal/credentials"
	"github.com/unstick-dev/unstick/cmd/internal/signin"
	"github.com/unstick-dev/unstick/schemas"
)

// The paths that `unstick login` and `unstick logout` use, beside credentials.LoginPath.
const (
	MePath     = "/api/v1/me"
	LogoutPath = "/api/v1/logout"
	// ConfirmPath is the console's page on which a person lets a command line in.
	ConfirmPath = "/sign-in/cli"
)

// loginWithin is how long a code lasts, and how fresh a sign-in must be to give one.
// Otherwise a copied cookie could be turned into a token that outlives signing out.
const loginWithin = 5 * time.Minute

// Me is who a visitor is.
type Me struct {
	// Actor is absent for the shared token and for loopback. It has all of a person's groups.
	Actor schemas.Actor `json:"actor,omitzero"`
	Role  schemas.Role  `json:"role"`
	// ExpiresAt is when the sign-in ends.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Note says why the actor has fewer names than they may expect.
	Note string `json:"note,omitempty"`
}

// Exchange asks for a Login.
type Exchange struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}

// Login is a sign-in for the command line.
type Login struct {
	Token string `json:"token"`
	Me
}

// Me says who a visitor is that was let in.
func (v Visitor) Me() Me {
	return Me{Actor: v.record.Actor, Role: v.Role, ExpiresAt: v.record.Expires.UTC().Truncate(time.Second), Note: v.record.Note}
}

func (s *Server) routeLogin() {
	s.Routes.HandleFunc("GET "+MePath, func(w http.ResponseWriter, r *http.Request) {
		v := s.Admit(r)
		v.answer(w, v.Me())
	})
	s.Routes.HandleFunc("GET "+credentials.LoginPath, s.offerLogin)
	s.Routes.Handle("POST "+credentials.LoginPath, s.Relayable(http.HandlerFunc(s.login)))
	s.Routes.Handle("POST "+LogoutPath, s.Relayable(http.HandlerFunc(s.logout)))
}

// answer sends the refusal if there is one, and otherwise the body, which may be nil.
func (v Visitor) answer(w http.ResponseWriter, body any) {
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case v.Status != 0:
		v.refuse(w)
	case body == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_ = json.NewEncoder(w).Encode(body) // Only the connection can fail.
	}
}

// NobodySignsIn refuses `unstick login` where there are only tokens.
var NobodySignsIn = Visitor{Status: http.StatusConflict, Why: "Nobody signs in to this server, since neither console.oidc nor console.trustedProxy is set. Put a token in UNSTICK_TOKEN instead."}

// offerLogin spares a person the wait for a page that cannot let them in.
func (s *Server) offerLogin(w http.ResponseWriter, _ *http.Request) {
	if access := s.Access(); access.Provider == nil && len(access.proxies) == 0 {
		NobodySignsIn.answer(w, nil)
		return
	}
	Visitor{}.answer(w, nil)
}

// MayLogIn reports whether a visitor is a person who has just been vouched for.
func (s *Server) MayLogIn(v Visitor) bool {
	person := v.Actor.Via == schemas.ViaOIDC || v.Actor.Via == schemas.ViaProxy
	return v.Status == 0 && person && s.Clock.Since(v.record.Began) < loginWithin
}

// IssueCode gives a code for a visitor who MayLogIn. Only whoever has the challenge's verifier can use it, and only once.
func (s *Server) IssueCode(r *http.Request, v Visitor, challenge string) (code string, _ Visitor) {
	v.record.Challenge, v.record.Expires = challenge, s.Clock.Now().Add(loginWithin)
	return s.store(r, signin.Code, v)
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) {
	if s.PassOn(w, r, func(v Visitor) { v.answer(w, nil) }) {
		return
	}
	var asked Exchange
	var record signin.Record
	if json.NewDecoder(r.Body).Decode(&asked) == nil && signin.KindOf(asked.Code) == signin.Code {
		var err error
		if record, err = s.signIns.Take(r.Context(), asked.Code); err != nil {
			s.storeFailed("The code cannot be checked now", err).answer(w, nil)
			return
		}
	}
	access, token := s.Access(), ""
	v := access.resume(record, asked.Code, s.Clock.Now())
	if v.Status == http.StatusUnauthorized || subtle.ConstantTimeCompare([]byte(oauth2.S256ChallengeFromVerifier(asked.Verifier)), []byte(record.Challenge)) != 1 {
		v = s.failed(r, asked.Code, Visitor{Status: http.StatusUnauthorized, Why: "That code is wrong, used, too old, or for another command. Run `unstick login` again."})
	} else if v.Status == 0 {
		v.record.Challenge, v.record.Expires = "", record.Began.Add(access.lifetime(v.Actor))
		token, v = s.store(r, signin.Named, v)
	}
	v.answer(w, Login{token, v.Me()})
}

// logout takes no cookie, so no other site can cause it.
func (s *Server) logout(w http.ResponseWriter, r *http.Request) {
	if signin.KindOf(bearer(r)) == "" {
		Visitor{Status: http.StatusUnauthorized, Why: "Send the token from `unstick login` as Authorization: Bearer TOKEN."}.answer(w, nil)
	} else if answered, v := s.end(w, r, bearer(r)); !answered {
		v.answer(w, nil)
	}
}
