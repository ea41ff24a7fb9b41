package dump_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/unstick-dev/unstick/collector/dump"
)

func TestYAMLThatIsParsedAheadIsUsedInOrder(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nmetadata: {name: s%d, creationTimestamp: \"2026-03-01T12:00:00Z\"}\nspec: %s\n"
	// Each object has five lines.
	forms := map[string]struct{ start, each, end string }{
		"list":      {"apiVersion: v1\nitems:\n", "-\n  " + strings.Replace(service, "\n", "\n  ", 3), "kind: List\n"},
		"documents": {"\n\n", "---\n" + service, ""},
	}
	for name, form := range forms {
		for fault, c := range map[string]struct {
			specs    map[int]string
			failRead bool
			used     int
			want     string
		}{
			"none":                      {used: 100},
			"two faults":                {specs: map[int]string{50: "a: b", 52: "a: b"}, used: 50, want: "line 257: is cut off or is not valid YAML"},
			"before an object too big":  {specs: map[int]string{98: "a: b", 99: strings.Repeat("x", 17<<20)}, used: 98, want: "line 497: is cut off or is not valid YAML"},
			"well before a failed read": {specs: map[int]string{98: "a: b", 99: strings.Repeat("x", 512<<10)}, failRead: true, used: 98, want: "line 497: is cut off or is not valid YAML"},
		} {
			t.Run(name+"/"+fault, func(t *testing.T) {
				parts := []io.Reader{strings.NewReader(form.start)}
				var want, got []string
				for i := range 100 {
					parts = append(parts, strings.NewReader(fmt.Sprintf(form.each, i, c.specs[i])))
					want = append(want, fmt.Sprint("s", i))
				}
				if parts = append(parts, strings.NewReader(form.end)); c.failRead {
					parts = append(parts, iotest.ErrReader(errors.New("the disk failed")))
				}
				_, err := dump.Read(t.Context(), []string{"-"}, io.MultiReader(parts...), func(text []byte) error {
					var object struct{ Metadata struct{ Name string } }
					check(json.Unmarshal(text, &object))
					got = append(got, object.Metadata.Name)
					return nil
				})
				if !slices.Equal(got, want[:c.used]) {
					t.Errorf("read %v, want the first %d in order", got, c.used)
				}
				if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("the error is %v, want %q", err, c.want)
				}
			})
		}
	}
}
