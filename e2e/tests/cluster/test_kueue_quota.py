"""Kueue works out a job's quota by rendering it with Kubeflow Trainer's library. We must make the same pods."""

import pytest

from cluster import workloads
from harness import build, wait

pytestmark = pytest.mark.usefixtures("kueue")


def sized(step, pods):
    step["template"]["spec"] |= {"parallelism": pods, "completions": pods}
    return step


def mpi(as_node, nodes=1):
    steps = [sized(build.replicated_job("launcher"), 2), sized(build.replicated_job("node", None), 3)]
    return build.runtime(jobs=steps, policy={"numNodes": nodes, "mpi": {"runLauncherAsNode": as_node}})


def plain(policy):
    steps = [sized(build.replicated_job("first"), 4), build.replicated_job("second")]
    runtime = build.runtime(jobs=[*steps, sized(build.replicated_job("side", None), 0)])
    runtime["spec"]["mlPolicy"] = policy
    return runtime


CPU = {"resourcesPerNode": {"requests": {"cpu": "2"}}}
CASES = {
    "no-policy": (plain(None), {}),
    "no-policy-nodes": (plain(None), {"numNodes": 6}),
    "policy-without-nodes": (plain({"torch": {}}), CPU),
    "policy-of-none": (plain({"numNodes": 0}), CPU),
    "torch": (plain({"numNodes": 2, "torch": {}}), {"numNodes": 5}),
    "jax": (plain({"numNodes": 2, "jax": {}}), {"numNodes": 5}),
    "xgboost": (plain({"numNodes": 2, "xgboost": {}}), CPU),
    "flux": (build.runtime(policy={"flux": {}}), {"numNodes": 5, **CPU}),
    "mpi": (mpi(False), {"numNodes": 5, **CPU}),
    "mpi-as-node": (mpi(True), {"numNodes": 5, **CPU}),
    "mpi-one-node": (mpi(True), {"numNodes": 1}),
    "mpi-defaults": (mpi(True, nodes=4), CPU),
}


def test_our_pods_are_those_that_kueue_counts(kube):
    def summary(name, count, pod):
        return name, count, pod["containers"][0].get("resources", {}).get("requests")

    owners = {}
    for name, (runtime, trainer) in CASES.items():
        kube.create(runtime | {"metadata": {"name": name}})
        job = build.job(name, runtime=name, suspend=True, trainer=trainer)
        job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "absent"}
        workloads.wait_until_admitted(kube, job)
        owners[name] = kube.create(job)["metadata"]["uid"]

    ours, kueues = {}, {}
    for name, uid in owners.items():
        steps = [(s["name"], s["template"]["spec"]) for s in kube.wait_for("JobSet", name)["spec"]["replicatedJobs"]]
        ours[name] = [summary(step, spec["parallelism"], spec["template"]["spec"]) for step, spec in steps]
        found = wait.until(lambda uid=uid: kube.list("Workload", f"kueue.x-k8s.io/job-uid={uid}"), "a Workload")
        kueues[name] = [summary(s["name"], s["count"], s["template"]["spec"]) for s in found[0]["spec"]["podSets"]]
    assert ours == kueues
