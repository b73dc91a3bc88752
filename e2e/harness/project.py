"""Where the project's files, its binaries and the installed tools are."""

import os
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("TRAINYARD_CACHE") or Path.home() / ".cache/trainyard")
BINARIES = Path(os.environ.get("TRAINYARD_BINARIES") or ROOT / "target/release").resolve()


def binary(name: str) -> Path:
    return _existing(BINARIES / name, "run `cargo build --release --workspace`, or set TRAINYARD_BINARIES")


def tool(name: str) -> Path:
    return installed(f"bin/{name}")


def installed(path: str) -> Path:
    return _existing(CACHE / path, "install it with e2e/tools.sh")


def crds(owner: str) -> list[dict[str, Any]]:
    """The CRDs of `trainyard`, or of a neighbour: `jobset`, `kueue`, `coscheduling` or `volcano`."""
    folder = ROOT / "manifests/crds" if owner == "trainyard" else CACHE / "crds" / owner
    _existing(folder, "install it with e2e/tools.sh")
    found = [document for path in sorted(folder.glob("*.yaml")) for document in documents(path.read_text())]
    return [document for document in found if document.get("kind") == "CustomResourceDefinition"]


def documents(text: str) -> list[dict[str, Any]]:
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def _existing(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; {remedy}")
    return path
