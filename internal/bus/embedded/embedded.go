// Package embedded runs a NATS server inside the process, and looks after its files.
package embedded

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/embedded/internal/filestore"
)

const endpointFile = "endpoint.json"

// endpoint is how other commands reach an embedded server. Whoever can read the file may use the server.
type endpoint struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Token   string `json:"token"`
}

// Server is a NATS server inside this process. It listens on a loopback
// port, and only lets in those who know the token that it made at start.
type Server struct {
	server   *server.Server
	lock     *flock.Flock
	dir      string
	endpoint endpoint
	log      *slog.Logger
	// Storage is Options.Storage for the connections that Connect opens.
	Storage int64

	port      int
	serverLog *serverLog
	// failing is set while the disk takes no writes.
	failing      atomic.Bool
	stopWatching func()
}

// Serve starts a server that keeps its files in dir.
func Serve(dir string, log *slog.Logger) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; choose another with --data-dir", err)
	}
	e := &Server{dir: dir, log: log, lock: flock.New(filepath.Join(dir, "lock")), port: server.RANDOM_PORT}
	e.endpoint = endpoint{Version: 1, Token: rand.Text()}
	if locked, err := e.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot write to the data folder: %w; choose another with --data-dir", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another unstick; stop it, or choose another folder with --data-dir", dir)
	}
	if err := e.start(); err != nil {
		e.stop()
		_ = e.lock.Unlock()
		return nil, fmt.Errorf("cannot start NATS on the data folder %s: %w", dir, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	damage := make(chan struct{})
	watching.Go(func() { e.findDamage(ctx, damage) })
	watching.Go(func() { e.restartAfterFaults(ctx, damage) })
	watching.Go(func() { e.syncSoon(ctx) })
	e.stopWatching = func() { cancel(); watching.Wait() }
	return e, nil
}

func (e *Server) launch(options *server.Options) error {
	options.ServerName, options.JetStream, options.StoreDir, options.NoSigs = "unstick", true, e.dir, true
	started, err := server.NewServer(options)
	if err != nil {
		return err
	}
	e.server = started
	e.serverLog = &serverLog{log: e.log, erred: make(chan struct{}, 1)}
	started.SetLogger(e.serverLog, false, false)
	started.Start()
	if fatal := e.serverLog.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !started.ReadyForConnections(time.Minute) {
		return errors.New("it did not become ready")
	}
	return nil
}

func (e *Server) start() error {
	if err := e.repair(); err != nil {
		return err
	}
	if err := e.launch(&server.Options{Host: "127.0.0.1", Port: e.port, Authorization: e.endpoint.Token}); err != nil {
		return err
	}
	if err := e.keepBlocksSmall(); err != nil || e.endpoint.URL != "" {
		return err
	}
	if address, is := e.server.Addr().(*net.TCPAddr); is {
		e.port = address.Port
	}
	e.endpoint.URL = e.server.ClientURL()
	data, err := json.Marshal(e.endpoint)
	if err != nil {
		return err
	}
	// A file left by a crash may have been given wider permissions since, so it is replaced.
	return filestore.WriteFile(filepath.Join(e.dir, endpointFile), data)
}

// Connect opens a connection to the server, which also answers other connections' Sync.
func (e *Server) Connect(ctx context.Context) (*bus.Bus, error) {
	options := e.endpoint.options(e.log)
	options.Storage, options.DiskFailing = e.Storage, &e.failing
	b, err := bus.Connect(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(e.serveSync(b.Conn()), e.serveDisk(b.Conn())); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (p endpoint) options(log *slog.Logger) bus.Options {
	return bus.Options{URL: p.URL, NATS: []nats.Option{nats.Token(p.Token)}, Log: log, Embedded: true}
}

// Close writes everything out and frees the data folder.
func (e *Server) Close() {
	e.stopWatching()
	e.stop()
	// The next start takes the file for a sign that the streams' indexes may be out of date.
	if !e.failing.Load() {
		_ = os.Remove(filepath.Join(e.dir, endpointFile))
	}
	_ = e.lock.Unlock()
}

func (e *Server) stop() {
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
}

// ErrNotRunning means that nothing serves a data folder.
var ErrNotRunning = errors.New("no unstick is running")

// Find connects to the embedded server of the unstick that is running on a data folder.
func Find(ctx context.Context, dir string, log *slog.Logger) (*bus.Bus, error) {
	notRunning := fmt.Errorf("%w on the data folder %s; start `unstick run`, or give its --data-dir or --nats-url", ErrNotRunning, dir)
	data, err := os.ReadFile(filepath.Join(dir, endpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notRunning
	} else if err != nil {
		return nil, fmt.Errorf("%w; run this as the user that runs unstick", err)
	}
	// After a crash the file names a port that anything may have taken since.
	lock := flock.New(filepath.Join(dir, "lock"))
	if free, _ := lock.TryRLock(); free {
		_ = lock.Unlock()
		return nil, notRunning
	}
	var found endpoint
	if err := json.Unmarshal(data, &found); err != nil {
		return nil, notRunning
	}
	return bus.Connect(ctx, found.options(log))
}
