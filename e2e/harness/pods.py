"""Moves a job's pods through their life where there is no kubelet, by writing their status."""

from harness import wait
from harness.build import timestamp
from harness.kube import Kube, Object, Objects

JOBSET_LABEL = "jobset.sigs.k8s.io/jobset-name"


def live(kube: Kube, job: str = "job") -> Objects:
    return [
        pod
        for pod in kube.list("Pod", labels=f"{JOBSET_LABEL}={job}")
        if "deletionTimestamp" not in pod["metadata"] and pod["status"]["phase"] in ("Pending", "Running")
    ]


def wait_for(kube: Kube, job: str = "job", count: int = 1) -> Objects:
    # In a tuple, because no pods at all is a result too.
    (found,) = wait.until(lambda: (pods,) if len(pods := live(kube, job)) == count else None, f"{count} pods of {job}")
    return found


def start(kube: Kube, job: str = "job", count: int = 1) -> Objects:
    running = {"running": {"startedAt": timestamp()}}
    return [set_state(kube, pod, "Running", running) for pod in wait_for(kube, job, count)]


def finish(kube: Kube, job: str = "job", count: int = 1, exit_code: int = 0, message: str = "") -> Objects:
    phase, reason = ("Failed", "Error") if exit_code else ("Succeeded", "Completed")
    times = {"startedAt": timestamp(), "finishedAt": timestamp()}
    ended = {"terminated": {"exitCode": exit_code, "reason": reason, "message": message, **times}}
    return [set_state(kube, pod, phase, ended) for pod in wait_for(kube, job, count)]


def set_state(kube: Kube, pod: Object, phase: str, container_state: Object) -> Object:
    ready = "running" in container_state
    common = {"imageID": "", "restartCount": 0, "ready": ready, "started": ready, "state": container_state}
    status = {
        "phase": phase,
        "conditions": [{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": str(ready)}],
        "containerStatuses": [{"name": c["name"], "image": c["image"], **common} for c in pod["spec"]["containers"]],
    }
    return kube.patch("Pod", f"{pod['metadata']['name']}/status", {"status": status})
