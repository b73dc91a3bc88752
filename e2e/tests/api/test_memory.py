"""The servers' memory doesn't follow the size of what is stored, or of what once was."""

import pytest

from harness import build, jobs, large, memory, wait, wire
from harness.control_plane import ControlPlane
from harness.crowd import crowd
from harness.reports import Reporter
from harness.servers import Controller, Gateway

MB = 1_000_000
LISTENER_BUDGET = 64 * memory.MIB


@pytest.fixture(scope="module")
def plane():
    """Its own, so that later servers needn't read what these tests store."""
    with ControlPlane() as plane:
        yield plane


def peak(server):
    return memory.peak_bytes(server.process.pid)


def beginning(stream):
    """Waits until the server answers or closes the connection."""
    try:
        return stream.recv(12)
    except ConnectionError:
        return b""


def test_the_snapshots_of_deleted_jobs_are_not_kept(plane, kube):
    count, size = 32, MB // 2
    kube.create(large.runtime_of_bytes(size))

    def come_and_go(name):
        kube.create(build.job(name))
        kube.wait_for("JobSet", name)
        kube.delete("TrainJob", name)
        kube.delete("JobSet", name)
        kube.delete("ConfigMap", f"{name}-runtime-snapshot")

    with Controller(plane) as controller:
        # The first jobs fill the buffers that all later ones use.
        for number in range(4):
            come_and_go(f"first-{number}")
        before = controller.process.resident_bytes()
        for number in range(count):
            come_and_go(f"job-{number}")

        def growth():
            return controller.process.resident_bytes() - before

        wait.until(lambda: growth() < count * size / 2, lambda: f"the controller to give back {growth()} bytes", 30)


def test_slow_readers_do_not_each_get_a_copy_of_the_metrics(plane, kube):
    count, readers = 100, 48
    metrics = [{"name": f"{number:064}", "value": "1"} for number in range(256)]
    for number in range(count):
        name = f"{number:x>49}"
        kube.create(build.job(name))
        progress = {"metrics": metrics, "lastUpdatedTime": build.timestamp()}
        kube.patch("TrainJob", f"{name}/status", {"status": {"trainerStatus": progress}})

    with Controller(plane, {"jobMetrics": {"maxSeriesPerJob": 256}}) as controller:
        jobs.wait_status(kube, name, reason="RuntimeNotFound")
        assert readers * len(controller.metrics().text) > 3 * LISTENER_BUDGET
        before = peak(controller)
        with crowd(wire.metrics_port(controller), readers, wire.head("GET", "/metrics"), ca_file=None) as streams:
            assert len(streams) == readers
            assert b"HTTP/1.1 200" in [beginning(stream) for stream in streams]
            assert controller.is_ready()
        assert peak(controller) - before < 2 * LISTENER_BUDGET
        overdue = controller.metrics().total("trainyard_connections_closed_total", reason="overdue")
        assert overdue == 0, "each had sent its whole request, so none may be dropped unread"


def test_servers_that_start_among_large_jobs_and_runtimes_stay_small(plane, kube):
    count, ours = 60, 8
    with Controller(plane) as controller, Gateway(plane) as gateway:
        empty = {server.role: peak(server) for server in (controller, gateway)}
    for number in range(count):
        job = large.job_of_bytes(MB, f"large-{number}", runtime="missing")
        if number >= ours:
            # The servers read it like any other, and the test needn't wait for its status.
            job["spec"]["managedBy"] = "kueue.x-k8s.io/multikueue"
        kube.create(job)
        kube.create(large.runtime_of_bytes(MB, f"large-{number}"))

    with Controller(plane) as controller, Gateway(plane) as gateway:
        wait.until_equal(lambda: controller.metrics().total("trainyard_jobs", phase="Pending"), ours, "the jobs", 180)
        pod = Reporter(kube, "large-0", create=False)
        pod.send(gateway, 5)
        pod.wait_percent(5)
        growth = {server.role: peak(server) - empty[server.role] for server in (controller, gateway)}
    # The gateway reads only the jobs.
    stored = {"controller": 2 * count * MB, "gateway": count * MB}
    assert all(growth[role] < stored[role] * 2 / 3 for role in stored), growth
