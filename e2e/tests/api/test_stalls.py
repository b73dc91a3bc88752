"""When a silence is a stall, and what follows. The real gateway, JobSet and Job controllers take part."""

import signal
import time
from datetime import UTC, datetime

import pytest

from harness import build, jobs, pods, wait
from harness.servers import Gateway
from harness.trainer import LONG_ENOUGH, TIMEOUT, Trainer, assert_no_stall

pytestmark = pytest.mark.usefixtures("real_neighbours", "fresh_controller")
# How long a gateway's Lease lasts from its last renewal.
LEASE = 15


def test_only_an_armed_job_stalls_and_a_report_ends_it(kube, fresh_gateway):
    unheard, done, suspended = (Trainer(kube, name) for name in ("unheard", "done", "suspended"))
    silent = Trainer(kube, "silent", on_stall="report")
    done.send(fresh_gateway, 100)
    suspended.send(fresh_gateway, 10)
    kube.patch("TrainJob", "suspended", {"spec": {"suspend": True}})
    silent.send(fresh_gateway, 10)

    status = jobs.wait_status(kube, "silent", phase="Stalled", reason="NoProgress")
    assert "stall timeout of 5s" in status["message"] and "conditions" not in status
    assert_no_stall(unheard, done, suspended, seconds=3)
    assert pods.live(kube, "silent")[0]["metadata"]["uid"] == silent.running["metadata"]["uid"]
    with silent.reporting(fresh_gateway):
        jobs.wait_status(kube, "silent", phase="Running", reason="Training")


def test_restarts_are_counted_once_each_and_then_the_job_fails(kube, fresh_controller, fresh_gateway):
    trainer = Trainer(kube, max_restarts="1")
    trainer.send(fresh_gateway, 10)
    assert "conditions" not in jobs.wait_status(kube, phase="Restarting", reason="StallRestart", restarts=1)
    kube.wait_gone("Pod", trainer.running["metadata"]["name"])
    (new,) = pods.wait_for(kube)
    fresh_controller.process.kill()
    fresh_controller.start()
    trainer.start()
    assert trainer.running["metadata"]["uid"] == new["metadata"]["uid"], "the new Job isn't deleted again"

    trainer.send(fresh_gateway, 20)
    assert jobs.wait_condition(kube, "Failed")["reason"] == "Stalled"
    assert jobs.status(kube)["restarts"] == 1
    kube.wait_gone("JobSet", "job")
    assert kube.get("TrainJob", "job")["metadata"]["generation"] == 1
    first, second = jobs.status(kube)["attempts"]
    assert [(a["number"], a["reason"], a["progressPercentage"]) for a in (first, second)] == [
        (1, "NoProgress", 10),
        (2, "Stalled", 20),
    ]
    assert first["startTime"] < first["endTime"] <= second["startTime"] < second["endTime"]


FAIL_ON_ANY_EXIT = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]}


@pytest.mark.parametrize(
    "strictness", [{"backoffLimit": 0}, {"podFailurePolicy": FAIL_ON_ANY_EXIT}], ids=["limit", "policy"]
)
def test_the_pods_that_a_restart_kills_do_not_fail_the_job(kube, fresh_gateway, strictness):
    step = build.replicated_job(restartPolicy="Never")
    step["template"]["spec"] |= strictness
    kube.create(build.runtime(jobs=[step]))
    trainer = Trainer(kube)
    name = trainer.running["metadata"]["name"]
    finalizers = [*trainer.running["metadata"]["finalizers"], "example.com/slow-kubelet"]
    kube.patch("Pod", name, {"metadata": {"finalizers": finalizers}})
    trainer.send(fresh_gateway, 10)
    wait.until(lambda: "deletionTimestamp" in kube.get("Pod", name)["metadata"], "the restart")
    # Whether the Job controller counts this pod depends on its race with the garbage collector, which it mostly wins.
    assert all(child["spec"]["backoffLimit"] > 0 for child in kube.list("Job"))
    pods.set_state(kube, trainer.running, "Failed", {"terminated": {"exitCode": 143, "finishedAt": build.timestamp()}})
    wait.stays(lambda: jobs.status(kube)["phase"] == "Restarting", "the job restarts", 5)
    kube.patch("Pod", name, {"metadata": {"finalizers": None}})
    trainer.start()


@pytest.mark.parametrize(("how", "lease"), [(signal.SIGTERM, 0), (signal.SIGKILL, LEASE)], ids=["stopped", "down"])
def test_no_stall_without_a_gateway(kube, fresh_gateway, how, lease):
    trainer = Trainer(kube)
    with trainer.reporting(fresh_gateway):
        fresh_gateway.process.send(how)
        fresh_gateway.process.wait()
        assert_no_stall(trainer, seconds=lease + LONG_ENOUGH)
        fresh_gateway.start()
        assert_no_stall(trainer, seconds=3)
    wait.until(trainer.has_stalled, "a real stall to be found afterwards")


def test_no_stall_over_budget_nor_when_a_replica_dies_with_reports_held(plane, kube, fresh_gateway):
    trainer = Trainer(kube)
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1}}) as starved:
        with trainer.reporting(starved):
            assert_no_stall(trainer)
            assert starved.metrics().total("trainyard_gateway_held_reports") == 1
        starved.process.kill()
    # The other replica is healthy and hears nothing.
    trainer.wait_stalled()
    renewed = plane.system.get("Lease", f"trainyard-gateway-{starved.name}")["spec"]["renewTime"]
    waited = datetime.now(UTC) - datetime.fromisoformat(renewed)
    assert waited.total_seconds() >= LEASE + TIMEOUT, "the clock starts again when the dead one's Lease ends"


def test_no_stall_when_the_controller_restarts(kube, fresh_controller, fresh_gateway):
    trainer = Trainer(kube)
    with trainer.reporting(fresh_gateway):
        fresh_controller.process.kill()
    # The stored report is now too old, and the next leader can't know whether the network was down meanwhile.
    time.sleep(LONG_ENOUGH)
    launched = time.monotonic()
    fresh_controller.launch()
    assert trainer.wait_stalled() - launched >= TIMEOUT, "the job gets a whole timeout to be heard again"


def test_jobs_that_go_silent_together_are_only_reported(kube, fresh_gateway):
    trainers = [Trainer(kube, f"job-{number}") for number in range(3)]
    for trainer in trainers:
        trainer.send(fresh_gateway, 10)
    for trainer in trainers:
        assert "network" in jobs.wait_status(kube, trainer.name, phase="Stalled")["message"]
    wait.stays(lambda: not any("restarts" in job["status"] for job in kube.list("TrainJob")), "no restart", LONG_ENOUGH)
