package mirror

import (
	"slices"
	"testing"

	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// A namespace may have thousands of Services, and its pods change all the time.
func TestOnlyAServiceThatSelectsNothingIsWokenByItsNeighbours(t *testing.T) {
	var touched []Topic
	store := New(func(*Object) {}, func(topic Topic) { touched = append(touched, topic) })
	store.SetView(schemas.View{Kinds: []schemas.KindView{
		{Kind: "Deployment", State: schemas.KindCurrent}, {Kind: "Pod", State: schemas.KindCurrent},
	}}, false)
	put := func(kind, name, app, spec string) {
		doc, err := new(packed.Packer).Pack([]byte(`{"kind":"` + kind + `","metadata":{"namespace":"shop","name":"` + name +
			`","labels":{"app":"` + app + `"}},"spec":` + spec + `}`))
		if err != nil || store.Put(doc) != nil {
			t.Fatal("cannot store", name, err)
		}
	}
	template := func(app string) string { return `{"template":{"metadata":{"labels":{"app":"` + app + `"}}}}` }
	put("Deployment", "web", "web", template("web"))
	put("Pod", "web-1", "web", `{}`)
	for name, wantWoken := range map[string]bool{"web": false, "slip": true} {
		put("Service", name, "", `{"selector":{"app":"`+name+`"}}`)
		reader := store.Reader()
		if backend, err := reader.Backend(store.Get(Key{"Service", "shop", name})); err != nil || (backend == nil) != wantWoken {
			t.Fatalf("the backend of %s is %v: %v", name, backend, err)
		}
		for _, kind := range []string{"Pod", "Deployment"} {
			for _, app := range []string{"other", name} {
				touched = nil
				put(kind, app+"-beside-"+name, app, template(app))
				woken := slices.ContainsFunc(touched, func(topic Topic) bool { return slices.Contains(reader.Topics, topic) })
				if woken != (wantWoken && app == name) {
					t.Errorf("a new %s of %s wakes %s: %t", kind, app, name, woken)
				}
			}
		}
	}
}

func TestTheFailedPodsOfADeploymentDoNotDependOnItsRunningOnes(t *testing.T) {
	var touched []Topic
	store := New(func(*Object) {}, func(topic Topic) { touched = append(touched, topic) })
	store.SetView(schemas.View{Kinds: []schemas.KindView{
		{Kind: "ReplicaSet", State: schemas.KindCurrent}, {Kind: "Pod", State: schemas.KindCurrent},
	}}, false)
	put := func(kind, name, ownerKind, owner, phase string) func() {
		return func() {
			doc, err := new(packed.Packer).Pack([]byte(`{"kind":"` + kind + `","metadata":{"namespace":"shop","name":"` + name +
				`","ownerReferences":[{"apiVersion":"apps/v1","kind":"` + ownerKind + `","name":"` + owner + `"}]},"status":{"phase":"` + phase + `"}}`))
			if err != nil || store.Put(doc) != nil {
				t.Fatal("cannot store", name, err)
			}
		}
	}
	put("Deployment", "web", "", "", "")()
	for _, step := range []struct {
		name   string
		change func()
		wakes  bool
		failed int
	}{
		{"a ReplicaSet comes", put("ReplicaSet", "web-1", "Deployment", "web", ""), true, 0},
		{"a pod comes", put("Pod", "a", "ReplicaSet", "web-1", "Pending"), false, 0},
		{"it runs", put("Pod", "a", "ReplicaSet", "web-1", "Running"), false, 0},
		{"it fails", put("Pod", "a", "ReplicaSet", "web-1", "Failed"), true, 1},
		{"a failed pod comes before its ReplicaSet", put("Pod", "b", "ReplicaSet", "web-2", "Failed"), false, 1},
		{"that ReplicaSet comes", put("ReplicaSet", "web-2", "Deployment", "web", ""), true, 2},
		{"a failed pod goes", func() { store.Delete(Key{"Pod", "shop", "a"}) }, true, 1},
	} {
		web, reader := store.Get(Key{"Deployment", "shop", "web"}), store.Reader()
		if _, err := reader.Pods(web, "Failed"); err != nil {
			t.Fatal(err)
		}
		touched = nil
		step.change()
		wakes := slices.ContainsFunc(touched, func(topic Topic) bool { return slices.Contains(reader.Topics, topic) })
		if failed, _ := store.Reader().Pods(web, "Failed"); wakes != step.wakes || len(failed) != step.failed {
			t.Errorf("%s: woken: %t, with %d failed pods", step.name, wakes, len(failed))
		}
	}
}
