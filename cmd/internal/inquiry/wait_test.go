package inquiry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// stage is a namespace on a server with no controllers, where a test writes each status itself.
type stage struct {
	*testing.T
	lab       *lab.Lab
	rules     *rules.Set
	namespace string
	// broken is part of the paths for which something in front of the server gives a status in its place.
	broken atomic.Pointer[string]
	status int
	// watch is the latest of Deployments.
	watch atomic.Pointer[http.Response]
	said  strings.Builder
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) path(object string) string {
	resource, _, _ := strings.Cut(object, "/")
	root := map[string]string{
		"pods": "/api/v1", "services": "/api/v1", "serviceaccounts": "/api/v1", "jobs": "/apis/batch/v1", "cronjobs": "/apis/batch/v1", "widgets": "/apis/acme.example/v1",
	}[resource]
	if root == "" {
		root = "/apis/apps/v1"
	}
	return root + "/namespaces/" + s.namespace + "/" + object
}

// create gives a reference to the object, as its dependents would have it.
func (s *stage) create(resource, object string) string {
	s.Helper()
	made := s.lab.Client.Discovery().RESTClient().Post().AbsPath(s.path(resource)).SetHeader("Content-Type", "application/yaml").Body([]byte("\n" + object)).Do(s.Context())
	s.must(made.Error())
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Name, UID string }
	}
	data, _ := made.Raw()
	s.must(json.Unmarshal(data, &head))
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q, controller: true}]", head.APIVersion, head.Kind, head.Metadata.Name, head.Metadata.UID)
}

func (s *stage) patch(object, patch string) {
	s.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	s.must(err)
	s.must(s.lab.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(s.path(object)).Body(body).Do(s.Context()).Error())
}

func (s *stage) remove(object string) {
	s.Helper()
	s.must(s.lab.Client.Discovery().RESTClient().Delete().AbsPath(s.path(object)).Param("propagationPolicy", "Background").Do(s.Context()).Error())
}

const (
	containers = `containers: [{name: app, image: app}]`
	workload   = `spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {` + containers + `}}}`
	jobSpec    = `spec: {template: {spec: {restartPolicy: Never, ` + containers + `}}}`
	times      = `startTime: "2026-01-01T00:00:00Z"`
	complete   = `status: {` + times + `, completionTime: "2026-01-01T00:00:01Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`
	failed     = `status: {` + times + `, conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]}`
	badImage   = `status: {containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: manifest unknown}}}]}`
)

func (s *stage) job(name, metadata, status string) {
	s.create("jobs", `{apiVersion: batch/v1, kind: Job, metadata: {name: `+name+`, labels: {app: web}, `+metadata+`}, `+jobSpec+`}`)
	if status != "" {
		s.patch("jobs/"+name+"/status", status)
	}
}

func (s *stage) deployment() {
	s.create("deployments", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {app: web}}, `+workload+`}`)
}

func (s *stage) named(objects ...string) (all []Awaited) {
	for _, object := range objects {
		one, err := selection.Parse(object, s.namespace)
		s.must(err)
		all = append(all, Awaited{Selection: one})
	}
	return all
}

func (s *stage) labelled(kinds ...string) (all []Awaited) {
	for _, kind := range kinds {
		all = append(all, Awaited{Selection: selection.Selection{Kind: kind, Namespace: s.namespace, Labels: "app=web"}})
	}
	return all
}

func (s *stage) manifest(content string) []Awaited {
	all, _, err := Manifest("app.yaml", []byte(content), s.namespace)
	s.must(err)
	return all
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// cue is done once, when the wait says some words.
type cue struct {
	words string
	do    func()
}

// jumping is the real clock, but for a jump.
type jumping struct {
	clock.RealClock
	ahead time.Duration
}

func (c *jumping) Now() time.Time { return time.Now().Add(c.ahead) }

// wait checks how a wait ends, with "" for one that cannot tell. A cue with nothing to do has its time run out.
func (s *stage) wait(want schemas.WaitEnd, wait Wait, cues ...cue) schemas.Waited {
	s.Helper()
	config, now := rest.CopyConfig(s.lab.Config), &jumping{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if path := s.broken.Load(); path != nil && strings.Contains(request.URL.Path, *path) {
				return &http.Response{StatusCode: s.status, Body: http.NoBody, Request: request}, nil
			}
			response, err := next.RoundTrip(request)
			if request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/deployments") {
				s.watch.Store(response)
			}
			return response, err
		})
	})
	cluster, err := Open(s.Context(), collector.Options{Kubernetes: config, Clock: now}, s.rules, s.namespace)
	s.must(err)
	wait.Timeout, wait.Progress = await.Patience, func(line string) {
		if s.said.WriteString(line + "\n"); len(cues) > 0 && strings.Contains(line, cues[0].words) {
			if cues[0].do == nil {
				now.ahead = await.Patience
			} else {
				cues[0].do()
			}
			cues = cues[1:]
		}
	}
	waited, err := cluster.Wait(s.Context(), wait)
	if waited.Result != want || len(cues) > 0 {
		s.Fatalf("it ends as %q with %v, and %d cues left; want %q\n%s", waited.Result, err, len(cues), want, &s.said)
	}
	return waited
}

func TestAWaitEndsOnlyOnWhatItSaw(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Options{})
	set, err := rules.Load(rules.Sources{})
	if err == nil {
		_, err = l.InstallCRD(t.Context(), lab.CRD{Group: "acme.example", Kind: "Widget"}.Manifest())
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, play := range plays {
		t.Run(name, func(t *testing.T) {
			s := &stage{T: t, lab: l, rules: set, namespace: name}
			_, err := l.Client.CoreV1().Namespaces().Create(t.Context(), &core.Namespace{ObjectMeta: meta.ObjectMeta{Name: name}}, meta.CreateOptions{})
			s.must(err)
			s.create("serviceaccounts", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`)
			play(s)
		})
	}
}

var plays = map[string]func(*stage){
	"a-slip-in-a-name-is-told": func(s *stage) {
		s.deployment()
		s.wait(schemas.WaitDone, Wait{For: s.named("deploy/wbe"), Gone: true}, cue{"did you mean web?", func() {}})
		s.wait(schemas.WaitDone, Wait{For: s.labelled("job"), Gone: true}, cue{"no object has the labels", func() {}})
	},
	"a-404-is-no-deletion": func(s *stage) {
		s.deployment()
		s.status = http.StatusNotFound
		s.broken.Store(new("/deployments"))
		s.wait("", Wait{For: s.named("deploy/web"), Gone: true}, cue{words: "trying again"})
	},
	"a-server-that-starts-may-refuse": func(s *stage) {
		s.deployment()
		s.status = http.StatusForbidden
		s.wait(schemas.WaitDone, Wait{For: s.named("deploy/web"), Gone: true}, cue{"still exists", func() {
			await.Until(s, "a watch", func() bool { return s.watch.Load() != nil })
			s.broken.Store(new("/deployments"))
			_ = s.watch.Load().Body.Close()
		}}, cue{"not allowed", func() {
			s.broken.Store(nil)
			s.remove("deployments/web")
		}})
	},
	"a-lost-label-is-no-deletion": func(s *stage) {
		s.deployment()
		s.job("last", "", "")
		waited := s.wait(schemas.WaitTimedOut, Wait{For: s.labelled("deploy", "job"), Gone: true}, cue{"still exists", func() {
			s.patch("deployments/web", `metadata: {labels: null}`)
			s.remove("jobs/last")
		}}, cue{words: "last is gone"})
		if got := fmt.Sprint(waited.Warnings); !strings.Contains(got, "nothing has asked for Deployment") {
			s.Error(got)
		}
	},
	"a-kind-is-gone-only-if-the-server-says-so": func(s *stage) {
		s.wait(schemas.WaitDone, Wait{For: s.manifest(`{apiVersion: gone.example/v1, kind: Thing, metadata: {name: a}}`), Gone: true}, cue{"has no kind Thing", func() {}})
		// It is served, but cannot be listed.
		s.wait("", Wait{For: s.manifest(`{apiVersion: v1, kind: Binding, metadata: {name: a}}`), Gone: true})
	},
	"a-deleted-workload-is-not-ready": func(s *stage) {
		s.deployment()
		s.job("done", "", complete)
		s.wait(schemas.WaitTimedOut, Wait{For: s.labelled("deploy", "job")}, cue{"Deployment", func() { s.remove("deployments/web") }}, cue{words: "web is gone"})
	},
	"a-complete-job-may-be-cleared-away": func(s *stage) {
		s.job("first", "", complete)
		s.job("second", "", "")
		s.wait(schemas.WaitDone, Wait{For: s.named("job/first", "job/second")}, cue{"second", func() {
			s.remove("jobs/first")
			s.patch("jobs/second/status", complete)
		}})
	},
	"an-old-run-fails-nothing": func(s *stage) {
		owner := s.create("cronjobs", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "@daily", jobTemplate: {`+jobSpec+`}}}`)
		s.job("c-1", owner, failed)
		s.wait(schemas.WaitFailed, Wait{For: s.labelled("job")})
		s.job("c-2", owner, complete)
		s.wait(schemas.WaitDone, Wait{For: s.labelled("job")})
	},
	"hooks-count-if-they-are-there": func(s *stage) {
		const hooks = "---\r\n# Source: a.yaml\r\n{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}\r\n" +
			"---\r\n---\r\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: t-, annotations: {argocd.argoproj.io/hook: Sync}}}\r\n"
		all, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
			hooks + "---\r\n{apiVersion: v1, kind: List, items: [{apiVersion: batch/v1, kind: Job, metadata: {name: main}}]}\r\n")
		s.must(err)
		s.job("main", "", complete)
		s.wait("", Wait{For: s.manifest(hooks)})
		s.wait(schemas.WaitDone, Wait{For: s.manifest(all)}, cue{"passing over the hook", func() {}})
		s.job("migrate", "", failed)
		s.wait(schemas.WaitFailed, Wait{For: s.manifest(all)})
	},
	"pods-that-cannot-be-read-are-not-well": func(s *stage) {
		s.deployment()
		s.patch("deployments/web/status", `status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}`)
		s.status = http.StatusInternalServerError
		s.broken.Store(new("/replicasets"))
		if waited := s.wait(schemas.WaitTimedOut, Wait{For: s.named("deploy/web")}, cue{words: "out of date"}); waited.Objects[0].Verdict != "" {
			s.Errorf("it is called %s", waited.Objects[0].Verdict)
		}
		s.status = http.StatusForbidden
		s.wait(schemas.WaitDone, Wait{For: s.named("deploy/web")}, cue{"by its status alone", func() {}})
	},
	"a-service-needs-a-ready-pod": func(s *stage) {
		s.create("services", `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`)
		s.create("pods", `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: web}}, spec: {`+containers+`}}`)
		s.wait(schemas.WaitDone, Wait{For: s.named("svc/web")}, cue{"none of the pods", func() {
			s.patch("pods/p/status", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
		}})
	},
	"a-service-counts-only-its-own-endpoints": func(s *stage) {
		owner := s.create("statefulsets", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, `+workload+`}`)
		s.patch("statefulsets/web", `spec: {template: {metadata: {labels: {v: new}}}}`)
		s.create("services", `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {v: new}, publishNotReadyAddresses: true, ports: [{port: 80}]}}`)
		s.create("pods", `{apiVersion: v1, kind: Pod, metadata: {name: old, labels: {app: web}, `+owner+`}, spec: {`+containers+`}}`)
		s.patch("pods/old/status", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
		s.create("pods", `{apiVersion: v1, kind: Pod, metadata: {name: new, labels: {v: new}}, spec: {`+containers+`}}`)
		s.wait(schemas.WaitDone, Wait{For: s.named("svc/web")}, cue{"none of the pods", func() { s.patch("pods/new/status", `status: {podIP: 192.0.2.1}`) }})
	},
	"an-operator-has-revisions-too": func(s *stage) {
		widget := s.create("widgets", `{apiVersion: acme.example/v1, kind: Widget, metadata: {name: w}, status: {conditions: [{type: Ready, status: "False"}]}}`)
		revision := func(n string) string {
			return s.create("replicasets", `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r`+n+`, annotations: {acme.example/revision: "`+n+`"}, `+widget+`}, `+workload+`}`)
		}
		s.create("pods", `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: web}, `+revision("9")+`}, spec: {`+containers+`}}`)
		s.patch("pods/p/status", badImage)
		s.wait(schemas.WaitFailed, Wait{For: s.named("widget/w")})
		revision("10")
		s.wait(schemas.WaitDone, Wait{For: s.labelled("pod")}, cue{"Widget", func() { s.patch("widgets/w", `status: {conditions: [{type: Ready, status: "True"}]}`) }})
	},
}
