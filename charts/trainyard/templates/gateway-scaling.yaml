{{- with .Values.gateway.autoscaling }}
{{- if .enabled }}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
{{- fail (printf "gateway.autoscaling.minReplicas: %v is above maxReplicas (%v); lower it, or raise maxReplicas" .minReplicas .maxReplicas) }}
{{- end }}
{{- if not (dig "requests" "cpu" "" ($.Values.gateway.resources | default dict)) }}
{{- fail "gateway.resources.requests.cpu: autoscaling measures CPU use against it; set it" }}
{{- end }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: trainyard-gateway
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trainyard.labels" (list $ "gateway") | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: trainyard-gateway}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .targetCPUUtilizationPercentage }}}
    {{- with .extraMetrics }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  behavior:
    # A replica that stops writes its reports under a higher budget, so they go one at a time.
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
{{- end }}
{{- if .Values.gateway.flowSchema.enabled }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: trainyard-gateway
  labels: {{- include "trainyard.labels" (list . "gateway") | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: {{ .Values.gateway.flowSchema.concurrencyShares }}
    # Without this, the level would borrow from idle ones and be no cap.
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 100}
---
# Only statuses and records: a late heartbeat, token review or watch would cost more than freshness.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: trainyard-gateway
  labels: {{- include "trainyard.labels" (list . "gateway") | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: trainyard-gateway}
  # Ahead of the built-in schemas for service accounts, which start at 900.
  matchingPrecedence: 850
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: trainyard-gateway, namespace: {{ .Release.Namespace | quote }}}
      resourceRules:
        - apiGroups: [trainer.kubeflow.org]
          resources: [trainjobs/status]
          verbs: [patch]
          namespaces: ["*"]
        - apiGroups: [trainyard.io]
          resources: [trainjobhistories]
          verbs: [get, create, update]
          namespaces: ["*"]
{{- end }}
