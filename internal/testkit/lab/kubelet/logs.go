package kubelet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// Run is a container's latest run, or the one before.
type Run struct {
	Namespace, Pod, Container string
	Previous                  bool
}

// Hang is the text of a log whose request is never answered.
const Hang = "\x00hang"

// Logs is the endpoint of a kubelet to which the API server passes requests for logs.
type Logs struct {
	// Requests counts those that have arrived.
	Requests atomic.Int64
	server   *httptest.Server
	printed  sync.Map
}

// ServeLogs listens on loopback until Close, and gives an existing node that address.
func ServeLogs(ctx context.Context, client kubernetes.Interface, node string) (*Logs, error) {
	l, routes := &Logs{}, http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", l.serve)
	l.server = httptest.NewTLSServer(routes)
	address := l.server.Listener.Addr().(*net.TCPAddr)
	patch := fmt.Appendf(nil, `{"status":{"addresses":[{"type":"InternalIP","address":%q}],"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, address.IP, address.Port)
	if _, err := client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Print sets all that a run has printed.
func (l *Logs) Print(run Run, text string) { l.printed.Store(run, text) }

// Close stops listening.
func (l *Logs) Close() {
	l.server.CloseClientConnections()
	l.server.Close()
}

// serve goes back tailLines lines and then stops after limitBytes, as a kubelet does.
func (l *Logs) serve(w http.ResponseWriter, r *http.Request) {
	l.Requests.Add(1)
	query := r.URL.Query()
	run := Run{r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), query.Get("previous") == "true"}
	stored, found := l.printed.Load(run)
	if !found {
		http.Error(w, fmt.Sprintf("container %q in pod %q is not available", run.Container, run.Pod), http.StatusBadRequest)
		return
	}
	text := stored.(string)
	if text == Hang {
		<-r.Context().Done()
		return
	}
	if most, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		// containerd stores a longer line as several.
		const longestLine = 16 << 10
		var lines [][]byte
		for line := range bytes.Lines([]byte(text)) {
			lines = slices.AppendSeq(lines, slices.Chunk(line, longestLine))
		}
		text = string(slices.Concat(lines[max(len(lines)-most, 0):]...))
	}
	if most, err := strconv.Atoi(query.Get("limitBytes")); err == nil {
		text = text[:min(len(text), most)]
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, text)
}
