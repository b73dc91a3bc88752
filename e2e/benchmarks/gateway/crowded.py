"""Real reports among thousands of connections that prove nothing."""

import contextlib
import http.client
import itertools
import select
import socket
import time
from collections.abc import Iterator

from benchmarks import vitals
from benchmarks.gateway.fleet import Fleet
from benchmarks.gateway.load import Outcome, post
from benchmarks.gateway.measures import Row, gateway, refusals
from harness.control_plane import ControlPlane
from harness.crowd import crowd
from harness.servers import Gateway

JOBS = 100
TURNS = 4
TURN_SECONDS = 2
SETTLE_SECONDS = 0.5
"""For the gateway to accept, read or close what the crowd has just sent it."""
LOADS = {"kept-alive connections": (2000, False), "a new TLS connection for each report": (500, True)}
"""Reports per second, and whether each makes its own connection."""
HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nX-Padding: " + b"x" * 2000 + b"\r\nContent-Length: 4000\r\n\r\n"
REQUEST = HEAD + b" " * 4000
PAUSES = (0, len(HEAD) - 2, len(HEAD) + 2000)
"""How much of it a connection has sent during a turn: nothing, most of the head, or half of the body."""


def among_a_crowd(plane: ControlPlane, size: int = 10_000) -> Iterator[Row]:
    """Two gateways take turns, and one has the crowd. A quarter of that never begins its handshake."""
    fleet, silent = Fleet(plane, JOBS), size // 4
    alone, among = dict.fromkeys(LOADS, Outcome()), dict.fromkeys(LOADS, Outcome())
    still_open = []

    def turn(server: Gateway, totals: dict[str, Outcome]) -> None:
        for load, (rate, reconnect) in LOADS.items():
            totals[load] += post(fleet, [server], rate, TURN_SECONDS, JOBS, reconnect)

    with (
        gateway(plane) as calm,
        gateway(plane) as busy,
        vitals.watched(busy) as seen,
        crowd(busy.port, size - silent, REQUEST, ca_file=plane.ca_file) as streams,
    ):
        _read_answers(streams)
        for server in (calm, busy):
            # Long enough for every token to be reviewed.
            post(fleet, [server], JOBS, 2, JOBS, reconnect=True)
        for _ in range(TURNS):
            turn(calm, alone)
            with _dawdling(streams), crowd(busy.port, silent, ca_file=None) as others:
                time.sleep(SETTLE_SECONDS)
                turn(busy, among)
                still_open.append(_count_open(streams + others))
            time.sleep(SETTLE_SECONDS)
        ages = str(fleet.ages())
    for load in LOADS:
        idle, crowded = alone[load], among[load]
        ratio = crowded.p99_millis / idle.p99_millis
        yield Row(
            f"p99 latency among {size:,} idle or slow connections, with {load}",
            "at most 3 times the idle p99; none refused",
            f"{ratio:.2f} times ({idle.p99_millis:.2f} ms to {crowded.p99_millis:.2f} ms); "
            f"{crowded.refused} of {crowded.answers.total():,} refused{refusals(idle, crowded)}",
            ages,
            ratio <= 3 and not crowded.refused,
        )
    yield Row(
        "Connections of that crowd that were open to the end of a turn",
        f"{size:,}, or the rows above had it easier",
        f"at least {min(still_open):,}",
        ages,
        min(still_open) >= size,
    )
    yield Row("Peak memory and probes meanwhile", vitals.TARGET, str(seen), ages, seen.met)


@contextlib.contextmanager
def _dawdling(streams: list[socket.socket]) -> Iterator[None]:
    """Each pauses in a request without a token, and then finishes it before the gateway's 10 s are up.

    So the same connections serve for every turn: new handshakes would take longer than that.
    """
    pauses = list(zip(streams, itertools.cycle(PAUSES)))
    for stream, sent in pauses:
        with contextlib.suppress(OSError):
            stream.sendall(REQUEST[:sent])
    yield
    for stream, sent in pauses:
        with contextlib.suppress(OSError):
            stream.sendall(REQUEST[sent:])
    _read_answers(streams)


def _read_answers(streams: list[socket.socket]) -> None:
    """One that the gateway has closed is left for `_count_open` to find."""
    for stream in streams:
        with contextlib.suppress(OSError, http.client.HTTPException), http.client.HTTPResponse(stream) as reply:
            reply.begin()
            reply.read()


def _count_open(streams: list[socket.socket]) -> int:
    """A connection that the gateway has closed or answered has something to read."""
    poll = select.poll()
    for stream in streams:
        poll.register(stream, select.POLLIN)
    return len(streams) - len(poll.poll(0))
