"""Large jobs live like any other. That includes one past a limit, if it had its JobSet before the limit came."""

import copy

import pytest
import yaml

from harness import build, jobs, large, neighbours, pods, wait
from harness.control_plane import ControlPlane
from harness.servers import Controller
from harness.webhooks import trainer_webhooks

pytestmark = pytest.mark.usefixtures("real_neighbours")


@pytest.fixture(scope="module")
def plane():
    """Its own, so that later servers needn't read what these tests store."""
    with ControlPlane() as plane:
        yield plane


def store_running(kube, runtime, job, **pod_spec):
    """Stores the job with the snapshot and the JobSet that a controller without limits would have made."""
    kube.create(runtime)
    uid = kube.create(job)["metadata"]["uid"]
    owner = {"apiVersion": build.API_VERSION, "kind": "TrainJob", "name": "job", "uid": uid, "controller": True}
    metadata = {"name": "job-runtime-snapshot", "ownerReferences": [owner]}
    kube.create({"kind": "ConfigMap", "metadata": metadata, "data": {"runtime": yaml.safe_dump(runtime)}})
    spec = copy.deepcopy(runtime["spec"]["template"]["spec"]) | {"suspend": False}
    spec["replicatedJobs"][0]["template"]["spec"]["template"]["spec"].update(pod_spec)
    metadata = {"name": "job", "ownerReferences": [owner]}
    return kube.create({"apiVersion": neighbours.JOBSET_API, "kind": "JobSet", "metadata": metadata, "spec": spec})


def too_many_mappings(kube):
    return store_running(kube, build.runtime(), large.job_of_mappings(21_000), affinity=large.affinity(21_000))


def too_many_steps(kube):
    """Only the first step ever gets a pod, which keeps the test short."""
    later = [build.replicated_job(f"later-{number}", None) for number in range(100)]
    steps = [
        build.replicated_job(),
        *(step | {"dependsOn": [{"name": "node", "status": "Complete"}]} for step in later),
    ]
    success = {"successPolicy": {"operator": "All", "targetReplicatedJobs": ["node"]}}
    return store_running(kube, build.runtime(jobs=steps, jobset=success), build.job())


def suspend(kube):
    kube.patch("TrainJob", "job", {"spec": {"suspend": True}})
    pods.wait_for(kube, count=0)
    jobs.wait_status(kube, phase="Suspended")

    def is_idle():
        return not any(step["active"] for step in kube.get("JobSet", "job")["status"]["replicatedJobsStatus"])

    wait.until(is_idle, "the JobSet to count no pods")


def resume(kube, pool=None):
    """With a pool, it does so as Kueue does: by a patch of its own in the same update. Returns the new pod."""
    spec = {"suspend": False}
    if pool:
        placement = build.pod_patch("kueue.x-k8s.io/manager", nodeSelector={"pool": pool})
        spec["runtimePatches"] = [*kube.get("TrainJob", "job")["spec"].get("runtimePatches", []), placement]
    kube.patch("TrainJob", "job", {"spec": spec})
    (pod,) = pods.start(kube)
    jobs.wait_status(kube, phase="Running")
    return pod


@pytest.mark.parametrize("store", [too_many_mappings, too_many_steps])
def test_a_running_job_past_a_limit_is_suspended_resumed_and_completed(plane, kube, store):
    jobset = store(kube)
    (first,) = pods.start(kube)
    with Controller(plane) as controller, trainer_webhooks(plane, controller.port):
        assert jobs.wait_status(kube, phase="Running")["reason"] != "InvalidSpec"
        assert [pod["metadata"]["uid"] for pod in pods.live(kube)] == [first["metadata"]["uid"]]
        suspend(kube)
        resume(kube)
        assert kube.get("JobSet", "job")["metadata"]["uid"] == jobset["metadata"]["uid"]
        suspend(kube)
        moved = resume(kube, pool="b")
        pods.finish(kube)
        jobs.wait_status(kube, phase="Complete")
    assert moved["spec"].get("nodeSelector") == {"pool": "b"}, "it must run where Kueue has given it quota"


def test_a_job_too_large_to_cache_is_moved_and_completed_and_a_restart_writes_nothing(plane, kube):
    size = 50_000
    with Controller(plane) as controller, trainer_webhooks(plane, controller.port):
        kube.create(large.runtime_of_bytes(size))
        kube.create(large.job_of_bytes(size))
        pods.start(kube)
        jobs.wait_status(kube, phase="Running")
        kube.patch("TrainingRuntime", "runtime", {"spec": build.runtime()["spec"]})
        suspend(kube)
        pod = resume(kube, pool="b")["spec"]
        assert pod["nodeSelector"] == {"pool": "b"}
        assert pod["containers"][0]["args"] == large.arguments(size)
        assert pod["containers"][0]["command"] == large.arguments(size), "it comes from the snapshot"
        wait.until(lambda: jobs.status(kube)["jobsStatus"][0]["ready"], "the counts to settle")

        controller.process.kill()
        recording = plane.record()
        controller.start()

        def writes():
            return [request for request in recording.requests("controller", kube.namespace) if request.is_write]

        wait.until(lambda: controller.metrics().total("controller_runtime_reconcile_total"), "a reconcile")
        wait.stays(lambda: writes() == [], "nothing is written")
        pods.finish(kube)
        jobs.wait_status(kube, phase="Complete")
