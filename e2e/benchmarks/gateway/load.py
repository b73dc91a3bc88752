"""Runs the load generator and the baseline of e2e/load-generators."""

import json
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from benchmarks.gateway.fleet import Fleet
from harness import project
from harness.control_plane import ControlPlane
from harness.process import Process, free_port


class Target(Protocol):
    process: Process

    @property
    def port(self) -> int: ...


class Baseline:
    def __init__(self, plane: ControlPlane) -> None:
        self.port = free_port()
        certificates = plane.ca.server().write(plane.folder / plane.unique("baseline"))
        command = [str(project.binary("trainyard-bench")), "echo", f"--port={self.port}", f"--cert-dir={certificates}"]
        self.process = plane.spawn("baseline", command)
        with plane.http() as http:
            self.process.wait_until(lambda: http.get(f"https://127.0.0.1:{self.port}").ok, "the baseline to listen")


@dataclass(frozen=True)
class Outcome:
    answers: Counter[str] = field(default_factory=Counter)
    latencies_micros: list[int] = field(default_factory=list)
    cpu_seconds: float = 0
    resident_bytes: int = 0

    @property
    def refused(self) -> int:
        """Everything but a 200, timeouts and broken connections included."""
        return self.answers.total() - self.answers["200"]

    @property
    def cpu_micros_per_report(self) -> float:
        return self.cpu_seconds * 1e6 / self.answers["200"]

    @property
    def p99_millis(self) -> float:
        return sorted(self.latencies_micros)[len(self.latencies_micros) * 99 // 100] / 1000

    def __add__(self, later: "Outcome") -> "Outcome":
        latencies = self.latencies_micros + later.latencies_micros
        return Outcome(
            self.answers + later.answers, latencies, self.cpu_seconds + later.cpu_seconds, later.resident_bytes
        )


def post(
    fleet: Fleet,
    servers: Sequence[Target],
    rate: float | None,
    seconds: float,
    connections: int,
    reconnect: bool = False,
) -> Outcome:
    """Without a rate, it posts flat out. CPU and memory are those of the first server."""
    command = [
        str(project.binary("trainyard-bench")),
        "load",
        *(f"--port={server.port}" for server in servers),
        f"--pid={servers[0].process.pid}",
        f"--ca={fleet.plane.ca_file}",
        f"--jobs={fleet.file}",
        f"--seconds={seconds}",
        f"--connections={connections}",
        *([f"--rate={rate}"] if rate else []),
        *(["--reconnect"] if reconnect else []),
    ]
    result = json.loads(subprocess.check_output(command))
    return Outcome(**{**result, "answers": Counter(result["answers"])})
