"""The experiments. Each has a control plane of its own."""

import json
import statistics
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.controller.baseline import Writes
from benchmarks.controller.stage import Drain, Stage, fresh, job, job_name, settle
from harness import build, jobs, neighbours, pods, wait
from harness.kube import Object
from harness.servers import Controller

REPORTS_PER_SECOND = 100
"""Five gateways at the chart's default budget."""


@dataclass(frozen=True)
class Backlog:
    drain: Drain
    cpu_per_job: float
    writes: Writes


def work_off(stage: Stage, controller: Controller, count: int) -> Backlog:
    """Starts the controller over `count` waiting jobs, and leaves it running."""
    stage.add_jobs(count)
    recording, cpu = stage.plane.record(), stage.control_plane_cpu()
    drain = stage.drain(count, "controller", controller.launch().process, recording, cpu)
    settle(controller, count)
    return Backlog(drain, controller.process.cpu_seconds() / count, Writes(stage))


def backlog(count: int) -> Backlog:
    with fresh() as stage:
        return work_off(stage, stage.controller(), count)


def bare_backlog(count: int, writes: Writes) -> Drain:
    with fresh() as stage:
        stage.add_jobs(count)
        waiting = [each["metadata"] for each in stage.kube.list("TrainJob")]
        lines = [writes.creates(stage, each["name"], each["uid"]) for each in waiting]
        recording, cpu = stage.plane.record(), stage.control_plane_cpu()
        return stage.drain(count, "bare", stage.replay(lines, "bare"), recording, cpu)


@dataclass(frozen=True)
class Requests:
    """The most that any job needed of each."""

    creates: int
    reads: int
    events: int
    other: int
    status_writes: int
    """For all the jobs together, as is the next."""
    visible_changes: int


def requests_per_job(count: int) -> Requests:
    """The real JobSet and Job controllers make the pods. We set their status, as there is no kubelet."""
    with fresh() as stage, neighbours.running(stage.plane), stage.controller() as controller:
        kube = stage.kube
        # The runtime's finalizer is added once, for its first job.
        kube.create(job("first"))
        jobs.wait_status(kube, "first", phase="Pending")
        settle(controller)
        version = kube.request("GET", kube.path("TrainJob")).json()["metadata"]["resourceVersion"]
        counts = []
        for name in map(job_name, range(count)):
            recording = stage.plane.record()
            kube.create(job(name))
            pods.start(kube, name, 2)
            jobs.wait_status(kube, name, phase="Running")
            pods.finish(kube, name, 2)
            jobs.wait_status(kube, name, phase="Complete")
            time.sleep(0.5)
            counts.append(Counter(_purpose(r.verb, r.resource) for r in recording.requests("controller")))
        statuses: dict[str, str] = {}
        changes = 0
        for event in kube.watch("TrainJob", version, seconds=2):
            name, status = event["object"]["metadata"]["name"], json.dumps(event["object"].get("status"))
            changes += statuses.get(name, "null") != status
            statuses[name] = status
    most = {purpose: max(each[purpose] for each in counts) for purpose in ("creates", "reads", "events", "other")}
    return Requests(**most, status_writes=sum(each["status"] for each in counts), visible_changes=changes)


def _purpose(verb: str, resource: str) -> str:
    if verb in ("get", "list"):
        return "reads"
    return {"events": "events", "trainjobs/status": "status"}.get(resource, "creates" if verb == "create" else "other")


@dataclass(frozen=True)
class Idle:
    memory: int
    memory_among_strangers: int
    """The larger of a controller that saw them made, and one that started among them."""
    memory_per_pod: float


def idle(strangers: int) -> Idle:
    with fresh() as stage:
        with stage.controller() as controller:
            settle(controller)
            alone = controller.process.resident_bytes()
            stage.send([stage.create(each) for each in _strangers(number)] for number in range(strangers))
            watching = controller.process.resident_bytes()
        with stage.controller() as controller:
            settle(controller)
            started = controller.process.resident_bytes()
            stage.send([stage.create(_pod(number))] for number in range(strangers))
            settle(controller)
            return Idle(alone, max(watching, started), (controller.process.resident_bytes() - started) / strangers)


def _pod(number: int) -> Object:
    name = job_name(number)
    labels = {pods.JOBSET_LABEL: name, "jobset.sigs.k8s.io/replicatedjob-name": "node"}
    metadata = {"name": f"{name}-node-0-0-abcde", "labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [build.container()]}}


def _strangers(number: int) -> list[Object]:
    common, data = {"apiVersion": "v1", "metadata": {"name": f"other-{number}"}}, {"key": "x" * 1024}
    return [
        {**common, "kind": "ConfigMap", "data": data},
        {**common, "kind": "Secret", "stringData": data},
        {**common, "kind": "Pod", "spec": {"containers": [build.container()]}},
    ]


@dataclass(frozen=True)
class Latency:
    """Median seconds."""

    controller: float
    """From a job's creation to its JobSet's."""
    bare: float
    """For the same three creates, by the bare client."""


@dataclass(frozen=True)
class Fleet:
    cpu_per_job: float
    memory: int
    """The most after working them off, after a restart, and after the reports."""
    restart_writes: int
    restart_seconds: float
    report_requests: int
    quiet: Latency
    busy: Latency


def fleet(count: int, reporting: int) -> Fleet:
    with fresh() as stage:
        controller = stage.controller()
        first = work_off(stage, controller, count)
        memory = [controller.process.resident_bytes()]
        controller.process.stop()

        recording, started = stage.plane.record(), time.monotonic()
        controller.start()
        restart_seconds = time.monotonic() - started
        settle(controller, count)
        restart_writes = sum(request.is_write for request in recording.requests("controller"))
        memory.append(controller.process.resident_bytes())

        recording = stage.plane.record()
        stage.send([stage.report(job_name(number), 1)] for number in range(reporting))
        settle(controller)
        report_requests = len(recording.requests("controller"))
        memory.append(controller.process.resident_bytes())

        quiet = _latency(stage, first.writes)
        reports = ([stage.report(job_name(n % reporting), 2 + n // reporting % 90)] for n in range(30_000))
        load = stage.replay(reports, rate=REPORTS_PER_SECOND)
        time.sleep(2)
        busy = _latency(stage, first.writes)
        if not load.running:
            raise RuntimeError(f"the reports ended early: {load.log()}")
        return Fleet(first.cpu_per_job, max(memory), restart_writes, restart_seconds, report_requests, quiet, busy)


def _latency(stage: Stage, writes: Writes, samples: int = 40) -> Latency:
    """New jobs and the bare client's writes take turns, five a second, and are timed in the audit log."""
    names = [stage.plane.unique("new") for _ in range(samples)]
    lines = [
        line
        for name in names
        for line in ([stage.create(job(name))], writes.creates(stage, f"bare-{name}", f"uid-of-{name}"))
    ]
    recording = stage.plane.record()
    stage.send(lines, "user", rate=5)
    wait.until(lambda: len(recording.requests(resource="jobsets")) >= 2 * samples, "the new jobs' JobSets")
    creates = {(r.resource, r.name): r for r in recording.requests() if r.code == 201}
    ours = [creates["jobsets", name].answered - creates["trainjobs", name].answered for name in names]
    bare = [
        creates["jobsets", f"bare-{name}"].answered - creates["configmaps", f"bare-{name}-runtime-snapshot"].received
        for name in names
    ]
    return Latency(*(statistics.median(time.total_seconds() for time in times) for times in (ours, bare)))
