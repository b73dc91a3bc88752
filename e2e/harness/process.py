"""Child processes that log to a file and never outlive us."""

import os
import random
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import wait

# The kernel sends the parent-death signal when the spawning *thread* ends, so one lasting thread spawns everything.
_SPAWNER = ThreadPoolExecutor(1, "spawner")
# Below the ephemeral range, so that no outgoing connection takes a port between our choice and the server's bind.
_PORTS = range(15000, 32000)


def _own_ports() -> list[int]:
    """A port is free until its server has started, and while that is down. So parallel workers share none."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    share = _PORTS[worker :: int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))]
    return random.SystemRandom().sample(share, len(share))


_UNUSED_PORTS = _own_ports()


def free_port() -> int:
    while True:
        port = _UNUSED_PORTS.pop()
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class Process:
    def __init__(self, command: Sequence[str | Path], log_file: Path, env: Mapping[str, str] | None = None) -> None:
        self.log_file = log_file
        with log_file.open("ab") as log:
            self._child = _SPAWNER.submit(
                lambda: subprocess.Popen(
                    ["setpriv", "--pdeathsig=KILL", *command],
                    env={"PATH": os.environ["PATH"], **(env or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            ).result()
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def wait_until(self, probe: Callable[[], object], what: str, timeout: float = 120) -> None:
        """Fails at once, with the end of the log, if the process exits first."""

        def checked() -> object:
            if not self.running:
                raise AssertionError(f"exit code {self._child.returncode} before {what}:\n{self.log()[-3000:]}")
            return probe()

        wait.until(checked, lambda: f"{what}:\n{self.log()[-3000:]}", timeout)

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 90) -> int:
        return self._child.wait(timeout)

    def stop(self) -> int:
        """SIGTERM. Returns the exit code."""
        self._child.terminate()
        return self.wait()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
