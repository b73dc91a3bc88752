"""Many loopback connections that prove nothing and stay open."""

import contextlib
import http.client
import resource
import socket
import ssl
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STEP_SECONDS = 10
GATHER_SECONDS = 180
QUIET_SECONDS = 1
_CHUNK = 1 << 16
_CLOSED = (ConnectionResetError, ConnectionAbortedError, BrokenPipeError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


@contextlib.contextmanager
def crowd(
    port: int, count: int, data: bytes = b"", *, ca_file: Path | None, used: bool = False
) -> Iterator[list[socket.socket]]:
    """Opens `count` connections, with TLS unless `ca_file` is `None`. Each sends as much of `data` as the server takes.

    With `used`, each first makes one whole request, `GET /`. The server may close any of them at any time. The list
    lacks those that it closed or left waiting before `data` was due, and those not begun within `GATHER_SECONDS`.
    A port where nothing listens is an error.
    """
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    context = ssl.create_default_context(cafile=ca_file) if ca_file else None
    deadline = time.monotonic() + GATHER_SECONDS
    streams: list[socket.socket] = []
    unsent: dict[socket.socket, memoryview] = {}

    def join(_: int) -> None:
        if time.monotonic() < deadline and (stream := _open(port, context, used)):
            streams.append(stream)
            stream.setblocking(False)
            if rest := _push(stream, memoryview(data)):
                unsent[stream] = rest

    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(join, range(count)))
        _push_until_quiet(unsent, deadline)
        for stream in streams:
            stream.settimeout(60)
        yield streams
    finally:
        for stream in streams:
            stream.close()


def _open(port: int, context: ssl.SSLContext | None, used: bool) -> socket.socket | None:
    with contextlib.suppress(TimeoutError, *_CLOSED), contextlib.ExitStack() as on_failure:
        stream = on_failure.enter_context(socket.create_connection(("127.0.0.1", port), STEP_SECONDS))
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if context:
            stream = on_failure.enter_context(context.wrap_socket(stream, server_hostname="localhost"))
        if used:
            stream.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            with http.client.HTTPResponse(stream) as reply:
                reply.begin()
                reply.read()
        on_failure.pop_all()
        return stream
    return None


def _push(stream: socket.socket, data: memoryview) -> memoryview:
    """Sends what fits without waiting, and returns the rest. A closed connection has no rest."""
    try:
        while data:
            data = data[stream.send(data[:_CHUNK]) :]
    except (BlockingIOError, ssl.SSLWantWriteError, ssl.SSLWantReadError):
        return data
    except OSError:
        return data[:0]
    return data


def _push_until_quiet(unsent: dict[socket.socket, memoryview], deadline: float) -> None:
    """A server with a budget stops reading, so this ends when no connection has moved for `QUIET_SECONDS`."""
    moved = time.monotonic()
    while unsent and time.monotonic() < min(deadline, moved + QUIET_SECONDS):
        before = sum(map(len, unsent.values()))
        unsent = {stream: rest for stream, data in unsent.items() if (rest := _push(stream, data))}
        if sum(map(len, unsent.values())) < before:
            moved = time.monotonic()
        time.sleep(0.01)
