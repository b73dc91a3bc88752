# Recipes: Kubernetes itself, and what every cluster of ours has in it.
# shellcheck shell=bash disable=SC2154

tool control-plane need_micromamba 'etcd, the Kubernetes servers and kubectl'
install_control-plane() {
  conda_env control-plane kubernetes-{server,node,client}=1.34.3 etcd=3.4.16
  link control-plane etcd etcdctl kube-{apiserver,controller-manager,scheduler,proxy} kube{let,adm,ctl}
}

tool helm need_micromamba 'helm (4), helm3 and kustomize'
install_helm() {
  conda_env helm kubernetes-helm=4.2.0 kustomize=5.8.1
  conda_env helm3 kubernetes-helm=3.19.0
  link helm helm kustomize
  ln -sfn ../envs/helm3/bin/helm "$cache/bin/helm3"
}

tool jobset need_go 'the JobSet controller, its CRD and its manifests'
install_jobset() { go_controller jobset sigs.k8s.io/jobset@v0.12.0; }

tool node need_node 'what the local cluster needs to build images and run pods (root)'
install_node() {
  conda_env node coredns=1.8.4 cni-plugins=1.3.0
  link node coredns
}

# The Debian packages whose programs the local cluster lacks. A containerd that came with Docker will do.
missing_packages() {
  local pair
  for pair in containerd:containerd runc:runc buildah:buildah debootstrap:debootstrap iptables:iptables ip:iproute2; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${pair%:*}" >/dev/null || echo "${pair#*:}"
  done
}

need_node() {
  need_micromamba
  ((EUID == 0)) || die "the local cluster needs root; docs/local-cluster.md says how to use a cluster of your own instead"
  need unshare "install util-linux"
  need cc "install a C compiler (Debian: build-essential)"
  [[ -z $(missing_packages) ]] || need apt-get "install these packages yourself: $(missing_packages | xargs)"
}

install_system_packages() {
  local packages
  mapfile -t packages < <(missing_packages)
  ((${#packages[@]})) || return 0
  apt_install "${packages[@]}"
}
