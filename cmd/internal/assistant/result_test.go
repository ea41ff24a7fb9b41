package assistant

import (
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/schemas"
)

func TestALongPathKeepsItsCause(t *testing.T) {
	answer := schemas.Answer{Path: append(make([]schemas.Waypoint, 30), schemas.Waypoint{Says: "the cause"})}
	if path := answered(answer).Data.Path; len(path) != maxListed+2 || !strings.HasSuffix(path[len(path)-1], "the cause") {
		t.Errorf("the path is %q", path)
	}
}
