# Generated from shared/src/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trainjobhistories.trainyard.io
spec:
  group: trainyard.io
  names:
    kind: TrainJobHistory
    listKind: TrainJobHistoryList
    plural: trainjobhistories
    singular: trainjobhistory
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The curves of a TrainJob's progress and metrics. It has the job's name.
        properties:
          apiVersion:
            type: string
          data:
            properties:
              curves:
                default: []
                description: The progress, and the first 64 numeric metrics that the job reported.
                items:
                  properties:
                    name:
                      default: ""
                      description: The metric's name, or `progressPercentage`.
                      type: string
                    points:
                      default: ""
                      description: "Base64 of 14 bytes for each point: Unix milliseconds in 6, then an IEEE 754 double, both big-endian."
                      type: string
                    position:
                      default: 0
                      description: Its place among the numbers of the report that first had it.
                      format: uint16
                      maximum: 65535
                      minimum: 0
                      type: integer
                  type: object
                type: array
              restarts:
                default: []
                description: When the job's attempts after the first began. The latest 100, oldest first.
                items:
                  format: date-time
                  type: string
                type: array
              spanSeconds:
                default: 0
                description: Each curve keeps its extremes in every span of this length. It doubles whenever the record is full.
                format: int64
                type: integer
            type: object
          kind:
            type: string
          metadata:
            type: object
        type: object
    served: true
    storage: true
