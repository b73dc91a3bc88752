"""Starts a cluster, installs Trainyard, and follows a two-node PyTorch job from the SDK to its end."""

import argparse
import subprocess
import sys

from kubeflow.common.types import KubernetesBackendConfig
from kubeflow.trainer import CustomTrainer, TrainerClient

from cluster import addons, choice, local
from cluster.access import Cluster
from demo.training import train
from harness.control_plane import SYSTEM_NAMESPACE

NAMESPACE = "default"
NODES = 2


def announce(step: str) -> None:
    print(f"\n==> {step}", flush=True)


def show(cluster: Cluster, *command: str) -> None:
    announce(" ".join(command))
    if code := subprocess.run(command, env=cluster.env).returncode:
        raise RuntimeError(f"`{' '.join(command)}` exited with code {code}")


def demonstrate(cluster: Cluster, keep: bool) -> None:
    announce("Installing JobSet")
    addons.install_jobset(cluster)
    announce("Building both images, and installing the Helm chart")
    addons.install_trainyard(cluster)
    show(cluster, "kubectl", "get", "deployments", f"--namespace={SYSTEM_NAMESPACE}")

    announce("Submitting a two-node PyTorch job with the Kubeflow SDK")
    client = TrainerClient(KubernetesBackendConfig(config_file=str(cluster.kubeconfig), namespace=NAMESPACE))
    trainer = CustomTrainer(func=train, func_args={"steps": 300, "pause": 0.1}, num_nodes=NODES)
    name = client.train(runtime="torch-distributed", trainer=trainer)
    try:
        show(cluster, "kubectl", "trainjob", "watch", name, f"--namespace={NAMESPACE}")
        show(cluster, "kubectl", "get", "trainjob", name, f"--namespace={NAMESPACE}")
        announce("The SDK's view, and the last line of each node's log")
        print(f"{name}: {client.wait_for_job_status(name).status}")
        for node in range(NODES):
            print([*client.get_job_logs(name, step=f"node-{node}")][-1])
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


try:
    main()
except (RuntimeError, FileNotFoundError) as error:
    sys.exit(f"demo: {error}")
except KeyboardInterrupt:
    sys.exit(130)
