package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/internal/remedy"
)

// These tests cover what is written by hand. TestDocsReferenceIsCurrent has the rest.

// docsCode gives all that is set as code in the pages.
func docsCode(t *testing.T) (code string) {
	for _, page := range docPages(t) {
		code += page.code() + "\n"
	}
	return code
}

var docWord = regexp.MustCompile(`[\w-]+`)

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range docWord.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}

// schemaKeys adds the names of a JSON Schema's properties, at any depth.
func schemaKeys(node any, keys map[string]bool) map[string]bool {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			schemaKeys(item, keys)
		}
	case map[string]any:
		properties, _ := node["properties"].(map[string]any)
		for key := range properties {
			keys[key] = true
		}
		schemaKeys(slices.Collect(maps.Values(node)), keys)
	}
	return keys
}

func TestDocsOrValuesMentionEveryValueOfTheChart(t *testing.T) {
	t.Parallel()
	const ofHelmAndKubernetes = " ephemeral-storage global ipBlock podSelector"
	mentioned := wordsOf(docsCode(t) + readFromRoot(t, "deploy/chart/values.yaml") + ofHelmAndKubernetes)
	keys := schemaKeys(decode[any](t, readFromRoot(t, valuesSchema)), map[string]bool{})
	if len(keys) == 0 {
		t.Errorf("%s has no keys", valuesSchema)
	}
	if maps.DeleteFunc(keys, func(key string, _ bool) bool { return mentioned[key] }); len(keys) > 0 {
		t.Errorf("no page mentions these keys of %s: %v", valuesSchema, slices.Sorted(maps.Keys(keys)))
	}
}

// inSource gives what a pattern's group matches in a folder's Go files, tests aside.
func inSource(t *testing.T, folder, pattern string) (found []string) {
	expression := regexp.MustCompile(pattern)
	for _, file := range filesUnder(t, folder, ".go") {
		if !strings.HasSuffix(file, "_test.go") {
			for _, match := range expression.FindAllStringSubmatch(readFromRoot(t, file), -1) {
				found = append(found, match[1])
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestDocsListsAreComplete(t *testing.T) {
	t.Parallel()
	receivers := slices.Sorted(maps.Keys(actions.SecretKeys()))
	pages := slices.DeleteFunc(filesUnder(t, "docs", ".md"), func(path string) bool { return strings.Count(path, "/") != 2 })
	for _, list := range []struct {
		page, pattern string
		names         []string
	}{
		{"docs/README.md", `\(%s\)`, strings.Fields(strings.ReplaceAll(strings.Join(pages, " "), "docs/", ""))},
		{"docs/guides/receivers.md", `\(receivers/%s\.md\)`, receivers},
		{"docs/reference/receivers.md", `(?m)^\| .%s. \| \d+s \|`, receivers},
		{"docs/reference/actions.md", "(?s)`%s`.*## Kinds and risks", remedy.Names()},
		{"docs/reference/api.md", "`%s`", inSource(t, "cmd", `Routes\.Handle(?:Func)?\("(\w+ /[\w/]+)"`)},
	} {
		if len(list.names) == 0 {
			t.Errorf("nothing was found for %s to list", list.page)
		}
		for _, name := range list.names {
			if !regexp.MustCompile(fmt.Sprintf(list.pattern, regexp.QuoteMeta(name))).MatchString(readFromRoot(t, list.page)) {
				t.Errorf("%s needs an entry for %s", list.page, name)
			}
		}
	}
}

// pathInRepository is a file or folder of this project, as a page or a comment would name it.
var pathInRepository = regexp.MustCompile(`^(?:\./)?((?:actions|cmd|collector|deploy|docs|e2e|internal|rules|schemas)/[a-z0-9_./-]*[a-z0-9])$`)

func TestDocsAndCodeNameRealPaths(t *testing.T) {
	t.Parallel()
	var named []string
	for _, word := range strings.FieldsFunc(docsCode(t), func(r rune) bool { return strings.ContainsRune("` \n=", r) }) {
		// To kubectl, deploy/unstick and deploy/web are Deployments.
		if match := pathInRepository.FindStringSubmatch(word); match != nil && !strings.HasPrefix(word, "deploy/unstick") && word != "deploy/web" {
			named = append(named, match[1])
		}
	}
	for _, folder := range []string{"actions", "cmd", "collector", "deploy", "e2e", "internal", "rules", "schemas"} {
		named = append(named, inSource(t, folder, `\b(docs/[a-z/-]+\.md)`)...)
	}
	for _, path := range named {
		if _, err := os.Stat(filepath.Join(docsRoot, path)); err != nil {
			t.Errorf("a page or a comment names %s, which is not there", path)
		}
	}
}

func TestDocsOrHelpExplainEveryFlagAndVariable(t *testing.T) {
	t.Parallel()
	mentioned := wordsOf(docsCode(t))
	eachCommand(rootCommand(false), func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Usage == "" || flag.Hidden && !mentioned["--"+flag.Name] {
				t.Errorf("neither the help nor a page explains %s --%s", cmd.CommandPath(), flag.Name)
			}
		})
	})
	for _, name := range inSource(t, "cmd", `(?:Getenv|LookupEnv)\("(\w+)"\)`) {
		if !mentioned[name] {
			t.Errorf("neither the help nor a page mentions the variable %s", name)
		}
	}
}

func TestDocsNameNoFlagThatIsGone(t *testing.T) {
	t.Parallel()
	root, ofOtherPrograms := fullRoot(), []string{"--output-directory", "--skip-crds"}
	namesOther := regexp.MustCompile(`(?i)\b(kubectl|helm|kubelet|nats-server|docker)\b`)
	for _, page := range docPages(t) {
		for i, line := range page.prose {
			for _, span := range docSpan.FindAllStringSubmatch(line, -1) {
				word, _, _ := strings.Cut(span[1], " ")
				if !strings.HasPrefix(word, "--") || strings.Trim(word, "-") == "" || namesOther.MatchString(line) {
					continue
				}
				known := slices.Contains(ofOtherPrograms, word)
				if eachCommand(root, func(cmd *cobra.Command) { known = known || hasFlag(cmd, word) }); !known {
					t.Errorf("%s:%d: no command has the flag %s; if it is another program's, name that on the same line", page.path, i+1, word)
				}
			}
		}
	}
}
