package engine

import (
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/annotation"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// Limits on the namespaces and workloads that an incident lists.
const (
	// maxScopes is no less than the findings of an event, so a list that is shorter than those is known to be whole.
	maxScopes       = 250
	maxScopeEntries = 64
)

// scope is a namespace or workload as it was when a finding was described. One without a name is none.
type scope struct {
	key                 mirror.Key
	labels, annotations packed.Value
	named               *annotation.Names
}

// scoper makes scopes that know which annotations are named.
type scoper struct{ named *annotation.Names }

// name keeps the pointer while the names are the same, since a scope that differs has its incident told anew.
func (s *scoper) name(names annotation.Names) {
	if s.named == nil || !slices.Equal(*s.named, names) {
		s.named = &names
	}
}

// of takes a nil object for one that is only known by name.
func (s scoper) of(key mirror.Key, object *mirror.Object) scope {
	if object == nil {
		return scope{key: key, named: s.named}
	}
	metadata := object.Doc.Get("metadata")
	return scope{key, metadata.Get("labels"), metadata.Get("annotations"), s.named}
}

func (s scoper) ofWorkload(lineage []*mirror.Object) scope {
	for _, owner := range slices.Backward(lineage) {
		if owner.Namespace != "" {
			return s.of(owner.Key, owner)
		}
	}
	return scope{}
}

// scopeList gathers namespaces or workloads, each once.
type scopeList struct {
	listed  []schemas.Scope
	omitted int
	seen    set[mirror.Key]
}

func newScopeList() *scopeList { return &scopeList{listed: []schemas.Scope{}, seen: set[mirror.Key]{}} }

// admits reports whether a scope is new and there is room for it.
func (l *scopeList) admits(key mirror.Key) bool {
	// Events name a kind without its group.
	key.Kind, _, _ = strings.Cut(key.Kind, ".")
	if _, seen := l.seen[key]; seen || key.Name == "" {
		return false
	}
	if l.seen.add(key); len(l.listed) == maxScopes {
		l.omitted++
		return false
	}
	return true
}

// add takes a scope that has been admitted.
func (l *scopeList) add(s scope, affected bool) {
	rendered := s.render()
	rendered.Affected = affected
	l.listed = append(l.listed, rendered)
}

// keepAffected takes over what an earlier report says of victims and blockers.
func (l *scopeList) keepAffected(earlier []schemas.Scope) {
	for _, s := range earlier {
		if s.Affected && l.admits(mirror.Key{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}) {
			l.listed = append(l.listed, s)
		}
	}
}

// listScopes puts those of the findings before those that are only affected.
func (e *Engine) listScopes(report *schemas.Incident, findings []*finding, last schemas.Incident) {
	namespaces, workloads := newScopeList(), newScopeList()
	for _, f := range findings {
		if namespaces.admits(f.namespace.key) {
			namespaces.add(f.namespace, false)
		}
		if workloads.admits(f.workload.key) {
			workloads.add(f.workload, false)
		}
	}
	for _, f := range findings {
		for _, a := range f.affected {
			if namespaces.admits(a.namespace.key) {
				namespaces.add(a.namespace, true)
			}
			if workloads.admits(a.workload) {
				workloads.add(e.scopes.of(a.workload, e.store.Get(a.workload)), true)
			}
		}
	}
	if slices.ContainsFunc(findings, func(f *finding) bool { return f.affectsUnasked }) {
		namespaces.keepAffected(last.Namespaces)
		workloads.keepAffected(last.Workloads)
	}
	report.Namespaces, report.NamespacesOmitted = namespaces.listed, namespaces.omitted
	report.Workloads, report.WorkloadsOmitted = workloads.listed, workloads.omitted
}

func (s scope) render() schemas.Scope {
	rendered := schemas.Scope{Kind: kinds.Split(s.key.Kind).Kind, Namespace: s.key.Namespace, Name: s.key.Name, Labels: entries(s.labels)}
	if all := entries(s.annotations); all != nil {
		rendered.SetAnnotations(all, s.named.Has)
	}
	return rendered
}

func entries(fields packed.Value) map[string]string {
	var kept map[string]string
	for key, value := range fields.Fields() {
		if kept == nil {
			kept = map[string]string{}
		}
		if len(kept) < maxScopeEntries {
			kept[key] = text.Clip(value.Text(), maxLabel)
		}
	}
	return kept
}
