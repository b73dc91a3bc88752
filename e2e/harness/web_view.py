"""Runs `kubectl trainjob ui`, and asks it what its pages would."""

import json
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import requests

from harness import plugin, wait
from harness.kube import Kube, Object
from harness.process import Process

ADDRESS = re.compile(r"^(http://127\.0\.0\.1:(\d+))/#token=(\S+)\n", re.MULTILINE)


class WebView:
    """Use it in a `with` block. `url` is the address that the command printed, and `origin` has no secret."""

    def __init__(
        self, kube: Kube | None, *arguments: str, opens: bool = False, env: Mapping[str, str] | None = None
    ) -> None:
        """Without `kube`, the arguments must name a kubeconfig."""
        self._command = plugin.command(kube, "ui", *([] if opens else ["--no-open"]), *arguments)
        self._env = env

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="trainyard-ui-")
        self.process = Process(self._command, Path(self._folder.name) / "ui.log", self._env)
        self.process.wait_until(lambda: ADDRESS.search(self.process.log()), "its address")
        [(self.origin, port, self.secret)] = ADDRESS.findall(self.process.log())
        self.port, self.url = int(port), f"{self.origin}/#token={self.secret}"
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Bearer {self.secret}"
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()
        self.process.kill()
        self._folder.cleanup()

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        return self.http.request(method, self.origin + path, timeout=120, **options)

    def get(self, path: str, **params: object) -> Object:
        """The answer to a request that must succeed."""
        return _decoded(self.request("GET", path, params=params))

    def post(self, path: str, **body: object) -> Object:
        return _decoded(self.request("POST", path, json=body))

    def lines(self, path: str, **params: object) -> Iterator[Object]:
        """The events of a log stream, as they come, without its pings. It fails after five minutes."""
        deadline = time.monotonic() + 300
        with self.request("GET", path, params=params, stream=True) as reply:
            reply.raise_for_status()
            for event in map(json.loads, filter(None, reply.iter_lines(chunk_size=None))):
                if time.monotonic() > deadline:
                    raise AssertionError(f"{path} is still open")
                if event["type"] != "ping":
                    yield event

    def wait_for_state(self, state: str) -> None:
        """Of its connection to the cluster."""
        wait.until_equal(lambda: self.get("/api/jobs")["cluster"]["state"], state, "the cluster's state")


def _decoded(reply: requests.Response) -> Object:
    if not reply.ok:
        raise AssertionError(f"{reply.request.path_url}: {reply.status_code} {reply.text}")
    body: Object = reply.json()
    return body
