"""OpenMPI over ssh, with the key and the hostfile that the controller makes."""

import pytest

from cluster import images, workloads
from harness import build

pytestmark = pytest.mark.usefixtures("trainyard")


@pytest.fixture(scope="module")
def mpi_image(cluster):
    return cluster.load(images.mpi())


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
