{{- define "trainyard.gateway.clusterRules" }}
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs]
  verbs: [get, list, watch]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs/status]
  verbs: [patch]
{{- if include "trainyard.history.enabled" . }}
# It caches no record, and a record goes with its job.
- apiGroups: [trainyard.io]
  resources: [trainjobhistories]
  verbs: [get, create, update]
{{- end }}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- nonResourceURLs: [/.well-known/openid-configuration, /openid/v1/jwks]
  verbs: [get]
{{- if .Values.metrics.auth }}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}
{{- end }}

{{- define "trainyard.gateway.namespaceRules" }}
# Each replica's heartbeat, for stall detection.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, patch]
{{- end }}

{{- include "trainyard.grant" (dict "root" . "component" "gateway" "kind" "ClusterRole"
  "rules" (include "trainyard.gateway.clusterRules" .)) }}
{{- include "trainyard.grant" (dict "root" . "component" "gateway" "kind" "Role"
  "rules" (include "trainyard.gateway.namespaceRules" .)) }}
