package ruleset

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/rules/builtin"
)

var update = flag.Bool("update", false, "write the index of the built-in rules again")

// This is also where every expression of the built-in rules is checked.
func TestTheIndexIsCurrent(t *testing.T) {
	t.Parallel()
	whole, err := compileBuiltin(nil)
	if err != nil {
		t.Fatal(err)
	}
	var lines [][]byte
	for _, rule := range whole.All {
		entry, err := json.Marshal(indexEntry{
			Digest: whole.drafts[rule.Name].digest(), Reads: rule.Env.Reads(), Fields: rule.Fields,
			Annotations: slices.Compact(slices.Sorted(slices.Values(rule.annotations))),
		})
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, append([]byte(`"`+rule.Name+`": `), entry...))
	}
	index := slices.Concat([]byte("{\n"), bytes.Join(lines, []byte(",\n")), []byte("\n}\n"))
	if *update {
		if err := os.WriteFile("../../builtin/rules.index", index, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(index, builtin.Index) {
		t.Error("rules/builtin/rules.index is out of date; run `make generate`")
	}
}

func TestTheIndexCountsOnlyForTheTextThatItWasMadeFrom(t *testing.T) {
	t.Parallel()
	shipped, err := builtinSet()
	if err != nil {
		t.Fatal(err)
	}
	const name = "pod-terminating"
	index := readIndex()
	for digest, trusted := range map[string]bool{shipped.drafts[name].digest(): true, "another": false} {
		index[name] = indexEntry{Digest: digest, Reads: []string{"Ingress"}}
		set, err := compileBuiltin(index)
		if err != nil {
			t.Fatal(err)
		}
		if reads := set.Find(name).Env.Reads(); slices.Contains(reads, "Ingress") != trusted {
			t.Errorf("with the digest %s, the rule reads %s", digest, strings.Join(reads, ", "))
		}
	}
}
