package engine

import (
	"fmt"
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// affected is an object that a rule's `affects` gives: one that suffers from a finding, or stands in its way.
type affected struct {
	object    *mirror.Object
	namespace scope
	workload  mirror.Key
}

// findAffected ends the evaluation of a watch that has a finding. While a kind is out of date, the last answer stands.
func (e *Engine) findAffected(w *watch) {
	f := w.finding
	if f == nil || len(w.rule.Affects)+len(f.affected) == 0 && !f.affectsUnasked {
		return
	}
	objects, answered := e.askAffects(w)
	if !answered {
		return
	}
	all, namespaces := make([]affected, len(objects)), map[string]scope{}
	for n, object := range objects {
		home := object.Home()
		if _, known := namespaces[home]; !known {
			namespaces[home] = e.scopes.of(mirror.Key{Kind: "Namespace", Name: home}, e.namespaceOf(object))
		}
		// Owners are read aside, or each change of a DaemonSet's status would wake every lost node. Only one that has yet to come is waited for.
		lineage := e.impacts.read().Lineage(object)
		if top := mirror.TopKey(lineage); e.store.Get(top) == nil {
			e.scope.Reader.Peek(top)
		}
		all[n] = affected{object, namespaces[home], e.scopes.ofWorkload(lineage).key}
	}
	sameScopes := func(a, b affected) bool { return a.namespace == b.namespace && a.workload == b.workload }
	if f.affectsUnasked || !slices.EqualFunc(slices.CompactFunc(slices.Clone(all), sameScopes), slices.CompactFunc(slices.Clone(f.affected), sameScopes), sameScopes) {
		e.grouping.reword(f)
	} else if f.incident != nil && !slices.Equal(all, f.affected) {
		e.impacts.unchecked.add(f.incident)
	}
	f.affected, f.affectsUnasked = all, false
}

// askAffects reports a mistake only while the rule fires, since an expression may take that for granted.
func (e *Engine) askAffects(w *watch) (objects []*mirror.Object, answered bool) {
	if w.object.Gone() {
		return nil, true
	} else if w.standing == unknown && w.failure.isError() {
		return nil, false
	}
	// Whoever sees only one namespace should still learn that a lost node has its pods.
	defer e.partly()()
	for n, expr := range w.rule.Affects {
		some, err := expr.Objects(e.scope)
		switch failed := (&failure{field: fmt.Sprintf("affects[%d]", n), err: err}); {
		case err == nil:
			objects = append(objects, some...)
		case failed.isStale():
			return nil, false
		case failed.isError() && w.standing == firing:
			failed.next = w.failure
			e.setFailure(w, failed)
		}
	}
	return objects, true
}

// partly lets the namespaces in view stand for the cluster. It is for answers that only gather and route findings, and vouch for nothing.
func (e *Engine) partly() (end func()) {
	before := e.scope.Reader.Partly
	e.scope.Reader.Partly = e.store.Sees("Pod", "") != nil
	return func() { e.scope.Reader.Partly = before }
}

// touches reports whether a finding is in a namespace, or affects something there.
func (f *finding) touches(namespace string) bool {
	return f.object.Home() == namespace || slices.ContainsFunc(f.affected, func(a affected) bool { return a.object.Home() == namespace })
}
