{{- range $name := list "controller" "gateway" }}
{{- $this := list $ $name }}
{{- $server := get $.Values $name }}
{{- $config := include "trainyard.config" $this }}
{{- $isGateway := eq $name "gateway" }}
{{- $issuerCa := ($server.tokenIssuer).caConfigMap }}
{{- $remoteWriteFiles := include "trainyard.remoteWrite.sources" $server | trim }}
{{- $podLabels := ternary (include "trainyard.gateway.podLabels" $ | fromYaml) $server.podLabels $isGateway }}
{{- $podAnnotations := ternary $server.podAnnotations (include "trainyard.controller.podAnnotations" $ | fromYaml) $isGateway }}
{{- /* A controller that makes its own certificate serves it straight from the Secret. */}}
{{- $mountsCertificate := or $isGateway (ne $.Values.certificates.source "controller") }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" $this | nindent 4 }}
  {{- with $server.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" $this | nindent 4 }}
  {{- if not $isGateway }}
  annotations:
    {{- /* Argo CD compares no hooks. Without this, it would see nothing to sync in a change of the runtimes. */}}
    checksum/installer: {{ include "trainyard.installer.checksum" $ | quote }}
  {{- end }}
data:
  config.yaml: | {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" $this | nindent 4 }}
spec:
  {{- if not (and $isGateway $.Values.gateway.autoscaling.enabled) }}
  replicas: {{ $server.replicas | int }}
  {{- end }}
  # A Service reaches a new pod a moment after it is ready. Neither a rollout nor `helm --wait` may go on before that.
  minReadySeconds: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "trainyard.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "trainyard.labels" (append $this $podLabels) | nindent 8 }}
      annotations:
        {{- /* The file is read once, so a change must replace the pods. */}}
        {{- merge (dict "checksum/config" (sha256sum $config)) $podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: trainyard-{{ $name }}
      terminationGracePeriodSeconds: {{ $server.terminationGracePeriodSeconds | int }}
      enableServiceLinks: false
      {{- include "trainyard.scheduling" $server | nindent 6 }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with $server.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "trainyard.selector" $this | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ include "trainyard.image" $this }}
          imagePullPolicy: {{ $server.image.pullPolicy }}
          args:
            - --config=/etc/trainyard/config/config.yaml
            - --zap-log-level={{ $server.logLevel }}
            {{- if $mountsCertificate }}
            - --cert-dir=/etc/trainyard/tls
            {{- end }}
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- with $server.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            {{- if $isGateway }}
            - {name: status, containerPort: 10443}
            {{- else }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
            - {name: metrics, containerPort: 8443}
            - {name: health, containerPort: 8081}
          {{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
          {{ $probe }}Probe:
            httpGet: {path: {{ $path }}, port: health}
            {{- with get $server.probes $probe }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
          resources: {{- toYaml $server.resources | nindent 12 }}
          securityContext: {{- toYaml $server.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/trainyard/config, readOnly: true}
            {{- if $mountsCertificate }}
            - {name: tls, mountPath: /etc/trainyard/tls, readOnly: true}
            {{- end }}
            {{- if $issuerCa }}
            - {name: issuer, mountPath: /etc/trainyard/issuer, readOnly: true}
            {{- end }}
            {{- if $remoteWriteFiles }}
            - {name: remote-write, mountPath: /etc/trainyard/remote-write, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: trainyard-{{ $name }}}
        {{- if $mountsCertificate }}
        - name: tls
          secret:
            secretName: {{ ternary "trainyard-gateway-cert" $.Values.webhook.secretName $isGateway | quote }}
        {{- end }}
        {{- with $issuerCa }}
        - name: issuer
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- with $remoteWriteFiles }}
        - name: remote-write
          projected:
            sources: {{- . | nindent 14 }}
        {{- end }}
{{- if $server.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" $this | nindent 4 }}
spec:
  maxUnavailable: {{ $server.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "trainyard.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
