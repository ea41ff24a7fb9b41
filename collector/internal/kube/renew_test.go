package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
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

func TestARenewedWatchDoesNotPlayBackWhatItMissed(t *testing.T) {
	for name, c := range map[string]struct {
		// The list at version 5 had one node. These are the versions of those that there are now.
		now    []string
		behind bool
	}{
		"nothing changed":       {now: []string{"4"}},
		"a node was changed":    {now: []string{"8"}, behind: true},
		"the node has gone":     {behind: true},
		"another node has come": {now: []string{"4", "8"}, behind: true},
	} {
		t.Run(name, func(t *testing.T) {
			// With no grace, any silence is too long to vouch for a watch.
			client := &Client{Timing: Timing{Renewal: time.Hour, Read: time.Hour}, log: slog.New(slog.DiscardHandler)}
			versions, ended := make(chan string, 2), make(chan error, 1)
			nodes := &Resource{client: client, name: "Node", resource: core.SchemeGroupVersion.WithResource("nodes")}
			nodes.watch = func(_ context.Context, options meta.ListOptions) (watch.Interface, error) {
				versions <- options.ResourceVersion
				return watch.NewFake(), nil
			}
			var items []string
			for _, version := range c.now {
				items = append(items, fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","resourceVersion":%q}}`, version))
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = fmt.Fprintf(w, `{"kind":"NodeList","metadata":{"resourceVersion":"9"},"items":[%s]}`, strings.Join(items, ","))
			}))
			defer server.Close()
			nodes.request = func(meta.ListOptions) *rest.Request {
				return rest.NewRequestWithClient(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, "", rest.ClientContentConfig{}, server.Client()).Verb(http.MethodGet)
			}
			go func() {
				ended <- nodes.Watch(t.Context(), Position{Version: "5", objects: 1}, Changes{Opened: func() error { return nil }})
			}()
			await.Next(t, "the first watch", versions)
			if err := client.RenewWatches(t.Context()); err != nil {
				t.Fatal(err)
			}
			if !c.behind {
				// An object may also have come and gone since version 5.
				if from := await.Next(t, "the second watch", versions); from != "9" {
					t.Errorf("it went on from %s", from)
				}
			} else if len(versions) > 0 {
				t.Errorf("it went on from %s", <-versions)
			} else if err := await.Next(t, "its end", ended); !errors.Is(err, errWatchEnded) {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}
