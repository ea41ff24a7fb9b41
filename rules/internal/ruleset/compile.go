package ruleset

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

// compile only reads the other drafts, so all can be compiled at once. Mistakes become problems, not its error.
func (d *draft) compile(others map[string]*draft) error {
	at := d.at.Get("spec")
	var err error
	if d.Env, err = lang.NewEnv(d.Spec.Match.Kinds, d.Spec.Params, d.lint); err != nil {
		return fmt.Errorf("%s: rule %s: %w", d.Origin, d.Name, err)
	}
	if d.indexed != nil {
		d.Env.Defer(d.indexed.Reads)
	}
	if d.Shared() {
		if err := d.Env.DeclareShared(); err != nil {
			return fmt.Errorf("%s: rule %s: %w", d.Origin, d.Name, err)
		}
	}
	own := &lang.Library{Lets: d.Spec.Let}
	d.use(own, d.libraries, d.Spec.Match.Kinds)
	d.Env.Define(own)
	for _, field := range at.Get("reads").Items() {
		d.expression(d.Env, field, lang.Declared)
	}
	d.When = d.expression(d.Env, at.Get("when"), lang.Bool)
	d.UnknownWhen = d.expression(d.Env, at.Get("unknownWhen"), lang.Bool)
	d.IgnoreWhen = d.expression(d.Env, at.Get("ignoreWhen"), lang.Bool)
	d.NormalWhen = d.expression(d.Env, at.Get("normalWhen"), lang.Bool)
	d.TerminalWhen = d.expression(d.Env, at.Get("terminalWhen"), lang.Bool)
	d.CriticalWhen = d.expression(d.Env, at.Get("criticalWhen"), lang.Bool)
	d.Since = d.expression(d.Env, at.Get("since"), lang.Time)
	d.GroupBy = d.expression(d.Env, at.Get("groupBy"), lang.Text)
	d.Summary, d.Advice = d.template(d.Env, at.Get("summary")), d.template(d.Env, at.Get("advice"))
	d.Deadlock = d.template(d.Env, at.Get("deadlock"))
	d.Labels = d.templates(d.Env, at.Get("labels"))
	for _, item := range at.Get("evidence").Items() {
		if expr := d.expression(d.Env, item, lang.Texts); expr != nil {
			d.Evidence = append(d.Evidence, expr)
		}
	}
	for _, item := range at.Get("affects").Items() {
		if expr := d.expression(d.Env, item, lang.Objects); expr != nil {
			d.Affects = append(d.Affects, expr)
		}
	}
	d.compileLogs(at.Get("logs"))
	for i, name := range d.Spec.YieldsTo {
		d.compileYield(d.named(others, at.Get("yieldsTo").Index(i), name), at.Get("yieldsTo").Index(i))
	}
	d.Cases, d.Notes = d.cases(d.Env, at.Get("cases")), d.notes(d.Env, at.Get("notes"))
	for i, entry := range d.Spec.CausedBy {
		d.compileCause(entry, at.Get("causedBy").Index(i), others)
	}
	for i, entry := range d.Spec.Remediations {
		d.compileRemedy(entry, at.Get("remediations").Index(i))
	}
	if d.Shared() {
		d.compileShares(at, others)
	}
	d.reportLets(d.Env, own)
	d.reportMisfits(d.Env, own, d.libraries)
	if d.indexed != nil {
		d.annotations, d.Fields = d.indexed.Annotations, d.indexed.Fields
	} else {
		d.annotations, d.Fields = append(d.annotations, d.libraries.annotationsOf(d.Env)...), d.Env.Fields()
	}
	d.checkPlainFields(at)
	if d.lint == nil && len(d.problems) == 0 && d.Origin != schemas.OriginBuiltin {
		if issue := d.Env.Undeclared(d.declared(), d.When, d.UnknownWhen, d.IgnoreWhen, d.Since, d.Key); issue != nil {
			d.Undeclared = fmt.Errorf("%s; %s", issue.Message, issue.Hint)
		}
		d.Doubts, err = d.doubts(others, nil)
	}
	return err
}

// doubts compiles the rule a second time, to find what is valid but cannot work.
func (d *draft) doubts(others map[string]*draft, definitions lang.Definitions) (yamlfile.Problems, error) {
	watched := sets.New(d.Kinds()...)
	for _, other := range others {
		if other.running() {
			watched.Insert(slices.DeleteFunc(slices.Clone(other.Spec.Match.Kinds), kinds.IsPattern)...)
		}
	}
	again := &draft{
		Rule: &Rule{Name: d.Name, Origin: d.Origin, Spec: d.Spec}, manifest: manifest{at: d.at}, libraries: d.libraries,
		lint: &lang.Lint{Watched: sets.List(watched), Definitions: definitions, Declared: d.declared()},
	}
	err := again.compile(others)
	return again.problems, err
}

// declared gives the fields that the rule lists under reads. A mistake in one has been reported.
func (d *draft) declared() []schemas.Field {
	if len(d.Spec.Reads) == 0 {
		return nil
	}
	env, err := lang.NewEnv(d.Spec.Match.Kinds, d.Spec.Params, nil)
	if err != nil {
		return nil
	}
	for _, field := range d.Spec.Reads {
		env.Compile(field, lang.Declared)
	}
	return env.Fields()
}

// Lint gives the doubts about the rules in files, with their custom kinds checked against some definitions.
func (s *Set) Lint(definitions lang.Definitions) (problems yamlfile.Problems, err error) {
	for _, d := range s.drafts {
		if d.Origin == schemas.OriginBuiltin {
			continue
		}
		// A mistake that only a definition shows can hide a doubt in the same expression.
		doubts, err := d.doubts(s.drafts, definitions)
		if err != nil {
			return nil, err
		}
		problems = slices.Concat(problems, d.Doubts, doubts)
	}
	for _, p := range s.Packs {
		if !p.builtin {
			problems = append(problems, p.doubts(definitions)...)
		}
	}
	return problems.Sorted(), nil
}

func (d *draft) checkPlainFields(at yamlfile.Value) {
	if address, err := url.Parse(d.Spec.Runbook); d.Spec.Runbook != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		d.report(at.Get("runbook"), "the runbook is not a web address", "write it like https://wiki.example/page")
	}
	if summary := at.Get("summary"); summary.Scalar() && strings.TrimSpace(d.Spec.Summary) == "" {
		d.report(summary, "the summary is empty", "say in one line what is stuck")
	}
	for _, pattern := range slices.Concat(at.Get("match", "namespaces").Items(), at.Get("match", "excludeNamespaces").Items()) {
		if _, err := path.Match(pattern.Text(), ""); err != nil {
			d.report(pattern, "this is not a namespace or a pattern", "write it like shop or team-*")
		}
	}
}

// named finds a rule that this one refers to, or reports it.
func (d *draft) named(others map[string]*draft, at yamlfile.Value, name string) *draft {
	if others[name] == nil && at.Scalar() {
		hint := cmp.Or(text.Hint(name, slices.Collect(maps.Keys(others))), "`unstick rules list` shows the names")
		d.report(at, fmt.Sprintf("%s: there is no rule %q", at.Path(), name), hint)
	}
	if other := others[name]; other != nil && other.Shared() && d.Origin != schemas.OriginBuiltin {
		d.report(at, name+" is a shared cause, and has no findings on objects", "name a rule that it gathers")
	}
	return others[name]
}

func (d *draft) compileYield(other *draft, at yamlfile.Value) {
	if other == nil {
		return
	}
	if disjoint(d.Spec.Match.Kinds, other.Spec.Match.Kinds) && d.Origin != schemas.OriginBuiltin {
		d.report(at, other.Name+" matches other kinds, so it never holds for the same object", "use causedBy for a finding on another object")
	}
	if other.running() {
		d.YieldsTo = append(d.YieldsTo, other.Rule)
	}
}

// disjoint is false where either list is empty, and so not known.
func disjoint(a, b []string) bool {
	return len(a) > 0 && len(b) > 0 && !slices.ContainsFunc(slices.Concat(a, b), kinds.IsPattern) && !sets.New(a...).HasAny(b...)
}

func (d *draft) compileCause(entry schemas.CausedBy, at yamlfile.Value, others map[string]*draft) {
	cause := Cause{Rule: entry.Rule, Of: d.expression(d.Env, at.Get("of"), lang.Objects)}
	if entry.Anywhere && entry.Of != "" {
		d.report(at.Get("anywhere"), "`anywhere` and `of` both say where to look", "keep one of them")
	}
	var causeKinds []string
	runs := entry.Rule == ""
	switch {
	case entry.Rule != "":
		if other := d.named(others, at.Get("rule"), entry.Rule); other != nil {
			causeKinds, runs = other.Spec.Match.Kinds, other.running()
		}
	case entry.Of == "":
		d.report(at, at.Path()+" says neither whose finding to look for nor on which objects", "add `rule`, or `of` without `anywhere`")
	}
	if cause.Of != nil && disjoint(cause.Of.Kinds, causeKinds) && d.Origin != schemas.OriginBuiltin {
		d.report(at.Get("of"), fmt.Sprintf("this gives a %s, which %s never matches", strings.Join(cause.Of.Kinds, " or "), entry.Rule), "give a "+strings.Join(causeKinds, " or "))
	}
	if cause.Env = d.Env.With("cause", causeKinds); entry.Rule == "" {
		cause.Env = d.Env.WithObjectOf("cause", cause.Of)
	}
	if cause.When = d.expression(cause.Env, at.Get("when"), lang.Bool); entry.Anywhere {
		cause.Anywhere = lang.NewQuery(cause.Env, cause.When)
	}
	if runs {
		d.Causes = append(d.Causes, cause)
	}
}

func (d *draft) compileRemedy(entry schemas.Remediation, at yamlfile.Value) {
	compiled := Remedy{Action: entry.Action, Target: d.expression(d.Env, at.Get("target"), lang.Objects)}
	targetKinds := d.Spec.Match.Kinds
	if compiled.Env = d.Env.With("target", targetKinds); entry.Target != "" {
		compiled.Env = d.Env.WithObjectOf("target", compiled.Target)
		if targetKinds = nil; compiled.Target != nil {
			targetKinds = compiled.Target.Kinds
		}
	}
	d.checkAction(entry, at, targetKinds)
	compiled.When = d.expression(compiled.Env, at.Get("when"), lang.Bool)
	compiled.With = d.templates(compiled.Env, at.Get("with"))
	d.Remedies = append(d.Remedies, compiled)
}

func (d *draft) checkAction(entry schemas.Remediation, at yamlfile.Value, targetKinds []string) {
	action, known := remedy.Find(entry.Action)
	if !known {
		if at.Get("action").Scalar() {
			d.report(at.Get("action"), fmt.Sprintf("there is no action %q", entry.Action), text.Hint(entry.Action, remedy.Names()))
		}
		return
	}
	if len(targetKinds) > 0 && !slices.ContainsFunc(targetKinds, kinds.IsPattern) && !slices.ContainsFunc(targetKinds, action.AppliesTo) {
		d.report(at.Get("action"), fmt.Sprintf("%s cannot be done to a %s", entry.Action, strings.Join(targetKinds, " or ")),
			"add a target that gives a "+strings.Join(action.Kinds, " or "))
	}
	for _, key := range action.Needs {
		if entry.With[key] == "" {
			d.report(at.Get("action"), fmt.Sprintf("%s needs to know which %s", entry.Action, key), "add with: {"+key+": NAME}")
		}
	}
	for key, value := range at.Get("with").Fields() {
		if !slices.Contains(action.Needs, key) {
			d.problems = append(d.problems, value.KeyProblem(fmt.Sprintf("%s takes no %q", entry.Action, key), cmp.Or(text.Hint(key, action.Needs), "remove it")))
		}
	}
}
