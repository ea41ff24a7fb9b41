package trim

import (
	"fmt"
	"slices"
	"testing"
)

func replicaSetWith(t *testing.T, namespace, owner, container string) []byte {
	t.Helper()
	out, err := JSON(nil, fmt.Appendf(nil, `{"metadata":{"namespace":%q,"ownerReferences":[{"kind":"Deployment","name":%q}]},"spec":{"template":{"containers":[{%s}]}}}`, namespace, owner, container))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAMarkTellsOnlyWhetherOneVariableHasChanged(t *testing.T) {
	const pin = `"env":[{"name":"PIN","value":"1234"}]`
	first := replicaSetWith(t, "shop", "web", pin)
	mark := markText.Find(first)
	if same := replicaSetWith(t, "shop", "web", `"image":"b","env":[{"name":"A"},{ "name":"PIN", "value":"123\u0034"}]`); mark == nil || !slices.Equal(markText.Find(same), mark) {
		t.Errorf("%s and %s have other marks", first, same)
	}
	for name, other := range map[string][]byte{
		"value":     replicaSetWith(t, "shop", "web", `"env":[{"name":"PIN","value":"1235"}]`),
		"variable":  replicaSetWith(t, "shop", "web", `"env":[{"name":"PORT","value":"1234"}]`),
		"workload":  replicaSetWith(t, "shop", "guess", pin),
		"namespace": replicaSetWith(t, "guess", "web", pin),
	} {
		if got := markText.Find(other); got == nil || slices.Equal(got[10:], mark[10:]) {
			t.Errorf("another %s has the mark %s", name, got)
		}
	}

	defer func(secret []byte) { markSecret = secret }(markSecret)
	markSecret = []byte("that of another process")
	guess := replicaSetWith(t, "shop", "web", pin)
	if slices.Equal(markText.Find(guess)[10:], mark[10:]) || MarksCompare(first, guess) || !slices.Equal(Unmark(first), Unmark(guess)) {
		t.Errorf("another process makes %s of %s", guess, first)
	}
}

func TestMarksAreOnlyInTheTemplatesOfADeployment(t *testing.T) {
	const container = `"args":[ "p\u0077" ],"command":[],"env":[{"name":"A","value":"pw"},{"name":"B","value":""},{"name":"C","value":"…pw"}]`
	marked := replicaSetWith(t, "shop", "web", container)
	const want = `{"metadata":{"namespace":"shop","ownerReferences":[{"kind":"Deployment","name":"web"}]},` +
		`"spec":{"template":{"containers":[{"args":null,"env":[{"name":"A","value":null},{"name":"B"},{"name":"C","value":null}]}]}}}`
	if string(Unmark(marked)) != want {
		t.Errorf("got %s", marked)
	}
	if again, err := JSON(nil, marked); err != nil || !slices.Equal(again, marked) {
		t.Errorf("trimmed again, %s is %s: %v", marked, again, err)
	}
	for _, object := range []string{
		`{"spec":{"template":{` + container + `}}}`,
		`{"metadata":{"ownerReferences":[{"kind":"CronJob"}]},"spec":{"template":{` + container + `}}}`,
		`{"metadata":{"ownerReferences":[{"kind":"Deployment"}]},"spec":{"template":{},` + container + `},` + container + `}`,
	} {
		if got, err := JSON(nil, []byte(object)); err != nil || markText.Match(got) {
			t.Errorf("got %s: %v", got, err)
		}
	}
}
