package lang

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// planner says which steps of an expression's program are to be metered, sifted or shared.
type planner struct {
	env  *cel.Env
	tree *ast.AST
	lets *lets
	// bound are the names that a loop of the expression binds.
	bound map[string]bool
	// wrappers go around the steps with these ids, the first innermost.
	wrappers   map[int64][]wrapper
	indexFirst map[int64]bool
	// patterns are those that are written out, by the id of their search.
	patterns map[int64]string
}

type wrapper func(interpreter.InterpretableV2) interpreter.InterpretableV2

func programOptions(env *cel.Env, tree *ast.AST, root ast.Expr, named *lets) []cel.ProgramOption {
	p := &planner{
		env: env, tree: tree, lets: named, bound: map[string]bool{}, wrappers: map[int64][]wrapper{}, indexFirst: map[int64]bool{}, patterns: map[int64]string{},
	}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(expr ast.Expr) {
		if expr.Kind() == ast.ComprehensionKind {
			loop := expr.AsComprehension()
			p.bound[loop.IterVar()], p.bound[loop.IterVar2()], p.bound[loop.AccuVar()] = true, true, true
			p.sift(loop)
		}
		p.outgrow(expr)
	}))
	p.share(root, "")
	ast.PreOrderVisit(root, ast.NewExprVisitor(p.meter))
	ast.PreOrderVisit(root, ast.NewExprVisitor(p.expectIndex))
	return []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(p.decorate)}
}

func (p *planner) wrap(expr ast.Expr, with wrapper) {
	p.wrappers[expr.ID()] = append(p.wrappers[expr.ID()], with)
}

// expectIndex prepares for a[i], whose index CEL offers under the id of the whole, unless it is of a simple sort. Wrapped, it never is.
func (p *planner) expectIndex(expr ast.Expr) {
	call := expr.AsCall()
	if function := call.FunctionName(); p.wrappers[expr.ID()] != nil && (function == operators.Index || function == operators.OptIndex) {
		p.indexFirst[expr.ID()] = true
		p.wrap(call.Args()[1], func(index interpreter.InterpretableV2) interpreter.InterpretableV2 { return standIn{index, index.Exec} })
	}
}

func (p *planner) decorate(planned interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	id := planned.ID()
	if p.indexFirst[id] {
		delete(p.indexFirst, id)
		return planned, nil
	}
	// CEL offers a step again, under the same id, when it selects a field of it.
	wrappers := p.wrappers[id]
	delete(p.wrappers, id)
	if call, is := planned.(interpreter.InterpretableCall); is {
		var err error
		if planned, err = p.guard(call, wrappers != nil); err != nil {
			return nil, err
		}
	}
	for _, with := range wrappers {
		planned = with(planned)
	}
	return planned, nil
}

// standIn is a step that takes the place of another.
type standIn struct {
	interpreter.InterpretableV2
	exec func(*interpreter.ExecutionFrame) ref.Val
}

func (s standIn) Exec(frame *interpreter.ExecutionFrame) ref.Val { return s.exec(frame) }
func (s standIn) Eval(variables interpreter.Activation) ref.Val {
	return s.exec(interpreter.AsFrame(variables))
}

func scopeOf(frame *interpreter.ExecutionFrame) *Scope {
	value, _ := frame.ResolveName(scopeVariable)
	scope, _ := value.(scopeValue)
	return scope.scope
}

// operandsOf puts a method's receiver before its arguments.
func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return slices.Concat([]ast.Expr{call.Target()}, call.Args())
	}
	return call.Args()
}

// partsOf gives the expressions directly inside one.
func partsOf(expr ast.Expr) (parts []ast.Expr) {
	switch expr.Kind() {
	case ast.CallKind:
		return operandsOf(expr.AsCall())
	case ast.SelectKind:
		return []ast.Expr{expr.AsSelect().Operand()}
	case ast.ListKind:
		return expr.AsList().Elements()
	case ast.MapKind:
		for _, entry := range expr.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		for _, field := range expr.AsStruct().Fields() {
			parts = append(parts, field.AsStructField().Value())
		}
	case ast.ComprehensionKind:
		loop := expr.AsComprehension()
		return []ast.Expr{loop.IterRange(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()}
	}
	return parts
}
