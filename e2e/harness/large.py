"""Manifests that are large in one direction each."""

from harness import build
from harness.kube import Object


def arguments(size: int) -> list[str]:
    """`size` bytes in all. The CRD takes at most 1 MiB in one argument."""
    piece = 500_000
    return ["x" * min(piece, size - start) for start in range(0, size, piece)]


def affinity(mappings: int) -> Object:
    """Empty terms are the smallest mappings that a pod may have any number of."""
    required: Object = {"nodeSelectorTerms": [{}] * mappings}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}


def job_of_bytes(size: int, name: str = "job", runtime: str = "runtime") -> Object:
    return build.job(name, runtime=runtime, trainer={"args": arguments(size)})


def job_of_mappings(count: int) -> Object:
    return build.job(runtimePatches=[build.pod_patch(affinity=affinity(count))])


def runtime_of_bytes(size: int, name: str = "runtime") -> Object:
    return build.runtime(name, jobs=[build.replicated_job(containers=[build.container(command=arguments(size))])])


def runtime_of_mappings(count: int) -> Object:
    return build.runtime(jobs=[build.replicated_job(affinity=affinity(count))])


def runtime_of_trainers(count: int) -> Object:
    """A job's `trainer` goes into each of these steps, so its JobSet is `count` times as large."""
    return build.runtime(jobs=[build.replicated_job(f"node-{number}") for number in range(count)])
