# Where the recipes get things: conda-forge, PyPI, the system's packages and the Go module proxy.
# shellcheck shell=bash disable=SC2154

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

# apt_update waits its turn, because apt-get fails at once when another holds its lists.
apt_update() { flock "$cache/state/apt.lock" apt-get -qq update; }

# apt_install PACKAGE...
apt_install() {
  say "installing system packages with apt-get: $*"
  apt_update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@" >/dev/null
}

has_go() {
  local version
  version=$(go env GOVERSION 2>/dev/null) || return
  printf '%s\n' go1.26 "$version" | sort --version-sort --check=quiet
}

need_go() { has_go || need_micromamba; }

tool go need_micromamba 'Go 1.26; the tools that are compiled take it when the machine has none as new'
install_go() { conda_env go go-nocgo=1.26; }

# with_go COMMAND... runs a command that finds Go, and keeps its modules and builds in the cache.
with_go() (
  if ! has_go; then
    # In a process of its own: callers test our status, which turns `set -e` off, and a failure would count as done.
    "$here/tools.sh" go || die "conda-forge's Go could not be installed: try again, or install Go 1.26 yourself"
    unset GOROOT
    PATH=$cache/envs/go/bin:$PATH
  fi
  GOPATH=$cache/go GOMODCACHE=$cache/go/mod GOCACHE=$cache/go/build GOBIN=$cache/bin CGO_ENABLED=0 \
    GOFLAGS='-modcacherw -buildvcs=false' nice "$@"
)

cached_go() { with_go go "$@"; }

# Without inlining and debug data, these build much sooner and are still fast enough for tests.
quick_flags=(-gcflags='all=-l -dwarf=false' -ldflags='-s -w')

go_install() { cached_go install "${quick_flags[@]}" "$1"; }

# go_project NAME MODULE@VERSION... makes an empty module that requires these. Programs that are built in it
# share their libraries, which are then compiled once, and may come from modules that `go install` refuses.
go_project() {
  local modules=("${@:2}")
  rm -rf "$cache/go/projects/$1" && mkdir -p "$cache/go/projects/$1"
  cached_go -C "$cache/go/projects/$1" mod init "$1" 2>/dev/null
  cached_go -C "$cache/go/projects/$1" mod edit "${modules[@]/#/-require=}"
}

# go_pin PROJECT MODULE@VERSION...: these versions hold, whatever other modules ask for.
go_pin() {
  local module
  for module in "${@:2}"; do cached_go -C "$cache/go/projects/$1" mod edit "-replace=${module%@*}=$module"; done
}

# go_pin_client PROJECT MODULE@VERSION: client-go and all that it imports take the versions that they have in
# that module, whose program has compiled them already. They are about half of any controller.
go_pin_client() {
  local module listing libraries
  module=$(go_module "$2")
  listing=$(cached_go -C "$module" list -deps -f '{{with .Module}}{{.Path}}@{{.Version}}{{end}}' k8s.io/client-go/informers)
  mapfile -t libraries < <(sort --unique <<<"$listing")
  go_pin "$1" "${libraries[@]}"
}

# go_build PROJECT PACKAGE PROGRAM
go_build() {
  say "compiling $3, which takes some minutes"
  cached_go -C "$cache/go/projects/$1" build -mod=mod "${quick_flags[@]}" -o "$cache/bin/$3" "$2"
}

# go_module MODULE@VERSION prints the module's folder.
go_module() { cached_go -C / mod download -json "$1" | awk -F\" '$2 == "Dir" { print $4 } $2 == "Error" { print > "/dev/stderr" }'; }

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
