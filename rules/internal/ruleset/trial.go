package ruleset

import (
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

const trialFile = "rule"

// Source gives a rule's manifest as it was written, or "".
func (s *Set) Source(name string) string {
	if d := s.drafts[name]; d != nil {
		return d.at.Written()
	}
	return ""
}

// CompileTrial compiles one manifest as if it were in a file beside the set, but with no overrides.
// It may also name the rules in elsewhere. Its error is a yamlfile.Problems.
func (s *Set) CompileTrial(manifest string, elsewhere []string) (*Rule, error) {
	var read Manifests
	documents, problems := yamlfile.Parse(trialFile, []byte(manifest))
	switch read.add(documents, problems, true); {
	case len(read.Rules) > 1:
		read.Problems = append(read.Problems, read.Rules[1].Problem("this is a second rule", "try one at a time"))
		return nil, read.Problems.Err()
	case len(read.Rules) == 0 && len(read.Problems) == 0:
		return nil, yamlfile.Problems{{File: trialFile, Message: "there is no rule here", Suggestion: "a rule starts with apiVersion: " + schemas.APIVersion + " and kind: Rule"}}
	case len(read.Rules) == 0:
		return nil, read.Problems.Err()
	}
	d := decode(read.Rules[0])
	others := map[string]*draft{}
	for _, name := range elsewhere {
		others[name] = &draft{Rule: &Rule{Name: name}, unused: true}
	}
	maps.Copy(others, s.drafts)
	if d.Name != "" {
		others[d.Name] = d
	}
	if err := d.compile(others); err != nil {
		return nil, err
	}
	if err := slices.Concat(read.Problems, d.problems, findCycles([]*draft{d}, others)).Err(); err != nil {
		return nil, err
	}
	return d.Rule, nil
}
