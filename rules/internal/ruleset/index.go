package ruleset

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"

	"github.com/unstick-dev/unstick/internal/kube/annotation"
	"github.com/unstick-dev/unstick/rules/builtin"
	"github.com/unstick-dev/unstick/schemas"
)

//go:generate go test . -count=1 -run TestTheIndexIsCurrent -update

// index has what only compiling all of a built-in rule or pack can tell. With it, they are compiled as far as they are evaluated.
// Its keys hold a digest of the text, so one that has been edited since is compiled and checked in full.
type index map[string]*indexEntry

type indexEntry struct {
	Reads       []string         `json:"reads,omitempty"`
	Fields      []schemas.Field  `json:"fields,omitempty"`
	Annotations annotation.Names `json:"annotations,omitempty"`
}

func readIndex() (all index) {
	_ = json.Unmarshal(builtin.Index, &all) // Without it, starting only takes longer.
	return all
}

// of gives nil for a manifest that is not in the index.
func (all index) of(m manifest, usable libraries) *indexEntry { return all[indexKey(m, usable)] }

// indexKey covers a manifest and the libraries that it uses, directly or not.
func indexKey(m manifest, usable libraries) string {
	sum := sha256.New()
	seen := map[*library]bool{}
	for parts := []manifest{m}; len(parts) > 0; parts = parts[1:] {
		_, _ = io.WriteString(sum, parts[0].at.Written())
		for _, name := range parts[0].at.Get("spec", "use").Items() {
			if l := usable[name.Text()]; l != nil && !seen[l] {
				seen[l], parts = true, append(parts, l.manifest)
			}
		}
	}
	return m.at.Get("metadata", "name").Text() + "@" + hex.EncodeToString(sum.Sum(nil)[:8])
}
