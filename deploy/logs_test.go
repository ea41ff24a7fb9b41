package deploy

import (
	"strings"
	"testing"
)

func TestLogsAreGrantedOnlyWhereTheyAreShared(t *testing.T) {
	t.Parallel()
	const split, right = "shape: split\nnats: {url: 'nats://nats:4222'}\n", "get pods/log."
	for values, want := range map[string]string{
		"{}":                                   "",
		"config: {logs: {namespaces: [shop]}}": "Role/ops:unstick:logs in shop",
		split + "config: {logs: {namespaces: [shop]}}":              "Role/ops:unstick-collector:logs in shop",
		"config: {logs: {namespaces: ['*']}}":                       "ClusterRole/ops:unstick in ",
		"watchNamespace: shop\nconfig: {logs: {namespaces: ['*']}}": "Role/ops:unstick in shop",
	} {
		objects, got := render(t, values), ""
		for name, object := range objects {
			if strings.HasSuffix(object.GetKind(), "Role") && objects.rights(t, name).Has(right) {
				got += name + " in " + object.GetNamespace()
				if binding := objects[object.GetKind()+"Binding/"+object.GetName()]; binding == nil || binding.GetNamespace() != object.GetNamespace() {
					t.Errorf("%s: nothing binds %s", values, name)
				}
			}
		}
		if got != want {
			t.Errorf("%s: logs are granted by %q, want %q", values, got, want)
		}
		if strings.HasPrefix(values, split) && !strings.Contains(objects.text(t, "ConfigMap/unstick-collector"), "shop") {
			t.Error("the collector is not told which logs to share")
		}
	}
	for values, want := range map[string]string{
		"config: {logs: {namespaces: [team-*]}}":                    "name each namespace in full",
		"watchNamespace: shop\nconfig: {logs: {namespaces: [pay]}}": "outside watchNamespace",
		"config: {logs: {receivers: [chat]}}":                       "not under config.receivers",
	} {
		if out, err := helm(t, values, "template", "unstick", "chart"); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: want %q, got %.300s", values, want, out)
		}
	}
}
