package embedded

import (
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// To replace a message, NATS reads the whole block that holds it, and keeps that in memory for a while. With its own
// 8 MiB and ten seconds, a few changes a second keep every object in memory. With these, it is the last few blocks.
const (
	// blockBytes fills the smallest of NATS's buffers.
	blockBytes = 256 << 10
	// blockCachedFor is on top of a tick of NATS's clock, which is 100 ms.
	blockCachedFor = 10 * time.Millisecond
)

// keepBlocksSmall tunes the streams that there are, and each that is made until the server stops.
func (e *Server) keepBlocksSmall() error {
	account := e.server.GlobalAccount()
	tune := func() {
		if err := tuneStreams(account); err != nil {
			e.log.Warn("NATS will take more memory than it needs; build unstick with the version of nats-server in its go.mod", "error", err)
		}
	}
	conn, err := nats.Connect("", nats.InProcessServer(e.server), nats.Token(e.endpoint.Token), nats.NoReconnect())
	if err != nil {
		return err
	}
	if _, err := conn.Subscribe(server.JSAdvisoryStreamCreatedPre+".*", func(*nats.Msg) { tune() }); err != nil {
		return err
	}
	tune()
	return conn.Flush()
}

// tuneStreams goes through private fields, as NATS has no option that reaches a stream's FileStoreConfig.
// The files that it leads to are such as any server writes and reads.
func tuneStreams(account *server.Account) (err error) {
	defer func() {
		if mismatch := recover(); mismatch != nil {
			err = fmt.Errorf("its file store is not as expected: %v", mismatch)
		}
	}()
	for _, store := range fileStores(account) {
		store.locked(tuneStore)
	}
	return nil
}

func fileStores(account *server.Account) (stores []private) {
	var jetStream private
	var streams []private
	private{reflect.ValueOf(account)}.locked(func(account private) { jetStream = account.follow("js") })
	if !jetStream.IsNil() {
		jetStream.locked(func(jetStream private) { streams = jetStream.elements("streams") })
	}
	for _, stream := range streams {
		if store := stream.Interface().(interface{ Store() server.StreamStore }).Store(); store != nil && store.Type() == server.FileStorage {
			stores = append(stores, private{reflect.ValueOf(store)})
		}
	}
	return stores
}

func tuneStore(store private) {
	config := field[server.FileStoreConfig](store, "fcfg")
	// A compressed block is too dear to read again and again.
	if config.Compression != server.NoCompression || config.CacheExpire == blockCachedFor {
		return
	}
	config.BlockSize, config.CacheExpire = min(config.BlockSize, blockBytes), blockCachedFor
	for _, block := range store.elements("blks") {
		block.locked(func(block private) {
			// So is a large one, which an earlier release left.
			if *field[uint64](block, "rbytes") <= blockBytes {
				*field[time.Duration](block, "cexp") = blockCachedFor
			}
		})
	}
}

// private points to one of NATS's structs. Using a field that it lacks, or as another type, panics.
type private struct{ reflect.Value }

func (p private) address(name string) reflect.Value {
	value := p.Elem().FieldByName(name)
	return reflect.NewAt(value.Type(), value.Addr().UnsafePointer())
}

func field[T any](p private, name string) *T { return p.address(name).Interface().(*T) }

func (p private) follow(name string) private {
	return private{reflect.ValueOf(p.address(name).Elem().Interface())}
}

// elements gives those of a map or slice.
func (p private) elements(name string) (all []private) {
	for _, element := range p.address(name).Elem().Seq2() {
		all = append(all, private{element})
	}
	return all
}

func (p private) locked(use func(private)) {
	mu := field[sync.RWMutex](p, "mu")
	mu.Lock()
	defer mu.Unlock()
	use(p)
}
