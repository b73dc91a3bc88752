{{/*
A role and its binding. Takes a dict: root, component, kind (Role or ClusterRole), rules (as YAML), and optionally name,
subjects and annotations. By default it is named for the component, and bound to that component's ServiceAccount.
*/}}
{{- define "trainyard.grant" -}}
{{- $account := printf "trainyard-%s" .component }}
{{- $name := .name | default $account }}
{{- $metadata := dict "name" $name "labels" (include "trainyard.labels" (list .root .component) | fromYaml) }}
{{- if eq .kind "Role" }}{{ $_ := set $metadata "namespace" .root.Release.Namespace }}{{ end }}
{{- with .annotations }}{{ $_ := set $metadata "annotations" . }}{{ end }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $account "namespace" .root.Release.Namespace) }}
{{- if hasKey . "subjects" }}{{ $subjects = .subjects }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- trim .rules | nindent 2 }}
{{- if $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ $name }}}
subjects: {{- toYaml $subjects | nindent 2 }}
{{- end }}
{{- end }}
