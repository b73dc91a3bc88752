"""`submit`, `rerun` and `exec`, with real pods, torchrun, mpirun and Kueue."""

import json

import pytest

from cluster import images, queues, workloads
from harness import awkward, build, jobs, wait

pytestmark = pytest.mark.usefixtures("trainyard")

# Each rank waits for its number from `exec`.
WAIT = """
import time
while not os.path.exists("/tmp/number"):
    time.sleep(0.1)
with open("/tmp/number") as file:
    number = int(file.read())
"""
TORCH = """
import torch.distributed
torch.distributed.init_process_group("gloo")
numbers = [None, None]
torch.distributed.all_gather_object(numbers, number)
print("numbers", numbers)
torch.distributed.destroy_process_group()
"""
MPI = """
from mpi4py import MPI
print("numbers " + str(MPI.COMM_WORLD.allgather(number)))
"""


def output(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def give_numbers(cluster, kube, name, count):
    """Rank 0 gets 10, rank 1 gets 11, and so on, by standard input."""
    save = ["sh", "-c", "cat >/tmp/part && mv /tmp/part /tmp/number"]
    for rank in range(count):
        command = ["kubectl", "trainjob", "-n", kube.namespace, "exec", name, "-i", f"--rank={rank}", "--", *save]
        cluster.run(*command, stdin=str(10 + rank))


def wait_running(kube, name, count):
    def phases():
        return [pod["status"]["phase"] for pod in workloads.pods(kube, name)]

    wait.until_equal(phases, ["Running"] * count, f"the pods of {name}", 300)
    jobs.wait_status(kube, name, phase="Running")


def test_a_script_runs_under_torchrun_and_exec_reaches_each_rank(cluster, kube, cli, tmp_path):
    script = awkward.script(tmp_path, WAIT + TORCH, 256 << 10)
    output(cli("submit", script, "--name=job", "--nodes=2", f"--env=TEXT={awkward.TEXT}", "--", *awkward.ARGUMENTS))
    wait_running(kube, "job", 2)
    ended = cli("exec", "job", "--rank=1", "--", "sh", "-c", 'echo "$PET_NODE_RANK $1"; exit 7', "sh", "a  '$$'")
    assert (ended.returncode, ended.stdout) == (7, "1 a  '$$'\n")
    give_numbers(cluster, kube, "job", 2)
    workloads.wait_complete(kube, "job")
    log = output(cli("logs", "job"))
    assert awkward.received(log) == [awkward.sent(script)] * 2 and "numbers [10, 11]" in log


def test_the_probe_names_the_scripts_line_and_a_rerun_with_other_arguments_completes(kube, cli, tmp_path):
    script = tmp_path / "train.py"
    script.write_text("import os, sys\n\nassert os.environ['JAX_PROCESS_ID'] != sys.argv[1], 'unlucky'\n")
    flags = ["--name=job", "--runtime=jax-distributed", "--nodes=2", "--probe", "--on-failure=fail", "--watch"]
    assert cli("submit", script, *flags, "--", "1").returncode == 1
    failure = jobs.status(kube)["failure"]
    assert failure["rank"] == 1 and "train.py:3" in failure["location"], failure
    assert "[trainyard-probe]" in output(cli("logs", "job"))
    output(cli("rerun", "job", "--watch", "--", "2"))


def test_kueue_admits_a_script_and_then_its_rerun(kube, cli, kueue, tmp_path):
    def admitted_patches(job):
        return [patch for patch in job["spec"].get("runtimePatches", []) if "replicatedJobs" in json.dumps(patch)]

    script = awkward.script(tmp_path)
    with queues.for_one_job(kube) as labels:
        trial = build.job(runtime="xgboost-distributed", runtime_kind="ClusterTrainingRuntime")
        workloads.wait_until_admitted(kube, trial)
        # Kueue could never admit a job that was stored with an empty value.
        flags = ["--name=job", "--runtime=xgboost-distributed", "--queue=queue", "--cpu=0.1", "--env=TEXT="]
        output(cli("submit", script, *flags, f"--label=kueue.x-k8s.io/priority-class={kube.namespace}"))
        workloads.wait_complete(kube, "job", 120)
        assert admitted_patches(kube.get("TrainJob", "job"))

        new = json.loads(output(cli("rerun", "job", "--name=again", "-ojson", "--unset-env=TEXT", "--", "new")))
        assert new["spec"]["suspend"] and not admitted_patches(new)
        assert new["metadata"]["labels"] == labels | queues.urgent(kube)
        workloads.wait_complete(kube, "again", 120)
        assert awkward.received(output(cli("logs", "again"))) == [awkward.sent(script, ["new"], None)]


@pytest.mark.slow
def test_mpirun_brings_the_script_and_a_reruns_variables_to_every_rank(cluster, kube, cli, tmp_path):
    script = awkward.script(tmp_path, WAIT + MPI, 256 << 10)
    flags = ["--runtime=deepspeed-distributed", f"--image={cluster.load(images.mpi())}", "--nodes=3"]
    output(cli("submit", script, "--name=old", "--procs-per-node=2", "--probe", *flags))
    output(cli("rerun", "old", "--name=job", f"--env=TEXT={awkward.TEXT}", "--", *awkward.ARGUMENTS))
    kube.delete("TrainJob", "old")
    wait_running(kube, "job", 3)
    give_numbers(cluster, kube, "job", 3)
    workloads.wait_complete(kube, "job")
    log = output(cli("logs", "job", "--step=launcher"))
    assert awkward.received(log) == [awkward.sent(script)] * 6 and "numbers [10, 10, 11, 11, 12, 12]" in log
