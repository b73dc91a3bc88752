"""Runs Helm on our chart."""

import json
import os
import subprocess
from pathlib import Path

from harness import project
from harness.kube import Object

CHART = project.ROOT / "charts/trainyard"
PROGRAMS = ("helm", "helm3")


class HelmError(Exception):
    """Its text is what Helm wrote to stderr."""


class Helm:
    """Without a kubeconfig it can only lint and render."""

    def __init__(self, kubeconfig: Path | None = None, program: str = "helm") -> None:
        self._program = project.tool(program)
        self._env = os.environ | {"KUBECONFIG": str(kubeconfig or os.devnull)}

    def run(self, *arguments: str | Path, values: Object | None = None) -> str:
        command = [self._program, *arguments, *([] if values is None else ["--values=-"])]
        done = subprocess.run(command, input=json.dumps(values), env=self._env, capture_output=True, text=True)
        if done.returncode:
            raise HelmError(done.stderr)
        return done.stdout

    def render(
        self, values: Object | None = None, release: str = "trainyard", namespace: str = "kubeflow-system"
    ) -> list[Object]:
        flags = [f"--namespace={namespace}", "--kube-version=1.34.0"]
        objects = project.documents(self.run("template", release, CHART, *flags, values=values or {}))
        return sorted(objects, key=lambda item: (item["kind"], item["metadata"]["name"]))


def pick(objects: list[Object], kind: str, name: str) -> Object:
    (found,) = (item for item in objects if (item["kind"], item["metadata"]["name"]) == (kind, name))
    return found
