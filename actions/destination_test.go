package actions

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/internal/config"
)

// A destination is stored. One that changed with a release, or with how url is spelt, would abandon every open ticket.
func TestADestinationIsTheSameWithTheAPIsPathOrWithout(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef"
	for name, c := range map[string]struct {
		settings string
		apiPaths []string
		place    []string
	}{
		"alertmanager": {"", []string{"/api/v2"}, []string{"prefix/api/v2"}},
		"gitea":        {"token: t, repo: A/b", []string{"/api/v1"}, []string{"prefix", "a/b"}},
		"github":       {"token: t, repo: A/b", nil, []string{"prefix", "a/b"}},
		"gitlab":       {"token: t, project: A/b", []string{"/api/v4"}, []string{"prefix/api/v4", "a/b"}},
		"jira":         {"token: t, project: OPS", []string{"/rest/api/2", "/rest/api/3", "/rest/api/latest"}, []string{"prefix", "OPS"}},
		"pagerduty":    {"routingKey: " + key, []string{"/v2", "/v2/enqueue"}, []string{"prefix", key}},
		"servicenow":   {"apiKey: k", []string{"/api/now", "/api/now/table", "/api/now/table/incident"}, []string{"prefix"}},
	} {
		want := name + ":" + receiver.Stamp(append([]string{"host.example"}, c.place...))
		for _, api := range append(c.apiPaths, "") {
			for _, address := range []string{"https://Host.example/prefix" + api, "https://Host.example/prefix" + api + "/"} {
				path := filepath.Join(t.TempDir(), "unstick.yaml")
				if err := os.WriteFile(path, []byte("receivers: {r: {type: "+name+", url: '"+address+"', "+c.settings+"}}"), 0o600); err != nil {
					t.Fatal(err)
				}
				file, err := config.Load(path, os.LookupEnv)
				if err != nil {
					t.Fatal(err)
				}
				got, problems := newDispatcher(Options{Config: file, Clock: clock.RealClock{}, Log: slog.Default()}, "r", file.Copies("r")[0])
				if len(problems) > 0 || got.Destination != want {
					t.Errorf("%s at %s: got %s and %v, want %s", name, address, got.Destination, problems, want)
				}
			}
		}
	}
}
