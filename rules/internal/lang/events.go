package lang

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

var everyEvent = &mirror.Sieve{Passes: func(*mirror.Event) bool { return true }}

// recurring are the fields that change when an event happens again. Both only grow.
var recurring = []string{"last", "count"}

func allEvents(optional bool) func(*record, string, *shape) ref.Val {
	return func(from *record, _ string, _ *shape) ref.Val { return eventsOf(from, everyEvent, optional) }
}

// eventsOf does without Events that are not in view, if they are optional. While they are only out of date, it has no answer.
func eventsOf(from *record, sieve *mirror.Sieve, optional bool) ref.Val {
	found, repeats, err := from.scope.Reader.Events(from.object, sieve)
	if unknown, is := errors.AsType[*mirror.Unknown](err); err != nil && (!optional || !is || unknown.Stale) {
		return types.WrapErr(err)
	}
	s, items := from.scope, make([]ref.Val, len(found))
	s.Cost += uint64(len(found))
	for i, event := range found {
		items[i] = &record{doc: s.pack(event), shape: api().event, scope: s, repeats: &repeats}
	}
	return list(items)
}

// awaitRepeats has the evaluation woken when an event happens again. It does nothing for another record.
func (r *record) awaitRepeats() {
	if r.repeats != nil {
		r.scope.Reader.Depend(*r.repeats)
	}
}

// outgrow finds a comparison such as e.last >= since. Once that is true, no repeat of the event can change it.
func (p *planner) outgrow(expr ast.Expr) {
	call := expr.AsCall()
	if function := call.FunctionName(); function != operators.Greater && function != operators.GreaterEquals {
		return
	}
	field := call.Args()[0].AsSelect()
	variable, name := field.Operand().AsIdent(), field.FieldName()
	if variable == "" || field.IsTestOnly() || !slices.Contains(recurring, name) {
		return
	}
	event := func(frame *interpreter.ExecutionFrame) *record {
		value, _ := frame.ResolveName(variable)
		if found, is := value.(*record); is && found.repeats != nil {
			return found
		}
		return nil
	}
	p.wrap(call.Args()[0], func(other interpreter.InterpretableV2) interpreter.InterpretableV2 {
		return standIn{other, func(frame *interpreter.ExecutionFrame) ref.Val {
			if e := event(frame); e != nil {
				return read(e.doc.Get(name), e.shape.fields[name])
			}
			return other.Exec(frame)
		}}
	})
	p.wrap(expr, func(compare interpreter.InterpretableV2) interpreter.InterpretableV2 {
		return standIn{compare, func(frame *interpreter.ExecutionFrame) ref.Val {
			result := compare.Exec(frame)
			if e := event(frame); e != nil && result != types.True {
				e.awaitRepeats()
			}
			return result
		}}
	})
}

// sift gives a loop over an object's events only those whose words could meet its condition.
// The rule is then not woken by the others, which in a storm are nearly all.
func (p *planner) sift(loop ast.ComprehensionExpr) {
	source, named := loop.IterRange(), p.ownEvents(loop.IterRange().AsIdent())
	if named != nil {
		source = named.expr.root
	}
	if !givesEvents(source) {
		return
	}
	optional := source.AsCall().FunctionName() == "recentEvents"
	sieve, _ := sieveOf(loopCondition(loop), loop.IterVar())
	if sieve == nil {
		return
	}
	p.wrap(loop.IterRange(), func(whole interpreter.InterpretableV2) interpreter.InterpretableV2 {
		return standIn{whole, func(frame *interpreter.ExecutionFrame) ref.Val {
			var from ref.Val
			if call, isCall := whole.(interpreter.InterpretableCall); isCall {
				from = call.Args()[0].Exec(frame)
			} else if s := scopeOf(frame); named != nil && !s.Explaining && !s.has(named) {
				// A name that has a value must keep it: a Question is answered for every object that gave the same.
				from = &s.subject
			}
			if object, is := from.(*record); is && object.object != nil {
				return eventsOf(object, sieve, optional)
			}
			return whole.Exec(frame)
		}}
	})
}

func givesEvents(expr ast.Expr) bool {
	return slices.Contains([]string{"events", "recentEvents"}, expr.AsCall().FunctionName())
}

// ownEvents gives the named expression behind a variable if that is all of the object's events, and otherwise nil.
func (p *planner) ownEvents(variable string) *binding {
	let := p.lets.all()[variable]
	if let == nil || let.expr == nil || p.bound[variable] || !givesEvents(let.expr.root) || let.expr.root.AsCall().Target().AsIdent() != "object" {
		return nil
	}
	return let
}

// loopCondition gives that of a filter() or exists(): an item for which it is false leaves no trace. Other loops give nil.
func loopCondition(loop ast.ComprehensionExpr) ast.Expr {
	switch call := loop.LoopStep().AsCall(); {
	case loop.HasIterVar2():
	case call.FunctionName() == operators.Conditional && call.Args()[2].AsIdent() == loop.AccuVar():
		return call.Args()[0]
	case call.FunctionName() == operators.LogicalOr && call.Args()[0].AsIdent() == loop.AccuVar():
		return call.Args()[1]
	}
	return nil
}

var (
	eventWords = map[string]func(*mirror.Event) string{
		"type":      func(e *mirror.Event) string { return e.Type },
		"reason":    func(e *mirror.Event) string { return e.Reason },
		"message":   func(e *mirror.Event) string { return e.Message },
		"source":    func(e *mirror.Event) string { return e.Source },
		"fieldPath": func(e *mirror.Event) string { return e.FieldPath },
	}
	wordTests = map[string]func(word, literal string) bool{
		operators.Equals:    func(a, b string) bool { return a == b },
		operators.In:        func(a, b string) bool { return a == b },
		operators.NotEquals: func(a, b string) bool { return a != b },
		"startsWith":        strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
	}
)

// sieveOf gives a sieve that stops only events for which a condition is false, or nil. If it is exact, it stops all of those.
func sieveOf(condition ast.Expr, variable string) (sieve *mirror.Sieve, exact bool) {
	if condition == nil {
		return nil, false
	}
	call := condition.AsCall()
	function := call.FunctionName()
	if !slices.Contains([]string{operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr}, function) {
		sieve = wordSieve(call, variable)
		return sieve, sieve != nil
	}
	a, exact := sieveOf(call.Args()[0], variable)
	if function == operators.LogicalNot {
		if !exact {
			return nil, false
		}
		return &mirror.Sieve{Name: "!" + a.Name, Passes: func(e *mirror.Event) bool { return !a.Passes(e) }}, true
	}
	b, alsoExact := sieveOf(call.Args()[1], variable)
	switch either := function == operators.LogicalOr; {
	case a != nil && b != nil:
		return &mirror.Sieve{Name: "(" + a.Name + function + b.Name + ")", Passes: func(e *mirror.Event) bool {
			if a.Passes(e) == either {
				return either
			}
			return b.Passes(e)
		}}, exact && alsoExact
	case either:
		return nil, false
	case a != nil:
		return a, false
	}
	return b, false
}

// wordSieve takes a comparison of one of an event's words with literals.
func wordSieve(call ast.CallExpr, variable string) *mirror.Sieve {
	test, operands := wordTests[call.FunctionName()], operandsOf(call)
	if test == nil || len(operands) != 2 {
		return nil
	}
	field, given := operands[0].AsSelect(), operands[1:]
	word := eventWords[field.FieldName()]
	if word == nil || field.IsTestOnly() || field.Operand().AsIdent() != variable {
		return nil
	}
	if call.FunctionName() == operators.In {
		given = operands[1].AsList().Elements()
	}
	var literals []string
	for _, expr := range given {
		if literal, is := literalString(expr); is {
			literals = append(literals, literal)
		}
	}
	if len(literals) == 0 || len(literals) < len(given) {
		return nil
	}
	return &mirror.Sieve{Name: fmt.Sprintf("%s %s %q", field.FieldName(), call.FunctionName(), literals), Passes: func(e *mirror.Event) bool {
		return slices.ContainsFunc(literals, func(literal string) bool { return test(word(e), literal) })
	}}
}
