package lang

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/utils/lru"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

var (
	// searching functions go through a text once for each part of a pattern.
	searching = map[string]*interpreter.RegexOptimization{
		"matches": interpreter.MatchesRegexOptimization, "find": library.FindRegexOptimization, "findAll": library.FindAllRegexOptimization,
	}
	// guarded functions, like those, can do far more work than their operands are large.
	guarded = []string{"replace", "join", "distinct", "sets.contains", "sets.equivalent", "sets.intersects", "quantity", "isQuantity"}
)

// Anyone can put 1e999999999 in an annotation, and comparing it would write out every digit.
var hugeQuantity = regexp.MustCompile(`(?s)[eE][-+]?[0-9]{3}|^.{64}`)

// searchPrice is CEL's for each ten bytes of the text.
func searchPrice(pattern string) uint64 { return uint64(len(pattern)/4) + 1 }

// guard has a call that could be enormous paid for before it is made.
func (p *planner) guard(call interpreter.InterpretableCall, wrapped bool) (interpreter.InterpretableV2, error) {
	function, operands := call.Function(), call.Args()
	switch pattern, written := p.patterns[call.ID()]; {
	case written && wrapped:
		// CEL compiles the pattern only of a call that it can see.
		return searching[function].Factory(call, pattern)
	case written, searching[function] == nil && !slices.Contains(guarded, function):
		return call, nil
	}
	run, err := p.implementation(function)
	return standIn{call, func(frame *interpreter.ExecutionFrame) ref.Val {
		args := make([]ref.Val, len(operands))
		for i, operand := range operands {
			if args[i] = operand.Exec(frame); types.IsError(args[i]) {
				return args[i]
			}
		}
		switch hugeNumber := strings.HasSuffix(function, "uantity") && hugeQuantity.MatchString(format(args[0])); {
		case hugeNumber && function == "isQuantity":
			return types.False
		case hugeNumber:
			return types.NewErr("the quantity is too long, or its exponent is")
		}
		if function == "distinct" {
			if hashed := distinct(args[0]); hashed != nil {
				return hashed
			}
		}
		s := scopeOf(frame)
		s.spend(s.product(function, args))
		return run(args)
	}}, err
}

func (p *planner) implementation(function string) (func([]ref.Val) ref.Val, error) {
	if function == "matches" {
		return matches, nil
	}
	bindings, err := p.env.Functions()[function].Bindings()
	if err != nil {
		return nil, err
	}
	for _, binding := range bindings {
		if binding.Operator != function {
			continue
		}
		return func(args []ref.Val) ref.Val {
			switch {
			case len(args) == 1 && binding.Unary != nil:
				return binding.Unary(args[0])
			case len(args) == 2 && binding.Binary != nil:
				return binding.Binary(args[0], args[1])
			}
			return binding.Function(args...)
		}, nil
	}
	return nil, fmt.Errorf("no implementation of %s", function)
}

func (s *Scope) product(function string, args []ref.Val) uint64 {
	switch {
	case function == "replace":
		return uint64(strings.Count(format(args[0]), format(args[1]))) * s.weigh(args[2])
	case function == "distinct":
		return s.weigh(args[0]) * s.weigh(args[0])
	case len(args) == 1:
		return 0
	case searching[function] != nil:
		return s.weigh(args[0]) * searchPrice(format(args[1]))
	}
	return s.weigh(args[0]) * s.weigh(args[1])
}

// distinct takes a list of objects and strings, where CEL would compare each with all before it. It gives nil for any other.
func distinct(value ref.Val) ref.Val {
	items, isList := value.(traits.Lister)
	if !isList {
		return nil
	}
	type identity struct {
		object *mirror.Object
		text   types.String
	}
	var kept []ref.Val
	seen := map[identity]bool{}
	for each := items.Iterator(); each.HasNext() == types.True; {
		var id identity
		item := each.Next()
		if whole, is := item.(*record); is && whole.object != nil {
			id.object = whole.object
		} else if id.text, is = item.(types.String); !is {
			return nil
		}
		if !seen[id] {
			kept, seen[id] = append(kept, item), true
		}
	}
	return list(kept)
}

// maxKeptPattern bounds the memory of patterns, which has those that are not written out in their call, such as a rule's params.
const maxKeptPattern = 500

var patterns = lru.New(64)

func matches(args []ref.Val) ref.Val {
	text, isText := args[0].(types.String)
	pattern, isPattern := args[1].(types.String)
	if !isText || !isPattern {
		return types.NewErr("no such overload: matches")
	}
	kept, _ := patterns.Get(pattern)
	compiled, found := kept.(*regexp.Regexp)
	if !found {
		// It may be a part of an object, which it would keep alive.
		own := strings.Clone(string(pattern))
		var err error
		if compiled, err = regexp.Compile(own); err != nil {
			return types.WrapErr(err)
		}
		if len(own) <= maxKeptPattern {
			patterns.Add(types.String(own), compiled)
		}
	}
	return types.Bool(compiled.MatchString(string(text)))
}
