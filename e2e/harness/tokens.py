"""Service account tokens, as the kubelet projects them into training pods."""

import base64
import json

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from harness.build import API_VERSION
from harness.certificates import Key
from harness.kube import Kube, Object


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


def reissue(token: str, key: Key | None, claims: Object | None = None, header: Object | None = None) -> str:
    """The token with some claims or header fields changed, signed with an RSA key or not at all."""

    def text(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    def changed(part: str, changes: Object | None) -> str:
        fields = json.loads(base64.urlsafe_b64decode(part + "==")) | (changes or {})
        return text(json.dumps(fields, separators=(",", ":")).encode())

    old_header, old_claims, _ = token.split(".")
    message = f"{changed(old_header, header)}.{changed(old_claims, claims)}"
    if key is None:
        return f"{message}."
    assert isinstance(key, rsa.RSAPrivateKey)
    return f"{message}.{text(key.sign(message.encode(), padding.PKCS1v15(), hashes.SHA256()))}"
