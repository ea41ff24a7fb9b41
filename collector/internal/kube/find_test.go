package kube

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func clientOf(t *testing.T, answer func(path string) string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer(r.URL.Path))
	}))
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL}, "", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestEventsAreReadFromTheCoreGroup(t *testing.T) {
	const events = `"resources": [{"name": "events", "kind": "Event", "verbs": ["list", "watch"]}]}`
	client := clientOf(t, func(path string) string {
		return map[string]string{
			"/api":                   `{"kind": "APIVersions", "versions": ["v1"]}`,
			"/api/v1":                `{"groupVersion": "v1", ` + events,
			"/apis":                  `{"kind": "APIGroupList", "groups": [{"name": "events.k8s.io", "versions": [{"version": "v1"}]}]}`,
			"/apis/events.k8s.io/v1": `{"groupVersion": "events.k8s.io/v1", ` + events,
		}[path]
	})
	served, err := client.Served(t.Context(), nil)
	if got := served["Event"].resource; err != nil || got.Resource != "events" || got.Group != "" {
		t.Errorf("they are read from %v: %v", got, err)
	}
}

func TestAnotherProgramsAnswerDoesNotMeanThatAKindIsNotServed(t *testing.T) {
	client := clientOf(t, func(string) string { return `{"error": "sign in first"}` })
	for _, kind := range []string{"Database.example.com", "Deployment", "PodTemplate"} {
		found, err := client.Find(t.Context(), kind)
		if _, refused := errors.AsType[*Refusal](err); refused || found == nil && err == nil {
			t.Errorf("%s gives %v and %v", kind, found, err)
		}
	}
}
