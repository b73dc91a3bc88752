"""Finished jobs' time to live, runtimes' finalizers, and per-job metrics."""

import pytest

from harness import build, jobs, pods, wait
from harness.servers import Controller

FINALIZER = "trainer.kubeflow.org/resource-in-use"
TTL = "trainyard/ttl-after-finished"


@pytest.mark.usefixtures("real_neighbours")
def test_a_time_to_live_is_off_unless_set_and_the_annotation_wins(plane, kube):
    kube.create(build.runtime())
    with Controller(plane):
        for name, ttl in {"plain": None, "brief": "1s", "long": "1h", "live": "0s"}.items():
            kube.create(build.job(name, annotations=ttl and {TTL: ttl}))
        for name in ("plain", "long", "brief"):
            pods.finish(kube, name)
        kube.wait_gone("TrainJob", "brief")
        kube.wait_gone("JobSet", "brief")
        jobs.wait_status(kube, "plain", phase="Complete")
    with Controller(plane, {"jobs": {"ttlAfterFinished": "1s"}}):
        kube.wait_gone("TrainJob", "plain")
        wait.stays(lambda: len(kube.list("TrainJob")) == 2, "the long and the live job are kept")


@pytest.mark.parametrize("kind", ["TrainingRuntime", "ClusterTrainingRuntime"])
def test_a_runtime_outlives_its_deletion_until_its_last_job_goes(plane, kube, kind):
    with Controller(plane):
        kube.create(build.runtime("held", kind=kind))
        for name in ("one", "two"):
            kube.create(build.job(name, runtime="held", runtime_kind=kind))
        wait.until_equal(lambda: kube.get(kind, "held")["metadata"].get("finalizers"), [FINALIZER], "the finalizers")
        kube.delete(kind, "held")
        kube.delete("TrainJob", "one")
        wait.stays(lambda: kube.find(kind, "held"), "the runtime is kept", 1)
        kube.delete("TrainJob", "two")
        kube.wait_gone(kind, "held")


def test_the_gate_strips_only_our_finalizer(plane, kube):
    runtime = build.runtime()
    runtime["metadata"]["finalizers"] = [FINALIZER, "example.com/other"]
    kube.create(runtime)
    kube.create(build.job())
    with Controller(plane, flags=["--feature-gates=RuntimeFinalizers=false"]):

        def finalizers():
            return kube.get("TrainingRuntime", "runtime")["metadata"]["finalizers"]

        wait.until_equal(finalizers, ["example.com/other"], "the finalizers")


@pytest.mark.usefixtures("real_neighbours")
def test_job_metrics_are_capped_cost_no_request_and_go_with_the_job(plane, kube):
    with Controller(plane, {"jobMetrics": {"maxSeriesPerJob": 2}}) as controller:
        kube.create(build.runtime())
        kube.create(build.job(suspend=True))
        jobs.wait_status(kube, phase="Suspended")
        wait.until(lambda: any(row["suspended"] for row in jobs.status(kube).get("jobsStatus", [])), "the last write")
        recording = plane.record()
        odd = 'a"}\\ 1\n'
        values = [("loss", "0.5"), ("note", "fine"), ("loss", "9"), (odd, "1e3"), ("surplus", "1")]
        report = {
            "progressPercentage": 40,
            "estimatedRemainingSeconds": 90,
            "lastUpdatedTime": "2026-03-01T00:00:00Z",
            "metrics": [{"name": name, "value": value} for name, value in values],
        }
        kube.patch("TrainJob", "job/status", {"status": {"trainerStatus": report}})

        def series(name):
            found = controller.metrics().series(f"trainyard_job_{name}", namespace=kube.namespace, trainjob="job")
            return {sample.labels.get("metric") or sample.labels.get("phase"): sample.value for sample in found}

        wait.until_equal(lambda: series("metric"), {"loss": 0.5, odd.replace("\n", " "): 1000}, "the metrics")
        assert series("phase") == {"Suspended": 1}
        plain = ["progress_percent", "eta_seconds", "last_report_timestamp_seconds", "restarts"]
        assert [series(name)[None] for name in plain] == [40, 90, 1772323200, 0]
        assert controller.metrics().total("trainyard_job_series_dropped") == 1
        assert [r for r in recording.requests("controller", kube.namespace) if r.resource != "trainingruntimes"] == []
        kube.delete("TrainJob", "job")
        wait.until(lambda: not series("phase"), "the series to go")


def test_the_total_of_job_series_is_capped(plane, kube):
    with Controller(plane, {"jobMetrics": {"maxSeries": 5}}) as controller:
        for number in range(4):
            kube.create(build.job(f"job-{number}"))
        wait.until_equal(lambda: controller.metrics().total("trainyard_jobs", phase="Pending"), 4, "the pending jobs")
        metrics = controller.metrics()
        assert (metrics.total("trainyard_job_phase"), metrics.total("trainyard_job_series_dropped")) == (2, 4)
