"""No listener waits long for the rest of a request, wherever it breaks off and however it trickles."""

import contextlib

from harness import wait, wire
from harness.crowd import crowd


def unfinished(method, path):
    """By name: whether a whole request comes first, the beginning of the next, and what then trickles in."""
    head, chunk = wire.head(method, path).rstrip() + b"\r\nFiller: ", b"1\r\n \r\n"
    sized, chunked = (wire.head(method, path, h) for h in ("Content-Length: 60000", "Transfer-Encoding: chunked"))
    return {
        "a head that stops": (False, head, b""),
        "a head that trickles": (False, head, b"x"),
        "a second head that stops": (True, head, b""),
        "a second head that trickles": (True, head, b"x"),
        "a body that stops": (False, sized + b" ", b""),
        "a body that trickles": (False, sized, b" "),
        "chunks that stop": (False, chunked + chunk, b""),
        "chunks that trickle": (False, chunked, chunk),
    }


def listeners(plane, controller, gateway):
    yield "webhooks", controller.port, plane.ca_file, "POST", wire.VALIDATE_JOB
    yield "webhooks, unknown path", controller.port, plane.ca_file, "POST", "/"
    yield "status route", gateway.port, plane.ca_file, "POST", "/"
    for server in (controller, gateway):
        yield f"{server.role}'s probes", wire.probe_port(server), None, "GET", "/healthz"
        yield f"{server.role}'s metrics", wire.metrics_port(server), None, "GET", "/metrics"


def test_every_listener_closes_every_unfinished_request(plane, controller, gateway):
    held = {}

    def all_are_closed():
        for name, (stream, more) in list(held.items()):
            with contextlib.suppress(OSError):
                stream.sendall(more)
            if wire.is_closed(stream):
                del held[name]
        assert controller.is_ready() and gateway.is_ready()
        return not held

    with contextlib.ExitStack() as stack:
        for listener, port, ca_file, method, path in listeners(plane, controller, gateway):
            for case, (used, beginning, more) in unfinished(method, path).items():
                (stream,) = stack.enter_context(crowd(port, 1, beginning, ca_file=ca_file, used=used))
                held[f"{listener}: {case}"] = stream, more
        # Far more than a request gets, and far less than an idle connection does.
        wait.until(all_are_closed, lambda: "these to be closed:\n" + "\n".join(held), timeout=45)
