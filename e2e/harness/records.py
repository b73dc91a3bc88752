"""Reads and writes a job's TrainJobHistory, by the format that docs/api.md gives."""

import base64
import struct
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from harness.kube import Kube, Object, encode

KIND = "TrainJobHistory"
RESOURCE = "trainjobhistories"
PROGRESS = "progressPercentage"


def curves(kube: Kube, job: str = "job") -> dict[str, list[float]]:
    """Each curve's values, oldest first. Empty while there is no record."""
    record = kube.find(KIND, job) or {"data": {"curves": []}}
    return {
        curve["name"]: [value for (value,) in struct.iter_unpack(">6xd", base64.b64decode(curve["points"]))]
        for curve in record["data"]["curves"]
    }


def curve(kube: Kube, name: str = "loss", job: str = "job") -> list[float]:
    return curves(kube, job).get(name, [])


def create(kube: Kube, job: Object, values: Mapping[str, Iterable[float]], start: int, restarts: Iterable[int]) -> None:
    """Each curve gets a point a second from the Unix time `start`. `restarts` are seconds after that."""

    def points(curve: Iterable[float]) -> str:
        packed = (struct.pack(">qd", 1000 * second, value)[2:] for second, value in enumerate(curve, start))
        return encode(b"".join(packed))

    name, uid = job["metadata"]["name"], job["metadata"]["uid"]
    owner = {"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name, "uid": uid, "controller": True}
    data = {
        "spanSeconds": 1,
        "restarts": [f"{datetime.fromtimestamp(start + second, UTC):%FT%TZ}" for second in restarts],
        "curves": [
            {"name": metric, "position": position, "points": points(curve)}
            for position, (metric, curve) in enumerate(values.items())
        ],
    }
    kube.create({"kind": KIND, "metadata": {"name": name, "ownerReferences": [owner]}, "data": data})
