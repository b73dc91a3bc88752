"""PodGroups, against the real CRDs of scheduler-plugins and Volcano. Neither scheduler runs."""

import pytest

from harness import build, jobs, project, wait

pytestmark = pytest.mark.usefixtures("webhooks")
KINDS = {"coscheduling": "PodGroup.scheduling.x-k8s.io", "volcano": "PodGroup.scheduling.volcano.sh"}
QUEUE = "scheduling.volcano.sh/queue-name"


def remove_crd(plane, scheduler):
    name = project.crds(scheduler)[0]["metadata"]["name"]
    if plane.kube.find("CustomResourceDefinition", name):
        plane.kube.delete("CustomResourceDefinition", name)
    plane.kube.wait_gone("CustomResourceDefinition", name)


@pytest.fixture(scope="module")
def gang_crds(plane):
    for scheduler in KINDS:
        plane.install_crds(scheduler)
    yield
    for scheduler in KINDS:
        remove_crd(plane, scheduler)


def queue_patch(queue):
    return {"manager": "a", "trainingRuntimeSpec": {"template": {"metadata": {"annotations": {QUEUE: queue}}}}}


@pytest.mark.parametrize("scheduler", KINDS)
def test_a_job_waits_for_a_crd_that_is_installed_late(plane, kube, scheduler):
    remove_crd(plane, scheduler)
    kube.create(build.runtime(podGroupPolicy={scheduler: {}}))
    kube.create(build.runtime("plain"))
    kube.create(build.job())
    kube.create(build.job("plain", runtime="plain"))
    assert "PodGroup" in jobs.wait_status(kube, reason="CreateFailed")["message"]
    kube.wait_for("JobSet", "plain")
    assert not kube.find("JobSet", "job"), "its pods would name a group that doesn't exist"

    plane.install_crds(scheduler)
    try:
        kube.wait_for("JobSet", "job", timeout=120)
        assert kube.get(KINDS[scheduler], "job")["spec"]["minMember"] == 1
    finally:
        kube.delete_all("TrainJob")
        remove_crd(plane, scheduler)


def test_the_crds_keep_every_field(kube, gang_crds):
    resources = {"requests": {"cpu": "250m"}, "limits": {"cpu": "1", "memory": "1.5Gi"}}
    trainer = build.replicated_job(priorityClassName="system-node-critical")
    trainer["dependsOn"] = [{"name": "model-initializer", "status": "Complete"}]
    topology = {"mode": "soft", "highestTierAllowed": 3}
    policies = {"coscheduling": {"scheduleTimeoutSeconds": 5}, "volcano": {"networkTopology": topology}}
    kube.create(build.runtime(jobs=[build.initializer("model-initializer"), trainer], podGroupPolicy=policies))
    spec = {"trainer": {"numNodes": 2, "resourcesPerNode": resources}, "runtimePatches": [queue_patch("night")]}
    uid = kube.create(build.job(**spec))["metadata"]["uid"]

    size = {"minMember": 2, "minResources": {"cpu": "500m", "memory": "3Gi"}}
    coscheduling, volcano = (kube.wait_for(kind, "job") for kind in KINDS.values())
    assert coscheduling["spec"] == size | {"scheduleTimeoutSeconds": 5}
    own = {"queue": "night", "priorityClassName": "system-node-critical", "networkTopology": topology}
    assert volcano["spec"] == size | own
    assert [group["metadata"]["ownerReferences"][0]["uid"] for group in (coscheduling, volcano)] == [uid, uid]


def test_a_suspended_job_moves_to_another_queue(kube, gang_crds):
    kube.create(build.runtime(podGroupPolicy={"volcano": {}}))
    kube.create(build.job(suspend=True, runtimePatches=[queue_patch("day")]))
    kube.wait_for("JobSet", "job")
    for patches, queue in [([queue_patch("night")], "night"), (None, "default")]:
        kube.patch("TrainJob", "job", {"spec": {"runtimePatches": patches}})
        wait.until_equal(lambda: kube.get(KINDS["volcano"], "job")["spec"]["queue"], queue, "the queue")


@pytest.mark.parametrize("scheduler", KINDS)
def test_a_deleted_group_is_restored(kube, gang_crds, scheduler):
    kube.create(build.runtime(podGroupPolicy={scheduler: {}}))
    kube.create(build.job(trainer={"numNodes": 4}))
    kube.wait_for("JobSet", "job")
    kube.delete(KINDS[scheduler], "job")
    assert kube.wait_for(KINDS[scheduler], "job")["spec"]["minMember"] == 4


@pytest.mark.parametrize("scheduler", KINDS)
def test_a_restarted_controller_reads_no_group(plane, kube, controller, gang_crds, scheduler):
    kube.create(build.runtime(podGroupPolicy={scheduler: {}}))
    kube.create(build.job())
    jobs.wait_status(kube, reason="Starting")
    controller.process.kill()
    recording = plane.record()
    controller.start()
    wait.until(lambda: controller.metrics().total("controller_runtime_reconcile_total") >= 2, "the reconciles")
    wait.stays(lambda: recording.requests("controller", kube.namespace) == [], "no request is made")
