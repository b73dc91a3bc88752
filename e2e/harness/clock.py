"""A wall clock of its own for a server, by libfaketime. Its monotonic clock is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import project
from harness.servers import Server


class Clock:
    def __init__(self, file: Path) -> None:
        self.file = file

    def set(self, seconds_ahead: int) -> None:
        """Takes effect at once."""
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{seconds_ahead:+}\n")
        draft.replace(self.file)


@contextmanager
def skewed(server: Server, seconds_ahead: int = 0) -> Iterator[Clock]:
    """Runs the server, as its own `with` block does."""
    clock = Clock(server.plane.folder / f"{server.name}.clock")
    clock.set(seconds_ahead)
    server.env |= {
        "LD_PRELOAD": str(project.installed("envs/faketime/lib/faketime/libfaketimeMT.so.1")),
        "FAKETIME_TIMESTAMP_FILE": str(clock.file),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    with server:
        try:
            yield clock
        finally:
            # libfaketime removes these at an orderly exit, and the server is about to be killed.
            for name in ("faketime_shm", "sem.faketime_sem"):
                Path(f"/dev/shm/{name}_{server.process.pid}").unlink(missing_ok=True)
