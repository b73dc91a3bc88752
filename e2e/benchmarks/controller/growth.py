"""What a larger job costs the controller. Admission renders a job as a reconcile does, and writes nothing."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.controller.shapes import Shape
from benchmarks.controller.stage import Stage, job
from harness import memory
from harness.kube import Object
from harness.servers import Controller

SIZES = (1, 10, 100)
TURNS = 5
TURN_SECONDS = 0.3
ROUTE = "/validate-trainer-kubeflow-org-v1alpha1-trainjob"


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    """For one admission."""
    peak_growth: int
    """Over a controller that has only admitted a small job. It includes the runtime's place in the cache."""


def costs(stage: Stage, shape: Callable[[int], Shape]) -> list[Cost]:
    """For each of `SIZES`. The controller is a new one, as memory that an earlier job freed would hide the growth."""
    with stage.controller() as controller, stage.plane.http() as http:
        pid, runtimes = controller.process.pid, [stage.plane.unique("runtime") for _ in SIZES]
        _cpu_per_admission(controller, http, _review(stage, job("small")))
        # This sets the peak to what is resident now.
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        before, reviews, peaks = memory.peak_bytes(pid), [], []
        for size, runtime in zip(SIZES, runtimes, strict=True):
            stage.kube.create(shape(size).runtime(runtime))
            reviews.append(_review(stage, shape(size).job("job", runtime)))
            _cpu_per_admission(controller, http, reviews[-1])
            peaks.append(memory.peak_bytes(pid) - before)
        turns = [[_cpu_per_admission(controller, http, review) for review in reviews] for _ in range(TURNS)]
    for runtime in runtimes:
        stage.kube.delete("TrainingRuntime", runtime)
    return [Cost(statistics.median(cpu), peak) for cpu, peak in zip(zip(*turns, strict=True), peaks, strict=True)]


def _review(stage: Stage, manifest: Object) -> bytes:
    """The job is as the API server would store it, which also shows that the CRD allows it."""
    stored = stage.kube.create(manifest, dry_run=True)
    request = {"uid": "review", "operation": "CREATE", "namespace": stage.kube.namespace, "object": stored}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return json.dumps(review, separators=(",", ":")).encode()


def _cpu_per_admission(controller: Controller, http: requests.Session, review: bytes) -> float:
    # Linux's clock for a process counts nanoseconds, and keeps those of threads that have ended.
    clock = (~controller.process.pid << 3) | 2
    count, before, end = 0, time.clock_gettime(clock), time.monotonic() + TURN_SECONDS
    while not count or time.monotonic() < end:
        reply = http.post(controller.url + ROUTE, review, headers={"Content-Type": "application/json"}, timeout=60)
        if not reply.ok or not reply.json()["response"]["allowed"]:
            raise RuntimeError(f"the webhook refused a job that is within the limits: {reply.text[:1000]}")
        count += 1
    return (time.clock_gettime(clock) - before) / count
