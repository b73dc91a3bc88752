"""OpenMPI over ssh, with the key and the hostfile that the controller makes."""

import pytest

from cluster import images, workloads
from harness import build

pytestmark = pytest.mark.usefixtures("trainyard")

# The user, the port and the file are those that the stock MPI runtimes expect of an image. The folder of a Secret
# volume is writable by all, which sshd accepts only without StrictModes.
SSH_SETUP = r"""
RUN useradd --create-home --uid 1000 mpiuser && mkdir -p /run/sshd && \
    printf 'Port 2222\nStrictModes no\n' >/etc/ssh/sshd_config && \
    printf 'Port 2222\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n' >/etc/ssh/ssh_config && \
    cp /etc/ssh/sshd_config /home/mpiuser/.sshd_config && \
    printf 'HostKey /home/mpiuser/.ssh/id_rsa\nPidFile none\n' >>/home/mpiuser/.sshd_config
"""


@pytest.fixture(scope="module")
def mpi_image(cluster):
    packages = "openmpi-bin openssh-server openssh-client python3-mpi4py"
    return cluster.load(images.distribution("mpi", packages, SSH_SETUP))


def test_an_all_reduce_as_a_user_on_the_stock_runtime(cluster, kube, mpi_image):
    job = workloads.example("mpi")
    job["spec"]["trainer"]["image"] = mpi_image
    assert "sum 111 from 3 pods, as user 1000" in workloads.run(cluster, kube, job)


def test_an_all_reduce_as_root_with_two_processes_on_each_node(cluster, kube, mpi_image):
    probe = {"tcpSocket": {"port": 2222}, "periodSeconds": 1}
    sshd = build.container(image=mpi_image, command=["/usr/sbin/sshd", "-De"], readinessProbe=probe)
    workers = build.replicated_job("node", None, containers=[sshd])
    launcher = build.replicated_job("launcher", containers=[build.container(image=mpi_image)])
    launcher["dependsOn"] = [{"name": "node", "status": "Ready"}]
    mpi = {"mpiImplementation": "OpenMPI", "sshAuthMountPath": "/root/.ssh", "runLauncherAsNode": True}
    success = {"operator": "All", "targetReplicatedJobs": ["launcher"]}
    kube.create(build.runtime(jobs=[workers, launcher], policy={"mpi": mpi}, jobset={"successPolicy": success}))

    mpirun, *program = workloads.example("mpi")["spec"]["trainer"]["command"]
    command = [mpirun, "--allow-run-as-root", "--bind-to", "none", *program]
    job = build.job(trainer={"numNodes": 2, "numProcPerNode": 2, "command": command})
    assert "sum 1111 from 2 pods, as user 0" in workloads.run(cluster, kube, job)
