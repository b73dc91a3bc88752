# Fits a line with PyTorch on two nodes. Each has one point, so neither could find the line alone.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: torch
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    command:
      - torchrun
      - --no-python
      - python
      - -c
      - |
        import torch
        import torch.distributed as dist

        dist.init_process_group("gloo")
        line = torch.nn.Linear(1, 1)
        model = torch.nn.parallel.DistributedDataParallel(line)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
        x = torch.tensor([[float(dist.get_rank())]])
        for _ in range(200):
            optimizer.zero_grad()
            (model(x) - (3 * x + 2)).square().mean().backward()
            optimizer.step()
        print(f"rank {dist.get_rank()}: y = {line.weight.item():.2f} x + {line.bias.item():.2f}")
        dist.destroy_process_group()
