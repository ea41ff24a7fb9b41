package cluster

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// typedClient serves the few calls that use the API's Go types. client-go's typed clients would link every version of every group.
func typedClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), policyv1.AddToScheme(scheme),
		storagev1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	return rest.UnversionedRESTClientFor(config)
}

// listInto reads a resource of an API version, whose path is like /apis/apps/v1. The namespace is empty for a kind that has none.
func (c *Client) listInto(ctx context.Context, version, namespace, resource string, options metav1.ListOptions, into runtime.Object) error {
	return c.typed.Get().AbsPath(version).NamespaceIfScoped(namespace, namespace != "").Resource(resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx).Into(into)
}

// ReplicaSets lists those of a namespace.
func (c *Client) ReplicaSets(ctx context.Context, namespace string, options metav1.ListOptions) (*appsv1.ReplicaSetList, error) {
	list := &appsv1.ReplicaSetList{}
	return list, c.listInto(ctx, "/apis/apps/v1", namespace, "replicasets", options, list)
}

// ControllerRevisions lists those of a namespace.
func (c *Client) ControllerRevisions(ctx context.Context, namespace string, options metav1.ListOptions) (*appsv1.ControllerRevisionList, error) {
	list := &appsv1.ControllerRevisionList{}
	return list, c.listInto(ctx, "/apis/apps/v1", namespace, "controllerrevisions", options, list)
}

// Evict asks once. The client would otherwise wait and ask again, long after the guards were checked.
func (c *Client) Evict(ctx context.Context, eviction *policyv1.Eviction) error {
	return c.typed.Post().AbsPath("/api/v1").Namespace(eviction.Namespace).
		Resource("pods").Name(eviction.Name).SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
}

// CreateEvent makes one in a namespace.
func (c *Client) CreateEvent(ctx context.Context, namespace string, event *corev1.Event) error {
	return c.typed.Post().AbsPath("/api/v1").Namespace(namespace).Resource("events").Body(event).Do(ctx).Error()
}

// Allowed asks whether the client's own credentials may do something.
func (c *Client) Allowed(ctx context.Context, access *authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: access}}
	err := c.typed.Post().AbsPath("/apis/authorization.k8s.io/v1").Resource("selfsubjectaccessreviews").Body(review).Do(ctx).Into(review)
	return review.Status.Allowed, err
}
