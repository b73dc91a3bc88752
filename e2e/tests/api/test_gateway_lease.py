"""What a replica's Lease promises the controller."""

import itertools
import resource
import signal
import socket
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import wait
from harness.control_plane import ControlPlane
from harness.kube import ApiError
from harness.reports import Reporter
from harness.servers import Gateway

WATCHED = {"trainyard/stall-timeout": "10m"}
WRITTEN, OTHERS_WRITTEN = "trainyard/written-until", "trainyard/others-written-until"
UNWRITABLE, LAST_REPORT, FLUSHED = "trainyard/unwritable", "trainyard/last-report", "trainyard/flushed"


def lease(gateway):
    found = gateway.plane.system.get("Lease", f"trainyard-gateway-{gateway.name}")
    assert found["metadata"]["labels"] == {"trainyard/gateway-lease": "true"}
    fields = found["spec"] | found["metadata"]["annotations"]
    times = fields.keys() & {"acquireTime", "renewTime", WRITTEN, OTHERS_WRITTEN, LAST_REPORT}
    return fields | {key: datetime.fromisoformat(fields[key]) for key in times}


def next_lease(gateway, after=None):
    after = after or datetime.now(UTC)
    return wait.until(lambda: found if (found := lease(gateway))["renewTime"] > after else None, "a renewal")


def keeps_connection(pod, gateway, percent):
    reply = pod.post(gateway, percent)
    assert reply.status_code == 200
    return reply.headers.get("Connection") != "close"


@contextmanager
def refusing_writes(kube, kind, name):
    """An admission policy refuses every write of one object."""
    path = kube.path(kind)
    group, plural = path.split("/")[2], path.split("/")[-1]
    policy = {"name": f"refuse-{kube.namespace}-{name}"}
    rule = {"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
    is_another = f"request.namespace != '{kube.namespace}' || request.name != '{name}'"
    spec = {
        "matchConstraints": {"resourceRules": [rule | {"resources": [plural, f"{plural}/status"]}]},
        "validations": [{"expression": is_another, "message": "refused by the test"}],
    }
    binding = {"policyName": policy["name"], "validationActions": ["Deny"]}
    kube.create({"kind": "ValidatingAdmissionPolicy", "metadata": policy, "spec": spec})
    kube.create({"kind": "ValidatingAdmissionPolicyBinding", "metadata": policy, "spec": binding})

    def is_refused():
        try:
            kube.create(kube.find(kind, name) or {"kind": kind, "metadata": {"name": name}}, dry_run=True)
        except ApiError as error:
            return "refused by the test" in str(error)

    try:
        wait.until(is_refused, "the policy to take effect")
        yield
    finally:
        kube.delete("ValidatingAdmissionPolicyBinding", policy["name"])
        kube.delete("ValidatingAdmissionPolicy", policy["name"])


@contextmanager
def descriptor_limit(gateway, limit):
    before = resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE, (limit, before[1]))
    try:
        yield
    finally:
        resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE, before)


def test_written_until_waits_for_jobs_with_a_stall_timeout_and_a_clean_stop_says_so(plane, kube):
    other, watched = Reporter(kube, "other"), Reporter(kube, "watched", annotations=WATCHED)
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1}}) as gateway:
        other.send(gateway, 1)
        other.wait_percent(1)
        other.send(gateway, 2)
        caught_up = next_lease(gateway)
        assert caught_up[WRITTEN] == caught_up["renewTime"]

        watched.send(gateway, 1)
        first_answered = datetime.now(UTC)
        watched.send(gateway, 2)
        behind = next_lease(gateway)
        assert caught_up["renewTime"] <= behind[WRITTEN] <= first_answered
        assert behind["acquireTime"] == caught_up["acquireTime"] and FLUSHED not in behind

        assert gateway.process.stop() == 0
        stopped = lease(gateway)
        assert stopped[FLUSHED] == "true" and stopped[WRITTEN] > first_answered
        assert watched.stored()["progressPercentage"] == 2

        restarted = next_lease(gateway.start())
        assert restarted["acquireTime"] > stopped["renewTime"] and FLUSHED not in restarted


def test_a_replica_that_was_frozen_starts_a_new_term(plane):
    with Gateway(plane) as gateway:
        next_lease(gateway)
        gateway.process.send(signal.SIGSTOP)
        time.sleep(10)
        thawed = datetime.now(UTC)
        gateway.process.send(signal.SIGCONT)
        assert next_lease(gateway)["acquireTime"] >= thawed


def test_the_last_report_is_the_last_that_was_accepted_from_any_job(plane, kube):
    pod = Reporter(kube)
    with Gateway(plane) as gateway:
        assert LAST_REPORT not in next_lease(gateway)
        before = datetime.now(UTC)
        pod.send(gateway, 1)
        after = datetime.now(UTC)
        assert pod.post(gateway, 101).status_code == 422
        assert before <= next_lease(gateway)[LAST_REPORT] <= after


def test_a_job_whose_writes_are_refused_is_named_and_holds_no_other_back(plane, kube):
    refused, other = (Reporter(kube, name, annotations=WATCHED) for name in ("refused", "other"))
    with Gateway(plane) as gateway:

        def unwritable_jobs():
            return gateway.metrics().total("trainyard_gateway_unwritable_jobs")

        with refusing_writes(kube, "TrainJob", "refused"):
            refused.send(gateway, 1)
            answered = datetime.now(UTC)
            other.send(gateway, 1)
            other.wait_percent(1)
            wait.until_equal(unwritable_jobs, 1, "the gauge")
            found = next_lease(gateway)
            assert found[UNWRITABLE] == f"{kube.namespace}/refused"
            assert found[WRITTEN] <= answered and found[OTHERS_WRITTEN] == found["renewTime"]

        refused.wait_percent(1)
        wait.until_equal(unwritable_jobs, 0, "the gauge")
        assert not next_lease(gateway).keys() & {UNWRITABLE, OTHERS_WRITTEN}


def test_a_replica_is_not_ready_before_its_first_lease(plane, kube):
    pod, gateway = Reporter(kube), Gateway(plane)
    with ExitStack() as stack:
        with refusing_writes(plane.system, "Lease", f"trainyard-gateway-{gateway.name}"):
            stack.callback(gateway.launch().process.kill)
            gateway.process.wait_until(lambda: "can't renew the Lease" in gateway.process.log(), "a refusal")
            assert not gateway.is_ready() and not keeps_connection(pod, gateway, 1)
        gateway.wait_ready()
        assert lease(gateway) and keeps_connection(pod, gateway, 2)


def test_a_replica_is_ready_without_the_crd():
    with ControlPlane(crds=[]) as plane, Gateway(plane) as gateway:
        assert lease(gateway)["holderIdentity"].endswith(gateway.name)


def test_a_replica_whose_requests_hang_sends_its_clients_away_and_keeps_their_reports(plane, kube):
    pod = Reporter(kube)
    with Gateway(plane) as gateway:
        assert keeps_connection(pod, gateway, 1)
        pod.wait_percent(1)
        before = next_lease(gateway)
        plane.api_server.send(signal.SIGSTOP)
        try:
            # The controller writes the Lease off after 15 s, and the probe needs 4 s of those.
            wait.until(lambda: not gateway.is_ready(), "readiness to fail", timeout=10)
            assert not keeps_connection(pod, gateway, 2)
        finally:
            plane.api_server.send(signal.SIGCONT)
        pod.wait_percent(2)
        gateway.wait_ready()
        assert keeps_connection(pod, gateway, 3)
        assert next_lease(gateway)["acquireTime"] > before["renewTime"]


def test_a_replica_without_descriptors_starts_a_term_at_each_renewal_and_sends_its_clients_away(plane, kube):
    pod = Reporter(kube)
    with Gateway(plane) as gateway, plane.http() as kept:
        # Until there are descriptors again, only connections that are open already get an answer.
        assert kept.get(f"{gateway.health_url}/readyz").ok and keeps_connection(pod, gateway, 1)
        pod.wait_percent(1)
        with descriptor_limit(gateway, 3):
            for _ in range(2):
                found = next_lease(gateway)
                assert found["acquireTime"] == found["renewTime"]
            assert kept.get(f"{gateway.health_url}/readyz", timeout=10).text == "not ready: descriptors\n"
            assert not keeps_connection(pod, gateway, 2)
        gateway.wait_ready()
        assert keeps_connection(pod, gateway, 3)
        assert next_lease(gateway)["acquireTime"] == next_lease(gateway)["acquireTime"]


def test_running_out_of_descriptors_between_two_renewals_ends_the_term(plane):
    with Gateway(plane) as gateway:

        def open_descriptors():
            return len(list(Path(f"/proc/{gateway.process.pid}/fd").iterdir()))

        before, limit = next_lease(gateway), open_descriptors() + 5
        with ExitStack() as connections, descriptor_limit(gateway, limit):
            for _ in range(10):
                connections.enter_context(socket.create_connection(("127.0.0.1", gateway.port), 10))
            wait.until(lambda: open_descriptors() >= limit, "the last descriptor to be taken")
            # A worker looks for a free one a moment after the connection was accepted.
            time.sleep(0.3)
        assert next_lease(gateway)["acquireTime"] > before["renewTime"]


def test_a_long_flush_keeps_the_term_and_promises_nothing_past_the_signal(plane, kube):
    first, *pods = (Reporter(kube, f"job-{number}") for number in range(4))
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1, "shutdownQPS": 0.25}}) as gateway:
        first.send(gateway, 1)
        first.wait_percent(1)
        for pod in pods:
            pod.send(gateway, 1)
        term = lease(gateway)["acquireTime"]
        gateway.process.send(signal.SIGTERM)
        wait.until(lambda: not gateway.is_ready(), "the signal to arrive")
        signalled = datetime.now(UTC)

        renewals = [next_lease(gateway)]
        while FLUSHED not in renewals[-1]:
            renewals.append(next_lease(gateway, after=renewals[-1]["renewTime"]))
        assert gateway.process.wait() == 0
    assert renewals[-1]["renewTime"] - signalled > timedelta(seconds=15), "longer than the Lease lasts"
    assert all(new["renewTime"] - old["renewTime"] < timedelta(seconds=6) for old, new in itertools.pairwise(renewals))
    assert {found["acquireTime"] for found in renewals} == {term}
    assert max(found[WRITTEN] for found in renewals) <= signalled
