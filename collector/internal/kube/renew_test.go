package kube

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/internal/testkit/await"
)

func TestARenewedWatchGoesOnFromWhereItWas(t *testing.T) {
	client := &Client{Timing: DefaultTiming, log: slog.New(slog.DiscardHandler)}
	versions, events := make(chan string, 2), make(chan watch.Event)
	nodes := &Resource{client: client, watch: func(_ context.Context, options meta.ListOptions) (watch.Interface, error) {
		versions <- options.ResourceVersion
		return watch.NewProxyWatcher(events), nil
	}}
	deleted := make(chan string)
	go func() {
		_ = nodes.Watch(t.Context(), Position{Version: "5"}, Changes{
			Opened: func() error { return nil },
			Deleted: func(_, name, _ string) error {
				deleted <- name
				return nil
			},
		})
	}()
	events <- watch.Event{Type: watch.Deleted, Object: &core.Node{ObjectMeta: meta.ObjectMeta{Name: "a", ResourceVersion: "7"}}}
	await.Next(t, "the deletion", deleted)
	if err := client.RenewWatches(t.Context()); err != nil || len(versions) != 2 {
		t.Fatalf("%d watches were opened, with the error %v", len(versions), err)
	}
	if first, second := <-versions, <-versions; first != "5" || second != "7" {
		t.Errorf("the watches began at %s and %s", first, second)
	}
}

func TestASilentWatchIsNotRenewedToPlayBackWhatItMissed(t *testing.T) {
	for name, c := range map[string]struct {
		timing Timing
		reads  bool
	}{
		"while it is open, with no grace":    {timing: Timing{Renewal: time.Hour}},
		"while a read checks its quiet kind": {timing: Timing{Grace: time.Hour, Read: time.Hour}, reads: true},
	} {
		t.Run(name, func(t *testing.T) {
			client := &Client{Timing: c.timing, log: slog.New(slog.DiscardHandler)}
			waiting, ended := make(chan struct{}, 2), make(chan error, 1)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				waiting <- struct{}{}
				<-r.Context().Done()
			}))
			t.Cleanup(server.Close)
			nodes := &Resource{client: client}
			nodes.request = func(meta.ListOptions) *rest.Request {
				return rest.NewRequestWithClient(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, "", rest.ClientContentConfig{}, server.Client()).Verb(http.MethodGet)
			}
			nodes.watch = func(context.Context, meta.ListOptions) (watch.Interface, error) {
				if c.reads {
					return watch.NewEmptyWatch(), nil
				}
				waiting <- struct{}{}
				return watch.NewFake(), nil
			}
			go func() {
				ended <- nodes.Watch(t.Context(), Position{Version: "5"}, Changes{Opened: func() error { return nil }})
			}()
			await.Next(t, "its request", waiting)
			if err := client.RenewWatches(t.Context()); err != nil || len(waiting) > 0 {
				t.Fatalf("%d more requests were made, with the error %v", len(waiting), err)
			}
			if err := await.Next(t, "its end", ended); !errors.Is(err, ErrWatchDoubted) {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}
