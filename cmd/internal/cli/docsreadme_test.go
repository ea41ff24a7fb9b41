package cli

import (
	"strings"
	"testing"
)

func TestDocsREADMEShowsWhatWhyPrints(t *testing.T) {
	t.Parallel()
	page, err := parsePage("README.md", readFromRoot(t, "README.md"))
	must(t, err)
	command, shown, _ := strings.Cut(page.blocks[0].text, "\n")
	args := strings.Fields(strings.TrimPrefix(command, "$ unstick "))
	printed, _ := unstick(t, 1, append(args, "-f", "testdata/cases/pvc-pending-csi-driver-missing/cluster.yaml.gz")...)
	if shown == "" || !strings.HasPrefix(printed, shown) {
		t.Errorf("the README shows\n%s\nbut why prints\n%s", shown, printed)
	}
}
