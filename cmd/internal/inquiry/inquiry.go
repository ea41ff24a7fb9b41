// Package inquiry answers questions about a few objects of a live cluster, reading no more of it than the rules ask for.
package inquiry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// Cluster is what has been read of one. It is for one goroutine.
type Cluster struct {
	*collector.Excerpt
	rules *rules.Set
	name  string
	clock clock.WithTicker
	needs schemas.Needs
}

// Open reaches a cluster. Of the options it sets the needs. Someone with rights in only one namespace should give that as home.
func Open(ctx context.Context, options collector.Options, set *rules.Set, home string) (*Cluster, error) {
	options.BuiltinFields = rules.BuiltinFields
	source, err := collector.New(ctx, options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Excerpt: source.Excerpt(ctx, home), rules: set, name: options.Cluster, clock: options.Clock}
	c.need(set.Needs(), schemas.RuleKind)
	return c, ctx.Err()
}

func (c *Cluster) need(needs schemas.Needs, more ...string) {
	needs.Kinds = slices.Concat(needs.Kinds, c.needs.Kinds, more)
	slices.Sort(needs.Kinds)
	needs.Kinds = slices.Compact(needs.Kinds)
	c.needs = needs
	c.SetNeeds(needs)
}

// Subject resolves the kind of a selection, and has it read even if no rule names it.
func (c *Cluster) Subject(written selection.Selection) (selection.Selection, error) {
	subject, err := c.Resolve(written)
	switch {
	case err != nil:
		return subject, err
	case kinds.HoldsCredentials(subject.Kind):
		return subject, fmt.Errorf("unstick never reads %s objects; ask about the pod or resource that needs this one", subject.Kind)
	case !kinds.Among(c.needs.Kinds, subject.Kind):
		c.need(c.needs, subject.Kind)
	}
	return subject, nil
}

// Ask reads more and judges again until the answers rest on nothing that is unread.
func (c *Cluster) Ask(ctx context.Context, question rules.Question) ([]schemas.Answer, error) {
	c.Add(ctx, append([]selection.Selection{{Kind: schemas.RuleKind}}, question.Subjects...))
	for {
		check := c.rules.Check(rules.CheckOptions{Cluster: c.name})
		view, err := c.Each(check.Add)
		if err != nil {
			return nil, err
		}
		// The cluster's own rules may need more kinds.
		c.need(check.Needs())
		answers, wants, err := check.Why(view, c.clock.Now().Truncate(time.Second), question)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !c.Add(ctx, wants) {
			for n := range answers {
				answers[n].Clock = schemas.ClockNow
			}
			return answers, nil
		}
	}
}

// Why answers for one object, whose kind is as the person wrote it.
func (c *Cluster) Why(ctx context.Context, written selection.Selection) (schemas.Answer, error) {
	subject, err := c.Subject(written)
	if err != nil {
		return schemas.Answer{}, err
	}
	answers, err := c.Ask(ctx, rules.Question{Subjects: []selection.Selection{subject}})
	if err = cmp.Or(err, c.Trouble(subject)); err != nil {
		return schemas.Answer{}, err
	}
	if len(answers) == 0 {
		return schemas.Answer{}, c.absent(ctx, subject)
	}
	return answers[0], nil
}

// absent says that a subject does not exist, and what may have been meant.
func (c *Cluster) absent(ctx context.Context, subject selection.Selection) error {
	if subject.Name == "" {
		return fmt.Errorf("no object has the labels %s; check -l, -n and --context", subject.Labels)
	}
	words := "there is no " + nameOf(subject)
	if closest := selection.Suggest(subject.Name, c.Names(ctx, subject.Whole())); closest != "" {
		return errors.New(words + "; did you mean " + closest + "?")
	}
	return errors.New(words + "; check its name, -n and --context")
}

func nameOf(subject selection.Selection) string {
	return strings.TrimSpace(schemas.ObjectRef{Kind: kinds.Split(subject.Kind).Kind, Namespace: subject.Namespace, Name: subject.Name}.String())
}

func subjectOf(ref schemas.ObjectRef) selection.Selection {
	return selection.Selection{Kind: kinds.Name(ref.APIVersion, ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
}
