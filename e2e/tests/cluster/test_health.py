"""A job says what it waits for, or why it died."""

import pytest

from cluster import workloads
from harness import build, jobs, wait

pytestmark = pytest.mark.usefixtures("trainyard")
SLOW_MACHINE = 240


@pytest.fixture
def submit(kube, shell_image):
    """Submits a job of one shell script that is tried once. `pod` and `container` add to its template."""

    def submit(script="sleep 600", *, container=None, pod=None, download=None, **spec):
        def step(name, role, script, pod, container):
            main = build.container(name, image=shell_image, command=["bash", "-c", script]) | (container or {})
            once = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1}
            made = build.replicated_job(name, role, containers=[main], **once, **(pod or {}))
            made["template"]["spec"]["backoffLimit"] = 0
            return made

        steps = [step("node", "trainer", script, pod, container)]
        if download:
            steps[0]["dependsOn"] = [{"name": "dataset-initializer", "status": "Complete"}]
            steps.insert(0, step("dataset-initializer", "dataset-initializer", download, None, None))
        kube.create(build.runtime(jobs=steps))
        kube.create(build.job(**spec))

    return submit


def expect(kube, phase, reason, *words):
    """Waits for the state, and checks its message and that an Event tells the same."""
    status = jobs.wait_status(kube, phase=phase, reason=reason, timeout=SLOW_MACHINE)
    for word in words:
        assert word in status["message"]
    wait.until(lambda: any(event["reason"] == reason for event in jobs.events(kube)), f"an Event for {reason}")
    return status


def test_suspended(kube, submit):
    submit(suspend=True)
    assert "startTime" not in expect(kube, "Suspended", "Suspended")
    kube.patch("TrainJob", "job", {"spec": {"suspend": False}})
    assert "startTime" in expect(kube, "Running", "Training")
    kube.patch("TrainJob", "job", {"spec": {"suspend": True}})
    wait.until(lambda: not workloads.pods(kube, "job"), "the pods to go")
    kube.patch("TrainJob", "job", {"spec": {"suspend": False}})
    expect(kube, "Running", "Training")


def test_unschedulable(kube, submit):
    submit(trainer={"resourcesPerNode": {"limits": {"nvidia.com/gpu": 64}}})
    status = expect(kube, "Pending", "Unschedulable", "Pod job-node-0-0-", "Insufficient nvidia.com/gpu")
    assert "conditions" not in status


def test_image_that_cannot_be_pulled(kube, submit):
    submit(container={"image": "localhost:1/absent:1"})
    first = expect(kube, "Pending", "ImagePullFailed", "Pod job-node-0-0-", "localhost:1/absent:1", "refused")

    def backs_off():
        return "ImagePullBackOff" in str(workloads.pods(kube, "job")[0]["status"])

    wait.until(backs_off, "the kubelet to back off")
    wait.stays(lambda: jobs.status(kube)["message"] == first["message"], "the message is the same")


def test_missing_secret_until_it_is_made(kube, submit):
    submit(container={"envFrom": [{"secretRef": {"name": "hub-token"}}]})
    expect(kube, "Pending", "ConfigMissing", "Pod job-node-0-0-", 'secret "hub-token" not found')
    kube.create({"kind": "Secret", "metadata": {"name": "hub-token"}})
    expect(kube, "Running", "Training")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ({"secret": {"secretName": "absent"}}, "ConfigMissing"),
        ({"persistentVolumeClaim": {"claimName": "absent"}}, "VolumeUnavailable"),
        ({"hostPath": {"path": "/absent", "type": "Directory"}}, "VolumeUnavailable"),
    ],
    ids=["secret", "claim", "folder"],
)
def test_missing_volume(kube, submit, source, reason):
    mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    submit(container=mounts, pod={"volumes": [{"name": "data", **source}]})
    expect(kube, "Pending", reason, "Pod job-node-0-0-", "absent")


def test_quota_until_it_is_lifted(kube, submit):
    kube.create({"kind": "ResourceQuota", "metadata": {"name": "one-pod"}, "spec": {"hard": {"pods": "1"}}})
    wait.until(lambda: kube.get("ResourceQuota", "one-pod")["status"].get("used"), "the quota to be counted")
    submit(trainer={"numNodes": 2})
    expect(kube, "Pending", "QuotaExceeded", "job-node-0-", "exceeded quota: one-pod")
    kube.delete("ResourceQuota", "one-pod")
    expect(kube, "Running", "Training")


def test_initializer_at_work(kube, submit):
    submit(download="sleep 600")
    expect(kube, "Initializing", "InitializerRunning", "Pod job-dataset-initializer-0-0-")


def test_failed_initializer(kube, submit):
    submit(download=r"printf '\e[31m401: no access to the dataset\e[0m\n'; exit 3")
    words = "Pod job-dataset-initializer-0-0-", "code 3: 401: no access to the dataset"
    assert "\x1b" not in expect(kube, "Failed", "InitializerFailed", *words)["message"]


def test_out_of_memory(kube, submit):
    submit("head -c 400M /dev/zero | tail", trainer={"resourcesPerNode": {"limits": {"memory": "32Mi"}}})
    expect(kube, "Failed", "OutOfMemory", "Pod job-node-0-0-", "container node ran out of memory")


def test_eviction(kube, submit):
    submit(trainer={"numNodes": 2})
    expect(kube, "Running", "Training")
    victim = max(pod["metadata"]["name"] for pod in workloads.pods(kube, "job"))
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": victim}}
    kube.request("POST", kube.path("Pod", f"{victim}/eviction"), json=eviction)
    expect(kube, "Failed", "Evicted", f"Pod {victim} (node rank 1)", "EvictionByEvictionAPI")


def test_deadline_frees_the_pods(kube, submit):
    submit(activeDeadlineSeconds=8, pod={"nodeSelector": {"pool": "none"}})
    expect(kube, "Failed", "DeadlineExceeded", "deadline of 8 s", "Pod job-node-0-0-", "can't be scheduled")
    kube.wait_gone("JobSet", "job")
    assert not workloads.pods(kube, "job")
    wait.until_equal(lambda: jobs.status(kube)["jobsStatus"][0]["active"], 0, "what Kueue waits for")


RANK_1_RAISES = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.barrier()
if dist.get_rank() == 1:
    raise ValueError("batch 7 has no labels")
dist.all_reduce(torch.ones(1))
"""


@pytest.mark.parametrize("restart_policy", ["Never", pytest.param("OnFailure", marks=pytest.mark.slow)])
def test_the_rank_that_raised_is_blamed_also_after_the_pods_are_gone(kube, python_image, restart_policy):
    command = ["torchrun", "--no-python", "python", "-c", RANK_1_RAISES]
    node = build.container(image=python_image, command=command)
    step = build.replicated_job(containers=[node], restartPolicy=restart_policy, terminationGracePeriodSeconds=5)
    step["template"]["spec"]["backoffLimit"] = 1 if restart_policy == "Never" else 3
    kube.create(build.runtime(jobs=[step], policy={"torch": {}}))
    kube.create(build.job(trainer={"numNodes": 2, "numProcPerNode": 1}))
    jobs.wait_status(kube, phase="Failed", timeout=SLOW_MACHINE * 2)

    kube.delete("JobSet", "job", propagation="Foreground")
    kube.wait_gone("JobSet", "job", timeout=SLOW_MACHINE)
    assert not workloads.pods(kube, "job")
    words = "Pod job-node-0-1-", "(node rank 1) failed first", "ValueError: batch 7 has no labels"
    expect(kube, "Failed", "ContainerFailed", *words)
