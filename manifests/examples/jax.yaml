# Sums an array that is split between two JAX processes, on their CPUs.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: jax
spec:
  runtimeRef:
    name: jax-distributed
  trainer:
    numNodes: 2
    env:
      - {name: JAX_PLATFORMS, value: cpu}
    command:
      - python
      - -c
      - |
        import os

        import jax
        import numpy as np
        from jax.sharding import Mesh, NamedSharding, PartitionSpec

        rank = int(os.environ["JAX_PROCESS_ID"])
        jax.distributed.initialize(os.environ["JAX_COORDINATOR_ADDRESS"], int(os.environ["JAX_NUM_PROCESSES"]), rank)
        rows = NamedSharding(Mesh(jax.devices(), "rows"), PartitionSpec("rows"))
        whole = jax.make_array_from_process_local_data(rows, np.full(4, 10**rank))
        print(f"process {rank}: the sum of {whole.size} numbers is {jax.jit(jax.numpy.sum)(whole)}")
