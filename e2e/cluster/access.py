"""What tests and the demo do with a cluster, whether it is a local one or the user's own."""

import os
import shlex
import subprocess
from pathlib import Path

from cluster.builder import Image
from harness import project
from harness.kube import Kube


class Cluster:
    # Whether containers see the cache's Python environments, so that images need not hold them.
    shares_environments = False

    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig
        self.kube = Kube(kubeconfig, namespace=None)
        self._loaded: set[str] = set()

    @property
    def env(self) -> dict[str, str]:
        """The environment for a program that is to use this cluster."""
        path = os.pathsep.join([str(project.BINARIES), str(project.CACHE / "bin"), os.environ["PATH"]])
        return {**os.environ, "KUBECONFIG": str(self.kubeconfig), "PATH": path}

    def shell_setup(self) -> str:
        """The same, as a line to paste."""
        folders = ":".join(shlex.quote(str(folder)) for folder in (project.BINARIES, project.CACHE / "bin"))
        return f'export KUBECONFIG={shlex.quote(str(self.kubeconfig))} PATH={folders}:"$PATH"'

    def run(self, *command: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs `kubectl`, `kubectl trainjob`, `helm` or another program. A failure quotes its output."""
        done = subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{shlex.join(map(str, command))} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin).stdout

    def helm(self, *arguments: str | Path) -> str:
        return self.run("helm", *arguments).stdout

    def load(self, image: Image) -> str:
        """Puts the image on the nodes, and returns the name for a pod to use."""
        if image.name not in self._loaded:
            self.import_archive(image.archive)
            self._loaded.add(image.name)
        return image.name

    def import_archive(self, archive: Path) -> None:
        self.run(*shlex.split(os.environ.get("TRAINYARD_LOAD_IMAGE", "kind load image-archive")), archive)
