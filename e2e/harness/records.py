"""Reads a job's TrainJobHistory, by the format that docs/api.md gives."""

import base64
import struct

from harness.kube import Kube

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
