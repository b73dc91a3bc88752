"""The configuration and command line of each program on the node."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from cluster.sandbox import BRIDGE, BRIDGE_FILTER, NODE_ADDRESS, NODE_NAME, POD_NETWORK
from harness import project

API_PORT = 6443
SERVICE_NETWORK = "10.96.0.0/16"
PAUSE_IMAGE = "localhost/pause:1"
ENVIRONMENTS = project.CACHE / "envs"


def make_credentials(folder: Path) -> None:
    version = subprocess.check_output([project.tool("kubeadm"), "version", "--output=short"], text=True).strip()
    common = [f"--cert-dir={folder}/pki", f"--kubernetes-version={version}"]
    names = [f"--apiserver-advertise-address={NODE_ADDRESS}"]
    phases = [
        ["certs", "all", *names, "--apiserver-cert-extra-sans=127.0.0.1", f"--service-cidr={SERVICE_NETWORK}"],
        ["kubeconfig", "all", *names, f"--kubeconfig-dir={folder}", f"--node-name={NODE_NAME}"],
    ]
    for phase in phases:
        subprocess.run(
            [project.tool("kubeadm"), "init", "phase", *phase, *common], check=True, stdout=subprocess.DEVNULL
        )


def etcd(folder: Path) -> list[str]:
    return _command("etcd", {"data-dir": folder / "etcd", "unsafe-no-fsync": "true"})


def api_server(folder: Path) -> list[str]:
    pki = folder / "pki"
    flags = {
        "etcd-servers": "http://127.0.0.1:2379",
        "advertise-address": NODE_ADDRESS,
        "secure-port": API_PORT,
        "service-cluster-ip-range": SERVICE_NETWORK,
        "allow-privileged": "true",
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction,OwnerReferencesPermissionEnforcement",
        "client-ca-file": pki / "ca.crt",
        "tls-cert-file": pki / "apiserver.crt",
        "tls-private-key-file": pki / "apiserver.key",
        "kubelet-client-certificate": pki / "apiserver-kubelet-client.crt",
        "kubelet-client-key": pki / "apiserver-kubelet-client.key",
        "kubelet-preferred-address-types": "InternalIP",
        "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
        "service-account-key-file": pki / "sa.pub",
        "service-account-signing-key-file": pki / "sa.key",
        "requestheader-client-ca-file": pki / "front-proxy-ca.crt",
        "requestheader-username-headers": "X-Remote-User",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "proxy-client-cert-file": pki / "front-proxy-client.crt",
        "proxy-client-key-file": pki / "front-proxy-client.key",
    }
    return _command("kube-apiserver", flags)


def controller_manager(folder: Path) -> list[str]:
    flags = {
        "kubeconfig": folder / "controller-manager.conf",
        "root-ca-file": folder / "pki/ca.crt",
        "service-account-private-key-file": folder / "pki/sa.key",
        "use-service-account-credentials": "true",
        "flex-volume-plugin-dir": "/var/lib/kubelet/volume-plugins",
        # On a busy machine, a late heartbeat would mark every pod as not ready.
        "node-monitor-grace-period": "10m",
        "kube-api-qps": 200,
        "kube-api-burst": 400,
        "leader-elect": "false",
        "secure-port": 0,
    }
    return _command("kube-controller-manager", flags)


def scheduler(folder: Path) -> list[str]:
    flags = {"kubeconfig": folder / "scheduler.conf", "leader-elect": "false", "secure-port": 0}
    return _command("kube-scheduler", flags)


def containerd(folder: Path) -> list[str]:
    address = {"type": "host-local", "subnet": POD_NETWORK, "routes": [{"dst": "0.0.0.0/0"}]}
    bridge = {"type": "bridge", "bridge": BRIDGE, "isGateway": True, "hairpinMode": True, "ipam": address}
    (folder / "cni").mkdir()
    _write(folder / "cni/pods.conflist", {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]})

    # Importing PyTorch as an image takes minutes. Instead, every container sees the installed environments.
    spec = json.loads(subprocess.check_output(["ctr", "oci", "spec"]))
    del spec["process"]["rlimits"]
    shared = {"type": "bind", "source": str(ENVIRONMENTS), "destination": str(ENVIRONMENTS), "options": ["bind", "ro"]}
    spec["mounts"].append(shared)

    (folder / "containerd.toml").write_text(f"""
        version = 2
        root = "/var/lib/containerd"
        state = "/run/containerd"
        disabled_plugins = [
            "io.containerd.internal.v1.opt",
            # These look for their kernel modules, and the first would load one.
            "io.containerd.snapshotter.v1.aufs",
            "io.containerd.snapshotter.v1.btrfs",
            "io.containerd.snapshotter.v1.devmapper",
            "io.containerd.snapshotter.v1.zfs",
        ]
        [grpc]
        address = "{folder}/containerd.sock"
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE_IMAGE}"
        restrict_oom_score_adj = true
        # It would load a profile into the host's kernel.
        disable_apparmor = true
        cni = {{ bin_dir = "{ENVIRONMENTS}/node/lib/cni", conf_dir = "{folder}/cni" }}
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        base_runtime_spec = "{_write(folder / "container.json", spec)}"
    """)
    return ["containerd", f"--config={folder}/containerd.toml"]


def kubelet(folder: Path) -> list[str]:
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{folder}/containerd.sock",
        "authentication": {"x509": {"clientCAFile": f"{folder}/pki/ca.crt"}},
        "cgroupDriver": "cgroupfs",
        "failCgroupV1": False,
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "clusterDNS": [NODE_ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "volumePluginDir": "/var/lib/kubelet/volume-plugins",
        # The disk is the host's: how full it is must neither evict pods nor delete images that can't be pulled again.
        "evictionHard": {"nodefs.available": "0%"},
        "imageGCHighThresholdPercent": 100,
        # Tests wait for changed Secrets to reach pods, and for a pod that overfills a volume to be evicted.
        "syncFrequency": "10s",
        "volumeStatsAggPeriod": "5s",
    }
    flags = {"config": _write(folder / "kubelet.json", config), "kubeconfig": folder / "kubelet.conf"}
    return _command("kubelet", {**flags, "node-ip": NODE_ADDRESS})


def proxy(folder: Path) -> list[str]:
    config = {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": {"kubeconfig": f"{folder}/super-admin.conf"},
        "mode": "iptables",
        "clusterCIDR": POD_NETWORK,
        "oomScoreAdj": 0,
        # The size of the connection table is the host's setting.
        "conntrack": {"maxPerCore": 0, "min": 0},
        # Unless the bridge passes packets through iptables, replies must be routed to get their address back.
        "iptables": {"masqueradeAll": not BRIDGE_FILTER.exists(), "minSyncPeriod": "100ms"},
    }
    return _command("kube-proxy", {"config": _write(folder / "proxy.json", config)})


def dns(folder: Path) -> list[str]:
    # Without a cache, a pod's name resolves as soon as the pod has an address.
    (folder / "Corefile").write_text(f"""
        . {{
            bind {NODE_ADDRESS}
            kubernetes cluster.local in-addr.arpa ip6.arpa {{
                kubeconfig {folder}/super-admin.conf kubernetes-super-admin@kubernetes
            }}
        }}
    """)
    return _command("coredns", {"conf": folder / "Corefile"})


def _command(tool: str, flags: Mapping[str, object]) -> list[str]:
    return [str(project.tool(tool)), *(f"--{key}={value}" for key, value in flags.items())]


def _write(path: Path, content: object) -> Path:
    path.write_text(json.dumps(content, indent=2))
    return path
