#!/usr/bin/env bash
# Installs the pinned tools that the tests, the benchmarks and the demo use, into one cache folder.
# The recipes are in tools/. They are called by name, which shellcheck can't follow.
# shellcheck disable=SC2317,SC2329
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${TRAINYARD_CACHE:-$HOME/.cache/trainyard}

say() { echo "tools: $*" >&2; }
die() {
  say "$*"
  exit 1
}

declare -A prerequisite description foundation

# tool NAME PREREQUISITE DESCRIPTION [FOUNDATION] declares the recipe install_NAME.
# PREREQUISITE is a function that names what the machine lacks. FOUNDATION is a tool that is installed first.
tool() { prerequisite[$1]=$2 description[$1]=$3 foundation[$1]=${4:-}; }

usage() {
  cat <<'END'
Usage: e2e/tools.sh NAME...

Installs into $TRAINYARD_CACHE (default ~/.cache/trainyard): programs in bin/, Python in venv/, CRDs in crds/.

END
  local name
  for name in "${!description[@]}"; do printf '  %-20s %s\n' "$name" "${description[$name]}"; done | sort
}

need() { command -v "$1" >/dev/null || die "$1 is missing: $2"; }
need_micromamba() { need micromamba "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; }
need_debian() { need_micromamba && need apt-get "promtool comes from Debian's or Ubuntu's packages"; }
need_compilers() { need cargo "install Rust from https://rustup.rs" && need c++ "install a C++ compiler (Debian: g++)"; }

need_python() {
  need python3 "install Python 3.11 or later"
  python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    die "$(python3 --version) won't do: install Python 3.11 or later, with its venv module (Debian: python3-venv)"
}

for recipes in "$here"/tools/*.sh; do
  # shellcheck source=/dev/null
  source "$recipes"
done

# A tool is installed again when its recipe or its requirements change.
fingerprint() {
  local requirements=$here/requirements/${1/python/tests}.txt
  { declare -f "install_$1" && if [[ -f $requirements ]]; then cat "$requirements"; fi; } | sha256sum
}

is_current() { [[ -f $cache/state/$1.done && $(<"$cache/state/$1.done") == "$(fingerprint "$1")" ]]; }

ensure() (
  if [[ -n ${foundation[$1]} ]]; then ensure "${foundation[$1]}"; fi
  exec 9>"$cache/state/$1.lock"
  flock 9
  if [[ $1 == node ]]; then install_system_packages; fi
  if [[ $1 == chromium ]]; then install_chromium; fi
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
  [[ -v prerequisite[$tool] ]] || { usage >&2 && die "no tool is named '$tool'"; }
  if [[ $tool == node || $tool == chromium ]] || ! is_current "$tool"; then "${prerequisite[$tool]}"; fi
done
for tool; do ensure "$tool"; done
