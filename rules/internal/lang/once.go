package lang

import (
	"slices"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

const (
	// worthKeeping is the least cost of an answer that is kept for the next object.
	worthKeeping = 1000
	// shortList is the most objects in a list that is known by what it holds. A longer one is only known as itself.
	shortList = 8
)

// share finds the largest parts with a loop that read one variable alone, such as a CronJob or some budgets.
// Thousands of objects may lead to the same, and the part is then worked out once for them all.
func (p *planner) share(expr ast.Expr, sharedBy string) {
	variables, loops := inputs(expr)
	if !loops {
		return
	}
	// Looking at a name for the object's events would have every one of them wake the rule.
	if len(variables) == 1 && variables[0] != "object" && variables[0] != sharedBy && p.ownEvents(variables[0]) == nil {
		sharedBy = variables[0]
		p.wrap(expr, func(work interpreter.InterpretableV2) interpreter.InterpretableV2 {
			return standIn{work, (&sharedPart{work, variables[0]}).exec}
		})
	}
	for _, part := range partsOf(expr) {
		p.share(part, sharedBy)
	}
}

// inputs gives the variables that an expression reads from outside, and says whether it has a loop.
func inputs(expr ast.Expr) (variables []string, loops bool) {
	switch {
	case expr.Kind() == ast.IdentKind && expr.AsIdent() != scopeVariable:
		return []string{expr.AsIdent()}, false
	case expr.AsCall().FunctionName() == knownFunction:
		// It asks about the object's namespace.
		variables = []string{"object"}
	}
	loop, isLoop := expr.AsComprehension(), expr.Kind() == ast.ComprehensionKind
	for i, part := range partsOf(expr) {
		inner, innerLoops := inputs(part)
		for _, name := range inner {
			// A loop's range and first value are outside it.
			bound := isLoop && i > 1 && (name == loop.IterVar() || name == loop.IterVar2() || name == loop.AccuVar())
			if !bound && !slices.Contains(variables, name) {
				variables = append(variables, name)
			}
		}
		loops = loops || innerLoops
	}
	return variables, loops || isLoop
}

type sharedPart struct {
	work     interpreter.InterpretableV2
	variable string
}

type sharedKey struct {
	part    *sharedPart
	objects [shortList]*mirror.Object
	shape   *shape
	list    traits.Lister
}

func (p *sharedPart) exec(frame *interpreter.ExecutionFrame) ref.Val {
	s := scopeOf(frame)
	input, _ := frame.ResolveName(p.variable)
	key := sharedKey{part: p}
	if !key.identify(input) {
		return p.work.Exec(frame)
	}
	return once(s, key, func() (ref.Val, uint64) {
		cost := s.Cost
		value := p.work.Exec(frame)
		if s.Cost-cost < worthKeeping || types.IsError(value) {
			return value, 0
		}
		return value, s.weigh(value)
	})
}

// once is mirror.Once for work that may also depend on the time.
func once[T any](s *Scope, key any, work func() (answer T, size uint64)) T {
	type timedKey struct {
		key any
		now time.Time
	}
	type timedAnswer struct {
		answer T
		wake   time.Time
	}
	done := mirror.Once(s.Reader, timedKey{key, s.Now}, func() (timedAnswer, uint64) {
		defer s.WakeAt(s.Wake)
		s.Wake = time.Time{}
		answer, size := work()
		return timedAnswer{answer, s.Wake}, size
	})
	s.WakeAt(done.wake)
	return done.answer
}

// identify reports whether a value is an object or a list of them, as the mirror has them now.
func (k *sharedKey) identify(value any) bool {
	switch v := value.(type) {
	case *record:
		k.objects[0], k.shape = v.object, v.shape
		return v.current()
	case traits.Lister:
		size := sizeOf(v)
		for i := range min(size, shortList) {
			item, is := v.Get(types.Int(i)).(*record)
			if !is || !item.current() {
				return false
			}
			k.objects[i] = item.object
		}
		if size > shortList {
			k.list = v
		}
		return size > 0
	}
	return false
}

// current is false for a part of an object, and for an earlier state of one, which a Question may hold.
func (r *record) current() bool { return r.object != nil && r.doc == r.object.Doc }

func sizeOf(items traits.Sizer) int {
	size, _ := items.Size().(types.Int)
	return int(size)
}

// objectSet is a list of objects that finds one without a search.
type objectSet struct {
	traits.Lister
	members map[*mirror.Object]bool
}

func (o *objectSet) Contains(value ref.Val) ref.Val {
	item, is := value.(*record)
	if !is || item.object == nil {
		return o.Lister.Contains(value)
	}
	return types.Bool(o.members[item.object])
}

// searchable prepares a long list of objects for `in`, which a loop may ask as often as the list is long.
func (s *Scope) searchable(value ref.Val) ref.Val {
	var key sharedKey
	if !key.identify(value) || key.list == nil {
		return value
	}
	return mirror.Once(s.Reader, key, func() (ref.Val, uint64) {
		set := &objectSet{key.list, map[*mirror.Object]bool{}}
		s.spend(s.weigh(value))
		for each := key.list.Iterator(); each.HasNext() == types.True; {
			item, is := each.Next().(*record)
			if !is || item.object == nil {
				return value, 0
			}
			set.members[item.object] = true
		}
		return set, uint64(len(set.members))
	})
}
