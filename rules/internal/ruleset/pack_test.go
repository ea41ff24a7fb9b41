package ruleset

import (
	"testing"

	"github.com/unstick-dev/unstick/internal/kube/projection"
)

func TestTheBuiltinRulesAddNothingToTheProjectionOfAnUnknownKind(t *testing.T) {
	for _, field := range BuiltinFields("Widget.acme.example") {
		if !projection.For("Widget.acme.example", nil).Has(field) {
			t.Errorf("every custom resource would be published with %s", projection.Path(field))
		}
	}
}
