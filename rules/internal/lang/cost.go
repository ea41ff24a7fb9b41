package lang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"github.com/google/cel-go/parser"
)

const (
	// costLimit bounds one evaluation of one rule on one object, in units of about one operation.
	costLimit = 1_000_000
	// costPerObject raises that for a rule that a join has given very many objects. It may go through
	// them a few times however many they are, but not once for each of them.
	costPerObject = 500
	// maxRange bounds what lists.range() gives.
	maxRange = 100_000
	// sortingFactor stands for the logarithm of a list's length.
	sortingFactor = 10
)

// ErrCostLimit is the error of an evaluation that did too much.
var ErrCostLimit = fmt.Errorf("it exceeds the cost limit of %d; narrow what it loops over", costLimit)

func (s *Scope) limit() uint64 { return max(costLimit, costPerObject*uint64(s.Reader.Longest)) } //nolint:gosec // It is a length.

func (s *Scope) overspent() bool { return s.Cost > s.limit() }

// spend stops the program at the limit, as CEL's own meter does.
func (s *Scope) spend(cost uint64) {
	if s.Cost += cost; s.overspent() {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: ErrCostLimit.Error()})
	}
}

var (
	// flatFunctions take no longer for a larger operand.
	flatFunctions = []string{
		operators.LogicalAnd, operators.LogicalOr, operators.Conditional, operators.Index, operators.OptSelect, operators.OptIndex,
		"size", "dyn", "type", "first", "last", "or", "orValue", "hasValue", "value", "optional.of", entryFunction,
	}
	// buildingFunctions take as long as their result is large.
	buildingFunctions = []string{"take", "slice", "brief", "lists.range"}
	// comparisons take no longer than their shorter operand.
	comparisons = []string{
		operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, "startsWith", "endsWith",
	}
)

// meter charges for each turn of a loop, and for each value that a step goes through; the rest is bounded by the text.
// CEL's own meter triples the time of every step, and takes time that grows with the square of a loop's length.
func (p *planner) meter(expr ast.Expr) {
	switch expr.Kind() {
	case ast.ComprehensionKind:
		loop := expr.AsComprehension()
		// Conditions pass over about half of it.
		price := 1 + steps(loop.LoopStep())/2
		p.wrap(loop.LoopCondition(), func(goesOn interpreter.InterpretableV2) interpreter.InterpretableV2 {
			return standIn{goesOn, func(frame *interpreter.ExecutionFrame) ref.Val {
				scopeOf(frame).spend(price)
				return goesOn.Exec(frame)
			}}
		})
	case ast.ListKind, ast.MapKind, ast.StructKind:
		p.chargeFor(expr, 1)
	case ast.CallKind:
		p.meterCall(expr)
	}
}

func (p *planner) meterCall(expr ast.Expr) {
	function, operands, factor := expr.AsCall().FunctionName(), operandsOf(expr.AsCall()), uint64(1)
	switch {
	case slices.Contains(flatFunctions, function), strings.HasPrefix(function, listFunction):
		return
	case slices.Contains(comparisons, function) && slices.ContainsFunc(operands, isConstant):
		return
	case slices.Contains(buildingFunctions, function):
		operands = []ast.Expr{expr}
	case function == operators.Add && isAccumulator(operands[0]):
		// What a loop appends was paid for as it was built.
		return
	case function == operators.In:
		p.meterSearch(operands[1])
		operands = operands[:1]
	case function == "sort" || function == "@sortByAssociatedKeys":
		factor = sortingFactor
	case searching[function] != nil && operands[1].Kind() == ast.LiteralKind:
		p.patterns[expr.ID()], _ = literalString(operands[1])
		factor = searchPrice(p.patterns[expr.ID()])
	case function == "replace" || function == "join":
		p.chargeFor(expr, 1)
	}
	for _, operand := range operands {
		p.chargeFor(operand, factor)
	}
}

func (p *planner) meterSearch(container ast.Expr) {
	if isConstant(container) {
		return
	}
	p.wrap(container, func(inner interpreter.InterpretableV2) interpreter.InterpretableV2 {
		return standIn{inner, func(frame *interpreter.ExecutionFrame) ref.Val {
			s := scopeOf(frame)
			value := s.searchable(inner.Exec(frame))
			if _, indexed := value.(*objectSet); !indexed && value.Type() == types.ListType {
				s.spend(s.weigh(value))
			}
			return value
		}}
	})
}

// chargeFor makes an expression cost a multiple of its value's weight.
func (p *planner) chargeFor(expr ast.Expr, factor uint64) {
	sized := []types.Kind{types.StringKind, types.BytesKind, types.ListKind, types.MapKind, types.DynKind, types.AnyKind, types.OpaqueKind}
	if isConstant(expr) || isAccumulator(expr) || expr.AsIdent() == scopeVariable || !slices.Contains(sized, p.tree.GetType(expr.ID()).Kind()) {
		return
	}
	p.wrap(expr, func(inner interpreter.InterpretableV2) interpreter.InterpretableV2 {
		return standIn{inner, func(frame *interpreter.ExecutionFrame) ref.Val {
			value, s := inner.Exec(frame), scopeOf(frame)
			s.spend(factor * s.weigh(value))
			return value
		}}
	})
}

// isConstant is true of what CEL works out once, as long as nothing is wrapped around it.
func isConstant(expr ast.Expr) bool {
	return expr.Kind() == ast.LiteralKind ||
		expr.Kind() == ast.ListKind && !slices.ContainsFunc(expr.AsList().Elements(), func(item ast.Expr) bool { return !isConstant(item) })
}

func isAccumulator(expr ast.Expr) bool { return expr.AsIdent() == parser.HiddenAccumulatorName }

// steps counts those of an expression, but for the turns of its loops.
func steps(expr ast.Expr) uint64 {
	if isConstant(expr) {
		return 0
	}
	count := uint64(1)
	for _, part := range partsOf(expr) {
		if expr.Kind() != ast.ComprehensionKind || part.ID() != expr.AsComprehension().LoopStep().ID() {
			count += steps(part)
		}
	}
	return count
}

func (s *Scope) weigh(value ref.Val) uint64 { return weight(value, s.limit()) }

// weight is a value's size with everything in it, in items or tens of bytes. It stops counting past a limit.
func weight(value ref.Val, limit uint64) uint64 {
	total := uint64(1)
	switch v := unwrap(value).(type) {
	case types.String:
		total += uint64(len(v) / 10)
	case types.Bytes:
		total += uint64(len(v) / 10)
	case *mapping:
		total += uint64(len(v.doc) / 10)
	case traits.Iterable:
		entries, isMap := v.(traits.Mapper)
		for each := v.Iterator(); total <= limit && each.HasNext() == types.True; {
			item, left := each.Next(), limit-total
			if total += weight(item, left); isMap {
				total += weight(entries.Get(item), left)
			}
		}
	}
	return total
}
