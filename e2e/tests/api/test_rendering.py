"""What we render, judged by the real JobSet controller, its webhook and the API server."""

import random
import subprocess

import pytest

from harness import build, jobs, project, wait
from harness.kube import ApiError, secret_data

pytestmark = pytest.mark.usefixtures("webhooks", "real_neighbours")
STOCK = sorted((project.ROOT / "manifests/runtimes").glob("*.yaml"))


@pytest.mark.parametrize("path", STOCK, ids=lambda path: path.stem)
def test_stock_runtimes_give_jobs_that_kubernetes_accepts(kube, path):
    kube.create(project.documents(path.read_text())[0] | {"kind": "TrainingRuntime"})
    trainer = {"command": ["tune", "run"]} if "torchtune" in path.stem else {"numNodes": 3, "command": ["train"]}
    kube.create(build.job(runtime=path.stem, suspend=True, trainer=trainer))
    assert kube.warnings == []
    assert_valid_jobs(kube, kube.wait_for("JobSet", "job"))


def assert_valid_jobs(kube, jobset):
    """JobSet doesn't check pod templates, and creates a Job only when its turn comes."""
    claims = [t["metadata"]["name"] for p in jobset["spec"].get("volumeClaimPolicies", []) for t in p["templates"]]
    for step in jobset["spec"]["replicatedJobs"]:
        spec = step["template"]["spec"]
        spec["template"]["spec"].setdefault("volumes", []).extend({"name": name, "emptyDir": {}} for name in claims)
        kube.create({"kind": "Job", "metadata": {"name": "trial"}, "spec": spec}, dry_run=True)


def random_pair(rng, name):
    def some(most, **choices):
        return dict(rng.sample(sorted(choices.items()), rng.randint(0, most)))

    def pod():
        fields = some(
            3,
            resources={"limits": {"cpu": "2", "example.com/gpu": "2"}},
            ports=[{"containerPort": 29500, "name": "mine"}, {"containerPort": 6006}],
            env=[{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
            volumeMounts=[{"name": "data", "mountPath": rng.choice(["/dev/shm", "/etc/mpi", "/curve"])}],
        )
        side = build.container("side", env=[{"name": "B", "value": "1"}])
        return {"containers": [build.container(**fields), side], "volumes": [{"name": "data", "emptyDir": {}}]}

    framework = rng.choice(["torch", "jax", "xgboost", "flux", "mpi"])
    steps = [build.replicated_job(**pod())]
    options = {}
    if framework == "mpi":
        steps = [build.replicated_job("launcher", **pod()), build.replicated_job("node", None, **pod())]
        options = some(1, runLauncherAsNode=True)
    if rng.random() < 0.5:
        steps.insert(rng.choice([0, 0, 0, 2]), build.initializer("model-initializer"))
        steps[1]["dependsOn"] = [{"name": "model-initializer", "status": "Complete"}]
    jobset = some(1, network={"subdomain": "net"}, coordinator={"replicatedJob": "node", "podIndex": 1})
    trainer = some(
        3,
        numNodes=rng.choice([-1, 2, 10, 11, 101]),
        numProcPerNode=2,
        env=[{"name": "A", "value": "1"}],
        resourcesPerNode=rng.choice([{"limits": {"memory": "1Gi"}}, {"requests": {"cpu": "3"}}]),
    )
    secret_key = {"name": "B", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}
    patch = some(
        3,
        volumes=[{"name": "data", "configMap": {"name": "other"}}],
        containers=[{"name": rng.choice(["side", "side", "ghost"]), "env": [secret_key]}],
        nodeSelector={"pool": rng.choice(["a", "b", "not a label"])},
    )
    job_name = name.ljust(rng.choice([0, 0, 35, 36, 47, 48]), "x")
    return (
        build.runtime(name, jobs=steps, policy={framework: options}, jobset=jobset),
        build.job(job_name, runtime=name, suspend=True, trainer=trainer, runtimePatches=[build.pod_patch(**patch)]),
    )


def test_whatever_is_admitted_without_a_warning_can_run(kube):
    admitted = []
    for seed in range(60):
        runtime, job = random_pair(random.Random(seed), f"seed-{seed}")
        kube.create(runtime)
        try:
            kube.create(job)
            admitted.append((job["metadata"]["name"], kube.warnings))
        except ApiError as error:
            assert "denied the request" in error.message
    for name, warnings in admitted:
        jobset = kube.wait_for("JobSet", name)
        if not warnings:
            assert_valid_jobs(kube, jobset)
    assert 15 < len(admitted) < 50


@pytest.mark.parametrize("before, after", [({}, {"a": "1"}), ({"a": "1"}, {"b": "2"}), ({"a": "1"}, {})])
def test_pods_get_the_placement_of_the_latest_patch_alone(kube, before, after):
    def patches(selector):
        tolerations = [{"key": key, "operator": "Exists"} for key in selector]
        return [build.pod_patch(nodeSelector=selector, tolerations=tolerations)] if selector else None

    kube.create(build.runtime())
    kube.create(build.job(suspend=True, runtimePatches=patches(before)))
    uid = kube.wait_for("JobSet", "job")["metadata"]["uid"]
    kube.wait_for("Job", "job-node-0")
    jobs.wait_condition(kube, "Suspended")
    kube.patch("TrainJob", "job", {"spec": {"suspend": False, "runtimePatches": patches(after)}})

    pod = wait.until(lambda: kube.list("Pod"), "a pod")[0]["spec"]
    assert pod.get("nodeSelector", {}) == after
    assert [each["key"] for each in pod["tolerations"] if "/" not in each["key"]] == list(after)
    assert kube.get("JobSet", "job")["metadata"]["uid"] == uid


def test_openssh_reads_the_ssh_key(kube, tmp_path):
    kube.create(build.mpi_runtime())
    kube.create(build.job(suspend=True))
    keys = secret_data(kube.wait_for("Secret", "job-mpi-ssh-auth"))
    private = tmp_path / "id_rsa"
    private.touch(0o600)
    private.write_bytes(keys["ssh-privatekey"])
    derived = subprocess.run(["ssh-keygen", "-y", "-f", private], capture_output=True, check=True)
    assert derived.stdout == keys["ssh-publickey"]
