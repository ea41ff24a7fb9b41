{{- range $pod := include "unstick.pods" . | fromJsonArray }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "unstick.metadata" (list $ $pod) | nindent 2 }}
automountServiceAccountToken: false
{{- $rights := list }}
{{- if .collects }}{{ $rights = include "unstick.collectorRights" $ | fromJsonArray }}{{ end }}
{{- if .remediates }}{{ $rights = concat $rights (include "unstick.remediatorRights" $ | fromJsonArray) }}{{ end }}
{{- $logs := ternary (dig "logs" "namespaces" list $.Values.config) list .collects }}
{{- if has "*" $logs }}{{ $rights = append $rights " pods/log get" }}{{ $logs = list }}{{ end }}
{{- /* A Role and its binding for each namespace whose logs are shared. */}}
{{- range $namespace := uniq $logs }}
{{- $name := printf "%s:%s:logs" $.Release.Namespace $pod.name }}
{{- range list "Role" "RoleBinding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "unstick.selector" (list $ $pod.component) | nindent 4 }}
{{- if eq . "Role" }}
rules:
  - {apiGroups: [""], resources: ["pods/log"], verbs: [get]}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $pod.name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
{{- if $rights }}
{{- $kind := ternary "ClusterRole" "Role" (empty $.Values.watchNamespace) }}
{{- $name := printf "%s:%s" $.Release.Namespace .name }}
{{- range list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ quote $name }}
  {{- with $.Values.watchNamespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "unstick.selector" (list $ $pod.component) | nindent 4 }}
{{- if eq . $kind }}
rules:
  {{- include "unstick.policyRules" (list $ $rights) | trim | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $pod.name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
