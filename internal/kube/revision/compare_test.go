package revision

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/text"
)

func template(t *testing.T, written string, trimmed bool) *corev1.PodTemplateSpec {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(`{metadata: {ownerReferences: [{kind: Deployment}]}, spec: {template: {` + written + `}}}`))
	if err == nil && trimmed {
		data, err = trim.JSON(nil, data)
	}
	var set struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	if err != nil || json.Unmarshal(data, &set) != nil {
		t.Fatalf("cannot read %s: %v", written, err)
	}
	return &set.Spec.Template
}

func app(fields string) string { return `spec: {containers: [{name: app, ` + fields + `}]}` }

func TestWholeAndTrimmedTemplatesDifferAlike(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{app(`image: "a:1"`), app(`image: "a:2"`), "image of app from a:1 to a:2"},
		{app(`image: "r.example:5000/a:1@sha256:ab12"`), app(`image: "a:2@sha256:cd34"`), "image of app from r.example:5000/a:1@sha256:ab12 to a:2@sha256:cd34"},
		{app(`image: "a:1"`), app(`image: "a\n\e[2Jb"`), "image of app from a:1 to " + text.Line("a\n\x1b[2Jb")},
		{
			app(`env: [{name: A, value: hunter2}, {name: B, value: x}, {name: C, value: z}, {name: D, valueFrom: {secretKeyRef: {name: s, key: a}}}]`),
			app(`env: [{name: E, value: hunter2}, {name: B, value: x}, {name: A, value: hunter3}, {name: D, valueFrom: {secretKeyRef: {name: s, key: b}}}]`),
			"variables A, D of app changed; variable E of app added; variable C of app removed",
		},
		{app(`command: [a], args: [hunter2]`), app(`command: [a], args: [hunter3]`), "args of app changed"},
		{
			app(`resources: {limits: {memory: 1Gi, cpu: "1"}}`), app(`resources: {limits: {memory: 64Mi, cpu: 1000m}, requests: {cpu: 1m}}`),
			"cpu request of app from none to 1m; memory limit of app from 1Gi to 64Mi",
		},
		{
			app(`readinessProbe: {httpGet: {path: "/a?k=hunter2", port: 80}, timeoutSeconds: 5}, startupProbe: {tcpSocket: {port: 80}}`),
			app(`readinessProbe: {httpGet: {path: /b, port: 80}, timeoutSeconds: 1}, livenessProbe: {exec: {command: [hunter2]}}`),
			"startup probe of app removed; liveness probe of app added (a command); " +
				"readiness probe of app changed (from GET /a on port 80 to GET /b on port 80, timeoutSeconds from 5 to 1)",
		},
		{app(`livenessProbe: {exec: {command: [hunter2]}}`), app(`livenessProbe: {exec: {command: [hunter3]}}`), "liveness probe of app changed (details of a command)"},
		{app(""), `spec: {initContainers: [{name: i, image: b}], nodeSelector: {a: b}}`, "container i added, with image b; container app removed; nodeSelector of the pod changed"},
		{
			`metadata: {labels: {pod-template-hash: a}, annotations: {checksum/config: hunter2}}`,
			`metadata: {labels: {pod-template-hash: b}, annotations: {checksum/config: hunter3}}`, "annotation checksum/config changed",
		},
	} {
		for _, trimmed := range []bool{false, true} {
			change := Compare(template(t, c.from, trimmed), template(t, c.to, trimmed))
			if got := strings.Join(change.Differences, "; "); got != c.want || change.Restart {
				t.Errorf("trimmed %v: got %+v\nwant %s", trimmed, change, c.want)
			}
		}
	}
}

func TestManyDifferencesAreCounted(t *testing.T) {
	var many corev1.PodTemplateSpec
	for i := range 30 {
		many.Spec.Containers = append(many.Spec.Containers, corev1.Container{Name: fmt.Sprint(i), Image: strings.Repeat("x", 5000)})
	}
	got := Compare(&corev1.PodTemplateSpec{}, &many).Differences
	if len(got) != maxDifferences+1 || got[maxDifferences] != "and 22 more" || len(got[0]) > maxDifference {
		t.Errorf("got %q", got)
	}
}

func TestTwoPodsOfOneTemplateDoNotDiffer(t *testing.T) {
	var pods [2]*corev1.PodTemplateSpec
	for i := range pods {
		pods[i] = template(t, fmt.Sprintf(`metadata: {labels: {index: "%d"}, annotations: {cni.example/ip: "%[1]d", %s: "%[1]d"}}, spec: {nodeName: n%[1]d, hostname: db-%[1]d,
 affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, values: [n%[1]d]}]}]}}},
 volumes: [{name: kube-api-access-%[1]d}, {name: data, persistentVolumeClaim: {claimName: data-db-%[1]d}}],
 containers: [{name: app, volumeMounts: [{name: kube-api-access-%[1]d}]}]}`, i, RestartAnnotation), true)
		generalize(pods[i])
	}
	if change := Compare(pods[0], pods[1]); !change.OnlyRestart() {
		t.Errorf("got %+v", change)
	}
}
