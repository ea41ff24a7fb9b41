package lang

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/projection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// Limits on one expression.
const (
	maxExpressionSize  = 20_000
	maxExpressionDepth = 100
)

// The libraries' versions are pinned, so that an upgrade cannot change what a rule means.
var libraries = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(declareGlobals(),
		cel.OptionalTypes(cel.OptionalTypesVersion(2)), cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(), cel.EnableIdentifierEscapeSyntax(),
		cel.ParserExpressionSizeLimit(maxExpressionSize), cel.ParserRecursionLimit(maxExpressionDepth),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		ext.Strings(ext.StringsVersion(5)), ext.Lists(ext.ListsVersion(3), ext.ListsMaxRangeSize(maxRange)), ext.Sets(ext.SetsVersion(0)),
		ext.Bindings(ext.BindingsVersion(0)), ext.TwoVarComprehensions(ext.TwoVarComprehensionsVersion(0)),
		library.Quantity(), library.SemverLib(library.SemverVersion(1)), library.Lists(library.ListsVersion(0)), library.Regex(),
	)...)
})

// In a rule on built-in kinds, an owner or child is checked against all built-in kinds. In one on a custom resource it may be anything.
var (
	builtinBase = sync.OnceValues(func() (*cel.Env, error) { return baseFor(api().anyBuiltin) })
	customBase  = sync.OnceValues(func() (*cel.Env, error) { return baseFor(api().custom) })
)

func baseFor(anyObject *shape) (*cel.Env, error) {
	env, err := libraries()
	if err != nil {
		return nil, err
	}
	return env.Extend(append(declareMethods(anyObject), cel.EagerlyValidateDeclarations(true))...)
}

// Env compiles the expressions of one rule.
type Env struct {
	cel      *cel.Env
	provider *provider
	object   *shape
	params   ref.Val
	lets     *lets
	// deferred is set by Defer. compiling is held by whoever adds to the provider or the lets, or reads the provider.
	deferred  bool
	compiling *sync.Mutex
	// outer is set where With has added the variable focusName, of the shape focus.
	outer     *Env
	focusName string
	focus     func() *shape
	variables []string
	// matched are the rule's kinds, and focusOrigin is where its focus may come from.
	matched     []string
	focusOrigin trace
	// fields are those that the expressions read of custom resources.
	fields map[reading]bool
	// reads are the kinds that the expressions join.
	reads sets.Set[string]
	// lint is nil but for a second look. defined then has the shapes of the custom kinds.
	lint    *Lint
	defined map[string]*shape
}

// NewEnv prepares for a rule on some kinds. lint is nil for a rule that is to run.
func NewEnv(matched []string, params map[string]json.RawMessage, lint *Lint) (*Env, error) {
	e := &Env{
		provider: &provider{own: shapes{}, missed: map[string]*shape{}}, reads: sets.New[string](), lint: lint, defined: map[string]*shape{},
		lets: newLets(), compiling: new(sync.Mutex), variables: []string{"object", "params", "cluster"},
		matched: matched, fields: map[reading]bool{},
	}
	var declared []cel.EnvOption
	if lint != nil {
		for _, kind := range lint.Watched {
			if custom, found := lint.Definitions[kind]; found {
				e.defined[kind] = e.provider.own.defineKind(kind, custom.schema)
			}
		}
		declared = declareKinds(e.defined)
	}
	e.object = e.shapeOfKinds(matched)
	data, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	constants, err := new(packed.Packer).Pack(data)
	if err != nil {
		return nil, err
	}
	paramsShape := e.provider.own.define("unstick.Params", map[string]*shape{})
	for name, value := range constants.Fields() {
		paramsShape.fields[name] = shapeOfConstant(value)
	}
	e.params = read(constants, paramsShape)

	base := builtinBase
	if e.object.custom {
		base = customBase
	}
	if e.cel, err = base(); err != nil {
		return nil, err
	}
	e.provider.Provider = e.cel.CELTypeProvider()
	e.cel, err = e.cel.Extend(append(declared, cel.CustomTypeProvider(e.provider), cel.CustomTypeAdapter(sharedAdapter{e.cel.CELTypeAdapter()}),
		cel.Variable("object", e.object.celType),
		cel.Variable("params", paramsShape.celType), cel.Variable("cluster", api().cluster.celType))...)
	return e, err
}

// sharedAdapter hides a registry of types, which never changes here, from CEL, which would copy it for each expression.
type sharedAdapter struct{ types.Adapter }

func (e *Env) shapeOfKinds(names []string) *shape {
	var parts []*shape
	for _, name := range names {
		parts = append(parts, cmp.Or(api().byKind[name], e.defined[name]))
	}
	if len(parts) == 0 || slices.Contains(parts, nil) {
		return api().custom
	}
	return e.provider.own.union("k8s."+strings.Join(names, "Or"), parts)
}

// With adds the variable `target` or `cause`, an object of one of some kinds. No kinds stands for any.
func (e *Env) With(variable string, kinds []string) *Env {
	return e.withObjects(variable, func() []string { return kinds }, kinds)
}

// WithObjectOf is With for the kinds that an expression gives. That may be nil, for one with a mistake.
func (e *Env) WithObjectOf(variable string, objects *Expr) *Env {
	if objects == nil {
		return e.With(variable, nil)
	}
	return e.withObjects(variable, func() []string { return objects.compiled().Kinds }, objects.Kinds)
}

// withObjects has the kinds twice, as tracing needs them at once and is not done where compiling is deferred.
func (e *Env) withObjects(variable string, kinds func() []string, traced []string) *Env {
	if len(traced) == 0 {
		traced = []string{anyKind}
	}
	return e.with(variable, objectsOf(traced...), func() *shape {
		names := kinds()
		if len(names) == 0 && !e.object.custom {
			return api().anyBuiltin
		}
		e.compiling.Lock()
		defer e.compiling.Unlock()
		return e.shapeOfKinds(names)
	})
}

// WithItemOf adds the variable `item`, an entry of what an expression gives. That may be nil, for one with a mistake.
func (e *Env) WithItemOf(list *Expr) *Env {
	if list == nil {
		return e.with(itemVariable, trace{}, func() *shape { return dynShape })
	}
	origin := list.origin.step(projection.ListEntry)
	if list.celType.Kind() != types.ListKind {
		// A single value counts as a list of one.
		origin = either(origin, list.origin)
	}
	return e.with(itemVariable, origin, func() *shape { return &shape{celType: elementOrItself(list.compiled().celType)} })
}

func (e *Env) with(variable string, origin trace, as func() *shape) *Env {
	inner := *e
	inner.outer, inner.variables = e, append(slices.Clone(e.variables), variable)
	inner.focusName, inner.focus, inner.focusOrigin = variable, sync.OnceValue(as), origin
	return &inner
}

// declaring gives what checks an expression that uses some named ones. CEL copies every declaration
// whenever it is given more, so it is given only those, and no macros, which have been expanded by now.
func (e *Env) declaring(used []*binding) (*cel.Env, *Issue) {
	if len(used) == 0 && e.outer == nil {
		return e.cel, nil
	}
	options := []cel.EnvOption{cel.ClearMacros()}
	for _, let := range used {
		options = append(options, cel.Variable(let.variable, let.celType()))
	}
	if e.outer != nil {
		if _, taken := e.lets.own.Lets[e.focusName]; taken || e.lets.own.Uses[e.focusName] != nil {
			return nil, &Issue{Message: e.focusName + " has a meaning of its own here, and is also a name under let or use", Hint: "rename that one"}
		}
		options = append(options, cel.Variable(e.focusName, e.focus().celType))
	}
	extended, err := e.cel.Extend(options...)
	if err != nil {
		// A name under let is also that of a variable, which is reported where it is defined.
		return e.cel, nil
	}
	return extended, nil
}

// Reads lists the kinds that the expressions compiled so far join.
func (e *Env) Reads() []string { return sets.List(e.reads) }

// CheckKinds is CheckKind that also takes a pattern.
func CheckKinds(written string) (string, *Issue) {
	if kinds.IsPattern(written) && kindPattern.MatchString(written) {
		return written, nil
	}
	return CheckKind(written)
}

// CheckKind gives the canonical form of a kind that a rule names, or what is wrong with it.
func CheckKind(written string) (string, *Issue) {
	name := kinds.Canonical(written)
	kind, group, _ := strings.Cut(name, ".")
	_, builtin := kinds.Builtin(name)
	switch {
	case kinds.Secret(name):
		return "", &Issue{Message: "unstick never reads " + name + "s", Hint: "look for the event or condition that a missing one causes"}
	case builtin, misspeltBuiltin(kind, group) == "" && kindName.MatchString(kind) && groupName.MatchString(group):
		return name, nil
	}
	hint := "write a custom resource with its group, like Certificate.cert-manager.io"
	short, _ := kinds.FromKubectl(written)
	if meant := cmp.Or(misspeltBuiltin(kind, group), short.Name, text.Closest(written, slices.Collect(maps.Keys(api().byKind)))); meant != "" {
		hint = "did you mean " + meant + "?"
	}
	return "", &Issue{Message: "unknown kind " + strconv.Quote(written), Hint: hint}
}

// misspeltBuiltin gives the built-in kind that a name with a group is a slip for. The group of a custom resource has a dot.
func misspeltBuiltin(kind, group string) string {
	for _, builtin := range kinds.All() {
		inGroup := group != "" && (group == builtin.Resource.Group || !strings.Contains(group, "."))
		if inGroup && (strings.EqualFold(kind, builtin.Name) || levenshtein.ComputeDistance(kind[:min(len(kind), 100)], builtin.Name) == 1) {
			return builtin.Name
		}
	}
	return ""
}

var (
	kindPattern = regexp.MustCompile(`^[A-Z*][A-Za-z0-9*]*(\.[a-z0-9*.-]+)?$`)
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	groupName   = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
)
