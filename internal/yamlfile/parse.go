// Package yamlfile reads the YAML that people write for unstick: rules, rule
// tests and configuration. It decodes strictly, and keeps every value's place
// so that a mistake found much later can still name its line and column.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file.
const (
	// MaxBytes is the most that Parse takes.
	MaxBytes = 4 << 20
	maxDepth = 100
	// maxValues counts an alias as all that it stands for.
	maxValues = 500_000
)

type source struct {
	name  string
	lines []string
	// private files may hold secrets, so their problems carry no excerpt.
	private bool
}

// Read parses the file at path.
func Read(path string) ([]Value, Problems) {
	data, err := ReadAtMost(path, MaxBytes+1)
	if err != nil {
		return nil, Problems{{File: path, Message: "cannot be read: " + err.Error()}}
	}
	return Parse(path, data)
}

// ReadAtMost gives the start of a file. Its error leaves the path out.
func ReadAtMost(path string, limit int64) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, limit))
	}
	return data, cmp.Or(errors.Unwrap(err), err)
}

// Parse gives the documents of a file, leaving out empty ones. After a syntax
// error it still gives those that came before.
func Parse(name string, data []byte) ([]Value, Problems) {
	if len(data) > MaxBytes {
		return nil, Problems{{File: name, Message: fmt.Sprintf("is larger than %d MiB", MaxBytes>>20), Suggestion: "split it into several files"}}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Problems{{File: name, Message: "is not text", Suggestion: "save it as UTF-8"}}
	}
	content := lineEnds.Replace(string(data))
	documents, problems := parse(name, content)
	// A file that can be used as it is written is never changed: an odd character may be part of a secret or a pattern.
	if problems != nil || slices.ContainsFunc(documents, Value.indentedOddly) {
		if clean := undoPaste(content); clean != content {
			return parse(name, clean)
		}
	}
	return documents, problems
}

func parse(name, content string) ([]Value, Problems) {
	file := &source{name: name, lines: strings.Split(content, "\n")}
	decoder := yaml.NewDecoder(strings.NewReader(content))
	budget := maxValues
	var documents []Value
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, Problems{file.syntaxProblem(err)}
		}
		if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
			continue
		}
		root := Value{file: file, node: document.Content[0], place: document.Content[0]}
		if !withinLimits(root.node, maxDepth, &budget) {
			return documents, Problems{root.Problem(
				fmt.Sprintf("nests deeper than %d levels or has more than %d values", maxDepth, maxValues),
				"use fewer aliases, or split the file")}
		}
		documents = append(documents, root)
	}
}

func withinLimits(node *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 || depth < 0 {
		return false
	}
	if node.Alias != nil {
		return withinLimits(node.Alias, depth-1, budget)
	}
	for _, child := range node.Content {
		if !withinLimits(child, depth-1, budget) {
			return false
		}
	}
	return true
}
