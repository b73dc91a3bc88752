"""Starts a cluster, installs Trainyard, and follows a two-node PyTorch job from the SDK, past a fault, to its end."""

import argparse
import secrets
import subprocess
import sys
from collections.abc import Callable

from kubeflow.common.types import KubernetesBackendConfig
from kubeflow.trainer import CustomTrainer, TrainerClient, options

from cluster import addons, choice, local, workloads
from cluster.access import Cluster
from cluster.layout import SHARED_FOLDER
from demo.training import train
from harness import jobs, wait
from harness.control_plane import SYSTEM_NAMESPACE

NAMESPACE = "default"
NODES = 2
FAULT_PERCENT = 30


def announce(step: str) -> None:
    print(f"\n==> {step}", flush=True)


def show(cluster: Cluster, *command: str, meanwhile: Callable[[], None] = lambda: None) -> None:
    announce(" ".join(command))
    with subprocess.Popen(command, env=cluster.env) as process:
        try:
            meanwhile()
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise RuntimeError(f"`{' '.join(command)}` exited with code {process.returncode}")


def checkpoint_volume() -> options.RuntimePatch:
    """A folder of the node, which outlives the pods. On a real cluster it would be a claim."""
    folder = {"path": str(SHARED_FOLDER / "demo"), "type": "DirectoryOrCreate"}
    main = options.ContainerPatch("node", volume_mounts=[{"name": "checkpoints", "mountPath": "/checkpoints"}])
    pod = options.PodSpecPatch(volumes=[{"name": "checkpoints", "hostPath": folder}], containers=[main])
    job = options.JobTemplatePatch(spec=options.JobSpecPatch(options.PodTemplatePatch(spec=pod)))
    jobset = options.JobSetTemplatePatch(spec=options.JobSetSpecPatch([options.ReplicatedJobPatch("node", job)]))
    return options.RuntimePatch(options.TrainingRuntimeSpecPatch(jobset))


def delete_a_pod_in_mid_run(cluster: Cluster, name: str) -> None:
    kube = cluster.kube.within(NAMESPACE)

    def is_due() -> bool:
        status = jobs.status(kube, name)
        if jobs.condition(status, "Failed"):
            raise RuntimeError(f"{name} failed: {status.get('message')}")
        return bool(status.get("trainerStatus", {}).get("progressPercentage", 0) >= FAULT_PERCENT)

    wait.until(is_due, f"{name} to reach {FAULT_PERCENT}%", 600)
    kube.delete("Pod", workloads.pods(kube, name)[-1]["metadata"]["name"])


def demonstrate(cluster: Cluster, keep: bool) -> None:
    announce("Installing JobSet")
    addons.install_jobset(cluster)
    announce("Building both images, and installing the Helm chart")
    addons.install_trainyard(cluster)
    show(cluster, "kubectl", "get", "deployments", f"--namespace={SYSTEM_NAMESPACE}")

    announce("Submitting a two-node PyTorch job with the Kubeflow SDK, and with trainyard/on-failure: restart")
    client = TrainerClient(KubernetesBackendConfig(config_file=str(cluster.kubeconfig), namespace=NAMESPACE))
    arguments = {"steps": 300, "pause": 0.1, "checkpoint": f"/checkpoints/{secrets.token_hex(4)}.pt"}
    trainer = CustomTrainer(func=train, func_args=arguments, num_nodes=NODES)
    recovery = [options.Annotations({"trainyard/on-failure": "restart"}), checkpoint_volume()]
    name = client.train(runtime="torch-distributed", trainer=trainer, options=recovery)
    try:
        announce(f"Past {FAULT_PERCENT}%, the demo deletes one of its pods. Watch the job come back.")
        watch = ("kubectl", "trainjob", "watch", name, f"--namespace={NAMESPACE}")
        show(cluster, *watch, meanwhile=lambda: delete_a_pod_in_mid_run(cluster, name))
        show(cluster, "kubectl", "get", "trainjob", name, f"--namespace={NAMESPACE}")
        announce("The SDK's view, and the last line of each node's log")
        print(f"{name}: {client.wait_for_job_status(name).status}")
        for node in range(NODES):
            print([*client.get_job_logs(name, step=f"node-{node}")][-1])
        show(cluster, "kubectl", "trainjob", "why", name, f"--namespace={NAMESPACE}")
    finally:
        if not keep:
            client.delete_job(name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave the cluster up, and the job in it")
    keep = parser.parse_args().keep
    announce("Preparing the cluster")
    with choice.chosen(keep) as cluster:
        try:
            demonstrate(cluster, keep)
        finally:
            if keep:
                announce("The cluster is still up. To explore it:")
                print(cluster.shell_setup())
                if isinstance(cluster, local.LocalCluster):
                    print("`make cluster-down` removes it.")
                announce("To open the web view, paste that line and run:")
                print(f"kubectl trainjob ui --namespace={NAMESPACE}")


try:
    main()
except (RuntimeError, FileNotFoundError) as error:
    sys.exit(f"demo: {error}")
except KeyboardInterrupt:
    sys.exit(130)
