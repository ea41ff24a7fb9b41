package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

// Outline gives what rules read of a kind's definition, from what the server shows to anyone who may list its objects in a namespace.
func (c *Client) Outline(ctx context.Context, name string, offer Offer, namespace string) ([]byte, error) {
	at := offer.resource
	var offered meta.APIResourceList
	if err := c.get(ctx, &offered, "/apis", at.Group, at.Version); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.quiet(ctx), requestTimeout)
	defer cancel()
	body, err := c.plain.Get().AbsPath("/apis", at.Group, at.Version).NamespaceIfScoped(namespace, namespace != "").Resource(at.Resource).
		Param("limit", "1").Param("includeObject", "None").SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(ctx)
	var table meta.Table
	if err != nil {
		return nil, err
	} else if json.Unmarshal(body, &table) != nil {
		return nil, errNotKubernetes
	}
	type fields = map[string]any
	var columns []fields
	for _, column := range table.ColumnDefinitions {
		// The server describes a column by its path, unless its author has written a description.
		_, path, told := strings.Cut(column.Description, "(in JSONPath format): ")
		if !told {
			path = ".status." + strings.ToLower(column.Name)
		}
		columns = append(columns, fields{"jsonPath": path})
	}
	version := fields{"name": at.Version, "additionalPrinterColumns": columns}
	if slices.ContainsFunc(offered.APIResources, func(r meta.APIResource) bool { return r.Name == at.Resource+"/status" }) {
		version["subresources"] = fields{"status": fields{}}
	}
	return json.Marshal(fields{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": fields{"name": offer.DefinitionName()},
		"spec": fields{"group": at.Group, "names": fields{"kind": kinds.Split(name).Kind}, "versions": []fields{version}},
	})
}
