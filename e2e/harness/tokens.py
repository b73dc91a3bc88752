"""Service account tokens, as the kubelet projects them into training pods."""

from harness.build import API_VERSION
from harness.kube import Kube


def status_audience(namespace: str | None, job: str) -> str:
    """The job's status route is `/apis/` followed by this."""
    return f"{API_VERSION}/namespaces/{namespace}/trainjobs/{job}/status"


def pod_token(kube: Kube, pod: str, audience: str, seconds: int = 3600) -> str:
    """A token of the default ServiceAccount, bound to the pod. A missing pod is created."""
    spec = {"containers": [{"name": "node", "image": "example.com/trainer:1"}]}
    bound = kube.find("Pod", pod) or kube.create({"kind": "Pod", "metadata": {"name": pod}, "spec": spec})
    reference = {"apiVersion": "v1", "kind": "Pod", "name": pod, "uid": bound["metadata"]["uid"]}
    request = {"spec": {"audiences": [audience], "expirationSeconds": seconds, "boundObjectRef": reference}}
    return str(
        kube.request("POST", kube.path("ServiceAccount", "default/token"), json=request).json()["status"]["token"]
    )


def job_token(kube: Kube, job: str) -> str:
    """The token that the job's first pod would report with."""
    return pod_token(kube, f"{job}-node-0-0", status_audience(kube.namespace, job))
