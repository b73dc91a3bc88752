"""Connections to the API server go silent without closing, as when a NAT forgets them. New ones work."""

import time
from types import SimpleNamespace

import pytest

from harness import build, jobs, plugin, wait
from harness.kube import Kube
from harness.network import Relay
from harness.reports import Reporter
from harness.servers import Controller, Gateway

PROMISED_SECONDS = 60


def known_jobs(gateway):
    return gateway.metrics().total("trainyard_gateway_jobs")


@pytest.fixture(scope="module")
def silenced(plane):
    """Both servers and the CLI each miss a change. They miss it together, so that the tests wait only once."""
    kube = plane.new_namespace()
    kube.create(build.runtime())
    # The controller leaves this one's status to the test.
    kube.create(build.job("watched", managedBy="kueue.x-k8s.io/multikueue"))
    with (
        Relay(lambda: plane.port) as link,
        Controller(plane, api_url=link.url),
        Gateway(plane, api_url=link.url) as gateway,
        plugin.Running(Kube(plane.kubeconfig("user", url=link.url), kube.namespace), "watch", "watched") as watch,
    ):
        before = known_jobs(gateway)
        kube.create(build.job("first"))
        jobs.wait_status(kube, "first", reason="Starting")
        wait.until_equal(lambda: known_jobs(gateway), before + 1, "the gateway's jobs")
        kube.patch("TrainJob", "watched/status", {"status": {"phase": "Running"}})
        watch.expect("Running")

        link.silence()
        deadline = time.monotonic() + PROMISED_SECONDS
        kube.create(build.job("second"))
        ended = {"type": "Complete", "status": "True", "reason": "Completed", "message": "It ended."}
        status = {"phase": "Complete", "conditions": [ended | {"lastTransitionTime": build.timestamp()}]}
        kube.patch("TrainJob", "watched/status", {"status": status})

        def is_unnoticed():
            return not kube.find("JobSet", "second") and known_jobs(gateway) == before + 1

        wait.stays(lambda: is_unnoticed() and "Complete" not in watch.text, "the fault is in force")
        yield SimpleNamespace(
            kube=kube, gateway=gateway, watch=watch, jobs=before + 2, left=lambda: deadline - time.monotonic()
        )
    kube.delete_all("TrainJob")


def test_the_controller_starts_the_job_that_it_missed(silenced):
    assert silenced.kube.wait_for("JobSet", "second", silenced.left())


def test_the_cli_shows_the_end_that_it_missed(silenced):
    silenced.watch.expect("Complete", silenced.left())
    assert silenced.watch.wait() == 0


def test_the_gateway_learns_of_the_job_that_it_missed_and_stores_its_reports(silenced):
    wait.until_equal(lambda: known_jobs(silenced.gateway), silenced.jobs, "the gateway's jobs", silenced.left())
    pod = Reporter(silenced.kube, "second", create=False)
    wait.until(lambda: pod.post(silenced.gateway, 7).ok, "a report to be taken")
    assert pod.wait_percent(7)
