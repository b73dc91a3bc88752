"""Who can write to which job."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

from harness import audit, build, project, tokens, wait
from harness.certificates import new_key
from harness.network import Relay
from harness.reports import Reporter, crowd, report
from harness.servers import Gateway

REVIEWS = "trainyard_gateway_token_reviews_total"


@pytest.fixture(scope="module")
def gateway(plane):
    with Gateway(plane, flags=["--zap-log-level=5"]) as server:
        yield server


def assert_not_logged(gateway, *secrets):
    log = gateway.process.log()
    assert not [part for token in secrets for part in token.split(".")[1:] if part and part[-30:] in log]


def restricted(plane, without, config=None):
    """A gateway with the rights that we install, less one. Also returns a function that grants that one."""
    installed = project.documents((project.ROOT / "manifests/install/gateway.yaml").read_text())
    rules = [rule for role in installed if role["kind"] in ("Role", "ClusterRole") for rule in role["rules"]]
    kept = [rule for rule in rules if without not in rule.get("resources", []) + rule.get("nonResourceURLs", [])]
    assert len(kept) == len(rules) - 1
    name = plane.unique("restricted")
    plane.kube.create({"kind": "ClusterRole", "metadata": {"name": name}, "rules": kept})
    binding = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": name}]}
    plane.kube.create({"kind": "ClusterRoleBinding", "metadata": {"name": name}, **binding})
    flags = [f"--kubeconfig={plane.kubeconfig(name, [audit.AUDITED_GROUP])}", "--zap-log-level=5"]
    return Gateway(plane, config, flags), lambda: plane.kube.patch("ClusterRole", name, {"rules": rules})


def test_a_token_that_is_not_for_this_job_is_refused_without_a_review(plane, gateway, kube):
    pod, other, stranger = Reporter(kube), Reporter(kube, "other"), new_key(use_rsa=True)
    for reporter in (pod, other):
        reporter.send(gateway, 1)
        reporter.wait_percent(1)
    header, claims, signature = pod.token.split(".")
    now = int(time.time())
    bad = {
        "another job": other.token,
        "another namespace": tokens.pod_token(plane.new_namespace(), "pod", pod.audience),
        "another audience": tokens.pod_token(kube, pod.pod, plane.url),
        "expired": tokens.reissue(pod.token, plane.signing_key, {"exp": now - 1}),
        "not valid yet": tokens.reissue(pod.token, plane.signing_key, {"nbf": now + 600}),
        "alg none": tokens.reissue(pod.token, None, header={"alg": "none"}),
        "alg HS256": tokens.reissue(pod.token, plane.signing_key, header={"alg": "HS256"}),
        "a wrong key": tokens.reissue(pod.token, stranger),
        "other claims": tokens.reissue(pod.token, None, {"exp": now + 10**6}) + signature,
        "no signature": f"{header}.{claims}.",
        "empty": "",
    }
    recording = plane.record()
    codes = {case: pod.post(gateway, 2, token).status_code for case, token in bad.items()}
    assert codes == dict.fromkeys(bad, 403)
    assert not recording.requests(resource="tokenreviews")
    assert pod.stored()["progressPercentage"] == 1
    assert_not_logged(gateway, pod.token, *bad.values())

    # The cases above fail for their one change, and not for how they were made.
    assert pod.post(gateway, 3, tokens.reissue(pod.token, plane.signing_key, {"exp": now + 600})).ok
    pod.wait_percent(3)


def test_an_unknown_key_or_algorithm_is_left_to_a_review(plane, gateway, kube):
    pod, stranger = Reporter(kube), new_key(use_rsa=True)
    headers = [{"kid": None}, {"alg": "ES512"}, *({"kid": str(n)} for n in range(20))]
    recording, start = plane.record(), time.monotonic()
    for header in headers:
        forged = tokens.reissue(pod.token, stranger, header=header)
        wait.until_equal(lambda forged=forged: pod.post(gateway, 1, forged).status_code, 403, "the answer")
        assert pod.post(gateway, 1, forged).status_code == 403
    assert len(recording.requests(resource="tokenreviews")) == len(headers)
    assert len(recording.requests(resource="")) <= 2 * (1 + (time.monotonic() - start) / 5), "fetches of the keys"
    assert not pod.stored()


def test_a_known_token_stops_working_when_it_expires(plane, gateway, kube):
    pod = Reporter(kube)
    expiry = int(time.time()) + 5
    pod.token = tokens.reissue(pod.token, plane.signing_key, {"exp": expiry})
    pod.send(gateway, 1)
    pod.wait_percent(1)
    time.sleep(max(expiry - time.time(), 0))
    assert pod.post(gateway, 2).status_code == 403


def test_a_token_of_an_earlier_job_of_the_same_name_is_refused(plane, gateway, kube):
    pod = Reporter(kube)
    pod.send(gateway, 90)
    pod.wait_percent(90)
    kube.delete("TrainJob", "job")
    wait.until(lambda: pod.post(gateway, 91).status_code == 404, "the job to be forgotten")
    time.sleep(6)
    kube.create(build.job())
    wait.until_equal(lambda: pod.post(gateway, 92).status_code, 403, "the answer")
    assert pod.stored() == {}


def test_a_new_token_of_a_deleted_pod_never_writes(gateway, kube):
    pod = Reporter(kube)
    kube.delete("Pod", pod.pod, grace=0)
    # The API server itself hears of the deletion from a watch, and remembers a yes.
    time.sleep(1)
    wait.until_equal(lambda: pod.post(gateway, 5).status_code, 403, "the answer")
    wait.stays(lambda: pod.post(gateway, 100).status_code == 403 and not pod.stored(), "it is refused", 1)
    assert_not_logged(gateway, pod.token)


@pytest.mark.slow
def test_a_known_token_of_a_deleted_pod_stops_writing_after_the_cache_time(gateway, kube):
    pod = Reporter(kube)
    pod.send(gateway, 1)
    pod.wait_percent(1)
    reviewed = time.time()
    kube.delete("Pod", pod.pod, grace=0)
    wait.until(lambda: pod.post(gateway, 2).status_code == 403, "the token to be refused", 120)
    wait.until(lambda: gateway.metrics().total("trainyard_gateway_held_reports") == 0, "the held reports to go")
    stored = pod.stored()
    assert stored["progressPercentage"] == 2
    assert datetime.fromisoformat(stored["observedTime"]).timestamp() <= reviewed + 60


def test_a_review_outage_is_never_taken_for_a_yes(plane, kube):
    gateway, end_outage = restricted(plane, without="tokenreviews")
    good, deleted = crowd(kube, 2)
    kube.delete("Pod", deleted.pod, grace=0)
    with gateway:
        good.send(gateway, 100)
        deleted.send(gateway, 5)
        wait.until(lambda: gateway.metrics().total(REVIEWS, result="failed") >= 6, "several failed reviews")
        assert not good.stored() and not deleted.stored()
        end_outage()
        good.wait_percent(100)
        wait.until(lambda: gateway.metrics().total("trainyard_gateway_held_reports") == 0, "the other to be dropped")
        assert not deleted.stored()
        assert plane.system.wait_for("Lease", f"trainyard-gateway-{gateway.name}")
    assert_not_logged(gateway, good.token, deleted.token)


def test_without_the_public_keys_a_token_must_first_pass_its_review(plane, kube):
    gateway, _ = restricted(plane, "/openid/v1/jwks", {"statusServer": {"tokenReview": {"qps": 0.001, "burst": 2}}})
    first, second = crowd(kube, 2)
    with gateway:
        forged = tokens.reissue(first.token, new_key(use_rsa=True))
        wait.until_equal(lambda: first.post(gateway, 1, forged).status_code, 403, "the answer")
        wait.until(lambda: first.post(gateway, 2).ok, "the review")
        first.wait_percent(2)
        over_budget = second.post(gateway, 3)
        assert (over_budget.status_code, over_budget.headers["Retry-After"]) == (429, "1")
        assert first.post(gateway, 4).ok and not second.stored()


def test_tokens_over_the_review_budget_are_accepted_and_reviewed_once_each(plane, kube):
    pods, (qps, burst) = crowd(kube, 12), (3, 1)
    recording, start = plane.record(), time.time()
    with Gateway(plane, {"statusServer": {"tokenReview": {"qps": qps, "burst": burst}}}, user="few-reviews") as gateway:
        for percent in range(1, 4):
            for pod in pods:
                pod.send(gateway, percent)
        for pod in pods:
            pod.wait_percent(3)
    times = sorted(r.received.timestamp() - start for r in recording.requests("few-reviews", resource="tokenreviews"))
    assert len(times) == len(pods)
    assert all(count <= burst + qps * at for count, at in enumerate(times, 1))


def test_reviews_do_not_pile_up_at_an_api_server_that_hangs(plane, kube):
    pod, answering, senders = Reporter(kube), threading.Event(), 32
    many = [tokens.reissue(pod.token, plane.signing_key, {"jti": str(number)}) for number in range(600)]
    unlimited = {"statusServer": {"tokenReview": {"qps": 10_000, "burst": 10_000}}}
    answering.set()
    with (
        Relay(lambda: answering.wait(120) and plane.port) as link,
        Gateway(plane, unlimited, api_url=link.url) as gateway,
    ):

        def descriptors():
            return len(list(Path(f"/proc/{gateway.process.pid}/fd").iterdir()))

        def descriptors_after_report(token):
            with plane.http() as http:
                url, headers = f"{gateway.url}/apis/{pod.audience}", {"Authorization": f"Bearer {token}"}
                assert http.post(url, headers=headers, json=report(1), timeout=30).ok
            return descriptors()

        before = descriptors()
        answering.clear()
        link.silence()
        with ThreadPoolExecutor(senders) as pool:
            most = max(pool.map(descriptors_after_report, many))
        answering.set()
        assert 2 * senders < most - before <= 256 + 3 * senders

        # The places come free again. An empty report is never written, so its arrival must start the review.
        kube.delete("Pod", pod.pod, grace=0)
        wait.until_equal(lambda: pod.post(gateway, {}).status_code, 403, "a new token's refusal")
