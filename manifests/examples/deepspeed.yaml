# Needs a GPU on each of two nodes, so the tests only check that it is admitted.
# Trains a small model with DeepSpeed's ZeRO stage 1. DeepSpeed finds its peers through MPI.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: deepspeed
spec:
  runtimeRef:
    name: deepspeed-distributed
  trainer:
    numNodes: 2
    resourcesPerNode:
      limits: {nvidia.com/gpu: 1}
    command:
      - mpirun
      - python3
      - -c
      - |
        import deepspeed
        import torch

        deepspeed.init_distributed()
        model = torch.nn.Linear(16, 1)
        config = {"train_micro_batch_size_per_gpu": 32, "zero_optimization": {"stage": 1}}
        optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
        engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)
        for _ in range(200):
            x = torch.randn(32, 16, device=engine.device)
            loss = (engine(x) - x.sum(1, keepdim=True)).square().mean()
            engine.backward(loss)
            engine.step()
        print(f"rank {engine.global_rank}: loss {loss.item():.4f}")
