// Package selection names the parts of a cluster that a question about a few objects needs.
package selection

import (
	"cmp"
	"maps"
	"slices"
)

// AnyKind stands for every kind that is read, apart from Events.
const AnyKind = "*"

// Selection is some objects of one kind. What is empty does not narrow it.
type Selection struct {
	Kind, Namespace string
	Name            string
	// Labels and Fields are selectors, as the API takes them.
	Labels, Fields string
	// Defines is a custom kind, whose definition is meant.
	Defines string
}

// Whole gives all of the kind in the selection's namespace.
func (s Selection) Whole() Selection { return Selection{Kind: s.Kind, Namespace: s.Namespace} }

// Wider lists the selections that have all of this one's objects, and more.
func (s Selection) Wider() []Selection {
	return slices.DeleteFunc([]Selection{s.Whole(), {Kind: s.Kind}}, func(other Selection) bool { return other == s })
}

// Compare puts the selections of one kind together, the wider first.
func Compare(a, b Selection) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Labels, b.Labels), cmp.Compare(a.Fields, b.Fields), cmp.Compare(a.Defines, b.Defines))
}

// For a selector the server reads every object that it might match, so a few of those cost as much as the whole. A name costs one key.
const (
	mostSelectors = 6
	mostNames     = 48
)

// Coalesce replaces many selections of a kind with one that has them all, unless that is one of some that are ruled out.
func Coalesce(wanted []Selection, ruledOut func(Selection) bool) []Selection {
	for _, widen := range []func(Selection) Selection{Selection.Whole, func(s Selection) Selection { return Selection{Kind: s.Kind} }} {
		cost, kept := map[Selection]int{}, map[Selection]bool{}
		for _, s := range wanted {
			if cost[widen(s)]++; s.Name == "" && s.Defines == "" {
				cost[widen(s)] += mostNames/mostSelectors - 1
			}
		}
		for _, s := range wanted {
			if wide := widen(s); (cost[wide] > mostNames || slices.Contains(wanted, wide)) && !ruledOut(wide) {
				s = wide
			}
			kept[s] = true
		}
		wanted = slices.SortedFunc(maps.Keys(kept), Compare)
	}
	return wanted
}
