"""The two Dockerfiles."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from cluster import builder, images
from harness import project

ROLES = ("controller", "gateway")

pytestmark = pytest.mark.local


def contents(archive):
    """An image's configuration, and the files of its last layer."""
    with tarfile.open(archive) as image:
        (manifest,) = json.load(image.extractfile("manifest.json"))
        with tarfile.open(fileobj=image.extractfile(manifest["Layers"][-1])) as layer:
            files = [member.name for member in layer if member.isfile()]
        return json.load(image.extractfile(manifest["Config"]))["config"], files


@pytest.mark.parametrize("role", ROLES)
def test_an_image_adds_only_its_binary_and_is_not_root(role):
    config, files = contents(images.server(role).archive)
    assert files == [f"usr/local/bin/trainyard-{role}"]
    assert (config["User"], config["Entrypoint"]) == ("65532:65532", [f"/{files[0]}"])


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_the_build_stage_compiles_both_servers(tmp_path):
    """The other tests replace that stage. Here it runs with this machine's toolchain and crates, unoptimised."""
    subprocess.run(["cargo", "fetch", "--locked"], cwd=project.ROOT, check=True)
    toolchain = subprocess.check_output(["rustc", "--print=sysroot"], cwd=project.ROOT, text=True).strip()
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    settings = "PATH=/rust/bin:/usr/bin CARGO_HOME=/cargo CARGO_NET_OFFLINE=true CARGO_PROFILE_RELEASE_OPT_LEVEL=0"
    compiler = images.distribution("compiler", "gcc libc6-dev", f"ENV {settings}")
    flags = ["--isolation=chroot", f"--volume={toolchain}:/rust:ro", f"--build-arg=BUILD_IMAGE={compiler.source}"]
    flags += [f"--volume={path}:/cargo/{path.name}:ro" for path in [home / "registry", *home.glob("config*")]]

    for role in ROLES:
        base = images.server_base(project.binary(f"trainyard-{role}"))
        own = [f"--file={project.ROOT}/Dockerfile.{role}", f"--build-arg=BASE_IMAGE={base.source}", f"--tag={role}"]
        builder.buildah("build", *flags, *own, project.ROOT, scratch=tmp_path)
        builder.buildah("from", f"--name={role}", f"localhost/{role}", scratch=tmp_path)
        command = ["run", "--isolation=chroot", role, f"/usr/local/bin/trainyard-{role}", "--help"]
        assert f"Usage: trainyard-{role}" in builder.buildah(*command, scratch=tmp_path)
