package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// mirror holds the objects of one resource that concern this node.
type mirror[T any] struct {
	api            *client
	path, selector string
	onlyMetadata   bool
	uid            func(T) string

	mu      sync.Mutex
	objects map[string]T
	// current is false until they have been listed, and from a failure until they have been listed again.
	current bool
}

func (m *mirror[T]) all() (objects []T, current bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, uid := range slices.Sorted(maps.Keys(m.objects)) {
		objects = append(objects, m.objects[uid])
	}
	return objects, m.current
}

var errExpired = errors.New("the watch has expired")

// follow lists and watches until the context ends.
func (m *mirror[T]) follow(ctx context.Context, troubles *troubles, listed, changed func()) {
	// The pauses grow from 1 to 30 seconds at most. They are random, so that thousands of agents do not come back to an API server together.
	first := wait.Backoff{Duration: time.Second / 2, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: 15 * time.Second}
	backoff := first
	pause := func() {
		select {
		case <-ctx.Done():
		case <-time.After(backoff.Step()):
		}
	}
	for ; ctx.Err() == nil; pause() {
		version, err := m.list(ctx)
		if err == nil {
			listed()
		}
		for err == nil {
			if version, err = m.watch(ctx, version, changed); err == nil {
				troubles.note("cannot follow "+m.path, nil)
				backoff = first
				pause()
			}
		}
		if ctx.Err() == nil && !errors.Is(err, errExpired) && !apierrors.IsTooManyRequests(err) {
			troubles.note("cannot follow "+m.path, explain(err))
		}
	}
}

func (m *mirror[T]) request(kind string, query url.Values) request {
	r := request{path: m.path, query: query}
	if query.Set("fieldSelector", m.selector); m.onlyMetadata {
		r.accept = metadataOnly(kind)
	}
	return r
}

type versioned struct {
	Metadata struct{ ResourceVersion string }
}

// list is served from the API server's cache, which has an index by node. What must be current is read again before it counts.
func (m *mirror[T]) list(ctx context.Context) (version string, err error) {
	var list struct {
		versioned
		Items []T
	}
	err = m.api.do(ctx, m.request("PartialObjectMetadataList", url.Values{"resourceVersion": {"0"}}), &list)
	if apierrors.IsBadRequest(err) && m.path == ordersPath && m.selector != "" {
		// Before Kubernetes 1.31 a custom resource cannot be chosen by a field.
		m.selector = ""
		return m.list(ctx)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current = err == nil; !m.current {
		return "", err
	}
	m.objects = map[string]T{}
	for _, item := range list.Items {
		m.objects[m.uid(item)] = item
	}
	return list.Metadata.ResourceVersion, nil
}

// watch gives the version to go on from once the server has ended it.
func (m *mirror[T]) watch(ctx context.Context, version string, changed func()) (string, error) {
	seconds := 300 + rand.N(300)
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second+requestWithin)
	defer cancel()
	body, err := m.api.open(ctx, m.request("PartialObjectMetadata", url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {version}, "timeoutSeconds": {strconv.Itoa(seconds)},
	}))
	if err != nil {
		return "", err
	}
	defer body.Close()
	for events := json.NewDecoder(body); ; {
		var event struct {
			Type   string
			Object json.RawMessage
		}
		var at versioned
		var item T
		if err := events.Decode(&event); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return "", err
		} else if event.Type == "ERROR" {
			return "", errExpired
		}
		if err := json.Unmarshal(event.Object, &at); err != nil {
			return "", err
		}
		if version = at.Metadata.ResourceVersion; event.Type == "BOOKMARK" {
			continue
		}
		if err := json.Unmarshal(event.Object, &item); err != nil {
			return "", err
		}
		m.mu.Lock()
		if m.objects[m.uid(item)] = item; event.Type == "DELETED" {
			delete(m.objects, m.uid(item))
		}
		m.mu.Unlock()
		changed()
	}
}
