"""The one process of a local cluster that stays outside its namespaces. It starts the node, and cleans up after it.

Anything that it waits for ends the cluster: a connection to the stop socket, a signal, the node's exit, or the end
of its standard input, which is how it notices that a test run was killed.
"""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from cluster import cgroups

STOP_SOCKET = "stop.sock"
CGROUP_LIST = "cgroups.json"

CONFINED = [
    *("setpriv", "--pdeathsig=KILL", "--bounding-set=-sys_module,-sys_boot,-sys_time,-sys_rawio"),
    *("unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup"),
    *("--fork", "--kill-child", "--propagation=private", "--mount-proc"),
]


def clean(folder: Path) -> None:
    """Removes what a cluster left. The caller holds the folder's lock."""
    if (folder / CGROUP_LIST).exists():
        cgroups.remove([Path(group) for group in json.loads((folder / CGROUP_LIST).read_text())])
    # The node's mounts were only ever in its own namespace. One that shows here is somebody else's.
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        if Path(mount := line.split()[4].replace("\\040", " ")).is_relative_to(folder):
            raise RuntimeError(f"{mount} is a mount point; unmount it, then remove {folder}")
    shutil.rmtree(folder)


def supervise(folder: Path, keep: bool) -> None:
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    stop = socket.create_server(str(folder / STOP_SOCKET), family=socket.AF_UNIX)

    groups = cgroups.plan(folder.name)
    (folder / CGROUP_LIST).write_text(json.dumps([str(group) for group in groups]))
    cgroups.create(groups)
    # A socket stays in the network namespace where it was made, so this one is the only way in from the host.
    with socket.create_server(("127.0.0.1", 0), backlog=512) as entrance:
        node = subprocess.Popen(
            [*CONFINED, sys.executable, "-m", "cluster.node", folder, str(entrance.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[entrance.fileno()],
            preexec_fn=lambda: cgroups.enter(groups),
        )
    try:
        (folder / "unshare.pid").write_text(str(node.pid))
        select.select([signals, stop, os.pidfd_open(node.pid), *([] if keep else [sys.stdin])], [], [])
    finally:
        node.kill()
        node.wait()


if __name__ == "__main__":
    try:
        supervise(Path(sys.argv[1]), keep="--keep" in sys.argv)
    finally:
        clean(Path(sys.argv[1]))
