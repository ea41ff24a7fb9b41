package lang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// maxReferences bounds those that are followed from one object.
const maxReferences = 200

var referenceKeys = []string{"apiVersion", "apiGroup", "group", "kind", "namespace", "name"}

// backReferences name what waits for the object that has them.
var backReferences = []string{"claimRef", "consumerRef", "volumeSnapshotRef", "ownerRef"}

// link is an entry of o.references().
type link struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is found, absent, or unseen if its kind is not in view.
	State string `json:"state"`

	object *mirror.Object
	// actsOn is set for what an object changes, such as an autoscaler's target. Its trouble explains nothing.
	actsOn bool
}

// links gives what an object's pack says that it waits for, and then what its spec names in fields like issuerRef.
func (s *Scope) links(from *mirror.Object) (all []link, err error) {
	add := func(found link) {
		same := func(other link) bool {
			return other.Kind == found.Kind && other.Namespace == found.Namespace && other.Name == found.Name
		}
		if found.Name != "" && found.Kind != "" && len(all) < maxReferences && !slices.ContainsFunc(all, same) {
			all = append(all, found)
		}
	}
	if guide := s.guide(from.Kind); guide != nil {
		err = s.withGuide(guide, from, func(g *guided) {
			for i, expr := range guide.WaitsFor {
				items, err := expr.items(s)
				g.ok(err)
				for _, item := range items[:min(len(items), maxReferences)] {
					add(s.follow(from, item, guide.PackResource.WaitsFor[i].Kind))
				}
			}
		})
	}
	for name, value := range from.Doc.Get("spec").Fields() {
		references := []packed.Value{value}
		if strings.HasSuffix(name, "Refs") {
			references = slices.Collect(value.Items())
		} else if !strings.HasSuffix(name, "Ref") || slices.Contains(backReferences, name) {
			continue
		}
		for _, reference := range references[:min(len(references), maxReferences)] {
			found := s.resolve(from, reference, "")
			found.actsOn = strings.Contains(strings.ToLower(name), "target")
			add(found)
		}
	}
	return all, err
}

func (s *Scope) follow(from *mirror.Object, item ref.Val, usual string) link {
	switch given := item.(type) {
	case *record:
		if o := given.object; o != nil {
			return link{Kind: kinds.Split(o.Kind).Kind, Namespace: o.Namespace, Name: o.Name, State: "found", object: o}
		}
		return s.resolve(from, given.doc, usual)
	case *mapping:
		return s.resolve(from, given.doc, usual)
	case types.String:
		return s.resolve(from, s.pack(map[string]string{"name": string(given)}), usual)
	}
	fields := map[string]string{}
	for _, key := range referenceKeys {
		if value, isText := entryOrEmpty(item, types.String(key)).(types.String); isText {
			fields[key] = string(value)
		}
	}
	return s.resolve(from, s.pack(fields), usual)
}

func (s *Scope) resolve(from *mirror.Object, reference packed.Value, usual string) link {
	found := link{
		Kind: cmp.Or(reference.Get("kind").Text(), kinds.Split(usual).Kind), Name: reference.Get("name").Text(),
		Namespace: cmp.Or(reference.Get("namespace").Text(), from.Namespace), State: "unseen",
	}
	group := cmp.Or(reference.Get("group").Text(), reference.Get("apiGroup").Text())
	kind := kinds.Canonical(usual)
	switch version := reference.Get("apiVersion").Text(); {
	case group != "":
		kind = kinds.Canonical(found.Kind + "." + group)
	case version != "":
		kind = kinds.Name(version, found.Kind)
	case found.Kind != kinds.Split(usual).Kind:
		kind = s.Reader.KindNamed(found.Kind, cmp.Or(usual, from.Kind))
	}
	// Such a kind has no namespace, though there may be no object to show it.
	if builtin, known := kinds.Builtin(kind); known && !builtin.Namespaced || strings.HasPrefix(found.Kind, "Cluster") && found.Kind != "Cluster" {
		found.Namespace = ""
	}
	if kind == "" || kinds.Secret(kind) {
		return found
	}
	object, err := s.Reader.Lookup(mirror.Key{Kind: kind, Namespace: cmp.Or(reference.Get("namespace").Text(), from.Namespace), Name: found.Name})
	if found.object = object; object != nil {
		found.State, found.Namespace = "found", object.Namespace
	} else if err == nil {
		found.State = "absent"
	}
	return found
}

func references(from *record, _ string, gives *shape) ref.Val {
	links, err := from.scope.links(from.object)
	if err != nil {
		return types.WrapErr(err)
	}
	return read(from.scope.pack(links), gives)
}

// waitsFor includes the pods of a workload, since those are what fails.
func waitsFor(from *record, _ string, gives *shape) ref.Val {
	links, err := from.scope.links(from.object)
	var found []*mirror.Object
	for _, l := range links {
		if l.object == nil || l.actsOn {
			continue
		}
		if found = append(found, l.object); slices.Contains(kinds.Workloads, l.object.Kind) {
			found = append(found, from.scope.Reader.Dependents(l.object)...)
		}
	}
	return from.scope.many(found, err, gives)
}

// secretWriters has, by a Secret's name, the objects that are to write it.
type secretWriters struct {
	bySecret map[string][]*mirror.Object
	err      error
}

// writersOf asks a namespace once for all its pods, of which thousands may wait for as many Secrets.
func writersOf(from *record, secret string, gives *shape) ref.Val {
	type writersIn string
	s, namespace := from.scope, from.object.Namespace
	// A pack's own expressions know of no packs.
	if secret == "" || s.inPack {
		return list(nil)
	}
	writers := once(s, writersIn(namespace), func() (secretWriters, uint64) {
		found := s.writersIn(namespace)
		if found.err != nil {
			return found, 0
		}
		return found, 1 + uint64(len(found.bySecret))
	})
	return s.many(writers.bySecret[secret], writers.err, gives)
}

// writersIn asks each object of the kinds whose packs say which Secret they write.
func (s *Scope) writersIn(namespace string) secretWriters {
	found := secretWriters{bySecret: map[string][]*mirror.Object{}}
	for _, kind := range s.Reader.CustomKinds() {
		guide := s.guide(kind)
		if guide == nil || guide.Secret == nil {
			continue
		}
		// A kind that is not in view only goes unnamed as a cause.
		candidates, _ := s.Reader.Objects(kind, namespace)
		for _, candidate := range candidates {
			if found.err = s.withGuide(guide, candidate, func(g *guided) {
				if name, err := guide.Secret.Text(s); g.ok(err) {
					found.bySecret[name] = append(found.bySecret[name], candidate)
				}
			}); found.err != nil {
				return found
			}
		}
	}
	return found
}

// controllers looks behind an object's finalizers once it is deleted, and otherwise behind its kind.
func controllers(from *record, _ string, gives *shape) ref.Val {
	s, object := from.scope, from.object
	kind, own := kinds.Split(object.Kind), []string(nil)
	if guide := s.guide(object.Kind); guide != nil {
		own = guide.Controllers
	}
	guessed := own == nil && kinds.Custom(object.Kind)
	if guessed {
		own = namesBehind(kind.Group)
		if name := strings.ToLower(kind.Kind); !slices.Contains(commonWords, name) {
			own = append(own, name+"-operator*", name+"-controller*")
		}
	}
	patterns := own
	if metadata := object.Doc.Get("metadata"); metadata.Get("deletionTimestamp").Exists() {
		patterns = nil
		for finalizer := range metadata.Get("finalizers").Items() {
			domain, _, _ := strings.Cut(finalizer.Text(), "/")
			switch packed := s.finalizer(finalizer.Text()); {
			case packed.Controllers != nil:
				patterns = append(patterns, packed.Controllers...)
			case !strings.Contains(domain, ".") || project(domain) == project(kind.Group):
				patterns = append(patterns, own...)
			default:
				patterns = append(patterns, namesBehind(domain)...)
			}
		}
	}
	found := s.Reader.Controllers(patterns)
	if guessed {
		found = likely(found, kind.Group)
	}
	return s.many(found, nil, gives)
}

// likely leaves out the guesses that are what the operator runs, such as a StatefulSet keycloak,
// and those that are scaled to zero beside one that is not, as an unused part of a product is.
func likely(guesses []*mirror.Object, group string) []*mirror.Object {
	guesses = slices.DeleteFunc(slices.Clone(guesses), func(guess *mirror.Object) bool {
		for owner := range guess.Doc.Get("metadata", "ownerReferences").Items() {
			if strings.HasPrefix(owner.Get("apiVersion").Text(), group+"/") {
				return true
			}
		}
		return false
	})
	isOff := func(guess *mirror.Object) bool { return guess.Doc.Get("spec", "replicas").Text() == "0" }
	if on := slices.DeleteFunc(slices.Clone(guesses), isOff); len(on) > 0 {
		return on
	}
	return guesses
}

// namesBehind guesses what the operator of a domain is called.
func namesBehind(domain string) []string {
	name := project(domain)
	if name == "" || strings.Contains(name, "*") {
		return nil
	}
	return []string{name, "*" + name + "*-operator", "*" + name + "*-controller", "*" + name + "*-controller-manager"}
}

// hosts are the domains that many unrelated operators share.
var hosts = []string{"k8s", "x-k8s", "kubernetes", "openshift", "coreos", "github", "google", "aws", "amazon", "azure"}

// commonWords are in the names of too many workloads, or of a well-known one such as policy-controller.
var commonWords = strings.Fields("cluster config operator storage cloud services networking monitoring machine internal policy ingress network snapshot")

// project gives the label of a domain that names its owner: acme for db.acme.io, and kueue for kueue.x-k8s.io.
func project(domain string) string {
	labels := strings.Split(domain, ".")
	for _, label := range slices.Backward(labels[:len(labels)-1]) {
		if !slices.Contains(hosts, label) {
			if len(label) < 4 || slices.Contains(commonWords, label) {
				return ""
			}
			return label
		}
	}
	return ""
}

func abandons(from *record, finalizer string, _ *shape) ref.Val {
	return types.String(from.scope.finalizer(finalizer).Abandons)
}
