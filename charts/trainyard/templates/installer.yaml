{{- /*
CRDs and runtimes are put in place by a hook, and are no part of the release: deleting a CRD deletes every job, and a
runtime's finalizer would hold up the uninstall of the controller that removes it.
*/}}

{{- define "trainyard.installer.rules" }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - trainjobs.trainer.kubeflow.org
    - trainingruntimes.trainer.kubeflow.org
    - clustertrainingruntimes.trainer.kubeflow.org
  verbs: [get{{ if .Values.crds.install }}, create, patch{{ end }}]
- apiGroups: [trainer.kubeflow.org]
  resources: [clustertrainingruntimes]
  verbs: [get, create, update]
{{- end }}

{{- if or .Values.crds.install .Values.runtimes.install }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade,pre-rollback"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $labels := include "trainyard.labels" (list . "installer") | fromYaml }}
{{- $metadata := dict "name" "trainyard-installer" "namespace" .Release.Namespace "labels" $labels "annotations" $hook }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $metadata | nindent 2 }}
{{- include "trainyard.grant" (dict "root" . "component" "installer" "kind" "ClusterRole" "annotations" $hook
  "rules" (include "trainyard.installer.rules" .)) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
data:
  {{- $catalog := .Files.Get "runtimes/catalog.yaml" | fromYaml }}
  {{- range $name := .Values.runtimes.install }}
  {{- $runtime := merge (dict "name" $name "images" $.Values.runtimes.images "Template" $.Template) (get $catalog $name) }}
  {{ $name }}.yaml: | {{- tpl ($.Files.Get (printf "runtimes/%s.yaml" $runtime.template)) $runtime | trim | nindent 4 }}
  {{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- merge (dict "annotations" (dict "helm.sh/hook-weight" "1")) $metadata | toYaml | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      # Not the servers' name, which the webhook Service selects.
      labels: {{- merge (dict "app.kubernetes.io/name" "trainyard-installer") $labels .Values.controller.podLabels | toYaml | nindent 8 }}
      {{- with .Values.controller.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: trainyard-installer
      restartPolicy: Never
      {{- include "trainyard.scheduling" .Values.controller | nindent 6 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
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
          {{- with .Values.controller.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext: {{- toYaml .Values.controller.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: runtimes, mountPath: /etc/trainyard/runtimes, readOnly: true}
      volumes:
        - name: runtimes
          configMap: {name: trainyard-installer}
{{- end }}
