"""The simulated pods' logs, served as a kubelet serves them to the API server."""

import ssl
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from harness.control_plane import ControlPlane
from harness.kube import Object
from harness.process import free_port

KEPT_LINES = 5000
BEGINNING = datetime.fromtimestamp(0, UTC)
Line = tuple[datetime, str]


class Log:
    """Each line is later than the one before, so a time tells a reader where it is."""

    def __init__(self) -> None:
        self._lines: deque[Line] = deque(maxlen=KEPT_LINES)
        self._latest = BEGINNING
        self._has_ended = False
        self._changed = threading.Condition()

    def print(self, *lines: str) -> None:
        with self._changed:
            for text in lines:
                self._latest = max(datetime.now(UTC), self._latest + timedelta(microseconds=1))
                self._lines.append((self._latest, text))
            self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def read(self, since: datetime, tail: int, follow: bool) -> Iterator[list[Line]]:
        with self._changed:
            lines, seen = self._after(since), max(since, self._latest)
        yield lines[max(len(lines) - tail, 0) :]
        while follow and (lines := self._wait_for_lines(seen)):
            seen = lines[-1][0]
            yield lines

    def _wait_for_lines(self, seen: datetime) -> list[Line]:
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended or self._latest > seen)
            return self._after(seen)

    def _after(self, time: datetime) -> list[Line]:
        return [line for line in self._lines if line[0] > time]


class Logs(defaultdict[tuple[str, str], Log]):
    """By namespace and pod. A pod has one container that prints."""

    def of(self, pod: Object) -> Log:
        return self[pod["metadata"]["namespace"], pod["metadata"]["name"]]


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", free_port()), Handler)
        self.logs = Logs(Log)


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        match url.path.split("/"):
            case ["", "containerLogs", namespace, pod, _] if (namespace, pod) in self.server.logs:
                # A reader may leave at any time.
                with suppress(OSError):
                    self._send(self.server.logs[namespace, pod], dict(parse_qsl(url.query)))
            case ["", "containerLogs", _, pod, container]:
                self._refuse(f'container "{container}" in pod "{pod}" is waiting to start')
            case _:
                self.do_POST()

    def do_POST(self) -> None:
        self._refuse("this pod is simulated, and has only a log")

    def log_message(self, format: str, *args: object) -> None:
        """The terminal is the web view's."""

    def _refuse(self, message: str) -> None:
        self._begin(HTTPStatus.BAD_REQUEST)
        self.wfile.write(message.encode())

    def _begin(self, status: HTTPStatus) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()

    def _send(self, log: Log, query: dict[str, str]) -> None:
        since = datetime.fromisoformat(query["sinceTime"]) if "sinceTime" in query else BEGINNING
        if "sinceSeconds" in query:
            since = datetime.now(UTC) - timedelta(seconds=int(query["sinceSeconds"]))
        stamp = "%Y-%m-%dT%H:%M:%S.%f000Z " if query.get("timestamps") == "true" else ""
        self._begin(HTTPStatus.OK)
        for lines in log.read(since, int(query.get("tailLines", KEPT_LINES)), query.get("follow") == "true"):
            self.wfile.write("".join(f"{time.strftime(stamp)}{text}\n" for time, text in lines).encode())


@contextmanager
def serving(plane: ControlPlane) -> Iterator[Server]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(plane.folder / "tls.crt", plane.folder / "tls.key")
    with Server() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
