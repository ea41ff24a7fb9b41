package cli

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/rules/builtin"
	"github.com/unstick-dev/unstick/schemas"
)

var updateDocs = flag.Bool("update-docs", false, "write the generated parts of docs/reference again")

// generatedPart is a generator's name and arguments, and what it last wrote.
var generatedPart = regexp.MustCompile(`(?s)(<!-- make generate: (.*?) -->\n).*?(<!-- end -->)`)

var generators = map[string]func(t *testing.T, args []string) string{
	"settings":  func(t *testing.T, args []string) string { return fieldsOf(t, true, args...) },
	"fields":    func(t *testing.T, args []string) string { return fieldsOf(t, false, args...) },
	"commands":  commandsReference,
	"receivers": receiversReference,
	"rules":     rulesReference,
	"packs":     packsReference,
	"actions":   actionsReference,
	"libraries": librariesReference,
	"functions": functionsReference,
	"events":    eventsReference,
	"metrics":   metricsReference,
	"limits":    limitsReference,
}

func TestDocsReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	used := map[string]bool{}
	for _, path := range filesUnder(t, "docs/reference", ".md") {
		page := readFromRoot(t, path)
		current := generatedPart.ReplaceAllStringFunc(page, func(part string) string {
			match := generatedPart.FindStringSubmatch(part)
			words := strings.Fields(match[2])
			if used[words[0]] = true; generators[words[0]] == nil {
				t.Fatalf("%s: there is no generator %q", path, words[0])
			}
			return match[1] + "\n" + strings.TrimSpace(generators[words[0]](t, words[1:])) + "\n\n" + match[3]
		})
		if *updateDocs {
			must(t, os.WriteFile(filepath.Join(docsRoot, path), []byte(current), 0o600))
		} else if current != page {
			t.Errorf("%s is out of date; run `make generate`", path)
		}
	}
	if len(used) != len(generators) {
		t.Errorf("the pages use only these generators: %v", used)
	}
}

func markdownRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func markdownTable(header string, rows []string) string {
	return "| " + header + " |\n|" + strings.Repeat("---|", strings.Count(header, "|")+1) + "\n" + strings.Join(rows, "") + "\n"
}

func commandsReference(t *testing.T, _ []string) string {
	var index []string
	var sections strings.Builder
	eachCommand(rootCommand(false), func(cmd *cobra.Command) {
		if !cmd.HasParent() || cmd.HasSubCommands() && cmd.Args == nil {
			return
		}
		index = append(index, markdownRow(fmt.Sprintf("[%s](#%s)", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-")), cmd.Short))
		var help strings.Builder
		cmd.SetOut(&help)
		must(t, cmd.Help())
		fmt.Fprintf(&sections, "## %s\n\n```text\n%s```\n\n", cmd.CommandPath(), strings.ReplaceAll(help.String(), defaultDataDir(), "~/.local/state/unstick"))
	})
	return markdownTable("Command | Purpose", index) + sections.String()
}

func receiversReference(t *testing.T, _ []string) (text string) {
	const folder = "actions/internal/receivers"
	packages, err := os.ReadDir(filepath.Join(docsRoot, folder))
	must(t, err)
	for _, receiver := range packages {
		if !receiver.IsDir() {
			continue
		}
		name := receiver.Name()
		text += fmt.Sprintf("## %[1]s\n\nSee [its guide](../guides/receivers/%[1]s.md) for the set-up.\n\n", name) + fieldsOf(t, true, folder+"/"+name, "settings")
	}
	return text
}

func rulesReference(t *testing.T, _ []string) string {
	set, err := builtinRules()
	must(t, err)
	var index []string
	var sections strings.Builder
	for _, rule := range set.List() {
		wait := rule.For.String()
		if rule.Gathers != nil {
			wait = "Shared cause"
		}
		index = append(index, markdownRow(fmt.Sprintf("[%[1]s](#%[1]s)", rule.Name), wait, rule.Description))
		fmt.Fprintf(&sections, "## %s\n\n%s\n\n- %s\n- File: [%[1]s.yaml](../../rules/builtin/%[1]s.yaml)\n\n",
			rule.Name, strings.Join(rule.Paragraphs(), "\n\n"), strings.Join(rule.Facts(), "\n- "))
	}
	return markdownTable("Rule | Fires after | Finds", index) + sections.String()
}

func packsReference(t *testing.T, _ []string) string {
	set, err := builtinRules()
	must(t, err)
	var rows []string
	for _, pack := range set.Packs() {
		rows = append(rows, markdownRow(fmt.Sprintf("[%[1]s](../../rules/builtin/packs/%[1]s.yaml)", pack.Name), pack.Description, "`"+strings.Join(pack.Groups(), "`, `")+"`"))
	}
	return markdownTable("Pack | About | API groups", rows)
}

func actionsReference(*testing.T, []string) string {
	var rows []string
	for _, name := range remedy.Names() {
		action, _ := remedy.Find(name)
		rows = append(rows, markdownRow("`"+name+"`", cmp.Or(strings.Join(action.Kinds, ", "), "Any"), strings.Join(action.Needs, ", "), action.Risk))
	}
	return markdownTable("Action | Kinds | Arguments | Risk", rows)
}

// commentedName is an entry of a library's `let`, with the comment above it.
var commentedName = regexp.MustCompile(`(?m)^((?: {4}#.*\n)*) {4}(\w+):`)

func librariesReference(t *testing.T, _ []string) (text string) {
	paths, err := fs.Glob(builtin.Files, "lib/*.yaml")
	must(t, err)
	for _, path := range paths {
		content := readFromRoot(t, "rules/builtin/"+path)
		var library schemas.RuleLibrary
		must(t, yaml.Unmarshal([]byte(content), &library))
		var rows []string
		for _, match := range commentedName.FindAllStringSubmatch(content, -1) {
			if match[1] != "" {
				rows = append(rows, markdownRow("`"+library.Metadata.Name+"."+match[2]+"`", oneLine(strings.ReplaceAll(match[1], " #", ""))))
			}
		}
		if len(rows) != len(library.Spec.Let) {
			t.Errorf("each name in %s needs a comment above it, which becomes its documentation", path)
		}
		text += fmt.Sprintf("## %s\n\n%s It is for rules on %s, and its file is [%[4]s](../../rules/builtin/%[4]s).\n\n%s",
			library.Metadata.Name, library.Spec.Description, cmp.Or(strings.Join(library.Spec.Kinds, " or "), "any kind"), path, markdownTable("Name | Meaning", rows))
	}
	return text
}

var (
	describedCall = regexp.MustCompile("^// (`[\\w.]+\\(.*?\\)`) (.)(.*)")
	functionName  = regexp.MustCompile(`(?m)cel\.(?:Function|GlobalMacro)\("(\w+)"|^\t"(\w+)": +\{`)
)

func functionsReference(t *testing.T, _ []string) string {
	var rows, names []string
	for _, file := range []string{"functions.go", "globals.go"} {
		code := readFromRoot(t, "rules/internal/lang/"+file)
		for line := range strings.Lines(code) {
			if match := describedCall.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				rows = append(rows, markdownRow(match[1], strings.ToUpper(match[2])+match[3]))
			}
		}
		for _, match := range functionName.FindAllStringSubmatch(code, -1) {
			names = append(names, match[1]+match[2])
		}
	}
	table := markdownTable("Function | Meaning", rows)
	if missing := slices.DeleteFunc(names, func(name string) bool { return strings.Contains(table, name+"(") }); len(missing) > 0 {
		t.Errorf("the functions %v need a comment that begins with a call, which becomes their documentation", missing)
	}
	return table
}

func eventsReference(t *testing.T, _ []string) string {
	var rows []string
	for _, declaration := range nodesOf[*ast.GenDecl](readSource(t, "schemas")) {
		for _, spec := range declaration.Specs {
			event, is := spec.(*ast.ValueSpec)
			if !is || len(event.Values) == 0 || !strings.HasPrefix(literal(event.Values[0]), "dev.unstick.") {
				continue
			}
			name, comment := event.Names[0].Name, event.Doc.Text()
			if !declaration.Lparen.IsValid() {
				comment = declaration.Doc.Text()
			}
			if !strings.HasPrefix(comment, name) {
				t.Errorf("schemas.%s needs a comment, which becomes its documentation", name)
			}
			rows = append(rows, markdownRow("`"+literal(event.Values[0])+"`", strings.Replace(oneLine(comment), name, "It", 1)))
		}
	}
	return markdownTable("Type | Meaning", rows)
}

// metricsReference reads the calls out.gauge(name, help, value, labels...) and out.counter.
func metricsReference(t *testing.T, _ []string) string {
	var rows []string
	var shared []ast.Expr
	for _, node := range nodesOf[ast.Node](readSource(t, "cmd/internal/metrics")) {
		if list, is := node.(*ast.CompositeLit); is && list.Type != nil && types.ExprString(list.Type) == "[]string" {
			shared = list.Elts
		}
		call, is := node.(*ast.CallExpr)
		if !is || !slices.Contains([]string{"out.gauge", "out.counter"}, types.ExprString(call.Fun)) {
			continue
		}
		pairs := call.Args[3:]
		if call.Ellipsis.IsValid() {
			pairs = shared
		}
		var labels []string
		for pair := range slices.Chunk(pairs, 2) {
			labels = append(labels, "`"+literal(pair[0])+"`")
		}
		kind := strings.TrimPrefix(types.ExprString(call.Fun), "out.")
		rows = append(rows, markdownRow("`unstick_"+literal(call.Args[0])+"`", kind, strings.Join(labels, ", "), literal(call.Args[1])))
	}
	if len(rows) == 0 {
		t.Fatal("no metrics were found")
	}
	slices.Sort(rows)
	return markdownTable("Metric | Type | Labels | Meaning", rows)
}

// limitsTemplate words the limits, and names the constant that holds each.
const limitsTemplate = "cmd/internal/cli/testdata/limits.md.tmpl"

func limitsReference(t *testing.T, _ []string) string {
	value := func(name string) int64 {
		folder, constant, _ := strings.Cut(name, ".")
		return readSource(t, folder).number(constant)
	}
	page, err := template.New(limitsTemplate).Funcs(template.FuncMap{
		"count": func(name string) string { return message.NewPrinter(language.English).Sprint(value(name)) },
		"bytes": func(name string) string {
			size, units := value(name), []string{"bytes", "KiB", "MiB", "GiB"}
			for ; size%1024 == 0 && len(units) > 1; size /= 1024 {
				units = units[1:]
			}
			return fmt.Sprint(size, " ", units[0])
		},
	}).Parse(readFromRoot(t, limitsTemplate))
	must(t, err)
	var text strings.Builder
	must(t, page.Execute(&text, nil))
	return text.String()
}
