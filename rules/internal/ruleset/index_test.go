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

// This is also where every expression of the built-in rules and packs is checked.
func TestTheIndexIsCurrent(t *testing.T) {
	t.Parallel()
	whole, err := compileBuiltin(nil)
	if err != nil || len(whole.Packs) == 0 {
		t.Fatal(err)
	}
	var lines [][]byte
	add := func(key string, entry indexEntry) {
		data, err := json.Marshal(entry)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, append([]byte(`"`+key+`": `), data...))
	}
	for _, rule := range whole.All {
		add(indexKey(whole.drafts[rule.Name].manifest, whole.libraries), indexEntry{
			Reads: rule.Env.Reads(), Fields: rule.Fields, Annotations: slices.Compact(slices.Sorted(slices.Values(rule.annotations))),
		})
	}
	for _, p := range whole.Packs {
		// A pack's expressions are compiled only when their kinds are met, and one that fails is passed over, so nothing else would tell.
		if err := slices.Concat(p.problems, p.compiled().problems, p.doubts(nil)).Err(); err != nil {
			t.Fatal(err)
		}
		add(indexKey(p.manifest, nil), indexEntry{Fields: p.fields()})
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
	rule, entry := shipped.drafts[name].manifest, &indexEntry{Reads: []string{"Ingress"}}
	withAnotherLibrary := indexKey(rule, libraries{"pod": shipped.libraries["resource"]})
	for key, trusted := range map[string]bool{indexKey(rule, shipped.libraries): true, withAnotherLibrary: false} {
		all := readIndex()
		delete(all, indexKey(rule, shipped.libraries))
		all[key] = entry
		set, err := compileBuiltin(all)
		if err != nil {
			t.Fatal(err)
		}
		if reads := set.Find(name).Env.Reads(); slices.Contains(reads, "Ingress") != trusted {
			t.Errorf("with the key %s, the rule reads %s", key, strings.Join(reads, ", "))
		}
	}
}
