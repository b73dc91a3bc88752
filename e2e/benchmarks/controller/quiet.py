"""A tenant that asks for little. What it waits for is timed in the audit log, beside a bare client's requests."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from benchmarks.controller.baseline import Writes
from benchmarks.controller.stage import Stage, job, job_name
from harness import build, jobs, wait
from harness.audit import Recording, Request
from harness.kube import Kube, Object

STEPS = ("admission", "new job", "suspend", "Complete")
BARE_NAMESPACE = "bare"
"""The webhooks must leave it out."""
ROUND_SECONDS = 0.5
"""A round takes about 15 of the controller's requests, so this tenant alone stays within the chart's budget."""
PATIENCE = 600
SUSPEND = {"spec": {"suspend": True}}


@dataclass(frozen=True)
class Waits:
    """Seconds, for one step."""

    ours: list[float]
    bare: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.ours)

    def slowdown(self, idle: "Waits") -> float:
        """The API server's own."""
        return statistics.median(self.bare) / statistics.median(idle.bare)

    def ratio(self, idle: "Waits") -> float:
        return self.median / idle.median / self.slowdown(idle)


class QuietTenant:
    def __init__(self, stage: Stage) -> None:
        self._plane = stage.plane
        self._kube = Kube(stage.plane.kubeconfig("quiet"), stage.kube.namespace)
        self._bare = Kube(stage.plane.kubeconfig("bare"), stage.plane.new_namespace(BARE_NAMESPACE).namespace)
        self._kube.create(job(job_name(0)))
        jobs.wait_status(self._kube, job_name(0), phase="Pending")
        self._writes = Writes(stage)

    def measure(self, goes_on: Callable[[int], bool]) -> dict[str, Waits]:
        """One round, and more while `goes_on` says so for the number that are done."""
        rounds: list[list[tuple[float, float]]] = []
        while not rounds or goes_on(len(rounds)):
            end, name = time.monotonic() + ROUND_SECONDS, self._plane.unique("quiet")
            rounds.append(list(zip(self._round(name), self._bare_round(name), strict=True)))
            time.sleep(max(end - time.monotonic(), 0))
        steps = zip(STEPS, zip(*rounds, strict=True), strict=True)
        return {step: Waits([ours for ours, _ in pairs], [bare for _, bare in pairs]) for step, pairs in steps}

    def _round(self, name: str) -> list[float]:
        kube, other = self._kube, f"{name}-other"
        admission = self._time([partial(kube.create, job(name), dry_run=True)], "quiet")
        new = self._reaction(name, partial(kube.create, job(name)), "jobsets", "Pending")
        suspend = self._reaction(name, partial(kube.patch, "TrainJob", name, SUSPEND), "jobsets", "Suspended")
        kube.create(job(other))
        jobs.wait_status(kube, other, PATIENCE, phase="Pending")
        finish = partial(kube.patch, "JobSet", f"{other}/status", _ended("JobSet"))
        return [admission, new, suspend, self._reaction(other, finish, "trainjobs/status", "Complete")]

    def _bare_round(self, name: str) -> list[float]:
        """The tenant's requests and the controller's, for a job that the controller leaves alone."""
        kube, manifest = self._bare, job(name)
        manifest["spec"]["managedBy"] = "kueue.x-k8s.io/multikueue"
        steps = [
            [partial(kube.create, manifest, dry_run=True)],
            [partial(kube.create, each) for each in [manifest, *self._writes.objects(name, f"uid-of-{name}")]],
            [partial(kube.patch, kind, name, SUSPEND) for kind in ("TrainJob", "JobSet")],
            [partial(kube.patch, kind, f"{name}/status", _ended(kind)) for kind in ("JobSet", "TrainJob")],
        ]
        return [self._time(calls, "bare") for calls in steps]

    def _time(self, calls: Sequence[Callable[[], object]], user: str) -> float:
        """The time that the API server took for them. Our own pauses between them would flatter the controller."""
        recording = self._plane.record()
        started = datetime.now(UTC)
        for call in calls:
            call()
        logged = _writes(recording, user, started, count=len(calls))
        return sum((request.answered - request.received).total_seconds() for request in logged)

    def _reaction(self, name: str, cause: Callable[[], object], resource: str, phase: str) -> float:
        """From the arrival of the tenant's request to the answer for the controller's write of `resource`."""
        recording = self._plane.record()
        started = datetime.now(UTC)
        cause()
        jobs.wait_status(self._kube, name, PATIENCE, phase=phase)
        (asked,) = _writes(recording, "quiet", started)
        effect = _writes(recording, "controller", asked.received, resource=resource, name=name)[-1]
        return (effect.answered - asked.received).total_seconds()


def _writes(
    recording: Recording, user: str, since: datetime, count: int = 1, resource: str | None = None, name: str = ""
) -> list[Request]:
    """Waits for that many to have succeeded, as a request is logged after its answer."""

    def logged() -> list[Request] | None:
        writes = [r for r in recording.requests(user, resource=resource) if r.is_write and r.code < 300]
        found = [r for r in writes if r.received >= since and name in ("", r.name)]
        return found if len(found) >= count else None

    return wait.until(logged, f"{user}'s writes in the audit log")


def _ended(kind: str) -> Object:
    condition = {"status": "True", "reason": "AllJobsCompleted", "message": "", "lastTransitionTime": build.timestamp()}
    if kind == "JobSet":
        return {"status": {"terminalState": "Completed", "conditions": [{"type": "Completed", **condition}]}}
    return {"status": {"phase": "Complete", "conditions": [{"type": "Complete", **condition}]}}
