package collector

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

func TestTheTimingKeepsItsPromises(t *testing.T) {
	timing := kube.DefaultTiming
	// A round may be under way. Then the witness is read, then every kind, and then the version.
	if worst := max(storageEvery, timing.Read) + timing.Read/2 + timing.Read + timing.Probe; worst > 30*time.Second {
		t.Errorf("a dead etcd may take %s to notice", worst)
	}
	// The watch that stalls may have carried something, so it is the next that is checked.
	if worst := 2*timing.Renewal + 2*timing.Read + timing.Grace; worst > 2*time.Minute {
		t.Errorf("a stalled watch may take %s to notice", worst)
	}
}

// stallTiming has a stalled watch noticed soon.
var stallTiming = kube.Timing{Renewal: time.Second, Grace: 300 * time.Millisecond, Read: time.Minute, Probe: kube.DefaultTiming.Probe}

// leastRights is options for an account that may only list and watch, and only in its namespace.
func (s *scene) leastRights(timing kube.Timing) Options {
	timing.Probe = kube.DefaultTiming.Probe
	options := s.options("Pod", "Event")
	options.Kubernetes = must(s.lab.ServiceAccount(s.t.Context(), s.namespace, "collector", lab.Grant{Namespace: s.namespace, Rules: []rbac.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods", "events"}, Verbs: []string{"list", "watch"}},
	}}))(s.t).Config
	options.timing = timing
	return options
}

func (s *scene) event(name string) *core.Event {
	event := &core.Event{ObjectMeta: named(name), InvolvedObject: core.ObjectReference{Namespace: s.namespace}}
	return must(s.lab.Client.CoreV1().Events(s.namespace).Create(s.t.Context(), event, meta.CreateOptions{}))(s.t)
}

func (s *scene) untilStale(because string, kinds ...string) {
	s.t.Helper()
	for _, kind := range kinds {
		s.until(kind+" to be stale because of "+because, func() bool {
			view := kindIn(s.view(), kind)
			return view.State == schemas.KindStale && strings.Contains(view.Reason, because)
		})
	}
}

func everStale(events []heard, kind string) bool {
	return slices.ContainsFunc(events, func(event heard) bool { return kindIn(event.View, kind).State == schemas.KindStale })
}

func etcdPaused(s *scene) {
	withoutEtcd(s, func() func() error { return must(s.lab.PauseEtcd())(s.t) })
}

func etcdKilled(s *scene) {
	withoutEtcd(s, func() func() error {
		s.lab.StopEtcd()
		return s.lab.StartEtcd
	})
}

func withoutEtcd(s *scene, harm func() (mend func() error)) {
	options := s.leastRights(kube.Timing{Renewal: time.Minute, Grace: time.Minute, Read: 500 * time.Millisecond})
	c, _ := s.start(options)
	func() {
		mend := harm()
		defer func() { check(s.t, mend()) }()
		s.untilStale("storage (etcd)", "Pod", "Event")
		s.until("the collector not to be ready", func() bool { return !c.Ready() })
		if _, err := c.Snapshot(s.t.Context(), func([]byte) error { return nil }, nil); err == nil || !strings.Contains(err.Error(), "storage (etcd)") {
			s.t.Errorf("a snapshot gave the error %v", err)
		}
	}()
	s.untilState("Pod", schemas.KindCurrent)
	s.untilState("Event", schemas.KindCurrent)
	s.untilHeld("Pod", s.pod("after"))
}

// brokenProxy passes everything but the bodies of watches, old and new, while it is on.
type brokenProxy struct {
	on atomic.Bool
	// ends says whether it still passes on the end of a watch.
	ends    bool
	watches atomic.Int32
}

func (p *brokenProxy) handle(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("timeoutSeconds") {
		p.watches.Add(1)
		response.Body = &swallowed{ReadCloser: response.Body, proxy: p, ctx: request.Context()}
	}
	return response, err
}

type swallowed struct {
	io.ReadCloser
	proxy *brokenProxy
	ctx   context.Context
}

func (b *swallowed) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if !b.proxy.on.Load() {
		return n, err
	}
	if _, _ = io.Copy(io.Discard, b.ReadCloser); !b.proxy.ends {
		<-b.ctx.Done()
	}
	return 0, io.EOF
}

func stalledWatch(s *scene) { behind(s, &brokenProxy{}) }
func emptiedWatch(s *scene) { behind(s, &brokenProxy{ends: true}) }

func behind(s *scene, proxy *brokenProxy) {
	gone := s.pod("gone")
	s.pod("stays")
	options := s.leastRights(stallTiming)
	options.Kubernetes = intercepted(options.Kubernetes, proxy.handle)
	s.start(options)
	proxy.on.Store(true)
	s.remove("gone")
	unseen := s.event("unseen")
	s.untilStale("its watch is open but delivers nothing", "Pod", "Event")

	s.events()
	watches := proxy.watches.Load()
	s.until("more attempts", func() bool { return proxy.watches.Load() > watches+2 })
	if slices.ContainsFunc(s.events(), func(event heard) bool { return kindIn(event.View, "Pod").State == schemas.KindCurrent }) {
		s.t.Error("Pod was current while no watch delivered")
	}

	proxy.on.Store(false)
	s.untilState("Pod", schemas.KindCurrent)
	s.untilDeleted("Pod", gone)
	s.untilHeld("Event", unseen)
}

// stallOne starts a collector, stalls the watch of one kind until that is noticed, and mends it.
func (s *scene) stallOne(options Options, kind, resource string) {
	proxy := &brokenProxy{}
	options.Kubernetes = intercepted(options.Kubernetes, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/"+resource) {
			return proxy.handle(request, next)
		}
		return next.RoundTrip(request)
	})
	s.start(options)
	s.untilState(kind, schemas.KindCurrent)
	proxy.on.Store(true)
	s.untilStale("its watch is open but delivers nothing", kind)
	s.events()
	proxy.on.Store(false)
}

func everStaleFor(events []heard, kind, reason string) bool {
	return slices.ContainsFunc(events, func(event heard) bool { return kindIn(event.View, kind).Reason == reason })
}

// Only the watch of Pods stalls. That of Events is silent, which cannot be told from a stall.
func oneStalledWatch(s *scene) {
	s.pod("web")
	s.stallOne(s.leastRights(stallTiming), "Pod", "pods")
	var events []heard
	s.until("Events to be listed again", func() bool {
		events = s.events()
		return everStale(events, "Event")
	})
	if everStaleFor(events, "Event", kube.ErrWatchDoubted.Error()) {
		s.t.Error("Events were taken to have failed")
	}
	s.untilState("Pod", schemas.KindCurrent)
	s.untilState("Event", schemas.KindCurrent)
	s.untilHeld("Event", s.event("after"))
}

func optionalWatchStalls(s *scene) {
	const group, kind = "stalling.example", "Gadget.stalling.example"
	must(s.lab.InstallCRD(s.t.Context(), lab.CRD{Group: group, Kind: "Gadget"}.Manifest()))(s.t)
	options := s.options("Event", "*."+group)
	options.timing = stallTiming
	s.stallOne(options, kind, "gadgets")
	s.untilState(kind, schemas.KindCurrent)
	if everStaleFor(s.events(), "Event", schemas.BeingListed) {
		s.t.Error("Events were listed again")
	}
}

// Nothing changes, so no bookmark comes, and a compaction expires the watch of Events.
func quietCluster(s *scene) {
	s.pod("web")
	s.event("old")
	options := s.leastRights(kube.Timing{Renewal: time.Second, Grace: time.Minute, Read: time.Minute})
	watches := tapWatches(&options)
	s.start(options)
	s.events()
	renewals := func(n int32) {
		n += watches.opened.Load()
		s.until("the watches to be renewed", func() bool { return watches.opened.Load() >= n })
	}
	renewals(2)
	watches.hold.Lock()
	check(s.t, s.lab.Compact())
	watches.hold.Unlock()
	renewals(5)
	if events := s.events(); everStale(events, "Pod") || everStale(events, "Event") || changes(events) != "" {
		s.t.Errorf("Pod was stale: %t, Event was stale: %t, and %q was published", everStale(events, "Pod"), everStale(events, "Event"), changes(events))
	}
	s.untilHeld("Event", s.event("new"))
}

// Pods are the witness for Services, which must not share their fate.
func oneKindStartsToFail(s *scene) {
	var failing atomic.Bool
	options := s.options("Pod", "Service")
	options.Kubernetes = intercepted(options.Kubernetes, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if failing.Load() && strings.HasSuffix(request.URL.Path, "/pods") {
			return &http.Response{StatusCode: http.StatusInternalServerError, Body: http.NoBody, Request: request}, nil
		}
		return next.RoundTrip(request)
	})
	s.start(options)
	s.events()
	failing.Store(true)
	s.untilStale("fails to read it: an error on the server", "Pod")
	failing.Store(false)
	s.untilState("Pod", schemas.KindCurrent)
	if everStale(s.events(), "Service") {
		s.t.Error("Service was stale too")
	}
}
