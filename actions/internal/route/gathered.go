package route

import (
	"cmp"
	"iter"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"github.com/unstick-dev/unstick/schemas"
)

// vocabulary is what a condition spells out.
type vocabulary struct {
	strings                    []string
	shared, affected, findings bool
}

func vocabularyOf(checked *ast.AST) (v vocabulary) {
	for _, e := range everyPart(checked) {
		if literal, is := e.AsLiteral().(types.String); is {
			v.strings = append(v.strings, string(literal))
		}
		v.shared, v.affected = v.shared || isField(e, "shared"), v.affected || isField(e, "affected")
		v.findings = v.findings || isField(e, "findings")
	}
	return v
}

// names reports whether a condition has something to say about a shared cause itself.
func (v vocabulary) names(f schemas.Finding) bool {
	return f.Shared && (v.shared || slices.Contains(v.strings, f.Rule) || slices.Contains(v.strings, f.Object.Kind))
}

// parts gives what an incident would be without its victims, and if each shared cause and each trouble under one stood alone.
// Otherwise a route would hear of a trouble only while that touched nobody else. What the condition names is left as it is.
func (v vocabulary) parts(incident *schemas.Incident) iter.Seq[*schemas.Incident] {
	return func(yield func(*schemas.Incident) bool) {
		if own := withoutAffected(incident); own != incident && !v.affected && !yield(own) {
			return
		}
		if !slices.ContainsFunc(incident.Findings, func(f schemas.Finding) bool { return f.Shared }) {
			return
		}
		t := treeOf(incident)
		named := slices.ContainsFunc(incident.Findings, v.names)
		for _, f := range incident.Findings[1:] {
			if gathered := f.Cause == nil || t.shared[*f.Cause]; !f.Shared && (named || !gathered) {
				continue
			}
			part := t.alone(f)
			// An incident does not say which trouble a victim suffers from, so each is also tried with them all.
			wide := *part
			wide.Namespaces, wide.Workloads = incident.Namespaces, incident.Workloads
			if !yield(part) || v.findings && !yield(&wide) {
				return
			}
		}
	}
}

// tree is an incident with its findings by their cause, and its scopes by their name.
type tree struct {
	*schemas.Incident
	symptoms map[schemas.Cause][]schemas.Finding
	shared   map[schemas.Cause]bool
	scopes   map[[2]string]schemas.Scope
}

func nameOf(f schemas.Finding) schemas.Cause { return schemas.Cause{Rule: f.Rule, Object: f.Object} }

func treeOf(incident *schemas.Incident) tree {
	t := tree{incident, map[schemas.Cause][]schemas.Finding{}, map[schemas.Cause]bool{}, map[[2]string]schemas.Scope{}}
	for _, f := range incident.Findings {
		// A cause comes before its symptoms, so there is no circle.
		if f.Cause != nil {
			if _, seen := t.shared[*f.Cause]; seen {
				t.symptoms[*f.Cause] = append(t.symptoms[*f.Cause], f)
			}
		}
		t.shared[nameOf(f)] = f.Shared
	}
	for _, scope := range slices.Backward(slices.Concat(incident.Namespaces, incident.Workloads)) {
		t.scopes[[2]string{scope.Namespace, scope.Name}] = scope
	}
	return t
}

// alone gives the incident with only one finding and its symptoms, and their namespaces and workloads.
func (t tree) alone(root schemas.Finding) *schemas.Incident {
	part := *t.Incident
	root.Cause = nil
	part.Findings, part.Namespaces, part.Workloads = []schemas.Finding{root}, nil, nil
	listed := map[[2]string]bool{}
	list := func(scopes *[]schemas.Scope, namespace, name string) {
		key := [2]string{namespace, name}
		if scope, known := t.scopes[key]; known && !listed[key] {
			*scopes, listed[key] = append(*scopes, scope), true
		} else if namespace == "" && name != "" && !listed[key] {
			*scopes, listed[key] = append(*scopes, schemas.Scope{Kind: "Namespace", Name: name}), true
		}
	}
	for n := 0; n < min(len(part.Findings), len(t.Findings)); n++ {
		f := part.Findings[n]
		part.Findings = append(part.Findings, t.symptoms[nameOf(f)]...)
		if f.Object.Kind == "Namespace" {
			list(&part.Namespaces, "", f.Object.Name)
		} else if f.Object.Namespace != "" {
			list(&part.Namespaces, "", f.Object.Namespace)
			list(&part.Workloads, f.Object.Namespace, cmp.Or(f.Owner, &f.Object).Name)
		}
	}
	return &part
}
