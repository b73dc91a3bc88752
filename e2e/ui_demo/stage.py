"""The real parts, and what an administrator would have set up: nodes, runtimes, namespaces and a quota."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import yaml

from harness import build, neighbours, project, webhooks
from harness.control_plane import ControlPlane
from harness.kube import Object
from harness.servers import Controller, Gateway
from neighbours import kwok
from ui_demo import catalog, logs
from ui_demo.kubelet import Kubelet
from ui_demo.story import GPU, POOL_LABEL

POOLS = {"h100": 32, "h200": 2}
IMAGE = "registry.example.com/ml/trainer:2.13-cuda13"


def node(name: str, pool: str, kubelet_port: int) -> Object:
    resources = {"cpu": "192", "memory": "2Ti", GPU: "8", "pods": "110"}
    status = {
        "capacity": resources,
        "allocatable": resources,
        "conditions": [{"type": "Ready", "status": "True"}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
    }
    labels = {"kubernetes.io/hostname": name, POOL_LABEL: pool}
    return {"kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def runtime(name: str, pool: str, downloads: bool = False) -> Object:
    """Its pods aren't retried, so a job without `trainyard/on-failure` ends at its first failure."""
    pod = {"containers": [build.container(image=IMAGE)], "nodeSelector": {POOL_LABEL: pool}}
    steps = [build.replicated_job("node", "trainer", **pod)]
    if downloads:
        steps[0]["dependsOn"] = [{"name": "dataset-initializer", "status": "Complete"}]
        steps.insert(0, build.initializer("dataset-initializer"))
    for step in steps:
        step["template"]["spec"]["backoffLimit"] = 0
        step["template"]["spec"]["template"]["spec"]["restartPolicy"] = "Never"
    return build.runtime(name, kind="ClusterTrainingRuntime", jobs=steps, policy={"torch": {}})


def furnish(plane: ControlPlane, kubelet_port: int) -> None:
    for pool, count in POOLS.items():
        for number in range(1, count + 1):
            plane.kube.create(node(f"{pool}-{number:02}", pool, kubelet_port))
        plane.kube.create(runtime(f"torch-{pool}", pool))
    plane.kube.create(runtime("torch-with-dataset", "h100", downloads=True))
    plane.kube.create(yaml.safe_load((project.ROOT / "manifests/runtimes/torch-distributed.yaml").read_text()))
    plane.kube.within("default").create({"kind": "ServiceAccount", "metadata": {"name": "default"}})
    for namespace in sorted({story.namespace for story in catalog.STORIES}):
        plane.new_namespace(namespace)
    # No controller counts what is used here. The API server refuses a pod that asks for more than the whole quota.
    sandbox, hard = plane.kube.within("sandbox"), {f"requests.{GPU}": "4"}
    sandbox.create({"kind": "ResourceQuota", "metadata": {"name": "gpus"}, "spec": {"hard": hard}})
    sandbox.patch("ResourceQuota", "gpus/status", {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}})


@contextmanager
def running() -> Iterator[tuple[ControlPlane, Kubelet]]:
    """The jobs are submitted. Their pods move only while the kubelet plays."""
    with ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(flags=kwok.API_SERVER_FLAGS))
        kwok.start_scheduler(plane)
        stack.enter_context(neighbours.running(plane))
        controller = stack.enter_context(Controller(plane, user=plane.grant("controller")))
        gateway = stack.enter_context(Gateway(plane, user=plane.grant("gateway")))
        stack.enter_context(webhooks.trainer_webhooks(plane, controller.port))
        stack.enter_context(webhooks.pod_webhook(plane, controller.port))
        log_server = stack.enter_context(logs.serving(plane))
        furnish(plane, log_server.server_port)
        for story in catalog.STORIES:
            plane.kube.create(story.manifest())
        yield plane, Kubelet(gateway, log_server.logs)
