package kube

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick-dev/unstick/internal/kube/discovery"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

var errNoDiscovery = &Refusal{
	State:  schemas.KindForbidden,
	Reason: `not allowed to discover kinds; add this RBAC rule to a ClusterRole: {nonResourceURLs: ["/api", "/api/*", "/apis", "/apis/*"], verbs: [get]}`,
}

// Offer is where the server has a kind.
type Offer struct {
	resource   schema.GroupVersionResource
	namespaced bool
	// shortNames are separated by spaces.
	shortNames string
}

// Served has the kinds that can be listed and watched, each in the version that the server prefers.
type Served map[string]Offer

// Served asks for all kinds. Those of a group that fails to answer are as they were before: its APIService is what is in trouble.
func (c *Client) Served(ctx context.Context, before Served) (Served, error) {
	ctx, cancel := context.WithTimeout(c.quiet(ctx), optionalTimeout)
	defer cancel()
	found, err := discovery.All(ctx, c.plain)
	if apierrors.IsForbidden(err) {
		return before, errNoDiscovery
	} else if err != nil {
		return before, err
	}
	served := maps.Collect(maps.All(before))
	maps.DeleteFunc(served, func(_ string, offer Offer) bool { return !slices.Contains(found.Failed, offer.resource.GroupVersion()) })
	for _, offered := range found.Resources {
		name := kinds.Name(offered.GroupVersion().String(), offered.Kind)
		// A second group, as Events have, has other names for the fields.
		if builtin, known := kinds.Builtin(name); watchable(offered) && (!known || builtin.Resource.Group == offered.Group) {
			served[name] = Offer{offered.GroupVersionResource, offered.Namespaced, strings.Join(offered.ShortNames, " ")}
		}
	}
	return served, nil
}

// Lacks gives nil only if the server itself says that it has no such kind. A 404 may be a proxy's, and a group may be down.
func (c *Client) Lacks(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(c.quiet(ctx), optionalTimeout)
	defer cancel()
	found, err := discovery.All(ctx, c.plain)
	kind := kinds.Split(name)
	if slices.ContainsFunc(found.Failed, func(version schema.GroupVersion) bool { return version.Group == kind.Group }) ||
		slices.ContainsFunc(found.Resources, func(r discovery.Resource) bool { return r.Group == kind.Group && strings.EqualFold(r.Kind, kind.Kind) }) {
		return apierrors.NewServiceUnavailable("it gives no " + text.Line(name) + " objects, though it may have some")
	}
	return err
}

func watchable(offered discovery.Resource) bool {
	return slices.Contains(offered.Verbs, "list") && slices.Contains(offered.Verbs, "watch")
}

// At is Find for a kind that Served has given. With no offer it is Find.
func (c *Client) At(ctx context.Context, name string, offer Offer) (*Resource, error) {
	switch builtin, typed := kinds.Builtin(name); {
	case offer == Offer{}:
		return c.Find(ctx, name)
	case typed && builtin.Resource == offer.resource:
		return c.typed(builtin)
	}
	return c.resource(name, offer.resource, offer.namespaced), nil
}

// Find gives the resource through which the server offers a kind now, or a *Refusal.
func (c *Client) Find(ctx context.Context, name string) (*Resource, error) {
	if kinds.Secret(name) {
		return nil, &Refusal{State: schemas.KindForbidden, Reason: "unstick never reads Secrets or ConfigMaps"}
	}
	if builtin, ok := kinds.Builtin(name); ok {
		if builtin.Resource.Group == "" {
			return c.typed(builtin)
		}
		// If discovery fails, the list will tell.
		if found, err := c.discoverIn(ctx, builtin.Resource.GroupVersion().String(), name); found != nil || err != nil {
			return c.typed(builtin)
		}
	}
	found, err := c.discover(ctx, name)
	switch {
	case apierrors.IsForbidden(err):
		return nil, errNoDiscovery
	case found == nil && (err == nil || apierrors.IsNotFound(err)):
		return nil, notServed(name)
	}
	return found, err
}

// discover reads only the kind's own group. A kind that is not served is looked for
// again and again, and the list of all groups is large where there are many definitions.
func (c *Client) discover(ctx context.Context, name string) (*Resource, error) {
	groupName := kinds.Split(name).Group
	if groupName == "" {
		return c.discoverIn(ctx, "v1", name)
	} else if len(validation.IsDNS1123Subdomain(groupName)) > 0 {
		return nil, nil
	}
	var group meta.APIGroup
	if err := c.get(ctx, &group, "/apis", groupName); err != nil {
		return nil, err
	} else if group.Name == "" && group.Versions == nil {
		return nil, errNotKubernetes
	}
	for _, version := range group.Versions { // They come in order of preference.
		if found, err := c.discoverIn(ctx, version.GroupVersion, name); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// discoverIn gives nil if the API version does not let the kind be listed and watched.
func (c *Client) discoverIn(ctx context.Context, apiVersion, name string) (*Resource, error) {
	ctx, cancel := context.WithTimeout(c.quiet(ctx), requestTimeout)
	defer cancel()
	kind := schema.FromAPIVersionAndKind(apiVersion, kinds.Split(name).Kind)
	resources, err := discovery.In(ctx, c.plain, kind.GroupVersion())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, offered := range resources {
		if offered.Kind == kind.Kind && watchable(offered) {
			return c.resource(name, offered.GroupVersionResource, offered.Namespaced), nil
		}
	}
	return nil, nil
}

// Namespaces is the most that is in view of a kind before it has been found.
func (c *Client) Namespaces(name string) []string {
	builtin, ok := kinds.Builtin(name)
	return c.namespaces(name, !ok || builtin.Namespaced)
}

func (c *Client) namespaces(name string, namespaced bool) []string {
	if c.namespace != "" && (namespaced || name == "Namespace") {
		return []string{c.namespace}
	}
	return nil
}
