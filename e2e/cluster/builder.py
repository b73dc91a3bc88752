"""Builds images with buildah, without a registry, into archives that are kept in the cache."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import project

ARCHIVES = project.CACHE / "images"


@dataclass(frozen=True)
class Image:
    repository: str
    tag: str
    archive: Path

    @property
    def name(self) -> str:
        return f"{self.repository}:{self.tag}"

    @property
    def source(self) -> str:
        """What `FROM` takes."""
        return f"docker-archive:{self.archive}"


def build(
    name: str,
    dockerfile: str,
    *,
    files: Mapping[str, Path] | None = None,
    prepare: Callable[[Path], None] | None = None,
    flags: Sequence[str] = (),
    tag: str | None = None,
) -> Image:
    """`files` and whatever `prepare` adds make up the build context. The tag changes whenever an input does."""
    files = files or {}
    versions = [(target, source.stat().st_size, source.stat().st_mtime_ns) for target, source in sorted(files.items())]
    digest = hashlib.sha256(repr((dockerfile, versions, list(flags))).encode()).hexdigest()[:12]
    image = Image(f"localhost/{name}", tag or digest, ARCHIVES / name / f"{digest}.tar")
    image.archive.parent.mkdir(parents=True, exist_ok=True)
    with (ARCHIVES / name / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.archive.exists():
            _prune(image.archive.parent)
            with tempfile.TemporaryDirectory(dir=image.archive.parent) as scratch:
                context = Path(scratch, "context")
                context.mkdir()
                for target, source in files.items():
                    (context / target).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(source, context / target)
                if prepare:
                    prepare(context)
                for folder, _, _ in os.walk(context) if files else ():
                    os.chmod(folder, 0o755)
                _export(image, dockerfile, flags, Path(scratch))
        image.archive.touch()
    return image


def buildah(*arguments: str | Path, scratch: Path) -> str:
    """Its storage is plain folders in `scratch`, and it leaves nothing elsewhere."""
    if not shutil.which("buildah"):
        raise RuntimeError("buildah is missing; install it (Debian: buildah)")
    (scratch / "containers.conf").write_text(f'[network]\nnetwork_config_dir = "{scratch}/networks"\n')
    # As root, it keeps a cache in /var/lib whatever its flags say.
    hidden = os.geteuid() == 0 and not any(path.is_relative_to("/var/lib") for path in (ARCHIVES, scratch))
    prefix = ["sh", "-c", 'mount --no-mtab --types=tmpfs tmpfs /var/lib && exec "$@"', "sh"] if hidden else []
    storage = [f"--root={scratch}/storage", f"--runroot={scratch}/run", "--storage-driver=vfs"]
    configured = ["env", f"CONTAINERS_CONF={scratch}/containers.conf"]
    return confined(*prefix, *configured, "buildah", *storage, *arguments, scratch=scratch)


def confined(*command: str | Path, scratch: Path) -> str:
    """Runs a program that mounts things. Its mounts and processes end with it, so `scratch` is safe to remove."""
    namespaces = ["unshare", "--mount", "--propagation=private", "--pid", "--mount-proc", "--fork", "--kill-child"]
    prefix = ["setpriv", "--pdeathsig=KILL", *namespaces] if os.geteuid() == 0 else []
    env = {**os.environ, "TMPDIR": str(scratch), "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    done = subprocess.run([*prefix, *command], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"building an image failed:\n{done.stdout[-4000:]}")
    return done.stdout


def libraries(programs: Iterable[Path]) -> dict[str, Path]:
    """The shared libraries that these programs of the host need, by their path in an image."""
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return {path.lstrip("/"): Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}


def _export(image: Image, dockerfile: str, flags: Sequence[str], scratch: Path) -> None:
    (scratch / "Dockerfile").write_text(dockerfile)
    common = ["--isolation=chroot", "--format=docker", f"--file={scratch}/Dockerfile", f"--tag={image.name}"]
    buildah("build", *common, *flags, scratch / "context", scratch=scratch)
    buildah("push", image.name, f"docker-archive:{scratch}/image.tar:{image.name}", scratch=scratch)
    (scratch / "image.tar").rename(image.archive)


def _prune(folder: Path) -> None:
    """Each new build of a binary makes a new archive. The last few are kept, and any that a run may still load."""
    archives = sorted(folder.glob("*.tar"), key=lambda archive: archive.stat().st_mtime)
    for archive in archives[:-3]:
        if time.time() - archive.stat().st_mtime > 1800:
            archive.unlink()
    for scratch_of_killed_build in folder.glob("tmp*"):
        shutil.rmtree(scratch_of_killed_build)
