package yamlfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/unstick-dev/unstick/schemas"
)

type sample struct {
	Name  string                     `json:"name"`
	For   schemas.Duration           `json:"for,omitempty"`
	Count int                        `json:"count,omitempty"`
	On    *bool                      `json:"on,omitempty"`
	Tags  []string                   `json:"tags,omitempty"`
	Extra map[string]json.RawMessage `json:"extra,omitempty"`
}

func parseOne(t *testing.T, source string) Value {
	t.Helper()
	documents, problems := Parse("f.yaml", []byte(source))
	if len(documents) != 1 || problems != nil {
		t.Fatalf("%d documents, problems: %v", len(documents), problems)
	}
	return documents[0]
}

func TestDecodeFollowsAliasesAndMerges(t *testing.T) {
	var got sample
	source := "\ufeff---\r\n---\r\nextra: {base: &base {name: a, count: 2}, at: 2026-01-01T00:00:00Z}\r\n<<: *base\r\ncount: 3\r\nfor: 1d2h\r\n"
	if problems := parseOne(t, source).Decode(&got); problems != nil {
		t.Fatal(problems)
	}
	want := sample{Name: "a", Count: 3, For: 26 * 3600e9, Extra: map[string]json.RawMessage{
		"base": []byte(`{"count":2,"name":"a"}`), "at": []byte(`"2026-01-01T00:00:00Z"`),
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDecodeReportsEveryMistakeInPlace(t *testing.T) {
	got := parseOne(t, "namw: a\nfor: 10\ncount: x\non: yes\ntags: a\ncount: 1\n").Decode(&sample{}).Err().Error()
	for _, want := range []string{
		"f.yaml:1:1: unknown key \"namw\" in the document\n    namw: a\n    ^\n    did you mean name?",
		`f.yaml:2:6: for: "10" is not a duration`,
		"f.yaml:3:8: count must be a whole number",
		"f.yaml:4:5: on must be true or false",
		"f.yaml:5:7: tags must be a list",
		"f.yaml:6:1: count is given twice",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if strings.Contains(got, "required") {
		t.Errorf("a misspelt key is also reported as missing:\n%s", got)
	}
}

func TestProblemWithinFindsTheCharacterInEveryScalarStyle(t *testing.T) {
	for _, source := range []string{
		"when: a && oops",
		`when: "a == \"é\" && oops"`,
		"when: 'it''s oops'",
		"when: >\n  a &&\n    b &&\n  oops\n",
		"when: |- # comment\n  a\n\n  oops\n",
	} {
		value := parseOne(t, source).Get("when")
		before, _, _ := strings.Cut(value.Text(), "oops")
		problem := value.ProblemWithin(len([]rune(before)), "", "")
		if at := string([]rune(problem.Excerpt)[problem.Column-1:]); !strings.HasPrefix(at, "oops") {
			t.Errorf("%q: points at %q", source, at)
		}
	}
}

func TestHiddenExcerptsStayHidden(t *testing.T) {
	document := parseOne(t, "{name: a, tokn: hunter2}")
	document.HideExcerpts()
	if got := document.Decode(&sample{}).Error(); strings.Contains(got, "hunter2") || !strings.Contains(got, "tokn") {
		t.Error(got)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for _, level := range "12345678" {
		bomb += "a" + string(level) + ": &a" + string(level) + " [" + strings.Repeat("*a"+string(level-1)+", ", 9) + "]\n"
	}
	for source, want := range map[string]string{
		bomb: "more than 500000 values",
		strings.Repeat("[", 200) + strings.Repeat("]", 200): "deeper than 100 levels",
		"a: &a [*a]":                    "deeper than 100 levels",
		strings.Repeat("#", MaxBytes+1): "larger than 4 MiB",
		"a: 1\nb: c: d":                 "f.yaml:2:5: is not valid YAML",
	} {
		if _, problems := Parse("f.yaml", []byte(source)); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want %q", problems.Error(), want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("name: a\nextra: {x: &x [1, 2.5, .inf], <<: {y: *x}}\nfor: 1d")
	f.Add(clean)
	f.Fuzz(func(t *testing.T, source string) {
		documents, _ := Parse("f.yaml", []byte(source))
		for _, document := range documents {
			_ = document.Decode(&sample{}).Error()
			if !json.Valid(document.JSON()) {
				t.Errorf("not JSON: %s", document.JSON())
			}
			for _, scalar := range document.Scalars() {
				_ = scalar.ProblemWithin(3, "", "").Error()
			}
		}
	})
}
