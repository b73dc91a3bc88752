# Recipes: the test runner, the linters, and the programs that tests call.
# shellcheck shell=bash disable=SC2154

tool python need_python 'pytest, ruff, mypy, Playwright and the Kubeflow SDK'
install_python() {
  python3 -m venv "$cache/venv"
  pip_install "$cache/venv/bin/python" tests
}

tool linters need_micromamba 'shellcheck, actionlint and cargo-deny'
install_linters() {
  conda_env linters shellcheck=0.11.0 actionlint=1.7.12 cargo-deny=0.19.0
  link linters shellcheck actionlint cargo-deny
}

tool web-linters need_micromamba 'Biome and tsc, for the web view'
install_web-linters() {
  conda_env web-linters biome=2.4.10 typescript=5.9.3 nodejs=24
  link web-linters biome
  # conda-forge's own launcher works only in an activated environment.
  local env=$cache/envs/web-linters
  rm -f "$cache/bin/tsc"
  printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$env/bin/node" "$env/lib/node_modules/typescript/bin/tsc" >"$cache/bin/tsc"
  chmod +x "$cache/bin/tsc"
}

# e2e/harness/browser.py looks for the same names.
has_chromium() {
  [[ -n ${TRAINYARD_CHROMIUM:-} || -n $(command -v chromium google-chrome chromium-browser) ]]
}

need_chromium() {
  has_chromium || { ((EUID == 0)) && command -v apt-get >/dev/null; } ||
    die "Chromium is missing: install it (Debian: chromium) or Chrome, or name its program in TRAINYARD_CHROMIUM"
}

# conda-forge has no Chromium. It lives outside the cache, so it is looked for each time.
tool chromium need_chromium "the machine's Chromium or Chrome, or else Debian's (root)"
install_chromium() { has_chromium || apt_install chromium; }

tool cargo-fuzz need_compilers 'the driver of libFuzzer'
install_cargo-fuzz() { cargo install --quiet --locked --debug --root "$cache" cargo-fuzz@0.13.2; }

tool clients need_micromamba 'curl and ssh-keygen'
install_clients() {
  conda_env clients openssh=10.5p1 curl=8
  link clients ssh-keygen curl
}

tool faketime need_micromamba 'libfaketime, which gives a server a wall clock of its own'
install_faketime() { conda_env faketime libfaketime=0.9.8; }

tool jq need_micromamba 'jq, for the commands of docs/going-back.md'
install_jq() {
  conda_env jq jq=1.8.1
  link jq jq
}

tool old-pythons need_micromamba 'the oldest Python that the probe supports, and one that it must leave alone'
install_old-pythons() {
  conda_env python3.9 python=3.9
  conda_env python3.8 python=3.8
}
