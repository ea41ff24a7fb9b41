package lang

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	exprpb "google.golang.org/genproto/googleapis/api/expr/v1alpha1"
)

// Defer is for a rule that is known to be right, and to join these kinds. Each of its expressions is then compiled
// when it is first evaluated, which most never are. No mistakes are reported, and Fields and Uses know of nothing.
// It comes before Define.
func (e *Env) Defer(reads []string) {
	e.deferred = true
	e.reads.Insert(reads...)
}

// Compiles reports whether a text is an expression without mistakes, also in an Env that defers.
func (e *Env) Compiles(source string) bool {
	expr, _ := e.compileNow(source, Anything)
	return expr != nil
}

func (e *Env) compileLater(source string, want Want) *Expr {
	return &Expr{Source: source, later: sync.OnceValue(func() *Expr {
		if clauses := e.laterClauses(source, want); clauses != nil {
			return &Expr{Source: source, celType: cel.BoolType, clauses: clauses}
		}
		expr, issues := e.compileNow(source, want)
		if expr == nil {
			err := fmt.Errorf("it does not compile: %s", issues[0].Message)
			return &Expr{Source: source, program: func() (cel.Program, error) { return nil, err }}
		}
		return expr
	})}
}

// laterClauses splits a condition at its top-level &&, if it has one. In a healthy cluster few get past their first clause.
func (e *Env) laterClauses(source string, want Want) (clauses []*Expr) {
	if want != Bool {
		return nil
	}
	parsed, failures := e.parse(source)
	if failures.Err() != nil {
		return nil
	}
	tree := parsed.NativeRep()
	if terms := conjuncts(tree.Expr()); len(terms) > 1 {
		for _, term := range terms {
			clauses = append(clauses, e.compileLater(unparse(tree, term), Bool))
		}
	}
	return clauses
}

func (e *Env) compileNow(source string, want Want) (*Expr, []Issue) {
	if e.focus != nil {
		// This may compile another expression, so it cannot wait until the lock is held.
		e.focus()
	}
	e.compiling.Lock()
	defer e.compiling.Unlock()
	return e.compile(e.lets.own, source, want)
}

// parsedBefore has the expressions of the rules that defer, by their source. Many of those rules use the same few of a library.
var parsedBefore sync.Map

// parse gives a tree that the caller may change.
func (e *Env) parse(source string) (*cel.Ast, *cel.Issues) {
	if known, found := parsedBefore.Load(source); found && e.deferred {
		return cel.ParsedExprToAstWithSource(known.(*exprpb.ParsedExpr), common.NewTextSource(source)), nil
	}
	tree, failures := e.cel.Parse(source)
	if e.deferred && failures.Err() == nil {
		if copied, err := cel.AstToParsedExpr(tree); err == nil {
			parsedBefore.Store(source, copied)
		}
	}
	return tree, failures
}

// compiled gives the expression with all its fields filled in.
func (x *Expr) compiled() *Expr {
	if x.later != nil {
		return x.later()
	}
	return x
}
