"""A small Kubernetes client. Objects are plain dictionaries, and kinds are resolved by discovery."""

import base64
import copy
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter

from harness import wait
from harness.kubeconfig import connect

Object = dict[str, Any]
Objects = list[Object]

MERGE_PATCH = "application/merge-patch+json"
DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(Exception):
    """A refusal by the API server. `status` is its `metav1.Status`."""

    def __init__(self, reply: requests.Response) -> None:
        is_json = "json" in reply.headers.get("Content-Type", "")
        self.code = reply.status_code
        self.status: Object = reply.json() if is_json else {"message": reply.text}
        self.message: str = self.status.get("message", "")
        super().__init__(f"{reply.request.method} {reply.request.path_url}: {self.code} {self.message}")


@dataclass(frozen=True)
class Resource:
    api_version: str
    plural: str
    namespaced: bool


class Kube:
    """A connection and a namespace, which cluster-scoped kinds ignore. With no namespace, lists span all of them.

    A kind is `TrainJob`, or `PodGroup.scheduling.volcano.sh` where two groups share the name. A name may end in a
    subresource, as in `job/status`. Writes are strict: the API server refuses a field that it doesn't know.
    """

    def __init__(self, kubeconfig: Path, namespace: str | None = "default") -> None:
        self.kubeconfig = kubeconfig
        self.namespace = namespace
        self.warnings: list[str] = []
        self._credentials = tempfile.TemporaryDirectory(prefix="trainyard-client-")
        self.url, self.http = connect(kubeconfig, Path(self._credentials.name))
        self.http.mount("https://", HTTPAdapter(pool_maxsize=64))
        self._resources: dict[str, Resource] = {}

    def within(self, namespace: str | None) -> Self:
        client = copy.copy(self)
        client.namespace = namespace
        return client

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Raises `ApiError` on a refusal, and leaves the reply's `Warning` headers in `warnings`."""
        reply = self.http.request(method, self.url + path, **{"timeout": 120, **options})
        self.warnings = reply.raw.headers.getlist("Warning")
        if not reply.ok:
            raise ApiError(reply)
        return reply

    def path(self, kind: str, name: str = "", namespace: str | None = None) -> str:
        resource = self._resource(kind)
        namespace = namespace or self.namespace
        root = "apis" if "/" in resource.api_version else "api"
        scope = f"namespaces/{namespace}" if resource.namespaced and namespace else ""
        return "/" + "/".join(filter(None, [root, resource.api_version, scope, resource.plural, name]))

    def get(self, kind: str, name: str) -> Object:
        return _decoded(self.request("GET", self.path(kind, name)))

    def find(self, kind: str, name: str) -> Object | None:
        try:
            return self.get(kind, name)
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    def list(self, kind: str, labels: str | None = None, fields: str | None = None) -> Objects:
        reply = self.request("GET", self.path(kind), params={"labelSelector": labels, "fieldSelector": fields})
        return _decoded(reply)["items"] or []

    def watch(self, kind: str, version: str, seconds: int = 60) -> Iterator[Object]:
        """Yields `{"type": ..., "object": ...}` until the API server ends the watch.

        It needs a version to start from. Without one, it would wait for the API server's cache to reach etcd's newest
        revision, which fails where etcd doesn't report its progress.
        """
        params = {"watch": "true", "resourceVersion": version, "timeoutSeconds": seconds}
        with self.request("GET", self.path(kind), params=params, stream=True, timeout=seconds + 30) as reply:
            for event in map(json.loads, filter(None, reply.iter_lines(chunk_size=None))):
                if event["type"] == "ERROR":
                    raise RuntimeError(f"the watch of {kind} failed: {event['object'].get('message')}")
                yield event

    def create(self, body: Object, dry_run: bool = False) -> Object:
        """`apiVersion` may be left out of the body."""
        path, body = self._address(body)
        params = {"fieldValidation": "Strict", "dryRun": "All" if dry_run else None}
        return _decoded(self.request("POST", path, json=body, params=params))

    def replace(self, body: Object) -> Object:
        path, body = self._address(body, body["metadata"]["name"])
        return _decoded(self.request("PUT", path, json=body, params={"fieldValidation": "Strict"}))

    def apply(self, body: Object, manager: str = "e2e", subresource: str = "") -> Object:
        path, body = self._address(body, f"{body['metadata']['name']}/{subresource}".rstrip("/"))
        params = {"fieldManager": manager, "force": "true", "fieldValidation": "Strict"}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return _decoded(self.request("PATCH", path, json=body, params=params, headers=headers))

    def patch(self, kind: str, name: str, patch: object, style: str = MERGE_PATCH) -> Object:
        options = {"json": patch, "params": {"fieldValidation": "Strict"}, "headers": {"Content-Type": style}}
        return _decoded(self.request("PATCH", self.path(kind, name), **options))

    def delete(self, kind: str, name: str, propagation: str = "Background", grace: int | None = None) -> None:
        options = {"propagationPolicy": propagation, "gracePeriodSeconds": grace}
        self.request("DELETE", self.path(kind, name), json=options)

    def delete_all(self, kind: str, labels: str | None = None) -> None:
        params = {"labelSelector": labels, "propagationPolicy": "Background"}
        self.request("DELETE", self.path(kind), params=params)

    def wait_for(self, kind: str, name: str, timeout: float = 60) -> Object:
        return wait.until(lambda: self.find(kind, name), f"{kind} {name} to exist", timeout)

    def wait_gone(self, kind: str, name: str, timeout: float = 60) -> None:
        wait.until(lambda: self.find(kind, name) is None, f"{kind} {name} to be gone", timeout)

    def _address(self, body: Object, name: str = "") -> tuple[str, Object]:
        kind = body["kind"]
        if "apiVersion" in body:
            kind += "." + body["apiVersion"]
        body = {"apiVersion": self._resource(kind).api_version, **body}
        return self.path(kind, name, body.get("metadata", {}).get("namespace")), body

    def _resource(self, kind: str) -> Resource:
        # Discovery trails a new CRD by a moment.
        return self._resources.get(kind) or wait.until(lambda: self._discover().get(kind), f"the kind {kind}")

    def _discover(self) -> dict[str, Resource]:
        for root in ("/api", "/apis"):
            for group in _decoded(self.request("GET", root, headers={"Accept": DISCOVERY}))["items"]:
                name = group["metadata"].get("name", "")
                for version in group["versions"]:
                    api_version = f"{name}/{version['version']}".lstrip("/")
                    for entry in version.get("resources", []):
                        kind = entry.get("responseKind", {}).get("kind")
                        resource = Resource(api_version, entry["resource"], entry["scope"] == "Namespaced")
                        for key in (kind, f"{kind}.{name}", f"{kind}.{api_version}"):
                            self._resources.setdefault(key, resource)
        return self._resources


def encode(data: bytes) -> str:
    """For a Secret's data or a `caBundle`."""
    return base64.b64encode(data).decode()


def secret_data(secret: Object) -> dict[str, bytes]:
    return {key: base64.b64decode(value) for key, value in secret.get("data", {}).items()}


def _decoded(reply: requests.Response) -> Object:
    body: Object = reply.json()
    return body
