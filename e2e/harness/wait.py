"""Waiting for conditions. Deadlines are generous, because they only matter when a test fails."""

import time
from collections.abc import Callable
from typing import TypeVar

import requests

T = TypeVar("T")


def until(probe: Callable[[], T | None], what: str | Callable[[], str], timeout: float = 60) -> T:
    """Returns the probe's first truthy result. A server that can't be reached counts as "not yet"."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        problem = None
        try:
            if result := probe():
                return result
        except (requests.ConnectionError, requests.Timeout) as error:
            problem = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what() if callable(what) else what}") from problem
        time.sleep(pause)
        pause = min(pause * 1.4, 0.5)


def until_equal(probe: Callable[[], object], expected: object, what: str, timeout: float = 60) -> None:
    """Like `until`, and a failure shows the value that was seen instead."""
    until(lambda: probe() == expected, lambda: f"{what} to be {expected!r}, but it is {probe()!r}", timeout)


def stays(probe: Callable[[], object], what: str, seconds: float = 2) -> None:
    """Fails if the probe is ever falsy during that time."""
    deadline = time.monotonic() + seconds
    while True:
        if not probe():
            raise AssertionError(f"no longer true: {what}")
        if time.monotonic() > deadline:
            return
        time.sleep(0.2)
