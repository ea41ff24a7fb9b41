package lang

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// Macros turn the global functions into these, which take the scope as their
// first argument. A call that names a kind goes through a function for that kind, so that its result is typed.
const (
	lookupFunction    = "@lookup"
	listFunction      = "@list"
	objectsFunction   = "@objects"
	knownFunction     = "@known"
	olderThanFunction = "@olderThan"
	entryFunction     = "@entry"
)

// signatures are shown when a call does not fit.
var signatures = map[string]string{
	"lookup": `lookup("Kind", namespace, name)`, "known": `known("Kind")`, "objects": `objects("Kind", namespace)`,
	"olderThan": `olderThan(timestamp, duration)`,
	"children":  `o.children() or o.children("Kind.group")`,
	"pods":      `o.pods() or o.pods("Terminating")`, "condition": `o.condition("Ready")`, "brief": "list.brief() or list.brief(3)",
	"nextRun": `nextRun(schedule, timeZone, timestamp)`, "earliest": "times.earliest(2)", "take": "list.take(3)",
	"seconds": "seconds(30)", "scaledUp": `scaledUp("25%", replicas)`, "scaledDown": `scaledDown("25%", replicas)`,
}

// The comments that begin with a call are copied into docs/reference/cel.md.
func declareGlobals() []cel.EnvOption {
	anyList := cel.ListType(cel.TypeParamType("T"))
	return slices.Concat(declareKinds(api().byKind), declareKind("", api().custom), []cel.EnvOption{
		cel.Variable(scopeVariable, scopeType),
		cel.Macros(cel.GlobalMacro("known", 1, withScope(knownFunction)), cel.GlobalMacro("olderThan", 2, withScope(olderThanFunction))),
		// `known("Kind")` says whether unstick can see that kind.
		cel.Function(knownFunction, cel.Overload("known", []*cel.Type{scopeType, cel.StringType}, cel.BoolType, scoped(known))),
		cel.Function(objectsFunction, cel.Overload("objects", []*cel.Type{scopeType, cel.StringType, cel.StringType}, cel.DynType, scoped(allOfKind))),
		// `olderThan(time, "10m")` says whether that long has passed, and wakes the rule when it has. It is false for an absent time.
		cel.Function(olderThanFunction,
			cel.Overload("older_than", []*cel.Type{scopeType, cel.TimestampType, cel.DurationType}, cel.BoolType, scoped(olderThan)),
			cel.Overload("older_than_text", []*cel.Type{scopeType, cel.TimestampType, cel.StringType}, cel.BoolType, scoped(olderThan)),
			cel.Overload("text_older_than", []*cel.Type{scopeType, cel.StringType, cel.DurationType}, cel.BoolType, scoped(olderThan)),
			cel.Overload("text_older_than_text", []*cel.Type{scopeType, cel.StringType, cel.StringType}, cel.BoolType, scoped(olderThan))),
		cel.Function(entryFunction, cel.Overload(entryFunction, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(entryOrEmpty))),
		// `list.brief(n)` gives text such as "a, b and 7 more", with n items. Without n it shows five.
		cel.Function("brief",
			cel.MemberOverload("list_brief", []*cel.Type{cel.ListType(cel.DynType)}, cel.StringType,
				cel.UnaryBinding(func(items ref.Val) ref.Val { return brief(items, types.Int(5)) })),
			cel.MemberOverload("list_brief_int", []*cel.Type{cel.ListType(cel.DynType), cel.IntType}, cel.StringType, cel.BinaryBinding(brief))),
		// `list.take(n)` gives the first n entries.
		cel.Function("take", cel.MemberOverload("list_take", []*cel.Type{anyList, cel.IntType}, anyList, cel.BinaryBinding(take))),
		// `seconds(n)` gives a duration of n seconds.
		cel.Function("seconds", cel.Overload("seconds", []*cel.Type{cel.IntType}, cel.DurationType, cel.UnaryBinding(seconds))),
		// `scaledUp(value, total)` reads a number, or a percentage of total such as maxSurge, and rounds up.
		cel.Function("scaledUp", cel.Overload("scaled_up", []*cel.Type{cel.DynType, cel.IntType}, cel.IntType, scaled(true))),
		// `scaledDown(value, total)` does the same, and rounds down.
		cel.Function("scaledDown", cel.Overload("scaled_down", []*cel.Type{cel.DynType, cel.IntType}, cel.IntType, scaled(false))),
		// `times.earliest(n)` gives the nth earliest of some times, or an absent time if there are fewer.
		cel.Function("earliest",
			cel.MemberOverload("list_earliest", []*cel.Type{cel.ListType(cel.TimestampType), cel.IntType}, cel.TimestampType, cel.BinaryBinding(earliest))),
		// `nextRun(schedule, timeZone, after)` gives a cron schedule's next run, or an absent time if it is unreadable. An empty or unknown zone is UTC.
		cel.Function("nextRun",
			cel.Overload("next_run", []*cel.Type{cel.StringType, cel.StringType, cel.TimestampType}, cel.TimestampType, cel.FunctionBinding(nextRun))),
	})
}

func scoped(call func(*Scope, []ref.Val) ref.Val) cel.OverloadOpt {
	return cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		scope, _ := args[0].(scopeValue)
		return call(scope.scope, args[1:])
	})
}

func withScope(function string) cel.MacroFactory {
	return func(expand cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
		return expand.NewCall(function, append([]ast.Expr{expand.NewIdent(scopeVariable)}, args...)...), nil
	}
}

// declareKinds types what lookup() and children() give, for the built-in kinds and for those that it is given.
func declareKinds(declared map[string]*shape) []cel.EnvOption {
	suffix := func(kind ast.Expr) string {
		written, _ := literalString(kind)
		if name := kinds.Canonical(written); api().byKind[name] != nil || declared[name] != nil {
			return "." + name
		}
		return ""
	}
	options := []cel.EnvOption{cel.Macros(
		// `lookup("Kind", namespace, name)` gives an object, or `null`. The kind must be written out, and a namespaced one needs its namespace.
		cel.GlobalMacro("lookup", 3, func(expand cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			return withScope(lookupFunction+suffix(args[0]))(expand, target, args)
		}),
		// `objects("Kind", namespace)` gives all of a kind in a namespace, and any change to one wakes the rule. With "" it gives those that have none, and all of a custom kind.
		cel.GlobalMacro("objects", 2, func(expand cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			found, err := withScope(objectsFunction)(expand, target, args)
			return expand.NewCall(listFunction+suffix(args[0]), found), err
		}),
		cel.ReceiverMacro("children", 1, func(expand cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			return expand.NewCall(listFunction+suffix(args[0]), expand.NewMemberCall("children", target, args...)), nil
		}),
	)}
	for kind, gives := range declared {
		options = append(options, declareKind("."+kind, gives)...)
	}
	return options
}

func declareKind(suffix string, gives *shape) []cel.EnvOption {
	lookup := scoped(func(s *Scope, args []ref.Val) ref.Val {
		found, err := s.Reader.Lookup(mirror.Key{Kind: kinds.Canonical(format(args[0])), Namespace: format(args[1]), Name: format(args[2])})
		return s.one(found, err, gives)
	})
	unchanged := cel.UnaryBinding(func(objects ref.Val) ref.Val { return objects })
	return []cel.EnvOption{
		cel.Function(lookupFunction+suffix, cel.Overload(lookupFunction+suffix, []*cel.Type{scopeType, cel.StringType, cel.StringType, cel.StringType}, gives.celType, lookup)),
		cel.Function(listFunction+suffix, cel.Overload(listFunction+suffix, []*cel.Type{cel.DynType}, cel.ListType(gives.celType), unchanged)),
	}
}

func allOfKind(s *Scope, args []ref.Val) ref.Val {
	kind := kinds.Canonical(format(args[0]))
	found, err := s.Reader.Objects(kind, format(args[1]))
	return s.many(found, err, listOf(cmp.Or(api().byKind[kind], api().custom)))
}

func known(s *Scope, args []ref.Val) ref.Val {
	kind, namespace := kinds.Canonical(format(args[0])), s.subject.object.Namespace
	inView, err := s.Reader.Known(kind, namespace)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Bool(inView && s.Reader.Complete(kind, namespace))
}

// olderThan is false for an absent time, which is not a moment long ago.
func olderThan(s *Scope, args []ref.Val) ref.Val {
	moment, err := asTime(args[0])
	if err != nil {
		return types.WrapErr(err)
	}
	var age schemas.Duration
	if given, ok := args[1].(types.Duration); ok {
		age = schemas.Duration(given.Duration)
	} else if err := age.UnmarshalText([]byte(format(args[1]))); err != nil {
		return types.WrapErr(err)
	}
	if moment.IsZero() {
		return types.False
	}
	if due := moment.Add(time.Duration(age)); s.Now.Before(due) {
		s.WakeAt(due)
		return types.False
	}
	return types.True
}

func seconds(count ref.Val) ref.Val {
	n, _ := count.(types.Int)
	nanoseconds := n.Multiply(types.Int(time.Second))
	if exact, fits := nanoseconds.(types.Int); fits {
		return types.Duration{Duration: time.Duration(exact)}
	}
	return nanoseconds
}

// scaled reads a field like maxSurge, which is a number or a percentage of a total, as the controllers do.
func scaled(roundUp bool) cel.OverloadOpt {
	return cel.BinaryBinding(func(value, total ref.Val) ref.Val {
		of, _ := total.(types.Int)
		count, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(format(value))), int(of), roundUp)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Int(count)
	})
}

// take gives a list's first items, or all if it has fewer.
func take(value, count ref.Val) ref.Val {
	items, _ := value.(traits.Lister)
	n, _ := count.(types.Int)
	var taken []ref.Val
	for each := items.Iterator(); len(taken) < int(n) && each.HasNext() == types.True; {
		taken = append(taken, each.Next())
	}
	return list(taken)
}

// earliest gives the moment by which n of the times had come, or an absent time if there are fewer.
func earliest(value, count ref.Val) ref.Val {
	items, _ := value.(traits.Lister)
	n, _ := count.(types.Int)
	var times []time.Time
	for each := items.Iterator(); each.HasNext() == types.True; {
		moment, err := asTime(each.Next())
		if err != nil {
			return types.WrapErr(err)
		}
		times = append(times, moment)
	}
	if n < 1 || int(n) > len(times) {
		return types.Timestamp{}
	}
	slices.SortFunc(times, time.Time.Compare)
	return types.Timestamp{Time: times[n-1]}
}

// nextRun reads a schedule as the CronJob controller does, and gives an absent time for one that never comes.
// A time zone that is empty or not known here stands for UTC.
func nextRun(args ...ref.Val) ref.Val {
	after, err := asTime(args[2])
	if err != nil {
		return types.WrapErr(err)
	}
	fields, zoneName := strings.Fields(format(args[0])), format(args[1])
	// The parser would take this prefix too, but panics when nothing follows it.
	for len(fields) > 0 && (strings.HasPrefix(fields[0], "TZ=") || strings.HasPrefix(fields[0], "CRON_TZ=")) {
		_, zoneName, _ = strings.Cut(fields[0], "=")
		fields = fields[1:]
	}
	if zone, err := time.LoadLocation(zoneName); err == nil {
		after = after.In(zone)
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return types.Timestamp{}
	}
	return types.Timestamp{Time: schedule.Next(after).UTC()}
}

// brief writes "a, b and 7 more".
func brief(value, limit ref.Val) ref.Val {
	items, _ := value.(traits.Lister)
	size, _ := items.Size().(types.Int)
	shown, _ := limit.(types.Int)
	shown = min(max(shown, 1), size, maxFormattedItems)
	parts := make([]string, shown)
	for i := range parts {
		parts[i] = format(items.Get(types.Int(i)))
	}
	return types.String(text.AndMore(strings.Join(parts, ", "), int(size-shown)))
}

func literalString(expr ast.Expr) (string, bool) {
	text, is := expr.AsLiteral().(types.String)
	return string(text), is
}
