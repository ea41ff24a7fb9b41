package collector

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
)

func firstStart(s *scene) {
	t, pod := s.t, s.pod("web")
	options := s.options("Pod", "Node", "Deployment.apps")
	options.Labels = map[string]string{"tier": "prod"}
	s.start(options)
	if got := s.object("Pod", s.namespace, "web"); got.UID != pod.UID || got.APIVersion != "v1" || got.Kind != "Pod" {
		t.Fatalf("once ready, the stream holds %+v", got)
	}
	view := s.view()
	version := must(s.lab.Client.Discovery().ServerVersion())(t).GitVersion
	if view.Version != version || view.Labels["tier"] != "prod" || kindIn(view, "Deployment").Covers("other") || !kindIn(view, "Node").Covers("") {
		t.Errorf("the view is %+v", view)
	}
	s.remove("web")
	s.untilDeleted("Pod", pod)

	events := s.events()
	if first := events[0].View; len(first.Kinds) != 4 || kindIn(first, "Pod").State != schemas.KindStale {
		t.Errorf("the first event has the view %+v", first)
	}
	ids := map[string]bool{}
	for _, heard := range events {
		for _, kind := range heard.View.Kinds {
			if kind.Kind != schemas.RuleKind && kind.State != heard.View.Kinds[0].State {
				t.Errorf("half a cluster was announced: %+v", heard.View)
			}
		}
		var read event.Event
		check(t, json.Unmarshal(heard.body, &read))
		check(t, read.Validate())
		if read.Source() != "/clusters/test" || read.Type() != heard.Type || ids[read.ID()] {
			t.Errorf("the SDK reads %s", read)
		}
		ids[read.ID()] = true
	}
	if !ids["updated-"+string(pod.UID)+"-"+pod.ResourceVersion] {
		t.Errorf("no id derives from the pod: %v", ids)
	}
	want := schemas.ObjectRef{APIVersion: "v1", Kind: "Pod", Namespace: s.namespace, Name: "web", UID: string(pod.UID)}
	if got := s.stored(objects.Subject(cluster, "Pod", s.namespace, "web")).Deleted; got != want {
		t.Errorf("deleted %+v, want %+v", got, want)
	}

	s.clock.Step(objects.HeartbeatEvery)
	await.Until(t, "a heartbeat at the clock's time", func() bool { return s.stored(objects.SyncedSubject(cluster)).Time.Equal(s.clock.Now()) })
}

func passwords(s *scene) {
	withPassword := func(name string) *core.Pod {
		pod := newPod(name)
		pod.Annotations = map[string]string{core.LastAppliedConfigAnnotation: `{"value":"hunter2"}`}
		pod.Spec.Containers[0].Env = []core.EnvVar{{Name: "PASSWORD", Value: "hunter2"}}
		pod.Spec.Containers[0].Args = []string{"--password=hunter2"}
		return s.create(pod)
	}
	must(s.lab.Client.CoreV1().ConfigMaps(s.namespace).Create(s.t.Context(), &core.ConfigMap{ObjectMeta: named("hunter2")}, meta.CreateOptions{}))(s.t)
	must(s.lab.Client.CoreV1().Secrets(s.namespace).Create(s.t.Context(), &core.Secret{ObjectMeta: named("hunter2")}, meta.CreateOptions{}))(s.t)
	withPassword("listed")
	c, _ := s.start(s.options("Pod", "Secret", "Secret.", "ConfigMap"))
	s.untilHeld("Pod", withPassword("watched"))
	all := [][]byte{[]byte(s.log.String())}
	events := s.events()
	for _, event := range events {
		all = append(all, event.body)
	}
	must(c.Snapshot(s.t.Context(), func(object []byte) error { all = append(all, slices.Clone(object)); return nil }, nil))(s.t)
	if joined := bytes.Join(all, nil); bytes.Contains(joined, []byte("hunter2")) || changes(events) != "+listed +watched" {
		s.t.Errorf("published %s", joined)
	}
}

// rearrange leaves the first pod, changes the second, replaces the third and removes the fourth.
func (s *scene) rearrange() (published string) {
	s.label("b")
	s.remove("c")
	s.pod("c")
	s.remove("d")
	return "+b -c +c -d"
}

func (s *scene) fourPods() (last *core.Pod) {
	s.pod("a")
	s.pod("b")
	s.pod("c")
	return s.pod("d")
}

func restart(s *scene) {
	last := s.fourPods()
	_, stop := s.start(s.options("Pod"))
	stop()
	if state := kindIn(s.view(), "Pod").State; state != schemas.KindStale {
		s.t.Errorf("a stopped collector left Pod %s", state)
	}
	s.expectChanges("+a +b +c +d")
	want := s.rearrange()
	_, stop = s.start(s.options("Pod"))
	s.expectChanges(want)
	s.untilDeleted("Pod", last)
	stop()

	s.pod("d")
	s.start(s.options("Pod"))
	s.expectChanges("+d")
}

func heartbeatsOnly(s *scene) {
	t, nodes := s.t, s.lab.Client.CoreV1().Nodes()
	node := must(nodes.Create(t.Context(), &core.Node{ObjectMeta: named("n1")}, meta.CreateOptions{}))(t)
	defer func() { check(t, nodes.Delete(t.Context(), "n1", meta.DeleteOptions{})) }()
	report := func(status core.ConditionStatus, second int) {
		at := meta.NewTime(time.Date(2026, 3, 1, 0, 0, second, 0, time.UTC))
		node.Status.Conditions = []core.NodeCondition{{Type: core.NodeReady, Status: status, LastHeartbeatTime: at}}
		node = must(nodes.UpdateStatus(t.Context(), node, meta.UpdateOptions{}))(t)
	}
	report(core.ConditionTrue, 1)
	s.start(s.options("Node"))
	report(core.ConditionTrue, 2)
	report(core.ConditionTrue, 3)
	report(core.ConditionFalse, 4)
	s.untilHeld("Node", node)
	s.expectChanges("+n1 +n1")
	if held := s.stored(objects.Subject(cluster, "Node", "", "n1")).Object; !bytes.Contains(held, []byte("2026-03-01T00:00:04Z")) {
		t.Errorf("the published node has lost its heartbeat: %s", held)
	}
}

func oddNames(s *scene) {
	const kind = "Role.rbac.authorization.k8s.io"
	roles := s.lab.Client.RbacV1().Roles(s.namespace)
	create := func(name string) *rbac.Role {
		return must(roles.Create(s.t.Context(), &rbac.Role{ObjectMeta: named(name)}, meta.CreateOptions{}))(s.t)
	}
	create(strings.Repeat(":", 1500))
	created := []*rbac.Role{create("system:controller:x"), create("a.b"), create("a_2eb"), create("* >"), create("größe")}
	_, stop := s.start(s.options(kind))
	for _, role := range created {
		s.untilHeld(kind, role)
	}
	stop()
	if !strings.Contains(s.log.String(), "name is too long") {
		s.t.Errorf("the log does not mention the name that cannot be published: %s", &s.log)
	}
	check(s.t, roles.DeleteCollection(s.t.Context(), meta.DeleteOptions{}, meta.ListOptions{}))
	s.start(s.options(kind))
	for _, role := range created {
		want := schemas.ObjectRef{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Namespace: s.namespace, Name: role.Name, UID: string(role.UID)}
		if got := s.stored(objects.Subject(cluster, kind, s.namespace, role.Name)).Deleted; got != want {
			s.t.Errorf("deleted %+v, want %+v", got, want)
		}
	}
}

func largeObject(s *scene) {
	s.start(s.options("Pod"))
	pod := s.pod("large")
	pod.Status.Message = strings.Repeat("x", 1200<<10)
	pod = must(s.lab.Client.CoreV1().Pods(s.namespace).UpdateStatus(s.t.Context(), pod, meta.UpdateOptions{}))(s.t)
	s.untilHeld("Pod", pod)
	s.untilHeld("Pod", s.pod("next"))
	if cut := s.object("Pod", s.namespace, "large").Annotations["unstick.dev/truncated"]; cut != "status.message" || !strings.Contains(s.log.String(), "too large") {
		s.t.Errorf("cut %q, and logged %s", cut, &s.log)
	}
}
