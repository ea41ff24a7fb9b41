package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/text"
)

// Keep limits a resource to a selection. It comes before the first request.
func (r *Resource) Keep(s selection.Selection) {
	r.namespace, r.labels, r.selector = s.Namespace, s.Labels, cmp.Or(s.Fields, r.selector)
	if s.Name != "" {
		r.selector = fields.OneTermEqualSelector("metadata.name", s.Name).String()
	}
}

// NameOf reads an object's JSON.
func NameOf(object []byte) (namespace, name string, err error) {
	found, err := identityOf(object)
	return found.Namespace, found.Name, err
}

// maxNames is as many as a suggestion or a shell is worth asking for.
const maxNames = 5000

// Names asks only for metadata, and gives none if it fails.
func (r *Resource) Names(ctx context.Context) (names []string) {
	body, _ := r.request(meta.ListOptions{Limit: maxNames}).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json").Do(r.client.quiet(ctx)).Raw()
	var list meta.PartialObjectMetadataList
	_ = json.Unmarshal(body, &list)
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

// Namespaced reports whether the kind's objects are in namespaces.
func (o Offer) Namespaced() bool { return o.namespaced }

// DefinitionName is that of the kind's CustomResourceDefinition, if it has one.
func (o Offer) DefinitionName() string { return o.resource.Resource + "." + o.resource.Group }

// Words has each kind in lower case, with its group if it is a custom one.
func (s Served) Words() (words []string) {
	for name := range s {
		if !kinds.Secret(name) {
			words = append(words, strings.ToLower(name))
		}
	}
	slices.Sort(words)
	return words
}

// ErrNoKind marks a word that is no kind of the cluster's.
var ErrNoKind = errors.New("the cluster has no kind")

// Resolve takes a kind as kubectl does: its name, plural or short name, perhaps with a version and all or the start of its group.
func (s Served) Resolve(word string) (name string, namespaced bool, err error) {
	if builtin, known := kinds.FromKubectl(word); known {
		return builtin.Name, builtin.Namespaced, nil
	}
	wanted := schema.ParseGroupResource(strings.ToLower(word))
	var found, spellings []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		offer := s[name]
		known := append(strings.Fields(offer.shortNames), strings.ToLower(kinds.Split(name).Kind), offer.resource.Resource)
		group := strings.TrimPrefix(wanted.Group, offer.resource.Version+".")
		if spellings = append(spellings, known...); !slices.Contains(known, wanted.Resource) {
			continue
		} else if group == offer.resource.Group {
			return name, offer.namespaced, nil
		} else if strings.HasPrefix(offer.resource.Group, group) || wanted.Group == offer.resource.Version {
			found = append(found, name)
		}
	}
	switch len(found) {
	case 0:
		return "", false, fmt.Errorf("%w %q; %s", ErrNoKind, word, cmp.Or(text.Hint(wanted.Resource, spellings), "`kubectl api-resources` lists them"))
	case 1:
		return found[0], s[found[0]].namespaced, nil
	}
	return "", false, fmt.Errorf("%q could be %s; write it with its group", word, strings.Join(found, " or "))
}
