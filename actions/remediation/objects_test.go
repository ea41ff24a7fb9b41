package remediation

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/schemas"
)

type ref = schemas.ObjectRef

const (
	containers = `containers: [{name: c, image: new, env: [{name: PASSWORD, value: hunter2}]}]`
	stable     = `labels: {statefulset.kubernetes.io/pod-name: db-0}`
	hold       = `{metadata: {annotations: {unstick.dev/hold: "true"}}}`
)

// json reads YAML in which @ stands for the test's namespace, which is also the name of its node.
func (w *world) json(manifest string) []byte {
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(manifest, "@", w.name)))
	w.must(err)
	return data
}

func (w *world) admin() *cluster.Client {
	return shared.admin
}

func (w *world) resource(r ref) dynamic.ResourceInterface {
	resource, err := w.admin().Resource(w.ctx, r)
	w.must(err)
	return resource
}

func (w *world) create(manifest string) ref {
	w.Helper()
	var object inspect.Object
	w.must(object.UnmarshalJSON(w.json(manifest)))
	place := inspect.Ref(&object)
	if place.Namespace == "" {
		place.Namespace = w.name
	}
	created, err := w.resource(place).Create(w.ctx, &object, metav1.CreateOptions{})
	w.must(err)
	return inspect.Ref(created)
}

func (w *world) get(r ref) *inspect.Object {
	object, err := w.admin().Reader().Get(w.ctx, r)
	w.must(err)
	return object
}

func (w *world) patch(r ref, patch string, subresource ...string) {
	w.Helper()
	_, err := w.resource(r).Patch(w.ctx, r.Name, types.MergePatchType, w.json(patch), metav1.PatchOptions{}, subresource...)
	w.must(err)
}

func (w *world) delete(r ref, options metav1.DeleteOptions) ref {
	w.must(w.resource(r).Delete(w.ctx, r.Name, options))
	return r
}

func (w *world) node(ready bool) ref {
	node := w.create(`{apiVersion: v1, kind: Node, metadata: {name: @, labels: {kubernetes.io/hostname: @}}}`)
	w.setReady(node, ready)
	return node
}

func (w *world) setReady(node ref, ready bool) {
	w.patch(node, fmt.Sprintf(`{status: {conditions: [{type: Ready, status: %q}]}}`, map[bool]string{true: "True", false: "Unknown"}[ready]), "status")
}

func (w *world) renewLease() {
	w.create(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: @, namespace: kube-node-lease}, spec: {renewTime: "` + w.clock.Now().Format(metav1.RFC3339Micro) + `"}}`)
}

func (w *world) pod(name, metadata, spec string) ref {
	w.Helper()
	return w.create(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {nodeName: @, %s, %s}}`, name, metadata, containers, spec))
}

func (w *world) terminating(name, metadata, spec string) ref {
	return w.delete(w.pod(name, metadata, spec), metav1.DeleteOptions{})
}

// stuckPods are Terminating, each with a finding that suggests a force delete.
func (w *world) stuckPods(count int) (findings []schemas.Finding) {
	for i := range count {
		findings = append(findings, finding(w.terminating(fmt.Sprint("p", i), "", ""), "force-delete-pod"))
	}
	return findings
}

func (w *world) workload(kind string) ref { return w.namedWorkload(kind, "web") }

func (w *world) namedWorkload(kind, name string) ref {
	return w.create(`{apiVersion: apps/v1, kind: ` + kind + `, metadata: {name: ` + name + `}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {` + containers + `}}}}`)
}

func ownedBy(owner ref) string {
	return fmt.Sprintf(`labels: {a: b}, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q, controller: true}]`, owner.APIVersion, owner.Kind, owner.Name, owner.UID)
}

func (w *world) claim(mode, metadata string) ref {
	return w.create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, ` + metadata + `}, spec: {accessModes: [` + mode + `], resources: {requests: {storage: 1Gi}}}}`)
}

// attachment is being deleted, and joins the node to the volume of the claim.
func (w *world) attachment() ref {
	w.create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: @}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: d, volumeHandle: h}, claimRef: {namespace: @, name: data}}}`)
	return w.delete(w.create(`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: @, finalizers: [x.io/a]}, spec: {attacher: d, nodeName: @, source: {persistentVolumeName: @}}}`), atOnce)
}

var foreground = metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}

const mountsClaim = `volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]`

const sweep = 31 * time.Second
