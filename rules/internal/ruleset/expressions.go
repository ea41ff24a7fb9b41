package ruleset

import (
	"regexp"
	"strings"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
)

// expression gives nil for one that is absent or wrong.
func (m *manifest) expression(env *lang.Env, at yamlfile.Value, want lang.Want) *lang.Expr {
	if !at.Scalar() {
		return nil
	}
	expr, issues := env.Compile(at.Text(), want)
	m.reportIssues(at, issues)
	return expr
}

func (m *manifest) template(env *lang.Env, at yamlfile.Value) *lang.Template {
	template, issues := env.Template(at.Text())
	m.reportIssues(at, issues)
	return template
}

func (m *manifest) templates(env *lang.Env, at yamlfile.Value) map[string]*lang.Template {
	templates := map[string]*lang.Template{}
	for key, value := range at.Fields() {
		templates[key] = m.template(env, value)
	}
	return templates
}

func (m *manifest) cases(env *lang.Env, list yamlfile.Value) (compiled []lang.Remark) {
	cases := list.Items()
	for i, at := range cases {
		if compiled = append(compiled, m.remark(env, at)); !at.Get("when").Exists() && i < len(cases)-1 {
			m.report(at, at.Path()+" has no `when`, so the cases after it are never reached", "give it one, or put it last")
		}
	}
	return compiled
}

func (m *manifest) notes(env *lang.Env, list yamlfile.Value) (compiled []lang.Remark) {
	for _, at := range list.Items() {
		if compiled = append(compiled, m.remark(env, at)); !at.Get("evidence").Exists() && !at.Get("advice").Exists() {
			m.report(at, at.Path()+" says nothing", "add evidence or advice")
		}
	}
	return compiled
}

// looksLikeCEL matches the start of a path, a call, a sum or a quoted string, and not that of a sentence.
var looksLikeCEL = regexp.MustCompile(`^("|[a-z_]\w*(\.[a-zA-Z?]|[(\[]| [+?] |$))`)

func (m *manifest) remark(env *lang.Env, at yamlfile.Value) lang.Remark {
	remark := lang.Remark{
		Field: strings.TrimPrefix(at.Path(), "spec."), When: m.expression(env, at.Get("when"), lang.Bool), Since: m.expression(env, at.Get("since"), lang.Time),
	}
	if each := at.Get("each"); each.Exists() {
		remark.Each = m.expression(env, each, lang.Entries)
		env = env.WithItemOf(remark.Each)
	}
	optional := func(key string) *lang.Template {
		if strings.TrimSpace(at.Get(key).Text()) == "" {
			return nil
		}
		return m.template(env, at.Get(key))
	}
	remark.Summary, remark.Evidence, remark.Advice = optional("summary"), optional("evidence"), optional("advice")
	// The rule's own evidence is expressions, so one is easily written here too.
	if evidence := strings.TrimSpace(at.Get("evidence").Text()); !strings.Contains(evidence, "{{") && looksLikeCEL.MatchString(evidence) && env.Compiles(evidence) {
		m.report(at.Get("evidence"), at.Get("evidence").Path()+" is text, and would be shown as it is written", "put the expression in {{ }}")
	}
	return remark
}
