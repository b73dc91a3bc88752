"""The worst loads that we know, at full size, against the chart's memory limits."""

from contextlib import contextmanager

import pytest
import yaml

from harness import build, helm, jobs, large, memory, wait, wire
from harness.control_plane import ControlPlane
from harness.crowd import crowd
from harness.kube import ApiError
from harness.reports import Reporter
from harness.servers import Controller, Gateway
from harness.webhooks import trainer_webhooks

pytestmark = pytest.mark.slow


@pytest.fixture
def plane():
    with ControlPlane() as plane:
        yield plane


@contextmanager
def within_its_limit(server):
    limit = yaml.safe_load((helm.CHART / "values.yaml").read_text())[server.role]["resources"]["limits"]["memory"]
    with server:
        yield server
        assert server.is_ready()
        assert memory.peak_bytes(server.process.pid) < int(limit[:-2]) << {"Mi": 20, "Gi": 30}[limit[-2:]]


def assert_a_neighbour_starts_a_job(plane):
    neighbour = plane.new_namespace()
    neighbour.create(build.runtime())
    neighbour.create(build.job())
    assert neighbour.wait_for("JobSet", "job")


def test_250_jobs_of_the_largest_size_fit(plane, kube):
    count = 250
    kube.create(build.runtime())
    for number in range(count):
        kube.create(large.job_of_bytes(1_500_000, f"job-{number}"))
    with within_its_limit(Controller(plane)) as controller, within_its_limit(Gateway(plane)) as gateway:
        assert_a_neighbour_starts_a_job(plane)

        def pending():
            return controller.metrics().total("trainyard_jobs", phase="Pending")

        wait.until_equal(pending, count + 1, "the jobs with a status", 900)
        assert jobs.status(kube, "job-0")["reason"] == "Starting"
        assert gateway.metrics().total("trainyard_gateway_jobs") == count + 1


def test_600_steps_with_a_megabyte_of_arguments_each_are_never_rendered(plane, kube):
    kube.create(large.runtime_of_trainers(600))
    kube.create(large.job_of_bytes(1_000_000))
    with within_its_limit(Controller(plane)) as controller, trainer_webhooks(plane, controller.port):
        assert "100" in jobs.wait_status(kube, reason="InvalidSpec")["message"]
        with pytest.raises(ApiError, match=r"403 .*\b100\b"):
            kube.create(large.job_of_bytes(1_000_000, "another"))
        assert_a_neighbour_starts_a_job(plane)


def test_60000_mistakes_in_one_job_get_a_refusal(plane, kube):
    kube.create(build.runtime())
    selector = {f"bad {number}": "" for number in range(60_000)}
    with within_its_limit(Controller(plane)) as controller, trainer_webhooks(plane, controller.port):
        with pytest.raises(ApiError, match=r"403 .*bad 0"):
            kube.create(build.job(runtimePatches=[build.pod_patch(nodeSelector=selector)]))
        assert_a_neighbour_starts_a_job(plane)


def test_200_unfinished_reviews_of_8_megabytes_keep_no_job_out(plane):
    with (
        within_its_limit(Controller(plane)) as controller,
        trainer_webhooks(plane, controller.port),
        crowd(controller.port, 200, wire.unfinished_review(8_000_000), ca_file=plane.ca_file) as streams,
    ):
        assert len(streams) > 180 and controller.is_ready()
        assert_a_neighbour_starts_a_job(plane)


def test_8000_unfinished_heads_keep_no_report_out(plane, kube):
    pod = Reporter(kube)
    with (
        within_its_limit(Gateway(plane)) as gateway,
        crowd(gateway.port, 8000, wire.unfinished_head(130_000), ca_file=plane.ca_file, used=True) as streams,
    ):
        assert len(streams) > 7200 and gateway.is_ready()
        pod.send(gateway, 1)
        pod.wait_percent(1)
