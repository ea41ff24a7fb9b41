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

// indexEntry is what only compiling all of a built-in rule can tell. With it, the rule is compiled as far as it is evaluated.
type indexEntry struct {
	// Digest is of the text that was compiled. A rule that has been edited since is compiled and checked in full.
	Digest      string           `json:"digest"`
	Reads       []string         `json:"reads,omitempty"`
	Fields      []schemas.Field  `json:"fields,omitempty"`
	Annotations annotation.Names `json:"annotations,omitempty"`
}

// readIndex gives the entries by the names of their rules.
func readIndex() (index map[string]indexEntry) {
	_ = json.Unmarshal(builtin.Index, &index) // Without it, starting only takes longer.
	return index
}

// digest covers a rule and the libraries that it uses, directly or not.
func (d *draft) digest() string {
	sum := sha256.New()
	seen := map[*library]bool{}
	for parts := []manifest{d.manifest}; len(parts) > 0; parts = parts[1:] {
		_, _ = io.WriteString(sum, parts[0].at.Written())
		for _, name := range parts[0].at.Get("spec", "use").Items() {
			if l := d.libraries[name.Text()]; l != nil && !seen[l] {
				seen[l], parts = true, append(parts, l.manifest)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
