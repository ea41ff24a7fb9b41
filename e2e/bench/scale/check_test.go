//go:build bench && linux

package scale

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/internal/testkit/testprog"
	"github.com/unstick-dev/unstick/schemas"
)

var sickSize = flag.Int("sick", 2000, "the smaller size at which BenchmarkSickCheck runs; the other is ten times that")

// BenchmarkSickCheck gives the CPU time of check on a dump of each kind of sick cluster, and on one of ten times the size.
func BenchmarkSickCheck(b *testing.B) {
	program := testprog.Unstick(b)
	for _, sickness := range synth.Sicknesses {
		b.Run(sickness.Name, func(b *testing.B) {
			for b.Loop() {
				small, large := checkSeconds(b, program, sickness, *sickSize), checkSeconds(b, program, sickness, *sickSize*10)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(small, "small-cpu-s")
				b.ReportMetric(large, "large-cpu-s")
				b.ReportMetric(large/small, "ratio")
			}
		})
	}
}

func checkSeconds(b *testing.B, program string, sickness synth.Sickness, size int) float64 {
	dump, err := os.Create(filepath.Join(b.TempDir(), "dump.json"))
	must(b, err)
	must(b, synth.WriteList(dump, slices.Values(sickness.Of(size))))
	must(b, dump.Close())
	cmd := exec.Command(program, "check", "-f", dump.Name(), "--at", synth.Now.Format(time.RFC3339), "-o", "json")
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	// It exits with 1 when it finds something.
	output, _ := cmd.Output()
	must(b, os.Remove(dump.Name()))
	var report schemas.Report
	if err := json.Unmarshal(output, &report); err != nil {
		b.Fatal(err, complaints.String())
	}
	found := slices.ContainsFunc(report.Incidents, func(incident schemas.Incident) bool { return incident.Counts[sickness.Rule] > 0 })
	if !found || strings.Contains(strings.Join(report.Warnings, "\n"), "cost limit") {
		b.Fatalf("%s found it: %t, with the warnings %q", sickness.Rule, found, report.Warnings)
	}
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}
