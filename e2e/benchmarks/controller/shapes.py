"""Jobs that are large in one direction, each with its runtime."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness import build
from harness.kube import Object, Objects

MOST_ITEMS = 128
"""The CRD's limit for a job's arguments, and for the volumes and mounts in one patch of a pod."""


@dataclass(frozen=True)
class Shape:
    steps: Objects = field(default_factory=lambda: [build.replicated_job()])
    spec: Object = field(default_factory=dict)
    policy: Object = field(default_factory=lambda: {"torch": {}})

    def runtime(self, name: str) -> Object:
        return build.runtime(name, jobs=self.steps, policy=self.policy)

    def job(self, name: str, runtime: str) -> Object:
        return build.job(name, runtime=runtime, **self.spec)


def arguments(size: int, steps: int = 1) -> Shape:
    """Every step is a trainer, so each gets a copy."""
    return Shape(_trainers(steps), {"trainer": {"args": ["x" * (size // 10)] * 10}})


def replicated_jobs(count: int) -> Shape:
    return Shape([build.replicated_job(), *(build.replicated_job(f"step-{n}", None) for n in range(1, count))])


def containers(count: int) -> Shape:
    sidecars = [build.container(f"sidecar-{n}") for n in range(1, count)]
    return Shape([build.replicated_job(containers=[build.container(), *sidecars])])


def variables(count: int, steps: int = 1) -> Shape:
    """They are the runtime's, as a job has room for few. The job sets every 25th again."""
    env = [{"name": f"V_{n:05}", "value": "a"} for n in range(count)]
    return Shape(_trainers(steps, containers=[build.container(env=env)]), {"trainer": {"env": env[::25]}})


def volumes(count: int, steps: int = 1, mounted: bool = True) -> Shape:
    """That many in each step, in as many patches as it takes. One without a source is an `emptyDir`."""
    trainers, names = _trainers(steps), [f"volume-{n}" for n in range(count)]

    def patch(start: int) -> Object:
        some = names[start : start + MOST_ITEMS]
        pod: Object = {"volumes": [{"name": name} for name in some]}
        if mounted:
            mounts = [{"name": name, "mountPath": f"/mnt/{name}"} for name in some]
            pod["containers"] = [{"name": "node", "volumeMounts": mounts}]
        patched = [{"name": step["name"], "template": {"spec": {"template": {"spec": pod}}}} for step in trainers]
        template = {"spec": {"replicatedJobs": patched}}
        return {"manager": f"example.com/from-{start}", "trainingRuntimeSpec": {"template": template}}

    return Shape(trainers, {"runtimePatches": [patch(start) for start in range(0, count, MOST_ITEMS)]})


def selector_keys(count: int) -> Shape:
    selector = {f"nodes.example.com/feature-{n:05}": "available-now" for n in range(count)}
    return Shape(spec={"runtimePatches": [build.pod_patch(nodeSelector=selector)]})


def mpi_nodes(count: int) -> Shape:
    spec = build.mpi_runtime()["spec"]
    return Shape(spec["template"]["spec"]["replicatedJobs"], {"trainer": {"numNodes": count}}, spec["mlPolicy"])


def _trainers(count: int, **pod_spec: object) -> Objects:
    return [build.replicated_job(f"node-{n}" if n else "node", "trainer", **pod_spec) for n in range(count)]


def worst() -> dict[str, Shape]:
    """Each is just under a limit: 1.5 MiB of JSON, 20,000 mappings, 100 replicated jobs or a snapshot of 1 MiB."""
    return {
        "arguments": arguments(15_000, steps=100),
        "volumes": volumes(2000, steps=9, mounted=False),
        # Three times as many short keys would fit, but take the API server 9 s, which spares the controller.
        "selector": selector_keys(30_000),
        "variables": variables(150, steps=100),
    }


DIRECTIONS: dict[str, Callable[[int], Shape]] = {
    "1, 10 and 100 replicated jobs": replicated_jobs,
    "2, 20 and 200 containers": lambda times: containers(2 * times),
    "10 kB, 100 kB and 1 MB of arguments": lambda times: arguments(10_000 * times),
    "30, 300 and 3,000 variables": lambda times: variables(30 * times),
    "20, 200 and 2,000 volumes, each mounted": lambda times: volumes(20 * times),
    "10, 100 and 1,000 node selector keys": lambda times: selector_keys(10 * times),
    "64, 640 and 6,400 MPI nodes": lambda times: mpi_nodes(64 * times),
    "1 trainer step with 10 kB of arguments, 3 with 33 kB and 10 with 100 kB": lambda times: arguments(
        10_000 * times // round(times**0.5), steps=round(times**0.5)
    ),
}
"""A job of 1, 10 or 100 times the usual size, in each direction that multiplies."""
