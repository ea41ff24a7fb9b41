package lang

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

// Want is what an expression must give.
type Want string

// The results that a rule's fields take, as an error names them.
const (
	Anything Want = ""
	Bool     Want = "true or false"
	Time     Want = "a timestamp"
	Text     Want = "a string"
	Texts    Want = "a string or a list of strings"
	Objects  Want = "an object or a list of objects"
	// These take any result too, and differ in how much of it is read: what its entries are asked for, the keys of references, or all.
	Entries    Want = "a list"
	References Want = "a reference"
	Declared   Want = "a field"
	passedOn   Want = "a value"
)

// Expr is a compiled expression. It can be shared between goroutines.
type Expr struct {
	// Source is as it was written. That of a clause is written out anew.
	Source string
	// Kinds are those of the objects that it gives, when that is known.
	Kinds []string
	// later is set, and of the rest only Source, where compiling has been deferred.
	later   func() *Expr
	tree    *ast.AST
	root    ast.Expr
	celType *types.Type
	program func() (cel.Program, error)
	// shortcut, if set, stands in for the program.
	shortcut shortcut
	floor    floor
	// clauses are the operands of an && at the top of a condition.
	clauses []*Expr
	// named is what an expression that is only a name stands for.
	named *Expr
	// origin is where its result may come from, and lost is what it reads by a key that cannot be known.
	origin, lost trace
}

// Compile checks an expression, or gives all that is wrong with it.
func (e *Env) Compile(source string, want Want) (*Expr, []Issue) {
	if e.deferred {
		return e.compileLater(source, want), nil
	}
	return e.compileNow(source, want)
}

func (e *Env) compile(in *Library, source string, want Want) (*Expr, []Issue) {
	expr, issues := e.check(in, source, want)
	return expr, slices.DeleteFunc(issues, func(issue Issue) bool { return e.lint != nil && !issue.doubt })
}

func (e *Env) check(in *Library, source string, want Want) (*Expr, []Issue) {
	if strings.TrimSpace(source) == "" {
		return nil, []Issue{{Message: "the expression is empty", Hint: "write a CEL expression"}}
	}
	parsed, failures := e.parse(source)
	if failures.Err() != nil {
		return nil, e.issuesOf(source, failures)
	}
	used, issues := cmp.Or(e.outer, e).resolve(in, parsed.NativeRep())
	if issues != nil {
		return nil, issues
	}
	checker, issue := e.declaring(used)
	if issue != nil {
		return nil, []Issue{*issue}
	}
	checked, failures := checker.Check(parsed)
	if failures.Err() != nil {
		return nil, e.issuesOf(source, failures)
	}
	tree := checked.NativeRep()
	var origin, lost trace
	if !e.deferred {
		origin, lost, issues = e.traceFields(tree, want)
		issues = append(e.inspect(tree), issues...)
	}
	if !e.fits(checked.OutputType(), want) {
		issues = append(issues, wrongResult(checked.OutputType(), want))
	}
	if len(issues) > 0 {
		return nil, issues
	}
	expr := e.plan(tree, tree.Expr())
	expr.Source, expr.floor, expr.origin, expr.lost = source, e.floorOf(tree, tree.Expr()), origin, lost
	if terms := conjuncts(tree.Expr()); len(terms) > 1 {
		for _, term := range terms {
			clause := e.plan(tree, term)
			clause.Source, expr.clauses = unparse(tree, term), append(expr.clauses, clause)
		}
	}
	readMissingEntriesAsEmpty(tree)
	return expr, nil
}

func unparse(tree *ast.AST, part ast.Expr) string {
	written, _ := parser.Unparse(part, tree.SourceInfo(), parser.WrapOnColumn(maxExpressionSize))
	return asWritten(written)
}

// plan puts off building the program: most expressions describe findings that a cluster never has.
func (e *Env) plan(tree *ast.AST, root ast.Expr) *Expr {
	expr := &Expr{tree: tree, root: root, celType: tree.GetType(root.ID()), shortcut: e.shortener().test(root), named: e.lets.find(root.AsIdent())}
	if object := e.provider.objectShape(elementOrItself(expr.celType)); object != nil && object != api().anyBuiltin {
		expr.Kinds = object.kinds
	}
	expr.program = sync.OnceValues(func() (cel.Program, error) {
		e.compiling.Lock()
		defer e.compiling.Unlock()
		part := ast.NewCheckedAST(ast.NewAST(root, tree.SourceInfo()), tree.TypeMap(), tree.ReferenceMap())
		return e.cel.PlanProgram(part, programOptions(e.cel, tree, root, e.lets)...)
	})
	return expr
}

func conjuncts(expr ast.Expr) []ast.Expr {
	if expr.Kind() != ast.CallKind || expr.AsCall().FunctionName() != operators.LogicalAnd {
		return []ast.Expr{expr}
	}
	var terms []ast.Expr
	for _, operand := range expr.AsCall().Args() {
		terms = append(terms, conjuncts(operand)...)
	}
	return terms
}

func elementOrItself(celType *types.Type) *types.Type {
	if celType.Kind() == types.ListKind || celType.TypeName() == types.OptionalType.TypeName() {
		return celType.Parameters()[0]
	}
	return celType
}

func (e *Env) fits(celType *types.Type, want Want) bool {
	is := func(t *types.Type, kinds ...types.Kind) bool {
		return t.Kind() == types.DynKind || slices.Contains(kinds, t.Kind())
	}
	switch inner := elementOrItself(celType); want {
	case Bool:
		return is(celType, types.BoolKind)
	case Time:
		return celType.Kind() != types.ListKind && is(inner, types.TimestampKind)
	case Text:
		return is(celType, types.StringKind)
	case Texts:
		return is(inner, types.StringKind)
	case Objects:
		return is(inner, types.NullTypeKind) || e.provider.objectShape(inner) != nil
	}
	return true
}

// readMissingEntriesAsEmpty sends m[k] and m.k on typed maps through entryOrEmpty.
func readMissingEntriesAsEmpty(tree *ast.AST) {
	factory, nextID := ast.NewExprFactory(), ast.MaxID(tree)
	isTypedMap := func(operand ast.Expr) bool {
		celType := tree.GetType(operand.ID())
		return celType.Kind() == types.MapKind && celType.Parameters()[1].Kind() != types.DynKind
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		var args []ast.Expr
		switch {
		case expr.Kind() == ast.SelectKind && !expr.AsSelect().IsTestOnly():
			nextID++
			args = []ast.Expr{expr.AsSelect().Operand(), factory.NewLiteral(nextID, types.String(expr.AsSelect().FieldName()))}
		case expr.Kind() == ast.CallKind && expr.AsCall().FunctionName() == operators.Index:
			args = expr.AsCall().Args()
		}
		if args != nil && isTypedMap(args[0]) {
			expr.SetKindCase(factory.NewCall(expr.ID(), entryFunction, args...))
			tree.SetReference(expr.ID(), ast.NewFunctionReference(entryFunction))
		}
	}))
}
