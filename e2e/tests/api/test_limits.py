"""A manifest past a limit is told which one: by the webhook, or in the job's status where that was bypassed."""

import re

import pytest

from harness import build, jobs, large, memory, wire
from harness.control_plane import ControlPlane
from harness.kube import ApiError
from harness.memory import MIB
from harness.servers import Controller
from harness.webhooks import trainer_webhooks

FROM_FIELDS = [{"name": f"V{n}", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}} for n in range(128)]
RUNTIMES = {
    "snapshot": (large.runtime_of_bytes(1_100_000), "1 MiB"),
    "mappings": (large.runtime_of_mappings(20_001), "20000"),
    "steps": (large.runtime_of_trainers(101), "100"),
}
JOBS = {
    "mappings": (build.runtime(), large.job_of_mappings(20_001), "20000"),
    "rendered-bytes": (large.runtime_of_trainers(20), large.job_of_bytes(100_000), "1.5 MiB"),
    "rendered-mappings": (large.runtime_of_trainers(60), build.job(trainer={"env": FROM_FIELDS}), "20000"),
}


@pytest.fixture(scope="module")
def plane():
    """Its own, so that later servers needn't read what these tests store."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def admitting(plane, controller):
    with trainer_webhooks(plane, controller.port):
        yield


def refusal(write, *arguments, **options):
    with pytest.raises(ApiError) as refused:
        write(*arguments, **options)
    assert refused.value.code == 403, refused.value.message[:1000]
    return refused.value.message.partition("denied the request: ")[2]


def names(limit, message):
    return re.search(rf"(?<![\w.-]){re.escape(limit)}\b", message)


@pytest.mark.parametrize("case", RUNTIMES)
def test_a_runtime_past_a_limit_is_refused(kube, admitting, case):
    runtime, limit = RUNTIMES[case]
    assert names(limit, refusal(kube.create, runtime, dry_run=True))


@pytest.mark.parametrize("case", JOBS)
def test_a_job_past_a_limit_is_refused(kube, admitting, case):
    runtime, job, limit = JOBS[case]
    kube.create(runtime)
    assert names(limit, refusal(kube.create, job, dry_run=True))


def test_a_manifest_that_etcd_could_not_store_is_refused_in_a_dry_run_too(kube, admitting):
    kube.create(build.runtime())
    for body in (large.job_of_bytes(1_600_000), large.runtime_of_bytes(1_600_000, "large")):
        assert names("1.5 MiB", refusal(kube.create, body, dry_run=True))


@pytest.mark.parametrize(
    ("runtime", "job"),
    [
        (build.runtime(), large.job_of_bytes(1_400_000)),
        (build.runtime(), large.job_of_mappings(19_000)),
        (large.runtime_of_bytes(1_000_000), build.job()),
        (large.runtime_of_trainers(100), large.job_of_bytes(10_000)),
    ],
    ids=["bytes", "mappings", "snapshot", "steps"],
)
def test_a_job_just_within_a_limit_gets_its_jobset(kube, admitting, runtime, job):
    kube.create(runtime)
    kube.create(job)
    steps = kube.wait_for("JobSet", "job")["spec"]["replicatedJobs"]
    assert len(steps) == len(runtime["spec"]["template"]["spec"]["replicatedJobs"])


def test_an_update_can_not_take_a_small_job_past_a_limit(kube, admitting):
    kube.create(build.runtime())
    kube.create(build.job(suspend=True))
    patches = large.job_of_mappings(40_000)["spec"]["runtimePatches"]
    assert names("20000", refusal(kube.patch, "TrainJob", "job", {"spec": {"runtimePatches": patches}}))


def test_a_refusal_lists_32_mistakes_and_says_that_there_are_more(kube, admitting):
    kube.create(build.runtime())
    selector = {f"bad key {number:03}": "a" for number in range(500)}
    message = refusal(kube.create, build.job(runtimePatches=[build.pod_patch(nodeSelector=selector)]))
    assert len(set(re.findall(r"bad key \d+", message))) == 32
    assert "more" in message.rpartition("bad key")[2]


@pytest.mark.parametrize(
    ("runtime", "job", "limit"),
    [*((runtime, build.job(), limit) for runtime, limit in RUNTIMES.values()), *JOBS.values()],
    ids=[*(f"runtime-{case}" for case in RUNTIMES), *(f"job-{case}" for case in JOBS)],
)
def test_without_the_webhook_the_status_names_the_limit(kube, controller, runtime, job, limit):
    kube.create(runtime)
    kube.create(job)
    assert names(limit, jobs.wait_status(kube, reason="InvalidSpec")["message"])
    assert not kube.find("JobSet", "job")


@pytest.mark.parametrize(
    ("verb", "body"),
    [
        ("validate", lambda: build.job(filler=[{"k": 1}] * 1_000_000)),
        ("validate", lambda: build.runtime(jobs=[build.replicated_job(volumes=[{}] * 400_000)])),
        ("mutate", lambda: build.job(runtimePatches=[build.pod_patch(volumes=[{}] * 400_000)])),
    ],
    ids=["small-objects", "runtime-volumes", "job-volumes"],
)
def test_a_review_of_countless_mappings_is_refused_without_building_them(plane, verb, body):
    """The API server would itself take too long over these, so they go straight to the webhook."""
    with Controller(plane) as controller:
        before = memory.peak_bytes(controller.process.pid)
        response = wire.review(controller, verb, body())
        assert memory.peak_bytes(controller.process.pid) - before < 100 * MIB
    assert not response["allowed"]
    assert re.search(r"20000|1\.5 MiB", response["status"]["message"])
