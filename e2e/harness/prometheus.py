"""How a real Prometheus is started."""

from pathlib import Path

import yaml

from harness import project
from harness.kube import Object
from harness.process import Process


def command(folder: Path, config: Object, address: str) -> list[str]:
    """It accepts remote write. Its configuration and its data go to `folder`."""
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    return [
        str(project.tool("prometheus")),
        f"--config.file={folder}/prometheus.yaml",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={address}",
        "--web.enable-remote-write-receiver",
    ]


def wait_ready(process: Process) -> None:
    process.wait_until(lambda: "Server is ready" in process.log(), "Prometheus to start")
