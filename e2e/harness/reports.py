"""Progress reports, as a training pod sends them."""

from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import requests

from harness import build, jobs, tokens, wait
from harness.control_plane import ControlPlane
from harness.kube import Kube, Object


class Endpoint(Protocol):
    """A gateway, or a Service in front of several."""

    name: str
    plane: ControlPlane

    @property
    def url(self) -> str: ...


def report(percent: object = 10, **fields: object) -> Object:
    return {"trainerStatus": {"progressPercentage": percent, "lastUpdatedTime": build.timestamp(), **fields}}


def metrics(**values: object) -> list[Object]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


class Reporter:
    """One pod of a job. The job is created unless `create` is off."""

    def __init__(
        self, kube: Kube, name: str = "job", create: bool = True, annotations: dict[str, str] | None = None
    ) -> None:
        self.kube, self.name = kube, name
        if create:
            kube.create(build.job(name, annotations=annotations))
        self.audience = tokens.status_audience(kube.namespace, name)
        self.pod = f"{name}-node-0-0"
        self.token = tokens.job_token(kube, name)
        self._sessions: dict[str, requests.Session] = {}

    def post(self, gateway: Endpoint, body: object, token: str | None = None) -> requests.Response:
        """A number is a percentage, and a dictionary is sent as JSON. Connections are kept alive."""
        body = report(body) if isinstance(body, int) else body
        content: Object = {"json": body} if isinstance(body, dict) else {"data": body}
        if gateway.name not in self._sessions:
            self._sessions[gateway.name] = gateway.plane.http()
        headers = {"Authorization": f"Bearer {self.token if token is None else token}"}
        url = f"{gateway.url}/apis/{self.audience}"
        return self._sessions[gateway.name].post(url, headers=headers, timeout=30, **content)

    def send(self, gateway: Endpoint, body: object) -> None:
        reply = self.post(gateway, body)
        assert reply.status_code == 200, reply.text

    def disconnect(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def stored(self) -> Object:
        return dict(jobs.status(self.kube, self.name).get("trainerStatus", {}))

    def wait_percent(self, percent: int) -> Object:
        wait.until_equal(lambda: self.stored().get("progressPercentage"), percent, f"the progress of {self.name}")
        return self.stored()


def finish(kube: Kube, name: str = "job") -> None:
    """Ends the job as the controller would, for tests that run only a gateway."""
    complete = {"type": "Complete", "status": "True", "reason": "Done", "message": ""}
    conditions = [{**complete, "lastTransitionTime": build.timestamp()}]
    kube.patch("TrainJob", f"{name}/status", {"status": {"conditions": conditions}})


def crowd(kube: Kube, count: int) -> list[Reporter]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda number: Reporter(kube, f"job-{number}"), range(count)))
