"""Runs `kubectl trainjob`, into pipes or on a terminal."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import threading
from pathlib import Path
from typing import Self

from harness import project, wait
from harness.kube import Kube

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CURSOR = re.compile(r"\x1b\[[0-9]*[AHJK]|\r")


def command(kube: Kube | None, *arguments: str | Path) -> list[str | Path]:
    where = [f"--kubeconfig={kube.kubeconfig}", f"--namespace={kube.namespace}"] if kube else []
    return [project.binary("kubectl-trainjob"), *where, *arguments]


def run(
    kube: Kube | None, *arguments: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Without `kube` it has no kubeconfig, not even the user's."""
    environment = {"KUBECONFIG": "/nonexistent", "PATH": os.environ["PATH"], **(env or {})}
    line = command(kube, *arguments)
    return subprocess.run(line, input=stdin, env=environment, capture_output=True, text=True, timeout=120)


def output(kube: Kube | None, *arguments: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """What a command prints, which must succeed."""
    result = run(kube, *arguments, stdin=stdin, env=env)
    if result.returncode != 0:
        raise AssertionError(f"exit code {result.returncode}: {result.stderr}")
    return result.stdout


class Running:
    """A command in the background, with both its outputs in one pipe, or on a terminal if `columns` is given."""

    def __init__(self, kube: Kube, *arguments: str, columns: int = 0, env: dict[str, str] | None = None) -> None:
        self._ours, theirs = pty.openpty() if columns else os.pipe()
        if columns:
            self.resize(columns)
        environment = {"TERM": "xterm", "PATH": os.environ["PATH"], **(env or {})}
        line = command(kube, *arguments)
        self._child = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)
        self._received = bytearray()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self.wait()
        os.close(self._ours)

    @property
    def text(self) -> str:
        return bytes(self._received).decode(errors="replace")

    def screen(self) -> str:
        """The last whole frame of `watch`, or all that another command printed, without colours."""
        frames = self.text.split("\x1b[J")
        return CURSOR.sub("", COLOUR.sub("", frames[-2] if len(frames) > 1 else frames[0]))

    def resize(self, columns: int) -> None:
        termios.tcsetwinsize(self._ours, (24, columns))

    def expect(self, text: str, timeout: float = 120) -> None:
        wait.until(lambda: text in self.screen(), lambda: f"{text!r} in:\n{self.screen()}", timeout)

    def wait(self, timeout: float = 120) -> int:
        code = self._child.wait(timeout)
        self._reader.join()
        return code

    def _read(self) -> None:
        # A terminal reports its end as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(self._ours, 65536):
                self._received += chunk
