{{/*
Stored curves and live metrics. An upgrade with --reuse-values may lack their values altogether. And an older gateway
that restarts during an upgrade reads the new file and refuses a key that it doesn't know, so no default is written.
*/}}

{{/* Empty when it is off. */}}
{{- define "trainyard.history.enabled" -}}
{{- if dig "enabled" true (.Values.gateway.history | default dict) }}true{{ end }}
{{- end }}

{{/* Keys of the configuration's statusServer. */}}
{{- define "trainyard.curves.config" -}}
{{- $history := dict }}
{{- if not (include "trainyard.history.enabled" .) }}{{ $_ := set $history "enable" false }}{{ end }}
{{- with (.Values.gateway.history).memoryMiB }}{{ $_ := set $history "memoryMiB" (int .) }}{{ end }}
{{- with $history }}
history: {{- toYaml . | nindent 2 }}
{{- end }}
{{- $remote := .Values.gateway.remoteWrite | default dict }}
{{- $url := $remote.url | default (((.Values.gateway.config).statusServer).remoteWrite).url }}
{{- if $url }}
remoteWrite:
  url: {{ quote $url }}
  {{- if $remote.bearerTokenSecret }}
  bearerTokenFile: /etc/trainyard/remote-write/token
  {{- end }}
  {{- if $remote.caSecret }}
  caFile: /etc/trainyard/remote-write/ca.crt
  {{- end }}
{{- else if or $remote.bearerTokenSecret $remote.caSecret }}
{{- fail "gateway.remoteWrite.url: is empty; set it, or leave out bearerTokenSecret and caSecret" }}
{{- end }}
{{- end }}

{{/* The sources of a projected volume with those files. Takes one server's values. */}}
{{- define "trainyard.remoteWrite.sources" -}}
{{- range $path, $secret := dict "token" (.remoteWrite).bearerTokenSecret "ca.crt" (.remoteWrite).caSecret }}
{{- with $secret }}
- secret:
    name: {{ quote .name }}
    items: [{key: {{ quote .key }}, path: {{ $path }}}]
{{- end }}
{{- end }}
{{- end }}
