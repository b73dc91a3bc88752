"""Every report reaches its job's record, within the write budget, and no trouble with records reaches a status."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor

from harness import project, records, wait
from harness.control_plane import ControlPlane
from harness.policies import refusing_updates
from harness.reports import Reporter, crowd, finish, metrics, report
from harness.servers import Gateway

WRITES = "trainyard_gateway_history_writes_total"


def loss(value, percent=1):
    return report(percent, metrics=metrics(loss=value, stage="warm-up"))


def test_two_replicas_with_the_shipped_rights_keep_what_no_status_had(plane, kube):
    pod, user = Reporter(kube), plane.grant("gateway")
    losses = [3 - step / 100 for step in range(200)]
    losses[77], losses[120] = 50, math.nan
    with Gateway(plane, user=user) as one, Gateway(plane, user=user) as other:
        for step, value in enumerate(losses):
            if step == 100:
                attempts = [{"number": 2, "startTime": "2026-01-01T00:00:00Z"}]
                kube.patch("TrainJob", "job/status", {"status": {"attempts": attempts}})
            pod.send([one, other][step % 2], loss(value, step // 2))
            time.sleep(0.03)
        finish(kube)
        wait.until(lambda: {losses[0], 50, losses[-1]} <= set(records.curve(kube)), "both replicas' points")
        wait.until(lambda: any(map(math.isnan, records.curve(kube))), "the NaN")

    curves, record = records.curves(kube), kube.get(records.KIND, "job")
    assert list(curves) == [records.PROGRESS, "loss"]
    assert (curves["loss"][0], curves["loss"][-1]) == (losses[0], losses[-1])
    assert curves[records.PROGRESS] == sorted(curves[records.PROGRESS])
    assert record["data"]["restarts"] == ["2026-01-01T00:00:00Z"]
    assert record["metadata"]["ownerReferences"][0]["uid"] == kube.get("TrainJob", "job")["metadata"]["uid"]


def test_a_clean_stop_stores_every_curve_after_the_statuses(plane, kube):
    pods = crowd(kube, 20)
    with Gateway(plane, {"statusServer": {"qps": 0.01, "burst": 1}}, user="stopping") as gateway:
        for value in (2, 1):
            for pod in pods:
                pod.send(gateway, loss(value))
        recording = plane.record()
        assert gateway.process.stop() == 0
    assert [records.curve(kube, job=pod.name) for pod in pods] == [[2, 1]] * len(pods)
    statuses, curves = (
        recording.requests("stopping", resource=kind) for kind in ("trainjobs/status", records.RESOURCE)
    )
    assert max(request.received for request in statuses) < min(request.received for request in curves)


def test_records_and_statuses_share_the_budget_four_to_one(plane, kube):
    pods, (qps, burst) = crowd(kube, 60), (10, 5)
    recording, start = plane.record(), time.time()

    def times(*resources):
        requests = recording.requests("busy", kube.namespace)
        return sorted(request.received.timestamp() - start for request in requests if request.resource in resources)

    with Gateway(plane, {"statusServer": {"qps": qps, "burst": burst}}, user="busy") as gateway:

        def report_all():
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(lambda pod: pod.send(gateway, loss(time.time())), pods))
            return len(times(records.RESOURCE)) >= 12

        wait.until(report_all, "a dozen requests for records")
    assert all(count <= burst + qps * at for count, at in enumerate(times("trainjobs/status", records.RESOURCE), 1))
    of_records = times(records.RESOURCE)
    assert len(of_records) <= 2 + burst / 5 + qps / 5 * (of_records[-1] - of_records[0])


def test_ever_new_names_stay_within_the_limit_and_the_first_keep_their_curves(gateway, kube):
    pod = Reporter(kube)
    for step in range(20):
        new = {f"{step}-{number}".ljust(64, "<"): step for number in range(255 if step else 0)}
        pod.send(gateway, report(step, metrics=metrics(**new, loss=-step)))
    finish(kube)
    wait.until(lambda: -19 in records.curve(kube), "the last loss")
    assert len(records.curves(kube)) == 65 and records.curve(kube)[0] == 0
    assert len(json.dumps(kube.get(records.KIND, "job"))) < 128 << 10


def test_a_new_job_of_the_same_name_begins_a_new_record(gateway, kube):
    for value in (1, 2):
        Reporter(kube).send(gateway, loss(value))
        finish(kube)
        wait.until_equal(lambda: records.curve(kube), [value], "the curve")
        kube.delete("TrainJob", "job")
        wait.until(lambda: gateway.metrics().total("trainyard_gateway_jobs") == 0, "the gateway to see it go")


def test_a_report_with_a_refused_token_leaves_no_point(gateway, kube):
    revoked = Reporter(kube)
    kube.delete("Pod", revoked.pod, grace=0)
    assert revoked.post(gateway, loss(666)).status_code in (200, 403)
    Reporter(kube, create=False).send(gateway, loss(1))
    finish(kube)
    wait.until_equal(lambda: records.curve(kube), [1], "the curve")


def test_a_refused_record_disturbs_no_status_and_loses_no_point(gateway, kube):
    pod = Reporter(kube)
    pod.send(gateway, loss(2))
    kube.wait_for(records.KIND, "job")
    with refusing_updates(kube, records.KIND, "job"):
        failed = gateway.metrics().total(WRITES, result="failed")
        pod.send(gateway, loss(1))
        wait.until(lambda: gateway.metrics().total(WRITES, result="failed") > failed, "a refusal")
        pod.send(gateway, 42)
        pod.wait_percent(42)
    wait.until_equal(lambda: records.curve(kube), [2, 1], "the curve")


def test_without_the_crd_statuses_are_written_and_curves_wait_for_it():
    *_, of_records = crds = sorted(
        project.crds("trainyard"), key=lambda crd: crd["spec"]["names"]["kind"] == records.KIND
    )
    with ControlPlane(crds=[]) as plane:
        for crd in crds[:-1]:
            plane.wait_until_served(plane.kube.apply(crd)["spec"])
        kube = plane.new_namespace()
        pod = Reporter(kube)
        with Gateway(plane) as gateway:
            pod.send(gateway, loss(2))
            wait.until(lambda: gateway.metrics().total(WRITES, result="not_served"), "a try")
            pod.send(gateway, loss(1, 42))
            pod.wait_percent(42)
            assert gateway.is_ready() and gateway.process.log().count("CRD isn't installed") == 1
            plane.wait_until_served(plane.kube.apply(of_records)["spec"])
            wait.until_equal(lambda: records.curve(kube), [2, 1], "the curve")


def test_history_can_be_turned_off(plane, kube):
    pod, recording = Reporter(kube), plane.record()
    with Gateway(plane, {"statusServer": {"history": {"enable": False}}}, user="forgetful") as gateway:
        pod.send(gateway, loss(1, 42))
        assert gateway.process.stop() == 0
    assert pod.stored()["progressPercentage"] == 42
    assert not recording.requests("forgetful", resource=records.RESOURCE)
