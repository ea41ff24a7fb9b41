package packed

import "strings"

// words are the strings that pods, nodes and events repeat most. Each packs into one byte, so there is room for 246.
var words = strings.Fields(`
	apiVersion kind metadata spec status name namespace generateName resourceVersion generation uid
	creationTimestamp deletionTimestamp deletionGracePeriodSeconds labels annotations finalizers ownerReferences
	controller blockOwnerDeletion apps/v1 batch/v1 ReplicaSet Deployment DaemonSet StatefulSet pod-template-hash
	controller-revision-hash app.kubernetes.io/name app.kubernetes.io/instance app.kubernetes.io/version
	app.kubernetes.io/component app.kubernetes.io/part-of app.kubernetes.io/managed-by
	containers initContainers image imagePullPolicy IfNotPresent Always ports containerPort protocol env envFrom valueFrom
	fieldRef fieldPath secretKeyRef configMapKeyRef metadata.name metadata.namespace resources limits requests memory
	ephemeral-storage volumeMounts mountPath readOnly recursiveReadOnly Disabled subPath
	/var/run/secrets/kubernetes.io/serviceaccount terminationMessagePath /dev/termination-log terminationMessagePolicy File
	livenessProbe readinessProbe startupProbe httpGet tcpSocket path port scheme HTTP initialDelaySeconds timeoutSeconds
	periodSeconds successThreshold failureThreshold lifecycle preStop securityContext allowPrivilegeEscalation capabilities
	drop readOnlyRootFilesystem runAsNonRoot runAsUser runAsGroup fsGroup seccompProfile RuntimeDefault
	volumes projected sources serviceAccountToken expirationSeconds token configMap kube-root-ca.crt ca.crt items downwardAPI
	defaultMode secret secretName emptyDir hostPath persistentVolumeClaim claimName
	restartPolicy terminationGracePeriodSeconds dnsPolicy ClusterFirst serviceAccount serviceAccountName default nodeName
	nodeSelector schedulerName default-scheduler tolerations operator Exists effect NoExecute NoSchedule tolerationSeconds
	node.kubernetes.io/not-ready node.kubernetes.io/unreachable priority priorityClassName enableServiceLinks
	preemptionPolicy PreemptLowerPriority automountServiceAccountToken imagePullSecrets affinity matchLabels matchExpressions
	labelSelector topologyKey values value kubernetes.io/hostname topology.kubernetes.io/zone
	phase Running Pending Succeeded conditions type True False Unknown lastProbeTime lastTransitionTime lastUpdateTime
	lastHeartbeatTime observedGeneration reason message PodReadyToStartContainers Initialized Ready ContainersReady
	PodScheduled hostIP hostIPs podIP podIPs startTime qosClass Burstable BestEffort Guaranteed containerStatuses
	initContainerStatuses state lastState running waiting terminated startedAt finishedAt exitCode Completed ready started
	restartCount imageID containerID allocatedResources user linux supplementalGroups
	replicas readyReplicas availableReplicas updatedReplicas fullyLabeledReplicas selector template
	Event involvedObject source component host kubelet firstTimestamp lastTimestamp eventTime count Normal Warning
	reportingComponent reportingInstance Pod v1 cpu ip app http TCP`)

// wordTags is a hash table of the words' tags, a few times quicker than a map. Zero is an empty slot.
var wordTags = func() (table [wordSlots]byte) {
	for i, word := range words {
		slot := slotOf([]byte(word))
		for table[slot] != 0 {
			slot = (slot + 1) % wordSlots
		}
		table[slot] = byte(tagWord + i)
	}
	return table
}()

const wordSlots = 2048

func slotOf(text []byte) uint {
	size := uint(len(text))
	return (((size*31+uint(text[0]))*31+uint(text[size/2]))*31 + uint(text[size-1])) % wordSlots
}

// tagOfWord gives 0 for any other text.
func tagOfWord(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	for slot := slotOf(text); ; slot = (slot + 1) % wordSlots {
		if tag := wordTags[slot]; tag == 0 || words[tag-tagWord] == string(text) {
			return tag
		}
	}
}
