"""Remote write, into a real Prometheus."""

import math
import time

import pytest

from harness import build, wait
from harness.certificates import Authority
from harness.process import free_port
from harness.remote_write import Prometheus, Proxy
from harness.reports import Reporter, crowd, finish, metrics, report
from harness.servers import Controller, Gateway

REQUESTS = "trainyard_gateway_remote_write_requests_total"


@pytest.fixture(scope="module")
def prometheus(plane):
    with Prometheus(plane) as server:
        yield server


@pytest.fixture(scope="module")
def proxy(prometheus):
    with Proxy(prometheus, "sesame") as server:
        yield server


@pytest.fixture(scope="module")
def token_file(plane):
    path = plane.folder / "remote-write-token"
    path.write_text("sesame\r\n")
    return path


@pytest.fixture(scope="module")
def proxied(plane, proxy, token_file):
    with sending(plane, proxy.url, bearerTokenFile=str(token_file), caFile=str(plane.ca_file)) as gateway:
        yield gateway


def sending(plane, url, **files):
    return Gateway(plane, {"statusServer": {"remoteWrite": {"url": url, **files}}})


def loss(value):
    return report(1, metrics=metrics(loss=value))


def losses(kube):
    return f'trainyard_job_metric{{namespace="{kube.namespace}",metric="loss"}}'


def test_two_replicas_send_one_job_in_order_and_each_ends_its_own_series(plane, prometheus, kube):
    pod = Reporter(kube)
    with sending(plane, prometheus.write_url) as one, sending(plane, prometheus.write_url) as other:
        for step in range(100):
            pod.send([one, other][step % 2], loss(step))
            time.sleep(0.03)
        wait.until_equal(lambda: prometheus.values(losses(kube)), [98, 99], "each replica's last loss")
        newest = f'topk(1, trainyard_job_last_report_timestamp_seconds{{namespace="{kube.namespace}"}})'
        assert prometheus.values(f"{losses(kube)} and on (replica) {newest}") == [99]

        assert other.process.stop() == 0
        assert prometheus.values(losses(kube)) == [98]
        kube.delete("TrainJob", "job")
        wait.until_equal(lambda: prometheus.query(f'{{namespace="{kube.namespace}"}}'), [], "the job's series")
    assert prometheus.refused_requests() == 0


def test_series_are_those_of_the_controller_and_end_with_the_job(plane, prometheus, proxied, kube):
    kube.create(build.runtime())
    pod, odd = Reporter(kube), {'say "hi"\n\\': "-inf", "stage": "warm-up", **{f"m{n}": n for n in range(20)}}
    pod.send(proxied, report(42, estimatedRemainingSeconds=60, metrics=metrics(loss="nan", **odd)))
    pod.wait_percent(42)
    sent = wait.until(lambda: prometheus.query(f'{{namespace="{kube.namespace}"}}'), "the job's series")
    assert {(series["metric"].pop("source"), bool(series["metric"].pop("replica"))) for series in sent} == {
        ("gateway", True)
    }
    assert len(sent) == 3 + 16 and math.isnan(*prometheus.values(losses(kube)))
    with Controller(plane) as controller:
        wait.until(lambda: controller.metrics().series("trainyard_job_metric", namespace=kube.namespace), "its gauges")
        scraped = controller.metrics()
    for series in sent:
        (twin,) = scraped.series(series["metric"].pop("__name__"), **series["metric"])
        assert twin.labels == series["metric"]
        assert twin.value == pytest.approx(float(series["value"][1]), abs=0.999, nan_ok=True)

    pod.send(proxied, loss(0.25))
    finish(kube)
    wait.until_equal(lambda: prometheus.query(f'{{namespace="{kube.namespace}"}}'), [], "the job's series")
    assert prometheus.values(f"last_over_time({losses(kube)}[5m])") == [0.25]


def test_server_errors_and_429_are_retried_and_other_refusals_are_not(prometheus, proxy, proxied, kube):
    pod = Reporter(kube)
    pod.send(proxied, loss(0))
    wait.until_equal(lambda: prometheus.values(losses(kube)), [0], "the loss")
    proxy.faults += [503, 429, 500]
    pod.send(proxied, loss(1))
    wait.until_equal(lambda: prometheus.values(losses(kube)), [1], "the loss")

    proxy.faults += [400]
    pod.send(proxied, loss(2))
    wait.until(lambda: proxied.metrics().total(REQUESTS, result="refused") == 1, "the refusal")
    pod.send(proxied, loss(3))
    wait.until_equal(lambda: prometheus.values(losses(kube)), [3], "the loss")
    (stored,) = prometheus.query(f"{losses(kube)}[5m]")
    assert [value for _, value in stored["values"]] == ["0", "1", "3"]
    first_try = next(body for code, body in proxy.seen if code == 503)
    assert [code for code, body in proxy.seen if body == first_try] == [503, 429, 500, 204]


def test_retry_after_is_obeyed_and_a_redirect_is_not_followed(plane, prometheus, token_file, kube):
    pod, files = Reporter(kube), {"bearerTokenFile": str(token_file), "caFile": str(plane.ca_file)}
    with Proxy(prometheus, token_file.read_text().strip()) as proxy, sending(plane, proxy.url, **files) as gateway:
        proxy.headers |= {"Retry-After": "5", "Location": proxy.url}
        proxy.faults += [429, 307]
        began = time.monotonic()
        pod.send(gateway, loss(1))
        wait.until(lambda: gateway.metrics().total(REQUESTS, result="refused") == 1, "the refusal")
        assert time.monotonic() - began >= 5
        assert [code for code, _ in proxy.seen] == [429, 307]


def test_a_receiver_that_hangs_holds_up_nothing_and_then_gets_the_newest(prometheus, proxy, proxied, kube):
    pod = Reporter(kube)
    proxy.flowing.clear()
    for step in range(300):
        pod.send(proxied, loss(step))
        time.sleep(0.01)
    pod.send(proxied, 100)
    pod.wait_percent(100)
    assert not prometheus.query(losses(kube))
    proxy.flowing.set()
    wait.until_equal(lambda: prometheus.values(losses(kube)), [299], "the loss")
    assert prometheus.values(f"count_over_time({losses(kube)}[5m])") <= [2]


def test_a_report_is_sent_once_its_review_passes_and_a_finished_job_s_never(plane, prometheus, kube):
    first, late, finished = crowd(kube, 3)
    finish(kube, finished.name)
    slow_reviews = {"remoteWrite": {"url": prometheus.write_url}, "tokenReview": {"qps": 1, "burst": 1}}
    with Gateway(plane, {"statusServer": slow_reviews}) as gateway:
        for value, pod in enumerate([finished, first, late]):
            pod.send(gateway, loss(value))
        wait.until_equal(lambda: prometheus.values(f"last_over_time({losses(kube)}[5m])"), [1, 2], "the losses")


def test_a_replaced_token_is_used_at_once(prometheus, proxy, proxied, token_file, kube):
    proxy.token = "rotated"
    token_file.write_text("rotated")
    Reporter(kube).send(proxied, loss(7))
    wait.until_equal(lambda: prometheus.values(losses(kube)), [7], "the loss")
    assert "sesame" not in proxied.process.log()


@pytest.mark.slow
def test_a_replaced_ca_is_trusted_without_a_restart(plane, prometheus, proxy, token_file, kube, tmp_path):
    ca_file = tmp_path / "ca.crt"
    ca_file.write_bytes(Authority("another").pem)
    with sending(plane, proxy.url, bearerTokenFile=str(token_file), caFile=str(ca_file)) as gateway:
        Reporter(kube).send(gateway, loss(7))
        wait.until(lambda: gateway.metrics().total(REQUESTS, result="retried"), "a retry")
        ca_file.write_bytes(plane.ca_file.read_bytes())
        wait.until_equal(lambda: prometheus.values(losses(kube)), [7], "the loss", 120)


def test_a_dead_receiver_stops_neither_statuses_nor_a_rollout(plane, kube):
    pod = Reporter(kube)
    with sending(plane, f"http://user:hunter2@127.0.0.1:{free_port()}/write") as gateway:
        pod.send(gateway, 42)
        wait.until(lambda: gateway.metrics().total(REQUESTS, result="retried"), "a retry")
        pod.wait_percent(42)
        assert gateway.is_ready() and gateway.process.stop() == 0
    assert "remote write failed" in gateway.process.log() and "hunter2" not in gateway.process.log()


@pytest.mark.parametrize(
    ("key", "content", "problem"),
    [
        ("bearerTokenFile", None, "No such file"),
        ("bearerTokenFile", b"\xef\xbb\xbfsesame", "byte order mark"),
        ("bearerTokenFile", "sesame".encode("utf-16"), "UTF-8"),
        ("caFile", b"words", "holds no PEM certificate"),
    ],
)
def test_a_file_that_can_not_work_is_named_at_the_start(plane, proxy, tmp_path, key, content, problem):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    gateway = sending(plane, proxy.url, **{key: str(tmp_path / "file")}).launch()
    assert gateway.process.wait() != 0
    assert f"statusServer.remoteWrite.{key}" in gateway.process.log() and problem in gateway.process.log()
