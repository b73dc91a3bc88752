# Generated from shared/src/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustertrainingruntimes.trainer.kubeflow.org
spec:
  group: trainer.kubeflow.org
  names:
    kind: ClusterTrainingRuntime
    listKind: ClusterTrainingRuntimeList
    plural: clustertrainingruntimes
    singular: clustertrainingruntime
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A blueprint for TrainJobs in any namespace.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: "A blueprint for TrainJobs: a JobSet template, and the framework that runs in it."
            minProperties: 1
            properties:
              mlPolicy:
                description: The framework, and the default number of nodes.
                properties:
                  flux:
                    description: "Flux: runs the command under a Flux instance that spans the pods."
                    properties:
                      numProcPerNode:
                        default: 1
                        description: Tasks per pod, when the job doesn't say.
                        format: int32
                        type: integer
                        x-kubernetes-validations:
                        - message: use 1 or more
                          rule: self >= 1
                    type: object
                  jax:
                    description: "JAX: sets the JAX_ variables for jax.distributed."
                    type: object
                  mpi:
                    description: "MPI: a launcher that reaches the workers over ssh."
                    properties:
                      mpiImplementation:
                        default: OpenMPI
                        description: Which MPI the image has.
                        enum:
                        - OpenMPI
                        - ""
                        type: string
                      numProcPerNode:
                        default: 1
                        description: Slots per host. With 1, a pod's GPUs are counted instead.
                        format: int32
                        type: integer
                      runLauncherAsNode:
                        default: false
                        description: Whether the launcher trains too, as one of the job's nodes.
                        type: boolean
                      sshAuthMountPath:
                        default: /root/.ssh
                        description: "Where the job's ssh key is mounted: the .ssh folder of the image's user."
                        maxLength: 4096
                        type: string
                    type: object
                  numNodes:
                    description: How many pods train when the job doesn't say. One by default.
                    format: int32
                    type: integer
                  torch:
                    description: "PyTorch: sets torchrun's PET_ variables."
                    properties:
                      envInjection:
                        description: Copies the PET_ variables to further containers.
                        properties:
                          targets:
                            description: The containers, by replicated job.
                            items:
                              properties:
                                containerNames:
                                  description: Containers or init containers of it.
                                  items:
                                    maxLength: 63
                                    type: string
                                  maxItems: 8
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: set
                                  x-kubernetes-validations:
                                  - message: remove node, which always gets the variables
                                    rule: "!self.exists(c, c == 'node')"
                                jobName:
                                  description: A replicated job.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - jobName
                              - containerNames
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - jobName
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                  xgboost:
                    description: "XGBoost: sets the DMLC_ variables for its tracker."
                    type: object
                type: object
                x-kubernetes-validations:
                - message: keep only one of torch, mpi, jax, xgboost and flux
                  rule: "[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(x, x).size() <= 1"
              podGroupPolicy:
                description: "Gang scheduling: a job's pods start together or not at all."
                properties:
                  coscheduling:
                    description: A PodGroup for the coscheduling plugin of scheduler-plugins.
                    properties:
                      scheduleTimeoutSeconds:
                        default: 60
                        description: How long placed pods wait for the rest of the group.
                        format: int32
                        type: integer
                    type: object
                  volcano:
                    description: A PodGroup for Volcano.
                    properties:
                      networkTopology:
                        description: Keeps the pods close together in the network.
                        properties:
                          highestTierAllowed:
                            default: 1
                            description: The highest network tier that the job may span.
                            format: int64
                            type: integer
                          mode:
                            default: hard
                            description: Whether the limit is a requirement or a preference.
                            enum:
                            - hard
                            - soft
                            type: string
                        type: object
                    type: object
                type: object
              template:
                description: The JobSet that each job starts from.
                minProperties: 1
                properties:
                  metadata:
                    description: Labels and annotations for the JobSet.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
                  spec:
                    description: The JobSet's spec. The label trainer.kubeflow.org/trainjob-ancestor-step on a Job template gives its role.
                    properties:
                      coordinator:
                        description: The pod whose address JobSet publishes to the others.
                        properties:
                          jobIndex:
                            description: Its Job within that.
                            format: int64
                            type: integer
                          podIndex:
                            description: Its pod within the Job.
                            format: int64
                            type: integer
                          replicatedJob:
                            description: The coordinator's replicated job.
                            type: string
                        required:
                        - replicatedJob
                        type: object
                      failurePolicy:
                        description: What a failed Job leads to. By default the JobSet fails.
                        properties:
                          maxRestarts:
                            description: How often JobSet starts again before it fails.
                            format: int32
                            type: integer
                          restartStrategy:
                            default: Recreate
                            description: How it starts again.
                            enum:
                            - Recreate
                            - BlockingRecreate
                            - InPlaceRestart
                            type: string
                          rules:
                            description: The first rule that matches a failed Job applies.
                            items:
                              properties:
                                action:
                                  description: What JobSet does on a match.
                                  enum:
                                  - FailJobSet
                                  - RestartJobSet
                                  - RestartJobSetAndIgnoreMaxRestarts
                                  - RestartJob
                                  - RestartJobAndIgnoreMaxRestarts
                                  type: string
                                name:
                                  description: Unique among the rules.
                                  type: string
                                onJobFailureMessagePatterns:
                                  description: Regular expressions for that condition's message. Any, if empty.
                                  items:
                                    type: string
                                  type: array
                                onJobFailureReasons:
                                  description: Reasons of the Job's Failed condition that match. Any, if empty.
                                  items:
                                    type: string
                                  type: array
                                targetReplicatedJobs:
                                  description: The replicated jobs that the rule is for. All, if empty.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - name
                              - action
                              type: object
                            type: array
                        type: object
                        x-kubernetes-validations:
                        - message: field is immutable; create a new object to change it
                          rule: self == oldSelf
                      managedBy:
                        description: A controller other than JobSet's own.
                        type: string
                      network:
                        description: How pods find each other.
                        properties:
                          enableDNSHostnames:
                            description: Gives each pod a DNS name. On by default.
                            type: boolean
                          publishNotReadyAddresses:
                            description: Lets the names resolve before pods are ready. On by default.
                            type: boolean
                          subdomain:
                            description: The headless Service in those names. The job's name by default.
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: field is immutable; create a new object to change it
                          rule: self == oldSelf
                      replicatedJobs:
                        description: The groups of Jobs.
                        items:
                          properties:
                            dependsOn:
                              description: Earlier replicated jobs that it waits for.
                              items:
                                properties:
                                  name:
                                    description: The replicated job to wait for.
                                    type: string
                                  status:
                                    description: The state that it must reach.
                                    enum:
                                    - Ready
                                    - Complete
                                    type: string
                                required:
                                - name
                                - status
                                type: object
                              maxItems: 5
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                              x-kubernetes-validations:
                              - message: field is immutable; create a new object to change it
                                rule: self == oldSelf
                            groupName:
                              default: default
                              description: The group that it is indexed in.
                              type: string
                            name:
                              description: Part of the names of its Jobs and pods.
                              type: string
                            replicas:
                              default: 1
                              description: How many such Jobs there are. One for a trainer or an initializer.
                              format: int32
                              type: integer
                            template:
                              description: The Job, as in batch/v1.
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    activeDeadlineSeconds:
                                      format: int64
                                      type: integer
                                    backoffLimit:
                                      format: int32
                                      type: integer
                                    backoffLimitPerIndex:
                                      format: int32
                                      type: integer
                                    completionMode:
                                      type: string
                                    completions:
                                      format: int32
                                      type: integer
                                    managedBy:
                                      type: string
                                    manualSelector:
                                      type: boolean
                                    maxFailedIndexes:
                                      format: int32
                                      type: integer
                                    parallelism:
                                      format: int32
                                      type: integer
                                    podFailurePolicy:
                                      properties:
                                        rules:
                                          items:
                                            properties:
                                              action:
                                                type: string
                                              onExitCodes:
                                                properties:
                                                  containerName:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      format: int32
                                                      type: integer
                                                    type: array
                                                    x-kubernetes-list-type: set
                                                required:
                                                - operator
                                                - values
                                                type: object
                                              onPodConditions:
                                                items:
                                                  properties:
                                                    status:
                                                      type: string
                                                    type:
                                                      type: string
                                                  required:
                                                  - type
                                                  type: object
                                                type: array
                                            required:
                                            - action
                                            type: object
                                          type: array
                                      required:
                                      - rules
                                      type: object
                                    podReplacementPolicy:
                                      type: string
                                    scheduling:
                                      properties:
                                        disruptionMode:
                                          properties:
                                            all:
                                              type: object
                                            single:
                                              type: object
                                          type: object
                                        resourceClaims:
                                          items:
                                            properties:
                                              name:
                                                type: string
                                              resourceClaimName:
                                                type: string
                                              resourceClaimTemplateName:
                                                type: string
                                            required:
                                            - name
                                            type: object
                                          type: array
                                        schedulingConstraints:
                                          properties:
                                            topology:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                required:
                                                - key
                                                type: object
                                              type: array
                                          type: object
                                        schedulingPolicy:
                                          properties:
                                            basic:
                                              type: object
                                            gang:
                                              properties:
                                                minCount:
                                                  format: int32
                                                  type: integer
                                              type: object
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    successPolicy:
                                      properties:
                                        rules:
                                          items:
                                            properties:
                                              succeededCount:
                                                format: int32
                                                type: integer
                                              succeededIndexes:
                                                type: string
                                            type: object
                                          type: array
                                      required:
                                      - rules
                                      type: object
                                    suspend:
                                      type: boolean
                                    template:
                                      properties:
                                        metadata:
                                          properties:
                                            annotations:
                                              additionalProperties:
                                                type: string
                                              type: object
                                            finalizers:
                                              items:
                                                type: string
                                              type: array
                                            labels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                          type: object
                                        spec:
                                          properties:
                                            activeDeadlineSeconds:
                                              format: int64
                                              type: integer
                                            affinity:
                                              properties:
                                                nodeAffinity:
                                                  properties:
                                                    preferredDuringSchedulingIgnoredDuringExecution:
                                                      items:
                                                        properties:
                                                          preference:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchFields:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          weight:
                                                            format: int32
                                                            type: integer
                                                        required:
                                                        - preference
                                                        - weight
                                                        type: object
                                                      type: array
                                                    requiredDuringSchedulingIgnoredDuringExecution:
                                                      properties:
                                                        nodeSelectorTerms:
                                                          items:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchFields:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          type: array
                                                      required:
                                                      - nodeSelectorTerms
                                                      type: object
                                                      x-kubernetes-map-type: atomic
                                                  type: object
                                                podAffinity:
                                                  properties:
                                                    preferredDuringSchedulingIgnoredDuringExecution:
                                                      items:
                                                        properties:
                                                          podAffinityTerm:
                                                            properties:
                                                              labelSelector:
                                                                properties:
                                                                  matchExpressions:
                                                                    items:
                                                                      properties:
                                                                        key:
                                                                          type: string
                                                                        operator:
                                                                          type: string
                                                                        values:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                      required:
                                                                      - key
                                                                      - operator
                                                                      type: object
                                                                    type: array
                                                                  matchLabels:
                                                                    additionalProperties:
                                                                      type: string
                                                                    type: object
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              matchLabelKeys:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              mismatchLabelKeys:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              namespaceSelector:
                                                                properties:
                                                                  matchExpressions:
                                                                    items:
                                                                      properties:
                                                                        key:
                                                                          type: string
                                                                        operator:
                                                                          type: string
                                                                        values:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                      required:
                                                                      - key
                                                                      - operator
                                                                      type: object
                                                                    type: array
                                                                  matchLabels:
                                                                    additionalProperties:
                                                                      type: string
                                                                    type: object
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              namespaces:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              topologyKey:
                                                                type: string
                                                            required:
                                                            - topologyKey
                                                            type: object
                                                          weight:
                                                            format: int32
                                                            type: integer
                                                        required:
                                                        - podAffinityTerm
                                                        - weight
                                                        type: object
                                                      type: array
                                                    requiredDuringSchedulingIgnoredDuringExecution:
                                                      items:
                                                        properties:
                                                          labelSelector:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchLabels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          matchLabelKeys:
                                                            items:
                                                              type: string
                                                            type: array
                                                          mismatchLabelKeys:
                                                            items:
                                                              type: string
                                                            type: array
                                                          namespaceSelector:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchLabels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          namespaces:
                                                            items:
                                                              type: string
                                                            type: array
                                                          topologyKey:
                                                            type: string
                                                        required:
                                                        - topologyKey
                                                        type: object
                                                      type: array
                                                  type: object
                                                podAntiAffinity:
                                                  properties:
                                                    preferredDuringSchedulingIgnoredDuringExecution:
                                                      items:
                                                        properties:
                                                          podAffinityTerm:
                                                            properties:
                                                              labelSelector:
                                                                properties:
                                                                  matchExpressions:
                                                                    items:
                                                                      properties:
                                                                        key:
                                                                          type: string
                                                                        operator:
                                                                          type: string
                                                                        values:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                      required:
                                                                      - key
                                                                      - operator
                                                                      type: object
                                                                    type: array
                                                                  matchLabels:
                                                                    additionalProperties:
                                                                      type: string
                                                                    type: object
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              matchLabelKeys:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              mismatchLabelKeys:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              namespaceSelector:
                                                                properties:
                                                                  matchExpressions:
                                                                    items:
                                                                      properties:
                                                                        key:
                                                                          type: string
                                                                        operator:
                                                                          type: string
                                                                        values:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                      required:
                                                                      - key
                                                                      - operator
                                                                      type: object
                                                                    type: array
                                                                  matchLabels:
                                                                    additionalProperties:
                                                                      type: string
                                                                    type: object
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              namespaces:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              topologyKey:
                                                                type: string
                                                            required:
                                                            - topologyKey
                                                            type: object
                                                          weight:
                                                            format: int32
                                                            type: integer
                                                        required:
                                                        - podAffinityTerm
                                                        - weight
                                                        type: object
                                                      type: array
                                                    requiredDuringSchedulingIgnoredDuringExecution:
                                                      items:
                                                        properties:
                                                          labelSelector:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchLabels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          matchLabelKeys:
                                                            items:
                                                              type: string
                                                            type: array
                                                          mismatchLabelKeys:
                                                            items:
                                                              type: string
                                                            type: array
                                                          namespaceSelector:
                                                            properties:
                                                              matchExpressions:
                                                                items:
                                                                  properties:
                                                                    key:
                                                                      type: string
                                                                    operator:
                                                                      type: string
                                                                    values:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                  required:
                                                                  - key
                                                                  - operator
                                                                  type: object
                                                                type: array
                                                              matchLabels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                            type: object
                                                            x-kubernetes-map-type: atomic
                                                          namespaces:
                                                            items:
                                                              type: string
                                                            type: array
                                                          topologyKey:
                                                            type: string
                                                        required:
                                                        - topologyKey
                                                        type: object
                                                      type: array
                                                  type: object
                                              type: object
                                            automountServiceAccountToken:
                                              type: boolean
                                            containers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                  env:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                        valueFrom:
                                                          properties:
                                                            configMapKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fieldRef:
                                                              properties:
                                                                apiVersion:
                                                                  type: string
                                                                fieldPath:
                                                                  type: string
                                                              required:
                                                              - fieldPath
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fileKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                optional:
                                                                  default: false
                                                                  type: boolean
                                                                path:
                                                                  type: string
                                                                volumeName:
                                                                  type: string
                                                              required:
                                                              - key
                                                              - path
                                                              - volumeName
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            resourceFieldRef:
                                                              properties:
                                                                containerName:
                                                                  type: string
                                                                divisor:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                  x-kubernetes-int-or-string: true
                                                                resource:
                                                                  type: string
                                                              required:
                                                              - resource
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            secretKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                          type: object
                                                      required:
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                  resources:
                                                    properties:
                                                      claims:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            request:
                                                              type: string
                                                          required:
                                                          - name
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                      limits:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                      requests:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                    type: object
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                  securityContext:
                                                    properties:
                                                      allowPrivilegeEscalation:
                                                        type: boolean
                                                      appArmorProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      capabilities:
                                                        properties:
                                                          add:
                                                            items:
                                                              type: string
                                                            type: array
                                                          drop:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      privileged:
                                                        type: boolean
                                                      procMount:
                                                        type: string
                                                      readOnlyRootFilesystem:
                                                        type: boolean
                                                      runAsGroup:
                                                        format: int64
                                                        type: integer
                                                      runAsNonRoot:
                                                        type: boolean
                                                      runAsUser:
                                                        format: int64
                                                        type: integer
                                                      seLinuxOptions:
                                                        properties:
                                                          level:
                                                            type: string
                                                          role:
                                                            type: string
                                                          type:
                                                            type: string
                                                          user:
                                                            type: string
                                                        type: object
                                                      seccompProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      windowsOptions:
                                                        properties:
                                                          gmsaCredentialSpec:
                                                            type: string
                                                          gmsaCredentialSpecName:
                                                            type: string
                                                          hostProcess:
                                                            type: boolean
                                                          runAsUserName:
                                                            type: string
                                                        type: object
                                                    type: object
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                        mountPath:
                                                          type: string
                                                        mountPropagation:
                                                          type: string
                                                        name:
                                                          type: string
                                                        readOnly:
                                                          type: boolean
                                                        recursiveReadOnly:
                                                          type: string
                                                        subPath:
                                                          type: string
                                                        subPathExpr:
                                                          type: string
                                                      required:
                                                      - mountPath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            dnsConfig:
                                              properties:
                                                nameservers:
                                                  items:
                                                    type: string
                                                  type: array
                                                options:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    type: object
                                                  type: array
                                                searches:
                                                  items:
                                                    type: string
                                                  type: array
                                              type: object
                                            dnsPolicy:
                                              type: string
                                            enableServiceLinks:
                                              type: boolean
                                            ephemeralContainers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                  env:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                        valueFrom:
                                                          properties:
                                                            configMapKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fieldRef:
                                                              properties:
                                                                apiVersion:
                                                                  type: string
                                                                fieldPath:
                                                                  type: string
                                                              required:
                                                              - fieldPath
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fileKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                optional:
                                                                  default: false
                                                                  type: boolean
                                                                path:
                                                                  type: string
                                                                volumeName:
                                                                  type: string
                                                              required:
                                                              - key
                                                              - path
                                                              - volumeName
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            resourceFieldRef:
                                                              properties:
                                                                containerName:
                                                                  type: string
                                                                divisor:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                  x-kubernetes-int-or-string: true
                                                                resource:
                                                                  type: string
                                                              required:
                                                              - resource
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            secretKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                          type: object
                                                      required:
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                  resources:
                                                    properties:
                                                      claims:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            request:
                                                              type: string
                                                          required:
                                                          - name
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                      limits:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                      requests:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                    type: object
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                  securityContext:
                                                    properties:
                                                      allowPrivilegeEscalation:
                                                        type: boolean
                                                      appArmorProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      capabilities:
                                                        properties:
                                                          add:
                                                            items:
                                                              type: string
                                                            type: array
                                                          drop:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      privileged:
                                                        type: boolean
                                                      procMount:
                                                        type: string
                                                      readOnlyRootFilesystem:
                                                        type: boolean
                                                      runAsGroup:
                                                        format: int64
                                                        type: integer
                                                      runAsNonRoot:
                                                        type: boolean
                                                      runAsUser:
                                                        format: int64
                                                        type: integer
                                                      seLinuxOptions:
                                                        properties:
                                                          level:
                                                            type: string
                                                          role:
                                                            type: string
                                                          type:
                                                            type: string
                                                          user:
                                                            type: string
                                                        type: object
                                                      seccompProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      windowsOptions:
                                                        properties:
                                                          gmsaCredentialSpec:
                                                            type: string
                                                          gmsaCredentialSpecName:
                                                            type: string
                                                          hostProcess:
                                                            type: boolean
                                                          runAsUserName:
                                                            type: string
                                                        type: object
                                                    type: object
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  targetContainerName:
                                                    type: string
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                        mountPath:
                                                          type: string
                                                        mountPropagation:
                                                          type: string
                                                        name:
                                                          type: string
                                                        readOnly:
                                                          type: boolean
                                                        recursiveReadOnly:
                                                          type: string
                                                        subPath:
                                                          type: string
                                                        subPathExpr:
                                                          type: string
                                                      required:
                                                      - mountPath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            evictionResponders:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  priority:
                                                    format: int32
                                                    type: integer
                                                required:
                                                - name
                                                - priority
                                                type: object
                                              type: array
                                            hostAliases:
                                              items:
                                                properties:
                                                  hostnames:
                                                    items:
                                                      type: string
                                                    type: array
                                                  ip:
                                                    type: string
                                                required:
                                                - ip
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - ip
                                              x-kubernetes-list-type: map
                                            hostIPC:
                                              type: boolean
                                            hostNetwork:
                                              type: boolean
                                            hostPID:
                                              type: boolean
                                            hostUsers:
                                              type: boolean
                                            hostname:
                                              type: string
                                            hostnameOverride:
                                              type: string
                                            imagePullSecrets:
                                              items:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            initContainers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                  env:
                                                    items:
                                                      properties:
                                                        name:
                                                          type: string
                                                        value:
                                                          type: string
                                                        valueFrom:
                                                          properties:
                                                            configMapKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fieldRef:
                                                              properties:
                                                                apiVersion:
                                                                  type: string
                                                                fieldPath:
                                                                  type: string
                                                              required:
                                                              - fieldPath
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            fileKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                optional:
                                                                  default: false
                                                                  type: boolean
                                                                path:
                                                                  type: string
                                                                volumeName:
                                                                  type: string
                                                              required:
                                                              - key
                                                              - path
                                                              - volumeName
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            resourceFieldRef:
                                                              properties:
                                                                containerName:
                                                                  type: string
                                                                divisor:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                  x-kubernetes-int-or-string: true
                                                                resource:
                                                                  type: string
                                                              required:
                                                              - resource
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            secretKeyRef:
                                                              properties:
                                                                key:
                                                                  type: string
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              required:
                                                              - key
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                          type: object
                                                      required:
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
                                                                items:
                                                                  properties:
                                                                    name:
                                                                      type: string
                                                                    value:
                                                                      type: string
                                                                  required:
                                                                  - name
                                                                  - value
                                                                  type: object
                                                                type: array
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                  resources:
                                                    properties:
                                                      claims:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                            request:
                                                              type: string
                                                          required:
                                                          - name
                                                          type: object
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                      limits:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                      requests:
                                                        additionalProperties:
                                                          anyOf:
                                                          - type: integer
                                                          - type: string
                                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                          x-kubernetes-int-or-string: true
                                                        type: object
                                                    type: object
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                  securityContext:
                                                    properties:
                                                      allowPrivilegeEscalation:
                                                        type: boolean
                                                      appArmorProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      capabilities:
                                                        properties:
                                                          add:
                                                            items:
                                                              type: string
                                                            type: array
                                                          drop:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      privileged:
                                                        type: boolean
                                                      procMount:
                                                        type: string
                                                      readOnlyRootFilesystem:
                                                        type: boolean
                                                      runAsGroup:
                                                        format: int64
                                                        type: integer
                                                      runAsNonRoot:
                                                        type: boolean
                                                      runAsUser:
                                                        format: int64
                                                        type: integer
                                                      seLinuxOptions:
                                                        properties:
                                                          level:
                                                            type: string
                                                          role:
                                                            type: string
                                                          type:
                                                            type: string
                                                          user:
                                                            type: string
                                                        type: object
                                                      seccompProfile:
                                                        properties:
                                                          localhostProfile:
                                                            type: string
                                                          type:
                                                            type: string
                                                        required:
                                                        - type
                                                        type: object
                                                      windowsOptions:
                                                        properties:
                                                          gmsaCredentialSpec:
                                                            type: string
                                                          gmsaCredentialSpecName:
                                                            type: string
                                                          hostProcess:
                                                            type: boolean
                                                          runAsUserName:
                                                            type: string
                                                        type: object
                                                    type: object
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                          port:
                                                            format: int32
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                        mountPath:
                                                          type: string
                                                        mountPropagation:
                                                          type: string
                                                        name:
                                                          type: string
                                                        readOnly:
                                                          type: boolean
                                                        recursiveReadOnly:
                                                          type: string
                                                        subPath:
                                                          type: string
                                                        subPathExpr:
                                                          type: string
                                                      required:
                                                      - mountPath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            nodeName:
                                              type: string
                                            nodeSelector:
                                              additionalProperties:
                                                type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            os:
                                              properties:
                                                name:
                                                  type: string
                                              required:
                                              - name
                                              type: object
                                            overhead:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                            preemptionPolicy:
                                              type: string
                                            priority:
                                              format: int32
                                              type: integer
                                            priorityClassName:
                                              type: string
                                            readinessGates:
                                              items:
                                                properties:
                                                  conditionType:
                                                    type: string
                                                required:
                                                - conditionType
                                                type: object
                                              type: array
                                            resourceClaims:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  resourceClaimName:
                                                    type: string
                                                  resourceClaimTemplateName:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            resources:
                                              properties:
                                                claims:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      request:
                                                        type: string
                                                    required:
                                                    - name
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-map-keys:
                                                  - name
                                                  x-kubernetes-list-type: map
                                                limits:
                                                  additionalProperties:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                    x-kubernetes-int-or-string: true
                                                  type: object
                                                requests:
                                                  additionalProperties:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                    x-kubernetes-int-or-string: true
                                                  type: object
                                              type: object
                                            restartPolicy:
                                              type: string
                                            runtimeClassName:
                                              type: string
                                            schedulerName:
                                              type: string
                                            schedulingGates:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            schedulingGroup:
                                              properties:
                                                podGroupName:
                                                  type: string
                                              type: object
                                            securityContext:
                                              properties:
                                                appArmorProfile:
                                                  properties:
                                                    localhostProfile:
                                                      type: string
                                                    type:
                                                      type: string
                                                  required:
                                                  - type
                                                  type: object
                                                fsGroup:
                                                  format: int64
                                                  type: integer
                                                fsGroupChangePolicy:
                                                  type: string
                                                runAsGroup:
                                                  format: int64
                                                  type: integer
                                                runAsNonRoot:
                                                  type: boolean
                                                runAsUser:
                                                  format: int64
                                                  type: integer
                                                seLinuxChangePolicy:
                                                  type: string
                                                seLinuxOptions:
                                                  properties:
                                                    level:
                                                      type: string
                                                    role:
                                                      type: string
                                                    type:
                                                      type: string
                                                    user:
                                                      type: string
                                                  type: object
                                                seccompProfile:
                                                  properties:
                                                    localhostProfile:
                                                      type: string
                                                    type:
                                                      type: string
                                                  required:
                                                  - type
                                                  type: object
                                                supplementalGroups:
                                                  items:
                                                    format: int64
                                                    type: integer
                                                  type: array
                                                supplementalGroupsPolicy:
                                                  type: string
                                                sysctls:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    required:
                                                    - name
                                                    - value
                                                    type: object
                                                  type: array
                                                windowsOptions:
                                                  properties:
                                                    gmsaCredentialSpec:
                                                      type: string
                                                    gmsaCredentialSpecName:
                                                      type: string
                                                    hostProcess:
                                                      type: boolean
                                                    runAsUserName:
                                                      type: string
                                                  type: object
                                              type: object
                                            serviceAccount:
                                              type: string
                                            serviceAccountName:
                                              type: string
                                            setHostnameAsFQDN:
                                              type: boolean
                                            shareProcessNamespace:
                                              type: boolean
                                            subdomain:
                                              type: string
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
                                            tolerations:
                                              items:
                                                properties:
                                                  effect:
                                                    type: string
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  tolerationSeconds:
                                                    format: int64
                                                    type: integer
                                                  value:
                                                    type: string
                                                type: object
                                              type: array
                                            topologySpreadConstraints:
                                              items:
                                                properties:
                                                  labelSelector:
                                                    properties:
                                                      matchExpressions:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                type: string
                                                              type: array
                                                          required:
                                                          - key
                                                          - operator
                                                          type: object
                                                        type: array
                                                      matchLabels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  matchLabelKeys:
                                                    items:
                                                      type: string
                                                    type: array
                                                  maxSkew:
                                                    format: int32
                                                    type: integer
                                                  minDomains:
                                                    format: int32
                                                    type: integer
                                                  nodeAffinityPolicy:
                                                    type: string
                                                  nodeTaintsPolicy:
                                                    type: string
                                                  topologyKey:
                                                    type: string
                                                  whenUnsatisfiable:
                                                    type: string
                                                required:
                                                - maxSkew
                                                - topologyKey
                                                - whenUnsatisfiable
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - topologyKey
                                              - whenUnsatisfiable
                                              x-kubernetes-list-type: map
                                            volumes:
                                              items:
                                                properties:
                                                  awsElasticBlockStore:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      partition:
                                                        format: int32
                                                        type: integer
                                                      readOnly:
                                                        type: boolean
                                                      volumeID:
                                                        type: string
                                                    required:
                                                    - volumeID
                                                    type: object
                                                  azureDisk:
                                                    properties:
                                                      cachingMode:
                                                        type: string
                                                      diskName:
                                                        type: string
                                                      diskURI:
                                                        type: string
                                                      fsType:
                                                        default: ext4
                                                        type: string
                                                      kind:
                                                        type: string
                                                      readOnly:
                                                        default: false
                                                        type: boolean
                                                    required:
                                                    - diskName
                                                    - diskURI
                                                    type: object
                                                  azureFile:
                                                    properties:
                                                      readOnly:
                                                        type: boolean
                                                      secretName:
                                                        type: string
                                                      shareName:
                                                        type: string
                                                    required:
                                                    - secretName
                                                    - shareName
                                                    type: object
                                                  cephfs:
                                                    properties:
                                                      monitors:
                                                        items:
                                                          type: string
                                                        type: array
                                                      path:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      secretFile:
                                                        type: string
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      user:
                                                        type: string
                                                    required:
                                                    - monitors
                                                    type: object
                                                  cinder:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      volumeID:
                                                        type: string
                                                    required:
                                                    - volumeID
                                                    type: object
                                                  configMap:
                                                    properties:
                                                      defaultMode:
                                                        format: int32
                                                        type: integer
                                                      defaultUser:
                                                        format: int64
                                                        type: integer
                                                      items:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - key
                                                          - path
                                                          type: object
                                                        type: array
                                                      name:
                                                        default: ""
                                                        type: string
                                                      optional:
                                                        type: boolean
                                                    type: object
                                                    x-kubernetes-map-type: atomic
                                                  csi:
                                                    properties:
                                                      driver:
                                                        type: string
                                                      fsType:
                                                        type: string
                                                      nodePublishSecretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      readOnly:
                                                        type: boolean
                                                      volumeAttributes:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                    required:
                                                    - driver
                                                    type: object
                                                  downwardAPI:
                                                    properties:
                                                      defaultMode:
                                                        format: int32
                                                        type: integer
                                                      defaultUser:
                                                        format: int64
                                                        type: integer
                                                      items:
                                                        items:
                                                          properties:
                                                            fieldRef:
                                                              properties:
                                                                apiVersion:
                                                                  type: string
                                                                fieldPath:
                                                                  type: string
                                                              required:
                                                              - fieldPath
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            resourceFieldRef:
                                                              properties:
                                                                containerName:
                                                                  type: string
                                                                divisor:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                  x-kubernetes-int-or-string: true
                                                                resource:
                                                                  type: string
                                                              required:
                                                              - resource
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - path
                                                          type: object
                                                        type: array
                                                    type: object
                                                  emptyDir:
                                                    properties:
                                                      medium:
                                                        type: string
                                                      mode:
                                                        format: int32
                                                        type: integer
                                                      sizeLimit:
                                                        anyOf:
                                                        - type: integer
                                                        - type: string
                                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                        x-kubernetes-int-or-string: true
                                                    type: object
                                                  ephemeral:
                                                    properties:
                                                      volumeClaimTemplate:
                                                        properties:
                                                          metadata:
                                                            properties:
                                                              annotations:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                              finalizers:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              labels:
                                                                additionalProperties:
                                                                  type: string
                                                                type: object
                                                              name:
                                                                type: string
                                                              namespace:
                                                                type: string
                                                            type: object
                                                          spec:
                                                            properties:
                                                              accessModes:
                                                                items:
                                                                  type: string
                                                                type: array
                                                              dataSource:
                                                                properties:
                                                                  apiGroup:
                                                                    type: string
                                                                  kind:
                                                                    type: string
                                                                  name:
                                                                    type: string
                                                                required:
                                                                - kind
                                                                - name
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              dataSourceRef:
                                                                properties:
                                                                  apiGroup:
                                                                    type: string
                                                                  kind:
                                                                    type: string
                                                                  name:
                                                                    type: string
                                                                  namespace:
                                                                    type: string
                                                                required:
                                                                - kind
                                                                - name
                                                                type: object
                                                              resources:
                                                                properties:
                                                                  limits:
                                                                    additionalProperties:
                                                                      anyOf:
                                                                      - type: integer
                                                                      - type: string
                                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                      x-kubernetes-int-or-string: true
                                                                    type: object
                                                                  requests:
                                                                    additionalProperties:
                                                                      anyOf:
                                                                      - type: integer
                                                                      - type: string
                                                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                      x-kubernetes-int-or-string: true
                                                                    type: object
                                                                type: object
                                                              selector:
                                                                properties:
                                                                  matchExpressions:
                                                                    items:
                                                                      properties:
                                                                        key:
                                                                          type: string
                                                                        operator:
                                                                          type: string
                                                                        values:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                      required:
                                                                      - key
                                                                      - operator
                                                                      type: object
                                                                    type: array
                                                                  matchLabels:
                                                                    additionalProperties:
                                                                      type: string
                                                                    type: object
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                              storageClassName:
                                                                type: string
                                                              volumeAttributesClassName:
                                                                type: string
                                                              volumeMode:
                                                                type: string
                                                              volumeName:
                                                                type: string
                                                            type: object
                                                        required:
                                                        - spec
                                                        type: object
                                                    type: object
                                                  fc:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      lun:
                                                        format: int32
                                                        type: integer
                                                      readOnly:
                                                        type: boolean
                                                      targetWWNs:
                                                        items:
                                                          type: string
                                                        type: array
                                                      wwids:
                                                        items:
                                                          type: string
                                                        type: array
                                                    type: object
                                                  flexVolume:
                                                    properties:
                                                      driver:
                                                        type: string
                                                      fsType:
                                                        type: string
                                                      options:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                    required:
                                                    - driver
                                                    type: object
                                                  flocker:
                                                    properties:
                                                      datasetName:
                                                        type: string
                                                      datasetUUID:
                                                        type: string
                                                    type: object
                                                  gcePersistentDisk:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      partition:
                                                        format: int32
                                                        type: integer
                                                      pdName:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                    required:
                                                    - pdName
                                                    type: object
                                                  gitRepo:
                                                    properties:
                                                      directory:
                                                        type: string
                                                      repository:
                                                        type: string
                                                      revision:
                                                        type: string
                                                    required:
                                                    - repository
                                                    type: object
                                                  glusterfs:
                                                    properties:
                                                      endpoints:
                                                        type: string
                                                      path:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                    required:
                                                    - endpoints
                                                    - path
                                                    type: object
                                                  hostPath:
                                                    properties:
                                                      path:
                                                        type: string
                                                      type:
                                                        type: string
                                                    required:
                                                    - path
                                                    type: object
                                                  image:
                                                    properties:
                                                      pullPolicy:
                                                        type: string
                                                      reference:
                                                        type: string
                                                    type: object
                                                  iscsi:
                                                    properties:
                                                      chapAuthDiscovery:
                                                        type: boolean
                                                      chapAuthSession:
                                                        type: boolean
                                                      fsType:
                                                        type: string
                                                      initiatorName:
                                                        type: string
                                                      iqn:
                                                        type: string
                                                      iscsiInterface:
                                                        default: default
                                                        type: string
                                                      lun:
                                                        format: int32
                                                        type: integer
                                                      portals:
                                                        items:
                                                          type: string
                                                        type: array
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      targetPortal:
                                                        type: string
                                                    required:
                                                    - iqn
                                                    - lun
                                                    - targetPortal
                                                    type: object
                                                  name:
                                                    type: string
                                                  nfs:
                                                    properties:
                                                      path:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      server:
                                                        type: string
                                                    required:
                                                    - path
                                                    - server
                                                    type: object
                                                  persistentVolumeClaim:
                                                    properties:
                                                      claimName:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                    required:
                                                    - claimName
                                                    type: object
                                                  photonPersistentDisk:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      pdID:
                                                        type: string
                                                    required:
                                                    - pdID
                                                    type: object
                                                  portworxVolume:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      volumeID:
                                                        type: string
                                                    required:
                                                    - volumeID
                                                    type: object
                                                  projected:
                                                    properties:
                                                      defaultMode:
                                                        format: int32
                                                        type: integer
                                                      defaultUser:
                                                        format: int64
                                                        type: integer
                                                      sources:
                                                        items:
                                                          properties:
                                                            clusterTrustBundle:
                                                              properties:
                                                                labelSelector:
                                                                  properties:
                                                                    matchExpressions:
                                                                      items:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          operator:
                                                                            type: string
                                                                          values:
                                                                            items:
                                                                              type: string
                                                                            type: array
                                                                        required:
                                                                        - key
                                                                        - operator
                                                                        type: object
                                                                      type: array
                                                                    matchLabels:
                                                                      additionalProperties:
                                                                        type: string
                                                                      type: object
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                name:
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                                path:
                                                                  type: string
                                                                signerName:
                                                                  type: string
                                                                user:
                                                                  format: int64
                                                                  type: integer
                                                              required:
                                                              - path
                                                              type: object
                                                            configMap:
                                                              properties:
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      key:
                                                                        type: string
                                                                      mode:
                                                                        format: int32
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      user:
                                                                        format: int64
                                                                        type: integer
                                                                    required:
                                                                    - key
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            downwardAPI:
                                                              properties:
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      fieldRef:
                                                                        properties:
                                                                          apiVersion:
                                                                            type: string
                                                                          fieldPath:
                                                                            type: string
                                                                        required:
                                                                        - fieldPath
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      mode:
                                                                        format: int32
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      resourceFieldRef:
                                                                        properties:
                                                                          containerName:
                                                                            type: string
                                                                          divisor:
                                                                            anyOf:
                                                                            - type: integer
                                                                            - type: string
                                                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                                            x-kubernetes-int-or-string: true
                                                                          resource:
                                                                            type: string
                                                                        required:
                                                                        - resource
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      user:
                                                                        format: int64
                                                                        type: integer
                                                                    required:
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                              type: object
                                                            podCertificate:
                                                              properties:
                                                                certificateChainPath:
                                                                  type: string
                                                                credentialBundlePath:
                                                                  type: string
                                                                keyPath:
                                                                  type: string
                                                                keyType:
                                                                  type: string
                                                                maxExpirationSeconds:
                                                                  format: int32
                                                                  type: integer
                                                                signerName:
                                                                  type: string
                                                                user:
                                                                  format: int64
                                                                  type: integer
                                                                userAnnotations:
                                                                  additionalProperties:
                                                                    type: string
                                                                  type: object
                                                              required:
                                                              - keyType
                                                              - signerName
                                                              type: object
                                                            secret:
                                                              properties:
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      key:
                                                                        type: string
                                                                      mode:
                                                                        format: int32
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      user:
                                                                        format: int64
                                                                        type: integer
                                                                    required:
                                                                    - key
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            serviceAccountToken:
                                                              properties:
                                                                audience:
                                                                  type: string
                                                                expirationSeconds:
                                                                  format: int64
                                                                  type: integer
                                                                path:
                                                                  type: string
                                                                user:
                                                                  format: int64
                                                                  type: integer
                                                              required:
                                                              - path
                                                              type: object
                                                          type: object
                                                        type: array
                                                    type: object
                                                  quobyte:
                                                    properties:
                                                      group:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      registry:
                                                        type: string
                                                      tenant:
                                                        type: string
                                                      user:
                                                        type: string
                                                      volume:
                                                        type: string
                                                    required:
                                                    - registry
                                                    - volume
                                                    type: object
                                                  rbd:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      image:
                                                        type: string
                                                      keyring:
                                                        default: /etc/ceph/keyring
                                                        type: string
                                                      monitors:
                                                        items:
                                                          type: string
                                                        type: array
                                                      pool:
                                                        default: rbd
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      user:
                                                        default: admin
                                                        type: string
                                                    required:
                                                    - image
                                                    - monitors
                                                    type: object
                                                  scaleIO:
                                                    properties:
                                                      fsType:
                                                        default: xfs
                                                        type: string
                                                      gateway:
                                                        type: string
                                                      protectionDomain:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      sslEnabled:
                                                        type: boolean
                                                      storageMode:
                                                        default: ThinProvisioned
                                                        type: string
                                                      storagePool:
                                                        type: string
                                                      system:
                                                        type: string
                                                      volumeName:
                                                        type: string
                                                    required:
                                                    - gateway
                                                    - secretRef
                                                    - system
                                                    type: object
                                                  secret:
                                                    properties:
                                                      defaultMode:
                                                        format: int32
                                                        type: integer
                                                      defaultUser:
                                                        format: int64
                                                        type: integer
                                                      items:
                                                        items:
                                                          properties:
                                                            key:
                                                              type: string
                                                            mode:
                                                              format: int32
                                                              type: integer
                                                            path:
                                                              type: string
                                                            user:
                                                              format: int64
                                                              type: integer
                                                          required:
                                                          - key
                                                          - path
                                                          type: object
                                                        type: array
                                                      optional:
                                                        type: boolean
                                                      secretName:
                                                        type: string
                                                    type: object
                                                  storageos:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      readOnly:
                                                        type: boolean
                                                      secretRef:
                                                        properties:
                                                          name:
                                                            default: ""
                                                            type: string
                                                        type: object
                                                        x-kubernetes-map-type: atomic
                                                      volumeName:
                                                        type: string
                                                      volumeNamespace:
                                                        type: string
                                                    type: object
                                                  vsphereVolume:
                                                    properties:
                                                      fsType:
                                                        type: string
                                                      storagePolicyID:
                                                        type: string
                                                      storagePolicyName:
                                                        type: string
                                                      volumePath:
                                                        type: string
                                                    required:
                                                    - volumePath
                                                    type: object
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                          required:
                                          - containers
                                          type: object
                                      type: object
                                    ttlSecondsAfterFinished:
                                      format: int32
                                      type: integer
                                  required:
                                  - template
                                  type: object
                              type: object
                          required:
                          - name
                          - template
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      startupPolicy:
                        description: The order in which replicated jobs start. JobSet prefers dependsOn.
                        properties:
                          startupPolicyOrder:
                            description: With InOrder, each replicated job waits until the one before it is ready.
                            enum:
                            - AnyOrder
                            - InOrder
                            type: string
                        required:
                        - startupPolicyOrder
                        type: object
                        x-kubernetes-validations:
                        - message: field is immutable; create a new object to change it
                          rule: self == oldSelf
                      successPolicy:
                        description: Which Jobs must succeed. All of them, by default.
                        properties:
                          operator:
                            description: Whether all of the targeted Jobs must succeed, or one.
                            enum:
                            - All
                            - Any
                            type: string
                          targetReplicatedJobs:
                            description: The replicated jobs that count. All, if empty.
                            items:
                              type: string
                            type: array
                        required:
                        - operator
                        type: object
                        x-kubernetes-validations:
                        - message: field is immutable; create a new object to change it
                          rule: self == oldSelf
                      suspend:
                        description: "Ignored in a runtime: the TrainJob's suspend decides."
                        type: boolean
                      ttlSecondsAfterFinished:
                        description: Deletes the JobSet and its pods this long after it finishes. The TrainJob stays.
                        format: int32
                        minimum: 0
                        type: integer
                      volumeClaimPolicies:
                        description: Volume claims that JobSet creates, and mounts by name.
                        items:
                          properties:
                            retentionPolicy:
                              description: What becomes of them.
                              properties:
                                whenDeleted:
                                  default: Delete
                                  description: Whether the claims go with the JobSet.
                                  enum:
                                  - Delete
                                  - Retain
                                  type: string
                              type: object
                            templates:
                              description: The claims.
                              items:
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
                                  metadata:
                                    properties:
                                      annotations:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      finalizers:
                                        items:
                                          type: string
                                        type: array
                                      labels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                    type: object
                                  spec:
                                    properties:
                                      accessModes:
                                        items:
                                          type: string
                                        type: array
                                      dataSource:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      dataSourceRef:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                      resources:
                                        properties:
                                          limits:
                                            additionalProperties:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                            type: object
                                          requests:
                                            additionalProperties:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                            type: object
                                        type: object
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      storageClassName:
                                        type: string
                                      volumeAttributesClassName:
                                        type: string
                                      volumeMode:
                                        type: string
                                      volumeName:
                                        type: string
                                    type: object
                                  status:
                                    properties:
                                      accessModes:
                                        items:
                                          type: string
                                        type: array
                                      allocatedResourceStatuses:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      allocatedResources:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      capacity:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      conditions:
                                        items:
                                          properties:
                                            lastProbeTime:
                                              format: date-time
                                              type: string
                                            lastTransitionTime:
                                              format: date-time
                                              type: string
                                            message:
                                              type: string
                                            reason:
                                              type: string
                                            status:
                                              type: string
                                            type:
                                              type: string
                                          required:
                                          - status
                                          - type
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - type
                                        x-kubernetes-list-type: map
                                      currentVolumeAttributesClassName:
                                        type: string
                                      healthStatus:
                                        properties:
                                          healthConditions:
                                            items:
                                              properties:
                                                message:
                                                  type: string
                                                reason:
                                                  type: string
                                                status:
                                                  type: string
                                              required:
                                              - reason
                                              - status
                                              type: object
                                            type: array
                                          lastTransitionTime:
                                            format: date-time
                                            type: string
                                        type: object
                                      modifyVolumeStatus:
                                        properties:
                                          status:
                                            type: string
                                          targetVolumeAttributesClassName:
                                            type: string
                                        required:
                                        - status
                                        type: object
                                      phase:
                                        type: string
                                    type: object
                                type: object
                              maxItems: 50
                              type: array
                          type: object
                          x-kubernetes-validations:
                          - message: "remove metadata.namespace from the templates: claims are made in the job's namespace"
                            rule: self.templates.all(t, !has(t.metadata.namespace) || size(t.metadata.namespace) == 0)
                        maxItems: 50
                        type: array
                        x-kubernetes-validations:
                        - message: field is immutable; create a new object to change it
                          rule: self == oldSelf
                    type: object
                    x-kubernetes-validations:
                    - message: use either an InOrder startupPolicy or dependsOn, not both
                      rule: "!(has(self.startupPolicy) && self.startupPolicy.startupPolicyOrder == 'InOrder' && self.replicatedJobs.exists(x, has(x.dependsOn)))"
                type: object
            type: object
        type: object
    served: true
    storage: true
