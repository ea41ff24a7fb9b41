package mirror

import (
	"fmt"
	"testing"

	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

func TestWhatIsWorkedOutOnceDoesNotPileUpInASweep(t *testing.T) {
	const pods = 500
	store := New(func(*Object) {}, func(Topic) {})
	store.SetView(schemas.View{Kinds: []schemas.KindView{{Kind: "Pod", State: schemas.KindCurrent}}}, false)
	for n := range pods {
		doc, err := new(packed.Packer).Pack(fmt.Appendf(nil, `{"kind":"Pod","metadata":{"namespace":"shop","name":"%d"}}`, n))
		if err != nil || store.Put(doc) != nil {
			t.Fatal("cannot store a pod", err)
		}
	}
	reader, shared := store.Reader(), 0
	for n := range pods {
		reader.Reset()
		neighbours, _ := reader.Objects("Pod", "shop")
		Once(reader, n, func() ([]*Object, uint64) { return neighbours[:1], 1 })
		Once(reader, "shared", func() (int, uint64) { shared++; return shared, 1 })
		if held := len(store.memo.answers) * pods; held > 2*leastKept {
			t.Fatalf("after %d evaluations, the answers hold on to %d objects", n+1, held)
		}
	}
	if shared > pods/100 {
		t.Errorf("what they share was worked out %d times", shared)
	}
}
