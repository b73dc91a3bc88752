"""Installs JobSet, Kueue and Trainyard. Each function does nothing if its work is already done."""

import hashlib
import json
from collections.abc import Callable

import yaml

from cluster import images
from cluster.access import Cluster
from cluster.workloads import wait_until_admitted
from harness import build, project
from harness.control_plane import SYSTEM_NAMESPACE
from harness.helm import CHART
from harness.kube import Object

RELEASE = "trainyard"


def install_jobset(cluster: Cluster) -> None:
    _install_neighbour(cluster, "jobset")
    job = {"name": "probe", "template": {"spec": {"template": {"spec": {"containers": [build.container()]}}}}}
    _wait_for_webhook(cluster, {"kind": "JobSet", "spec": {"replicatedJobs": [job]}})


def install_kueue(cluster: Cluster) -> None:
    """Call it after `install_trainyard`: Kueue looks for the TrainJob CRD when it starts."""
    _install_neighbour(cluster, "kueue", _configure_kueue)
    # Kueue would check every TrainJob, and refuse one whose runtime is too new for its cache.
    queued = {"matchExpressions": [{"key": "kueue.x-k8s.io/queue-name", "operator": "Exists"}]}
    for verb in ("mutating", "validating"):
        patch = {"webhooks": [{"name": f"{verb[0]}trainjob.kb.io", "objectSelector": queued}]}
        kind, name = f"{verb.title()}WebhookConfiguration", f"kueue-{verb}-webhook-configuration"
        cluster.kube.patch(kind, name, patch, style="application/strategic-merge-patch+json")
    _wait_for_webhook(cluster, {"kind": "ResourceFlavor"})


def image_values(cluster: Cluster) -> Object:
    """Loads the servers' images, and returns the chart values that name them."""
    values: Object = {}
    for role in ("controller", "gateway"):
        image = images.server(role)
        cluster.load(image)
        values[role] = {"image": {"repository": image.repository, "tag": image.tag}}
    return values


def python_image(cluster: Cluster) -> str:
    return cluster.load(images.python(cluster.shares_environments))


def install_trainyard(cluster: Cluster) -> None:
    """The chart with its defaults, but for the images. It undoes what an earlier test did with Helm."""
    values = image_values(cluster)
    values["runtimes"] = {"images": dict.fromkeys(["torch", "jax", "xgboost"], python_image(cluster))}
    files = [path.read_bytes() for path in sorted(CHART.rglob("*")) if path.is_file()]
    description = hashlib.sha256(repr((values, files)).encode()).hexdigest()
    release = [RELEASE, f"--namespace={SYSTEM_NAMESPACE}"]
    status = cluster.run("helm", "status", *release, "--output=json", check=False)
    if status.returncode or json.loads(status.stdout)["info"]["description"] != description:
        flags = ["--create-namespace", "--values=-", f"--description={description}", "--force-conflicts"]
        command = ["helm", "upgrade", "--install", *release, str(CHART), *flags, "--wait", "--timeout=10m"]
        cluster.run(*command, stdin=json.dumps(values))
    _wait_for_webhook(cluster, build.runtime())


def _install_neighbour(cluster: Cluster, name: str, configure: Callable[[Object], None] | None = None) -> None:
    """From the manifests in its Go module, with the controller that e2e/tools.sh compiled from the same."""
    if cluster.kube.list("Deployment", fields=f"metadata.name={name}-controller-manager"):
        return
    image = cluster.load(images.neighbour(name))
    manifests = cluster.kubectl("kustomize", (project.CACHE / "manifests" / name).resolve() / "default")
    # No namespace can be deleted while an aggregated API is down, and no test uses Kueue's.
    objects = [document for document in project.documents(manifests) if document["kind"] != "APIService"]
    for document in objects:
        if document["kind"] == "Deployment":
            container = document["spec"]["template"]["spec"]["containers"][0]
            container.pop("livenessProbe")
            container.update(image=image, imagePullPolicy="IfNotPresent", resources={})
            container["readinessProbe"].update(initialDelaySeconds=0, periodSeconds=2, timeoutSeconds=10)
        elif document["kind"] == "ConfigMap":
            ((key, text),) = document["data"].items()
            # On a busy machine, a late renewal would restart the only replica.
            config = yaml.safe_load(text) | {"leaderElection": {"leaderElect": False}}
            if configure:
                configure(config)
            document["data"][key] = yaml.safe_dump(config)
    for document in sorted(objects, key=lambda document: document["kind"] == "Deployment"):
        cluster.kube.apply(document)


def _configure_kueue(config: Object) -> None:
    config["integrations"] = {"frameworks": ["trainer.kubeflow.org/trainjob", "jobset.x-k8s.io/jobset", "batch/job"]}
    config["featureGates"] = {"VisibilityOnDemand": False}


def _wait_for_webhook(cluster: Cluster, probe: Object) -> None:
    """A ready pod is not enough: its Service and its webhook's CA reach the API server a little later."""
    wait_until_admitted(cluster.kube.within("default"), {**probe, "metadata": {"name": "probe"}}, 400)
