package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

type object interface {
	runtime.Object
	meta.Object
	Marshal() ([]byte, error)
	unmarshaler
}

var podKind = core.SchemeGroupVersion.WithKind("Pod")

// agree compares with the long way, which is the one that an object from a watch takes.
func agree(t *testing.T, converter *Converter, kind schema.GroupVersionKind, sent object) {
	t.Helper()
	structType := reflect.TypeOf(sent).Elem()
	sent.SetManagedFields([]meta.ManagedFieldsEntry{{Manager: "kubectl"}})
	message, err := sent.Marshal()
	received := reflect.New(structType).Interface().(object)
	if err != nil || received.Unmarshal(message) != nil {
		t.Fatal("it does not survive being sent:", err)
	}
	received.GetObjectKind().SetGroupVersionKind(kind)
	received.SetManagedFields(nil)
	want, _ := json.Marshal(received)
	message = protowire.AppendString(protowire.AppendTag(message, 99, protowire.BytesType), "of a newer server")
	if got, err := converter.JSON(message); err != nil || !bytes.Equal(got, want) {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		from := max(same-100, 0)
		t.Errorf("%s gives %v and\n…%.200s\nwant\n…%.200s", kind.Kind, err, got[from:], want[from:])
	}
}

func TestEveryKindComesOutAsIfItWereDecoded(t *testing.T) {
	for _, kind := range kinds.All() {
		version := kind.Resource.GroupVersion().WithKind(kind.Name)
		converter := NewConverter(version, kind.Type)
		for seed := range 20 {
			// From all fields set to nearly none, and half of the scalars zero or none.
			orZero := func(c randfill.Continue) bool { return seed%2 == 1 && c.Bool() }
			fill := randfill.NewWithSeed(int64(seed)).NilChance(float64(seed)/20).NumElements(1, 2).Funcs(
				func(s *string, c randfill.Continue) {
					if !orZero(c) {
						*s = []string{"plain", c.String(8), "<a href=\"\\\">&\n\x7f\xff\u2028"}[c.Intn(3)]
					}
				},
				func(n *int32, c randfill.Continue) {
					if !orZero(c) {
						*n = int32(c.Uint32())
					}
				},
				func(m *meta.Time, c randfill.Continue) {
					if !orZero(c) {
						*m = meta.Unix(c.Int63n(1<<32), 0)
					}
				},
				func(*[]meta.ManagedFieldsEntry, randfill.Continue) {},
				func(q *resource.Quantity, c randfill.Continue) {
					*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
				},
			)
			sent := reflect.New(kind.Type).Interface().(object)
			fill.Fill(sent)
			agree(t, converter, version, sent)
			// The next is like it, but for the start of one of its parts.
			sent.SetName("")
			agree(t, converter, version, sent)
		}
		agree(t, converter, version, reflect.New(kind.Type).Interface().(object))
	}
}

// Whatever pod the bytes decode to must also come out as if it were decoded, once a server has sent it.
func FuzzAnyBytesGiveJSONOrAnError(f *testing.F) {
	pod, _ := (&core.Pod{ObjectMeta: meta.ObjectMeta{Name: "a", Labels: map[string]string{"b": "c"}}, Spec: core.PodSpec{Containers: []core.Container{{}}}}).Marshal()
	f.Add(pod)
	f.Add(pod[:len(pod)/2])
	f.Add(fullPod())
	f.Fuzz(func(t *testing.T, message []byte) {
		// Kubernetes writes out every digit of a quantity such as 1e999999999.
		if hugeExponent.Match(message) {
			return
		}
		converter := NewConverter(podKind, reflect.TypeFor[core.Pod]())
		if got, err := converter.JSON(message); err == nil && !json.Valid(got) {
			t.Errorf("it gives %s", got)
		}
		if decoded := new(core.Pod); decoded.Unmarshal(message) == nil {
			agree(t, converter, podKind, decoded)
		}
	})
}

var hugeExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3}`)

// fullPod has each sort of value that converts itself.
func fullPod() []byte {
	message, _ := (&core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: "a", CreationTimestamp: meta.Unix(1<<30, 0), DeletionGracePeriodSeconds: new(int64(0))},
		Spec: core.PodSpec{SecurityContext: &core.PodSecurityContext{SupplementalGroups: []int64{0, -1}}, Containers: []core.Container{{
			Resources:     core.ResourceRequirements{Limits: core.ResourceList{"cpu": resource.MustParse("1500m"), "memory": resource.MustParse("1Gi")}},
			LivenessProbe: &core.Probe{ProbeHandler: core.ProbeHandler{HTTPGet: &core.HTTPGetAction{Port: intstr.FromString("http")}}},
		}}},
	}).Marshal()
	return message
}

func TestAMessageThatIsCutShortFails(t *testing.T) {
	pod, _ := (&core.Pod{ObjectMeta: meta.ObjectMeta{Name: "web"}}).Marshal()
	if got, err := NewConverter(podKind, reflect.TypeFor[core.Pod]()).JSON(pod[:4]); err == nil {
		t.Errorf("it gives %s", got)
	}
}
