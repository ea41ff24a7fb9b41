package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/projection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/engine"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// Check judges one snapshot of a cluster: add its objects, then ask for the report.
type Check struct {
	set       *Set
	namespace string
	dump      bool
	engine    *engine.Engine
	packer    packed.Packer
	// combined is nil until it is asked for, and again after a Rule object has come.
	combined *ruleset.Combined
	// custom objects wait to be projected until every Rule object has come.
	custom []customObject
}

type customObject struct {
	kind string
	data []byte
}

// CheckOptions describe a snapshot.
type CheckOptions struct {
	Cluster string
	// Dump says that the objects come from files, which may have left some out.
	Dump bool
	// Namespace limits the report to its findings and their causes.
	Namespace string
}

// Check starts a check.
func (s *Set) Check(options CheckOptions) *Check {
	return &Check{set: s, namespace: options.Namespace, dump: options.Dump, engine: engine.New(s.compiled, engine.Options{Cluster: options.Cluster, Snapshot: true, Dump: options.Dump})}
}

// Add takes an object's JSON, and does not keep the bytes.
func (c *Check) Add(object []byte) error {
	doc, err := c.packer.Pack(object)
	if err != nil {
		return err
	}
	key, err := mirror.KeyIn(doc)
	switch {
	case err != nil:
		return err
	case projection.Applies(key.Kind):
		c.custom = append(c.custom, customObject{strings.Clone(key.Kind), slices.Clone(object)})
		return nil
	case key.Kind == schemas.RuleKind:
		c.combined = nil
	}
	return c.engine.Put(doc)
}

// project lets the rules see no more of a dump's custom resources than they would of a cluster's.
func (c *Check) project() error {
	project := c.rules().Projector()
	for _, object := range c.custom {
		var doc packed.Value
		data, err := project(object.kind, object.data)
		if err == nil {
			doc, err = c.packer.Pack(data)
		}
		if err = errors.Join(err, c.engine.Put(doc)); err != nil {
			return err
		}
	}
	c.custom = nil
	return nil
}

// Needs says what a collector must publish for the rules, the Rule objects that were added among them.
func (c *Check) Needs() schemas.Needs { return c.rules().Needs() }

func (c *Check) rules() *ruleset.Combined {
	if c.combined == nil {
		if c.combined = new(c.set.compiled.Combiner().Combine(c.engine.Resources(), nil)); len(c.combined.Statuses) > 0 {
			c.engine.SetRules(c.combined.Set)
		}
	}
	return c.combined
}

// Report says what is stuck at a moment. It fails if no rule had anything to look at, which is not the same as nothing being stuck.
func (c *Check) Report(view schemas.View, at time.Time) (schemas.Report, error) {
	refused := c.rules().Warnings()
	if err := c.project(); err != nil {
		return schemas.Report{}, err
	}
	view = c.rules().WithOptional(view)
	c.engine.SetView(view)
	c.engine.Advance(at)
	report := schemas.Report{
		At: at.UTC(), Objects: c.engine.Objects(), Incidents: c.engine.Incidents(), Pending: c.engine.Pending(c.namespace),
		Warnings: append([]string{}, slices.Concat(c.engine.Failures(), c.engine.BlindSpots(), refused, c.rules().Doubts(), unread(view))...),
	}
	for _, path := range c.set.emptyFiles {
		report.Warnings = append(report.Warnings, text.Line(path)+" is empty or holds only comments, so it adds no rule")
	}
	if !slices.ContainsFunc(view.Kinds, c.judges) {
		return report, errors.New("nothing was checked: no rule matches any kind of object that is in view")
	}
	if c.namespace != "" {
		if len(c.engine.Find(func(key mirror.Key) bool { return key.Home() == c.namespace })) == 0 {
			return report, fmt.Errorf("nothing was checked: no object in view is in the namespace %q; check -n", c.namespace)
		}
		report.Incidents = c.engine.IncidentsIn(c.namespace)
	}
	if len(report.Incidents) == 0 {
		report.Warnings = append(report.Warnings, c.engine.Undecided(c.namespace)...)
		if unread := c.engine.Unread(); len(unread) > 0 {
			report.Warnings = append(report.Warnings, text.Line("only their deletion was judged, as their status follows no known convention: "+text.Some(unread, 12)))
		}
		return report, c.doubt(view)
	}
	return report, nil
}

// judges does not count a built-in kind that only a pattern takes in, since little more than its deletion is then judged.
func (c *Check) judges(kind schemas.KindView) bool {
	return kind.State == schemas.KindCurrent && slices.ContainsFunc(c.rules().For(kind.Kind), func(rule *ruleset.Rule) bool {
		return kinds.Custom(kind.Kind) || rule.Origin != schemas.OriginBuiltin || slices.Contains(rule.Spec.Match.Kinds, kind.Kind)
	})
}

func currentIn(view schemas.View) func(kind string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(view.Kinds, func(kind schemas.KindView) bool { return kind.Kind == name && kind.State == schemas.KindCurrent })
	}
}

func unread(view schemas.View) (lines []string) {
	for _, kind := range view.Kinds {
		if kind.State == schemas.KindStale || kind.OverLimit {
			lines = append(lines, text.Line(kind.Kind+" objects could not be read: "+kind.Reason))
		}
	}
	if view.Discovery.State == schemas.KindStale {
		lines = append(lines, text.Line("some kinds may not have been found: "+view.Discovery.Reason))
	}
	return lines
}

// doubt says why finding nothing would mean too little to pass for health.
func (c *Check) doubt(view schemas.View) error {
	for _, kind := range view.Kinds {
		if kind.Kind == "Pod" && kind.State == schemas.KindForbidden {
			return errors.New("pods could not be checked: " + kind.Reason)
		}
	}
	required := schemas.View{Kinds: slices.DeleteFunc(slices.Clone(view.Kinds), func(kind schemas.KindView) bool { return kind.Optional })}
	if lines := unread(required); lines != nil {
		return errors.New("nothing was found, but " + strings.Join(lines, "\n"))
	}
	var evaluations, failures uint64
	for _, stats := range c.engine.Stats() {
		evaluations, failures = evaluations+stats.Evaluations, failures+stats.Errors
	}
	if failures > 0 && failures == evaluations {
		return errors.New("nothing was checked: " + strings.Join(c.engine.Failures(), "\n"))
	}
	return nil
}

// Explain says, after Report, why a rule does or does not fire on an object.
// The object is KIND/NAME or KIND/NAMESPACE/NAME, with a kind in any of kubectl's spellings.
func (c *Check) Explain(ruleName, object string) (schemas.Explanation, error) {
	rule := c.rules().Find(ruleName)
	if rule == nil {
		return schemas.Explanation{}, noRule(ruleName, c.rules().Names())
	}
	found, err := c.locate(object)
	if err != nil {
		return schemas.Explanation{}, err
	}
	return c.engine.Explain(rule, found), nil
}
