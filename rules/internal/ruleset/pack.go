package ruleset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/projection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/convention"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

// Packs are in order of precedence: users' own come first.
type Packs []*pack

type pack struct {
	manifest
	name    string
	spec    schemas.RulePackSpec
	builtin bool
	written string
	// indexed is set for a built-in pack as it was shipped.
	indexed *indexEntry
	// compiled is put off for a built-in pack, as most clusters have few of the operators.
	compiled func() compiledPack
}

type compiledPack struct {
	// guides has an entry for each of the pack's resources, which is nil if it has mistakes.
	guides   []*lang.Guide
	fields   []schemas.Field
	problems yamlfile.Problems
}

func decodePack(document yamlfile.Value, builtin bool) *pack {
	m, name, spec := decodeManifest[schemas.RulePackSpec](document, "my-operator")
	p := &pack{manifest: m, name: name, spec: spec, builtin: builtin, written: document.Written()}
	for i, at := range document.Get("spec", "resources").Items()[:len(spec.Resources)] {
		entry := &p.spec.Resources[i]
		if entry.Kinds = p.checkKinds(at.Get("kinds")); entry.Controllers == nil {
			entry.Controllers = spec.Controllers
		}
		if i := slices.IndexFunc(entry.Kinds, func(kind string) bool { return !strings.Contains(kind, ".") }); i >= 0 {
			p.report(at.Get("kinds"), "a pack is for custom kinds, and "+entry.Kinds[i]+" has no group", "write it like Certificate.cert-manager.io, or write a rule")
		}
		for _, state := range at.Get("states").Items() {
			if is := state.Get("is"); is.Exists() && !slices.Contains(convention.States, convention.State(is.Text())) {
				p.report(is, fmt.Sprintf("%q is no state", is.Text()), fmt.Sprint("use one of ", convention.States))
			}
		}
		for _, reference := range at.Get("waitsFor").Items() {
			if _, issue := lang.CheckKind(reference.Get("kind").Text()); issue != nil && reference.Get("kind").Exists() {
				p.report(reference.Get("kind"), issue.Message, issue.Hint)
			}
		}
	}
	p.compiled = sync.OnceValue(func() compiledPack { return p.compile(nil) })
	return p
}

func (p *pack) compile(lint *lang.Lint) (c compiledPack) {
	for i, entry := range p.spec.Resources {
		m := manifest{at: p.at.Get("spec", "resources").Index(i)}
		guide := m.guide(entry, lint, p.indexed != nil && lint == nil)
		if c.problems = append(c.problems, m.problems...); len(m.problems) > 0 {
			guide = nil
		} else {
			c.fields = append(c.fields, guide.Env.Fields()...)
		}
		c.guides = append(c.guides, guide)
	}
	return c
}

func (m *manifest) guide(entry schemas.PackResource, lint *lang.Lint, deferred bool) *lang.Guide {
	env, err := lang.NewEnv(entry.Kinds, nil, lint)
	if err != nil {
		m.report(m.at, err.Error(), "")
		return nil
	}
	if deferred {
		env.Defer(nil)
	}
	env.Define(&lang.Library{Lets: entry.Let})
	guide := &lang.Guide{
		PackResource: entry, Env: env, States: m.cases(env, m.at.Get("states")), Notes: m.notes(env, m.at.Get("notes")),
		Secret: m.expression(env, m.at.Get("writesSecret"), lang.Text), Advice: m.template(env, m.at.Get("advice")),
	}
	for _, reference := range m.at.Get("waitsFor").Items() {
		guide.WaitsFor = append(guide.WaitsFor, m.expression(env, reference.Get("of"), lang.References))
	}
	for let, issues := range env.LetIssues() {
		m.reportIssues(m.at.Get("let", let.Name), issues)
	}
	return guide
}

// doubts matter more than a rule's, since an expression that fails is passed over in silence.
func (p *pack) doubts(definitions lang.Definitions) yamlfile.Problems {
	watched := []string{"*"}
	for _, entry := range p.spec.Resources {
		watched = append(watched, entry.Kinds...)
	}
	return p.compile(&lang.Lint{Watched: watched, Definitions: definitions}).problems
}

// concerns reports whether a pack has an entry for a kind, or may read its objects from another's.
func (p *pack) concerns(kind string) bool {
	return strings.Contains(p.written, `"`+kind+`"`) ||
		slices.ContainsFunc(p.spec.Resources, func(entry schemas.PackResource) bool { return text.FitsAny(entry.Kinds, kind) })
}

// withPacks puts users' packs first, in the place of any of the same name, and leaves out those that are disabled.
func withPacks(shipped Packs, documents []yamlfile.Value, options Options) (all Packs, problems yamlfile.Problems) {
	find := func(name string) int { return slices.IndexFunc(all, func(p *pack) bool { return p.name == name }) }
	for _, document := range documents {
		p := decodePack(document, false)
		if first := find(p.name); first >= 0 {
			p.reportTaken("pack", all[first].at)
		}
		if all, problems = append(all, p), append(problems, p.problems...); len(p.problems) == 0 {
			problems = append(problems, p.compiled().problems...)
		}
	}
	for _, p := range shipped {
		if find(p.name) < 0 {
			all = append(all, p)
		}
	}
	for i, name := range options.DisabledPacks {
		if !slices.ContainsFunc(all, func(p *pack) bool { return text.Fits(name, p.name) }) {
			hint := cmp.Or(text.Hint(name, all.names()), "the packs are "+strings.Join(all.names(), ", "))
			problems = append(problems, options.DisabledPacksAt.Index(i).Problem(fmt.Sprintf("there is no pack %q", name), hint))
		}
	}
	return slices.DeleteFunc(all, func(p *pack) bool { return text.FitsAny(options.DisabledPacks, p.name) }), problems
}

func (all Packs) names() (names []string) {
	for _, p := range all {
		names = append(names, p.name)
	}
	return names
}

// entry gives the first that names a kind, or else the first that fits it. Users' patterns beat the built-in names.
func (all Packs) entry(kind string) (guide func() *lang.Guide, entry *schemas.PackResource) {
	if !kinds.Custom(kind) {
		return nil, nil
	}
	for _, p := range all {
		for i := range p.spec.Resources {
			candidate := &p.spec.Resources[i]
			if exact := slices.Contains(candidate.Kinds, kind); exact || entry == nil && text.FitsAny(candidate.Kinds, kind) {
				if guide, entry = func() *lang.Guide { return p.compiled().guides[i] }, candidate; exact {
					return guide, entry
				}
			}
		}
		if entry != nil && !p.builtin {
			break
		}
	}
	return guide, entry
}

// Guide gives a kind's entry, compiled, or nil.
func (all Packs) Guide(kind string) *lang.Guide {
	if guide, entry := all.entry(kind); entry != nil {
		return guide()
	}
	return nil
}

// Finalizer says what the first pack that knows a finalizer says of it.
func (all Packs) Finalizer(name string) schemas.PackFinalizer {
	for _, p := range all {
		for _, entry := range p.spec.Finalizers {
			if text.FitsAny(entry.Names, name) {
				if entry.Controllers == nil {
					entry.Controllers = p.spec.Controllers
				}
				return entry
			}
		}
	}
	return schemas.PackFinalizer{}
}

func (p *pack) fields() []schemas.Field {
	if p.indexed != nil {
		return p.indexed.Fields
	}
	return p.compiled().fields
}

// fields gives what the packs read of a kind.
func (all Packs) fields(kind string) (fields []schemas.Field) {
	for _, p := range all {
		if p.concerns(kind) {
			fields = append(fields, projection.Of(kind, p.fields())...)
		}
	}
	return fields
}

// List describes the packs.
func (all Packs) List() []schemas.PackInfo {
	list := make([]schemas.PackInfo, len(all))
	for i, p := range all {
		list[i] = schemas.PackInfo{Name: p.name, Description: p.spec.Description, Origin: p.at.File(), Kinds: []string{}}
		if p.builtin {
			list[i].Origin = schemas.OriginBuiltin
		}
		for _, entry := range p.spec.Resources {
			list[i].Kinds = append(list[i].Kinds, entry.Kinds...)
		}
	}
	return list
}
