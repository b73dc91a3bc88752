"""What our servers asked of the API server, read from its audit log."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

AUDITED_GROUP = "e2e:audited"
POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived", "ResponseStarted"],
    "rules": [{"level": "Metadata", "userGroups": [AUDITED_GROUP]}, {"level": "None"}],
}


@dataclass(frozen=True)
class Request:
    user: str
    verb: str
    resource: str
    """The plural, with any subresource: `trainjobs/status`. Empty for other paths, such as discovery."""
    namespace: str
    name: str
    code: int
    received: datetime
    answered: datetime

    @property
    def is_write(self) -> bool:
        return self.verb not in ("get", "list", "watch")


class Recording:
    """The requests that have been answered since the recording began."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._offset = log.stat().st_size
        self._seen: list[Request] = []

    def requests(
        self, user: str | None = None, namespace: str | None = None, resource: str | None = None
    ) -> list[Request]:
        """Watches are left out."""
        with self._log.open("rb") as log:
            log.seek(self._offset)
            text = log.read()
        whole_lines = text[: text.rfind(b"\n") + 1]
        self._offset += len(whole_lines)
        self._seen += [_parse(line) for line in whole_lines.splitlines() if line.startswith(b'{"kind":"Event"')]
        return [
            request
            for request in self._seen
            if request.verb != "watch"
            and user in (None, request.user)
            and namespace in (None, request.namespace)
            and resource in (None, request.resource)
        ]


def _parse(line: bytes) -> Request:
    event = json.loads(line)
    target = event.get("objectRef", {})
    return Request(
        user=event["user"]["username"],
        verb=event["verb"],
        resource="/".join(filter(None, [target.get("resource"), target.get("subresource")])),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        code=event.get("responseStatus", {}).get("code", 0),
        received=datetime.fromisoformat(event["requestReceivedTimestamp"]),
        answered=datetime.fromisoformat(event["stageTimestamp"]),
    )
