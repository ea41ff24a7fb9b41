package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Refusal means that a kind is forbidden or not served. Other kinds may still be read.
type Refusal struct {
	State  schemas.KindState
	Reason string
	// OverLimit says that the refusal is unstick's own.
	OverLimit bool
}

func (r *Refusal) Error() string { return r.Reason }

func notServed(name string) *Refusal {
	return &Refusal{State: schemas.KindNotServed, Reason: "the API server does not serve " + text.Line(name)}
}

func (r *Resource) refusal(err error) error {
	switch {
	case apierrors.IsForbidden(err) && r.Admit != nil:
		// Every heartbeat repeats this for each such kind.
		return &Refusal{State: schemas.KindForbidden, Reason: "not allowed"}
	case apierrors.IsForbidden(err):
		role := "a ClusterRole"
		if r.namespace != "" {
			role = "a Role in " + r.namespace
		}
		return &Refusal{State: schemas.KindForbidden, Reason: fmt.Sprintf(
			"not allowed to read %s; add this RBAC rule to %s: {apiGroups: [%q], resources: [%q], verbs: [get, list, watch]}",
			text.Line(r.resource.GroupResource().String()), role, r.resource.Group, r.resource.Resource)}
	case apierrors.IsNotFound(err), apierrors.IsMethodNotSupported(err):
		return notServed(r.name)
	}
	return err
}

// Silent reports whether an error came instead of the API server's own answer.
func Silent(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return err != nil && (!answered || status.Status().Code >= 500)
}

// Brief is an error's text as one short line, without the request's address, which may hold credentials.
func Brief(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return text.Clip(text.Line(err.Error()), 300)
}

// ErrUnreachable marks a request that got no answer.
var ErrUnreachable = errors.New("cannot reach the Kubernetes API")

// Explain turns a failed request into a message with its cure.
func (c *Client) Explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the Kubernetes API at %s does not accept your credentials; log in again, or choose others with --context or --kubeconfig", c.Address)
	case untrusted:
		return fmt.Errorf("cannot trust the Kubernetes API at %s: %s; check the certificate authority and the server's name in the kubeconfig", c.Address, Brief(err))
	case strings.Contains(err.Error(), "getting credentials"):
		// client-go has no type for the failure of a login plugin.
		return fmt.Errorf("cannot log in to the Kubernetes API at %s: %s; check that kubectl works with this context", c.Address, Brief(err))
	case answered:
		return fmt.Errorf("the Kubernetes API at %s fails: %s; check its health with `kubectl get --raw /readyz`", c.Address, Brief(err))
	}
	return fmt.Errorf("%w at %s: %s; check the network and the address, or choose another cluster with --context or --kubeconfig", ErrUnreachable, c.Address, Brief(err))
}
