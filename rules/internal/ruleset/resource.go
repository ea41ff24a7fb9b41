package ruleset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	maxSpecBytes   = 32 << 10
	maxErrorLength = 500
)

// Resource is one version of a Rule object.
type Resource struct {
	Name       string    `json:"name"`
	UID        string    `json:"uid"`
	Generation int64     `json:"generation"`
	Created    time.Time `json:"created"`
	// Spec is JSON.
	Spec string `json:"spec"`
}

// ResourceOf reads an object, if it is a Rule.
func ResourceOf(object packed.Value) (Resource, bool) {
	if object.Get("kind").Text() != ruleKind || object.Get("apiVersion").Text() != schemas.APIVersion {
		return Resource{}, false
	}
	metadata := object.Get("metadata")
	// What was read from JSON can be written as JSON.
	spec, _ := json.Marshal(object.Get("spec").Native())
	return Resource{
		Name: strings.Clone(metadata.Get("name").Text()), UID: strings.Clone(metadata.Get("uid").Text()),
		// A manifest that was never applied has no generation.
		Generation: max(metadata.Get("generation").Int(), 1), Created: metadata.Get("creationTimestamp").Time().UTC(), Spec: string(spec),
	}, true
}

func (r Resource) compare(other Resource) int {
	return cmp.Or(r.Created.Compare(other.Created), cmp.Compare(r.Name, other.Name))
}

// compileResource knows nothing of other resources, so no change to one can keep another from compiling.
func (s *Set) compileResource(resource Resource) (*draft, error) {
	if taken := s.drafts[resource.Name]; taken != nil && taken.Origin == schemas.OriginBuiltin {
		return nil, errors.New("a built-in rule has this name, and a resource cannot replace it; choose another name")
	} else if taken != nil {
		return nil, errors.New("a rule in a file has this name, and a resource cannot replace it; choose another name")
	}
	if len(resource.Spec) > maxSpecBytes {
		return nil, fmt.Errorf("the spec is larger than %d KiB; split the rule", maxSpecBytes>>10)
	}
	documents, problems := yamlfile.Parse(schemas.OriginCluster, bareManifest(ruleKind, resource.Name, []byte(resource.Spec)))
	if len(problems) > 0 {
		return nil, oneLine(problems)
	}
	d := decode(documents[0], s.libraries)
	d.overrideWhatFits(s.options.Overrides[everyRule])
	others := maps.Clone(s.drafts)
	for _, name := range references(d.Rule) {
		if others[name] == nil {
			others[name] = &draft{Rule: &Rule{Name: name, Origin: schemas.OriginCluster}}
		}
	}
	if err := d.compile(others); err != nil {
		return nil, err
	}
	if len(d.problems) > 0 {
		return nil, oneLine(d.problems)
	}
	return d, nil
}

func bareManifest(kind, name string, spec []byte) []byte {
	quoted, _ := json.Marshal(name)
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%s},"spec":%s}`, schemas.APIVersion, kind, quoted, spec)
}

// references lists the rules that one names.
func references(rule *Rule) (names []string) {
	for _, entry := range rule.Spec.CausedBy {
		if entry.Rule != "" {
			names = append(names, entry.Rule)
		}
	}
	if rule.Shared() {
		names = append(names, rule.Spec.Shares.Rules...)
	}
	return append(names, rule.Spec.YieldsTo...)
}

// oneLine gives the first mistake without its line and column, which are not those of the author's file.
func oneLine(problems yamlfile.Problems) error {
	sorted := problems.Sorted()
	line := sorted[0].Message
	if sorted[0].Suggestion != "" {
		line += "; " + sorted[0].Suggestion
	}
	if line = text.Clip(text.Line(line), maxErrorLength); len(sorted) > 1 {
		line += fmt.Sprintf(" (and %d more)", len(sorted)-1)
	}
	return errors.New(line)
}
