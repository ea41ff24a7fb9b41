package lang

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
)

const maxLets = 100

// lets are a rule's named expressions, each after those that it uses.
type lets struct {
	order []*Expr
	names []string
	index map[string]int
}

// find gives nil for another name, and for an expression with a mistake.
func (l *lets) find(name string) *Expr {
	if index, isLet := l.index[name]; isLet {
		return l.order[index]
	}
	return nil
}

var (
	identifier    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reservedNames = strings.Fields(`object params cluster target cause true false null in as break const continue else for
		function if import let loop package namespace return var void while
		bool bytes double dyn int list map string type uint optional`)
)

// Let compiles the named expressions, which may use each other in any order. It gives the issues of each.
func (e *Env) Let(sources map[string]string) map[string][]Issue {
	issues := map[string][]Issue{}
	var define func(name string, path []string)
	define = func(name string, path []string) {
		if _, done := issues[name]; done {
			return
		}
		if start := slices.Index(path, name); start >= 0 {
			issues[name] = []Issue{{Message: "it depends on itself: " + strings.Join(append(path[start:], name), " → "), Hint: "break the circle"}}
			e.declareLet(name, nil)
			return
		}
		for _, used := range e.namesIn(sources[name]) {
			if _, isLet := sources[used]; isLet {
				define(used, append(slices.Clone(path), name))
			}
		}
		if _, circular := issues[name]; !circular {
			issues[name] = e.defineLet(name, sources[name])
		}
	}
	e.variables = slices.AppendSeq(e.variables, maps.Keys(sources))
	for i, name := range slices.Sorted(maps.Keys(sources)) {
		if len(sources) <= maxLets {
			define(name, nil)
		} else if i == maxLets {
			issues[name] = []Issue{{Message: "a rule may have at most 100 names under let", Hint: "split the rule"}}
		}
	}
	return issues
}

func (e *Env) defineLet(name, source string) []Issue {
	if !identifier.MatchString(name) || slices.Contains(reservedNames, name) {
		return []Issue{{Offset: -1, Message: name + " cannot be used as a name", Hint: "choose another, of letters, digits and underscores"}}
	}
	expr, issues := e.Compile(source, Anything)
	e.declareLet(name, expr)
	return issues
}

// declareLet declares a broken one as dyn, so that its users report only their own mistakes.
func (e *Env) declareLet(name string, expr *Expr) {
	celType := cel.DynType
	if expr != nil {
		celType = expr.celType
	}
	// This fails only for a name that is declared twice, and those are reserved.
	if extended, err := e.cel.Extend(cel.Variable(name, celType)); err == nil {
		e.cel = extended
	}
	e.lets.index[name] = len(e.lets.order)
	e.lets.order, e.lets.names = append(e.lets.order, expr), append(e.lets.names, name)
}

// namesIn lists the identifiers of an expression that are not its own loop variables.
func (e *Env) namesIn(source string) []string {
	parsed, issues := e.cel.Parse(source)
	if issues.Err() != nil {
		return nil
	}
	var names []string
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if !isLoopVariable(ident) {
			names = append(names, ident.AsIdent())
		}
	}
	return names
}

func isLoopVariable(ident ast.NavigableExpr) bool {
	for child := ident; ; {
		parent, has := child.Parent()
		if !has {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			inside := child.ID() != loop.IterRange().ID() && child.ID() != loop.AccuInit().ID()
			if inside && slices.Contains([]string{loop.IterVar(), loop.IterVar2(), loop.AccuVar()}, ident.AsIdent()) {
				return true
			}
		}
		child = parent
	}
}

// Value is an expression's source with what it gave, for `rules explain`.
type Value struct {
	Source string
	Text   string
	Err    error
}

// Lets gives the named expressions that the evaluation has needed so far.
func (s *Scope) Lets() []Value {
	var values []Value
	for i, value := range s.lets {
		if err, failed := value.(error); failed {
			values = append(values, Value{Source: s.env.lets.names[i], Err: err})
		} else if value != nil {
			values = append(values, Value{Source: s.env.lets.names[i], Text: display(value)})
		}
	}
	return values
}
