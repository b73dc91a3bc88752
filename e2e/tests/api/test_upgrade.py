"""Statuses that this version didn't write: those of version 0.1.0, of a later version, and of a person."""

import json
import time
from datetime import UTC, datetime

import pytest

from harness import build, jobs, plugin, pods, project, wait
from harness.kube import ApiError
from harness.reports import Reporter
from harness.servers import Controller, Gateway
from harness.trainer import Trainer
from harness.webhooks import trainer_webhooks

pytestmark = pytest.mark.usefixtures("real_neighbours")
ERROR = "ValueError: batch 7 has no labels"


class OldJob(Trainer):
    """A job whose controller has stopped. Its methods store what version 0.1.0 does, and nothing else."""

    def __init__(self, kube, controller, on_stall="restart", stall_timeout="10m"):
        super().__init__(kube, on_stall=on_stall, stall_timeout=stall_timeout)
        controller.process.kill()
        self.controller, self.stall_timeout = controller, stall_timeout
        self.pod_name = self.running["metadata"]["name"]
        self.started = kube.get("JobSet", "job")["metadata"]["creationTimestamp"]
        self.heard = datetime.now(UTC)

    def store(self, phase, reason, message, **fields):
        times = {"lastUpdatedTime": f"{self.heard:%FT%TZ}", "observedTime": f"{self.heard:%FT%T.%fZ}"}
        status = {
            "phase": phase,
            "reason": reason,
            "message": message,
            "startTime": self.started,
            "jobsStatus": [{"name": "node", "active": 1, "ready": 1, "succeeded": 0, "failed": 0, "suspended": 0}],
            "trainerStatus": {"progressPercentage": 10, **times},
            **fields,
        }
        patch = [{"op": "replace", "path": "/status", "value": status}]
        stored = self.kube.patch("TrainJob", "job/status", patch, "application/json-patch+json")
        self._version = stored["metadata"]["resourceVersion"]
        return status

    def store_stall(self):
        since = f"No progress report since {self.heard:%FT%TZ}"
        return self.store(
            "Stalled", "NoProgress", f"{since}, which is longer than the stall timeout of {self.stall_timeout}"
        )

    def store_failure(self, phase, ended, **fields):
        how = f"container node exited with code 1: {ERROR}"
        message = f"Pod {self.pod_name} failed first, at {ended['terminated']['finishedAt']}: {how}"
        return self.store(phase, "ContainerFailed", message, **fields)

    def record_restart(self):
        record = {"attempt": 1, "jobs": [child["metadata"]["uid"] for child in self.kube.list("Job")]}
        annotations = {"trainyard/restart": json.dumps(record, separators=(",", ":"))}
        self.kube.patch("JobSet", "job", {"metadata": {"annotations": annotations}})

    def upgrade(self):
        self.controller.start()
        wait.until(lambda: self.controller.metrics().total("controller_runtime_reconcile_total"), "a first reconcile")

    def shown(self, field):
        """Every value that the field has had since the upgrade, and in the next two seconds."""
        changes = self.kube.watch("TrainJob", self._version, seconds=2)
        return {status.get(field) for status in [*(c["object"]["status"] for c in changes), jobs.status(self.kube)]}

    def has_its_pod(self):
        return [pod["metadata"]["uid"] for pod in pods.live(self.kube)] == [self.running["metadata"]["uid"]]


def test_a_running_job_keeps_its_pod_and_can_still_stall(kube, fresh_controller, fresh_gateway):
    job = OldJob(kube, fresh_controller, "fail", "5s")
    job.store("Running", "Training", "All trainer pods have started")
    job.upgrade()
    assert job.has_its_pod()
    job.wait_given_up()
    assert job.shown("phase") <= {"Running", "Stalled", "Failed"}
    assert job.shown("startTime") == {job.started}
    (attempt,) = jobs.status(kube)["attempts"]
    assert (attempt["number"], attempt["startTime"], attempt["reason"]) == (1, job.started, "Stalled")


def test_a_job_in_a_crash_loop_keeps_its_cause_and_can_still_complete(kube, fresh_controller):
    job, ended = OldJob(kube, fresh_controller), pods.terminated(1, ERROR)
    pods.back_off(kube, job.running, ended)
    before = job.store_failure("Restarting", ended)
    job.upgrade()
    assert job.shown("message") == {before["message"]}
    status = jobs.status(kube)
    assert (status["phase"], status["reason"]) == ("Restarting", "ContainerFailed")
    pods.finish(kube)
    jobs.wait_status(kube, phase="Complete")
    assert (status["failure"]["pod"], status["failure"]["error"]) == (job.pod_name, ERROR)


def test_a_failed_job_whose_pods_are_gone_keeps_its_cause(kube, fresh_controller):
    step = build.replicated_job(restartPolicy="Never")
    step["template"]["spec"]["backoffLimit"] = 0
    kube.create(build.runtime(jobs=[step]))
    job, ended = OldJob(kube, fresh_controller), pods.terminated(1, ERROR)
    pods.set_state(kube, job.running, "Failed", ended)
    failed = wait.until(lambda: jobs.condition(kube.get("JobSet", "job")["status"], "Failed"), "the JobSet to fail")
    kube.delete_all("Pod")
    kube.wait_gone("Pod", job.pod_name)
    counts = kube.get("JobSet", "job")["status"]["replicatedJobsStatus"]
    end = failed["lastTransitionTime"]
    before = job.store_failure("Failed", ended, conditions=[failed], completionTime=end, jobsStatus=counts)
    job.upgrade()
    assert job.shown("message") == {before["message"]}
    assert jobs.status(kube).items() >= before.items()
    assert not kube.list("Pod")


def test_a_stalled_job_stays_so_until_it_reports(kube, fresh_controller, fresh_gateway):
    job = OldJob(kube, fresh_controller, "report")
    job.store_stall()
    job.upgrade()
    assert job.shown("phase") == {"Stalled"}
    job.send(fresh_gateway, 20)
    jobs.wait_status(kube, phase="Running", reason="Training")
    assert job.has_its_pod()


def test_a_stalled_job_is_restarted(kube, fresh_controller, fresh_gateway):
    job = OldJob(kube, fresh_controller, "restart", "5s")
    job.store_stall()
    job.upgrade()
    jobs.wait_status(kube, phase="Restarting", reason="StallRestart", restarts=1)
    kube.wait_gone("Pod", job.pod_name)
    assert "Running" not in job.shown("phase")


@pytest.mark.parametrize("counted", [False, True], ids=["recorded", "counted"])
def test_a_restart_that_was_under_way_is_carried_out_once(kube, fresh_controller, counted):
    job = OldJob(kube, fresh_controller)
    job.record_restart()
    if counted:
        job.store("Restarting", "StallRestart", "Restart 1, after the job stopped reporting", restarts=1)
    else:
        job.store_stall()
    job.upgrade()
    kube.wait_gone("Pod", job.pod_name)
    job.start()
    assert job.shown("restarts") <= {None, 1}
    assert job.has_its_pod(), "the new Job isn't deleted again"
    status = jobs.wait_status(kube, phase="Running", reason="Training", restarts=1)
    assert "endTime" not in status["attempts"][-1]


def rewrite_message(kube):
    kube.patch("TrainJob", "job/status", {"status": {"message": "Seen by the on-call engineer"}})


def test_a_rewritten_message_does_not_end_a_stall(kube, fresh_controller, fresh_gateway):
    Trainer(kube, on_stall="report").send(fresh_gateway, 10)
    before = jobs.wait_status(kube, phase="Stalled")
    # With no gateway and a new leader, only the status knows of the stall.
    for server in (fresh_gateway, fresh_controller):
        server.process.kill()
    rewrite_message(kube)
    fresh_controller.start()
    jobs.wait_status(kube, phase="Stalled", message=before["message"])


def test_a_rewritten_message_does_not_move_the_blame(kube, fresh_controller):
    trainer = Trainer(kube)
    pods.back_off(kube, trainer.running, pods.terminated(1, ERROR))
    before = jobs.wait_status(kube, reason="ContainerFailed")
    fresh_controller.process.kill()
    # Exit times are whole seconds. Once the pod shows a later failure, only the status knows of the first.
    time.sleep(1)
    pods.back_off(kube, trainer.running, pods.terminated(2, "OSError: address already in use"))
    rewrite_message(kube)
    fresh_controller.start()
    assert jobs.wait_status(kube, message=before["message"])["failure"] == before["failure"]


LATER = {"phase": "Hibernating", "reason": "OffPeak", "message": "Waits for cheap power", "hibernation": {"level": 2}}


@pytest.fixture(scope="module")
def later_crd(plane):
    """It also allows all that ours does."""
    (crd,) = (crd for crd in project.crds("trainyard") if crd["spec"]["names"]["kind"] == "TrainJob")
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]
    fields["phase"].pop("enum", None)
    fields["hibernation"] = {"type": "object", "properties": {"level": {"type": "integer"}}}
    plane.kube.apply(crd)
    yield
    plane.install_crds("trainyard")


def hibernate(kube):
    def stored():
        try:
            return kube.patch("TrainJob", "job/status", {"status": LATER})
        except ApiError:
            return None

    wait.until(stored, "the API server to load the later CRD")


def test_the_controller_suspends_a_job_in_an_unknown_phase(kube, later_crd, fresh_controller):
    Trainer(kube)
    fresh_controller.process.kill()
    hibernate(kube)
    kube.patch("TrainJob", "job", {"spec": {"suspend": True}})
    fresh_controller.start()
    assert jobs.wait_status(kube, phase="Suspended", reason="Suspended")["hibernation"] == LATER["hibernation"]
    pods.wait_for(kube, count=0)


def test_the_webhook_judges_a_job_in_an_unknown_phase(plane, kube, later_crd):
    kube.create(build.runtime())
    # The controller leaves this job's status as it is.
    kube.create(build.job(managedBy="kueue.x-k8s.io/multikueue"))
    hibernate(kube)
    with Controller(plane) as controller, trainer_webhooks(plane, controller.port):
        with pytest.raises(ApiError, match="write report, restart or fail"):
            kube.patch("TrainJob", "job", {"metadata": {"annotations": {"trainyard/on-stall": "panic"}}})
        updated = kube.patch("TrainJob", "job", {"metadata": {"annotations": {"trainyard/on-stall": "fail"}}})
    assert updated["status"] == LATER


def test_the_gateway_stores_reports_for_a_job_in_an_unknown_phase(plane, kube, later_crd):
    reporter = Reporter(kube)
    hibernate(kube)
    with Gateway(plane) as gateway:
        reporter.send(gateway, 20)
        reporter.wait_percent(20)
    assert jobs.status(kube).items() >= LATER.items()


def test_the_cli_shows_and_suspends_a_job_in_an_unknown_phase(kube, later_crd):
    kube.create(build.job())
    hibernate(kube)
    _, row = plugin.output(kube, "list").splitlines()
    assert row.split()[0] == "job" and LATER["reason"] in row
    assert LATER["message"] in plugin.run(kube, "why", "job").stdout
    plugin.output(kube, "suspend", "job")
    assert kube.get("TrainJob", "job")["spec"]["suspend"]
