"""Jobs that were stored while the webhooks were not registered."""

import pytest

from harness import build, jobs
from harness.kube import ApiError
from harness.webhooks import trainer_webhooks

BAD = {
    "kind": {"runtime_kind": "Other"},
    "nodes": {"trainer": {"numNodes": 2**31 - 1}},
    "negative": {"trainer": {"numNodes": -(2**31), "numProcPerNode": -1}},
    "patch": {"runtimePatches": [build.pod_patch(containers=[{"name": "ghost"}])]},
    "reserved": {"trainer": {"env": [{"name": "OMPI_MCA_plm_rsh_args", "value": "-v"}]}},
    "download": {"initializer": {"dataset": {"storageUri": "s3://a/b"}}},
    "x" * 63: {},
}


def test_the_status_gives_the_webhooks_error_and_other_jobs_go_on(plane, kube, controller):
    kube.create(build.mpi_runtime())
    refusals = {}
    with trainer_webhooks(plane, controller.port):
        for name, fields in BAD.items():
            with pytest.raises(ApiError) as refused:
                kube.create(build.job(name, **fields))
            refusals[name] = refused.value.message.split("denied the request: ")[1]

    for name, fields in BAD.items():
        kube.create(build.job(name, **fields))
    kube.create(build.job("good"))
    kube.wait_for("JobSet", "good")
    for name in BAD:
        reason = "TrainingRuntimeNotSupported" if name == "kind" else "InvalidSpec"
        assert refusals[name] in jobs.wait_status(kube, name, reason=reason)["message"]
    assert [jobset["metadata"]["name"] for jobset in kube.list("JobSet")] == ["good"]

    with trainer_webhooks(plane, controller.port):
        for name in BAD:
            kube.patch("TrainJob", name, {"spec": {"suspend": True}})


def test_a_bad_runtime_shows_on_its_jobs_until_it_is_mended(kube, controller):
    kube.create(build.runtime(jobs=[build.replicated_job(containers=[build.container("main")])]))
    kube.create(build.job())
    assert "container named node" in jobs.wait_status(kube, reason="InvalidSpec")["message"]
    kube.patch("TrainingRuntime", "runtime", {"spec": build.runtime()["spec"]})
    kube.wait_for("JobSet", "job")
