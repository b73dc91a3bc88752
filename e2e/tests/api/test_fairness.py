"""A busy namespace doesn't hold up another. Waits are counted in the busy one's requests, so no speed matters."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from harness import build, jobs, reports, wait
from harness.control_plane import ControlPlane
from harness.servers import Controller, Gateway

BUSY_JOBS = 300
# Taking turns lets a handful through. The rest is for the time that a watch takes on a busy machine.
MOST_OVERTAKING = 30


@pytest.fixture(scope="module")
def plane():
    """Its own, so that nothing left by other tests takes from the small budgets."""
    with ControlPlane() as plane:
        yield plane


def overtaking(plane, user, busy, change, is_awaited):
    """How many requests for the busy namespace come between a change and the awaited request.

    It stops counting soon after `MOST_OVERTAKING`.
    """
    recording = plane.record()
    change()
    changed = datetime.now(UTC)

    def counted():
        requests = recording.requests(user)
        end = next((request.received for request in requests if is_awaited(request)), None)
        since = [r for r in requests if r.namespace == busy.namespace and changed < r.received < (end or r.answered)]
        return (len(since),) if end or len(since) > MOST_OVERTAKING else None

    (count,) = wait.until(counted, "the request")
    return count


@pytest.fixture(scope="module")
def scene(plane):
    """A controller with minutes of work in one namespace, and another namespace with two jobs."""
    busy, quiet = plane.new_namespace(), plane.new_namespace()
    with Controller(plane, {"clientConnection": {"qps": 6, "burst": 1}}) as controller:
        for kube in (busy, quiet):
            kube.create(build.runtime())
        for name in ("suspended", "completed"):
            quiet.create(build.job(name))
            jobs.wait_status(quiet, name, reason="Starting")
        hard = {"count/configmaps": "0"}
        busy.create({"kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": hard}})
        busy.patch("ResourceQuota", "none/status", {"status": {"hard": hard, "used": hard}})
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(busy.create, (build.job(f"job-{number}") for number in range(BUSY_JOBS))))
        wait.until(lambda: busy.list("Event"), "a first job to be refused")
        yield controller, busy, quiet
    for kube in (busy, quiet):
        kube.delete_all("TrainJob")


def assert_gets_through(scene, change, resource, name):
    controller, busy, quiet = scene

    def is_awaited(request):
        return request.is_write and (request.namespace, request.resource, request.name) == target

    target = (quiet.namespace, resource, name)
    assert overtaking(controller.plane, "controller", busy, change, is_awaited) <= MOST_OVERTAKING
    assert controller.metrics().total("workqueue_depth") > MOST_OVERTAKING, "the other namespace is still busy"


def test_a_new_job_gets_its_jobset(scene):
    *_, quiet = scene
    assert_gets_through(scene, lambda: quiet.create(build.job("new")), "jobsets", "new")
    assert quiet.find("JobSet", "new")


def test_a_suspend_reaches_the_jobset(scene):
    *_, quiet = scene
    patch = {"spec": {"suspend": True}}
    assert_gets_through(scene, lambda: quiet.patch("TrainJob", "suspended", patch), "jobsets", "suspended")
    assert quiet.get("JobSet", "suspended")["spec"]["suspend"]


def test_a_jobs_end_reaches_its_status(scene):
    *_, quiet = scene
    ended = {"type": "Completed", "status": "True", "reason": "AllJobsCompleted", "message": "All are done."}
    conditions = [ended | {"lastTransitionTime": build.timestamp()}]
    patch = {"status": {"restarts": 0, "terminalState": "Completed", "conditions": conditions}}
    assert_gets_through(
        scene, lambda: quiet.patch("JobSet", "completed/status", patch), "trainjobs/status", "completed"
    )
    assert jobs.status(quiet, "completed")["phase"] == "Complete"


def test_a_lone_job_stays_fresh_beside_a_namespace_with_more_reports_than_the_budget(plane, kube):
    lone, pods = reports.Reporter(plane.new_namespace(), "lone"), reports.crowd(kube, BUSY_JOBS)
    budget = {"qps": 5, "burst": 1, "tokenReview": {"qps": 1000, "burst": 1000}}
    with Gateway(plane, {"statusServer": budget}) as gateway:
        for pod in pods:
            pod.send(gateway, 1)
            pod.disconnect()

        def is_awaited(request):
            return (request.resource, request.name) == ("trainjobs/status", "lone")

        for percent in range(1, 4):
            count = overtaking(plane, "gateway", kube, lambda p=percent: lone.send(gateway, p), is_awaited)
            assert count <= MOST_OVERTAKING
            lone.wait_percent(percent)
        assert gateway.metrics().total("trainyard_gateway_held_reports") > MOST_OVERTAKING, "the others still wait"
