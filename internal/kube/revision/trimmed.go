package revision

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Generalize makes a pod's metadata and spec stand for its template, by taking out what is that one pod's alone.
// Admission has changed a pod, so the result can be compared only with another pod.
func Generalize(pod *corev1.PodTemplateSpec) {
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
