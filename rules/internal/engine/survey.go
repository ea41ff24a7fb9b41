package engine

import (
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

// Survey gives a scope for questions that are no rule's, and that wake nothing.
// It answers from as much as is in view, so it comes with the view.
func (e *Engine) Survey() (*lang.Scope, schemas.View) {
	scope := lang.NewScope(e.store.Reader(), lang.Cluster{Name: e.options.Cluster, Version: e.view.Version, Labels: e.view.Labels})
	scope.Reader.Partly = true
	return scope, e.view
}
