package lang

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// Query is a condition on `cause` that may be asked of many objects for many others.
type Query struct {
	env     *Env
	clauses func() []queryClause
}

type queryClause struct {
	*Expr
	// inputs are what it reads of the object and of the named expressions: a variable, and the fields below it.
	inputs     [][]string
	readsCause bool
}

// NewQuery takes a condition, which may be nil, and the Env that declared `cause` for it.
func NewQuery(env *Env, condition *Expr) *Query {
	return &Query{env, sync.OnceValue(func() (clauses []queryClause) {
		if condition == nil {
			return nil
		}
		for _, clause := range condition.conjuncts() {
			clauses = append(clauses, env.inputsOf(clause.compiled()))
		}
		return clauses
	})}
}

func (e *Env) inputsOf(clause *Expr) queryClause {
	found := queryClause{Expr: clause}
	for _, ident := range ast.MatchDescendants(ast.NavigateExpr(clause.tree, clause.root), ast.KindMatcher(ast.IdentKind)) {
		switch name := ident.AsIdent(); {
		case isLoopVariable(ident):
		case name == e.focusName:
			found.readsCause = true
		case name == "object" || e.lets.find(name) != nil:
			path := []string{name}
			for parent, inside := ident.Parent(); inside && parent.Kind() == ast.SelectKind && !parent.AsSelect().IsTestOnly(); parent, inside = parent.Parent() {
				path = append(path, parent.AsSelect().FieldName())
			}
			found.inputs = append(found.inputs, path)
		}
	}
	return found
}

// Question is a query as one object asks it. It can be answered after that object's evaluation has ended.
type Question struct {
	// Key is equal for questions that have the same answers.
	Key   QuestionKey
	open  []*Expr
	frame frame
}

// QuestionKey is a query and the values that it reads.
type QuestionKey struct {
	query  *Query
	inputs string
}

// Pose reads what the query needs of the scope's object. It gives nil if that is enough to rule out every cause.
func (q *Query) Pose(s *Scope) *Question {
	var open []queryClause
	for _, clause := range q.clauses() {
		if clause.readsCause {
			open = append(open, clause)
		} else if holds, err := clause.Bool(s); err != nil {
			open = append(open, clause)
		} else if !holds {
			return nil
		}
	}
	question := &Question{}
	var inputs strings.Builder
	for _, clause := range open {
		question.open = append(question.open, clause.Expr)
		fmt.Fprintf(&inputs, "%p", clause.Expr)
		for _, path := range clause.inputs {
			identify(&inputs, s.valueAt(path))
		}
	}
	question.Key, question.frame = QuestionKey{q, inputs.String()}, s.frame
	question.frame.lets = slices.Clone(s.lets)
	return question
}

func (s *Scope) valueAt(path []string) ref.Val {
	start, _ := s.ResolveName(path[0])
	value, _ := start.(ref.Val)
	for _, field := range path[1:] {
		fields, has := value.(traits.Indexer)
		if !has {
			break
		}
		value = fields.Get(types.String(field))
	}
	return value
}

// identify writes the same only for values that are the same.
func identify(to *strings.Builder, value ref.Val) {
	switch v := value.(type) {
	case *record:
		fmt.Fprintf(to, "r%p,%d:%s", v.object, len(v.doc), v.whole())
	case *mapping:
		fmt.Fprintf(to, "m%d:%s", len(v.doc), v.doc)
	case *types.Optional:
		to.WriteByte('?')
		identify(to, unwrap(v))
	case traits.Iterable:
		to.WriteByte('[')
		for each := v.Iterator(); each.HasNext() == types.True; {
			entry := each.Next()
			identify(to, entry)
			if entries, isMap := v.(traits.Mapper); isMap {
				identify(to, entries.Get(entry))
			}
		}
		to.WriteByte(']')
	default:
		fmt.Fprintf(to, "%T%q", v, fmt.Sprint(v.Value()))
	}
}

// Answer evaluates the question of one object, as a new evaluation that keeps the scope's topics and wake.
func (q *Question) Answer(s *Scope, cause *mirror.Object) (bool, error) {
	if len(q.open) > 0 && cause.Gone() {
		return false, nil
	}
	own := s.frame
	defer func() { s.frame = own }()
	s.frame, s.Cost = q.frame, 0
	s.Focus(q.Key.query.env, cause)
	return allHold(s, q.open)
}
