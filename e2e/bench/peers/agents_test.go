//go:build linux

package peers

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"

	"github.com/unstick-dev/unstick/e2e/bench/internal/measure"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
	"github.com/unstick-dev/unstick/schemas"
)

// agents is the number of nodes. Those beyond the cluster's own have no pods.
const agents = 5000

// BenchmarkSignsOfLife compares a minute without node agents with one in which each writes its report again.
func BenchmarkSignsOfLife(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	reports := c.prepareAgents(b)
	process := c.begin(b, unstick(program, b.TempDir())).processes[0]
	time.Sleep(settling)
	without := c.minuteOf(b, process, nil)
	// The first minute creates the reports.
	c.minuteOf(b, process, reports)
	with := c.minuteOf(b, process, reports)
	if more := with.evaluations - without.evaluations; more < 1.5*agents {
		b.Fatalf("only %.0f more evaluations, so the signs of life did not wake two rules each", more)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((with.cpu-without.cpu)*1e6/agents, "cpu-µs/sign")
	b.ReportMetric((with.evaluations-without.evaluations)/agents, "evaluations/sign")
	b.ReportMetric((with.history-without.history)/agents, "history-B/sign")
	b.ReportMetric(without.resident, "MiB-without")
	b.ReportMetric(with.resident, "MiB-with")
}

// minute is what a process spent in one, and its mean resident MiB.
type minute struct{ cpu, evaluations, history, resident float64 }

// minuteOf writes each report once, at even steps.
func (c *cluster) minuteOf(b *testing.B, process *measure.Process, reports []*unstructured.Unstructured) minute {
	const (
		steps       = int(schemas.AgentHeartbeat / step)
		evaluations = "unstick_rule_evaluations_total{"
	)
	evaluated, kept := scrape(b, process).sum(b, evaluations), historyBytes(b, process)
	cpuBefore, began, resident := process.CPUSeconds(), time.Now(), 0.0
	for i := range steps {
		due := batch{}
		for _, report := range reports[i*len(reports)/steps : (i+1)*len(reports)/steps] {
			report.SetGeneration(report.GetGeneration() + 1)
			check(b, unstructured.SetNestedField(report.Object, time.Now().UTC().Format(time.RFC3339), "status", "lastHeartbeatTime"))
			due.add("unstick.dev/nodereports", report)
		}
		if len(due) > 0 {
			check(b, c.Load(b.Context(), due))
		}
		resident += process.ResidentMiB() / float64(steps)
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * step)))
	}
	cpu := process.CPUSeconds() - cpuBefore
	return minute{cpu, scrape(b, process).sum(b, evaluations) - evaluated, historyBytes(b, process) - kept, resident}
}

func historyBytes(b *testing.B, unstick *measure.Process) (total float64) {
	data := unstick.Args[slices.Index(unstick.Args, "--data-dir")+1]
	check(b, filepath.Walk(data, func(path string, file os.FileInfo, err error) error {
		if err == nil && strings.Contains(path, bus.HistoryStream) && filepath.Ext(path) == ".blk" {
			total += float64(file.Size())
		}
		return nil
	}))
	if total == 0 {
		b.Fatal("the data folder has no history")
	}
	return total
}

// prepareAgents stores the nodes, and gives a healthy report for each. Their ids are random, or history would compress too well.
func (c *cluster) prepareAgents(b *testing.B) (reports []*unstructured.Unstructured) {
	resource := must(c.InstallCRD(b.Context(), must(os.ReadFile("../../../deploy/crds/nodereports.yaml"))(b)))(b)
	client := must(dynamic.NewForConfig(c.Config))(b).Resource(resource)
	var managed []meta.ManagedFieldsEntry
	for i := range agents {
		node := must(c.node.copy(strings.NewReplacer(firstNode, fmt.Sprint("node-", i))))(b).(*core.Node)
		node.UID, node.Status.NodeInfo.BootID = uuid.NewUUID(), newUID()
		// A node that has been Ready for less than node-kubelet-stalled's wait would be spared that rule.
		for n := range node.Status.Conditions {
			node.Status.Conditions[n].LastTransitionTime = meta.NewTime(time.Now().Add(-time.Hour))
		}
		stored := batch{}
		stored.add(c.node.folder, node)
		check(b, c.Load(b.Context(), stored))
		report := healthyReport(b, node)
		if i == 0 {
			managed = must(client.Create(b.Context(), report, meta.CreateOptions{DryRun: []string{meta.DryRunAll}}))(b).GetManagedFields()
		}
		report.SetManagedFields(managed)
		report.SetUID(uuid.NewUUID())
		report.SetCreationTimestamp(meta.Now())
		reports = append(reports, report)
	}
	return reports
}

func healthyReport(b *testing.B, node *core.Node) *unstructured.Unstructured {
	now := time.Now().UTC().Truncate(time.Second)
	daemon := func(name string) schemas.Daemon {
		return schemas.Daemon{State: schemas.DaemonAnswers, Since: now.Add(-rand.N(24 * time.Hour)).Truncate(time.Second), Name: name, PID: 500 + rand.N(5000)}
	}
	return &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(&schemas.NodeReport{
		APIVersion: schemas.APIVersion, Kind: "NodeReport", Metadata: schemas.OwnedByNode(node.Name, node.Name, string(node.UID)),
		Status: schemas.NodeReportStatus{
			NodeUID: string(node.UID), BootID: node.Status.NodeInfo.BootID, LastHeartbeatTime: now,
			Kubelet: daemon("kubelet"), SyncLoop: schemas.SyncLoopAlive, Runtime: daemon("containerd"),
		},
	}))(b)}
}
