"""What lies between a client and a server: a link that can fail, and a Service."""

import contextlib
import itertools
import select
import socket
import socketserver
import threading
from collections.abc import Callable, Sequence
from typing import Self

import requests

from harness.control_plane import ControlPlane
from harness.process import free_port
from harness.servers import Server

PROBE_SECONDS = 3


class Relay:
    """Passes TCP connections on, within loopback. `target` gives each one's port, or `None` to close it at once."""

    def __init__(self, target: Callable[[], int | None]) -> None:
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self._target = target
        self._cut, self._closed = threading.Event(), threading.Event()
        self._silences = 0

    def __enter__(self) -> Self:
        self._listener = _Listener(("127.0.0.1", self.port), self._relay)
        threading.Thread(target=self._listener.serve_forever, args=(0.1,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._listener.shutdown()
        self._listener.server_close()

    def cut(self) -> None:
        """From now on every byte is lost, and neither side is told."""
        self._cut.set()

    def silence(self) -> None:
        """The connections that are open now pass nothing more, not even their end. New ones work."""
        self._silences += 1

    def _relay(self, client: socket.socket) -> None:
        silences = self._silences
        if (port := self._target()) is None:
            return
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), 30) as server:
            peers = {client.fileno(): (client, server), server.fileno(): (server, client)}
            poll = select.poll()
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                poll.register(end, select.POLLIN)
            while not self._closed.is_set():
                for descriptor, _ in poll.poll(200):
                    if self._silences != silences:
                        self._closed.wait()
                        return
                    source, sink = peers[descriptor]
                    if not (data := source.recv(65536)):
                        return
                    if not self._cut.is_set():
                        sink.sendall(data)


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], serve: Callable[[socket.socket], None]) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._serve = serve

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        self._serve(request)


class Service(Relay):
    """Gives new connections to the ready replicas in turn. As with kube-proxy, an open one stays where it is."""

    def __init__(self, plane: ControlPlane, replicas: Sequence[Server]) -> None:
        super().__init__(self._choose)
        self.plane, self.name, self.replicas = plane, plane.unique("service"), list(replicas)
        self._turns = itertools.count()

    def _choose(self) -> int | None:
        first = next(self._turns) % len(self.replicas)
        for replica in self.replicas[first:] + self.replicas[:first]:
            with contextlib.suppress(requests.RequestException):
                if replica.is_ready(PROBE_SECONDS):
                    return replica.port
        return None
