"""A fresh control plane with one namespace and one runtime, and the means to fill it."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from harness import build, project, wait
from harness.audit import Recording
from harness.control_plane import ControlPlane
from harness.kube import Object, Objects
from harness.process import Process
from harness.servers import Controller

WORKERS = 5
"""The controller's default, which the baseline matches."""
PATIENCE = 3600
APPLY = "application/apply-patch+yaml"


@dataclass(frozen=True)
class Drain:
    """What it took until every waiting job had its JobSet."""

    seconds: float
    control_plane_cpu: float


class Stage:
    def __init__(self, plane: ControlPlane, namespace: str = "team") -> None:
        self.plane = plane
        self.kube = plane.new_namespace(namespace)
        resources = {"requests": {"cpu": "4", "memory": "16Gi"}, "limits": {"nvidia.com/gpu": "1"}}
        node = build.replicated_job(containers=[build.container(resources=resources)])
        self.kube.create(build.runtime(jobs=[node], policy={"torch": {}}))

    def controller(self) -> Controller:
        """Only the API server limits it."""
        return Controller(self.plane, {"clientConnection": {"qps": 100_000, "burst": 100_000}})

    def replay(self, lines: Iterable[Objects], user: str | None = None, rate: int | None = None) -> Process:
        """Starts the bare client. Its requests are audited if it is given a user."""
        file = self.plane.folder / self.plane.unique("requests")
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        kubeconfig = self.plane.kubeconfig(user) if user else self.kube.kubeconfig
        flags = [f"--kubeconfig={kubeconfig}", f"--concurrency={WORKERS}", *([f"--rate={rate}"] if rate else [])]
        return self.plane.spawn("replay", [project.binary("replay"), *flags, str(file)])

    def send(self, lines: Iterable[Objects], user: str | None = None, rate: int | None = None) -> None:
        process = self.replay(lines, user, rate)
        if process.wait(PATIENCE):
            raise RuntimeError(process.log())

    def create(self, body: Object) -> Object:
        return _request("POST", self.kube.path(body["kind"]), "application/json", body)

    def report(self, name: str, percent: int) -> Object:
        """The write that a gateway makes for a report with five metrics."""
        metrics = [{"name": key, "value": f"0.{percent}"} for key in ("loss", "accuracy", "lr", "epoch", "grad_norm")]
        times = {"lastUpdatedTime": build.timestamp(), "observedTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
        report = {"progressPercentage": percent, "estimatedRemainingSeconds": 600, "metrics": metrics, **times}
        body = {"apiVersion": build.API_VERSION, "kind": "TrainJob", "status": {"trainerStatus": report}}
        path = self.kube.path("TrainJob", f"{name}/status") + "?fieldManager=trainer-status&force=true"
        return _request("PATCH", path, APPLY, body)

    def add_jobs(self, count: int) -> None:
        self.send([self.create(job(job_name(number)))] for number in range(count))

    def drain(self, count: int, user: str, worker: Process, recording: Recording, cpu_before: float) -> Drain:
        """Times `user` from its first request to the answer for its last JobSet, by the API server's clock."""
        while len(created := [r for r in recording.requests(user, resource="jobsets") if r.code == 201]) < count:
            if not worker.running and worker.wait():
                raise RuntimeError(worker.log())
            time.sleep(0.5)
        start = min(request.received for request in recording.requests(user))
        seconds = (max(request.answered for request in created) - start).total_seconds()
        return Drain(seconds, self.control_plane_cpu() - cpu_before)

    def control_plane_cpu(self) -> float:
        return self.plane.api_server.cpu_seconds() + self.plane.etcd.cpu_seconds()


@contextmanager
def fresh() -> Iterator[Stage]:
    with ControlPlane() as plane:
        yield Stage(plane)


def job_name(number: int) -> str:
    return f"job-{number:06}"


def job(name: str) -> Object:
    environment = [{"name": "EPOCHS", "value": "3"}, {"name": "OUTPUT", "value": f"s3://models/{name}"}]
    return build.job(name, trainer={"numNodes": 2, "command": ["torchrun", "train.py"], "env": environment})


def settle(controller: Controller, reconciles: int = 0) -> None:
    """Waits for that many reconciles, and then until the controller has nothing left to do."""

    def progress() -> tuple[float, float]:
        metrics = controller.metrics()
        busy = metrics.total("workqueue_depth") + metrics.total("controller_runtime_active_workers")
        return busy, metrics.total("controller_runtime_reconcile_total")

    def quiet() -> bool:
        before = progress()
        time.sleep(2)
        return before[0] == 0 and before[1] >= reconciles and progress() == before

    wait.until(quiet, "the controller to settle", PATIENCE)


def _request(method: str, path: str, content_type: str, body: Object) -> Object:
    return {"method": method, "path": path, "content_type": content_type, "body": body}
