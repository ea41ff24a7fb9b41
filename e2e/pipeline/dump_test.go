package pipeline

import (
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/schemas"
)

func TestADumpCanBeCheckedAndHoldsNoPassword(t *testing.T) {
	t.Parallel()
	pods := newHeld(t, sharedLab(t), "dump")
	pods.stick("held")
	_, err := pods.lab.Client.CoreV1().Events(pods.namespace).Create(t.Context(), &core.Event{
		ObjectMeta: meta.ObjectMeta{Name: "clone"}, InvolvedObject: core.ObjectReference{Kind: "Pod", Namespace: pods.namespace, Name: "held"},
		Message: "cannot clone https://ci:" + password + "@git.example/shop",
	}, meta.CreateOptions{})
	must(t, err)
	saved, _ := unstick(t, 0, "dump", "--kubeconfig", pods.lab.Kubeconfig)
	if strings.Contains(saved, password) || !strings.Contains(saved, "DB_PASSWORD") || !strings.Contains(saved, "@git.example/shop") {
		t.Error("the dump should have the variable's name and the event, and neither's password")
	}

	check := []string{"check", "-o", "json", "--config", writeFile(t, "unstick.yaml", impatient), "--at", "2100-01-01T00:00:00Z", "-f"}
	stdout, _ := unstick(t, exitFound, append(check, writeFile(t, "dump.json", saved))...)
	report := decode[schemas.Report](t, stdout)
	found := slices.ContainsFunc(report.Incidents, func(i schemas.Incident) bool {
		return slices.ContainsFunc(i.Findings, func(f schemas.Finding) bool { return f.Object.Namespace == pods.namespace })
	})
	if !found || len(report.Warnings) > 0 {
		t.Errorf("want the held pod, and no kind missing: %s", stdout)
	}
	// One that ends after a whole object is still seen to be cut off.
	unstick(t, exitError, append(check, writeFile(t, "cut.json", saved[:strings.LastIndex(saved, ",\n")]))...)
}
