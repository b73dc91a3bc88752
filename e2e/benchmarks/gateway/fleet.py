"""Jobs and their tokens, by the hundred thousand."""

import json
import math
import random
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime

from harness import build, tokens
from harness.control_plane import ControlPlane
from harness.kube import Object, encode

POD = "trainer"
ETCD_BATCH = 125
"""etcd allows 128 operations in a transaction."""
AGE_SAMPLE = 300


@dataclass(frozen=True)
class Ages:
    """How old the stored statuses are, in seconds. A job without one counts as infinitely old."""

    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __add__(self, other: "Ages") -> "Ages":
        return Ages(self.seconds + other.seconds)

    def __str__(self) -> str:
        if math.isfinite(self.median):
            return f"median {self.median:.1f} s"
        return f"{statistics.mean(map(math.isfinite, self.seconds)):.0%} of the jobs had one yet"


class Fleet:
    """Jobs in a namespace of their own. `file` has each one's route and token, for the load generator."""

    def __init__(self, plane: ControlPlane, count: int) -> None:
        self.plane, self.kube = plane, plane.new_namespace()
        self.names: list[str] = []
        self.file = plane.folder / f"{self.kube.namespace}.jobs"
        self._token = tokens.pod_token(self.kube, POD, self._audience("job-0"))
        names = self._new_names(count)
        with ThreadPoolExecutor(4) as pool:
            self._record(names, list(pool.map(self._create, names)))

    def grow_to(self, count: int) -> None:
        """Copies the first job within etcd, and signs tokens with the API server's key: about ten times as fast as
        asking the API server, which serves, reviews and updates them like any others."""
        names = self._new_names(count)
        prefix = f"/registry/trainer.kubeflow.org/trainjobs/{self.kube.namespace}/"
        job = self.kube.get("TrainJob", "job-0")
        del job["metadata"]["resourceVersion"]
        job.pop("status", None)
        job["metadata"]["managedFields"] = job["metadata"]["managedFields"][:1]

        def put(name: str) -> Object:
            copy = {**job, "metadata": {**job["metadata"], "name": name, "uid": str(uuid.uuid4())}}
            return {"requestPut": {"key": encode((prefix + name).encode()), "value": encode(json.dumps(copy).encode())}}

        with self.plane.http() as http, ThreadPoolExecutor(2) as pool:
            signed = pool.map(self._sign, names)
            for start in range(0, len(names), ETCD_BATCH):
                puts = [put(name) for name in names[start : start + ETCD_BATCH]]
                http.post(f"{self.plane.etcd_url}/v3/kv/txn", json={"success": puts}).raise_for_status()
            self._record(names, list(signed))

    def ages(self) -> Ages:
        now = time.time()
        if len(self.names) <= 1000:
            jobs = self.kube.list("TrainJob")
        else:
            jobs = [self.kube.get("TrainJob", name) for name in random.sample(self.names, AGE_SAMPLE)]
        times = [job.get("status", {}).get("trainerStatus", {}).get("observedTime") for job in jobs]
        return Ages([max(now - datetime.fromisoformat(at).timestamp(), 0) if at else math.inf for at in times])

    def _new_names(self, count: int) -> list[str]:
        return [f"job-{number}" for number in range(len(self.names), count)]

    def _audience(self, name: str) -> str:
        return tokens.status_audience(self.kube.namespace, name)

    def _create(self, name: str) -> str:
        self.kube.create(build.job(name))
        return tokens.pod_token(self.kube, POD, self._audience(name))

    def _sign(self, name: str) -> str:
        claims = {"aud": [self._audience(name)], "jti": str(uuid.uuid4()), "iat": int(time.time())}
        return tokens.reissue(self._token, self.plane.signing_key, claims)

    def _record(self, names: list[str], signed: list[str]) -> None:
        self.names += names
        with self.file.open("a") as file:
            file.writelines(
                f"/apis/{self._audience(name)} {token}\n" for name, token in zip(names, signed, strict=True)
            )
