package pipeline

import (
	"fmt"
	"strings"

	storage "k8s.io/api/storage/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick-dev/unstick/internal/testkit/lab"
)

const chartPod = `template: {metadata: {labels: {app: %s}}, spec: {restartPolicy: %s, containers: [{name: app, image: app, readinessProbe: {tcpSocket: {port: 80}}}]}}`

// chart has the API version, resource, kind, name and spec of each object.
var chart = [][5]string{
	{"v1", "serviceaccounts", "ServiceAccount", "web", ""},
	{"apps/v1", "deployments", "Deployment", "web", "selector: {matchLabels: {app: web}}, " + fmt.Sprintf(chartPod, "web", "Always")},
	{"apps/v1", "deployments", "Deployment", "idle", "replicas: 0, selector: {matchLabels: {app: idle}}, " + fmt.Sprintf(chartPod, "idle", "Always")},
	{"v1", "services", "Service", "web", "selector: {app: web}, ports: [{port: 80}]"},
	{"v1", "services", "Service", "idle", "selector: {app: idle}, ports: [{port: 80, targetPort: http}]"},
	{"v1", "services", "Service", "peers", "selector: {app: web}, clusterIP: None"},
	{"v1", "services", "Service", "outside", "type: ExternalName, externalName: db.example"},
	{"networking.k8s.io/v1", "ingresses", "Ingress", "web", "ingressClassName: edge, defaultBackend: {service: {name: web, port: {number: 80}}}"},
	{"networking.k8s.io/v1", "networkpolicies", "NetworkPolicy", "web", "podSelector: {}"},
	{"autoscaling/v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler", "idle", "maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: idle}"},
	{"policy/v1", "poddisruptionbudgets", "PodDisruptionBudget", "web", "minAvailable: 1, selector: {matchLabels: {app: web}}"},
	{"batch/v1", "cronjobs", "CronJob", "backup", `schedule: "@yearly", jobTemplate: {spec: {` + fmt.Sprintf(chartPod, "web", "Never") + "}}"},
	{"v1", "persistentvolumeclaims", "PersistentVolumeClaim", "backup", "storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"},
	{"acme.example/v1", "monitors", "Monitor", "web", ""},
}

// apply gives the object as a document of a manifest.
func (s shipper) apply(o [5]string) string {
	root, object := "/apis/", fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}\n", o[0], o[2], o[3], o[4])
	if o[0] == "v1" {
		root = "/api/"
	}
	must(s, s.lab.Client.Discovery().RESTClient().Post().AbsPath(root, o[0], "namespaces", s.namespace, o[1]).
		SetHeader("Content-Type", "application/yaml").Body([]byte(object)).Do(s.Context()).Error())
	return object
}

// waitsForAChart may read no definition and no class.
func (s shipper) waitsForAChart() {
	for kind, more := range map[string]string{
		"Monitor":  "",
		"Database": `      additionalPrinterColumns: [{name: Up, type: string, jsonPath: .status.phase}]`,
		"Queue":    `      additionalPrinterColumns: [{name: Ready, type: string, jsonPath: .status.ready, description: It takes work.}]`,
		"Note":     `      subresources: {status: {}}`,
	} {
		_, err := s.lab.InstallCRD(s.Context(), append(lab.CRD{Group: "acme.example", Kind: kind}.Manifest(), more...))
		must(s, err)
	}
	late := &storage.StorageClass{ObjectMeta: meta.ObjectMeta{Name: "late"}, Provisioner: "acme.example/disk", VolumeBindingMode: new(storage.VolumeBindingWaitForFirstConsumer)}
	_, err := s.lab.Client.StorageV1().StorageClasses().Create(s.Context(), late, meta.CreateOptions{})
	must(s, err)
	var manifest strings.Builder
	for _, object := range chart {
		manifest.WriteString(s.apply(object))
	}
	if _, progress := unstick(s, 0, s.args("wait", "--manifest", writeFile(s, "chart.yaml", manifest.String()))...); strings.Contains(progress, "no status yet") {
		s.Errorf("it waits for a status that a kind cannot have:\n%s", progress)
	}
	unstick(s, exitFound, s.args("wait", "pvc/backup", "--timeout", "0s")...)

	for kind, words := range map[string]string{"Database": "not reconciled", "Queue": "not reconciled", "Note": "no status"} {
		s.apply([5]string{"acme.example/v1", strings.ToLower(kind) + "s", kind, "a", ""})
		if stdout, _ := unstick(s, exitFound, s.args("why", kind+"/a")...); !strings.Contains(stdout, words) {
			s.Errorf("of a %s that nothing has answered, why says:\n%s", kind, stdout)
		}
	}
	must(s, s.lab.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis/acme.example/v1/namespaces", s.namespace, "monitors/web").
		Body([]byte(`{"status":{"mood":"odd"}}`)).Do(s.Context()).Error())
	if _, stderr := unstick(s, exitError, s.args("wait", "monitor/web", "--timeout", "0s")...); !strings.Contains(stderr, "cannot tell how Monitor") {
		s.Errorf("a timeout with nothing to tell says %s", stderr)
	}
}
