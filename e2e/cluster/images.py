"""The images that tests and the demo run. No registry is needed: they are made from this machine's own programs."""

import platform
import shutil
import subprocess
from pathlib import Path

from cluster import builder
from cluster.builder import Image
from cluster.components import ENVIRONMENTS, PAUSE_IMAGE
from harness import project

SHELL_PROGRAMS = """
    bash cat chmod cp cut date dd echo env false getent grep head hostname id ln ls mkdir mv printenv printf rm sed seq
    sh sleep sort stat tail tee test timeout touch tr true uname wc yes
"""
# Python's extension modules link to these parts of the C library, which the shell's programs don't.
C_LIBRARIES = ("libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1", "libutil.so.1")
PAUSE = "#include <unistd.h>\nint main(void) { for (;;) pause(); }"
TORCH = ENVIRONMENTS / "torch"
# The user, the port and the file are those that the stock MPI runtimes expect of an image. The folder of a Secret
# volume is writable by all, which sshd accepts only without StrictModes.
SSH_SETUP = r"""
RUN useradd --create-home --uid 1000 mpiuser && mkdir -p /run/sshd && \
    printf 'Port 2222\nStrictModes no\n' >/etc/ssh/sshd_config && \
    printf 'Port 2222\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n' >/etc/ssh/ssh_config && \
    cp /etc/ssh/sshd_config /home/mpiuser/.sshd_config && \
    printf 'HostKey /home/mpiuser/.ssh/id_rsa\nPidFile none\n' >>/home/mpiuser/.sshd_config
"""


def pause() -> Image:
    def compile_it(context: Path) -> None:
        subprocess.run(["cc", "-static", "-xc", "-", "-o", context / "pause"], input=PAUSE, text=True, check=True)

    dockerfile = 'FROM scratch\nCOPY pause /\nUSER 65535\nENTRYPOINT ["/pause"]'
    return builder.build("pause", dockerfile, prepare=compile_it, tag=PAUSE_IMAGE.rpartition(":")[2])


def shell() -> Image:
    """bash and the common file and text tools, in about 10 MB."""
    programs = {f"usr/bin/{name}": _host_program(name) for name in SHELL_PROGRAMS.split()}
    libraries = builder.libraries(programs.values())
    libc = next(path for path in libraries.values() if path.name == "libc.so.6")
    libraries |= {str(libc.with_name(name)).lstrip("/"): libc.with_name(name) for name in C_LIBRARIES}
    dockerfile = """
        FROM scratch
        COPY . /
        RUN ["/usr/bin/ln", "-s", "usr/bin", "/bin"]
        RUN mkdir -p /etc /root /tmp /workspace && chmod 1777 /tmp /workspace && \
            echo root:x:0:0::/root:/bin/bash >/etc/passwd && echo root:x:0: >/etc/group
        WORKDIR /workspace
    """
    return builder.build("shell", dockerfile, files=programs | libraries)


def python(shared: bool) -> Image:
    """The shell, with PyTorch and the other frameworks. If the node shares them with its pods, they are left out."""
    if not (TORCH / "bin/python").exists():
        raise RuntimeError("PyTorch is missing; install it with `e2e/tools.sh torch`")
    dockerfile = f"FROM {shell().source}\nENV PATH={TORCH}/bin:/usr/bin PYTHONUNBUFFERED=1 OMP_NUM_THREADS=1\n"
    if shared:
        return builder.build("python", dockerfile)

    def link_environment(context: Path) -> None:
        subprocess.run(["cp", "--archive", "--link", TORCH, context / "torch"], check=True)

    installed = {"installed": max(TORCH.glob("lib/python3*/site-packages/*/RECORD"), key=lambda p: p.stat().st_mtime)}
    return builder.build("python", f"{dockerfile}COPY torch {TORCH}", files=installed, prepare=link_environment)


def distribution(name: str, packages: str, steps: str) -> Image:
    """The host's release of Debian or Ubuntu with these packages, and then these lines of a Dockerfile."""

    def bootstrap(context: Path) -> None:
        release = platform.freedesktop_os_release()
        flags = ["--variant=minbase", f"--include={','.join(packages.split())}"]
        flags += ["--components=main,universe"] if release["ID"] == "ubuntu" else []
        builder.confined("debootstrap", *flags, release["VERSION_CODENAME"], context / "root", scratch=context.parent)
        for unused in ("var/cache/apt", "var/lib/apt", "usr/share/doc", "usr/share/locale", "usr/share/man"):
            shutil.rmtree(context / "root" / unused)

    return builder.build(name, f"FROM scratch\n# {packages}\nCOPY root /\n{steps}", prepare=bootstrap)


def mpi() -> Image:
    return distribution("mpi", "openmpi-bin openssh-server openssh-client python3-mpi4py", SSH_SETUP)


def neighbour(name: str) -> Image:
    """The controller of `jobset` or `kueue`, where their manifests expect it."""
    dockerfile = 'FROM scratch\nCOPY manager /\nUSER 65532:65532\nENTRYPOINT ["/manager"]'
    return builder.build(name, dockerfile, files={"manager": project.tool(name)})


def server(role: str) -> Image:
    """The `controller` or the `gateway`, from its real Dockerfile and the binary that the other tests use."""
    name = f"trainyard-{role}"
    binary = project.binary(name)
    binaries = builder.build(f"{name}-binary", "FROM scratch\nCOPY . /", files={f"out/{name}": binary})
    flags = [
        f"--build-context=build=docker-image://{binaries.source}",
        f"--build-arg=BASE_IMAGE={server_base(binary).source}",
    ]
    return builder.build(name, (project.ROOT / f"Dockerfile.{role}").read_text(), flags=flags)


def server_base(binary: Path) -> Image:
    """In place of the distroless image: the libraries that the binary was linked against, and nothing else."""
    return builder.build("base", "FROM scratch\nCOPY . /", files=builder.libraries([binary]))


def _host_program(name: str) -> Path:
    if found := shutil.which(name, path="/usr/bin:/bin"):
        return Path(found)
    raise RuntimeError(f"{name} is missing from /usr/bin, and the shell image is made with it")
