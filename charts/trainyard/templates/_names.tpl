{{/*
No name depends on the release. A cluster has room for one Trainyard, and running pods hold the gateway's address, which
must survive a reinstall under another name.

The templates here take (list $ "component").
*/}}

{{- define "trainyard.selector" -}}
app.kubernetes.io/name: trainyard
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{/* A third item holds further labels. Ours win, because selectors rely on them. */}}
{{- define "trainyard.labels" -}}
{{- $root := index . 0 }}
{{- $ours := dict
  "app.kubernetes.io/instance" $root.Release.Name
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
}}
{{- $further := index (append . dict) 2 }}
{{- merge (include "trainyard.selector" . | fromYaml) $ours $further $root.Values.commonLabels | toYaml }}
{{- end }}

{{- define "trainyard.image" -}}
{{- $root := index . 0 }}
{{- with (get $root.Values (index . 1)).image }}
{{- if .digest }}
{{- printf "%s@%s" .repository .digest | quote }}
{{- else }}
{{- printf "%s:%s" .repository (.tag | default $root.Chart.AppVersion) | quote }}
{{- end }}
{{- end }}
{{- end }}
