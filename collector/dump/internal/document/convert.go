package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/unstick-dev/unstick/internal/kube/trim"
)

// converter turns the pieces of one YAML document into JSON.
type converter struct {
	copied *int64
	// anchors are kept as JSON, so that an alias is a copy of known size and can refer to an earlier piece.
	anchors map[string][]byte
	out     []byte
	// unparsed is whether the last piece was not YAML at all.
	unparsed bool
}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?([a-zA-Z0-9 -]*)`)
	// What a support bundle puts in place of a secret, unquoted, would read as an alias.
	redacted = []byte("***HIDDEN***")
)

// convert gives JSON that is valid until the next call.
func (c *converter) convert(p piece) ([]byte, error) {
	*c.copied -= maxAliasRatio * int64(len(p.text))
	root, err := c.parse(p.text)
	if err != nil && bytes.Contains(p.text, redacted) {
		root, err = c.parse(bytes.ReplaceAll(p.text, redacted, []byte("HIDDEN")))
	}
	if err != nil {
		err = yamlProblem(err, p.line)
	}
	if c.unparsed = err != nil && !errors.Is(err, trim.ErrTooDeep); err != nil {
		return nil, err
	}
	if p.isItem && len(root.Content) == 1 {
		root = root.Content[0]
	}
	c.out = c.out[:0]
	if err := c.node(root, 0); err != nil {
		return nil, &Problem{Line: p.line, What: err.Error()}
	}
	return c.out, nil
}

func (c *converter) parse(piece []byte) (*yaml.Node, error) {
	var document yaml.Node
	if !utf8.Valid(piece) {
		piece = bytes.ToValidUTF8(piece, []byte("\uFFFD"))
	}
	text, wrapped := c.declareAnchors(piece)
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, nil
	}
	root := document.Content[0]
	if wrapped {
		return root.Content[len(root.Content)-1], nil
	}
	return root, nil
}

// yamlProblem keeps the library's words up to the first that it quotes.
func yamlProblem(err error, line int) error {
	problem := &Problem{Line: line, What: "is cut off or is not valid YAML"}
	if parts := yamlError.FindStringSubmatch(err.Error()); parts != nil {
		within, _ := strconv.Atoi(parts[1])
		problem.Line += max(within-1, 0)
		problem.What += " (" + strings.TrimSpace(parts[2]) + ")"
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return trim.ErrTooDeep
	}
	return problem
}

func (c *converter) node(n *yaml.Node, depth int) (err error) {
	if depth > 2*trim.MaxDepth { // Trimming drops this, or refuses the object.
		c.out = append(c.out, "null"...)
		return nil
	}
	start := len(c.out)
	switch n.Kind {
	case yaml.AliasNode:
		return c.alias(n.Value)
	case yaml.MappingNode:
		err = c.object(n, depth+1)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			c.comma(start + 1)
			err = c.node(n.Content[i], depth+1)
		}
		c.out = append(c.out, ']')
	default:
		c.scalar(n)
	}
	if n.Anchor != "" && err == nil {
		return c.anchor(n.Anchor, c.out[start:])
	}
	return err
}

func (c *converter) object(n *yaml.Node, depth int) error {
	c.out = append(c.out, '{')
	first := len(c.out)
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.Kind != yaml.ScalarNode:
			c.unparsed = true
			return errors.New("a YAML key is not plain text")
		case key.Tag == "!!merge":
			merged = append(merged, value)
			continue
		}
		mend(key.Value, value)
		c.comma(first)
		c.text(key.Value)
		c.out = append(c.out, ':')
		if err := c.node(value, depth); err != nil {
			return err
		}
	}
	if err := c.merge(n, merged, first, depth); err != nil {
		return err
	}
	c.out = append(c.out, '}')
	return nil
}

func (c *converter) comma(first int) {
	if len(c.out) > first {
		c.out = append(c.out, ',')
	}
}

var (
	// An exponent needs its sign: some writers leave a hash such as 12e45 unquoted.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?$`)
	spacedTime  = regexp.MustCompile(`^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|[-+]\d\d:\d\d)?$`)
	timeField   = regexp.MustCompile(`^[a-zA-Z]+(Time|Timestamp|At)$`)
)

// mend undoes what a trip through another YAML tool does to the value of a field.
func mend(field string, value *yaml.Node) {
	if field == "status" && value.Tag == "!!bool" {
		value.Tag = "!!str" // A condition's True, with its quotes lost.
	}
	const date = len("2006-01-02")
	if value.Style != 0 || len(value.Value) <= date || value.Value[date] != ' ' || !timeField.MatchString(field) {
		return
	}
	if parts := spacedTime.FindStringSubmatch(value.Value); parts != nil {
		value.Value = parts[1] + "T" + parts[2] + cmp.Or(parts[3], "Z")
	}
}

// scalar keeps as text whatever JSON has no other type for, times above all.
func (c *converter) scalar(n *yaml.Node) {
	switch n.Tag {
	case "!!null":
		c.out = append(c.out, "null"...)
		return
	case "!!bool":
		c.out = strconv.AppendBool(c.out, strings.EqualFold(n.Value, "true"))
		return
	case "!!int", "!!float":
		if plainNumber.MatchString(n.Value) {
			c.out = append(c.out, n.Value...)
			return
		}
		if number, err := strconv.ParseInt(n.Value, 0, 64); err == nil {
			c.out = fmt.Append(c.out, number)
			return
		}
	}
	c.text(n.Value)
}

func (c *converter) text(s string) {
	c.out, _ = jsontext.AppendQuote(c.out, s) // Only broken UTF-8 fails, and it is replaced.
}
