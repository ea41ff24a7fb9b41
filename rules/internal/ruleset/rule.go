// Package ruleset reads rule files, checks them and compiles them. A set is
// used whole or not at all, and loading reports every mistake at once.
// A cluster's Rule resources join a set one by one.
package ruleset

import (
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/kube/annotation"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

const defaultClearAfter = 30 * time.Second

// Rule is a compiled rule. It never changes, and can be shared between goroutines.
type Rule struct {
	Name string
	// Origin is the rule's file, schemas.OriginBuiltin or schemas.OriginCluster.
	Origin string
	// Spec has the overrides and defaults applied, and canonical kinds.
	Spec     schemas.RuleSpec
	Disabled bool
	// Scoped are a variant's scoped overrides, the weakest first. SwitchedOff says that one of them has disabled it.
	Scoped      []schemas.ScopedOverride
	SwitchedOff bool
	unscoped    *Rule

	Env  *lang.Env
	When *lang.Expr
	// These may be nil.
	UnknownWhen, IgnoreWhen, NormalWhen, TerminalWhen, CriticalWhen, Since, GroupBy, Key *lang.Expr

	Summary, Advice, Deadlock *lang.Template
	Evidence                  []*lang.Expr
	Cases, Notes              []lang.Remark
	Labels                    map[string]*lang.Template
	Affects                   []*lang.Expr
	// LogPod and LogContainer may be nil.
	LogPod, LogContainer *lang.Expr
	// YieldsTo and Causes leave out rules that are not running.
	YieldsTo []*Rule
	Causes   []Cause
	Remedies []Remedy
	// Fields are those that it reads of custom resources.
	Fields []schemas.Field
	// Undeclared is set if whether it holds rests on fields that cannot be worked out. It would take them for empty.
	Undeclared error

	// Doubts are what is valid but cannot work. They never keep a rule from running, since an upgrade may bring new ones.
	Doubts yamlfile.Problems

	written     yamlfile.Value
	annotations annotation.Names
	// informs says that its author gave it the severity info, whatever the configuration makes of that.
	informs bool
}

// MayExplain reports whether a rule's findings count for a cause that names no rule.
// What only informs holds nothing up, and a resource never hides the findings of other rules.
func (r *Rule) MayExplain(symptom *Rule) bool {
	return !r.informs && (r.Origin != schemas.OriginCluster || symptom.Origin == schemas.OriginCluster)
}

// Cause is a compiled causedBy entry. Rule may be empty, and Of and When nil.
type Cause struct {
	Rule string
	Of   *lang.Expr
	// Anywhere is set in place of Of, and asks When of every object that has the finding.
	Anywhere *lang.Query
	// Env declares `cause`, for When.
	Env  *lang.Env
	When *lang.Expr
}

// Remedy is a compiled remediation. Target and When may be nil.
type Remedy struct {
	Action string
	Target *lang.Expr
	// Env declares `target`, for When and With.
	Env  *lang.Env
	When *lang.Expr
	With map[string]*lang.Template
}

// For is how long after `since` a finding opens.
func (r *Rule) For() time.Duration { return time.Duration(r.Spec.For) }

// ClearAfter is how long the rule must be false before a finding ends.
func (r *Rule) ClearAfter() time.Duration { return time.Duration(*r.Spec.ClearAfter) }

// KeepsSince reports whether the earliest `since` counts for as long as `when` holds. With no clearAfter a rule has no memory.
func (r *Rule) KeepsSince() bool { return !r.Spec.SinceIsProgress && r.ClearAfter() > 0 }

// Matches reports whether a kind is among the rule's.
func (r *Rule) Matches(kind string) bool {
	return kinds.Among(r.Spec.Match.Kinds, kind) && !text.FitsAny(r.Spec.Match.ExcludeKinds, kind)
}

// Mismatch names the part of `match` that leaves an object out, or gives "".
// A Namespace counts as inside itself, and other cluster-scoped objects pass any namespace filter.
func (r *Rule) Mismatch(object *mirror.Object) string {
	match, namespace := &r.Spec.Match, object.Home()
	listed := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, namespace)
			return matched
		})
	}
	switch {
	case !r.Matches(object.Kind):
		return "match.kinds"
	case namespace != "" && len(match.Namespaces) > 0 && !listed(match.Namespaces):
		return "match.namespaces"
	case namespace != "" && listed(match.ExcludeNamespaces):
		return "match.excludeNamespaces"
	}
	for key, wanted := range match.Labels {
		if label := object.Doc.Get("metadata", "labels", key); !label.Exists() || label.Text() != wanted {
			return "match.labels"
		}
	}
	return ""
}

// Set is rules that were checked together.
type Set struct {
	// All is in order of name, disabled rules included.
	All []*Rule

	// drafts are the rules whose names a resource cannot take, running or not.
	drafts    map[string]*draft
	libraries libraries
	Packs     Packs
	// manifests and options are what it was compiled from.
	manifests Manifests
	options   Options
}

// Annotations lists those that incidents carry: what the running rules and the configuration name.
func (s *Set) Annotations() annotation.Names {
	names := sets.New(s.options.Annotations...)
	for _, rule := range s.Running() {
		names.Insert(rule.annotations...)
	}
	return sets.List(names)
}

// Running lists the rules that are not disabled.
func (s *Set) Running() []*Rule {
	return slices.DeleteFunc(slices.Clone(s.All), func(rule *Rule) bool { return rule.Disabled })
}

// Find gives a rule by name, or nil.
func (s *Set) Find(name string) *Rule {
	if i := slices.IndexFunc(s.All, func(rule *Rule) bool { return rule.Name == name }); i >= 0 {
		return s.All[i]
	}
	return nil
}

// Names lists all rules' names.
func (s *Set) Names() []string {
	names := make([]string, len(s.All))
	for i, rule := range s.All {
		names[i] = rule.Name
	}
	return names
}

// Doubts has a line for each running rule that has some.
func (s *Set) Doubts() (lines []string) {
	for _, rule := range s.Running() {
		if doubt := rule.Doubt(); doubt != "" {
			lines = append(lines, "rule "+rule.Name+" may not do what it says: "+doubt)
		}
	}
	return lines
}

// Doubt gives the first of the rule's doubts in one line, or "".
func (r *Rule) Doubt() string {
	if len(r.Doubts) == 0 {
		return ""
	}
	return oneLine(r.Doubts).Error()
}
