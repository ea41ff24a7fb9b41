package ruleset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

const everyRule = "*"

func applyOverrides(drafts map[string]*draft, options Options) yamlfile.Problems {
	var problems yamlfile.Problems
	// "*" sorts before any name, so a name beats it.
	for _, key := range slices.Sorted(maps.Keys(options.Overrides)) {
		at := options.OverridesAt.Get(key)
		name, kind, forKind := strings.Cut(key, "/")
		targets := []*draft{drafts[name]}
		if name == everyRule {
			targets = slices.Collect(maps.Values(drafts))
		} else if drafts[name] == nil {
			hint := cmp.Or(text.Hint(name, slices.Collect(maps.Keys(drafts))), "`unstick rules list` shows the names")
			problems = append(problems, at.KeyProblem(fmt.Sprintf("there is no rule %q to override", name), hint))
			continue
		}
		override := options.Overrides[key]
		problems = append(problems, checkScoped(targets, override, at)...)
		if forKind {
			problems = append(problems, checkKindOverride(targets, kind, override, at)...)
			continue
		}
		for _, target := range targets {
			target.override(override)
		}
		for param, value := range override.Params {
			problems = append(problems, overrideParam(targets, param, value, at.Get("params", param))...)
		}
	}
	return problems
}

// checkKindOverride only checks. Set.For applies it.
func checkKindOverride(targets []*draft, written string, override schemas.Override, at yamlfile.Value) yamlfile.Problems {
	kind, issue := lang.CheckKinds(written)
	switch {
	case issue != nil:
		return yamlfile.Problems{at.KeyProblem(issue.Message, issue.Hint)}
	case len(override.Params) > 0:
		return yamlfile.Problems{at.Get("params").KeyProblem("parameters cannot differ by kind", "set them under the rule's name alone")}
	case len(targets) == 1 && !kinds.IsPattern(kind) && !targets[0].Matches(kind):
		return yamlfile.Problems{at.KeyProblem(targets[0].Name+" does not match "+kind, "it matches "+strings.Join(targets[0].Spec.Match.Kinds, ", "))}
	}
	return nil
}

func (r *Rule) override(with schemas.Override) {
	if with.For != nil {
		r.Spec.For = *with.For
	}
	if with.Disabled != nil {
		r.Disabled = *with.Disabled
	}
	r.Spec.ClearAfter = cmp.Or(with.ClearAfter, r.Spec.ClearAfter)
	if with.Severity != "" {
		r.Spec.Severity, r.Spec.CriticalWhen = with.Severity, ""
	}
}

// readinessRule is the one whose wait and severity a pack may set.
const readinessRule = "resource-not-ready"

// For gives the running rules that judge a kind, each as its pack and the overrides for that kind have it.
func (s *Set) For(kind string) (rules []*Rule) {
	for _, rule := range s.Running() {
		if variant := s.Variant(rule, kind); rule.Matches(kind) && !variant.Disabled {
			rules = append(rules, variant)
		}
	}
	return rules
}

// Variant gives a rule as it is for one kind.
func (s *Set) Variant(rule *Rule, kind string) *Rule {
	variant := *rule
	if _, entry := s.Packs.entry(kind); entry != nil && rule.Name == readinessRule {
		for _, with := range []schemas.Override{{For: entry.For, Severity: entry.Severity}, s.options.Overrides[everyRule], s.options.Overrides[rule.Name]} {
			variant.override(with)
		}
	}
	// A * sorts first, so the more exact key comes later.
	for _, key := range slices.Sorted(maps.Keys(s.options.Overrides)) {
		name, pattern, forKind := strings.Cut(key, "/")
		if name != everyRule && name != rule.Name || forKind && !text.Fits(kinds.Canonical(pattern), kind) {
			continue
		}
		if forKind {
			variant.override(s.options.Overrides[key])
		}
		if !rule.Shared() {
			variant.Scoped = slices.Concat(variant.Scoped, s.options.Overrides[key].Scoped)
		}
	}
	if rule.Origin == schemas.OriginBuiltin && kinds.Custom(kind) && !slices.Contains(rule.Spec.Match.Kinds, kind) {
		// Whoever has written a rule for a kind knows it better than the conventions do, and should hear of its trouble once.
		for _, own := range s.Running() {
			if own.Origin != schemas.OriginBuiltin && own.MayExplain(rule) && slices.Contains(own.Spec.Match.Kinds, kind) {
				variant.YieldsTo = append(slices.Clip(variant.YieldsTo), own)
			}
		}
	}
	return &variant
}

// overrideWhatFits is for a rule that the configuration was not checked against: a parameter of another type keeps its own value.
func (d *draft) overrideWhatFits(with schemas.Override) {
	d.override(with)
	for param, value := range with.Params {
		_ = overrideParam([]*draft{d}, param, value, d.at)
	}
}

func overrideParam(targets []*draft, name string, value json.RawMessage, at yamlfile.Value) yamlfile.Problems {
	var problems yamlfile.Problems
	var declared []string
	for _, target := range targets {
		declared = slices.AppendSeq(declared, maps.Keys(target.Spec.Params))
		original, has := target.Spec.Params[name]
		if !has {
			continue
		}
		if converted, fits := asTypeOf(original, value); fits {
			target.Spec.Params[name] = converted
		} else {
			problems = append(problems, at.Problem(fmt.Sprintf("the parameter %s of %s has another type", name, target.Name), "give a value like "+string(original)))
		}
	}
	if !slices.Contains(declared, name) {
		problems = append(problems, at.KeyProblem(fmt.Sprintf("there is no parameter %q", name), cmp.Or(text.Hint(name, declared), "this rule has no parameters")))
	}
	return problems
}

// asTypeOf keeps a parameter's type, against which the rule's expressions were written.
func asTypeOf(original, value json.RawMessage) (json.RawMessage, bool) {
	want, got := jsonType(original), jsonType(value)
	var inner string
	switch {
	case want == "double" && got == "int":
		return append(slices.Clone(value), ".0"...), true
	case want != got && json.Unmarshal(value, &inner) == nil && json.Valid([]byte(inner)):
		// A value from the environment is always a string.
		return asTypeOf(original, json.RawMessage(inner))
	}
	return value, want == got
}

func jsonType(value json.RawMessage) string {
	var decoded any
	if json.Unmarshal(value, &decoded) != nil || decoded == nil {
		return "null"
	}
	if _, number := decoded.(float64); !number {
		return fmt.Sprintf("%T", decoded)
	}
	if json.Unmarshal(value, new(int64)) == nil {
		return "int"
	}
	return "double"
}
