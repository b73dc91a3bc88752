"""What simulated processes print when things go wrong, in the shapes of PyTorch's and the probe's messages."""

import json

from harness import pods
from ui_demo.story import Fault

DISTRIBUTED = "/opt/conda/lib/python3.12/site-packages/torch/distributed/distributed_c10d.py"
# The line of the script, its function, its text, and the error.
ERRORS = {
    Fault.EXCEPTION: (88, "load_batch", "labels = collate(rows)", "ValueError: shard 0417 has a row without labels"),
    Fault.GPU_MEMORY: (
        *(97, "train_step", "loss.backward()"),
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9.27 GiB. GPU 7 has 1.12 GiB of 79.1 GiB free.",
    ),
    Fault.GPU_FAULT: (
        *(97, "train_step", "loss.backward()"),
        "torch.AcceleratorError: CUDA error: uncorrectable ECC error encountered",
    ),
}
LOST_PEER = (102, "train_step", "dist.all_reduce(loss)", pods.LOST_PEER)


def _traceback(script: str, rank: int, line: int, function: str, code: str, error: str) -> list[str]:
    lines = [
        "Traceback (most recent call last):",
        f'  File "/workspace/{script}", line 141, in main',
        "    train(model, loader, arguments)",
        f'  File "/workspace/{script}", line {line}, in {function}',
        f"    {code}",
        error,
    ]
    return [f"[rank{rank}]: {text}" for text in lines]


def last_words(fault: Fault, script: str, rank: int) -> list[str]:
    """The kernel leaves a process that it kills none."""
    if fault is Fault.BAD_FLAG:
        usage = f"usage: {script} [-h] [--arch ARCH] [--lr LR] [--batch-size BATCH_SIZE]"
        return [usage, f"{script}: error: unrecognized arguments: --learning-rate=0.01"]
    return _traceback(script, rank, *ERRORS[fault]) if fault in ERRORS else []


def lost_peer(script: str, rank: int) -> list[str]:
    return _traceback(script, rank, *LOST_PEER)


def stuck(script: str, rank: int, ranks: int, host: str) -> str:
    """The last rank waits for its data, and the others for it."""
    file = f"/workspace/{script}"
    reading = [(file, 88, "load_batch"), ("/workspace/data/shards.py", 54, "read_shard")]
    reducing = [(file, 102, "train_step"), (DISTRIBUTED, 2810, "all_reduce")]
    stack = [(file, 141, "main"), *(reading if rank == ranks - 1 else reducing)]
    record = {"event": "stuck", "rank": rank, "ranks": ranks, "host": host, "stack": stack}
    return f"[trainyard-probe] {json.dumps(record, separators=(',', ':'))}"
