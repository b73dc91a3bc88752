"""Tests against a real API server. Pods are stored but never run."""

from contextlib import ExitStack

import pytest

from harness import neighbours
from harness.control_plane import ControlPlane
from harness.installation import Installation
from harness.servers import Controller, Gateway
from harness.webhooks import trainer_webhooks

SLOWEST = [
    *("test_stalls", "test_silence", "test_gateway_delivery", "test_chaos", "test_lifecycle", "test_failover"),
    *("test_memory", "test_limits_stored", "test_limits", "test_dead_watches", "test_fairness", "test_crowds"),
    *("test_recovery", "test_gateway_issuer", "test_ca_rotation", "test_going_back"),
]


def pytest_collection_modifyitems(items):
    """Workers take files in this order, so none begins a long one while the others finish."""
    items.sort(key=lambda item: SLOWEST.index(item.path.stem) if item.path.stem in SLOWEST else len(SLOWEST))


@pytest.fixture(scope="session")
def plane():
    with ControlPlane() as plane:
        yield plane


@pytest.fixture(scope="module")
def controller(plane):
    with Controller(plane) as server:
        yield server


@pytest.fixture(scope="module")
def webhooks(plane, controller):
    with trainer_webhooks(plane, controller.port):
        yield


@pytest.fixture(scope="module")
def real_neighbours(plane):
    with neighbours.running(plane):
        yield


@pytest.fixture(scope="module")
def gateway(plane):
    with Gateway(plane) as server:
        yield server


@pytest.fixture
def installation(plane):
    with ExitStack() as stack:
        yield Installation(plane, stack)


@pytest.fixture
def no_gateways(plane):
    """An earlier test's gateway was killed, which would hold the stall clocks until its Lease is written off."""
    plane.system.delete_all("Lease", labels="trainyard/gateway-lease")


@pytest.fixture
def fresh_controller(plane, no_gateways):
    with Controller(plane) as server:
        yield server


@pytest.fixture
def fresh_gateway(plane, no_gateways):
    with Gateway(plane) as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Adds the end of the newest server logs to a failure."""
    report = yield
    if report.failed and (plane := item.funcargs.get("plane")):
        logs = [log for role in ("controller", "gateway") for log in plane.folder.glob(f"{role}-*.log")]
        for log in sorted(logs, key=lambda log: log.stat().st_mtime)[-3:]:
            report.sections.append((log.name, log.read_text(errors="replace")[-3000:]))
    return report
