package remediation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
	"github.com/unstick-dev/unstick/schemas"
)

// The tests share one API server. Each has its own namespace and NATS server.
var shared struct {
	once   sync.Once
	dir    string
	lab    *lab.Lab
	admin  *cluster.Client
	err    error
	worlds atomic.Int32
	// accounts holds a func() (*lab.Account, error) for each set of rights.
	accounts sync.Map
}

func TestMain(m *testing.M) {
	// The tests mostly wait for a reply, so more of them than there are cores can run at once. A -parallel flag still wins.
	_ = flag.Set("test.parallel", strconv.Itoa(4*runtime.GOMAXPROCS(0)))
	// The API server, etcd and kubectl inherit this, and then spend less of the cores on collecting garbage.
	_ = os.Setenv("GOGC", "400")
	debug.SetGCPercent(400)
	m.Run()
	if shared.lab != nil {
		shared.lab.Stop()
	}
	_ = os.RemoveAll(shared.dir)
}

// heldClock stands still until it is moved. Its tickers are real, and quick.
type heldClock struct {
	clock.RealClock
	nanos atomic.Int64
}

func (c *heldClock) Now() time.Time                  { return time.Unix(0, c.nanos.Load()).UTC() }
func (c *heldClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c *heldClock) NewTicker(time.Duration) clock.Ticker {
	return c.RealClock.NewTicker(50 * time.Millisecond)
}

type world struct {
	*testing.T
	ctx       context.Context
	lab       *lab.Lab
	name      string
	nats      *bustest.Server
	bus       *bus.Bus
	approvals *Approvals
	clock     *heldClock
	// stop waits for the remediator that was started last, and cancel does not.
	stop, cancel func()
	mu           sync.Mutex
	written      []string
	// onWrite stands between the remediator and the API server.
	onWrite func(forward func())
	// teams is that section of the configuration.
	teams string
	// unreadable ends a path whose reads fail.
	unreadable string
	// optional are the custom kinds in the collector's view, and customRights the remediator's on them.
	optional     []schemas.KindView
	customRights []rbacv1.PolicyRule
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	testprog.Find(t, "etcd")
	testprog.Find(t, "kube-apiserver")
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "lab"); shared.err == nil {
			shared.lab, shared.err = lab.Start(t.Context(), shared.dir, lab.Options{Admission: []string{"OwnerReferencesPermissionEnforcement"}})
		}
		if shared.err == nil {
			unlimited := rest.CopyConfig(shared.lab.Config)
			unlimited.QPS = -1
			shared.admin, shared.err = cluster.Connect(unlimited)
		}
	})
	w := &world{T: t, ctx: t.Context(), lab: shared.lab, name: fmt.Sprint("w", shared.worlds.Add(1)), nats: bustest.Start(t), clock: &heldClock{}}
	w.must(shared.err)
	w.bus = w.nats.Connect()
	// An hour on, every deleted pod is overdue.
	w.clock.nanos.Store(time.Now().Add(time.Hour).UnixNano())
	var err error
	w.approvals, err = OpenApprovals(w.ctx, w.bus, w.clock)
	w.must(err)
	w.create(`{apiVersion: v1, kind: Namespace, metadata: {name: @}}`)
	w.step(0)
	return w
}

func parallelWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t)
}

// step moves the clock, with a collector that keeps up.
func (w *world) step(d time.Duration) {
	var view schemas.View
	for _, kind := range strings.Fields("Pod Node Deployment DaemonSet StatefulSet PersistentVolume PersistentVolumeClaim VolumeAttachment") {
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: kind, State: schemas.KindCurrent})
	}
	view.Kinds = append(view.Kinds, w.optional...)
	w.clock.nanos.Add(int64(d))
	data, _ := json.Marshal(view)
	w.publish(objects.SyncedSubject("prod"), schemas.EventCollectorSynced, data)
}

func (w *world) publish(subject, eventType string, data []byte) {
	message, err := bus.Envelope{Type: eventType, Cluster: "prod", ID: "1", Time: w.clock.Now()}.Message(subject, data)
	w.must(err)
	_, err = w.bus.JetStream().PublishMsg(w.ctx, message)
	w.must(err)
}

func load(t *testing.T, content string) (*config.File, error) {
	path := filepath.Join(t.TempDir(), "unstick.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path, os.LookupEnv)
}

// remediator has exactly the rights that Rights asks for, behind a proxy that notes what reaches the API server.
func (w *world) remediator(settings string) *Remediator {
	if !strings.Contains(settings, "gather:") {
		settings += ", gather: 0s"
	}
	if !strings.Contains(settings, "limits:") {
		settings += ", limits: {unhealthyNodesPercent: 100}"
	}
	file, err := load(w.T, w.teams+"\nremediation: {"+strings.ReplaceAll(settings, "@", w.name)+"}")
	w.must(err)
	options := Options{Config: file, Rules: []string{"stuck"}, Cluster: "prod", Clock: w.clock, Log: slog.New(slog.DiscardHandler)}
	options.Abandons = func(finalizer string) string { return map[string]string{"x.io/database": lostDatabase}[finalizer] }
	rights, err := Rights(options)
	w.must(err)
	if len(rights) > 0 {
		options.Kubernetes = &rest.Config{Host: w.proxy(w.account(append(rights, w.customRights...))), QPS: -1}
	}
	r, err := New(options)
	w.must(err)
	return r
}

// account has exactly these rights. Tests that need the same ones share it.
func (w *world) account(rights []rbacv1.PolicyRule) *rest.Config {
	name := remedy.Fingerprint(rights)
	create, _ := shared.accounts.LoadOrStore(name, sync.OnceValues(func() (*lab.Account, error) {
		return w.lab.ServiceAccount(w.ctx, "default", name, lab.Grant{Rules: rights})
	}))
	account, err := create.(func() (*lab.Account, error))()
	w.must(err)
	return account.Config
}

func (w *world) proxy(to *rest.Config) string {
	address, err := url.Parse(to.Host)
	w.must(err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, _ error) { out.WriteHeader(http.StatusBadGateway) }
	proxy.Transport, err = rest.TransportFor(to)
	w.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.unreadable != "" && strings.HasSuffix(r.URL.Path, w.unreadable) {
			http.Error(out, "the stored object is corrupt", http.StatusInternalServerError)
			return
		} else if r.Method == http.MethodGet {
			proxy.ServeHTTP(out, r)
			return
		}
		forward := func() {
			answer := httptest.NewRecorder()
			proxy.ServeHTTP(answer, r)
			w.mu.Lock()
			w.written = append(w.written, fmt.Sprint(r.Method, " ", r.URL.Path, " ", answer.Code))
			w.mu.Unlock()
			out.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
			out.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(out)
		}
		if w.onWrite == nil || strings.HasSuffix(r.URL.Path, "/events") {
			forward()
		} else {
			w.onWrite(forward)
		}
	}))
	w.Cleanup(server.Close)
	return server.URL
}

func (w *world) start(settings string) { w.run(w.remediator(settings)) }

func (w *world) run(r *Remediator) {
	w.background(func(ctx context.Context) { r.Run(ctx, w.bus) })
}

func (w *world) background(work func(context.Context)) {
	ctx, cancel := context.WithCancel(w.ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	w.stop, w.cancel = func() { cancel(); running.Wait() }, cancel
	w.Cleanup(w.stop)
}

// changes are the writes that the API server accepted, besides Events.
func (w *world) changes() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.written), func(s string) bool { return strings.Contains(s, "/events ") || !strings.Contains(s, " 20") })
}

func (w *world) wroteNothing() {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.written) > 0 {
		w.Fatalf("the API server received %q", w.written)
	}
}

// finding suggests remedies, each an action with an optional argument, for the object itself.
func finding(object schemas.ObjectRef, remedies ...string) schemas.Finding {
	f := schemas.Finding{Rule: "stuck", Object: object, Severity: schemas.SeverityWarning}
	for _, written := range remedies {
		s := schemas.Suggestion{Action: written, Target: object, Command: "made up"}
		if action, argument, has := strings.Cut(written, " "); has {
			key, value, _ := strings.Cut(argument, "=")
			s.Action, s.With = action, map[string]string{key: value}
		}
		f.Remediations = append(f.Remediations, s)
	}
	return f
}

func (w *world) tell(incident schemas.Incident) {
	incident.ID, incident.Cluster, incident.Total, incident.Severity = cmp.Or(incident.ID, "i1"), "prod", max(incident.Total, len(incident.Findings)), schemas.SeverityWarning
	data, _ := json.Marshal(incident)
	w.publish("unstick.incident.prod."+incident.ID, schemas.EventIncidentUpdated, data)
}

func (w *world) incident(findings ...schemas.Finding) { w.tell(schemas.Incident{Findings: findings}) }

func (w *world) recover() {
	w.tell(schemas.Incident{Findings: []schemas.Finding{{Severity: schemas.SeverityInfo}}, Reason: schemas.ResolvedRecovered})
}

// proposal waits for the incident's proposal of that number to be in a state.
func (w *world) proposal(number int, state schemas.ProposalState) (p schemas.Proposal) {
	w.Helper()
	await.Until(w, fmt.Sprintf("proposal %d to be %s", number, state), func() bool {
		all, err := w.approvals.Proposals(w.ctx, "prod", "i1")
		w.must(err)
		if len(all) < number {
			return false
		}
		if p = all[number-1]; !p.State.Active() && p.State != state {
			w.Fatalf("proposal %d (%s) is %s, want %s: %s", number, p.Action, p.State, state, p.Reason)
		}
		return p.State == state
	})
	return p
}

var (
	ana = schemas.Actor{Via: schemas.ViaSlack, ID: "UANA"}
	cli = schemas.Actor{Via: schemas.ViaCLI, ID: "root"}
)

func decision(p schemas.Proposal, by schemas.Actor) Decision {
	return Decision{Proposal: p.ID, Digest: p.Digest, Actor: by, MachineOff: p.SecondWriter}
}

func (w *world) try(d Decision) error {
	_, err := w.approvals.Approve(w.ctx, d)
	return err
}

func (w *world) approve(p schemas.Proposal) { w.Helper(); w.must(w.try(decision(p, cli))) }

func (w *world) refusedWith(code schemas.RefusalCode, err error) {
	w.Helper()
	if refusal, ok := errors.AsType[*schemas.Refusal](err); !ok || refusal.Code != code {
		w.Fatalf("got %v, want the refusal %s", err, code)
	}
	w.audited(schemas.EventRemediationRefused, code)
}

func (w *world) audited(eventType string, code schemas.RefusalCode) (found schemas.AuditData) {
	w.Helper()
	await.Until(w, fmt.Sprint(eventType, " ", code), func() bool {
		var events []schemas.AuditEvent
		w.must(w.bus.Scan(w.ctx, "UNSTICK_AUDIT", "unstick.>", func(stored bus.Stored) error {
			events = append(events, schemas.AuditEvent{})
			return json.Unmarshal(stored.Data, &events[len(events)-1])
		}))
		return slices.ContainsFunc(events, func(e schemas.AuditEvent) bool {
			found = e.Data
			return e.Type == eventType && e.Data.Refusal == code
		})
	})
	return found
}

// refused checks that a proposal ends in a guard's refusal, with nothing written.
func (w *world) refused(number int, code schemas.RefusalCode) {
	w.Helper()
	p := w.proposal(number, schemas.ProposalRefused)
	if got := p.Outcomes[p.Targets[0].Object.UID]; got.Refusal != code {
		w.Fatalf("got %+v, want the refusal %s", got, code)
	}
	w.audited(schemas.EventRemediationRefused, code)
	w.wroteNothing()
}

func (w *world) expect(holds bool, got any) {
	w.Helper()
	if !holds {
		w.Fatalf("unexpected: %+v", got)
	}
}
