package dump_test

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/collector/dump"
	"github.com/unstick-dev/unstick/internal/testkit/synth"
)

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		format string
		pods   int
		write  func(io.Writer, iter.Seq[synth.Object]) error
	}{
		{"json", 3_000, synth.WriteList},
		{"json", 30_000, synth.WriteList},
		{"yaml", 3_000, writeYAMLList},
		{"yaml-documents", 3_000, writeYAMLDocuments},
	} {
		b.Run(fmt.Sprintf("%s/%d", c.format, c.pods), func(b *testing.B) {
			cluster := synth.Cluster{Pods: c.pods}
			file := must(os.Create(filepath.Join(b.TempDir(), "dump")))
			check(c.write(file, cluster.Objects()))
			b.SetBytes(must(file.Stat()).Size())
			check(file.Close())
			b.ReportAllocs()
			for b.Loop() {
				count := 0
				_, err := dump.Read(b.Context(), []string{file.Name()}, nil, func([]byte) error { count++; return nil })
				if err != nil || count != cluster.Len() {
					b.Fatalf("read %d of %d objects: %v", count, cluster.Len(), err)
				}
			}
		})
	}
}

func writeYAMLDocuments(to io.Writer, objects iter.Seq[synth.Object]) error {
	out := bufio.NewWriter(to)
	for object := range objects {
		must(fmt.Fprintf(out, "---\n%s", must(yaml.Marshal(object))))
	}
	return out.Flush()
}

func writeYAMLList(to io.Writer, objects iter.Seq[synth.Object]) error {
	out := bufio.NewWriter(to)
	must(out.WriteString("apiVersion: v1\nitems:\n"))
	for object := range objects {
		must(out.Write(must(yaml.Marshal([]synth.Object{object}))))
	}
	must(out.WriteString("kind: List\n"))
	return out.Flush()
}
