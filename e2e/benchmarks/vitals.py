"""Whether a server would have survived in a cluster: the chart's memory limit, and its probes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import requests
import yaml

from harness import helm
from harness.kube import Object
from harness.memory import MIB, peak_bytes
from harness.servers import Server

PROBES = {"liveness": "/healthz", "readiness": "/readyz"}
TARGET = "within the chart's memory limit; every probe passes"


def chart_values(role: str) -> Object:
    return dict(yaml.safe_load((helm.CHART / "values.yaml").read_text())[role])


def memory_limit(role: str) -> int:
    limit = chart_values(role)["resources"]["limits"]["memory"]
    return int(limit[:-2]) * {"Mi": MIB, "Gi": 1024 * MIB}[limit[-2:]]


@dataclass
class Vitals:
    limit_bytes: int
    peak_bytes: int = 0
    probes: int = 0
    failed_probes: int = 0

    @property
    def met(self) -> bool:
        return self.peak_bytes <= self.limit_bytes and not self.failed_probes

    def __str__(self) -> str:
        used = f"{self.peak_bytes / MIB:,.0f} MiB of {self.limit_bytes / MIB:,.0f} MiB"
        return f"{used}; {self.failed_probes} of {self.probes} probes failed"


@contextmanager
def watched(server: Server) -> Iterator[Vitals]:
    """Probes each second, as a kubelet does it: on a new connection, with the chart's timeouts.

    The figures are complete after the block.
    """
    values = chart_values(server.role)
    vitals, done = Vitals(memory_limit(server.role)), threading.Event()

    def passes(probe: str) -> bool:
        try:
            with server.plane.http() as http:
                return http.get(server.health_url + PROBES[probe], timeout=values["probes"][probe]["timeoutSeconds"]).ok
        except requests.RequestException:
            return False

    def loop() -> None:
        while not done.wait(1):
            vitals.probes += len(PROBES)
            vitals.failed_probes += sum(not passes(probe) for probe in PROBES)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield vitals
    finally:
        done.set()
        thread.join()
    vitals.peak_bytes = peak_bytes(server.process.pid)
