//go:build linux

package peers

import (
	"flag"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

var release = flag.String("release", "ae2aa78", "the commit with which BenchmarkSmallCluster compares this checkout")

// BenchmarkSmallCluster compares this checkout with a release on 3,000 pods: the CPU time of a check, and the memory of a run.
func BenchmarkSmallCluster(b *testing.B) {
	programs, c := []string{buildRelease(b), testprog.Unstick(b)}, populate(b, 100)
	report := func(b *testing.B, unit string, figures [2][]float64) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(figures[0]), "release-"+unit)
		b.ReportMetric(median(figures[1]), unit)
		b.ReportMetric(median(figures[1])/median(figures[0]), "times-the-release")
	}
	b.Run("check", func(b *testing.B) {
		var seconds [2][]float64
		// In turn, so that whatever else the machine does falls on both.
		for range 11 {
			for i, program := range programs {
				run := exec.Command(program, "check", "--kubeconfig", c.Kubeconfig)
				if said, err := run.CombinedOutput(); err != nil {
					b.Fatalf("%s: %v\n%s", program, err, said)
				}
				seconds[i] = append(seconds[i], (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds())
			}
		}
		report(b, "cpu-s", seconds)
	})
	b.Run("run", func(b *testing.B) {
		var trials [2]*trial
		for i, program := range programs {
			trials[i] = c.begin(b, unstick(program, b.TempDir()))
		}
		time.Sleep(settling)
		var resident [2][]float64
		for range int(span / time.Second) {
			time.Sleep(time.Second)
			for i, r := range trials {
				resident[i] = append(resident[i], r.processes[0].ResidentMiB())
			}
		}
		report(b, "MiB", resident)
		b.ReportMetric(trials[0].processes[0].PeakMiB(), "release-peak-MiB")
		b.ReportMetric(trials[1].processes[0].PeakMiB(), "peak-MiB")
	})
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// buildRelease builds the release from the history of this checkout, as testprog builds the checkout.
func buildRelease(t testing.TB) string {
	if exec.Command("git", "cat-file", "-e", *release+"^{commit}").Run() != nil {
		t.Skipf("git does not have the commit %s; fetch the whole history, or name another with -release", *release)
	}
	root := strings.TrimSpace(string(must(exec.Command("git", "rev-parse", "--show-toplevel").Output())(t)))
	folder := t.TempDir()
	archive, program := filepath.Join(folder, "source.tar"), filepath.Join(folder, "unstick")
	for _, command := range [][]string{
		{"git", "-C", root, "archive", "-o", archive, *release},
		{"tar", "-C", folder, "-xf", archive},
		{"go", "build", "-C", folder, "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./cmd/unstick"},
	} {
		if said, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, said)
		}
	}
	return program
}
