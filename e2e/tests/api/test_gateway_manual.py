"""The examples of docs/progress.md, run as a training pod would run them."""

import os
import subprocess
import sys

import pytest

from harness import manual
from harness.reports import Reporter


@pytest.mark.parametrize(
    ("heading", "language", "interpreter"),
    [
        ("With the Kubeflow SDK", "python", sys.executable),
        ("With plain Python", "python", sys.executable),
        ("With curl", "sh", "sh"),
    ],
    ids=["sdk", "python", "curl"],
)
def test_the_example_reports(plane, gateway, kube, tmp_path, heading, language, interpreter):
    pod = Reporter(kube)
    (tmp_path / "token").write_text(pod.token)
    environment = {
        "PATH": os.environ["PATH"],
        "KUBEFLOW_TRAINER_SERVER_URL": f"{gateway.url}/apis/{pod.audience}",
        "KUBEFLOW_TRAINER_SERVER_CA_CERT": str(plane.ca_file),
        "KUBEFLOW_TRAINER_SERVER_TOKEN": str(tmp_path / "token"),
    }
    (example,) = manual.blocks("progress.md", heading, language)
    subprocess.run([interpreter, "-c", example], env=environment, check=True)
    assert pod.wait_percent(40)["metrics"] == [{"name": "loss", "value": "0.25"}]


def test_every_kind_of_repair_is_listed(gateway):
    kinds = {sample.labels["kind"] for sample in gateway.metrics().series("trainyard_gateway_repairs_total")}
    assert {row[0] for row in manual.rows("progress.md", "Repairs")[1:]} == kinds
