"""Which cluster a run uses. KUBECONFIG alone never selects one, because the tests install and delete things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluster import local
from cluster.access import Cluster

DEFAULT_NAME = "trainyard"


def kept_name() -> str:
    return os.environ.get("TRAINYARD_CLUSTER") or DEFAULT_NAME


@contextmanager
def chosen(keep: bool = False) -> Iterator[Cluster]:
    """The user's own cluster, else the local one that TRAINYARD_CLUSTER names, else a new one."""
    if own := os.environ.get("TRAINYARD_OWN_CLUSTER"):
        if own != "1":
            raise RuntimeError(f"TRAINYARD_OWN_CLUSTER is {own!r}; set it to 1, or leave it out")
        if not (kubeconfig := Path(os.environ.get("KUBECONFIG", ""))).is_file():
            raise RuntimeError("TRAINYARD_OWN_CLUSTER is set, so KUBECONFIG must name one file")
        yield Cluster(kubeconfig.resolve())
    elif local.is_up(kept_name()) if keep else os.environ.get("TRAINYARD_CLUSTER"):
        yield local.LocalCluster(kept_name())
    else:
        with local.running(kept_name() if keep else None, keep) as cluster:
            yield cluster
