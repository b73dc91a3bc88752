"""When a silence is a stall, and when it isn't. The real gateway, JobSet and Job controllers take part."""

import contextlib
import signal
import threading

import pytest
import requests

from harness import build, jobs, pods, wait
from harness.reports import Reporter
from harness.servers import Controller, Gateway

pytestmark = pytest.mark.usefixtures("real_neighbours")
TIMEOUT = 5
LONG_ENOUGH = TIMEOUT + 4


@pytest.fixture
def controller(plane):
    with Controller(plane) as server:
        yield server


@pytest.fixture
def gateway(plane):
    # An earlier test's gateway was killed, which holds the clocks until its Lease lapses.
    plane.system.delete_all("Lease", labels="trainyard/gateway-lease")
    with Gateway(plane) as server:
        yield server


class Trainer(Reporter):
    def __init__(self, kube, name="job", on_stall="restart", **options):
        if not kube.find("TrainingRuntime", "runtime"):
            kube.create(build.runtime())
        options = {"stall-timeout": f"{TIMEOUT}s", "on-stall": on_stall, **options}
        super().__init__(kube, name, annotations={f"trainyard/{key}": value for key, value in options.items()})
        self.start()

    def start(self):
        (self.running,) = pods.start(self.kube, self.name)
        jobs.wait_status(self.kube, self.name, phase="Running")

    @contextlib.contextmanager
    def reporting(self, gateway):
        """Like the real clients, it goes on when a report fails."""
        done = threading.Event()

        def loop():
            while not done.wait(0.5):
                with contextlib.suppress(requests.RequestException):
                    self.send(gateway, 10)

        self.send(gateway, 10)
        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def has_stalled(self):
        return any(event["reason"] == "NoProgress" for event in jobs.events(self.kube, self.name))


def assert_no_stall(*trainers, seconds=LONG_ENOUGH):
    wait.stays(lambda: not any(trainer.has_stalled() for trainer in trainers), "no job has stalled", seconds)


def test_only_an_armed_job_stalls_and_a_report_ends_it(kube, controller, gateway):
    unheard, done, suspended = (Trainer(kube, name) for name in ("unheard", "done", "suspended"))
    silent = Trainer(kube, "silent", on_stall="report")
    done.send(gateway, 100)
    suspended.send(gateway, 10)
    kube.patch("TrainJob", "suspended", {"spec": {"suspend": True}})
    silent.send(gateway, 10)

    status = jobs.wait_status(kube, "silent", phase="Stalled", reason="NoProgress")
    assert "stall timeout of 5s" in status["message"] and "conditions" not in status
    assert_no_stall(unheard, done, suspended, seconds=3)
    assert pods.live(kube, "silent")[0]["metadata"]["uid"] == silent.running["metadata"]["uid"]
    with silent.reporting(gateway):
        jobs.wait_status(kube, "silent", phase="Running", reason="Training")


def test_restarts_are_counted_once_each_and_then_the_job_fails(kube, controller, gateway):
    trainer = Trainer(kube, **{"max-restarts": "1"})
    trainer.send(gateway, 10)
    assert "conditions" not in jobs.wait_status(kube, phase="Restarting", reason="StallRestart", restarts=1)
    kube.wait_gone("Pod", trainer.running["metadata"]["name"])
    (new,) = pods.wait_for(kube)
    controller.process.kill()
    controller.start()
    trainer.start()
    assert trainer.running["metadata"]["uid"] == new["metadata"]["uid"], "the new Job isn't deleted again"

    trainer.send(gateway, 10)
    assert jobs.wait_condition(kube, "Failed")["reason"] == "Stalled"
    assert jobs.status(kube)["restarts"] == 1
    kube.wait_gone("JobSet", "job")
    assert kube.get("TrainJob", "job")["metadata"]["generation"] == 1


FAIL_ON_ANY_EXIT = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]}


@pytest.mark.parametrize(
    "strictness", [{"backoffLimit": 0}, {"podFailurePolicy": FAIL_ON_ANY_EXIT}], ids=["limit", "policy"]
)
def test_the_pods_that_a_restart_kills_do_not_fail_the_job(kube, controller, gateway, strictness):
    step = build.replicated_job(restartPolicy="Never")
    step["template"]["spec"] |= strictness
    kube.create(build.runtime(jobs=[step]))
    trainer = Trainer(kube)
    name = trainer.running["metadata"]["name"]
    finalizers = [*trainer.running["metadata"]["finalizers"], "example.com/slow-kubelet"]
    kube.patch("Pod", name, {"metadata": {"finalizers": finalizers}})
    trainer.send(gateway, 10)
    wait.until(lambda: "deletionTimestamp" in kube.get("Pod", name)["metadata"], "the restart")
    pods.set_state(kube, trainer.running, "Failed", {"terminated": {"exitCode": 143, "finishedAt": build.timestamp()}})
    wait.stays(lambda: jobs.status(kube)["phase"] == "Restarting", "the job restarts", 5)
    kube.patch("Pod", name, {"metadata": {"finalizers": None}})
    trainer.start()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["scaled-to-zero", "down"])
def test_no_stall_without_a_gateway(kube, controller, gateway, how):
    trainer = Trainer(kube)
    with trainer.reporting(gateway):
        trainer.wait_percent(10)
        gateway.process.send(how)
        gateway.process.wait()
        assert_no_stall(trainer)
        gateway.start()
        assert_no_stall(trainer, seconds=3)
    wait.until(trainer.has_stalled, "a real stall to be found afterwards")


def test_no_stall_over_budget_nor_when_a_replica_dies_with_reports_held(plane, kube, controller, gateway):
    trainer = Trainer(kube)
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1}}) as starved:
        with trainer.reporting(starved):
            trainer.wait_percent(10)
            assert_no_stall(trainer)
            assert starved.metrics().total("trainyard_gateway_held_reports") == 1
        starved.process.kill()
    # The other replica is healthy and hears nothing. The dead one's Lease lasts 15 s.
    assert_no_stall(trainer, seconds=12)
    wait.until(trainer.has_stalled, "the clock to start again")


def test_no_stall_when_the_controller_restarts(kube, controller, gateway):
    trainer = Trainer(kube)
    with trainer.reporting(gateway):
        trainer.wait_percent(10)
        controller.process.kill()
        assert_no_stall(trainer, seconds=TIMEOUT + 1)
        controller.start()
        assert_no_stall(trainer)


def test_jobs_that_go_silent_together_are_only_reported(kube, controller, gateway):
    trainers = [Trainer(kube, f"job-{number}") for number in range(3)]
    for trainer in trainers:
        trainer.send(gateway, 10)
    for trainer in trainers:
        assert "network" in jobs.wait_status(kube, trainer.name, phase="Stalled")["message"]
    wait.stays(lambda: not any("restarts" in job["status"] for job in kube.list("TrainJob")), "no restart", LONG_ENOUGH)
