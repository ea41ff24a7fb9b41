package discovery

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// The collector's tests compare both forms with client-go on a real server. These are what stands in front of one.
const prefix = "/k8s/clusters/prod"

var answers = map[string]string{
	"/api":                 `{"kind": "APIVersions", "versions": ["v1"]}`,
	"/api/v1":              `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod"}, {"name": "pods/log", "kind": "Pod"}]}`,
	"/apis":                `{"kind": "APIGroupList", "groups": [{"name": "example.com", "versions": [{"version": "v1"}]}]}`,
	"/apis/example.com/v1": `{"groupVersion": "example.com/v1", "resources": [{"name": "databases", "kind": "Database"}]}`,
}

// behindProxy serves under a path, and turns the first request away.
func behindProxy(t *testing.T, instead map[string]string) rest.Interface {
	bodies := maps.Clone(answers)
	maps.Copy(bodies, instead)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path, under := strings.CutPrefix(r.URL.Path, prefix); {
		case requests.Add(1) == 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case !under || bodies[path] == "":
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, bodies[path])
		}
	}))
	t.Cleanup(server.Close)
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(&rest.Config{Host: server.URL + prefix}))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestKindsAreFoundBehindABusyProxy(t *testing.T) {
	served, err := All(t.Context(), behindProxy(t, nil))
	if err != nil || len(served.Failed) > 0 || len(served.Resources) != 2 || served.Resources[1].Kind != "Database" {
		t.Errorf("it gives %+v and %v", served, err)
	}
}

func TestAnotherProgramsAnswerDoesNotMeanThatKindsAreGone(t *testing.T) {
	for _, body := range []string{`{}`, `null`, `{"error": "sign in first"}`, `{"kind": "Status", "status": "Success"}`, `<html>`} {
		for path := range answers {
			if served, err := All(t.Context(), behindProxy(t, map[string]string{path: body})); err == nil && len(served.Failed) == 0 {
				t.Errorf("with %s for %s, it finds %+v and no failure", body, path, served.Resources)
			}
		}
	}
}
