{{/* What the controller and the gateway have in common. The templates here take (list $ "controller" or "gateway"). */}}

{{/* The configuration file. */}}
{{- define "trainyard.config" -}}
{{- $root := index . 0 }}
{{- $name := index . 1 }}
{{- $values := $root.Values }}
{{- $config := include (printf "trainyard.%s.config" $name) $root | fromYaml }}
{{- $_ := merge $config (dict
  "apiVersion" "config.trainer.kubeflow.org/v1alpha1"
  "kind" "Configuration"
  "health" (dict "healthProbeBindAddress" ":8081")
  "metrics" (dict "bindAddress" ":8443" "secureServing" $values.metrics.secureServing "auth" $values.metrics.auth)
) }}
{{- with $values.featureGates }}{{ $_ := set $config "featureGates" (deepCopy .) }}{{ end }}
{{- with $values.tls }}{{ $_ := set $config "tls" (deepCopy .) }}{{ end }}
{{- include "trainyard.checkConfig" . }}
{{- mergeOverwrite $config (deepCopy (get $values $name).config) | toYaml }}
{{- end }}

{{/* Probes, Services, mounts and roles must agree with these keys, so `config` may not change them alone. */}}
{{- define "trainyard.checkConfig" -}}
{{- $name := index . 1 }}
{{- $fixed := "the chart's probes, Services and mounts rely on its own value; remove it" }}
{{- $remedies := dict
  "health.healthProbeBindAddress" $fixed "health.readinessEndpointName" $fixed "health.livenessEndpointName" $fixed
  "metrics.bindAddress" $fixed "webhook.port" $fixed "statusServer.port" $fixed "statusServer.secretName" $fixed
  "leaderElection.resourceNamespace" "the controller's role covers only its own namespace; remove it"
  "metrics.secureServing" "set the value metrics.secureServing instead"
  "metrics.auth" "set the value metrics.auth instead"
  "certManagement.enable" "set the value certificates.source instead"
  "certManagement.webhookServiceName" "set the value webhook.serviceName instead"
  "certManagement.webhookSecretName" "set the value webhook.secretName instead"
  "jobs.logTailInStatus" "set the value jobs.logTailInStatus instead"
}}
{{- range $section, $keys := (get (index . 0).Values $name).config }}
{{- if kindIs "map" $keys }}
{{- range $key, $_ := $keys }}
{{- with get $remedies (printf "%s.%s" $section $key) }}
{{- fail (printf "%s.config.%s.%s: %s" $name $section $key .) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "trainyard.controller.config" -}}
webhook:
  port: 9443
leaderElection:
  leaderElect: true
  resourceName: trainer.kubeflow.org
clientConnection:
  qps: {{ .Values.controller.qps }}
  burst: {{ .Values.controller.burst | int }}
controller:
  groupKindConcurrency:
    TrainJob.trainer.kubeflow.org: {{ .Values.controller.workers | int }}
certManagement:
  enable: {{ eq .Values.certificates.source "controller" }}
  webhookServiceName: {{ .Values.webhook.serviceName | quote }}
  webhookSecretName: {{ .Values.webhook.secretName | quote }}
  leafLifetime: {{ .Values.certificates.lifetime }}
statusServer:
  port: 10443
  serviceName: trainyard-gateway
  secretName: trainyard-gateway-cert
jobs:
  logTailInStatus: {{ .Values.jobs.logTailInStatus }}
  {{- with .Values.jobs.ttlAfterFinished }}
  ttlAfterFinished: {{ . }}
  {{- end }}
  {{- range $key, $value := pick .Values.jobs "onFailure" "onStall" "onNan" "stallTimeout" "startTimeout" "finishTimeout" }}
  {{- if $value }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
  {{- end }}
  {{- range $key, $value := pick .Values.jobs "maxRestarts" "maxDisruptions" }}
  {{- /* 0 is a budget too, so only null means unset. */}}
  {{- if not (kindIs "invalid" $value) }}
  {{ $key }}: {{ int $value }}
  {{- end }}
  {{- end }}
{{- end }}

{{- define "trainyard.gateway.config" -}}
statusServer:
  port: 10443
  qps: {{ .Values.gateway.qps }}
  burst: {{ .Values.gateway.burst | int }}
  {{- $issuer := .Values.gateway.tokenIssuer | default dict }}
  {{- $changed := dict }}
  {{- if not (dig "discover" true $issuer) }}{{ $_ := set $changed "discover" false }}{{ end }}
  {{- with $issuer.url }}{{ $_ := set $changed "url" . }}{{ end }}
  {{- if $issuer.caConfigMap }}{{ $_ := set $changed "caFile" "/etc/trainyard/issuer/ca.crt" }}{{ end }}
  {{- with $changed }}
  tokenIssuer: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- include "trainyard.curves.config" . | nindent 2 }}
{{- end }}

{{/* Takes one server's values. */}}
{{- define "trainyard.scheduling" -}}
securityContext: {{- toYaml .podSecurityContext | nindent 2 }}
{{- range $key, $value := pick . "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}
