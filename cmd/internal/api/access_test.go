package api

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/internal/config"
)

const token = "0123456789abcdef"

func TestWhoIsLetIn(t *testing.T) {
	proxy := Access{proxies: []netip.Prefix{netip.MustParsePrefix("10.0.3.0/24"), netip.MustParsePrefix("127.0.0.1/32")}, userHeader: "X-User", ExternalURL: "https://unstick.example"}
	both := proxy
	both.Token = token
	for _, c := range []struct {
		listen             string
		access             Access
		from, host, header string
		want               int
	}{
		{"127.0.0.1", Access{}, "127.0.0.1", "localhost:8080", "", 0},
		{"::1", Access{}, "::1", "[::1]:8080", "", 0},
		{"127.0.0.1", Access{}, "127.0.0.1", "rebound.example:8080", "", http.StatusForbidden},
		{"0.0.0.0", Access{}, "127.0.0.1", "localhost", "", http.StatusForbidden},
		{"0.0.0.0", Access{}, "10.0.3.7", "localhost", "Authorization: Bearer ", http.StatusForbidden},
		{"0.0.0.0", Access{Token: token}, "10.0.3.7", "unstick.example", "Authorization: bearer " + token, 0},
		{"0.0.0.0", Access{Token: token}, "10.0.3.7", "unstick.example", "Authorization: Bearer " + token[1:], http.StatusUnauthorized},
		{"127.0.0.1", Access{Token: token}, "127.0.0.1", "localhost", "", http.StatusUnauthorized},
		{"0.0.0.0", proxy, "10.0.3.7", "unstick.svc:8080", "X-User: someone", 0},
		{"0.0.0.0", proxy, "::ffff:10.0.3.7", "unstick.example", "X-User: someone", 0},
		{"0.0.0.0", proxy, "10.0.3.7", "unstick.example", "", http.StatusForbidden},
		{"0.0.0.0", proxy, "10.0.4.7", "unstick.example", "X-User: someone", http.StatusForbidden},
		{"127.0.0.1", proxy, "127.0.0.1", "unstick.example", "X-User: someone", 0},
		{"127.0.0.1", proxy, "127.0.0.1", "rebound.example", "X-User: someone", http.StatusForbidden},
		{"127.0.0.1", proxy, "127.0.0.1", "localhost", "", http.StatusForbidden},
		{"0.0.0.0", both, "10.0.4.7", "unstick.example", "X-User: someone", http.StatusUnauthorized},
		{"0.0.0.0", both, "10.0.4.7", "unstick.example", "Authorization: Bearer " + token, 0},
	} {
		s := New(t.Context(), &net.TCPAddr{IP: net.ParseIP(c.listen)}, Options{Access: func() Access { return c.access }, Clock: clocktesting.NewFakeClock(time.Unix(0, 0))})
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		request.Host, request.RemoteAddr = c.host, net.JoinHostPort(c.from, "40000")
		request.Header.Set("X-Forwarded-For", "10.0.3.7")
		if name, value, given := strings.Cut(c.header, ": "); given {
			request.Header.Set(name, value)
		}
		if got := s.Admit(request).Status; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAStalledProcessIsUnhealthy(t *testing.T) {
	for stalled, want := range map[bool]int{false: http.StatusOK, true: http.StatusServiceUnavailable} {
		s, answer := &Server{Options: Options{Stalled: func() bool { return stalled }}}, httptest.NewRecorder()
		if s.liveness(answer, nil); answer.Code != want {
			t.Errorf("stalled %v: got %d", stalled, answer.Code)
		}
	}
}

func accessOf(t *testing.T, settings string) (Access, error) {
	path := filepath.Join(t.TempDir(), "unstick.yaml")
	if err := os.WriteFile(path, []byte("console: {"+settings+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load(path, os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	return NewAccess(file)
}

func TestSecretsThatCannotServeAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"token: T, tokens: [{name: a, token: T}]":              "tokens[0].token is the same as another",
		"tokens: [{name: a, token: T}, {name: b, token: T}]":   "tokens[1].token is the same as another",
		`tokens: [{name: a, token: "0123456789\nabcdefgh"}]`:   "has a line break",
		"tokens: [{name: a}]":                                  "is missing",
		"tokens: [{name: a, token: ''}]":                       "is empty",
		"tokens: [{name: a, token: short}]":                    "short enough to guess",
		"tls: {certFile: unstick.yaml, keyFile: absent}":       "keyFile cannot be read",
		"tls: {certFile: unstick.yaml, keyFile: unstick.yaml}": "console.tls cannot be used",
	} {
		if _, err := accessOf(t, strings.ReplaceAll(settings, ": T", ": "+token)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestAVisitorHasANameARoleAndOnlyTheGroupsThatMatter(t *testing.T) {
	access, err := accessOf(t, "token: "+token+", tokens: [{name: ci, token: ci-"+token+", role: admin}], trustedProxy: {from: [192.0.2.1], userHeader: User, groupsHeader: Groups}, "+
		"roles: {responder: ['group:ops', 'user:ci'], admin: ['user:ana@example.com']}")
	if err != nil {
		t.Fatal(err)
	}
	s := New(t.Context(), nil, Options{Access: func() Access { return access }, Clock: clocktesting.NewFakeClock(time.Unix(0, 0))})
	for want, header := range map[string]http.Header{
		" [] viewer":                         {"Authorization": {"Bearer " + token}, "Groups": {"ops"}},
		"ci via token [] admin":              {"Authorization": {"Bearer ci-" + token}},
		"bo via proxy [] viewer":             {"User": {"bo"}, "Groups": {"chess"}},
		"bo via proxy [ops] responder":       {"User": {"bo"}, "Groups": {"chess, ops"}},
		"Ana@Example.com via proxy [] admin": {"User": {"Ana@Example.com"}},
		" [] ":                               {"User": {"ana@example.com", "bo"}},
	} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header = header
		if v := s.Admit(request); fmt.Sprint(v.Actor, " ", v.Actor.Groups, " ", v.Role) != want {
			t.Errorf("%v: got %+v, want %q", header, v, want)
		}
	}
}

func TestACookieIsSecureOnlyWhereTheBrowserUsesTLS(t *testing.T) {
	for request, want := range map[string]string{
		"POST unstick.example https://unstick.example":  "__Host-c true",
		"GET Unstick.example:443 ":                      "__Host-c true",
		"POST unstick.svc:8080 https://unstick.example": "c true",
		"GET unstick.svc:8080 ":                         "c true",
		"POST localhost:8080 http://localhost:8080":     "c false",
		"POST unstick.svc:8080 http://unstick.svc:8080": "c false",
	} {
		parts, answer := strings.Split(request, " "), httptest.NewRecorder()
		r := httptest.NewRequest(parts[0], "http://"+parts[1], nil)
		r.Header.Set("Origin", parts[2])
		Access{ExternalURL: "https://unstick.example"}.setCookie(answer, r, "c", "v", time.Hour)
		if cookie, _ := http.ParseSetCookie(answer.Header().Get("Set-Cookie")); fmt.Sprint(cookie.Name, " ", cookie.Secure) != want {
			t.Errorf("%s: got %s, want %s", request, cookie, want)
		}
	}
}

func TestOnlyMarkedRoutesAreRelayedAndNeverAsLoopback(t *testing.T) {
	s := New(t.Context(), &net.TCPAddr{IP: net.IPv6loopback}, Options{})
	guarded := s.Guard(func(http.ResponseWriter, *http.Request) {})
	s.Routes.Handle("POST /marked", s.Relayable(guarded))
	s.Routes.Handle("POST /other", guarded)
	for path, want := range map[string]int{"/marked": http.StatusForbidden, "/other": http.StatusNotImplemented, "/other/../marked": http.StatusNotImplemented} {
		request, answer := httptest.NewRequest(http.MethodPost, "http://localhost"+path, nil), httptest.NewRecorder()
		request.RemoteAddr = "127.0.0.1:1"
		if s.serveRelayed(answer, request); answer.Code != want || s.Admit(request).Status != 0 {
			t.Errorf("%s: got %d, want %d", path, answer.Code, want)
		}
	}
}
