"""The real JobSet controller and kube-controller-manager, beside a control plane.

With them a JobSet is validated and gets its Jobs and pods, owned objects are collected, and namespaces can be
deleted. There is no kubelet, so the pods stay Pending until a test moves them on with `harness.pods`.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness import project, webhooks
from harness.control_plane import SYSTEM_NAMESPACE, ControlPlane
from harness.process import Process, free_port

JOBSET_SERVICE = "jobset-webhook-service"
JOBSET_API = "jobset.x-k8s.io/v1alpha2"


def start_controller_manager(plane: ControlPlane) -> Process:
    command = [
        str(project.tool("kube-controller-manager")),
        f"--kubeconfig={plane.kubeconfig('kube-controller-manager', ['system:masters'])}",
        "--controllers=garbage-collector-controller,namespace-controller,job-controller",
        "--leader-elect=false",
        "--secure-port=0",
        "--kube-api-qps=1000",
        "--kube-api-burst=1000",
    ]
    return plane.spawn("kube-controller-manager", command)


def start_jobset(plane: ControlPlane, webhook_port: int) -> Process:
    health = f"127.0.0.1:{free_port()}"
    folder = plane.ca.server(f"{JOBSET_SERVICE}.{SYSTEM_NAMESPACE}.svc").write(plane.folder / plane.unique("jobset"))
    config = {
        "apiVersion": "config.jobset.x-k8s.io/v1alpha1",
        "kind": "Configuration",
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": str(folder)},
        "metrics": {"bindAddress": "0"},
        "health": {"healthProbeBindAddress": health},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    flags = [f"--config={folder}/config.yaml", f"--kubeconfig={plane.kubeconfig('jobset', ['system:masters'])}"]
    process = plane.spawn("jobset", [project.tool("jobset"), *flags, "--zap-log-level=info"])
    with plane.http() as http:
        process.wait_until(lambda: http.get(f"http://{health}/readyz", timeout=10).ok, "JobSet to be ready")
    return process


@contextmanager
def running(plane: ControlPlane, controller_manager: bool = True) -> Iterator[None]:
    port = free_port()
    with ExitStack() as stack:
        if controller_manager:
            stack.callback(start_controller_manager(plane).kill)
        stack.callback(start_jobset(plane, port).kill)
        for kind, verb, operations in [
            (webhooks.MUTATING, "mutate", ["CREATE"]),
            (webhooks.VALIDATING, "validate", ["CREATE", "UPDATE"]),
        ]:
            hook = webhooks.hook(JOBSET_SERVICE, port, verb, JOBSET_API, "jobset", operations)
            stack.enter_context(webhooks.registered(plane, kind, f"{verb}.jobset.x-k8s.io", [hook], plane.ca.pem))
        yield
