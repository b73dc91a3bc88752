"""What a job asks for, and what its simulated pods will do. The API server is told only the first."""

from dataclasses import dataclass, field
from enum import Enum, auto

from harness import build
from harness.kube import Object

GPU = "nvidia.com/gpu"
POOL_LABEL = "example.com/pool"


class Fault(Enum):
    EXCEPTION = auto()
    BAD_FLAG = auto()
    GPU_MEMORY = auto()
    GPU_FAULT = auto()
    """Its node is cordoned too."""
    OOM_KILL = auto()
    EVICTION = auto()
    HANG = auto()
    NAN = auto()
    SUSPEND = auto()
    """Not a fault, but it ends an attempt like one."""


class Obstacle(Enum):
    """What keeps a pod that has a node from starting, as the reason of its waiting containers."""

    IMAGE = "ImagePullBackOff"
    SECRET = "CreateContainerConfigError"
    VOLUME = "ContainerCreating"


@dataclass(frozen=True)
class Model:
    """How a kind of model learns: its loss falls from `first_loss` toward `best_loss`."""

    script: str
    first_loss: float
    best_loss: float
    steps: int
    best_rate: float
    """The learning rate that suits it best."""
    score: str = ""
    """The name of a metric that rises as the loss falls."""
    uses_transformers: bool = False


@dataclass(frozen=True)
class Story:
    namespace: str
    name: str
    model: Model
    arguments: str = ""
    nodes: int = 1
    gpus: int = 4
    runtime: str = "torch-h100"
    options: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    trainer: Object = field(default_factory=dict)
    """More of `spec.trainer`."""
    spec: Object = field(default_factory=dict)
    """More of `spec`."""

    fast_forward: float = 0.5
    """The part of the run that its first minute covers. With 1 or more, it completes in that minute."""
    hours: float = 6
    """How long the rest takes."""
    faults: tuple[tuple[int, Fault], ...] = ()
    """One for each attempt, with the second of training in which it strikes. The last rank has it."""
    spike: int | None = None
    """The second in which the loss jumps, to recover soon."""
    obstacle: Obstacle | None = None

    def manifest(self) -> Object:
        trainer = {
            "numNodes": self.nodes,
            "numProcPerNode": self.gpus,
            "command": ["torchrun", self.model.script],
            "args": self.arguments.split(),
            "env": [{"name": name, "value": value} for name, value in self.env.items()],
            "resourcesPerNode": {"limits": {GPU: self.gpus, "cpu": 12 * self.gpus, "memory": f"{96 * self.gpus}Gi"}},
        }
        job = build.job(
            self.name,
            runtime=self.runtime,
            runtime_kind="ClusterTrainingRuntime",
            annotations=build.options(**self.options),
            trainer=trainer | self.trainer,
            **self.spec,
        )
        job["metadata"] |= {"namespace": self.namespace, "labels": self.labels}
        return job
