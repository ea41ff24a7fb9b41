// Package discovery asks an API server which kinds it serves. client-go's package of that name does the same, but links
// every version of every API group and the OpenAPI models, which are a seventh of the program and of a small run's memory.
package discovery

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	aggregated "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

const (
	aggregatedKind = "APIGroupDiscoveryList"
	// A server before 1.30 does not have the aggregated form, and answers with the names of its versions alone.
	accept         = "application/json;g=apidiscovery.k8s.io;v=v2;as=" + aggregatedKind + ",application/json"
	versionsAtOnce = 16
)

// Resource is where a server has a kind.
type Resource struct {
	schema.GroupVersionResource
	Kind              string
	Namespaced        bool
	Verbs, ShortNames []string
}

// Served is what a server offers.
type Served struct {
	// Resources has each in the version that the server prefers, and no subresources.
	Resources []Resource
	// Failed are the versions whose resources are not known, as when the service behind an APIService is down.
	Failed []schema.GroupVersion
}

type version struct {
	schema.GroupVersion
	resources []Resource
	// unread is set until its resources are known.
	unread, stale bool
}

// All asks for every group.
func All(ctx context.Context, client rest.Interface) (Served, error) {
	core, err := versionsUnder(ctx, client, "/api")
	if err != nil && !apierrors.IsNotFound(err) {
		return Served{}, err
	}
	others, err := versionsUnder(ctx, client, "/apis")
	if err != nil {
		return Served{}, err
	}
	versions := slices.Concat(core, others)
	var reading errgroup.Group
	reading.SetLimit(versionsAtOnce)
	for i := range versions {
		if v := &versions[i]; v.unread {
			reading.Go(func() (err error) {
				v.resources, err = In(ctx, client, v.GroupVersion)
				v.stale = err != nil
				return nil
			})
		}
	}
	_ = reading.Wait() // Each failure is in its version.
	var served Served
	seen := map[schema.GroupResource]bool{}
	for _, v := range versions {
		if v.stale {
			served.Failed = append(served.Failed, v.GroupVersion)
			continue
		}
		for _, resource := range v.resources {
			if name := resource.GroupResource(); !seen[name] {
				seen[name], served.Resources = true, append(served.Resources, resource)
			}
		}
	}
	return served, nil
}

// versionsUnder gives those of each group in order of preference.
func versionsUnder(ctx context.Context, client rest.Interface, root string) (versions []version, err error) {
	var answer struct {
		Kind string
		// One of these is set: the aggregated form, or else that of /api or of /apis.
		Items    []aggregated.APIGroupDiscovery
		Versions []string
		Groups   []meta.APIGroup
	}
	if err := read(ctx, client.Get().AbsPath(root).SetHeader("Accept", accept), &answer); err != nil {
		return nil, err
	}
	// Taken for a server without groups, another program's answer would have every custom resource count as gone.
	if answer.Kind != aggregatedKind && answer.Kind != "APIVersions" && answer.Kind != "APIGroupList" {
		return nil, fmt.Errorf("the answer for %s is not that of a Kubernetes API server", root)
	}
	for _, name := range answer.Versions {
		versions = append(versions, version{GroupVersion: schema.GroupVersion{Version: name}, unread: true})
	}
	for _, group := range answer.Groups {
		for _, offered := range group.Versions {
			versions = append(versions, version{GroupVersion: schema.GroupVersion{Group: group.Name, Version: offered.Version}, unread: true})
		}
	}
	for _, group := range answer.Items {
		for _, offered := range group.Versions {
			v := version{GroupVersion: schema.GroupVersion{Group: group.Name, Version: offered.Version}, stale: offered.Freshness == aggregated.DiscoveryFreshnessStale}
			for _, r := range offered.Resources {
				// One that only holds subresources has no kind.
				if r.ResponseKind != nil && r.ResponseKind.Kind != "" {
					v.resources = append(v.resources, Resource{v.WithResource(r.Resource), r.ResponseKind.Kind, r.Scope == aggregated.ScopeNamespace, r.Verbs, r.ShortNames})
				}
			}
			versions = append(versions, v)
		}
	}
	return versions, nil
}

// In asks for the resources of one version.
func In(ctx context.Context, client rest.Interface, version schema.GroupVersion) (resources []Resource, err error) {
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	var list meta.APIResourceList
	if err := read(ctx, client.Get().AbsPath(root, version.Group, version.Version).SetHeader("Accept", "application/json"), &list); err != nil {
		return nil, err
	}
	if list.GroupVersion == "" && list.APIResources == nil {
		return nil, fmt.Errorf("the answer for %s is not a list of resources", version)
	}
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{version.WithResource(r.Name), r.Kind, r.Namespaced, r.Verbs, r.ShortNames})
		}
	}
	return resources, nil
}

func read(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer for %s is not that of a Kubernetes API server: %w", request.URL().Path, err)
	}
	return nil
}
