"""The real Kueue admits, preempts and readmits TrainJobs."""

from contextlib import ExitStack

import pytest

from cluster import workloads
from harness import build, jobs, wait

pytestmark = pytest.mark.usefixtures("kueue")

SELECTORS = {"first": {"e2e.trainyard/pool": "first"}, "second": {"e2e.trainyard/tier": "second"}}

# Once the test lets them, the ranks exchange their numbers through the volume.
RENDEZVOUS = """
until [[ -e $JOB.go ]]; do sleep 0.2; done
mkdir -p "$JOB" && echo $((10 ** JOB_COMPLETION_INDEX)) >"$JOB/$JOB_COMPLETION_INDEX"
until [[ -s $JOB/0 && -s $JOB/1 ]]; do sleep 0.2; done
echo "sum $(($(<"$JOB/0") + $(<"$JOB/1")))"
"""


def quotas(namespace, **cpus):
    flavors = [
        {"name": f"{namespace}-{flavor}", "resources": [{"name": "cpu", "nominalQuota": cpu}]}
        for flavor, cpu in cpus.items()
    ]
    return {"resourceGroups": [{"coveredResources": ["cpu"], "flavors": flavors}]}


@pytest.fixture
def queue(cluster, kube):
    """A queue with two flavors, which select by different label keys. The second has no quota yet."""
    name = kube.namespace
    with ExitStack() as cleanup:

        def create(kind, object_name, **fields):
            kube.create({"kind": kind, "metadata": {"name": object_name}, **fields})
            cleanup.callback(kube.delete, kind, object_name)

        for flavor, selector in SELECTORS.items():
            ((key, value),) = selector.items()
            cluster.kubectl("label", "nodes", "--all", "--overwrite", f"{key}={value}")
            cleanup.callback(cluster.kubectl, "label", "nodes", "--all", f"{key}-")
            create("ResourceFlavor", f"{name}-{flavor}", spec={"nodeLabels": selector})
        create("WorkloadPriorityClass", f"{name}-urgent", value=100)
        policy = {"namespaceSelector": {}, "preemption": {"withinClusterQueue": "LowerPriority"}}
        create("ClusterQueue", name, spec={**policy, **quotas(name, first="100m", second="0")})
        create("LocalQueue", "queue", spec={"clusterQueue": name})
        yield "queue"


def test_kueue_admits_preempts_and_readmits_on_another_flavor(cluster, kube, queue, shell_image, claim):
    def submit(name, **labels):
        trainer = {"numNodes": 2, "env": [{"name": "JOB", "value": name}]}
        job = build.job(name, trainer={**trainer, "resourcesPerNode": {"requests": {"cpu": "50m"}}})
        labels = {"queue-name": queue, **labels}
        job["metadata"]["labels"] = {f"kueue.x-k8s.io/{key}": value for key, value in labels.items()}
        workloads.wait_until_admitted(kube, job)
        kube.create(job)

    def wait_running(name, flavor):
        def placement():
            return [(pod["status"]["phase"], pod["spec"].get("nodeSelector")) for pod in workloads.pods(kube, name)]

        wait.until_equal(placement, [("Running", SELECTORS[flavor])] * 2, f"the pods of {name}", 180)

    main = build.container(image=shell_image, command=["bash", "-ec", RENDEZVOUS])
    main["volumeMounts"] = [{"name": "data", "mountPath": "/workspace"}]
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]
    kube.create(
        build.runtime(jobs=[build.replicated_job(containers=[main], volumes=volumes, terminationGracePeriodSeconds=1)])
    )

    submit("routine")
    wait_running("routine", "first")

    submit("urgent", **{"priority-class": f"{kube.namespace}-urgent"})
    wait_running("urgent", "first")
    jobs.wait_status(kube, "routine", phase="Suspended")
    wait.until(lambda: workloads.pods(kube, "routine") == [], "the preempted job's pods to be gone")

    kube.patch("ClusterQueue", kube.namespace, {"spec": quotas(kube.namespace, first="100m", second="100m")})
    wait_running("routine", "second")

    pod = workloads.pods(kube, "routine")[0]["metadata"]["name"]
    cluster.kubectl("exec", f"--namespace={kube.namespace}", pod, "--", "touch", "urgent.go", "routine.go")
    for name in ("urgent", "routine"):
        workloads.wait_complete(kube, name)
        selector = f"--selector=jobset.sigs.k8s.io/jobset-name={name}"
        assert cluster.kubectl("logs", f"--namespace={kube.namespace}", selector) == "sum 11\n" * 2
    wait.until_equal(lambda: kube.get("ClusterQueue", kube.namespace)["status"]["admittedWorkloads"], 0, "admissions")
