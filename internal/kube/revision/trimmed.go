package revision

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/kube/trim"
)

// CompareTrimmed is Compare for the JSON of two trimmed templates, or of two pods that stand for theirs. It reports whether it could read both.
func CompareTrimmed(from, to []byte, pods bool) (Change, bool) {
	// Pods have no marks, and each process that reads a cluster has its own.
	partial := pods || !trim.MarksCompare(from, to) || lacksMarks(from) || lacksMarks(to)
	var templates [2]corev1.PodTemplateSpec
	for i, data := range [][]byte{from, to} {
		if partial {
			data = trim.Unmark(data)
		}
		if json.Unmarshal(data, &templates[i]) != nil {
			return Change{}, false
		} else if pods {
			generalize(&templates[i])
		}
	}
	change := Compare(&templates[0], &templates[1])
	change.Partial = partial
	return change, true
}

// lacksMarks recognises a template whose values were taken out with nothing in their place, as in a dump of an earlier release.
func lacksMarks(data []byte) bool {
	var template corev1.PodTemplateSpec
	if trim.HasMarks(data) || json.Unmarshal(data, &template) != nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(template.Spec.InitContainers, template.Spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.ValueFrom == nil })
	})
}

// generalize makes a pod's metadata and spec stand for its template, by taking out what is that one pod's alone.
// Admission has changed a pod, so the result can be compared only with another pod.
func generalize(pod *corev1.PodTemplateSpec) {
	// Networks and meshes annotate each pod. Charts put the checksum of a ConfigMap there.
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return key != RestartAnnotation && !strings.Contains(key, "checksum") })
	pod.Labels = nil
	spec := &pod.Spec
	spec.NodeName, spec.Hostname, spec.EphemeralContainers, spec.SchedulingGates = "", "", nil, nil
	if affinity := spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		// A DaemonSet's pod is tied to its node by these.
		terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for i := range terms {
			terms[i].MatchFields = nil
		}
	}
	// The volume of a service account's token has a random name, and a StatefulSet's claims end in the pod's ordinal.
	isToken := func(name string) bool { return strings.HasPrefix(name, "kube-api-access-") }
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return isToken(v.Name) })
	for _, volume := range spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			claim.ClaimName = strings.TrimRight(claim.ClaimName, "0123456789")
		}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts, func(m corev1.VolumeMount) bool { return isToken(m.Name) })
		}
	}
}
