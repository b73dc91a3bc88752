"""The web view in real Chromium, against a real API server. Pods are stored but never run."""

from contextlib import ExitStack

import pytest

from harness import browser, build, neighbours, records
from harness.control_plane import ControlPlane
from harness.servers import Controller, Gateway


@pytest.fixture(scope="session")
def plane():
    with ControlPlane() as plane, neighbours.running(plane), Controller(plane):
        yield plane


@pytest.fixture(scope="session")
def gateway(plane):
    with Gateway(plane) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(chromium):
    """Opens a path of a web view in a new profile. The options are those of `browser.new_page`."""
    with ExitStack() as stack:

        def visit(view, path="/", **options):
            page = stack.enter_context(browser.new_page(chromium, base_url=view.origin, **options))
            page.goto(f"{path}#token={view.secret}")
            page.locator("main").wait_for()
            return page

        yield visit


@pytest.fixture
def recorded(kube):
    """Makes a suspended job whose record has these curves, with a point each second, and restarts at these seconds."""
    kube.create(build.runtime())

    def recorded(name, curves, *, restarts=(), start=1_800_000_000, **spec):
        records.create(kube, kube.create(build.job(name, suspend=True, **spec)), curves, start, restarts)

    return recorded
