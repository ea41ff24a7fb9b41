package lang

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// shortcut answers a plain question about an object's own typed fields without
// the interpreter, which takes ten times as long. Nearly every evaluation ends at
// such a clause. It must give what CEL gives, and a test compares the two.
//
// item is the value of the loop variable, inside an exists().
type shortcut func(s *Scope, item packed.Value) bool

// field finds a value for a shortcut.
type field func(s *Scope, item packed.Value) packed.Value

// shortener makes shortcuts, or nil for an expression that needs CEL.
type shortener struct {
	object *shape
	lets   *lets
	// variable and item describe the loop that the expression is in, if any.
	variable string
	item     *shape
}

func (e *Env) shortener() shortener { return shortener{object: e.object, lets: e.lets} }

// let gives the named expression that an identifier stands for, or nil.
func (c shortener) let(expr ast.Expr) *Expr {
	if expr.AsIdent() == c.variable {
		return nil
	}
	return c.lets.find(expr.AsIdent())
}

func (c shortener) test(expr ast.Expr) shortcut {
	switch expr.Kind() {
	case ast.IdentKind:
		if let := c.let(expr); let != nil && let.shortcut != nil {
			bound := c.lets.all()[expr.AsIdent()]
			return func(s *Scope, _ packed.Value) bool { return s.let(bound) == types.True }
		}
	case ast.CallKind:
		return c.call(expr.AsCall().FunctionName(), expr.AsCall().Args())
	case ast.ComprehensionKind:
		return c.exists(expr.AsComprehension())
	case ast.SelectKind:
		find, as := c.selection(expr.AsSelect())
		if as != nil && expr.AsSelect().IsTestOnly() {
			return func(s *Scope, item packed.Value) bool { return find(s, item).Exists() }
		} else if as == boolShape {
			return func(s *Scope, item packed.Value) bool { return find(s, item).True() }
		}
	}
	return nil
}

func (c shortener) call(function string, args []ast.Expr) shortcut {
	switch function {
	case operators.LogicalNot:
		return not(c.test(args[0]))
	case operators.LogicalAnd:
		return both(c.test(args[0]), c.test(args[1]))
	case operators.LogicalOr:
		return not(both(not(c.test(args[0])), not(c.test(args[1]))))
	case operators.Equals:
		return c.oneOf(args[0], args[1:])
	case operators.NotEquals:
		return not(c.oneOf(args[0], args[1:]))
	case operators.In:
		if args[1].Kind() == ast.ListKind {
			return c.oneOf(args[0], args[1].AsList().Elements())
		}
	}
	return nil
}

func not(test shortcut) shortcut {
	if test == nil {
		return nil
	}
	return func(s *Scope, item packed.Value) bool { return !test(s, item) }
}

func both(first, second shortcut) shortcut {
	if first == nil || second == nil {
		return nil
	}
	return func(s *Scope, item packed.Value) bool { return first(s, item) && second(s, item) }
}

// oneOf compares a string field with literals.
func (c shortener) oneOf(expr ast.Expr, literals []ast.Expr) shortcut {
	find, as := c.field(expr)
	if as != stringShape {
		return nil
	}
	options := make([]string, len(literals))
	for i, literal := range literals {
		var is bool
		if options[i], is = literalString(literal); !is {
			return nil
		}
	}
	return func(s *Scope, item packed.Value) bool { return slices.Contains(options, find(s, item).Text()) }
}

// exists takes what the macro of that name expands to, and no loop within a loop.
func (c shortener) exists(loop ast.ComprehensionExpr) shortcut {
	step := loop.LoopStep().AsCall()
	find, as := c.field(loop.IterRange())
	if c.item != nil || as == nil || as.kind() != types.ListKind || loop.HasIterVar2() || loop.AccuInit().AsLiteral() != types.False ||
		loop.Result().AsIdent() != loop.AccuVar() || step.FunctionName() != operators.LogicalOr || step.Args()[0].AsIdent() != loop.AccuVar() {
		return nil
	}
	test := shortener{object: c.object, lets: c.lets, variable: loop.IterVar(), item: as.element}.test(step.Args()[1])
	if test == nil {
		return nil
	}
	var price uint64
	ast.PreOrderVisit(step.Args()[1], ast.NewExprVisitor(func(ast.Expr) { price++ }))
	return func(s *Scope, _ packed.Value) bool {
		for item := range find(s, "").Items() {
			if s.Cost += price; s.overspent() || test(s, item) {
				return true
			}
		}
		return false
	}
}

// field gives a nil shape for what is not a path through typed fields.
func (c shortener) field(expr ast.Expr) (field, *shape) {
	switch {
	case c.item != nil && expr.AsIdent() == c.variable:
		return func(_ *Scope, item packed.Value) packed.Value { return item }, c.item
	case expr.AsIdent() == "object":
		return func(s *Scope, _ packed.Value) packed.Value { return s.subject.doc }, c.object
	case c.let(expr) != nil:
		return shortener{object: c.object, lets: c.lets}.field(c.let(expr).root)
	case expr.Kind() == ast.SelectKind && !expr.AsSelect().IsTestOnly():
		return c.selection(expr.AsSelect())
	}
	if call := expr.AsCall(); call.FunctionName() == "condition" && call.Target().AsIdent() == "object" && c.variable != "object" {
		if name, literal := literalString(call.Args()[0]); literal {
			return func(s *Scope, _ packed.Value) packed.Value { return conditionOf(s.subject.doc, name) }, api().condition
		}
	}
	return nil, nil
}

func (c shortener) selection(selected ast.SelectExpr) (field, *shape) {
	find, from := c.field(selected.Operand())
	if from == nil {
		return nil, nil
	}
	key := from.key(selected.FieldName())
	return func(s *Scope, item packed.Value) packed.Value { return find(s, item).Get(key) }, from.fields[selected.FieldName()]
}
