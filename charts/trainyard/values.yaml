# A comment that starts with "--" documents the key below it, and becomes its row in docs/values.md.

# -- For a parent chart's `condition`; see [As a subchart](gitops.md#as-a-subchart).
enabled: true
# -- Pull secrets for both images, as `[{name: ...}]`.
imagePullSecrets: []
# -- Labels for every object.
commonLabels: {}
# -- Feature gates of both servers: `TrainJobStatus` and `RuntimeFinalizers`. Both are on unless set.
featureGates: {}
# -- `minVersion`, `cipherSuites` and `nextProtos`, for every listener of both servers.
tls: {}

controller:
  image:
    # -- Where you pushed the image of `Dockerfile.controller`.
    repository: trainyard-controller
    # -- The chart's `appVersion` when empty.
    tag: ""
    # -- A `sha256:` digest. It wins over the tag.
    digest: ""
    # -- `Always`, `IfNotPresent` or `Never`.
    pullPolicy: IfNotPresent
  # -- One replica leads. All of them answer admission requests.
  replicas: 2
  # -- Requests per second to the API server.
  qps: 50
  # -- Requests that may be made at once after a quiet time.
  burst: 100
  # -- TrainJobs reconciled at the same time, [spare workers](operations.md#fairness) aside.
  workers: 5
  # -- Any further keys of the [configuration file](configuration.md), merged over the chart's.
  config: {}
  # -- `debug`, `info` or `error`.
  logLevel: info
  # -- Further flags, such as `--enable-http2`.
  extraArgs: []
  # -- Further environment variables, as in a container.
  extraEnv: []
  # -- See [sizing](operations.md#sizing).
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  # -- Timings for the probes.
  probes:
    startup: {periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 90}
    liveness: {periodSeconds: 20, timeoutSeconds: 5, failureThreshold: 3}
    readiness: {periodSeconds: 3, timeoutSeconds: 3, failureThreshold: 3}
  # -- Time to finish open requests and hand over the lead.
  terminationGracePeriodSeconds: 30
  podDisruptionBudget:
    # -- Make a PodDisruptionBudget.
    enabled: true
    # -- A number or a percentage.
    maxUnavailable: 1
  # -- The pod's half of the restricted Pod Security profile.
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  # -- The container's half.
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  # -- When empty, replicas prefer different nodes and zones.
  topologySpreadConstraints: []
  # -- As in a pod.
  nodeSelector: {}
  # -- As in a pod.
  tolerations: []
  # -- As in a pod.
  affinity: {}
  # -- As in a pod.
  priorityClassName: ""
  # -- Further labels for the pods.
  podLabels: {}
  # -- Further annotations for the pods.
  podAnnotations: {}
  # -- Annotations for the ServiceAccount.
  serviceAccountAnnotations: {}

gateway:
  image:
    # -- Where you pushed the image of `Dockerfile.gateway`.
    repository: trainyard-gateway
    # -- The chart's `appVersion` when empty.
    tag: ""
    # -- A `sha256:` digest. It wins over the tag.
    digest: ""
    # -- `Always`, `IfNotPresent` or `Never`.
    pullPolicy: IfNotPresent
  # -- Each replica adds its own budget of writes. Ignored with `autoscaling`.
  replicas: 2
  # -- Requests per second for statuses and records, for each replica. The API server can see `replicas` times this: 40 by default.
  qps: 20
  # -- Writes that a replica may make at once after a quiet time.
  burst: 40
  autoscaling:
    # -- Make a HorizontalPodAutoscaler. It needs metrics-server.
    enabled: false
    # -- The fewest replicas.
    minReplicas: 2
    # -- The most replicas. Status writes can reach this times `qps`.
    maxReplicas: 6
    # -- Wanted CPU use, as a percentage of the request.
    targetCPUUtilizationPercentage: 70
    # -- Further metrics, as in a HorizontalPodAutoscaler.
    extraMetrics: []
  flowSchema:
    # -- Put all replicas' requests for statuses and records in one low priority level of the API server.
    enabled: false
    # -- That level's share of the API server's concurrency. The built-in levels have 245 in all.
    concurrencyShares: 5
  tokenIssuer:
    # -- Also fetch the keys of jobs' tokens from their issuer, as [managed clusters](managed-clusters.md) need.
    discover: true
    # -- The issuer's `https://` URL. When empty, the one that the API server names.
    url: ""
    # -- A ConfigMap in this namespace whose `ca.crt` holds the issuer's CA, if that is not a public one.
    caConfigMap: ""
  history:
    # -- Store each job's [curves](history.md#stored-curves). When off, the gateway may not read or write records.
    enabled: true
    # -- Each replica's memory for points that aren't stored yet; 256 when null. Keep it well below the memory limit.
    memoryMiB: null
  remoteWrite:
    # -- Where to send [live metrics](history.md#live-metrics), such as `http://prometheus.monitoring:9090/api/v1/write`. Off when empty.
    url: ""
    # -- A Secret in this namespace with the receiver's bearer token, as `{name, key}`. A new token needs no restart.
    bearerTokenSecret: {}
    # -- A Secret in this namespace with the receiver's CA in PEM, as `{name, key}`, if that is not a public one.
    caSecret: {}
  # -- Any further keys of the [configuration file](configuration.md), merged over the chart's.
  config: {}
  # -- `debug`, `info` or `error`.
  logLevel: info
  # -- Further flags, such as `--enable-http2`.
  extraArgs: []
  # -- Further environment variables, as in a container.
  extraEnv: []
  # -- See [sizing](operations.md#sizing).
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 1Gi}
  # -- Timings for the probes. Readiness must fail [within 9 s](progress.md#when-a-replica-sends-its-clients-away).
  probes:
    startup: {periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 90}
    liveness: {periodSeconds: 20, timeoutSeconds: 5, failureThreshold: 3}
    readiness: {periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 2}
  # -- Time to finish open requests and write the reports that are held, which takes up to 28 s.
  terminationGracePeriodSeconds: 30
  podDisruptionBudget:
    # -- Make a PodDisruptionBudget.
    enabled: true
    # -- A number or a percentage.
    maxUnavailable: 1
  # -- The pod's half of the restricted Pod Security profile.
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  # -- The container's half.
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  # -- When empty, replicas prefer different nodes and zones.
  topologySpreadConstraints: []
  # -- As in a pod.
  nodeSelector: {}
  # -- As in a pod.
  tolerations: []
  # -- As in a pod.
  affinity: {}
  # -- As in a pod.
  priorityClassName: ""
  # -- Further labels for the pods.
  podLabels: {}
  # -- Further annotations for the pods.
  podAnnotations: {}
  # -- Annotations for the ServiceAccount.
  serviceAccountAnnotations: {}

jobs:
  # -- Delete finished jobs after this long, such as `168h`, unless they say otherwise. Never when empty.
  ttlAfterFinished: ""
  # -- Quote a failed container's error in the job's status, and keep its log as evidence. When off, the controller may not read logs.
  logTailInStatus: true
  # -- The `trainyard/on-failure` of new jobs, unless they or their runtime set it: `default`, `restart` or `fail`. See [Recovery](recovery.md).
  onFailure: ""
  # -- The same for `trainyard/max-restarts`. 3 when unset.
  maxRestarts: null
  # -- The same for `trainyard/max-disruptions`. 20 when unset.
  maxDisruptions: null
  # -- The same for `trainyard/stall-timeout`, such as `30m`. Off when empty.
  stallTimeout: ""
  # -- The same for `trainyard/start-timeout`. Off when empty.
  startTimeout: ""
  # -- The same for `trainyard/finish-timeout`. Off when empty.
  finishTimeout: ""
  # -- The same for `trainyard/on-stall`: `report`, `restart` or `fail`.
  onStall: ""
  # -- The same for `trainyard/on-nan`: `ignore`, `report`, `restart` or `fail`. `report` when empty.
  onNan: ""

webhook:
  # -- The Service of the webhooks. Its port 10443 leads to the gateway, for jobs that Kubeflow Trainer started.
  serviceName: kubeflow-trainer-controller-manager
  # -- The Secret with the webhooks' certificate and the CA. One that Kubeflow Trainer left is reused.
  secretName: kubeflow-trainer-webhook-cert
  # -- `Fail` or `Ignore`, when no controller answers. A suspend gets through either way.
  failurePolicy: Fail
  # -- How long the API server waits for an answer.
  timeoutSeconds: 10

certificates:
  # -- Who issues and renews them: `controller` or `cert-manager`.
  source: controller
  # -- The lifetime of the two serving certificates. They are renewed after two thirds of it.
  lifetime: 720h
  # -- A cert-manager issuer of yours, as `{name, kind}`. It must fill `ca.crt`. When empty, the chart makes a CA.
  issuerRef: {}

crds:
  # -- Have the installer create and upgrade the CRDs. When off, [apply them yourself](gitops.md#the-crds) first.
  install: true
  # -- Hand the CRDs to Helm, Argo CD or Flux, as a `crds/` folder does. Only in the packaged chart.
  include: false

installer:
  # -- How long a finished installer Job and its log stay, unless Helm removed it on success. For ever when 0.
  keepSeconds: 600

jobset:
  # -- [Install JobSet too](install.md#with-jobset). Only in the packaged chart. Other keys here go to JobSet's chart.
  install: false

runtimes:
  # -- The ClusterTrainingRuntimes to install. There is also `torch-distributed-with-cache`.
  install:
    - deepspeed-distributed
    - flux-distributed
    - jax-distributed
    - mlx-distributed
    - torch-distributed
    - torchtune-llama3.2-1b
    - torchtune-llama3.2-3b
    - torchtune-qwen2.5-1.5b
    - xgboost-distributed
  # -- Those of `install` to [replace by the chart's](install.md#runtimes-that-are-kept), even if edited or installed by something else.
  adopt: []
  # -- Labels for the pods of these runtimes, such as [Istio's](install.md#with-istio).
  podLabels: {}
  images:
    # -- For both `torch-distributed` runtimes.
    torch: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
    # -- For `jax-distributed`.
    jax: nvcr.io/nvidia/jax:25.10-py3
    # -- For `xgboost-distributed`.
    xgboost: ghcr.io/kubeflow/trainer/xgboost-runtime:v2.3.0
    # -- For `deepspeed-distributed`.
    deepspeed: ghcr.io/kubeflow/trainer/deepspeed-runtime:v2.3.0
    # -- For `mlx-distributed`.
    mlx: ghcr.io/kubeflow/trainer/mlx-runtime:v2.3.0
    # -- For `flux-distributed`.
    flux: ubuntu:jammy
    # -- For the torchtune runtimes.
    torchtune: ghcr.io/kubeflow/trainer/torchtune-trainer:v2.3.0
    # -- Downloads datasets.
    datasetInitializer: ghcr.io/kubeflow/trainer/dataset-initializer:v2.3.0
    # -- Downloads models.
    modelInitializer: ghcr.io/kubeflow/trainer/model-initializer:v2.3.0
    # -- For `torch-distributed-with-cache`.
    dataCache: ghcr.io/kubeflow/trainer/data-cache:v2.3.0

userRoles:
  # -- Add `trainyard-view` and `trainyard-edit` to the built-in `view`, `edit` and `admin` roles.
  aggregate: true
  # -- Who may list ClusterTrainingRuntimes, as the SDK does. A role in one namespace can't grant that.
  clusterRuntimeReaders:
    - {kind: Group, name: "system:authenticated"}

networkPolicy:
  # -- Close every port of both servers, except as below.
  enabled: false
  # -- Peers that may call the webhooks: your API servers. Anyone when empty.
  webhookFrom: []
  # -- Peers that may report progress. Anyone when empty.
  reportsFrom: []
  # -- Peers that may scrape metrics. Anyone when empty.
  metricsFrom: []
  # -- Egress rules. Both servers need the API server. Not restricted when empty.
  egress: []
  # -- With `egress`, further rules for the gateway alone: DNS and its [token issuer](managed-clusters.md).
  issuerEgress: []
  # -- With `egress`, further rules for the gateway alone: DNS and the receiver at `gateway.remoteWrite.url`.
  remoteWriteEgress: []

metrics:
  # -- Serve `/metrics` over TLS.
  secureServing: true
  # -- Serve it only to those with the ClusterRole `trainyard-metrics-reader`, or another grant of `/metrics`.
  auth: false
  # -- RBAC subjects that get that role, such as the ServiceAccount of a Prometheus without the operator.
  readers: []
  serviceMonitor:
    # -- Make a ServiceMonitor for each server. It needs the Prometheus Operator.
    enabled: false
    # -- Time between scrapes.
    interval: 30s
    # -- With `auth`, a Secret in this namespace with a reader's token, as `{name, key}`. When empty, the chart makes one.
    credentials: {}
    # -- Labels by which your Prometheus selects ServiceMonitors.
    labels: {}
  alerts:
    # -- Make a PrometheusRule with the [alerts](metrics.md#alerts).
    enabled: false
    # -- Labels by which your Prometheus selects rules.
    labels: {}
  dashboard:
    # -- Make a ConfigMap with the Grafana dashboard.
    enabled: false
    # -- Labels by which Grafana's sidecar finds it.
    labels: {grafana_dashboard: "1"}
