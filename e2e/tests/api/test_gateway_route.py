"""The status route: its answers, and what is stored."""

import json
from datetime import UTC, datetime

from harness import build, jobs, tokens, wait
from harness.reports import Reporter, report
from harness.servers import Gateway

LOSS = {"name": "loss", "value": "0.5"}


def refusal(reply):
    status = reply.json()
    assert (status["kind"], status["status"], status["code"]) == ("Status", "Failure", reply.status_code)
    return reply.status_code, status["reason"], status["message"]


def test_a_report_is_echoed_and_replaces_the_last_one_and_nothing_else(gateway, kube):
    pod = Reporter(kube)
    kube.patch("TrainJob", "job/status", {"status": {"phase": "Running"}})
    sent = report(42, estimatedRemainingSeconds=90, metrics=[LOSS])
    before = datetime.now(UTC)
    reply = pod.post(gateway, sent)
    after = datetime.now(UTC)
    assert (reply.status_code, reply.json(), reply.headers.get("Warning")) == (200, sent, None)
    stored = pod.wait_percent(42)
    assert before <= datetime.fromisoformat(stored.pop("observedTime")) <= after
    assert stored == sent["trainerStatus"]

    pod.send(gateway, 0)
    assert set(pod.wait_percent(0)) == {"progressPercentage", "lastUpdatedTime", "observedTime"}
    assert jobs.status(kube)["phase"] == "Running"


def test_any_text_is_stored_as_it_was_sent(gateway, kube):
    # The API server reads the write as YAML, in which some of these are forbidden or mean something.
    odd = [
        "\0\t\r\n\x1b[31m",
        "\x7f\x80\x85\x9f",
        "a \u2028 b \u2029",
        "\ufeff\ufffe\uffff",
        "😀" * 64,
        '"\\/',
        "é" * 64,
    ]
    metrics = [{"name": text, "value": text} for text in [*odd, " ", "null", "*a", "# x: y", "1e3", "<&>"]]
    pod = Reporter(kube)
    pod.send(gateway, report(1, metrics=metrics))
    assert pod.wait_percent(1)["metrics"] == metrics


def test_odd_values_are_repaired_with_warnings(gateway, kube):
    pod = Reporter(kube)
    odd = [{"name": "n" * 200, "value": float("nan")}, {"name": "lr", "value": 1e-05}, {"name": "note", "value": ""}]
    body = report(12.9, estimatedRemainingSeconds=float("inf"), lastUpdatedTime="today", metrics=odd + [LOSS] * 300)
    before = gateway.metrics()
    reply = pod.post(gateway, json.dumps(body))
    warnings = reply.raw.headers.getlist("Warning")
    assert reply.status_code == 200 and len(warnings) == 7 and all(text.startswith('299 - "') for text in warnings)
    stored = pod.wait_percent(12)
    assert stored["metrics"] == [{"name": "n" * 64, "value": "NaN"}, {"name": "lr", "value": "1e-05"}] + [LOSS] * 254
    assert stored["lastUpdatedTime"][:19] == stored["observedTime"][:19] and "estimatedRemainingSeconds" not in stored
    repairs = "trainyard_gateway_repairs_total"
    assert gateway.metrics().total(repairs) - before.total(repairs) == 7


def test_the_checks_come_in_the_documented_order(gateway, kube):
    pod = Reporter(kube, create=False)
    with gateway.plane.http() as http:
        url = f"{gateway.url}/apis/{pod.audience}"
        assert refusal(http.put(url, data="x" * 65537)) == (413, "RequestEntityTooLarge", "Payload too large")
        assert refusal(http.put(url, data="x" * 65536)) == (404, "NotFound", "Not found")
        assert refusal(http.post(url + "/more", data="{")) == (404, "NotFound", "Not found")
        assert refusal(http.post(url, data="{")) == (403, "Forbidden", "Forbidden")
    code, reason, message = refusal(pod.post(gateway, "{"))
    assert (code, reason) == (422, "Invalid") and message.startswith("Invalid payload")
    assert pod.post(gateway, {"trainerStatus": None}).status_code == 200
    code, reason, message = refusal(pod.post(gateway, 101))
    assert (code, reason) == (422, "Invalid") and "progressPercentage" in message
    assert refusal(pod.post(gateway, 5)) == (404, "NotFound", "Train job not found")


def test_a_missing_job_is_looked_up_once(plane, gateway, kube):
    pod, audit = Reporter(kube, create=False), plane.record()
    start = datetime.now(UTC)
    assert {pod.post(gateway, 5).status_code for _ in range(50)} == {404}
    allowed = 1 + (datetime.now(UTC) - start).total_seconds() // 5
    assert len(wait.until(lambda: audit.requests(namespace=kube.namespace), "the lookup")) <= allowed

    kube.create(build.job())
    pod.token = tokens.job_token(kube, "job")
    wait.until(lambda: pod.post(gateway, 5).ok, "the new job to be known")


def test_a_name_that_no_job_can_have_never_reaches_the_api_server(plane, gateway, kube):
    pod, audit = Reporter(kube), plane.record()
    pod.audience = tokens.status_audience(kube.namespace, "job%2Fstatus")
    pod.token = tokens.pod_token(kube, pod.pod, pod.audience)
    assert refusal(pod.post(gateway, 5)) == (404, "NotFound", "Train job not found")
    assert not audit.requests(namespace=kube.namespace)


def test_a_job_that_multikueue_manages_is_left_alone(gateway, kube):
    kube.create(build.job(managedBy="kueue.x-k8s.io/multikueue"))
    assert Reporter(kube, create=False).post(gateway, 100).status_code == 404
    assert jobs.status(kube) == {}


def test_only_the_first_completion_waits_for_its_write(plane, kube):
    pod = Reporter(kube)
    with Gateway(plane, {"statusServer": {"qps": 0.001, "burst": 1}}) as gateway:
        pod.send(gateway, 1)
        pod.wait_percent(1)
        first, *later = (pod.post(gateway, 100) for _ in range(4))
    assert first.status_code == 200 and first.elapsed.total_seconds() >= 2
    assert min(reply.elapsed.total_seconds() for reply in later) < 2


def test_no_caller_can_add_a_series(gateway, kube):
    def series():
        text = gateway.metrics().text
        return {line.rpartition(" ")[0] for line in text.splitlines() if line.startswith("trainyard_gateway_")}

    before, pod = series(), Reporter(kube)
    with gateway.plane.http() as http:
        http.request("BREW", f"{gateway.url}/coffee")
    pod.post(gateway, 1, token="nonsense")
    pod.send(gateway, report(2, metrics=[LOSS]))
    pod.wait_percent(2)
    assert series() == before
    metrics = gateway.metrics()
    for name, labels in [
        ("requests_total", {"code": "403"}),
        ("request_duration_seconds_count", {}),
        ("token_reviews_total", {"result": "passed"}),
        ("token_cache_lookups_total", {"result": "miss"}),
    ]:
        assert metrics.total(f"trainyard_gateway_{name}", **labels) > 0, name
