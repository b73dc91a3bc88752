# Recipes: the programs that run beside Trainyard in a cluster.
# shellcheck shell=bash disable=SC2154

tool prometheus need_debian 'prometheus and promtool'
install_prometheus() {
  # Debian's Prometheus can't discover pods, and conda-forge's has no promtool.
  conda_env prometheus prometheus=2.34.0
  link prometheus prometheus
  # Unpacked, not installed, so that no service starts.
  local env=$cache/envs/promtool package
  rm -rf "$env" && mkdir "$env" && ln -s usr/bin "$env/bin"
  if ((EUID == 0)); then apt_update; fi
  for package in prometheus promtool; do
    if [[ -x $env/bin/promtool ]]; then break; fi
    (cd "$env" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg-deb --extract "$package"_*.deb .)
  done
  link promtool promtool
}

tool kueue need_go 'the Kueue controller, its CRDs and its manifests'
install_kueue() { go_controller kueue sigs.k8s.io/kueue@v0.17.8 /cmd/kueue; }

tool gang-crds need_go 'the PodGroup CRDs of coscheduling and Volcano'
install_gang-crds() {
  local module generated=$cache/state/volcano
  module=$(go_module sigs.k8s.io/scheduler-plugins@v0.34.1-devel)
  keep_crds coscheduling "$module/config/crd/bases/scheduling.x-k8s.io_podgroups.yaml"
  # Volcano's API module ships Go types but no CRDs. Volcano makes those with controller-gen, and so do we.
  module=$(go_module volcano.sh/apis@v1.15.2)
  go_install sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1
  (cd "$module" && with_go "$cache/bin/controller-gen" crd:allowDangerousTypes=true \
    paths=./pkg/apis/scheduling/v1beta1 "output:dir=$generated")
  keep_crds volcano "$generated/scheduling.volcano.sh_podgroups.yaml"
}

# keep_module NAME MODULE@VERSION: the tests read a neighbour's CRDs and manifests from its module.
keep_module() {
  local module
  module=$(go_module "$2")
  ln -sfn "$module" "$cache/manifests/$1"
}

tool coscheduling-metrics need_go 'the coscheduling scheduler and metrics-server, which share their libraries'
install_coscheduling-metrics() {
  local plugins=sigs.k8s.io/scheduler-plugins@v0.34.1-devel metrics=sigs.k8s.io/metrics-server@v0.8.1
  local kubernetes libraries
  keep_module coscheduling "$plugins"
  keep_module metrics-server "$metrics"
  go_project coscheduling-metrics "$plugins" "$metrics"
  # Kubernetes asks for its own libraries as v0.0.0, which doesn't exist.
  kubernetes=$(go_module k8s.io/kubernetes@v1.34.1)
  mapfile -t libraries < <(awk '$2 == "v0.0.0" { print $1 "@v0.34.1" }' "$kubernetes/go.mod")
  go_pin coscheduling-metrics "${libraries[@]}"
  go_build coscheduling-metrics "${plugins%@*}/cmd/scheduler" coscheduler
  go_build coscheduling-metrics "${metrics%@*}/cmd/metrics-server" metrics-server
}

tool kai need_go "KAI's scheduler, binder and pod grouper"
install_kai() {
  local kai=github.com/kai-scheduler/KAI-scheduler@v0.16.9 program
  keep_module kai "$kai"
  go_project kai "$kai"
  for program in scheduler binder podgrouper; do go_build kai "${kai%@*}/cmd/$program" "kai-$program"; done
}

tool operator-kwok need_go 'the Prometheus Operator and kwok, which share their libraries'
install_operator-kwok() {
  local repository=github.com/prometheus-operator/prometheus-operator version=v0.93.0 kwok=sigs.k8s.io/kwok@v0.8.0
  keep_module prometheus-operator "$repository@$version"
  keep_module kwok "$kwok"
  go_project operator-kwok "$repository"{,/pkg/apis/monitoring,/pkg/client}"@$version" "$kwok"
  go_pin_client operator-kwok sigs.k8s.io/jobset@v0.12.0
  go_build operator-kwok "${kwok%@*}/cmd/kwok" kwok
  go_build operator-kwok "$repository/cmd/operator" prometheus-operator
  go_build operator-kwok "$repository/cmd/prometheus-config-reloader" prometheus-config-reloader
}
