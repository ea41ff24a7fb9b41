package lang

import (
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// floor cheaply gives a time that an expression's own cannot be before, or zero
// if it knows none. The floor of a list of times is that of its latest.
type floor func(*Scope) time.Time

// NotBefore gives a time that Time's answer cannot be before. Unless it is zero, Time gives a time or fails.
func (x *Expr) NotBefore(s *Scope) time.Time { return x.compiled().floor.at(s) }

func (f floor) at(s *Scope) time.Time {
	if f == nil {
		return time.Time{}
	}
	return f(s)
}

// floorOf finds the object's own times in what a max() is taken of. It gives nil if there are none.
func (e *Env) floorOf(tree *ast.AST, expr ast.Expr) floor {
	if find, as := e.shortener().field(expr); as == timeShape {
		return func(s *Scope) time.Time { return find(s, "").Time() }
	}
	if let := e.lets.find(expr.AsIdent()); let != nil {
		return let.floor
	}
	switch call := expr.AsCall(); {
	case expr.Kind() == ast.ListKind:
		return e.highestFloor(tree, expr.AsList().Elements())
	case call.FunctionName() == operators.Add && tree.GetType(expr.ID()).Kind() == types.ListKind, call.FunctionName() == "optional.of":
		return e.highestFloor(tree, call.Args())
	case call.FunctionName() == "max":
		return e.floorOf(tree, call.Target())
	case call.FunctionName() == operators.Conditional:
		return e.eitherFloor(tree, call.Args()[0], e.floorOf(tree, call.Args()[1]), e.floorOf(tree, call.Args()[2]))
	}
	return nil
}

func (e *Env) highestFloor(tree *ast.AST, parts []ast.Expr) floor {
	var floors []floor
	for _, part := range parts {
		if found := e.floorOf(tree, part); found != nil {
			floors = append(floors, found)
		}
	}
	if floors == nil {
		return nil
	}
	return func(s *Scope) (highest time.Time) {
		for _, f := range floors {
			// Names that each use the last twice would otherwise double the work with every one.
			if s.Cost++; s.overspent() {
				break
			}
			if moment := f(s); moment.After(highest) {
				highest = moment
			}
		}
		return highest
	}
}

func (e *Env) eitherFloor(tree *ast.AST, condition ast.Expr, then, otherwise floor) floor {
	if then == nil && otherwise == nil {
		return nil
	}
	test := e.plan(tree, condition)
	return func(s *Scope) time.Time {
		switch holds, err := test.Bool(s); {
		case err != nil:
			return time.Time{}
		case holds:
			return then.at(s)
		}
		return otherwise.at(s)
	}
}
