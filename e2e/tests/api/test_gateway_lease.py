"""What a replica's Lease promises the controller."""

import signal
import time
from datetime import UTC, datetime

from harness import wait
from harness.reports import Reporter
from harness.servers import Gateway

WATCHED = {"trainyard/stall-timeout": "10m"}


def lease(gateway):
    found = gateway.plane.system.wait_for("Lease", f"trainyard-gateway-{gateway.name}")
    assert found["metadata"]["labels"] == {"trainyard/gateway-lease": "true"}
    fields = found["spec"] | found["metadata"]["annotations"]
    times = ("acquireTime", "renewTime", "trainyard/written-until")
    return fields | {key: datetime.fromisoformat(fields[key]) for key in times}


def next_lease(gateway):
    now = datetime.now(UTC)
    return wait.until(lambda: found if (found := lease(gateway))["renewTime"] > now else None, "a renewal")


def test_written_until_waits_for_jobs_with_a_stall_timeout_and_a_clean_stop_says_so(plane, kube):
    other, watched = Reporter(kube, "other"), Reporter(kube, "watched", annotations=WATCHED)
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1}}) as gateway:
        other.send(gateway, 1)
        other.wait_percent(1)
        other.send(gateway, 2)
        caught_up = next_lease(gateway)
        assert caught_up["trainyard/written-until"] == caught_up["renewTime"]

        watched.send(gateway, 1)
        first_answered = datetime.now(UTC)
        watched.send(gateway, 2)
        behind = next_lease(gateway)
        assert caught_up["renewTime"] <= behind["trainyard/written-until"] <= first_answered
        assert behind["acquireTime"] == caught_up["acquireTime"] and "trainyard/flushed" not in behind

        assert gateway.process.stop() == 0
        stopped = lease(gateway)
        assert stopped["trainyard/flushed"] == "true" and stopped["trainyard/written-until"] > first_answered
        assert watched.stored()["progressPercentage"] == 2

        restarted = next_lease(gateway.start())
        assert restarted["acquireTime"] > stopped["renewTime"] and "trainyard/flushed" not in restarted


def test_a_replica_that_was_frozen_starts_a_new_term(plane):
    with Gateway(plane) as gateway:
        next_lease(gateway)
        gateway.process.send(signal.SIGSTOP)
        time.sleep(10)
        thawed = datetime.now(UTC)
        gateway.process.send(signal.SIGCONT)
        assert next_lease(gateway)["acquireTime"] >= thawed
