# Needs a GPU on each of two nodes, so the tests only check that it is admitted.
# An all-reduce with MLX, over MPI.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: mlx
spec:
  runtimeRef:
    name: mlx-distributed
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits: {nvidia.com/gpu: 1}
    command:
      - mpirun
      - python3
      - -c
      - |
        import mlx.core as mx

        world = mx.distributed.init(backend="mpi")
        print(f"rank {world.rank()}: sum {mx.distributed.all_sum(mx.array([10 ** world.rank()])).item()}")
