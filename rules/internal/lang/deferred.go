package lang

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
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
		expr, issues := e.compileNow(source, want)
		if expr == nil {
			err := fmt.Errorf("it does not compile: %s", issues[0].Message)
			return &Expr{Source: source, program: func() (cel.Program, error) { return nil, err }}
		}
		return expr
	})}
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

// compiled gives the expression with all its fields filled in.
func (x *Expr) compiled() *Expr {
	if x.later != nil {
		return x.later()
	}
	return x
}
