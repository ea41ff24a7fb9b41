package collector

import (
	"slices"
	"strings"
	"sync"
	"testing"

	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

// TestOnLab shares one API server. Each case has a namespace and a NATS server of its own.
func TestOnLab(t *testing.T) {
	l := lab.New(t, lab.Options{})
	// These mostly wait for the server or for a timeout, so they run at once.
	overlapping := []string{"crd later", "stalled watch", "one stalled watch", "optional watch stalls", "emptied watch", "quiet cluster", "one kind starts to fail"}
	var running sync.WaitGroup
	defer running.Wait()
	for _, c := range []struct {
		name string
		run  func(*scene)
	}{
		{"first start", firstStart},
		{"passwords", passwords},
		{"restart", restart},
		{"heartbeats", heartbeatsOnly},
		{"odd names", oddNames},
		{"large object", largeObject},
		{"set kinds", setKinds},
		{"narrower namespace", narrowerNamespace},
		{"granted later", grantedLater},
		{"revoked", revoked},
		{"snapshot without events", snapshotWithoutEvents},
		{"one kind fails", oneKindFails},
		{"older version", olderVersion},
		{"watch renewal", watchRenewal},
		{"expired watch", expiredWatch},
		{"broken aggregated api", brokenAggregatedAPI},
		{"forbidden discovery", forbiddenDiscovery},
		{"discovery", discoveryReadsOneGroup},
		{"silent network", silentNetwork},
		{"optional kinds", optionalKinds},
		{"crd later", crdLater},
		{"stalled watch", stalledWatch},
		{"one stalled watch", oneStalledWatch},
		{"optional watch stalls", optionalWatchStalls},
		{"emptied watch", emptiedWatch},
		{"quiet cluster", quietCluster},
		{"one kind starts to fail", oneKindStartsToFail},
		{"nats restart", natsRestart},
		{"standby", standby},
		{"late write", lateWrite},
		{"preflight", preflight},
		{"snapshot", snapshotOfEverything},
		{"snapshot of a namespace", snapshotOfNamespace},
		{"etcd paused", etcdPaused},
		{"etcd killed", etcdKilled},
		{"api server restart", apiServerRestart},
	} {
		run := func(t *testing.T) {
			s := &scene{rig: newRig(t), lab: l, namespace: strings.ReplaceAll(c.name, " ", "-")}
			must(l.Client.CoreV1().Namespaces().Create(t.Context(), &core.Namespace{ObjectMeta: named(s.namespace)}, meta.CreateOptions{}))(t)
			c.run(s)
		}
		if slices.Contains(overlapping, c.name) {
			running.Go(func() { t.Run(c.name, run) })
		} else {
			running.Wait()
			t.Run(c.name, run)
		}
	}
}

type scene struct {
	*rig
	lab       *lab.Lab
	namespace string
}

func named(name string) meta.ObjectMeta { return meta.ObjectMeta{Name: name} }

func (s *scene) options(kinds ...string) Options {
	return Options{Kubernetes: s.lab.Config, Namespace: s.namespace, Needs: schemas.Needs{Kinds: kinds}}
}

// as is options for an account that may read only some core resources of the namespace.
func (s *scene) as(resources []string, kinds ...string) (Options, *lab.Account) {
	var grants []lab.Grant
	if len(resources) > 0 {
		grants = append(grants, s.grant(resources...))
	}
	account := must(s.lab.ServiceAccount(s.t.Context(), s.namespace, "collector", grants...))(s.t)
	options := s.options(kinds...)
	options.Kubernetes = account.Config
	return options, account
}

func (s *scene) grant(resources ...string) lab.Grant {
	return lab.Grant{Namespace: s.namespace, Rules: []rbac.PolicyRule{{APIGroups: []string{""}, Resources: resources, Verbs: []string{"get", "list", "watch"}}}}
}

func newPod(name string) *core.Pod {
	return &core.Pod{ObjectMeta: named(name), Spec: core.PodSpec{Containers: []core.Container{{Name: "app", Image: "app"}}}}
}

func (s *scene) create(pod *core.Pod) *core.Pod {
	s.t.Helper()
	return must(s.lab.Client.CoreV1().Pods(s.namespace).Create(s.t.Context(), pod, meta.CreateOptions{}))(s.t)
}

func (s *scene) pod(name string) *core.Pod { return s.create(newPod(name)) }

func (s *scene) label(name string) *core.Pod {
	patch := []byte(`{"metadata":{"labels":{"changed":"yes"}}}`)
	return must(s.lab.Client.CoreV1().Pods(s.namespace).Patch(s.t.Context(), name, types.MergePatchType, patch, meta.PatchOptions{}))(s.t)
}

func (s *scene) remove(name string) {
	check(s.t, s.lab.Client.CoreV1().Pods(s.namespace).Delete(s.t.Context(), name, meta.DeleteOptions{}))
}
