//go:build linux

package peers

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/e2e/bench/internal/measure"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func writeFile(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const loopback = "127.0.0.1"

func freePort(t testing.TB) string { return strings.TrimPrefix(measure.FreeAddress(t), loopback+":") }

func start(t testing.TB, program string, args ...string) *measure.Process {
	return measure.Start(t, exec.Command(program, args...))
}

type metrics string

func scrape(t testing.TB, unstick *measure.Process) metrics {
	address := unstick.Args[slices.Index(unstick.Args, "--listen")+1]
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil))(t)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	return metrics(must(io.ReadAll(response.Body))(t))
}

// sum adds up the series that begin with a prefix.
func (m metrics) sum(t testing.TB, prefix string) float64 {
	var values []float64
	for line := range strings.SplitSeq(string(m), "\n") {
		if strings.HasPrefix(line, prefix) {
			values = append(values, must(strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64))(t))
		}
	}
	if len(values) == 0 {
		t.Fatal("the metrics lack ", prefix)
	}
	return sum(values)
}
