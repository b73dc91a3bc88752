"""Starting over what Kubeflow Trainer leaves: objects without our labels and annotations, and statuses without a phase.

They are made by our controller under other settings, and then stripped. The real JobSet controller keeps them going.
"""

import pytest

from harness import build, jobs, pods, wait
from harness.servers import Controller

pytestmark = pytest.mark.usefixtures("real_neighbours")
OWNED = ("JobSet", "ConfigMap", "Secret")
OUR_STATUS = dict.fromkeys(jobs.OUR_STATUS_FIELDS)


def strip(kube):
    for kind in OWNED:
        for found in kube.list(kind):
            ours = {
                part: dict.fromkeys(key for key in found["metadata"].get(part, {}) if key.startswith("trainyard/"))
                for part in ("labels", "annotations")
            }
            kube.patch(kind, found["metadata"]["name"], {"metadata": ours})
    for job in kube.list("TrainJob"):
        kube.patch("TrainJob", f"{job['metadata']['name']}/status", {"status": OUR_STATUS})


def what_runs(kube):
    objects = [found for kind in (*OWNED, "Pod") for found in kube.list(kind)]
    return {found["metadata"]["uid"]: (found.get("spec"), found.get("data")) for found in objects}


def test_takeover_changes_nothing_that_runs_and_a_restart_is_free(plane, kube):
    placed = [build.pod_patch(nodeSelector={"pool": "a"})]
    kube.create(build.runtime())
    kube.create(build.mpi_runtime("mpi"))
    with Controller(plane, {"statusServer": {"port": 10444}}):
        kube.create(build.job("running", runtime="mpi", trainer={"numNodes": 2}, runtimePatches=placed))
        kube.create(build.job("suspended", suspend=True, runtimePatches=placed))
        kube.create(build.job("finished"))
        pods.start(kube, "running", 2)
        pods.finish(kube, "finished")
        phases = {"running": "Running", "suspended": "Suspended", "finished": "Complete"}
        for name, phase in phases.items():
            jobs.wait_status(kube, name, phase=phase)
        for name in phases:
            wait.until(lambda name=name: jobs.status(kube, name).get("jobsStatus"), "the counts")
    kube.delete("JobSet", "finished", propagation="Foreground")
    kube.wait_gone("JobSet", "finished")
    strip(kube)
    before, conditions = what_runs(kube), {name: jobs.status(kube, name).get("conditions") for name in phases}
    recording = plane.record()

    with Controller(plane):
        for name, phase in phases.items():
            assert jobs.wait_status(kube, name, phase=phase).get("conditions") == conditions[name]
        assert what_runs(kube) == before
        assert {r.resource for r in recording.requests("controller", kube.namespace) if r.verb == "create"} == set()

        old = kube.get("JobSet", "suspended")["spec"]
        kube.patch("TrainJob", "suspended", {"spec": {"suspend": False}})
        pods.start(kube, "suspended")
        assert kube.get("JobSet", "suspended")["spec"] == old | {"suspend": False}
        wait.until(lambda: jobs.status(kube, "suspended")["jobsStatus"][0]["ready"], "the counts to settle")
        jobs.wait_status(kube, "suspended", phase="Running")
        hostfile = kube.get("ConfigMap", "running-mpi-hostfile")
        kube.delete("ConfigMap", "running-mpi-hostfile")
        assert kube.wait_for("ConfigMap", "running-mpi-hostfile")["data"] == hostfile["data"]

    recording = plane.record()
    with Controller(plane) as controller:
        wait.until(lambda: controller.metrics().total("controller_runtime_reconcile_total") >= 5, "the reconciles")
        wait.stays(lambda: recording.requests("controller", kube.namespace) == [], "no request is made")
