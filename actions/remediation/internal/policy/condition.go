package policy

import (
	"reflect"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	maxExpression = 4096
	maxCost       = 100_000
	variables     = "it can read target (apiVersion, kind, namespace, name, uid), rule, with, cluster and team"
)

func compile(source yamlfile.Value) (cel.Program, yamlfile.Problems) {
	wrong := func(offset int, message, cure string) (cel.Program, yamlfile.Problems) {
		return nil, yamlfile.Problems{source.ProblemWithin(offset, source.Path()+": "+message, cure)}
	}
	env, err := cel.NewEnv(
		cel.OptionalTypes(cel.OptionalTypesVersion(2)), ext.Strings(ext.StringsVersion(5)),
		ext.NativeTypes(reflect.TypeFor[schemas.ObjectRef](), ext.ParseStructTag("json")),
		cel.Variable("target", cel.ObjectType("schemas.ObjectRef")), cel.Variable("with", cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("rule", cel.StringType), cel.Variable("cluster", cel.StringType), cel.Variable("team", cel.StringType),
		cel.ParserExpressionSizeLimit(maxExpression), cel.ASTValidators(cel.ValidateRegexLiterals()),
	)
	if err != nil {
		return wrong(0, err.Error(), "")
	}
	checked, issues := env.Compile(source.Text())
	if issues.Err() != nil {
		issue := issues.Errors()[0]
		message, _, _ := strings.Cut(issue.Message, " (in container")
		offset, _ := common.NewTextSource(source.Text()).LocationOffset(issue.Location)
		return wrong(max(int(offset), 0), message, variables)
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return wrong(0, "gives "+checked.OutputType().String()+", not true or false", `compare it, as in target.namespace != "kube-system"`)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return wrong(0, err.Error(), "")
	}
	return program, nil
}

func evaluate(program cel.Program, terms schemas.Terms, target schemas.Target) (bool, error) {
	if program == nil {
		return true, nil
	}
	result, _, err := program.Eval(map[string]any{"target": target.Object, "with": terms.With, "rule": target.Finding.Rule, "cluster": terms.Cluster, "team": terms.Team})
	return result == types.True, err
}
