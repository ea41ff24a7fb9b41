// Package kube lists and watches a cluster, holding at most two pages of each kind.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"time"

	"github.com/go-logr/logr"
	"github.com/klauspost/compress/gzhttp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

// Client reads one cluster, or one namespace of it.
type Client struct {
	// Address is the server's, without credentials.
	Address string
	// Timing may be changed before the first request.
	Timing    Timing
	namespace string
	config    *rest.Config
	http      *http.Client
	dialer    *connrotation.Dialer
	plain     *rest.RESTClient
	dynamic   dynamic.Interface
	log       *slog.Logger
	renewals  renewals
}

// NewClient makes no request.
func NewClient(original *rest.Config, namespace string, log *slog.Logger) (*Client, error) {
	config := rest.CopyConfig(original)
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		// Its text would repeat the address, credentials included.
		return nil, errors.New("the server is not an address like https://host:6443")
	}
	c := &Client{Address: address.Scheme + "://" + address.Host, Timing: DefaultTiming, namespace: namespace, config: config, log: log}
	if config.Dial == nil {
		// Without HTTP/2 each watch has a connection of its own, which no probe shares.
		keepAlive := net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 2 * time.Second, Count: 3}
		config.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAliveConfig: keepAlive}).DialContext
	}
	c.dialer = connrotation.NewDialer(config.Dial)
	config.Dial = c.dialer.DialContext
	if !config.DisableCompression {
		// It unpacks a list in half the time that net/http takes.
		config.WrapTransport = transport.Wrappers(func(next http.RoundTripper) http.RoundTripper {
			return gzhttp.Transport(next, gzhttp.TransportEnableZstd(false))
		}, config.WrapTransport)
	}
	// Each kind has one request at a time, and the server's own fairness rules apply.
	config.QPS = cmp.Or(config.QPS, -1)
	config.UserAgent = cmp.Or(config.UserAgent, "unstick")
	config.Timeout = 0
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(builtinScheme()).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, ""
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if c.plain, err = rest.UnversionedRESTClientForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	c.dynamic, err = dynamic.NewForConfigAndClient(config, c.http)
	return c, err
}

// builtinScheme has the kinds that are watched as protobuf.
func builtinScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	for _, kind := range kinds.All() {
		version := kind.Resource.GroupVersion()
		if !scheme.IsVersionRegistered(version) {
			meta.AddToGroupVersion(scheme, version)
		}
		scheme.AddKnownTypes(version, reflect.New(kind.Type).Interface().(runtime.Object))
	}
	return scheme
}

// Dynamic shares the client's connections. What it reads is not trimmed.
func (c *Client) Dynamic() dynamic.Interface { return c.dynamic }

// Disconnect closes every connection, so that the next request does not wait on a dead one.
// Each watch fails: one that merely resumed would pass for current before it had caught up.
func (c *Client) Disconnect() {
	c.renewals.end(errWatchEnded)
	c.dialer.CloseAll()
}

// quiet sends what client-go logs for a request to our log, with its notices at the debug level.
func (c *Client) quiet(ctx context.Context) context.Context {
	return logr.NewContext(ctx, logr.FromSlogHandler(c.log.Handler()).V(-int(slog.LevelDebug)))
}

var errNotKubernetes = errors.New("its answer is not that of a Kubernetes API server")

func (c *Client) get(ctx context.Context, into any, path ...string) error {
	ctx, cancel := context.WithTimeout(c.quiet(ctx), requestTimeout)
	defer cancel()
	result := c.plain.Get().AbsPath(path...).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	if body, _ := result.Raw(); json.Unmarshal(body, into) != nil {
		return errNotKubernetes
	}
	return nil
}

// Version asks for the server's. It is empty if the server keeps it to itself.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info version.Info
	err := c.get(ctx, &info, "/version")
	switch {
	case apierrors.IsForbidden(err):
		return "", nil
	case apierrors.IsNotFound(err), err == nil && info.GitVersion == "":
		return "", errNotKubernetes
	}
	return info.GitVersion, err
}

// CheckNamespace fails only if the server says that the client's namespace does not exist.
func (c *Client) CheckNamespace(ctx context.Context) error {
	if c.namespace != "" && apierrors.IsNotFound(c.get(ctx, &struct{}{}, "/api/v1/namespaces", c.namespace)) {
		return fmt.Errorf("the cluster at %s has no namespace %q; check -n and --context", c.Address, c.namespace)
	}
	return nil
}
