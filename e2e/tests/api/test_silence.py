"""Whose silence it is: the job's own, or that of a gateway, a clock or the API server."""

import resource
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from harness import clock, jobs, pods, wait
from harness.network import Relay, Service
from harness.policies import refusing_the_gateways_writes
from harness.reports import Reporter
from harness.servers import Gateway
from harness.trainer import TIMEOUT, Trainer, assert_no_stall

pytestmark = pytest.mark.usefixtures("real_neighbours", "fresh_controller")


def test_a_gateway_that_has_lost_the_api_server_sends_its_clients_elsewhere(plane, kube, fresh_gateway):
    with (
        Relay(lambda: plane.port) as link,
        Gateway(plane, api_url=link.url) as cut_off,
        Service(plane, [cut_off]) as service,
    ):
        trainer = Trainer(kube, on_stall="fail")
        with trainer.reporting(service):
            # The trainer's connection stays with the replica that it has.
            service.replicas.append(fresh_gateway)
            link.cut()
            trainer.percent = 20
            wait.until(
                lambda: trainer.has_stalled() or trainer.stored()["progressPercentage"] == 20,
                "a report to reach the other replica",
            )
            assert_no_stall(trainer, seconds=2)
        assert not cut_off.is_ready()


@contextmanager
def out_of_descriptors(process):
    """It keeps those that it has, and so its connections to the API server."""
    soft, hard = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (3, hard))
    try:
        yield
    finally:
        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (soft, hard))


def test_no_stall_while_the_gateway_is_out_of_descriptors(kube, fresh_gateway):
    trainer = Trainer(kube, on_stall="fail")
    with trainer.reporting(fresh_gateway, keep_alive=False):
        with out_of_descriptors(fresh_gateway.process):
            assert_no_stall(trainer, seconds=1)
            trainer.percent = 20
            assert_no_stall(trainer)
            assert trainer.stored()["progressPercentage"] == 10, "no report got through"
        trainer.wait_percent(20)
        assert_no_stall(trainer, seconds=1)
    trainer.wait_given_up()


def lead(stored_report):
    """How far the clock of the gateway that stored it is ahead of ours."""
    return datetime.fromisoformat(stored_report["observedTime"]) - datetime.now(UTC)


def test_a_gateway_whose_clock_is_behind_neither_causes_a_stall_nor_hides_one(plane, kube, fresh_gateway):
    behind = Gateway(plane)
    with clock.skewed(behind, -30):
        trainer = Trainer(kube, on_stall="fail", age=60)
        with trainer.reporting(behind):
            assert lead(trainer.stored()) < timedelta(seconds=-29)
            assert_no_stall(trainer)
        trainer.wait_given_up()


def test_reports_are_stored_after_a_clock_has_jumped_ahead_once(plane, kube, fresh_gateway):
    jumpy, reporter = Gateway(plane), Reporter(kube)
    with clock.skewed(jumpy) as its_clock:
        its_clock.set(1200)
        reporter.send(jumpy, 10)
        assert lead(reporter.wait_percent(10)) > timedelta(minutes=15)
        its_clock.set(0)
        for gateway, percent in [(fresh_gateway, 20), (jumpy, 30), (fresh_gateway, 40)]:
            reporter.send(gateway, percent)
            stored = reporter.wait_percent(percent)
        assert lead(stored) < timedelta(0)


def test_jobs_that_hung_earlier_are_no_excuse_for_a_later_one(kube, fresh_gateway):
    earlier = [Trainer(kube, f"earlier-{number}", "fail") for number in range(3)]
    later = Trainer(kube, "later", "fail")
    for trainer in earlier:
        trainer.send(fresh_gateway, 10)
    for trainer in earlier:
        assert "network" in jobs.wait_status(kube, trainer.name, phase="Stalled")["message"]
    wait.stays(lambda: all(jobs.status(kube, each.name)["phase"] == "Stalled" for each in earlier), "they stay", 2)

    later.send(fresh_gateway, 10)
    later.wait_given_up()
    assert all(jobs.status(kube, each.name)["phase"] == "Stalled" for each in earlier), "the network may be down again"

    # Any job's reports show that it works.
    with Trainer(kube, "bystander", stall_timeout="1h").reporting(fresh_gateway):
        for trainer in earlier:
            trainer.wait_given_up()


def test_a_job_whose_writes_are_refused_is_exempt_and_holds_up_no_other(plane, kube, fresh_controller, fresh_gateway):
    def gauges():
        exempt = fresh_controller.metrics().series("trainyard_job_stall_exempt", namespace=kube.namespace)
        unwritable = fresh_gateway.metrics().total("trainyard_gateway_unwritable_jobs")
        return unwritable, [series.labels["trainjob"] for series in exempt if series.value]

    refused, hung = Trainer(kube, "refused", "fail"), Trainer(kube, "hung", "fail")
    recording = plane.record()
    with refused.reporting(fresh_gateway):
        with refusing_the_gateways_writes(kube, "refused"):
            wait.until(lambda: any(r.code == 422 for r in recording.requests("gateway")), "a write to be refused")
            refused.percent = 20
            hung.send(fresh_gateway, 10)
            hung.wait_given_up()
            # Its stored report is the older of the two.
            assert_no_stall(refused, seconds=2)
            wait.until_equal(gauges, (1, ["refused"]), "the gauges")
        refused.wait_percent(20)
        wait.until_equal(gauges, (0, []), "the gauges")
        assert not refused.has_stalled()
    refused.wait_given_up()


def test_a_job_that_hangs_after_its_container_was_restarted_stalls(kube, fresh_gateway):
    startup = 3
    trainer = Trainer(kube, on_stall="fail")
    time.sleep(startup)
    with trainer.reporting(fresh_gateway):
        time.sleep(1)
    # A container's times are whole seconds, and the last report must be clearly the old one's.
    time.sleep(1)
    restarted = time.monotonic()
    pods.restart(kube, trainer.running, pods.terminated(1, "RuntimeError: CUDA error"))
    allowed = TIMEOUT + 2 * startup
    assert trainer.wait_stalled() - restarted >= allowed - 1, "it has time to start up again"
    trainer.wait_given_up()


def test_clean_rollouts_of_the_gateway_reset_no_clock(plane, kube, fresh_gateway):
    """No replica lives as long as the timeout, so only a clock that is carried on can run out."""
    trainer = Trainer(kube, on_stall="report", stall_timeout="20s")
    trainer.send(fresh_gateway, 10)
    trainer.wait_percent(10)
    old, deadline = fresh_gateway, time.monotonic() + 60
    with ExitStack() as stack:
        while not trainer.has_stalled():
            assert time.monotonic() < deadline, "the stall clock starts again with each rollout"
            new = stack.enter_context(Gateway(plane))
            assert old.process.stop() == 0
            old = new
            # While the old replica lingers, a clock can't be seen to run out.
            time.sleep(4)
