package alertmanager

import (
	"testing"

	"github.com/unstick-dev/unstick/schemas"
)

func TestASharedCauseHasTheNamespaceOfAllItsTroubles(t *testing.T) {
	root := schemas.Finding{Rule: "registry-failing", Shared: true, Object: schemas.ObjectRef{Kind: "Registry", Name: "docker.io"}}
	below := func(cause schemas.Finding, namespace string) schemas.Finding {
		return schemas.Finding{Object: schemas.ObjectRef{Namespace: namespace, Name: "a"}, Cause: &schemas.Cause{Rule: cause.Rule, Object: cause.Object}}
	}
	shop, node := below(root, "shop"), below(root, "")
	for _, c := range []struct {
		findings []schemas.Finding
		want     string
	}{
		{[]schemas.Finding{root, shop, below(shop, "pay"), shop}, "shop"},
		{[]schemas.Finding{root, shop, below(root, "pay")}, ""},
		{[]schemas.Finding{root, node, below(node, "shop")}, ""},
		{[]schemas.Finding{root}, ""},
	} {
		if got := namespaceOf(c.findings); got != c.want {
			t.Errorf("got %q, want %q of %+v", got, c.want, c.findings)
		}
	}
}
