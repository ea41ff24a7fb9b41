package ruleset

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unstick-dev/unstick/internal/kube/annotation"
	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

// SilentCollector names the finding that the engine itself raises. No rule may take the name.
const SilentCollector = schemas.SilentCollector

// Options say what goes into a set beside the users' own rules.
type Options struct {
	NoBuiltin bool
	Overrides map[string]schemas.Override
	// OverridesAt is where the overrides were written.
	OverridesAt yamlfile.Value
	// DisabledPacks may hold "*", and DisabledPacksAt is where they were written.
	DisabledPacks   []string
	DisabledPacksAt yamlfile.Value
	// Annotations are those that the configuration names.
	Annotations annotation.Names
	Teams       ownership.Teams
}

// draft is a rule on its way from YAML to compiled.
type draft struct {
	*Rule
	manifest
	// libraries are those that it may use.
	libraries libraries
	// unused marks a built-in rule under NoBuiltin, which other rules may still name.
	unused bool
	// lint is set for the second look that finds doubts.
	lint *lang.Lint
	// indexed is set for a built-in rule as it was shipped, whose expressions need no checking.
	indexed *indexEntry
}

// Compile makes a set of manifests and the built-in rules. Its error is yamlfile.Problems.
func Compile(manifests Manifests, options Options) (*Set, error) {
	shipped, err := builtinSet()
	if err != nil {
		return nil, err
	}
	libraries, added := shipped.libraries.with(manifests.Libraries)
	problems, err := checkLibraries(added, libraries)
	if err != nil {
		return nil, err
	}
	packs, mistakes := withPacks(shipped.Packs, manifests.Packs, options)
	problems = slices.Concat(problems, mistakes, manifests.Problems)
	byName := map[string]*draft{}
	for name, compiled := range shipped.drafts {
		rule := *compiled.Rule
		rule.Spec.Params = maps.Clone(rule.Spec.Params)
		byName[name] = &draft{Rule: &rule, manifest: compiled.manifest, libraries: compiled.libraries, unused: options.NoBuiltin}
	}
	var rejected []*draft
	for _, document := range manifests.Rules {
		d := decode(document, libraries)
		if d.Origin == schemas.OriginCluster || d.Origin == schemas.OriginBuiltin {
			// A file with such a name is still a file.
			d.Origin = "./" + d.Origin
		}
		if first := byName[d.Name]; d.Name != "" && first != nil && first.Origin != schemas.OriginBuiltin {
			d.reportTaken("rule", first.at)
			d.Name = ""
		}
		if d.Name == "" {
			rejected = append(rejected, d)
		} else {
			byName[d.Name] = d
		}
	}
	set := &Set{drafts: byName, libraries: libraries, Packs: packs, manifests: manifests, options: options}
	return set.compile(rejected, append(problems, applyOverrides(byName, options)...), shipped)
}

// builtinSet is compiled once, since each reload, trial and test starts from it. Its libraries and packs are checked by a test.
var builtinSet = sync.OnceValues(func() (*Set, error) { return compileBuiltin(readIndex()) })

func compileBuiltin(index index) (*Set, error) {
	shipped := readBuiltin()
	set := &Set{drafts: map[string]*draft{}}
	set.libraries, _ = libraries{}.with(shipped.Libraries)
	for _, document := range shipped.Packs {
		p := decodePack(document, true)
		p.indexed, set.Packs = index.of(p.manifest, nil), append(set.Packs, p)
	}
	for _, document := range shipped.Rules {
		d := decode(document, set.libraries)
		d.Origin, set.drafts[d.Name] = schemas.OriginBuiltin, d
		d.indexed = index.of(d.manifest, d.libraries)
	}
	return set.compile(nil, shipped.Problems, nil)
}

// compile also compiles the rules that were rejected, to find the rest of their mistakes.
func (s *Set) compile(rejected []*draft, problems yamlfile.Problems, shipped *Set) (*Set, error) {
	var drafts []*draft
	for _, name := range slices.Sorted(maps.Keys(s.drafts)) {
		if !s.drafts[name].unused {
			drafts = append(drafts, s.drafts[name])
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, d := range slices.Concat(drafts, rejected) {
		if shipped == nil || !d.relink(shipped.drafts[d.Name], s.drafts) {
			group.Go(func() error { return d.compile(s.drafts) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	problems = append(problems, findCycles(drafts, s.drafts)...)
	for _, d := range slices.Concat(drafts, rejected) {
		s.All, problems = append(s.All, d.Rule), append(problems, d.problems...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// relink keeps what was compiled of a built-in rule, unless its parameters have changed or a file has replaced a rule that it names.
func (d *draft) relink(shipped *draft, others map[string]*draft) bool {
	if d.Origin != schemas.OriginBuiltin {
		return false
	}
	d.YieldsTo, d.Causes = nil, nil
	replaced := func(name string) bool { return others[name].Origin != schemas.OriginBuiltin }
	if !reflect.DeepEqual(d.Spec.Params, shipped.Spec.Params) || slices.ContainsFunc(references(d.Rule), replaced) {
		d.Evidence, d.Remedies, d.annotations = nil, nil, slices.Clip(d.annotations)
		return false
	}
	for _, other := range shipped.YieldsTo {
		if others[other.Name].running() {
			d.YieldsTo = append(d.YieldsTo, others[other.Name].Rule)
		}
	}
	d.Causes = slices.DeleteFunc(slices.Clone(shipped.Causes), func(cause Cause) bool { return cause.Rule != "" && !others[cause.Rule].running() })
	return true
}

var ruleName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)

func decode(document yamlfile.Value, usable libraries) *draft {
	m, named, spec := decodeManifest[schemas.RuleSpec](document, "my-rule")
	d := &draft{manifest: m, libraries: usable, Rule: &Rule{
		Name: named, Origin: document.File(), Spec: spec, written: document,
		annotations: annotation.NamedIn(document.Get("spec")), informs: spec.Severity == schemas.SeverityInfo,
	}}
	switch name := document.Get("metadata", "name"); {
	case name.Exists() && !ruleName.MatchString(d.Name):
		d.report(name, fmt.Sprintf("%q cannot name a rule", d.Name), "use lower-case letters, digits, dashes and dots")
	case d.Name == SilentCollector:
		d.report(name, "the name "+SilentCollector+" is reserved", "choose another")
	}
	kinds := document.Get("spec", "match", "kinds")
	d.Spec.Match.ExcludeKinds = d.checkKinds(document.Get("spec", "match", "excludeKinds"))
	if d.Spec.Match.Kinds = d.checkKinds(kinds); spec.Match.Kinds != nil && len(spec.Match.Kinds) == 0 {
		d.report(kinds, "spec.match.kinds is empty", "name a kind, like [Pod]")
	}
	if d.Spec.Severity == "" {
		d.Spec.Severity = schemas.SeverityWarning
	}
	if d.Spec.ClearAfter == nil {
		d.Spec.ClearAfter = new(schemas.Duration(defaultClearAfter))
	}
	return d
}

func (d *draft) running() bool { return !d.Disabled && !d.unused }
