package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/internal/config"
)

func TestTheConsolesSettings(t *testing.T) {
	f, err := load(t, t.TempDir(), `console: {externalURL: "HTTPS://unstick.example:8443/", trustedProxy: {from: [10.0.0.7, "fd00::/64"], userHeader: X-User}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Console.ExternalURL + config.IncidentPath("eu/prod", "a b"); got != "https://unstick.example:8443/incidents/eu%2Fprod/a%20b" {
		t.Errorf("got %s", got)
	}
	for settings, want := range map[string]string{
		`externalURL: unstick.example`:                         "not an http or https URL",
		`externalURL: "javascript:alert(1)"`:                   "not an http or https URL",
		`externalURL: "https://a<b>"`:                          "not an http or https URL",
		`externalURL: "https://a.example/unstick"`:             "more than a scheme, host and port",
		`externalURL: "https://a.example?"`:                    "more than a scheme, host and port",
		`externalURL: "https://me:` + secret + `@a.example"`:   "more than a scheme, host and port",
		`trustedProxy: {from: [proxy], userHeader: X-User}`:    "from[0] is not an address",
		`trustedProxy: {from: [0.0.0.0/0], userHeader: X-Use}`: "trusts every address",
		`trustedProxy: {from: [10.0.0.7], userHeader: "a b"}`:  "not a header's name",
		`trustedProxy: {from: [10.0.0.7], userHeader: ""}`:     "userHeader",
		`trustedProxy: {from: [10.0.0.7]}`:                     "userHeader",
		`trustedProxy: {from: [], userHeader: X-User}`:         "from",
		`trustedProxy: {userHeader: X-User}`:                   "from",
	} {
		if _, err := load(t, t.TempDir(), "console: {"+settings+"}"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestRulesNeedNoVariableOfTheConsole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "unstick.yaml")
	if err := os.WriteFile(path, []byte(`console: {externalURL: "${URL}", trustedProxy: {from: ["${FROM}"], userHeader: "${HEADER}"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.LoadForRules(path, func(string) (string, bool) { return "", false }); err != nil {
		t.Error(err)
	}
}
