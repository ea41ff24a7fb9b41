package cli

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// fieldTable describes a struct's JSON, with a row for each key at any depth.
type fieldTable struct {
	t *testing.T
	// written is for what people write. Each key then needs a comment, and one that cannot be left out is marked.
	written bool
	// described says where each struct has its rows already.
	described map[string]string
	rows      []string
}

// fieldsOf takes a folder, a type in it, and the types within that one which the page describes elsewhere.
func fieldsOf(t *testing.T, written bool, args ...string) string {
	table := fieldTable{t: t, written: written, described: map[string]string{}}
	for _, name := range args[2:] {
		table.described[name] = name
	}
	table.describe(readSource(t, args[0]), ast.NewIdent(args[1]), "")
	if len(table.rows) == 0 {
		t.Fatalf("%s has no struct %s", args[0], args[1])
	}
	return markdownTable("Key | Type | Meaning", table.rows)
}

var plainTypes = map[string]string{
	"string": "string", "bool": "boolean", "int": "integer", "int32": "integer", "int64": "integer", "float64": "number",
	"Time": "time", "Duration": "duration", "Secret": "secret", "RawMessage": "any value",
}

// describe words a type, and adds the rows of any struct in it.
func (f *fieldTable) describe(in source, expression ast.Expr, key string) string {
	switch e := expression.(type) {
	case *ast.StarExpr:
		return f.describe(in, e.X, key)
	case *ast.ArrayType:
		return "list of " + f.describe(in, e.Elt, key+"[]")
	case *ast.MapType:
		return "map of " + f.describe(in, e.Value, key+".NAME")
	case *ast.StructType:
		f.addRows(in, e, key)
		return "object"
	}
	written := types.ExprString(expression)
	name := written[strings.LastIndex(written, ".")+1:]
	if known := cmp.Or(plainTypes[name], f.described[name]); known != "" {
		return known
	}
	in, declared := in.declaration(expression)
	if declared == nil {
		f.t.Fatalf("%s has the type %s; add it to plainTypes", key, written)
	}
	var values []string
	for _, spec := range nodesOf[*ast.ValueSpec](in) {
		if spec.Type != nil && types.ExprString(spec.Type) == name && len(spec.Values) > 0 && literal(spec.Values[0]) != "" {
			values = append(values, "`"+literal(spec.Values[0])+"`")
		}
	}
	if _, is := declared.Type.(*ast.StructType); is && key != "" {
		f.described[name] = "object like `" + key + "`"
	}
	if len(values) > 0 {
		return strings.Join(values, ", ")
	}
	return f.describe(in, declared.Type, key)
}

func jsonTag(field *ast.Field) (key, options string) {
	if field.Tag != nil {
		key, options, _ = strings.Cut(reflect.StructTag(literal(field.Tag)).Get("json"), ",")
	}
	return key, options
}

var capitalised = regexp.MustCompile(`\b[A-Z]\w*\b( resource)?`)

func (f *fieldTable) addRows(in source, fields *ast.StructType, above string) {
	keys := map[string]string{}
	for _, field := range fields.Fields.List {
		if key, _ := jsonTag(field); key != "" && len(field.Names) > 0 {
			keys[field.Names[0].Name] = "`" + key + "`"
		}
	}
	var last string
	for _, field := range fields.Fields.List {
		key, options := jsonTag(field)
		if key == "" && len(field.Names) == 0 {
			if f.written {
				// An embedded struct has no row of its own that could point to an earlier use.
				delete(f.described, types.ExprString(field.Type))
			}
			f.describe(in, field.Type, above)
		}
		if key == "" || key == "-" {
			continue
		}
		key = strings.TrimPrefix(above+"."+key, ".")
		at := len(f.rows)
		kind := f.describe(in, field.Type, key)
		// A comment names fields as Go does.
		meaning := capitalised.ReplaceAllStringFunc(oneLine(field.Doc.Text()), func(word string) string { return cmp.Or(keys[word], word) })
		if meaning == "" && strings.Contains(last, keys[field.Names[0].Name]) {
			// One comment can be about several fields.
			meaning = last
		}
		if last = meaning; f.written && meaning == "" && len(f.rows) == at {
			f.t.Errorf("the setting %s in %s needs a comment, which becomes its documentation", key, in.folder)
		}
		if f.written && options == "" {
			kind += ", required"
		}
		if meaning != "" || len(f.rows) == at || options == "" {
			f.rows = slices.Insert(f.rows, at, markdownRow("`"+key+"`", kind, meaning))
		}
	}
}
