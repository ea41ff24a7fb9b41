package kube

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

func encodedList(t testing.TB, kind string, names ...string) []byte {
	list := &core.PodList{TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: kind}, ListMeta: meta.ListMeta{ResourceVersion: "7", Continue: "more"}}
	for _, name := range names {
		list.Items = append(list.Items, core.Pod{ObjectMeta: meta.ObjectMeta{Name: name, Labels: map[string]string{name: "x"}}})
	}
	var body bytes.Buffer
	if err := protobuf.NewSerializer(nil, nil).Encode(list, &body); err != nil {
		t.Fatal(err)
	}
	return body.Bytes()
}

func resourceOf(t testing.TB, name string) *Resource {
	client, err := NewClient(&rest.Config{}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	kind, builtin := kinds.Builtin(name)
	if !builtin {
		return client.resource(name, schema.GroupVersionResource{Group: kinds.Split(name).Group, Version: "v1", Resource: "things"}, true)
	}
	resource, err := client.typed(kind)
	if err != nil {
		t.Fatal(err)
	}
	return resource
}

func objectsIn(r *Resource, body []byte) (read page, objects []string, err error) {
	if read, err = r.readPage(body); err == nil {
		err = read.each(func(object []byte) error { objects = append(objects, strings.TrimSpace(string(object))); return nil })
	}
	return read, objects, err
}

func TestAPageIsAWholeListOfItsKind(t *testing.T) {
	whole, pods := encodedList(t, "PodList", "a", "b"), resourceOf(t, "Pod")
	if _, objects, err := objectsIn(pods, whole); err != nil || len(objects) != 2 {
		t.Errorf("a list of pods gives %v, %v", objects, err)
	}
	for name, body := range map[string][]byte{
		"nothing": nil, "other JSON": []byte(`{"ok":true}`), "another kind": encodedList(t, "NodeList", "a"), "a list cut short": whole[:len(whole)/2],
	} {
		if _, err := pods.readPage(body); err == nil {
			t.Errorf("it takes %s", name)
		}
	}
}

// Otherwise every list after a watch would publish the object again.
func TestAnObjectFromAJSONListIsWrittenAsOneFromAWatch(t *testing.T) {
	for _, c := range []struct {
		kind, item string
		watched    runtime.Object
	}{
		{"Pod", `{"status":{"phase":"Running"},"metadata":{"name":"a"}}`, &core.Pod{}},
		{"Role.rbac.authorization.k8s.io", `{"metadata":{"name":"a","creationTimestamp":null},"aggregate":1}`, &unstructured.Unstructured{}},
		{"Widget.acme.example", `{"apiVersion":"acme.example/v1","kind":"Widget","metadata":{"name":"a"},"spec":{"a":1.5,"b":"\u003c"}}`, &unstructured.Unstructured{}},
	} {
		var into any = c.watched
		if loose, is := c.watched.(*unstructured.Unstructured); is {
			into = &loose.Object
		}
		if err := json.Unmarshal([]byte(c.item), into); err != nil {
			t.Fatal(err)
		}
		r := resourceOf(t, c.kind)
		read, got, err := objectsIn(r, []byte(`{"kind":"AList","metadata":{"continue":"more","remainingItemCount":3},"items":[`+c.item+`]}`))
		want, _ := encode(new(bytes.Buffer), r.kind(), c.watched)
		if err != nil || read.next != "more" || read.remaining != 3 || !slices.Equal(got, []string{strings.TrimSpace(string(want))}) {
			t.Errorf("%s: got %v, %v and %+v; want %s", c.kind, got, err, read, want)
		}
	}
}

func FuzzAPageAgreesWithClientGo(f *testing.F) {
	f.Add(encodedList(f, "PodList"))
	f.Add(encodedList(f, "PodList", "a", "b", "c"))
	pods := resourceOf(f, "Pod")
	f.Fuzz(func(t *testing.T, body []byte) {
		got, objects, err := objectsIn(pods, body)
		var want core.PodList
		if err != nil {
			return
		} else if _, _, err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Decode(body, nil, &want); err != nil {
			return
		}
		if got.version != want.ResourceVersion || got.next != want.Continue || len(objects) != len(want.Items) {
			t.Fatalf("read %q, %q and %v, want %v", got.version, got.next, objects, want)
		}
		for i, pod := range want.Items {
			// A server writes nothing twice, and in one order.
			if canonical, _ := pod.Marshal(); bytes.Equal(canonical, got.items[i]) {
				if encoded, _ := encode(new(bytes.Buffer), pods.kind(), &pod); objects[i] != strings.TrimSpace(string(encoded)) {
					t.Errorf("read %s, want %s", objects[i], encoded)
				}
			}
		}
	})
}
