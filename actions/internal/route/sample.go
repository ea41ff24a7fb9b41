package route

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/unstick-dev/unstick/schemas"
)

// mayBeCut reports whether an event may have left something out of the incident's list of this name.
// It has room for as many namespaces, and as many workloads, as findings.
func mayBeCut(incident *schemas.Incident, list string) bool {
	listed, omitted := len(incident.Findings), 0
	switch list {
	case "namespaces":
		listed, omitted = len(incident.Namespaces), incident.NamespacesOmitted
	case "workloads":
		listed, omitted = len(incident.Workloads), incident.WorkloadsOmitted
	case "impact.workloads":
		return incident.Impact.Down+incident.Impact.Short > len(incident.Impact.Workloads)
	case "record.namespaces":
		return incident.Record != nil && len(incident.Record.Namespaces) >= schemas.MaxRecordedScopes
	case "record.workloads":
		return incident.Record != nil && len(incident.Record.Workloads) >= schemas.MaxRecordedScopes
	}
	return omitted > 0 || incident.Total > len(incident.Findings) && listed >= len(incident.Findings)
}

// withoutAffected leaves out the namespaces and workloads that have no finding. It gives the incident itself if there are none.
func withoutAffected(incident *schemas.Incident) *schemas.Incident {
	affected := func(scope schemas.Scope) bool { return scope.Affected }
	own := *incident
	// They come last, so whatever was omitted after one of them is like it.
	if n := slices.IndexFunc(own.Namespaces, affected); n >= 0 {
		own.Namespaces, own.NamespacesOmitted, incident = own.Namespaces[:n], 0, &own
	}
	if n := slices.IndexFunc(own.Workloads, affected); n >= 0 {
		own.Workloads, own.WorkloadsOmitted, incident = own.Workloads[:n], 0, &own
	}
	return incident
}

// withStandIns adds a finding for each rule and namespace that those left out of the sample may have.
// A stand-in has a rule, a severity, a kind and a namespace, and a cause if its rule is seen to have one.
// It gives nil if there is nothing to add.
func withStandIns(incident *schemas.Incident) *schemas.Incident {
	if !mayBeCut(incident, "findings") {
		return nil
	}
	type pair struct{ rule, namespace string }
	seen, unsampled, causes := map[pair]bool{}, incident.Unsampled(), map[string]*schemas.Cause{}
	var models []schemas.Finding
	roots := schemas.Roots(incident.Findings)
	for n, f := range incident.Findings {
		if !roots[n] {
			causes[f.Rule] = f.Cause
		}
		if f.Object.Namespace != "" && !slices.ContainsFunc(models, func(model schemas.Finding) bool { return model.Rule == f.Rule }) {
			models = append(models, f)
		}
		seen[pair{f.Rule, f.Object.Namespace}] = true
	}
	var standIns []schemas.Finding
	for _, model := range models {
		for _, namespace := range incident.Namespaces {
			if unsampled[model.Rule] > 0 && !namespace.Affected && !seen[pair{model.Rule, namespace.Name}] {
				object := schemas.ObjectRef{APIVersion: model.Object.APIVersion, Kind: model.Object.Kind, Namespace: namespace.Name}
				standIns = append(standIns, schemas.Finding{Rule: model.Rule, Severity: model.Severity, Object: object, Cause: causes[model.Rule]})
			}
		}
	}
	if standIns == nil {
		return nil
	}
	completed := *incident
	completed.Findings = slices.Concat(incident.Findings, standIns)
	return &completed
}

// neededWhole names the lists in which an entry that was left out could make a true condition false.
func neededWhole(checked *ast.AST) (lists []string) {
	for _, e := range everyPart(checked) {
		of, list := selection(e)
		user, nested := e.Parent()
		if !slices.Contains([]string{"findings", "namespaces", "workloads"}, list) || of.Type().Kind() == types.MapKind || !nested {
			continue
		}
		switch {
		case user.AsCall().FunctionName() == operators.Index && user.Children()[1].AsLiteral() == types.IntZero:
			// The root's is always there.
		case quantifier(user) == types.False && affirmed(user):
			// One that was seen is enough for exists.
		case of.Type().TypeName() == "schemas.Record":
			lists = append(lists, "record."+list)
		case of.Type().TypeName() == "schemas.Impact":
			lists = append(lists, "impact."+list)
		case list == "findings" && quantifier(user) != nil && standInsServe(user):
			lists = append(lists, "namespaces")
		default:
			lists = append(lists, list)
		}
	}
	return lists
}

// quantifier gives what the macros all and exists are of an empty list, or nil for another expression.
func quantifier(e ast.NavigableExpr) any {
	if e.Kind() == ast.ComprehensionKind {
		if empty, ok := e.AsComprehension().AccuInit().AsLiteral().(types.Bool); ok {
			return empty
		}
	}
	return nil
}

// affirmed reports whether the whole condition can only gain from an expression being true.
func affirmed(e ast.NavigableExpr) bool {
	for parent, nested := e.Parent(); nested; parent, nested = parent.Parent() {
		if name := parent.AsCall().FunctionName(); name != operators.LogicalAnd && name != operators.LogicalOr && quantifier(parent) == nil {
			return false
		}
	}
	return true
}

// standInsServe reports whether a loop over findings reads only what stand-ins have.
func standInsServe(loop ast.NavigableExpr) bool {
	fieldOf := func(e ast.NavigableExpr) (ast.NavigableExpr, string) {
		parent, _ := e.Parent()
		_, field := selection(parent)
		return parent, field
	}
	for _, use := range ast.MatchDescendants(loop, ast.KindMatcher(ast.IdentKind)) {
		if use.AsIdent() != loop.AsComprehension().IterVar() {
			continue
		}
		selected, path := fieldOf(use)
		if path == "object" {
			_, inner := fieldOf(selected)
			path += "." + inner
		}
		if !slices.Contains([]string{"rule", "severity", "object.kind", "object.namespace"}, path) {
			return false
		}
	}
	return true
}

// mayHold is holds for a route: it is also true for what the sample may have left out, and for a part of the incident.
func (c condition) mayHold(incident *schemas.Incident) (bool, error) {
	holds, err := c.holds(incident)
	if holds {
		return true, nil
	}
	if completed := withStandIns(incident); completed != nil {
		if may, _ := c.holds(completed); may {
			return true, nil
		}
		incident = completed
	}
	for part := range c.vocabulary.parts(incident) {
		if may, _ := c.holds(part); may {
			return true, nil
		}
	}
	return false, err
}

// surelyHolds is holds for a silence: it is false if it fails, or if what was left out could make it so.
// Nor is it true only for a victim's sake, or a silence on one namespace or team would hide each lost node that has a pod of it.
func (c condition) surelyHolds(incident, completed *schemas.Incident) bool {
	holds, _ := c.holds(incident)
	if own := withoutAffected(incident); holds && own != incident {
		holds, _ = c.holds(own)
	}
	for n, team := range incident.Teams {
		unexplained := func(f schemas.Finding) bool { return f.Cause == nil && f.Team == team }
		if holds && len(incident.Teams) > 1 && (n == 0 || slices.ContainsFunc(incident.Findings, unexplained)) {
			own := *incident
			own.Teams = []string{team}
			holds, _ = c.holds(&own)
		}
	}
	if holds && completed != nil {
		holds, _ = c.holds(completed)
	}
	return holds && !slices.ContainsFunc(c.neededWhole, func(list string) bool { return mayBeCut(incident, list) })
}
