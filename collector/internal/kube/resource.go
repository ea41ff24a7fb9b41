package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	core "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/collector/internal/publish"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/projection"
	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// requestTimeout is a little over the API server's own.
const requestTimeout = 70 * time.Second

// Resource reads the objects of one kind that are in view. They leave it trimmed, in bytes that last until the next comes.
type Resource struct {
	// Namespaces limits what is read. Empty means the whole cluster.
	Namespaces []string
	// Projection is applied to each object after it is trimmed.
	Projection *projection.Projection
	// Admit is set for an optional kind. It is told how many objects that has, and may refuse them.
	Admit func(objects int) error

	client     *Client
	name       string
	resource   schema.GroupVersionResource
	namespaced bool
	namespace  string
	// selector is on fields, and labels on labels.
	selector, labels string
	// goType is nil for a kind that is read as JSON.
	goType  reflect.Type
	request func(meta.ListOptions) *rest.Request
	watch   func(context.Context, meta.ListOptions) (watch.Interface, error)
	// untrimmed and trimmed are reused for each object, so only one List or Watch may run at a time.
	untrimmed bytes.Buffer
	trimmed   []byte
}

// An optional kind is asked less often, since there may be hundreds, and is waited for less long.
// What stalls its watch stalls those of the required kinds too, and they have it renewed.
const (
	optionalRenewals = 8
	optionalTimeout  = 20 * time.Second
)

func (r *Resource) renewal() time.Duration {
	if r.Admit != nil {
		return optionalRenewals * r.client.Timing.Renewal
	}
	return r.client.Timing.Renewal
}

func (r *Resource) patience() time.Duration {
	if r.Admit != nil {
		return optionalTimeout
	}
	return requestTimeout
}

// resource reads JSON, as any kind can be read.
func (c *Client) resource(name string, resource schema.GroupVersionResource, namespaced bool) *Resource {
	r := &Resource{Namespaces: c.namespaces(name, namespaced), client: c, name: name, resource: resource, namespaced: namespaced}
	if namespaced {
		r.namespace = c.namespace
	}
	switch {
	case name == "Namespace" && c.namespace != "":
		r.selector = "metadata.name=" + c.namespace
	case name == "Lease":
		// They change every ten seconds for each node, and its Ready condition already reflects them.
		r.selector = "metadata.namespace!=" + core.NamespaceNodeLease
	}
	r.request = func(options meta.ListOptions) *rest.Request {
		return r.narrow(c.plain.Get().AbsPath(dynamic.LegacyAPIPathResolverFunc(r.kind()), resource.Group, resource.Version), options)
	}
	r.watch = func(ctx context.Context, options meta.ListOptions) (watch.Interface, error) {
		options.LabelSelector = r.labels
		return c.dynamic.Resource(resource).Namespace(r.namespace).Watch(ctx, options)
	}
	return r
}

// typed reads a built-in kind as protobuf.
func (c *Client) typed(kind kinds.Kind) (*Resource, error) {
	config := rest.CopyConfig(c.config)
	config.GroupVersion = new(kind.Resource.GroupVersion())
	config.APIPath = dynamic.LegacyAPIPathResolverFunc(config.GroupVersion.WithKind(kind.Name))
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := rest.RESTClientForConfigAndClient(config, c.http)
	if err != nil {
		return nil, err
	}
	r := c.resource(kind.Name, kind.Resource, kind.Namespaced)
	r.goType = kind.Type
	r.request = func(options meta.ListOptions) *rest.Request { return r.narrow(client.Get(), options) }
	r.watch = func(ctx context.Context, options meta.ListOptions) (watch.Interface, error) {
		options.Watch = true
		return r.request(options).Watch(ctx)
	}
	return r, nil
}

// narrow turns a request for the kind's API version into one for its objects.
func (r *Resource) narrow(request *rest.Request, options meta.ListOptions) *rest.Request {
	options.LabelSelector = r.labels
	return request.NamespaceIfScoped(r.namespace, r.namespace != "").Resource(r.resource.Resource).
		SpecificallyVersionedParams(&options, meta.ParameterCodec, meta.SchemeGroupVersion)
}

func (r *Resource) list(ctx context.Context, options meta.ListOptions) (page, error) {
	answer, err := r.request(options).Stream(ctx)
	if err != nil {
		return page{}, err
	}
	defer answer.Close()
	body := bodies.Get().(*bytes.Buffer)
	body.Reset()
	if _, err := body.ReadFrom(answer); err != nil {
		return page{}, fmt.Errorf("the answer broke off: %w", err)
	}
	read, err := r.readPage(body.Bytes())
	read.body = body
	return read, err
}

// GetNamespace gives the client's own Namespace, which a Role inside it can allow although it cannot allow a list.
func (c *Client) GetNamespace(ctx context.Context, each func(trimmed []byte) error) (found bool, err error) {
	var namespace core.Namespace
	if c.namespace == "" || c.get(ctx, &namespace, "/api/v1/namespaces", c.namespace) != nil {
		return false, ctx.Err()
	}
	return true, c.resource("Namespace", core.SchemeGroupVersion.WithResource("namespaces"), false).give(&namespace, each)
}

func (r *Resource) kind() schema.GroupVersionKind {
	return r.resource.GroupVersion().WithKind(kinds.Split(r.name).Kind)
}

func (r *Resource) give(object runtime.Object, to func(trimmed []byte) error) error {
	untrimmed, err := encode(&r.untrimmed, r.kind(), object)
	if err != nil {
		return err
	}
	return r.pass(untrimmed, to)
}

// encode gives the bytes of a buffer, which it first empties.
func encode(to *bytes.Buffer, kind schema.GroupVersionKind, object runtime.Object) ([]byte, error) {
	metadata, err := apimeta.Accessor(object)
	if err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	// Trimming would drop them too, after the cost of encoding them.
	metadata.SetManagedFields(nil)
	to.Reset()
	err = json.NewEncoder(to).Encode(object)
	return to.Bytes(), err
}

// pass trims and projects an object, and hands it on.
func (r *Resource) pass(untrimmed []byte, to func(trimmed []byte) error) error {
	var data []byte
	var err error
	if r.trimmed, err = trim.JSON(r.trimmed[:0], untrimmed); err == nil {
		data, err = r.Projection.Apply(r.trimmed)
	}
	if err == nil {
		return to(data)
	}
	found, unreadable := identityOf(untrimmed)
	if unreadable != nil {
		return err
	}
	kind := r.kind()
	ref := schemas.ObjectRef{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: found.Namespace, Name: found.Name, UID: found.UID}
	r.client.log.Warn("cannot trim an object; rules see only its name", "object", text.Line(ref.String()), "error", Brief(err))
	if data, err = publish.Outline(ref); err != nil {
		return err
	}
	return to(data)
}
