{{- define "trainyard.users.view" }}
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs, trainjobs/status, trainingruntimes, clustertrainingruntimes]
  verbs: [get, list, watch]
# A job's curves tell no more than its statuses did.
- apiGroups: [trainyard.io]
  resources: [trainjobhistories]
  verbs: [get, list, watch]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [get, list, watch]
# The SDK and kubectl-trainjob read a job's steps, logs and Events.
- apiGroups: [""]
  resources: [pods, pods/log, events]
  verbs: [get, list, watch]
# It holds log text, so it goes only where pods/log does.
- apiGroups: [trainyard.io]
  resources: [trainjobevidences]
  verbs: [get, list, watch]
{{- end }}

{{- define "trainyard.users.edit" }}
{{- include "trainyard.users.view" . }}
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs, trainingruntimes]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}

{{- define "trainyard.users.clusterRuntimes" }}
- apiGroups: [trainer.kubeflow.org]
  resources: [clustertrainingruntimes]
  verbs: [get, list, watch]
{{- end }}

{{- define "trainyard.users.version" }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kubeflow-trainer-public]
  verbs: [get]
{{- end -}}

# The SDK reads this whenever a client is made, and warns if it can't.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeflow-trainer-public
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" (list . "users") | nindent 4 }}
data:
  kubeflow_trainer_version: v2.3.0
  trainyard_version: {{ .Chart.AppVersion | quote }}
{{- include "trainyard.grant" (dict "root" . "component" "users" "kind" "Role" "name" "trainyard-public"
  "rules" (include "trainyard.users.version" .)
  "subjects" (list (dict "kind" "Group" "name" "system:authenticated"))) }}
{{- include "trainyard.grant" (dict "root" . "component" "users" "kind" "ClusterRole" "name" "trainyard-runtime-reader"
  "rules" (include "trainyard.users.clusterRuntimes" .) "subjects" .Values.userRoles.clusterRuntimeReaders) }}
{{- range $role := list "view" "edit" }}
{{- /* The built-in edit role includes view, and admin includes edit. */}}
{{- $aggregate := dict (printf "rbac.authorization.k8s.io/aggregate-to-%s" $role) "true" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-{{ $role }}
  labels: {{- include "trainyard.labels" (list $ "users" (ternary $aggregate dict $.Values.userRoles.aggregate)) | nindent 4 }}
rules: {{- include (printf "trainyard.users.%s" $role) $ | trim | nindent 2 }}
{{- end }}
