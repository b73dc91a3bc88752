# Needs Flux's image from a registry, so the tests only check that it is admitted.
# Starts a Flux instance across two pods, and runs two tasks on each.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: flux
spec:
  runtimeRef:
    name: flux-distributed
  trainer:
    numNodes: 2
    numProcPerNode: 2
    command: [sh, -c, 'echo "task $FLUX_TASK_RANK on $(hostname)"']
