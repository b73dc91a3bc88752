"""The web view in real Chromium, against a real API server. Pods are stored but never run."""

import struct
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from harness import browser, build, neighbours
from harness.control_plane import ControlPlane
from harness.kube import encode
from harness.servers import Controller, Gateway
from harness.web_view import WebView


@pytest.fixture(scope="session")
def plane():
    with ControlPlane() as plane, neighbours.running(plane), Controller(plane):
        yield plane


@pytest.fixture(scope="session")
def gateway(plane):
    with Gateway(plane) as server:
        yield server


@pytest.fixture
def kube(plane):
    """An administrator's client in a new namespace."""
    kube = plane.new_namespace()
    yield kube
    kube.delete_all("TrainJob")


@pytest.fixture(scope="session")
def chromium():
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture
def view(kube):
    with WebView(kube) as view:
        yield view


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
        job = kube.create(build.job(name, suspend=True, **spec))

        def points(values):
            packed = (struct.pack(">qd", 1000 * (start + second), value)[2:] for second, value in enumerate(values))
            return encode(b"".join(packed))

        owner = {"apiVersion": build.API_VERSION, "kind": "TrainJob", "name": name, "uid": job["metadata"]["uid"]}
        data = {
            "spanSeconds": 1,
            "restarts": [f"{datetime.fromtimestamp(start + second, UTC):%FT%TZ}" for second in restarts],
            "curves": [
                {"name": metric, "position": position, "points": points(values)}
                for position, (metric, values) in enumerate(curves.items())
            ],
        }
        metadata = {"name": name, "ownerReferences": [owner | {"controller": True}]}
        kube.create({"kind": "TrainJobHistory", "metadata": metadata, "data": data})

    return recorded
