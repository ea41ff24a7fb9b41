package kube

import (
	"context"
	"errors"
	"io"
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
			waiting, ended := make(chan struct{}, 2), make(chan error, 1)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				waiting <- struct{}{}
				<-r.Context().Done()
			}))
			t.Cleanup(server.Close)
			nodes := servedBy(server, c.timing)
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
			if err := nodes.client.RenewWatches(t.Context()); err != nil || len(waiting) > 0 {
				t.Fatalf("%d more requests were made, with the error %v", len(waiting), err)
			}
			if err := await.Next(t, "its end", ended); !errors.Is(err, ErrWatchDoubted) {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}

func TestAWatchThatLostItsDataIsNotRenewedToPlayItBack(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"kind": "NodeList", "metadata": {"resourceVersion": "9"}, "items": [{"metadata": {"name": "a", "resourceVersion": "9"}}]}`)
	}))
	t.Cleanup(server.Close)
	backlog := watch.NewRaceFreeFake()
	backlog.Delete(&core.Node{ObjectMeta: meta.ObjectMeta{Name: "a", ResourceVersion: "7"}})
	watches := []watch.Interface{watch.NewEmptyWatch(), backlog}
	nodes := servedBy(server, Timing{Grace: time.Hour, Read: time.Hour})
	nodes.watch = func(context.Context, meta.ListOptions) (next watch.Interface, _ error) {
		next, watches = watches[0], watches[1:]
		return next, nil
	}
	err := nodes.Watch(t.Context(), Position{Version: "5"}, Changes{
		Opened:  func() error { return nil },
		Deleted: func(_, _, _ string) error { return errors.New("a past state was passed on") },
	})
	if !errors.Is(err, ErrWatchDoubted) {
		t.Errorf("it ended with %v", err)
	}
}

func servedBy(server *httptest.Server, timing Timing) *Resource {
	return &Resource{client: &Client{Timing: timing, log: slog.New(slog.DiscardHandler)}, request: func(meta.ListOptions) *rest.Request {
		return rest.NewRequestWithClient(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, "", rest.ClientContentConfig{}, server.Client()).Verb(http.MethodGet)
	}}
}
