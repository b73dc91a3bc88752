# Added by `kubectl trainjob submit`: saves the script that follows, and becomes the process that runs it.
from __future__ import annotations

import base64
import fcntl
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zlib
from typing import Any

PARCEL = "TRAINYARD_PARCEL_"
# Linux allows one variable 128 KiB.
PIECE = 100_000


def from_command() -> dict[str, Any]:
    job: dict[str, Any] = json.loads(sys.argv[1])
    end = 2 + job["pieces"]
    script = os.fsencode("".join(sys.argv[2:end]))
    job["script"] = script.decode() if job["base64"] else base64.b64encode(script).decode()
    job["args"] = [] if job["ignoreArgs"] else sys.argv[end:]
    return job


def through_mpirun(job: dict[str, Any]) -> list[str]:
    """sshd drops the workers' variables, and mpirun takes arguments such as `:` for its own. So all go in a parcel."""
    job["env"] = {name: os.environ[name] for name in job["env"] if name in os.environ}
    parcel = base64.b64encode(zlib.compress(json.dumps(job).encode())).decode()
    command = ["mpirun", "--allow-run-as-root"]
    for number, start in enumerate(range(0, len(parcel), PIECE)):
        os.environ[f"{PARCEL}{number:03}"] = parcel[start : start + PIECE]
        command += ["-x", f"{PARCEL}{number:03}"]
    # Otherwise a rank's threads and data loaders may have to share one core.
    os.environ.setdefault("OMPI_MCA_hwloc_base_binding_policy", "none")
    with open("/proc/self/cmdline", "rb") as file:
        own = file.read().split(b"\0")
    return [*command, sys.executable, "-c", os.fsdecode(own[own.index(b"-c") + 1])]


def from_parcel() -> dict[str, Any]:
    parcel = "".join(os.environ.pop(name) for name in sorted(os.environ) if name.startswith(PARCEL))
    job: dict[str, Any] = json.loads(zlib.decompress(base64.b64decode(parcel)))
    os.environ.update(job["env"])
    return job


def save(job: dict[str, Any]) -> str:
    """The path is the same in every pod, so that the ranks' stacks can be compared."""
    digest = hashlib.sha256(job["script"].encode()).hexdigest()[:8]
    folder = os.path.join(tempfile.gettempdir(), f"trainyard-{digest}")
    path = os.path.join(folder, job["file"])
    os.makedirs(folder, exist_ok=True)
    # Another rank may be reading it already.
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(base64.b64decode(job["script"]))
    os.replace(file.name, path)
    return path


def install(packages: list[str], folder: str) -> None:
    """The ranks of a pod take turns."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--", *packages]
    with open(os.path.join(folder, ".pip-lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if subprocess.call(pip, env={"PIP_BREAK_SYSTEM_PACKAGES": "1", **os.environ}):
            sys.exit(f"pip could not install {' '.join(packages)}")


def on_this_node(job: dict[str, Any]) -> list[str]:
    try:
        path = save(job)
    except OSError as error:
        sys.exit(f"{job['file']} could not be saved: {error}. Name a writable folder, as in --env TMPDIR=/dev/shm")
    if job["pip"]:
        install(job["pip"], os.path.dirname(path))
    # The script can import the image's code, as if it lay in the working directory.
    os.environ["PYTHONPATH"] = ":".join(filter(None, [os.environ.get("PYTHONPATH"), os.getcwd()]))
    if "PET_NNODES" in os.environ:
        # torchrun reads each word as a template, and without `--` it may take a flag for a short form of its own.
        return ["torchrun", "--", *(word.replace("$", "$$") for word in [path, *job["args"]])]
    return [sys.executable, "-u", path, *job["args"]]


if f"{PARCEL}000" in os.environ:
    command = on_this_node(from_parcel())
elif "OMPI_MCA_orte_default_hostfile" in os.environ:
    command = through_mpirun(from_command())
else:
    command = on_this_node(from_command())
try:
    os.execvp(command[0], command)
except OSError as error:
    sys.exit(f"{command[0]} could not be started: {error.strerror}. Choose an --image that fits the --runtime")
