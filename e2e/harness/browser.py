"""Real Chromium, driven by Playwright."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

PROGRAMS = ("chromium", "google-chrome", "chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 90_000
FAILED_REQUEST = "Failed to load resource"
"""Chromium itself logs each request that is refused or gets no answer."""


def program() -> str:
    found = os.environ.get("TRAINYARD_CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not found:
        raise FileNotFoundError("Chromium is missing: run `e2e/tools.sh chromium`, or name it in TRAINYARD_CHROMIUM")
    return found


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program(), args=FLAGS)


@contextmanager
def new_page(browser: Browser, refusals: bool = False, **options: Any) -> Iterator[Page]:
    """A tab in a new profile. Any error in its console fails the test, and so does a breach of the content policy.

    With `refusals`, requests to the API may fail. `options` are those of Playwright's `new_context`.
    """
    errors: list[str] = []

    def note(message: ConsoleMessage) -> None:
        is_refusal = message.text.startswith(FAILED_REQUEST) and "/api/" in message.location["url"]
        if message.type == "error" and not (refusals and is_refusal):
            errors.append(f"{message.text} ({message.location['url']})")

    settings: dict[str, Any] = {"viewport": {"width": 1400, "height": 900}, "locale": "en-US", **options}
    with browser.new_context(**settings) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda error: errors.append(str(error.error.stack or error.error)))
        try:
            yield context.new_page()
        finally:
            assert not errors, f"the console has errors: {errors}"
