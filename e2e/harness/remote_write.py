"""A real Prometheus that receives remote write, and the proxy that a team would put in front of it."""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from harness import prometheus
from harness.control_plane import ControlPlane
from harness.kube import Objects
from harness.metrics import Metrics
from harness.process import free_port


class Prometheus:
    """It scrapes nothing. Use it in a `with` block."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane, self._address = plane, f"127.0.0.1:{free_port()}"
        self.write_url = f"http://{self._address}/api/v1/write"

    def __enter__(self) -> Self:
        folder = self.plane.folder / self.plane.unique("prometheus")
        folder.mkdir()
        self.process = self.plane.spawn("prometheus", prometheus.command(folder, {}, self._address))
        prometheus.wait_ready(self.process)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    def query(self, expression: str) -> Objects:
        with self.plane.http() as http:
            reply = http.get(f"http://{self._address}/api/v1/query", params={"query": expression}, timeout=60)
        assert reply.ok, reply.text
        return list(reply.json()["data"]["result"])

    def values(self, expression: str) -> list[float]:
        return sorted(float(series["value"][1]) for series in self.query(expression))

    def refused_requests(self) -> float:
        with self.plane.http() as http:
            metrics = Metrics(http.get(f"http://{self._address}/metrics", timeout=60).text)
        answers = metrics.series("prometheus_http_requests_total", handler="/api/v1/write")
        return sum(sample.value for sample in answers if not sample.labels["code"].startswith("2"))


class Proxy:
    """Passes requests with the bearer `token` on, over TLS. It first answers with each code in `faults`, and holds
    every request while `flowing` is clear."""

    def __init__(self, receiver: Prometheus, token: str) -> None:
        self.token, self._prometheus, self._port = token, receiver, free_port()
        self.url = f"https://127.0.0.1:{self._port}/api/v1/write"
        self.faults: list[int] = []
        self.headers: dict[str, str] = {}
        """Added to each answer."""
        self.seen: list[tuple[int, bytes]] = []
        """Each answer's code, with the request's body."""
        self.flowing = threading.Event()
        self.flowing.set()

    def __enter__(self) -> Self:
        plane, proxy = self._prometheus.plane, self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                code = proxy._answer({name.lower(): value for name, value in self.headers.items()}, body)
                proxy.seen.append((code, body))
                self.send_response(code)
                for name, value in {"Content-Length": "0", **proxy.headers}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        folder = plane.ca.server().write(plane.folder / plane.unique("proxy"))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.1,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, headers: dict[str, str], body: bytes) -> int:
        self.flowing.wait()
        if headers.pop("authorization", None) != f"Bearer {self.token}":
            return 401
        if self.faults:
            return self.faults.pop(0)
        with self._prometheus.plane.http() as http:
            return http.post(self._prometheus.write_url, data=body, headers=headers, timeout=60).status_code
