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

func TestAnotherProgramsAnswerDoesNotMeanThatAKindIsNotServed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"error": "sign in first"}`)
	}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL}, "", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"Database.example.com", "Deployment", "PodTemplate"} {
		found, err := client.Find(t.Context(), kind)
		if _, refused := errors.AsType[*Refusal](err); refused || found == nil && err == nil {
			t.Errorf("%s gives %v and %v", kind, found, err)
		}
	}
}
