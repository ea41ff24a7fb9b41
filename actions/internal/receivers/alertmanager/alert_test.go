package alertmanager

import (
	"testing"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/schemas"
)

var root = schemas.Finding{Rule: "registry-failing", Shared: true, Object: schemas.ObjectRef{Kind: "Registry", Name: "docker.io"}}

func below(cause schemas.Finding, namespace string) schemas.Finding {
	return schemas.Finding{Object: schemas.ObjectRef{Namespace: namespace, Name: "a"}, Cause: &schemas.Cause{Rule: cause.Rule, Object: cause.Object}}
}

func TestASharedCauseHasTheNamespaceOfAllItsTroubles(t *testing.T) {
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

func TestAnAlertLosesItsNamespaceWhenItsCauseSpreads(t *testing.T) {
	dev := []schemas.Finding{root, below(root, "dev")}
	both := []schemas.Finding{root, below(root, "dev"), below(root, "prod")}
	var m memo
	for n, step := range []struct {
		findings []schemas.Finding
		silence  *schemas.Silence
		want     string
	}{{dev, nil, "dev"}, {both, &schemas.Silence{}, "dev"}, {both, nil, ""}, {dev, nil, ""}} {
		m.describe(&receiver.Delivery{Incident: schemas.Incident{Findings: step.findings}, Silence: step.silence}, receiver.View{})
		if m.Subject.Namespace != step.want {
			t.Errorf("step %d: got %q, want %q", n, m.Subject.Namespace, step.want)
		}
	}
}
