"""Clients without a token can't take a listener's connections or memory from those with one."""

import http.client
import json
import resource
import ssl
from contextlib import ExitStack, closing

import pytest

from harness import build, memory, wait, wire
from harness.crowd import crowd
from harness.reports import Reporter, report
from harness.servers import Controller, Gateway
from harness.webhooks import trainer_webhooks

DESCRIPTORS = 400


def with_descriptors(server, soft, hard):
    server.command = ["prlimit", f"--nofile={soft}:{hard}", *server.command]
    return server


def one_connection(gateway):
    """Unlike a usual client, it fails rather than connect again."""
    context = ssl.create_default_context(cafile=gateway.plane.ca_file)
    connection = http.client.HTTPSConnection("127.0.0.1", gateway.port, timeout=60, context=context)
    connection.connect()
    connection.auto_open = False
    return closing(connection)


def post(connection, pod, percent, token=None):
    headers = {"Authorization": f"Bearer {token or pod.token}"}
    connection.request("POST", f"/apis/{pod.audience}", json.dumps(report(percent)), headers)
    with connection.getresponse() as reply:
        reply.read()
        return reply.status


def assert_starts_a_job(kube):
    kube.create(build.runtime())
    kube.create(build.job())
    assert kube.wait_for("JobSet", "job")


@pytest.mark.parametrize("role", [Controller, Gateway])
def test_the_soft_limit_on_descriptors_is_raised_to_the_hard_one(plane, role):
    with with_descriptors(role(plane), 256, 1000) as server:
        assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE) == (1000, 1000)


def test_a_full_gateway_closes_the_oldest_connections_that_have_proved_nothing(plane, kube):
    pod, most = Reporter(kube), 40
    with (
        Gateway(plane, {"statusServer": {"maxConnections": most}}) as gateway,
        one_connection(gateway) as proved,
        one_connection(gateway) as refused,
    ):
        assert (post(proved, pod, 1), post(refused, pod, 1, "forged")) == (200, 403)
        with (
            crowd(gateway.port, most // 2, ca_file=plane.ca_file, used=True) as early,
            crowd(gateway.port, most, ca_file=plane.ca_file, used=True),
            crowd(gateway.port, most // 4, ca_file=plane.ca_file, used=True) as late,
        ):
            assert (len(early), len(late)) == (most // 2, most // 4)
            wait.until(lambda: all(map(wire.is_closed, [refused.sock, *early])), "the oldest to be closed")
            assert not any(map(wire.is_closed, late))
            assert post(proved, pod, 2) == 200
        pod.wait_percent(2)


def test_more_idle_connections_than_descriptors_keep_no_report_out(plane, kube):
    pod = Reporter(kube)
    with with_descriptors(Gateway(plane), DESCRIPTORS, DESCRIPTORS) as gateway, one_connection(gateway) as kept:
        assert post(kept, pod, 1) == 200
        with ExitStack() as stack:
            stack.enter_context(crowd(gateway.port, DESCRIPTORS, ca_file=plane.ca_file, used=True))
            for port in (wire.probe_port(gateway), wire.metrics_port(gateway)):
                stack.enter_context(crowd(port, DESCRIPTORS, ca_file=None, used=True))
            assert gateway.is_ready() and gateway.metrics().total("trainyard_build_info") == 1
            assert post(kept, pod, 2) == 200
            pod.send(gateway, 3)
            pod.wait_percent(3)


def test_more_idle_connections_than_descriptors_keep_no_job_out(plane, kube):
    with ExitStack() as stack:
        controller = stack.enter_context(with_descriptors(Controller(plane), DESCRIPTORS, DESCRIPTORS))
        stack.enter_context(trainer_webhooks(plane, controller.port))
        stack.enter_context(crowd(controller.port, DESCRIPTORS, ca_file=plane.ca_file, used=True))
        for port in (wire.probe_port(controller), wire.metrics_port(controller)):
            stack.enter_context(crowd(port, DESCRIPTORS, ca_file=None, used=True))
        assert controller.is_ready() and controller.metrics().total("trainyard_build_info") == 1
        assert_starts_a_job(kube)


def test_unfinished_heads_share_one_budget_of_memory(plane, kube):
    pod, count, data = Reporter(kube), 1200, wire.unfinished_head(120_000)
    with Gateway(plane) as gateway, one_connection(gateway) as kept:
        assert post(kept, pod, 1) == 200
        before = memory.peak_bytes(gateway.process.pid)
        with crowd(gateway.port, count, data, ca_file=plane.ca_file, used=True) as streams:
            assert len(streams) > 0.9 * count
            assert gateway.is_ready() and post(kept, pod, 2) == 200
            pod.send(gateway, 3)
            pod.wait_percent(3)
        assert memory.peak_bytes(gateway.process.pid) - before < count * len(data) * 2 / 3


def test_unfinished_reviews_share_one_budget_of_memory(plane, kube):
    count, data = 64, wire.unfinished_review(8_000_000)
    with Controller(plane) as controller, trainer_webhooks(plane, controller.port):
        before = memory.peak_bytes(controller.process.pid)
        with crowd(controller.port, count, data, ca_file=plane.ca_file) as streams:
            assert len(streams) > 0.9 * count
            assert controller.is_ready()
            assert_starts_a_job(kube)
        assert memory.peak_bytes(controller.process.pid) - before < count * len(data) / 2
