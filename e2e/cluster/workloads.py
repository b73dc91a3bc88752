"""Following a job whose pods really run."""

from cluster.access import Cluster
from harness import jobs, project, wait
from harness.kube import ApiError, Kube, Object

EXAMPLES = project.ROOT / "manifests/examples"


def example(name: str) -> Object:
    (job,) = project.documents((EXAMPLES / f"{name}.yaml").read_text())
    return job


def wait_until_admitted(kube: Kube, body: Object, timeout: float = 60) -> None:
    """Until a dry run passes. Kueue, for one, refuses a job until its cache holds the job's runtime."""
    refusals = []

    def admitted() -> bool:
        try:
            kube.create(body, dry_run=True)
        except ApiError as error:
            refusals.append(error.message)
            return False
        return True

    wait.until(admitted, lambda: f"the {body['kind']} to be admitted: {refusals[-1:]}", timeout)


def pods(kube: Kube, name: str) -> list[Object]:
    return kube.list("Pod", labels=f"jobset.sigs.k8s.io/jobset-name={name}")


def wait_complete(kube: Kube, name: str, timeout: float = 400) -> Object:
    """Returns the job's status, and fails at once if the job does."""

    def complete() -> Object | None:
        status = jobs.status(kube, name)
        if jobs.condition(status, "Failed"):
            raise AssertionError(f"{name} failed: {status}")
        return status if jobs.condition(status, "Complete") else None

    return wait.until(complete, lambda: f"{name} to complete, but its status is {jobs.status(kube, name)}", timeout)


def run(cluster: Cluster, kube: Kube, job: Object) -> str:
    """Runs the job to its end, and returns the logs of the pods that succeeded."""
    name = kube.create(job)["metadata"]["name"]
    wait_complete(kube, name)
    # MPI's workers are deleted at the end, and may exit with 0 on the way.
    kept = [pod for pod in pods(kube, name) if "deletionTimestamp" not in pod["metadata"]]
    succeeded = [pod["metadata"]["name"] for pod in kept if pod["status"]["phase"] == "Succeeded"]
    return "".join(cluster.kubectl("logs", f"--namespace={kube.namespace}", pod) for pod in succeeded)
