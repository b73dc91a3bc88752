# Every optional part, for `helm lint` and the tests.
imagePullSecrets: [{name: registry}]
commonLabels: {team: platform}
featureGates: {RuntimeFinalizers: false}
tls: {minVersion: VersionTLS13}
controller:
  image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
  extraArgs: [--enable-http2]
  extraEnv: [{name: FLUX_QUEUE_POLICY, value: easy}]
  podDisruptionBudget: {maxUnavailable: 50%}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: dedicated, operator: Exists}]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: system, operator: Exists}]}}
  priorityClassName: system-cluster-critical
  podLabels: {tier: control}
  podAnnotations: {example.com/note: "1"}
  serviceAccountAnnotations: {example.com/note: "1"}
gateway:
  qps: 2.5
  autoscaling: {enabled: true}
  flowSchema: {enabled: true}
  history: {memoryMiB: 128}
  remoteWrite:
    url: https://prometheus.monitoring:9090/api/v1/write
    bearerTokenSecret: {name: "1", key: bearer}
    caSecret: {name: prometheus-tls, key: tls.crt}
  topologySpreadConstraints:
    - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}
jobs:
  ttlAfterFinished: 168h
  logTailInStatus: false
  onFailure: restart
  maxRestarts: 0
  maxDisruptions: 1000000
  stallTimeout: 30m
  startTimeout: 1h30m
  finishTimeout: "off"
  onStall: fail
  onNan: ignore
certificates: {source: cert-manager}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 6443}]}]
  issuerEgress: [{ports: [{port: 443}, {port: 53, protocol: UDP}]}]
  remoteWriteEgress: [{ports: [{port: 9090}]}]
runtimes:
  podLabels: {sidecar.istio.io/inject: "false"}
metrics:
  auth: true
  readers: [{kind: ServiceAccount, name: prometheus, namespace: monitoring}]
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true}
  dashboard: {enabled: true}
