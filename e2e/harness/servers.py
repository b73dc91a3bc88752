"""Runs our two servers against a control plane."""

from collections.abc import Sequence
from typing import ClassVar, Self

import yaml

from harness import project
from harness.control_plane import SYSTEM_NAMESPACE, WEBHOOK_SECRET, WEBHOOK_SERVICE, ControlPlane
from harness.kube import Object
from harness.metrics import Metrics
from harness.process import Process, free_port


def merged(base: Object, changes: Object) -> Object:
    """A JSON merge patch: dictionaries merge, and `None` removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key, {}), value) if isinstance(value, dict) else value
    return result


class Server:
    """One replica. `config` is merged into a configuration with free ports and a generous API budget.

    A `with` block starts it, waits until it is ready, and kills it at the end. It may be started again after a stop.
    In the audit log its user is `user`, by default its role. It may do anything, unless that is a ServiceAccount.
    `api_url` is another way to the API server, such as a relay.
    """

    role: ClassVar[str]
    process: Process

    def __init__(
        self,
        plane: ControlPlane,
        config: Object | None = None,
        flags: Sequence[str] = (),
        user: str | None = None,
        api_url: str | None = None,
    ) -> None:
        self.plane = plane
        self.name = plane.unique(self.role)
        self.config = merged(self._defaults(), config or {})
        self.cert_dir = plane.ca.server(f"{WEBHOOK_SERVICE}.{SYSTEM_NAMESPACE}.svc").write(plane.folder / self.name)
        self.config_file = plane.folder / f"{self.name}.yaml"
        self.config_file.write_text(yaml.safe_dump(self.config))
        self.env = {"POD_NAMESPACE": SYSTEM_NAMESPACE, "POD_NAME": self.name}
        self.command = [
            str(project.binary(f"trainyard-{self.role}")),
            f"--config={self.config_file}",
            f"--kubeconfig={plane.kubeconfig(user or self.role, url=api_url)}",
            f"--cert-dir={self.cert_dir}",
            *flags,
        ]
        self.health_url = f"http://{self.config['health']['healthProbeBindAddress']}"

    @property
    def port(self) -> int:
        """Where it serves TLS: webhooks or the status route."""
        return int(self.config["webhook" if self.role == "controller" else "statusServer"]["port"])

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self.port}"

    def launch(self) -> Self:
        """Starts it without waiting."""
        self.process = self.plane.spawn(self.name, self.command, self.env)
        return self

    def wait_ready(self) -> Self:
        self.process.wait_until(self.is_ready, f"{self.name} to be ready")
        return self

    def start(self) -> Self:
        return self.launch().wait_ready()

    def is_ready(self, timeout: float = 10) -> bool:
        with self.plane.http() as http:
            return http.get(f"{self.health_url}/readyz", timeout=timeout).ok

    def metrics(self) -> Metrics:
        scheme = "https" if self.config["metrics"].get("secureServing", True) else "http"
        with self.plane.http() as http:
            reply = http.get(f"{scheme}://{self.config['metrics']['bindAddress']}/metrics", timeout=60)
        reply.raise_for_status()
        return Metrics(reply.text)

    def __enter__(self) -> Self:
        self.launch()
        try:
            return self.wait_ready()
        except BaseException:
            self.process.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    def _defaults(self) -> Object:
        return {
            "apiVersion": "config.trainer.kubeflow.org/v1alpha1",
            "kind": "Configuration",
            "health": {"healthProbeBindAddress": f"127.0.0.1:{free_port()}"},
            "metrics": {"bindAddress": f"127.0.0.1:{free_port()}", "secureServing": False},
            "webhook": {"host": "127.0.0.1", "port": free_port()},
            "leaderElection": {"leaderElect": False},
            "certManagement": {
                "enable": False,
                "webhookServiceName": WEBHOOK_SERVICE,
                "webhookSecretName": WEBHOOK_SECRET,
            },
            "clientConnection": {"qps": 1000, "burst": 1000},
            # The controller only writes this port into jobs' environment.
            "statusServer": {"port": free_port() if self.role == "gateway" else 10443, "qps": 500, "burst": 500},
        }


class Controller(Server):
    role = "controller"


class Gateway(Server):
    role = "gateway"
