"""A refusal that is worded anew each time is still one refusal."""

from harness import build, jobs, wait
from harness.policies import refusing_jobsets_in_new_words


def test_it_is_retried_with_a_backoff_and_told_once(plane, kube, controller):
    kube.create(build.runtime())
    recording = plane.record()

    def attempts():
        return sum(r.verb == "create" for r in recording.requests("controller", kube.namespace, "jobsets"))

    with refusing_jobsets_in_new_words(kube):
        kube.create(build.job())
        assert "attempt" in jobs.wait_status(kube, reason="CreateFailed")["message"]
        # Doubling from 0.25 s, the twelfth attempt comes after more than two minutes.
        wait.stays(lambda: attempts() < 12, "there are few attempts", seconds=4)
        wait.until(lambda: attempts() >= 4, "the retries")
    jobs.wait_status(kube, reason="Starting")
    assert [e["reason"] for e in jobs.events(kube) if e["type"] == "Warning"] == ["TrainJobResourcesCreationFailed"]
