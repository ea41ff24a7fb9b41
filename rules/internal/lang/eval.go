package lang

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// eval fails with *mirror.Unknown when the answer hangs on a kind that is not in view.
func (x *Expr) eval(s *Scope) (ref.Val, error) {
	if s.overspent() {
		return nil, ErrCostLimit
	}
	if x = x.compiled(); x.shortcut != nil && !s.Explaining {
		if holds := x.shortcut(s, ""); !s.overspent() {
			return types.Bool(holds), nil
		}
		return nil, ErrCostLimit
	}
	if x.clauses != nil {
		// One by one, those that have a shortcut keep it.
		holds, err := x.Bool(s)
		return types.Bool(holds), err
	}
	program, err := x.program()
	if err != nil {
		return nil, err
	}
	value, _, err := program.Eval(s)
	if err == nil {
		return value, nil
	}
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || errors.Is(err, ErrCostLimit) {
		s.Cost = s.limit() + 1
		return nil, ErrCostLimit
	}
	return nil, err
}

// allHold is CEL's &&, in which a false clause decides even when another fails.
func allHold(s *Scope, clauses []*Expr) (bool, error) {
	var failure error
	for _, clause := range clauses {
		holds, err := clause.Bool(s)
		if err == nil && !holds {
			return false, nil
		}
		failure = cmp.Or(failure, err)
	}
	return failure == nil, failure
}

// conjuncts gives the operands of a condition's top-level &&, or else the whole.
func (x *Expr) conjuncts() []*Expr {
	if x = x.compiled(); x.clauses == nil {
		return []*Expr{x}
	}
	return x.clauses
}

// Bool evaluates a condition.
func (x *Expr) Bool(s *Scope) (bool, error) {
	if x = x.compiled(); x.clauses != nil {
		return allHold(s, x.clauses)
	}
	value, err := x.eval(s)
	if err != nil {
		return false, err
	}
	holds, is := value.(types.Bool)
	if !is {
		return false, wrongValue(value, Bool)
	}
	return bool(holds), nil
}

// PlainlyFalse reports whether a clause with a shortcut is false, so that Bool need not be asked.
func (x *Expr) PlainlyFalse(s *Scope) bool {
	if x = x.compiled(); x.shortcut != nil {
		return !x.shortcut(s, "") && !s.overspent()
	}
	if x.named != nil {
		// Names that each use the last twice would otherwise double the work with every one.
		s.Cost++
		return !s.overspent() && x.named.PlainlyFalse(s)
	}
	return slices.ContainsFunc(x.clauses, func(clause *Expr) bool { return clause.PlainlyFalse(s) })
}

// Time gives the zero time for a field that is absent.
func (x *Expr) Time(s *Scope) (time.Time, error) {
	value, err := x.eval(s)
	if err != nil {
		return time.Time{}, err
	}
	return asTime(value)
}

// Text writes the result, whatever it is.
func (x *Expr) Text(s *Scope) (string, error) {
	value, err := x.eval(s)
	if err != nil {
		return "", err
	}
	// A name is evaluated once, but may be written out any number of times.
	text := format(value)
	s.Cost += uint64(len(text) / 10)
	return text, nil
}

// Texts writes each item of the result, leaving out empty ones.
func (x *Expr) Texts(s *Scope) ([]string, error) {
	items, err := x.items(s)
	var texts []string
	for _, item := range items {
		if text := format(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts, err
}

// Objects gives the objects of the result.
func (x *Expr) Objects(s *Scope) ([]*mirror.Object, error) {
	items, err := x.items(s)
	objects := make([]*mirror.Object, 0, len(items))
	for _, item := range items {
		whole, is := item.(*record)
		if !is || whole.object == nil {
			return nil, wrongValue(item, Objects)
		}
		objects = append(objects, whole.object)
	}
	return objects, err
}

// Each makes each of the result's first items the scope's `item` in turn. It gives how many more there are.
func (x *Expr) Each(s *Scope, most int, visit func()) (more int, err error) {
	items, err := x.items(s)
	for _, s.focus = range items[:min(len(items), most)] {
		visit()
	}
	return max(len(items)-most, 0), err
}

// items treats a single value as a list of one, and leaves out nulls.
func (x *Expr) items(s *Scope) ([]ref.Val, error) {
	value, err := x.eval(s)
	if err != nil {
		return nil, err
	}
	all, isList := unwrap(value).(traits.Lister)
	if !isList {
		all = list([]ref.Val{value})
	}
	var items []ref.Val
	for each := all.Iterator(); each.HasNext() == types.True; {
		if item := unwrap(each.Next()); item != types.NullValue {
			items = append(items, item)
		}
		s.Cost++
	}
	return items, nil
}

// Clauses evaluates every operand of a condition's top-level &&, for `rules explain`.
func (x *Expr) Clauses(s *Scope) []Value {
	clauses := x.conjuncts()
	values := make([]Value, len(clauses))
	for i, clause := range clauses {
		holds, err := clause.Bool(s)
		values[i] = Value{Source: strings.Join(strings.Fields(clause.Source), " "), Text: strconv.FormatBool(holds), Err: err}
	}
	return values
}

func wrongValue(value ref.Val, want Want) error {
	return fmt.Errorf("it gave a %s, and must give %s", value.Type().TypeName(), want)
}

// display is format for someone who debugs a rule, and must tell "" from [] from null.
func display(value ref.Val) string {
	switch v := value.(type) {
	case types.String:
		return strconv.Quote(string(v))
	case types.Null:
		return "null"
	case traits.Lister:
		return "[" + format(brief(v, types.Int(5))) + "]"
	}
	return format(value)
}
