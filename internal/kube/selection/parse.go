package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/text"
)

// Parse reads KIND/NAME, in a namespace, or KIND/NAMESPACE/NAME. The kind stays as it was written.
func Parse(written, namespace string) (Selection, error) {
	parts := strings.Split(written, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return Selection{}, fmt.Errorf("%q does not name an object; write it like pod/web-0", written)
	}
	if len(parts) == 3 {
		namespace = parts[1]
	}
	return Selection{Kind: parts[0], Namespace: namespace, Name: parts[len(parts)-1]}, nil
}

// Suggest gives the name that one may be the start of, or a slip for, or "".
func Suggest(name string, names []string) string {
	if begun := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasPrefix(other, name) }); len(begun) > 0 {
		return slices.Min(begun)
	}
	return text.Closest(name, names)
}
