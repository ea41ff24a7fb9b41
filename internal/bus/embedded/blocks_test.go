package embedded

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/testkit/await"
)

const storedPods = 600

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func podBody(i int, version byte) []byte { return fmt.Append(bytes.Repeat([]byte{version}, 4<<10), i) }

func writePods(t *testing.T, b *bus.Bus, every int, version byte) {
	for i := 0; i < storedPods; i += every {
		_, err := b.JetStream().Publish(t.Context(), objects.Subject("c", "Pod", "n", fmt.Sprint(i)), podBody(i, version))
		check(t, err)
	}
}

func serve(t *testing.T, dir string) (b *bus.Bus, e *Server, stop func()) {
	e, err := Serve(dir, slog.New(slog.DiscardHandler))
	check(t, err)
	b, err = e.Connect(t.Context())
	check(t, err)
	return b, e, func() { b.Close(); e.Close() }
}

func largeBlocks(t *testing.T, dir string) (large []string) {
	blocks, _ := filepath.Glob(filepath.Join(streamsFolder(dir), bus.ObjectStream, "msgs", "*.blk"))
	for _, block := range blocks {
		info, err := os.Stat(block)
		if check(t, err); info.Size() > blockBytes {
			large = append(large, filepath.Base(block))
		}
	}
	return large
}

// cachedBlocks counts those of the object stream that NATS has in memory.
func cachedBlocks(e *Server) (cached int) {
	for _, store := range fileStores(e.server.GlobalAccount()) {
		store.locked(func(store private) {
			for _, block := range store.elements("blks") {
				block.locked(func(block private) {
					isObjects := field[server.FileStreamInfo](store, "cfg").Name == bus.ObjectStream
					if isObjects && !block.address("ecache").MethodByName("Value").Call(nil)[0].IsNil() {
						cached++
					}
				})
			}
		})
	}
	return cached
}

func TestOverwrittenBlocksAreSmallAndSoonLeaveMemory(t *testing.T) {
	// A collection would drop them too.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	dir := t.TempDir()
	// The first run makes the stream, and the second finds it.
	for run := range 2 {
		b, e, stop := serve(t, dir)
		writePods(t, b, 1+9*run, 'a')
		written := time.Now()
		await.Until(t, "the blocks to leave memory", func() bool { return cachedBlocks(e) == 0 })
		if took := time.Since(written); took >= 10*time.Second {
			t.Errorf("run %d: the blocks stayed for %v, as they do without tuning", run, took)
		}
		stop()
		if large := largeBlocks(t, dir); len(large) > 0 {
			t.Errorf("run %d: these blocks are large: %v", run, large)
		}
	}
}

func TestLargeBlocksOpenWholeAndAreNotAddedTo(t *testing.T) {
	dir := t.TempDir()
	untuned := &Server{dir: dir, log: slog.New(slog.DiscardHandler)}
	check(t, untuned.launch(&server.Options{DontListen: true}))
	b, err := bus.Connect(t.Context(), bus.Options{NATS: []nats.Option{nats.InProcessServer(untuned.server)}, Embedded: true})
	check(t, err)
	writePods(t, b, 1, 'a')
	b.Close()
	untuned.stop()

	b, _, stop := serve(t, dir)
	defer stop()
	writePods(t, b, 3, 'b')
	want := map[string][]byte{}
	for i := range storedPods {
		want[objects.Subject("c", "Pod", "n", fmt.Sprint(i))] = podBody(i, "baa"[i%3])
	}
	check(t, b.ReadAll(t.Context(), bus.Reader{Stream: bus.ObjectStream, Filter: objects.Filter("c"), Each: func(stored bus.Stored) error {
		if !bytes.Equal(stored.Data, want[stored.Subject]) {
			t.Errorf("%s is not as it was last written", stored.Subject)
		}
		delete(want, stored.Subject)
		return nil
	}}))
	if large := largeBlocks(t, dir); len(want) > 0 || !slices.Equal(large, []string{"1.blk"}) {
		t.Errorf("%d pods are missing, and the large blocks are %v; want none, and only the first", len(want), large)
	}
}
