#!/usr/bin/env bash
# Installs the pinned tools that the tests, the benchmarks and the demo use, into one cache folder.
# The recipes are called by name, which shellcheck can't follow.
# shellcheck disable=SC2317,SC2329
set -euo pipefail

usage() {
  cat <<'END'
Usage: e2e/tools.sh NAME...

Installs into $TRAINYARD_CACHE (default ~/.cache/trainyard): programs in bin/, Python in venv/, CRDs in crds/.

  python         pytest, ruff, mypy and the Kubeflow SDK
  linters        shellcheck, actionlint and cargo-deny
  cargo-fuzz     the driver of libFuzzer
  control-plane  etcd, the Kubernetes servers and kubectl
  helm           helm (4), helm3 and kustomize
  clients        curl and ssh-keygen
  faketime       libfaketime, which gives a server a wall clock of its own
  prometheus     prometheus and promtool
  jobset         the JobSet controller, its CRD and its manifests
  kueue          the Kueue controller, its CRDs and its manifests
  gang-crds      the PodGroup CRDs of coscheduling and Volcano
  node           what the local cluster needs to build images and run pods (root)
  torch          a Python with PyTorch and the SDK, for training pods
  frameworks     transformers, JAX and XGBoost, added to that Python
END
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${TRAINYARD_CACHE:-$HOME/.cache/trainyard}

say() { echo "tools: $*" >&2; }
die() {
  say "$*"
  exit 1
}

# Prerequisites

need() { command -v "$1" >/dev/null || die "$1 is missing: $2"; }
need_micromamba() { need micromamba "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; }

need_python() {
  need python3 "install Python 3.11 or later"
  python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    die "$(python3 --version) won't do: install Python 3.11 or later, with its venv module (Debian: python3-venv)"
}

need_go() {
  need go "install Go 1.26 or later from https://go.dev/dl"
  local version
  version=$(go env GOVERSION)
  printf '%s\n' go1.26 "$version" | sort --version-sort --check=quiet ||
    [[ $(go env GOTOOLCHAIN) == *auto ]] || die "$version is too old: install Go 1.26 or later from https://go.dev/dl"
}

# The Debian packages whose programs the local cluster lacks. A containerd that came with Docker will do.
missing_packages() {
  local pair
  for pair in containerd:containerd runc:runc buildah:buildah debootstrap:debootstrap iptables:iptables ip:iproute2; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${pair%:*}" >/dev/null || echo "${pair#*:}"
  done
}

need_node() {
  ((EUID == 0)) || die "the local cluster needs root; docs/testing.md says how to use a cluster of your own instead"
  need unshare "install util-linux"
  need cc "install a C compiler (Debian: build-essential)"
  [[ -z $(missing_packages) ]] || need apt-get "install these packages yourself: $(missing_packages | xargs)"
}

check() {
  case $1 in
    python) need_python ;;
    prometheus) need_micromamba && need apt-get "promtool comes from Debian's or Ubuntu's packages" ;;
    linters | clients | faketime | control-plane | helm | torch | frameworks) need_micromamba ;;
    cargo-fuzz) need cargo "install Rust from https://rustup.rs" && need c++ "install a C++ compiler (Debian: g++)" ;;
    jobset | kueue | gang-crds) need_go ;;
    node) need_micromamba && need_node ;;
    *) usage >&2 && die "no tool is named '$1'" ;;
  esac
}

# Sources

# conda_env NAME PACKAGE=VERSION...
conda_env() {
  rm -rf "$cache/envs/$1"
  CONDA_PKGS_DIRS=$cache/conda/pkgs flock "$cache/state/conda.lock" micromamba create --yes --quiet \
    --root-prefix "$cache/conda" --prefix "$cache/envs/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# link ENV PROGRAM...
link() {
  local program
  for program in "${@:2}"; do
    [[ -x $cache/envs/$1/bin/$program ]] || die "the packages of '$1' have no $program"
    ln -sfn "../envs/$1/bin/$program" "$cache/bin/$program"
  done
}

# pip_install PYTHON REQUIREMENTS
pip_install() {
  PIP_CACHE_DIR=$cache/pip "$1" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
    --requirement "$here/requirements/$2.txt"
}

cached_go() {
  GOPATH=$cache/go GOMODCACHE=$cache/go/mod GOCACHE=$cache/go/build GOBIN=$cache/bin CGO_ENABLED=0 \
    GOFLAGS='-modcacherw -buildvcs=false' nice go "$@"
}

# Without inlining and debug data, these build much sooner and are still fast enough for tests.
go_install() { cached_go install -gcflags='all=-l -dwarf=false' -ldflags='-s -w' "$1"; }

# go_module MODULE@VERSION prints the module's folder.
go_module() { cached_go -C / mod download "$1" && echo "$cache/go/mod/$1"; }

# keep_crds NAME FILE...
keep_crds() {
  rm -rf "$cache/crds/$1"
  install -D --mode 644 --target-directory "$cache/crds/$1" "${@:2}"
}

# go_controller NAME MODULE@VERSION [PACKAGE]: a program, with the CRDs and manifests that its module ships.
go_controller() {
  local module
  module=$(go_module "$2")
  keep_crds "$1" "$module"/config/components/crd/bases/*.yaml
  ln -sfn "$module/config" "$cache/manifests/$1"
  say "compiling $1, which takes some minutes"
  go_install "${2%@*}${3:-}@${2#*@}"
}

# Recipes

install_python() {
  python3 -m venv "$cache/venv"
  pip_install "$cache/venv/bin/python" tests
}

install_linters() {
  conda_env linters shellcheck=0.11.0 actionlint=1.7.12 cargo-deny=0.19.0
  link linters shellcheck actionlint cargo-deny
}

install_cargo-fuzz() { cargo install --quiet --locked --debug --root "$cache" cargo-fuzz@0.13.2; }

install_control-plane() {
  conda_env control-plane kubernetes-{server,node,client}=1.34.3 etcd=3.4.16
  link control-plane etcd etcdctl kube-{apiserver,controller-manager,scheduler,proxy} kube{let,adm,ctl}
}

install_helm() {
  conda_env helm kubernetes-helm=4.2.0 kustomize=5.8.1
  conda_env helm3 kubernetes-helm=3.19.0
  link helm helm kustomize
  ln -sfn ../envs/helm3/bin/helm "$cache/bin/helm3"
}

install_clients() {
  conda_env clients openssh=10.5p1 curl=8
  link clients ssh-keygen curl
}

install_faketime() { conda_env faketime libfaketime=0.9.8; }

install_prometheus() {
  # Debian's Prometheus can't discover pods, and conda-forge's has no promtool.
  conda_env prometheus prometheus=2.34.0
  link prometheus prometheus
  # Unpacked, not installed, so that no service starts.
  local env=$cache/envs/promtool package
  rm -rf "$env" && mkdir "$env" && ln -s usr/bin "$env/bin"
  if ((EUID == 0)); then apt-get -qq update; fi
  for package in prometheus promtool; do
    if [[ -x $env/bin/promtool ]]; then break; fi
    (cd "$env" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg-deb --extract "$package"_*.deb .)
  done
  link promtool promtool
}

install_jobset() { go_controller jobset sigs.k8s.io/jobset@v0.12.0; }

install_kueue() { go_controller kueue sigs.k8s.io/kueue@v0.17.8 /cmd/kueue; }

install_gang-crds() {
  local module generated=$cache/state/volcano
  module=$(go_module sigs.k8s.io/scheduler-plugins@v0.34.1-devel)
  keep_crds coscheduling "$module/config/crd/bases/scheduling.x-k8s.io_podgroups.yaml"
  # Volcano's API module ships Go types but no CRDs. Volcano makes those with controller-gen, and so do we.
  module=$(go_module volcano.sh/apis@v1.15.2)
  go_install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1
  (cd "$module" && GOPATH=$cache/go GOMODCACHE=$cache/go/mod GOCACHE=$cache/go/build \
    "$cache/bin/controller-gen" crd:allowDangerousTypes=true paths=./pkg/apis/scheduling/v1beta1 "output:dir=$generated")
  keep_crds volcano "$generated/scheduling.volcano.sh_podgroups.yaml"
}

install_node() {
  conda_env node coredns=1.8.4 cni-plugins=1.3.0
  link node coredns
}

install_torch() {
  # PyPI's torch brings gigabytes of CUDA. Python 3.13 is the first to verify certificates strictly.
  conda_env torch python=3.13 pytorch-cpu=2.10.0 numpy pip
  pip_install "$cache/envs/torch/bin/python" torch
  rm -f "$cache/state/frameworks.done"
}

install_frameworks() { pip_install "$cache/envs/torch/bin/python" frameworks; }

install_system_packages() {
  local packages
  mapfile -t packages < <(missing_packages)
  ((${#packages[@]})) || return 0
  say "installing system packages with apt-get: ${packages[*]}"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
    "${packages[@]}" >/dev/null
}

# A tool is installed again when its recipe or its requirements change.
fingerprint() {
  local requirements=$here/requirements/${1/python/tests}.txt
  { declare -f "install_$1" && if [[ -f $requirements ]]; then cat "$requirements"; fi; } | sha256sum
}

is_current() { [[ -f $cache/state/$1.done && $(<"$cache/state/$1.done") == "$(fingerprint "$1")" ]]; }

ensure() (
  exec 9>"$cache/state/$1.lock"
  flock 9
  if [[ $1 == node ]]; then install_system_packages; fi
  if is_current "$1"; then return; fi
  say "installing $1 into $cache"
  rm -f "$cache/state/$1.done"
  "install_$1"
  fingerprint "$1" >"$cache/state/$1.done"
)

case ${1:-} in
  -h | --help) usage && exit ;;
  '') usage >&2 && exit 2 ;;
esac
[[ $(uname) == Linux ]] || die "these tools are built for Linux"
need flock "install util-linux"
mkdir -p "$cache"/{bin,crds,envs,manifests,state}
cache=$(cd "$cache" && pwd)
for tool; do
  if [[ $tool == node ]] || ! is_current "$tool" 2>/dev/null; then check "$tool"; fi
done
for tool; do
  if [[ $tool == frameworks ]]; then ensure torch; fi
  ensure "$tool"
done
