package route

import (
	"iter"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/unstick-dev/unstick/schemas"
)

// readsFirst reports whether a condition goes by the first entry of a list, which is the root's.
func readsFirst(checked *ast.AST) bool {
	return slices.ContainsFunc(everyPart(checked), func(e ast.NavigableExpr) bool {
		name := e.AsCall().FunctionName()
		return name == "first" || (name == operators.Index || name == operators.OptIndex) && e.Children()[1].AsLiteral() == types.IntZero
	})
}

// asEachRoot gives an incident as if each trouble under a shared cause headed it. Otherwise
// a route on the root's rule or namespace would hear of one lost node, and not of three hundred.
func asEachRoot(incident *schemas.Incident) iter.Seq[*schemas.Incident] {
	return func(yield func(*schemas.Incident) bool) {
		roots := schemas.Roots(incident.Findings)
		for n, f := range incident.Findings {
			if f.Cause == nil || !roots[n] {
				continue
			}
			owner := f.Object
			if f.Cause = nil; f.Owner != nil {
				owner = *f.Owner
			}
			headed := *incident
			headed.Findings = slices.Concat([]schemas.Finding{f}, incident.Findings[:n], incident.Findings[n+1:])
			headed.Namespaces = toFront(incident.Namespaces, "", f.Object.Namespace)
			if headed.Workloads = toFront(incident.Workloads, owner.Namespace, owner.Name); !yield(&headed) {
				return
			}
		}
	}
}

func toFront(scopes []schemas.Scope, namespace, name string) []schemas.Scope {
	n := slices.IndexFunc(scopes, func(s schemas.Scope) bool { return s.Namespace == namespace && s.Name == name })
	if n <= 0 {
		return scopes
	}
	return slices.Concat(scopes[n:n+1], scopes[:n], scopes[n+1:])
}
