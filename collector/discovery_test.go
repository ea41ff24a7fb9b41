package collector

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	registration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/unstick-dev/unstick/internal/bus/clusters"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/kube/discovery"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

func (s *scene) snapshotView(options Options) (schemas.View, error) {
	return must(New(s.t.Context(), options))(s.t).Snapshot(s.t.Context(), func([]byte) error { return nil }, nil)
}

func brokenAggregatedAPI(s *scene) {
	const name, kind = "v1.broken.example.com", "Gauge.broken.example.com"
	services := must(dynamic.NewForConfig(s.lab.Config))(s.t).Resource(registration.SchemeGroupVersion.WithResource("apiservices"))
	must(services.Create(s.t.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": name},
		"spec": map[string]any{
			"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": int64(100), "versionPriority": int64(100),
			"insecureSkipTLSVerify": true, "service": map[string]any{"namespace": s.namespace, "name": "missing"},
		},
	}}, meta.CreateOptions{}))(s.t)
	defer func() { check(s.t, services.Delete(s.t.Context(), name, meta.DeleteOptions{})) }()
	await.Until(s.t, "its kinds to fail, and not to count as gone", func() bool {
		_, err := s.snapshotView(s.options(kind))
		return err != nil && strings.Contains(err.Error(), "listing "+kind)
	})
	view := must(s.snapshotView(s.options("ControllerRevision.apps", "Missing.example.com")))(s.t)
	if kindIn(view, "ControllerRevision.apps").State != schemas.KindCurrent || kindIn(view, "Missing.example.com").State != schemas.KindNotServed {
		s.t.Errorf("the other groups have the view %+v", view)
	}
	discoveryAgreesWithClientGo(s, s.lab.Config)
	// A server before 1.30 has only the form that takes a request for each version.
	discoveryAgreesWithClientGo(s, intercepted(s.lab.Config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		request.Header.Set("Accept", "application/json")
		return next.RoundTrip(request)
	}))
}

// discoveryAgreesWithClientGo needs a group that fails. It asks again and again, since other cases install kinds meanwhile.
func discoveryAgreesWithClientGo(s *scene, config *rest.Config) {
	client := must(clientdiscovery.NewDiscoveryClientForConfig(config))(s.t)
	await.Until(s.t, "the same kinds as client-go finds, and the same failure", func() bool {
		lists, err := client.ServerPreferredResources()
		failed, _ := clientdiscovery.GroupDiscoveryFailedErrorGroups(err)
		want, got := sets.New[string](), sets.New[string]()
		for _, list := range lists {
			for _, r := range list.APIResources {
				want.Insert(fmt.Sprintln(list.GroupVersion, r.Name, r.Kind, r.Namespaced, []string(r.Verbs)))
			}
		}
		served := must(discovery.All(s.t.Context(), client.RESTClient()))(s.t)
		for _, r := range served.Resources {
			got.Insert(fmt.Sprintln(r.GroupVersion(), r.Resource, r.Kind, r.Namespaced, r.Verbs))
		}
		return len(got) > 0 && got.Equal(want) && len(failed) > 0 && sets.KeySet(failed).Equal(sets.New(served.Failed...))
	})
}

func forbiddenDiscovery(s *scene) {
	options := s.options("Deployment", "Widget.example.com")
	options.Kubernetes = intercepted(options.Kubernetes, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasPrefix(request.URL.Path, "/apis/") && strings.Count(request.URL.Path, "/") <= 3 {
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody, Request: request}, nil
		}
		return next.RoundTrip(request)
	})
	view := must(s.snapshotView(options))(s.t)
	custom := kindIn(view, "Widget.example.com")
	if kindIn(view, "Deployment").State != schemas.KindCurrent || custom.State != schemas.KindForbidden || !strings.Contains(custom.Reason, `"/apis/*"`) {
		s.t.Errorf("the view is %+v", view)
	}
}

func discoveryReadsOneGroup(s *scene) {
	options := s.options("ControllerRevision.apps", "Deployment", "PodTemplate", "Missing.example.net", "Missing.apps")
	options.Kubernetes = intercepted(options.Kubernetes, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if path := request.URL.Path; path == "/apis" || path == "/api" {
			s.t.Errorf("asked for every group, at %s", path)
		}
		return next.RoundTrip(request)
	})
	for _, kind := range must(s.snapshotView(options))(s.t).Kinds {
		want := schemas.KindCurrent
		if strings.HasPrefix(kind.Kind, "Missing") {
			want = schemas.KindNotServed
		}
		if kind.State != want {
			s.t.Errorf("got %+v, want %s", kind, want)
		}
	}
}

func optionalKinds(s *scene) {
	const group = "found.example"
	client := must(dynamic.NewForConfig(s.lab.Config))(s.t)
	create := func(kind string, names ...string) (last *unstructured.Unstructured) {
		resource := must(s.lab.InstallCRD(s.t.Context(), lab.CRD{Group: group, Kind: kind}.Manifest()))(s.t)
		for _, name := range names {
			last = must(client.Resource(resource).Namespace(s.namespace).Create(s.t.Context(), &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": group + "/v1", "kind": kind, "metadata": map[string]any{"name": name}, "spec": map[string]any{"tag": "v7", "dsn": "hunter2"},
			}}, meta.CreateOptions{}))(s.t)
		}
		return last
	}
	create("Broken")
	create("Report", "a", "b", "c")
	options := s.options("Pod", "*."+group)
	options.Kubernetes, options.limits = answering(options.Kubernetes, "/brokens", http.StatusInternalServerError), limits{ofOneKind: 2, ofAll: 10}
	c, _ := s.start(options)
	if view := s.untilState("Report."+group, schemas.KindForbidden); !view.OverLimit || !view.Optional {
		s.t.Errorf("a kind with too many objects has the view %+v", view)
	}
	// The view goes out before the deletions, so that they do not look like recoveries.
	s.until("what was listed of it to be dropped", func() bool { return s.object("Report."+group, s.namespace, "a").UID == "" })

	const kind = "Gadget." + group
	gadget := create("Gadget", "g")
	s.untilState(kind, schemas.KindCurrent)
	stored := func() string { return string(s.stored(objects.Subject(cluster, kind, s.namespace, "g")).Object) }
	if object := stored(); !strings.Contains(object, string(gadget.GetUID())) || strings.Contains(object, "spec") {
		s.t.Errorf("the stream holds %s", object)
	}
	if view := s.view(); !c.Ready() || kindIn(view, "Pod").State != schemas.KindCurrent || kindIn(view, "Broken."+group).State != schemas.KindStale {
		s.t.Errorf("beside a kind that fails, the view is %+v", view)
	}

	needs := options.Needs
	needs.Fields = []schemas.Field{{Kind: kind, Path: []string{"spec", "tag"}}}
	c.takeStatus(clusters.Status{Needs: &needs})
	s.until("the field that the rule worker asks for", func() bool {
		view := s.view()
		return len(view.Projection.Fields) == 1 && kindIn(view, kind).State == schemas.KindCurrent
	})
	if object := stored(); !strings.Contains(object, `"spec":{"tag":"v7"}`) {
		s.t.Errorf("under a view that promises the field, the stream holds %s", object)
	}

	once := must(s.snapshotView(options))(s.t)
	if kindIn(once, kind).State != schemas.KindCurrent || kindIn(once, "Broken."+group).State != schemas.KindStale || !kindIn(once, "Report."+group).OverLimit {
		s.t.Errorf("a snapshot has the view %+v", once)
	}

	const growing = "Pile." + group
	pile := create("Pile", "a", "b")
	s.untilState(growing, schemas.KindCurrent)
	s.events()
	third := &unstructured.Unstructured{Object: map[string]any{"apiVersion": group + "/v1", "kind": "Pile", "metadata": map[string]any{"name": "c"}}}
	piles := client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: "piles"})
	must(piles.Namespace(s.namespace).Create(s.t.Context(), third, meta.CreateOptions{}))(s.t)
	s.untilDeleted(growing, pile)
	events := slices.DeleteFunc(s.events(), func(event heard) bool { return event.Deleted.Kind == "Pod" })
	if view := kindIn(viewBefore(s.t, events, schemas.EventObjectDeleted), growing); !view.OverLimit {
		s.t.Errorf("a kind that outgrew the limit lost its objects under the view %+v", view)
	}

	definitions := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	check(s.t, definitions.Delete(s.t.Context(), "gadgets."+group, meta.DeleteOptions{}))
	s.untilDeleted(kind, gadget)
	s.until("the kind to leave the view", func() bool { return kindIn(s.view(), kind).Kind == "" })
}
