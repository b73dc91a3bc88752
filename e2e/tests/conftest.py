"""Fixtures for the folders that have a `plane`."""

import pytest

from harness.web_view import WebView


@pytest.fixture
def kube(plane):
    """An administrator's client in a new namespace. Its jobs are deleted afterwards, to spare later servers."""
    kube = plane.new_namespace()
    yield kube
    kube.delete_all("TrainJob")


@pytest.fixture
def view(kube):
    with WebView(kube) as view:
        yield view
