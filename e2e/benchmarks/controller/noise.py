"""A noisy neighbour: a namespace full of blocked jobs, which also sends the worst manifests that are admitted."""

import itertools
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from benchmarks.controller import shapes
from benchmarks.controller.quiet import BARE_NAMESPACE, QuietTenant, Waits
from benchmarks.controller.stage import Stage, fresh, job, job_name
from benchmarks.vitals import Vitals, chart_values, watched
from harness import project, webhooks
from harness.control_plane import ControlPlane
from harness.kube import ApiError, Kube
from harness.servers import Controller

SENDERS = 3
STORED_EVERY = 3
"""The others are dry runs. It shares no factor with the number of shapes, so that each of them is stored in turn."""
LOADED_SECONDS = 50
"""No round begins after this long, as the worst manifests keep the API server itself busy."""
JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Beside:
    """The quiet tenant's waits, by step."""

    idle: dict[str, Waits]
    arriving: dict[str, Waits]
    """While the blocked jobs are created."""
    loaded: dict[str, Waits]
    """Straight after, among the worst manifests."""
    admitted: list[bool]
    """For each of those that was sent."""
    vitals: Vitals


def beside(blocked: int, rounds: int) -> Beside:
    values = chart_values("controller")
    config = {
        "clientConnection": {"qps": values["qps"], "burst": values["burst"]},
        "controller": {"groupKindConcurrency": {"TrainJob.trainer.kubeflow.org": values["workers"]}},
    }
    with (
        fresh() as stage,
        Controller(stage.plane, config) as controller,
        _webhooks(stage.plane, controller.port),
        watched(controller) as vitals,
    ):
        tenant, noisy = QuietTenant(stage), Stage(stage.plane, "noisy")
        idle = tenant.measure(lambda done: done < rounds)

        _refuse_jobsets(noisy.kube)
        manifests = _worst_manifests(noisy.kube)
        arrival = noisy.replay([noisy.create(job(job_name(number)))] for number in range(blocked))
        arriving = tenant.measure(lambda _: arrival.running)
        if arrival.wait():
            raise RuntimeError(arrival.log())

        with _sending(noisy.kube, manifests) as senders:
            end = time.monotonic() + LOADED_SECONDS
            loaded = tenant.measure(
                lambda done: done < rounds and time.monotonic() < end and not any(each.done() for each in senders)
            )
        admitted = [outcome for sender in senders for outcome in sender.result()]
        if noisy.kube.list("JobSet"):
            raise RuntimeError("the quota did not block the noisy namespace's jobs")
    return Beside(idle, arriving, loaded, admitted, vitals)


@contextmanager
def _webhooks(plane: ControlPlane, port: int) -> Iterator[None]:
    """As they are installed, with their timeouts and conditions, but not for the bare client."""
    others = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [BARE_NAMESPACE]}
    with ExitStack() as stack:
        for document in project.documents((project.ROOT / "manifests/install/webhook.yaml").read_text()):
            if hooks := document.get("webhooks"):
                for each in hooks:
                    each["clientConfig"]["service"]["port"] = port
                    each["namespaceSelector"] = {"matchExpressions": [others]}
                kind, name = document["kind"], document["metadata"]["name"]
                stack.enter_context(webhooks.registered(plane, kind, name, hooks, plane.ca.pem))
        yield


def _refuse_jobsets(kube: Kube) -> None:
    hard = {"count/jobsets.jobset.x-k8s.io": "0"}
    kube.create({"kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": hard}})
    kube.patch("ResourceQuota", "none/status", {"status": {"hard": hard, "used": hard}})


def _worst_manifests(kube: Kube) -> dict[str, bytes]:
    """One job of each shape is stored now, and stays. Later ones may be gone before their turn in the queue."""
    manifests = {}
    for name, shape in shapes.worst().items():
        kube.create(shape.runtime(name))
        manifest = shape.job(name, name)
        kube.create(manifest)
        # Encoded once, as this process also has the quiet tenant to play.
        manifests[name] = json.dumps({**manifest, "metadata": {"name": "NAME"}}, separators=(",", ":")).encode()
    return manifests


@contextmanager
def _sending(kube: Kube, manifests: dict[str, bytes]) -> Iterator[list[Future[list[bool]]]]:
    """Each sender's result says which of its manifests got through. A refusal ends it, and the result raises that."""
    done = threading.Event()

    def admitted(name: str, manifest: bytes, stored: bool) -> bool:
        body, params = manifest.replace(b"NAME", name.encode(), 1), {} if stored else {"dryRun": "All"}
        try:
            kube.request("POST", kube.path("TrainJob"), data=body, headers=JSON, params=params)
        except ApiError as error:
            # A webhook that is late or busy gives no verdict.
            if error.code >= 500:
                return False
            raise RuntimeError(f"{name} is within the limits, but was refused: {error.message[:1000]}") from None
        if stored:
            kube.delete("TrainJob", name)
        return True

    def send(sender: int) -> list[bool]:
        turns = itertools.islice(enumerate(itertools.cycle(manifests.items())), sender, None)
        return [
            admitted(f"{shape}-{sender}-{number}", manifest, stored=number % STORED_EVERY == 0)
            for number, (shape, manifest) in itertools.takewhile(lambda _: not done.is_set(), turns)
        ]

    with ThreadPoolExecutor(SENDERS) as pool:
        try:
            yield [pool.submit(send, sender) for sender in range(SENDERS)]
        finally:
            done.set()
