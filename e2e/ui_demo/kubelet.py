"""Stands in for the kubelets of all nodes: once a second it starts, advances and stops the pods that they have."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness import build, pods
from harness.kube import ApiError, Object, Objects
from harness.servers import Gateway
from ui_demo import catalog
from ui_demo.logs import Logs
from ui_demo.run import Run
from ui_demo.story import Obstacle, Story

INDEX_LABEL = "batch.kubernetes.io/job-completion-index"
STEP_LABEL = "jobset.sigs.k8s.io/replicatedjob-name"
JOBSET_UID_LABEL = "jobset.sigs.k8s.io/jobset-uid"
SIZE_VARIABLE = "PET_NNODES"
DOWNLOAD_SECONDS = 15
# The reason of the Event, and the message of both it and the waiting container.
COMPLAINTS = {
    Obstacle.IMAGE: ("Failed", 'Back-off pulling image "{image}": manifest unknown'),
    Obstacle.SECRET: ("Failed", 'secret "hub-token" not found'),
    Obstacle.VOLUME: ("FailedMount", 'MountVolume.SetUp failed for volume "corpus" : mount.nfs: Connection timed out'),
}


@contextmanager
def unless_gone() -> Iterator[None]:
    """The controllers and the user may delete what was listed a moment ago."""
    try:
        yield
    except ApiError as error:
        if error.code not in (404, 409):
            raise


def story_of(pod: Object) -> Story:
    return catalog.story_of(pod["metadata"]["namespace"], pod["metadata"]["labels"][pods.JOBSET_LABEL])


def size_of(pod: Object) -> int:
    """How many pods train together with this one."""
    variables = pod["spec"]["containers"][0].get("env", [])
    return next((int(each["value"]) for each in variables if each["name"] == SIZE_VARIABLE), 1)


class Kubelet:
    def __init__(self, gateway: Gateway, logs: Logs) -> None:
        self._kube, self._gateway, self._logs = gateway.plane.kube, gateway, logs
        self._runs: dict[str, Run] = {}
        self._seconds = 0

    def play_while(self, is_wanted: Callable[[], bool]) -> None:
        while is_wanted():
            due = time.monotonic() + 1
            self._tick()
            time.sleep(max(due - time.monotonic(), 0))

    def _tick(self) -> None:
        self._seconds += 1
        attempts: defaultdict[str, Objects] = defaultdict(list)
        for pod in self._kube.list("Pod", labels=pods.JOBSET_LABEL, fields="spec.nodeName!="):
            phase = pod["status"]["phase"]
            with unless_gone():
                if "deletionTimestamp" in pod["metadata"]:
                    self._stop(pod)
                elif phase == "Pending" and "containerStatuses" not in pod["status"]:
                    self._start(pod)
                elif phase == "Running" and pod["metadata"]["labels"][STEP_LABEL] == "node":
                    attempts[pods.owner(pod)].append(pod)
                elif phase == "Running" and self._seconds % DOWNLOAD_SECONDS == 0:
                    self._logs.of(pod).print(f"Downloaded clips-{self._seconds // DOWNLOAD_SECONDS:05}.tar (4.1 GB)")
        for running in attempts.values():
            if len(running) == size_of(running[0]):
                with unless_gone():
                    self._train(sorted(running, key=lambda pod: int(pod["metadata"]["labels"][INDEX_LABEL])))

    def _train(self, running: Objects) -> None:
        story = story_of(running[0])
        key = running[0]["metadata"]["labels"][JOBSET_UID_LABEL]
        if key not in self._runs:
            self._runs[key] = Run(story, self._kube.within(story.namespace), self._gateway, self._logs)
        self._runs[key].step(running)

    def _start(self, pod: Object) -> None:
        kube = self._kube.within(pod["metadata"]["namespace"])
        container = pod["spec"]["containers"][0]
        if obstacle := story_of(pod).obstacle:
            reason, message = COMPLAINTS[obstacle]
            message = message.format(image=container["image"])
            # A failed mount shows only in the Event.
            said = {} if obstacle is Obstacle.VOLUME else {"message": message}
            pods.set_state(kube, pod, "Pending", {"waiting": {"reason": obstacle.value, **said}})
            self._record(pod, "Warning", reason, message)
            return
        prepared = [
            {"name": each["name"], "image": each["image"], "imageID": "", "ready": True, "state": pods.terminated(0)}
            for each in pod["spec"].get("initContainers", [])
        ]
        status = {"startTime": build.timestamp(), "initContainerStatuses": prepared}
        kube.patch("Pod", f"{pod['metadata']['name']}/status", {"status": status})
        self._logs.of(pod).print("This pod is simulated.")
        pods.set_state(kube, pod, "Running", {"running": {"startedAt": build.timestamp()}})
        self._record(pod, "Normal", "Started", f"Started container {container['name']}")

    def _stop(self, pod: Object) -> None:
        pods.stop(self._kube.within(pod["metadata"]["namespace"]), pod)
        self._logs.of(pod).end()
        del self._logs[pod["metadata"]["namespace"], pod["metadata"]["name"]]

    def _record(self, pod: Object, kind: str, reason: str, message: str) -> None:
        subject = {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
        event = {
            "kind": "Event",
            "metadata": {"namespace": subject["namespace"], "generateName": f"{subject['name']}-"},
            "involvedObject": {"apiVersion": "v1", "kind": "Pod", **subject},
            "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
            "firstTimestamp": build.timestamp(),
            "lastTimestamp": build.timestamp(),
        }
        self._kube.create(event | {"type": kind, "reason": reason, "message": message, "count": 1})
