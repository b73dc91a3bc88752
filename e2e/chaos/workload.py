"""The jobs' lives: each is a seeded list of steps, and each step is repeated until it has taken effect."""

import contextlib
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import requests

from chaos.history import History
from harness import build, pods, tokens, wait
from harness.control_plane import ControlPlane
from harness.kube import ApiError, Kube, Object
from harness.servers import Server

PATIENCE = 300
"""Seconds. Kubernetes' own controllers back off for up to a minute after the API server was away."""
JOBS_PER_RUNTIME = 5
MOST_AT_ONCE = 24

BEGINNINGS = [["create"], ["create"], ["create_suspended", "await_suspended", "resume"], ["create_suspended", "resume"]]
MIDDLES = [
    ["train"],
    ["train", "suspend", "await_suspended", "resume"],
    ["suspend", "resume"],
    ["train", "lose_jobset"],
    ["delete", "create"],
]
ENDINGS = [
    ["train"],
    ["suspend", "await_suspended"],
    ["train", "succeed"],
    ["train", "fail"],
    ["train", "succeed", "lose_jobset", "suspend", "resume"],
    ["train", "fail", "lose_jobset"],
    ["train", "succeed", "delete"],
    ["train", "delete"],
    ["delete"],
]


@dataclass
class Life:
    name: str
    runtime: str
    steps: list[str]
    uid: str = ""
    phase: str | None = None
    """What the job must show when all has settled. `None` while there is no job."""
    progress: int = 0
    spare_jobsets: int = 0
    """How many JobSets the run took away while the job was live."""


class Workload:
    def __init__(
        self, plane: ControlPlane, history: History, gateways: list[Server], rng: random.Random, jobs: int
    ) -> None:
        self.kube = plane.new_namespace()
        self.lives = [
            Life(f"job-{number}", f"runtime-{number // JOBS_PER_RUNTIME}", _script(rng)) for number in range(jobs)
        ]
        self.steps = sum(len(life.steps) for life in self.lives)
        self.taken = 0
        self._actor = _Actor(plane, self.kube, history, gateways)
        self._allowed, self._turns = 0, threading.Condition()
        self._pool = ThreadPoolExecutor(min(MOST_AT_ONCE, jobs // 2))

    def __enter__(self) -> Self:
        for number, name in enumerate(dict.fromkeys(life.runtime for life in self.lives)):
            self.kube.create(_runtime(name, number))
        self._outcomes = [self._pool.submit(self._live, life) for life in self.lives]
        return self

    def __exit__(self, *_: object) -> None:
        self._actor.abandoned.set()
        self.allow(self.steps)
        self._pool.shutdown(cancel_futures=True)

    def allow(self, steps: int) -> None:
        with self._turns:
            self._allowed += steps
            self._turns.notify_all()

    def reaches(self, steps: int) -> bool:
        """Waits until that many steps have begun, or until a job is stuck."""
        wait.until(lambda: self.taken >= steps or self._actor.abandoned.is_set(), f"step {steps}", 2 * PATIENCE)
        return not self._actor.abandoned.is_set()

    def finish(self) -> list[str]:
        return [problem for outcome in self._outcomes if (problem := outcome.result())]

    def delete_everything(self) -> None:
        """Runtimes go first, so that each has to wait for its last job."""
        for kind in ("TrainingRuntime", "ClusterTrainingRuntime", "TrainJob"):
            self.kube.delete_all(kind)

    def _live(self, life: Life) -> str | None:
        for step in life.steps:
            with self._turns:
                self._turns.wait_for(lambda: self.taken < self._allowed)
                self.taken += 1
            if problem := self._actor.take(step, life):
                return f"{life.name}, with the steps {life.steps}: {problem}"
        return None


class _Actor:
    """Each step returns whether it is done, and is safe to repeat."""

    def __init__(self, plane: ControlPlane, kube: Kube, history: History, gateways: list[Server]) -> None:
        self._kube, self._history, self._gateways, self._http = kube, history, gateways, plane.http()
        self.abandoned = threading.Event()

    def take(self, step: str, life: Life) -> str | None:
        attempt: Callable[[Life], bool] = getattr(self, step)
        deadline, last_error = time.monotonic() + PATIENCE, None
        while not self.abandoned.is_set():
            try:
                if attempt(life):
                    return None
            except (ApiError, requests.RequestException) as error:
                last_error = error
            if time.monotonic() > deadline:
                self.abandoned.set()
                return f"stuck in {step}, with the status {self._status(life)}; the last error was {last_error}"
            time.sleep(0.4)
        return None

    def create(self, life: Life, suspend: bool = False) -> bool:
        body = build.job(life.name, runtime=life.runtime, runtime_kind=runtime_kind(life.runtime), suspend=suspend)
        life.uid, life.progress = self._kube.apply(body)["metadata"]["uid"], 0
        life.phase = "Suspended" if suspend else "Pending"
        return True

    def create_suspended(self, life: Life) -> bool:
        return self.create(life, suspend=True)

    def suspend(self, life: Life, suspend: bool = True) -> bool:
        self._kube.patch("TrainJob", life.name, {"spec": {"suspend": suspend}})
        if life.phase not in ("Complete", "Failed"):
            life.phase = "Suspended" if suspend else "Pending"
        return True

    def resume(self, life: Life) -> bool:
        return self.suspend(life, suspend=False)

    def await_suspended(self, life: Life) -> bool:
        return self._status(life).get("phase") == "Suspended"

    def train(self, life: Life) -> bool:
        live = pods.live(self._kube, life.name)
        waiting = [pod for pod in live if pod["status"]["phase"] == "Pending"]
        for pod in waiting:
            pods.set_state(self._kube, pod, "Running", {"running": {"startedAt": build.timestamp()}})
        if waiting or not live or self._status(life).get("phase") != "Running" or not self._jobset(life):
            return False
        self._report(life, live[0])
        life.phase = "Running"
        return True

    def succeed(self, life: Life, exit_code: int = 0) -> bool:
        life.phase = "Failed" if exit_code else "Complete"
        if self._status(life).get("phase") == life.phase:
            return True
        ended = {"terminated": {"exitCode": exit_code, "startedAt": build.timestamp(), "finishedAt": build.timestamp()}}
        for pod in pods.live(self._kube, life.name):
            pods.set_state(self._kube, pod, "Failed" if exit_code else "Succeeded", ended)
        return False

    def fail(self, life: Life) -> bool:
        return self.succeed(life, exit_code=1)

    def lose_jobset(self, life: Life) -> bool:
        # Counted first: a delete whose answer was lost may have happened.
        life.spare_jobsets += life.phase not in ("Complete", "Failed")
        return self._delete("JobSet", life)

    def delete(self, life: Life) -> bool:
        life.phase = None
        return self._delete("TrainJob", life)

    def _delete(self, kind: str, life: Life) -> bool:
        if self._kube.find(kind, life.name):
            self._kube.delete(kind, life.name)
        return True

    def _report(self, life: Life, pod: Object) -> None:
        """Like the real clients, it doesn't retry. Reports go to the replicas in turn."""
        audience = tokens.status_audience(self._kube.namespace, life.name)
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        request = {"audiences": [audience], "boundObjectRef": {"kind": "Pod", "name": name, "uid": uid}}
        reply = self._kube.request("POST", self._kube.path("ServiceAccount", "default/token"), json={"spec": request})
        headers = {"Authorization": f"Bearer {reply.json()['status']['token']}"}
        for gateway in self._gateways * 2:
            life.progress += 1
            report = {"trainerStatus": {"progressPercentage": life.progress, "lastUpdatedTime": build.timestamp()}}
            with contextlib.suppress(requests.ConnectionError):
                self._http.post(f"{gateway.url}/apis/{audience}", json=report, headers=headers, timeout=60)

    def _jobset(self, life: Life) -> bool:
        jobset = self._history.latest("JobSet", life.name)
        return jobset is not None and jobset.job_uid == life.uid

    def _status(self, life: Life) -> Object:
        job = self._history.latest("TrainJob", life.name)
        return job.status if job and job.job_uid == life.uid else {}


def runtime_kind(name: str) -> str:
    return "ClusterTrainingRuntime" if int(name.rpartition("-")[2]) % 2 else "TrainingRuntime"


def _runtime(name: str, number: int) -> Object:
    node = build.replicated_job(restartPolicy="Never")
    rule = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [1]}}
    node["template"]["spec"]["podFailurePolicy"] = {"rules": [rule]}
    return build.runtime(name, kind=runtime_kind(name), jobs=[node], policy={"torch": {}} if number % 3 else {})


def _script(rng: random.Random) -> list[str]:
    middles = [step for middle in rng.sample(MIDDLES, rng.randint(0, 2)) for step in middle]
    return [*rng.choice(BEGINNINGS), *middles, *rng.choice(ENDINGS)]
