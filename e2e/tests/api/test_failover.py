"""Leader election among controllers, and between a controller and client-go."""

import signal
from contextlib import ExitStack

import pytest

from harness import build, project, wait
from harness.control_plane import SYSTEM_NAMESPACE
from harness.kube import ApiError
from harness.servers import Controller
from harness.webhooks import trainer_webhooks

SHORT = {"leaseDuration": "8s", "renewDeadline": "6s", "retryPeriod": "1s"}
# No test waits this long, so a hand-over can't come from the Lease running out.
LONG = {"leaseDuration": "600s", "renewDeadline": "500s", "retryPeriod": "1s"}


class Election:
    def __init__(self, plane, stack):
        self.plane, self.stack, self.name = plane, stack, plane.unique("election")

    def join(self, timing):
        settings = {"leaderElect": True, "resourceName": self.name, **timing}
        user = self.plane.unique("candidate")
        server = self.stack.enter_context(Controller(self.plane, {"leaderElection": settings}, user=user))
        server.user = user
        return server

    def pair(self, timing):
        leader = self.join(timing)
        self.wait_for(leader)
        return leader, self.join(timing)

    def spec(self):
        return (self.plane.system.find("Lease", self.name) or {}).get("spec", {})

    def holder(self):
        return self.spec().get("holderIdentity", "").rpartition("_")[0]

    def wait_for(self, server):
        wait.until_equal(self.holder, server.name, "the leader")


@pytest.fixture
def election(plane):
    with ExitStack() as stack:
        yield Election(plane, stack)


def submit(kube, name):
    kube.apply(build.runtime())
    kube.create(build.job(name))


def writes(recording, server):
    return [request for request in recording.requests(server.user) if request.is_write]


def test_a_standby_admits_jobs_and_writes_nothing(plane, kube, election):
    recording = plane.record()
    leader, standby = election.pair(LONG)
    with trainer_webhooks(plane, standby.port):
        with pytest.raises(ApiError, match="denied the request"):
            kube.create(build.job(runtime="absent"))
        submit(kube, "job")
        kube.wait_for("JobSet", "job")
    assert writes(recording, leader) and not writes(recording, standby)
    assert [server.metrics().total("leader_election_master_status") for server in (leader, standby)] == [1, 0]


def test_sigterm_hands_over_without_waiting_for_the_lease(kube, election):
    leader, standby = election.pair(LONG)
    assert leader.process.stop() == 0
    election.wait_for(standby)
    submit(kube, "job")
    kube.wait_for("JobSet", "job")
    assert election.spec()["leaseTransitions"] == 1


def test_a_stopping_standby_leaves_the_leader_alone(election):
    leader, standby = election.pair(LONG)
    assert standby.process.stop() == 0
    assert election.holder() == leader.name


def test_a_leader_frozen_past_its_lease_exits_without_a_write(plane, kube, election):
    leader, standby = election.pair(SHORT)
    leader.process.send(signal.SIGSTOP)
    # The frozen leader's watch holds this job's creation, and it would act on it first thing.
    submit(kube, "job")
    kube.wait_for("JobSet", "job")
    assert election.holder() == standby.name
    recording = plane.record()
    leader.process.send(signal.SIGCONT)
    assert leader.process.wait() != 0
    wait.stays(lambda: not writes(recording, leader), "the old leader has written nothing", 1)


def test_a_leader_that_cannot_reach_the_api_server_exits(plane, election):
    leader = election.join(SHORT)
    election.wait_for(leader)
    plane.api_server.send(signal.SIGSTOP)
    try:
        assert leader.process.wait() != 0
    finally:
        plane.api_server.send(signal.SIGCONT)
    assert "error: lost the leader Lease" in leader.process.log()


def test_a_deleted_lease_is_made_again_by_its_leader(plane, election):
    leader, _ = election.pair(LONG)
    plane.system.delete("Lease", election.name)
    assert wait.until(election.holder, "a new Lease") == leader.name
    assert leader.process.running


def test_client_go_and_the_controller_take_turns(plane, election):
    """kube-controller-manager elects with the library that Kubeflow Trainer uses."""
    first = election.join(SHORT)
    election.wait_for(first)
    command = [
        project.tool("kube-controller-manager"),
        f"--kubeconfig={plane.kubeconfig('client-go')}",
        "--controllers=ttl-controller",
        "--secure-port=0",
        f"--leader-elect-resource-name={election.name}",
        f"--leader-elect-resource-namespace={SYSTEM_NAMESPACE}",
        "--leader-elect-lease-duration=8s",
        "--leader-elect-renew-deadline=6s",
        "--leader-elect-retry-period=1s",
    ]
    rival = plane.spawn("client-go", command)
    election.stack.callback(rival.kill)
    rival.wait_until(lambda: "attempting to acquire" in rival.log().lower(), "client-go to stand")
    wait.stays(lambda: election.holder() == first.name, "we lead", 9)

    first.process.stop()
    rival.wait_until(lambda: "successfully acquired" in rival.log().lower(), "client-go to lead")
    identity, second = election.spec()["holderIdentity"], election.join(SHORT)
    wait.stays(lambda: election.spec()["holderIdentity"] == identity, "client-go leads", 9)
    rival.kill()
    election.wait_for(second)
