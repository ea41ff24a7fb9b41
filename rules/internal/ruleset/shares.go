package ruleset

import (
	"slices"
	"strings"
	"unicode"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/schemas"
)

// notShared are the fields that a shared cause takes from the findings below it, or leaves to them.
var notShared = []string{
	"since", "sinceIsProgress", "for", "clearAfter", "ignoreWhen", "normalWhen", "terminalWhen", "yieldsTo", "causedBy", "groupBy", "remediations", "deadlock", "affects",
}

// ownKinds are taken in unstick's API group.
var ownKinds = []string{"Cluster", ruleKind}

// Shared reports whether the rule is that of a shared cause.
func (r *Rule) Shared() bool { return r.Spec.Shares != nil }

// Gathers reports whether another rule's findings may come under this one's shared cause.
// A resource never hides the findings of a file or a built-in rule.
func (r *Rule) Gathers(member *Rule) bool {
	return r.Shared() && slices.Contains(r.Spec.Shares.Rules, member.Name) && (r.Origin != schemas.OriginCluster || member.Origin == schemas.OriginCluster)
}

func (d *draft) compileShares(spec yamlfile.Value, others map[string]*draft) {
	at, shares := spec.Get("shares"), d.Spec.Shares
	d.Key = d.expression(d.Env, at.Get("key"), lang.Text)
	for key, value := range spec.Fields() {
		if slices.Contains(notShared, key) {
			d.problems = append(d.problems, value.KeyProblem("a shared cause has no "+key+" of its own", "set it in the rules that it gathers"))
		}
	}
	if _, taken := d.Spec.Let["shared"]; taken {
		d.report(spec.Get("let", "shared"), "shared has a meaning of its own here, and is also a name under let", "rename that one")
	}
	notInKind := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if kind := shares.Kind; at.Get("kind").Exists() && (kind == "" || strings.ContainsFunc(kind, notInKind) || slices.Contains(ownKinds, kind)) {
		d.report(at.Get("kind"), "this cannot be the kind of a shared cause", "say in one word what the key names, such as Rack")
	}
	if shares.Rules != nil && len(shares.Rules) == 0 {
		d.report(at.Get("rules"), "spec.shares.rules is empty", "name a rule, like [node-not-ready]")
	}
	for i, name := range shares.Rules {
		switch place := at.Get("rules").Index(i); {
		case d.named(others, place, name) == nil, d.Origin == schemas.OriginBuiltin:
		case !d.Gathers(others[name].Rule):
			d.report(place, "a resource cannot gather the findings of "+name+", which is not a resource", "put this rule in a file")
		case disjoint(d.Spec.Match.Kinds, others[name].Spec.Match.Kinds):
			d.report(place, name+" matches other kinds, so its findings get no key", "add its kinds to match.kinds")
		}
	}
}
