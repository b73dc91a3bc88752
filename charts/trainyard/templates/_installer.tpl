{{- define "trainyard.installer.rules" }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - trainjobs.trainer.kubeflow.org
    - trainingruntimes.trainer.kubeflow.org
    - clustertrainingruntimes.trainer.kubeflow.org
    - trainjobevidences.trainyard.io
    - trainjobhistories.trainyard.io
  verbs: [get{{ if .Values.crds.install }}, create, patch{{ end }}]
- apiGroups: [trainer.kubeflow.org]
  resources: [clustertrainingruntimes]
  verbs: [get, create, update]
# It warns of a runtime that keeps other images than the chart's.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "trainyard.installer.files" -}}
{{- range $name := .Values.runtimes.install }}
{{ $name }}.yaml: | {{- include "trainyard.runtime" (list $ $name) | nindent 2 }}
{{- end }}
{{- end }}

{{- define "trainyard.installer.jobSpec" -}}
{{- /* Not the servers' name, which the webhook Service selects. And no sidecar, which would never end. */}}
{{- $ours := dict "app.kubernetes.io/name" "trainyard-installer" "sidecar.istio.io/inject" "false" }}
{{- $labels := merge $ours (include "trainyard.labels" (list . "installer") | fromYaml) .Values.controller.podLabels -}}
backoffLimit: 3
{{- /* One that can't pull its image must not linger, and then undo the work of a later one. */}}
activeDeadlineSeconds: 1800
{{- with (.Values.installer).keepSeconds }}
ttlSecondsAfterFinished: {{ int . }}
{{- end }}
template:
  metadata:
    labels: {{- toYaml $labels | nindent 6 }}
    {{- with .Values.controller.podAnnotations }}
    annotations: {{- toYaml . | nindent 6 }}
    {{- end }}
  spec:
    serviceAccountName: trainyard-installer
    restartPolicy: Never
    {{- include "trainyard.scheduling" .Values.controller | nindent 4 }}
    {{- with .Values.imagePullSecrets }}
    imagePullSecrets: {{- toYaml . | nindent 6 }}
    {{- end }}
    containers:
      - name: installer
        image: {{ include "trainyard.image" (list . "controller") }}
        imagePullPolicy: {{ .Values.controller.image.pullPolicy }}
        args:
          - install
          - --runtimes=/etc/trainyard/runtimes
          {{- if not .Values.crds.install }}
          - --skip-crds
          {{- end }}
          {{- range .Values.runtimes.adopt }}
          - --adopt={{ . }}
          {{- end }}
        {{- with .Values.controller.extraEnv }}
        env: {{- toYaml . | nindent 10 }}
        {{- end }}
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {memory: 256Mi}
        securityContext: {{- toYaml .Values.controller.securityContext | nindent 10 }}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
          - {name: runtimes, mountPath: /etc/trainyard/runtimes, readOnly: true}
    volumes:
      - name: runtimes
        configMap: {name: trainyard-installer}
{{- end }}

{{/* It changes whenever the installer has something new to do. */}}
{{- define "trainyard.installer.checksum" -}}
{{- print (include "trainyard.installer.jobSpec" .) (include "trainyard.installer.files" .) | sha256sum | trunc 10 }}
{{- end }}
