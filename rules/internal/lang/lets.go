package lang

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"

	"github.com/unstick-dev/unstick/internal/text"
)

// Limits on the names of one rule or library, and on all that a rule comes to use.
const (
	maxLets     = 100
	maxUsedLets = 500
)

// Library is named expressions, with the other libraries that they may use. A rule's own are one too.
type Library struct {
	Name string
	Lets map[string]string
	Uses map[string]*Library
	// Usable names all that it could use, for a hint.
	Usable []string
}

// Let is one of a library's expressions.
type Let struct {
	Library *Library
	Name    string
}

// binding is a named expression as one rule has compiled it.
type binding struct {
	// variable is what CEL knows it as, and slot is where a scope keeps its value.
	variable string
	slot     int
	// expr is nil if it has a mistake.
	expr *Expr
}

// celType is dyn for a broken one, so that its users report only their own mistakes.
func (b *binding) celType() *cel.Type {
	if b.expr == nil {
		return cel.DynType
	}
	return b.expr.celType
}

// lets are the named expressions that a rule has come to use.
type lets struct {
	own *Library
	// bindings are by variable. The map is replaced and never changed, as evaluations read it while more is compiled.
	bindings atomic.Pointer[map[string]*binding]
	// libraries are in the order of their first use, and path is the definitions that are under way.
	libraries []*Library
	path      []Let
	issues    map[Let][]Issue
}

func newLets() *lets {
	l := &lets{own: &Library{}, issues: map[Let][]Issue{}}
	l.bindings.Store(&map[string]*binding{})
	return l
}

func (l *lets) all() map[string]*binding { return *l.bindings.Load() }

func (l *lets) bind(variable string, expr *Expr) {
	more := maps.Clone(l.all())
	more[variable] = &binding{variable, len(more), expr}
	l.bindings.Store(&more)
}

// find gives nil for another name, and for an expression with a mistake.
func (l *lets) find(variable string) *Expr {
	if let := l.all()[variable]; let != nil {
		return let.expr
	}
	return nil
}

// variable gives a library's names a mark that no rule can spell, so that neither hides the other's.
func (l *lets) variable(let Let) string {
	if let.Library == l.own {
		return let.Name
	}
	if !slices.Contains(l.libraries, let.Library) {
		l.libraries = append(l.libraries, let.Library)
	}
	return fmt.Sprintf("@%d:%s.%s", slices.Index(l.libraries, let.Library), let.Library.Name, let.Name)
}

var libraryMark = regexp.MustCompile(`@[0-9]+:`)

// asWritten takes those marks out again.
func asWritten(source string) string { return libraryMark.ReplaceAllString(source, "") }

var (
	identifier    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reservedNames = strings.Fields(`object params cluster target cause true false null in as break const continue else for
		function if import let loop package namespace return var void while
		bool bytes double dyn int list map string type uint optional`)
)

// CheckName says why a name cannot be that of an expression or a library, or gives nil.
func CheckName(name string) *Issue {
	if identifier.MatchString(name) && !slices.Contains(reservedNames, name) {
		return nil
	}
	return &Issue{Offset: -1, Message: name + " cannot be used as a name", Hint: "choose another, of letters, digits and underscores"}
}

// Define compiles a rule's named expressions, which may use each other in any order.
// Those of its libraries are compiled when something first uses them.
func (e *Env) Define(own *Library) {
	e.lets.own = own
	names := slices.Sorted(maps.Keys(own.Lets))
	e.variables = slices.AppendSeq(append(e.variables, names...), maps.Keys(own.Uses))
	if len(names) > maxLets {
		e.lets.issues[Let{own, names[maxLets]}] = []Issue{{Message: "there may be at most 100 names under let", Hint: "move some to a library"}}
		e.lets.own = &Library{Uses: own.Uses}
		return
	}
	if e.deferred {
		return
	}
	for _, name := range names {
		e.define(Let{own, name})
	}
}

// Uses reports whether something of a library has been compiled so far.
func (e *Env) Uses(library *Library) bool { return slices.Contains(e.lets.libraries, library) }

// LetIssues gives what is wrong with the named expressions that have been compiled so far, in order of name.
func (e *Env) LetIssues() iter.Seq2[Let, []Issue] {
	byName := func(a, b Let) int {
		return cmp.Or(cmp.Compare(a.Library.Name, b.Library.Name), cmp.Compare(a.Name, b.Name))
	}
	return func(yield func(Let, []Issue) bool) {
		for _, let := range slices.SortedFunc(maps.Keys(e.lets.issues), byName) {
			if !yield(let, e.lets.issues[let]) {
				return
			}
		}
	}
}

func (e *Env) define(let Let) {
	l := e.lets
	if _, done := l.issues[let]; done {
		return
	}
	var expr *Expr
	var issues []Issue
	switch start, badName := slices.Index(l.path, let), CheckName(let.Name); {
	case badName != nil:
		l.issues[let] = []Issue{*badName}
		return
	case let.Library.Uses[let.Name] != nil:
		issues = []Issue{{Offset: -1, Message: let.Name + " is also the name of a library under use", Hint: "choose another"}}
	case start >= 0:
		var circle []string
		for _, step := range append(slices.Clone(l.path[start:]), let) {
			circle = append(circle, asWritten(l.variable(step)))
		}
		issues = []Issue{{Message: "it depends on itself: " + strings.Join(circle, " → "), Hint: "break the circle"}}
	case len(l.all())+len(l.path) >= maxUsedLets:
		issues = []Issue{{Message: "a rule may use at most 500 names, with those of its libraries", Hint: "split the rule"}}
	default:
		l.path = append(l.path, let)
		expr, issues = e.compile(let.Library, let.Library.Lets[let.Name], passedOn)
		l.path = l.path[:len(l.path)-1]
	}
	if _, circular := l.issues[let]; !circular {
		l.issues[let] = issues
		l.bind(l.variable(let), expr)
	}
}

// resolve defines the names that an expression of a library uses, and puts their variables in their place.
func (e *Env) resolve(in *Library, tree *ast.AST) (used []*binding, issues []Issue) {
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		if isLoopVariable(ident) {
			continue
		}
		let, written, issue := in.meaning(ident)
		if issue != nil {
			position, _ := tree.SourceInfo().GetOffsetRange(ident.ID())
			issue.Offset += int(position.Start)
			issues = append(issues, *issue)
		}
		if written == nil {
			continue
		}
		e.define(let)
		variable := e.lets.variable(let)
		if bound := e.lets.all()[variable]; bound != nil && !slices.Contains(used, bound) {
			used = append(used, bound)
		}
		if let.Library != e.lets.own {
			written.SetKindCase(ast.NewExprFactory().NewIdent(written.ID(), variable))
		}
	}
	return used, issues
}

// meaning gives the named expression that starts at an identifier, and the part that names it. That is nil if there is none.
func (l *Library) meaning(ident ast.NavigableExpr) (let Let, written ast.NavigableExpr, issue *Issue) {
	name := ident.AsIdent()
	_, own := l.Lets[name]
	used := l.Uses[name]
	parent, inside := ident.Parent()
	switch {
	case own:
		return Let{l, name}, ident, nil
	case name == "params" && l.Name != "":
		issue = &Issue{Message: "a library cannot read params", Hint: "move this expression to the rule's let"}
	case used == nil && inside && parent.Kind() == ast.CallKind:
		// A call such as lists.range(3) stays CEL's, whatever somebody has named a library.
	case used == nil && name == l.Name:
		issue = &Issue{Message: name + " is this library's own name", Hint: fmt.Sprintf("inside it, leave out %q", name+".")}
	case used == nil && slices.Contains(l.Usable, name):
		issue = &Issue{Message: fmt.Sprintf("unknown name %q", name), Hint: "to use the library of that name, add use: [" + name + "]"}
	case used == nil:
	case !inside || parent.Kind() != ast.SelectKind || parent.AsSelect().IsTestOnly():
		issue = &Issue{Message: name + " is a library, not a value", Hint: "write " + name + ".NAME"}
	default:
		field := parent.AsSelect().FieldName()
		if _, has := used.Lets[field]; has {
			return Let{used, field}, parent, nil
		}
		hint := cmp.Or(text.Hint(field, slices.Collect(maps.Keys(used.Lets))), "see the names under its let")
		issue = &Issue{Offset: len(name) + 1, Message: fmt.Sprintf("the library %s has no %q", name, field), Hint: hint}
	}
	return Let{}, nil, issue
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

// Lets gives the named expressions that the evaluation has needed while it was Explaining, each after those that it uses.
func (s *Scope) Lets() []Value {
	var values []Value
	for _, let := range s.explained {
		name, value := asWritten(let.variable), s.lets[let.slot]
		if err, failed := value.(error); failed {
			values = append(values, Value{Source: name, Err: err})
		} else {
			values = append(values, Value{Source: name, Text: display(value)})
		}
	}
	return values
}
