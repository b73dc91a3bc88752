"""The three creates that give a job its JobSet, copied from what the controller made for one."""

import json

from benchmarks.controller.stage import Stage, job_name
from harness.kube import Object, Objects

KEPT_METADATA = ("name", "labels", "annotations", "ownerReferences")


class Writes:
    def __init__(self, stage: Stage) -> None:
        self._name = job_name(0)
        self._uid = stage.kube.get("TrainJob", self._name)["metadata"]["uid"]
        stored = [stage.kube.get("ConfigMap", f"{self._name}-{end}") for end in ("runtime-snapshot", "tls-config")]
        stored.append(stage.kube.get("JobSet", self._name))
        self._objects = json.dumps([_as_sent(each) for each in stored])

    def objects(self, name: str, uid: str) -> Objects:
        return list(json.loads(self._objects.replace(self._name, name).replace(self._uid, uid)))

    def creates(self, stage: Stage, name: str, uid: str) -> Objects:
        return [stage.create(each) for each in self.objects(name, uid)]


def _as_sent(stored: Object) -> Object:
    return stored | {"metadata": {key: value for key, value in stored["metadata"].items() if key in KEPT_METADATA}}
