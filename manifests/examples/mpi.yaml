# An OpenMPI all-reduce over three pods: the launcher and two workers, which it reaches by ssh.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: mpi
spec:
  runtimeRef:
    name: deepspeed-distributed
  trainer:
    numNodes: 3
    command:
      - mpirun
      - python3
      - -c
      - |
        import os
        import socket

        from mpi4py import MPI

        world = MPI.COMM_WORLD
        total = world.allreduce(10**world.rank)
        hosts = world.allgather(socket.gethostname())
        if world.rank == 0:
            print(f"sum {total} from {len(set(hosts))} pods, as user {os.getuid()}")
