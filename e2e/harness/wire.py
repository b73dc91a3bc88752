"""Requests byte by byte, for what an HTTP client would never send."""

import json
import socket
import ssl

from harness.kube import Object
from harness.servers import Server

VALIDATE_JOB = "/validate-trainer-kubeflow-org-v1alpha1-trainjob"


def probe_port(server: Server) -> int:
    return int(server.health_url.rpartition(":")[2])


def metrics_port(server: Server) -> int:
    return int(server.config["metrics"]["bindAddress"].rpartition(":")[2])


def head(method: str, path: str, *headers: str) -> bytes:
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def unfinished_head(size: int) -> bytes:
    return head("POST", "/", "Filler: " + "x" * size).rstrip()


def unfinished_review(size: int) -> bytes:
    """All of it but the last byte."""
    return head("POST", VALIDATE_JOB, "Content-Type: application/json", f"Content-Length: {size}") + b" " * (size - 1)


def is_closed(stream: socket.socket) -> bool:
    """Whether the server has closed it. This doesn't wait, and drops what the server has sent."""
    timeout = stream.gettimeout()
    stream.setblocking(False)
    try:
        while stream.recv(1 << 16):
            pass
    except (BlockingIOError, ssl.SSLWantReadError):
        return False
    except OSError:
        return True
    finally:
        stream.settimeout(timeout)
    return True


def review(controller: Server, verb: str, body: Object) -> Object:
    """Asks a webhook directly whether to `validate` or `mutate` a new object, and returns its response."""
    request = {"uid": "direct", "operation": "CREATE", "namespace": "default", "object": body}
    document = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    url = f"{controller.url}/{verb}-trainer-kubeflow-org-v1alpha1-{body['kind'].lower()}"
    with controller.plane.http() as http:
        data = json.dumps(document, separators=(",", ":"))
        reply = http.post(url, data, headers={"Content-Type": "application/json"}, timeout=60)
    reply.raise_for_status()
    return dict(reply.json()["response"])
