"""A real Prometheus on a local cluster's network, where it reaches the pods and they reach it."""

import json
import subprocess
from pathlib import Path
from typing import Self

import yaml

from cluster.layout import CONTROL_ADDRESS
from cluster.local import LocalCluster
from harness import project, prometheus
from harness.certificates import Authority
from harness.kube import Object, Objects
from harness.process import Process, free_port


class Prometheus:
    """It serves TLS, with a certificate from `ca`. Use it in a `with` block."""

    def __init__(self, cluster: LocalCluster, folder: Path, config: Object) -> None:
        self._inside, self._folder, self._config = cluster.on_node_network(), folder, config
        self._address = f"{CONTROL_ADDRESS}:{free_port()}"
        self.write_url = f"https://{self._address}/api/v1/write"
        self.ca = Authority()

    def __enter__(self) -> Self:
        files = self.ca.server(address=CONTROL_ADDRESS).write(self._folder / "tls")
        (self._folder / "ca.crt").write_bytes(self.ca.pem)
        served = {"cert_file": f"{files}/tls.crt", "key_file": f"{files}/tls.key"}
        (self._folder / "web.yaml").write_text(yaml.safe_dump({"tls_server_config": served}))
        command = prometheus.command(self._folder, self._config, self._address)
        command.append(f"--web.config.file={self._folder}/web.yaml")
        self._process = Process([*self._inside, *command], self._folder / "prometheus.log")
        prometheus.wait_ready(self._process)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()

    def query(self, expression: str) -> Objects:
        trusting = [*self._inside, "env", f"SSL_CERT_FILE={self._folder}/ca.crt"]
        query = [str(project.tool("promtool")), "query", "instant", "--format=json", f"https://{self._address}"]
        return list(json.loads(subprocess.check_output([*trusting, *query, expression])))

    def up(self, selector: str) -> dict[str, str]:
        return {series["metric"]["pod"]: series["value"][1] for series in self.query(f"up{{{selector}}}")}
