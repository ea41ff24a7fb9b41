package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Limits on one finding, in bytes and lines. Whoever can create a pod decides how long its messages are.
const (
	maxSummary       = 400
	maxEvidence      = 2000
	maxEvidenceLines = 20
	maxAdvice        = 4000
	maxLabel         = 256
	maxSuggestions   = 50
)

// description is all that a rule says about an object.
type description struct {
	report schemas.Finding
	// group is shared by siblings: findings of the same rule and top-level owner, or the same groupBy.
	group  string
	causes []candidates
	// linger is how long the finding stays in its incident once its cause has ended.
	linger              time.Duration
	namespace, workload scope
	// deadlock says how to cut a circle of causes here.
	deadlock string
}

// candidates are the objects on which a finding of one of some rules would be the cause.
type candidates struct {
	rules   []string
	objects []*mirror.Object
	// In place of objects there may be a question, and once the description is in use its search.
	question *lang.Question
	search   *search
}

func (c candidates) found() []*mirror.Object {
	if c.search != nil {
		return c.search.matches
	}
	return c.objects
}

func (c candidates) any() bool { return len(c.found()) > 0 }

// describer fills in a finding. A part that fails is left out, and never keeps the finding from being told.
type describer struct {
	*Engine
	rule    *ruleset.Rule
	object  *mirror.Object
	lineage []*mirror.Object
	// top is the top-level owner, or the object itself.
	top      mirror.Key
	failures []*failure
}

func (e *Engine) describe(rule *ruleset.Rule, object *mirror.Object, t timing, absent []mirror.Key) (description, []*failure) {
	d := describer{Engine: e, rule: rule, object: object, lineage: e.scope.Reader.Lineage(object)}
	owner, workload := mirror.TopOwner(d.lineage), e.scopes.ofWorkload(d.lineage)
	if f := e.grouping.byRule[rule.Name][object]; f != nil && rule.ClearAfter() > 0 && cutOff(d.lineage, f.family()) {
		owner, workload = f.report.Owner, f.workload
	}
	if d.top = object.Key; owner != nil {
		d.top = mirror.KeyOf(*owner)
	}
	// Causes come first: if the cost limit is reached, let it be in the evidence.
	described := description{
		group: d.group(), causes: d.causes(), linger: rule.For(),
		namespace: e.scopes.of(mirror.Key{Kind: "Namespace", Name: object.Home()}, e.namespaceOf(object)),
		workload:  workload,
	}
	described.report = d.words(t, absent)
	described.report.Object, described.report.Owner = object.Ref(), owner
	described.report.Log = d.log()
	described.deadlock = d.line("deadlock", rule.Deadlock, maxEvidence)
	return described, d.failures
}

// words gives all of a finding but its object and owner.
func (d *describer) words(t timing, absent []mirror.Key) schemas.Finding {
	rule, variant := d.rule, d.firstCase()
	report := schemas.Finding{
		Rule: rule.Name, Severity: d.severity(), Since: t.since, SinceIsBound: t.bound,
		Summary: d.line("summary", cmp.Or(variant.Summary, rule.Summary), maxSummary), Labels: d.lines("labels", rule.Labels),
		Remediations: d.suggestions(), Runbook: rule.Spec.Runbook, Terminal: d.terminal(rule), FromCluster: rule.Origin == schemas.OriginCluster,
	}
	report.Evidence, report.Advice = d.explanation(variant, t, absent)
	return report
}

func (d *describer) severity() schemas.Severity {
	if d.rule.Spec.CriticalWhen != "" {
		if critical, err := d.rule.CriticalWhen.Bool(d.scope); d.ok("criticalWhen", err) && critical {
			return schemas.SeverityCritical
		}
	}
	return d.rule.Spec.Severity
}

// ok notes each field's first error.
func (d *describer) ok(field string, err error) bool {
	if err != nil && !slices.ContainsFunc(d.failures, func(f *failure) bool { return f.field == field && f.isError() }) {
		d.failures = append(d.failures, &failure{field: field, err: err})
	}
	return err == nil
}

func (d *describer) line(field string, template *lang.Template, limit int) string {
	rendered, err := template.Render(d.scope)
	d.ok(field, err)
	return text.Clip(text.Line(rendered), limit)
}

func (d *describer) lines(field string, templates map[string]*lang.Template) map[string]string {
	if len(templates) == 0 {
		return nil
	}
	rendered := make(map[string]string, len(templates))
	for key, template := range templates {
		rendered[key] = d.line(field+"."+key, template, maxLabel)
	}
	return rendered
}

func (d *describer) group() string {
	by := []string{d.top.Kind, d.top.Namespace, d.top.Name}
	if d.rule.GroupBy != nil {
		if value, err := d.rule.GroupBy.Text(d.scope); d.ok("groupBy", err) && value != "" {
			by = []string{value}
		}
	}
	return digest(append(by, d.rule.Name, d.options.Cluster)...)
}

func (d *describer) causes() []candidates {
	var all []candidates
	for _, cause := range d.rule.Causes {
		var objects []*mirror.Object
		var err error
		switch {
		case cause.Anywhere != nil:
			if question := cause.Anywhere.Pose(d.scope); question != nil {
				all = append(all, candidates{rules: []string{cause.Rule}, question: question})
			}
			continue
		case cause.Of != nil:
			if objects, err = cause.Of.Objects(d.scope); !d.ok("causedBy", err) {
				objects = d.foundPartly(cause.Of)
			}
		default:
			objects = slices.Clone(d.lineage)
			if name := d.object.Doc.Get("spec", "nodeName").Text(); name != "" {
				if node := d.scope.Reader.Peek(mirror.Key{Kind: "Node", Name: name}); node != nil {
					objects = append(objects, node)
				}
			}
		}
		if objects = d.where("causedBy", objects, cause.Env, cause.When); len(objects) > 0 {
			all = append(all, d.candidatesFor(cause, objects)...)
		}
	}
	return all
}

// foundPartly looks for causes in the namespaces that are in view. The rule's names keep nothing of such an answer.
func (d *describer) foundPartly(causes *lang.Expr) (objects []*mirror.Object) {
	defer d.partly()()
	if d.scope.Reader.Partly {
		d.scope.Borrow(d.rule.Env, func() { objects, _ = causes.Objects(d.scope) })
	}
	return objects
}

// candidatesFor puts the built-in rules first for a cause that names none. They tell what stops
// an object, where a user's may be about anything, and have held since the object was made.
func (d *describer) candidatesFor(cause ruleset.Cause, objects []*mirror.Object) []candidates {
	if cause.Rule != "" {
		return []candidates{{rules: []string{cause.Rule}, objects: objects}}
	}
	kinds, builtin, others := set[string]{}, set[string]{}, set[string]{}
	for _, object := range objects {
		kinds.add(object.Kind)
	}
	for kind := range kinds {
		for _, rule := range d.rulesFor(kind) {
			switch {
			case rule.Shared(), !rule.MayExplain(d.rule):
			case d.namedCauses[rule.Name][d.rule.Name]:
				// What a rule says is its cause is never its symptom.
			case rule.Origin == schemas.OriginBuiltin:
				builtin.add(rule.Name)
			default:
				others.add(rule.Name)
			}
		}
	}
	return []candidates{{rules: slices.Sorted(maps.Keys(builtin)), objects: objects}, {rules: slices.Sorted(maps.Keys(others)), objects: objects}}
}

// namedCauses gives, for each rule, the rules that it names as its causes, those that they name, and so on.
func namedCauses(rules map[string]*ruleset.Rule) map[string]map[string]bool {
	all := make(map[string]map[string]bool, len(rules))
	var gather func(name string) map[string]bool
	gather = func(name string) map[string]bool {
		if rule := rules[name]; rule != nil && all[name] == nil && len(rule.Causes) > 0 {
			all[name] = map[string]bool{}
			for _, cause := range rule.Causes {
				all[name][cause.Rule] = true
				maps.Copy(all[name], gather(cause.Rule))
			}
		}
		return all[name]
	}
	for name := range rules {
		gather(name)
	}
	return all
}

// where keeps the objects for which a condition on `cause` or `target` holds.
func (d *describer) where(field string, objects []*mirror.Object, env *lang.Env, condition *lang.Expr) []*mirror.Object {
	if condition == nil {
		return objects
	}
	return slices.DeleteFunc(objects, func(object *mirror.Object) bool {
		if object.Gone() {
			return true
		}
		d.scope.Focus(env, object)
		holds, err := condition.Bool(d.scope)
		return !d.ok(field, err) || !holds
	})
}

func (d *describer) suggestions() []schemas.Suggestion {
	suggestions := []schemas.Suggestion{}
	for _, offered := range d.rule.Remedies {
		targets := []*mirror.Object{d.object}
		if offered.Target != nil {
			var err error
			targets, err = offered.Target.Objects(d.scope)
			d.ok("remediations", err)
		}
		targets = d.where("remediations", targets, offered.Env, offered.When)
		for _, target := range targets[:min(len(targets), maxSuggestions)] {
			if suggestion, applies := d.suggest(offered, target); applies {
				suggestions = append(suggestions, suggestion)
			}
		}
	}
	return suggestions
}

func (d *describer) suggest(offered ruleset.Remedy, target *mirror.Object) (schemas.Suggestion, bool) {
	request := remedy.Request{Target: target.Ref()}
	for finalizer := range target.Doc.Get("metadata", "finalizers").Items() {
		request.Finalizers = append(request.Finalizers, finalizer.Text())
	}
	d.scope.Focus(offered.Env, target)
	for key, template := range offered.With {
		value, err := template.Render(d.scope)
		if !d.ok("remediations", err) || value == "" {
			return schemas.Suggestion{}, false
		}
		if request.With == nil {
			request.With = map[string]string{}
		}
		request.With[key] = value
	}
	request.Abandons = d.loaded.Packs.Finalizer(request.With["finalizer"]).Abandons
	return remedy.Suggest(offered.Action, request)
}
