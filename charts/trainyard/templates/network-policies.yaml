{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- /* The health port needs no rule: a pod's own node can always reach it. */}}
{{- range $name, $ports := dict
  "controller" (dict "webhook" $policy.webhookFrom "metrics" $policy.metricsFrom)
  "gateway" (dict "status" $policy.reportsFrom "metrics" $policy.metricsFrom)
}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" (list $ $name) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "trainyard.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    {{- range $port, $peers := $ports }}
    - ports:
        - {port: {{ $port }}, protocol: TCP}
      {{- with $peers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
    {{- if eq $name "gateway" }}
    {{- range compact (list $policy.issuerEgress $policy.remoteWriteEgress) }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
