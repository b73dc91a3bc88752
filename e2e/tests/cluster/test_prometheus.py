"""A real Prometheus scrapes the chart's pods, with TLS and authorization, as docs/metrics.md sets it up."""

import json
import re
from string import Template

import pytest
import yaml

from cluster import addons, admin
from cluster.prometheus import Prometheus
from harness import build, jobs, manual, pods, wait
from harness.control_plane import SYSTEM_NAMESPACE
from harness.helm import CHART, Helm, pick
from harness.kube import secret_data
from harness.servers import merged

pytestmark = pytest.mark.local

DASHBOARD = json.loads((CHART / "monitoring/dashboard.json").read_text())
WITH_OPERATOR, WITHOUT_OPERATOR, (SCRAPE,) = map(yaml.safe_load, manual.blocks("metrics.md", "Scraping", "yaml"))
VALUES = merged(WITH_OPERATOR, WITHOUT_OPERATOR)
VARIABLES = {"namespace": "team", "trainjob": "job", "metric": "loss", "__rate_interval": "5m"}


def scrape_configs(cluster, folder):
    """The manual's job, with what a pod would have mounted, and three jobs that must fail."""
    monitoring = admin.new_team(cluster, "monitoring")
    monitoring.create({"kind": "ServiceAccount", "metadata": {"name": "prometheus"}})
    cluster.kubectl(
        "create", "clusterrolebinding", "discovery", "--clusterrole=view", "--serviceaccount=monitoring:prometheus"
    )
    for account in ("prometheus", "default"):
        (folder / account).write_text(cluster.kubectl("create", "token", "--namespace=monitoring", account))
    (folder / "cluster-ca.crt").write_text(monitoring.wait_for("ConfigMap", "kube-root-ca.crt")["data"]["ca.crt"])
    secret = cluster.kube.within(SYSTEM_NAMESPACE).get("Secret", "trainyard-gateway-cert")
    (folder / "trainyard-ca.crt").write_bytes(secret_data(secret)["ca.crt"])

    token = {"authorization": {"credentials_file": "prometheus"}}
    api = cluster.kube.within("default").get("Service", "kubernetes")["spec"]["clusterIP"]
    discovery = {"api_server": f"https://{api}", "tls_config": {"ca_file": "cluster-ca.crt"}, **token}
    good = SCRAPE | token | {"kubernetes_sd_configs": [SCRAPE["kubernetes_sd_configs"][0] | discovery]}
    keep, _, pod = SCRAPE["relabel_configs"]
    faults = {
        "anonymous": {"authorization": None},
        "stranger": {"authorization": {"credentials_file": "default"}},
        "plain": {"authorization": None, "scheme": "http"},
    }
    bad = [merged(good, {"job_name": name, "relabel_configs": [keep, pod], **fault}) for name, fault in faults.items()]
    return [good, *bad]


@pytest.fixture(scope="module")
def prometheus(fresh_cluster, tmp_path_factory):
    cluster, folder = fresh_cluster, tmp_path_factory.mktemp("prometheus")
    addons.install_jobset(cluster)
    metrics = {key: VALUES["metrics"][key] for key in ("auth", "readers")}
    values = addons.image_values(cluster) | {"metrics": metrics}
    flags = [f"--namespace={SYSTEM_NAMESPACE}", "--create-namespace", "--wait", "--timeout=10m"]
    Helm(cluster.kubeconfig).run("install", "trainyard", CHART, *flags, values=values)
    # The dashboard's row on recovery needs a job that has restarted.
    team = admin.new_team(cluster)
    team.create(admin.reporting_job(cluster, annotations=build.options(on_failure="restart")))
    admin.wait_for_report(team)
    pods.evict(team, pods.live(team)[0])
    jobs.wait_status(team, timeout=180, phase="Running", disruptions=1)
    config = {
        "global": {"scrape_interval": "5s", "evaluation_interval": "5s"},
        "rule_files": [str(CHART / "monitoring/alerts.yaml")],
        "scrape_configs": scrape_configs(cluster, folder),
    }
    with Prometheus(cluster, folder, config) as prometheus:
        yield prometheus


@pytest.fixture(scope="module")
def replicas(fresh_cluster, prometheus):
    servers = fresh_cluster.kube.within(SYSTEM_NAMESPACE).list("Pod", labels=admin.SERVERS)
    assert len(servers) == 4
    return [pod["metadata"]["name"] for pod in servers]


def test_every_replica_is_scraped(fresh_cluster, prometheus, replicas):
    for job in ("trainyard-controller", "trainyard-gateway"):
        wanted = {name: "1" for name in replicas if name.startswith(job)}
        wait.until_equal(lambda job=job: prometheus.up(f'job="{job}"'), wanted, f"the targets of {job}", 120)
    admin.assert_servers_were_never_refused(fresh_cluster, SYSTEM_NAMESPACE)


@pytest.mark.parametrize("job", ["anonymous", "stranger", "plain"])
def test_no_replica_serves_a_scraper_without_tls_and_the_role(prometheus, replicas, job):
    wait.until_equal(lambda: prometheus.up(f'job="{job}"'), dict.fromkeys(replicas, "0"), "its targets", 120)


def test_every_query_of_the_dashboard_returns_numbers(fresh_cluster, prometheus):
    team = fresh_cluster.kube.within("team")
    waiting = {target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])}
    assert len(waiting) > 20

    def all_answered():
        # A latency needs requests between two scrapes.
        team.create(build.job("busy", runtime="torch-distributed", runtime_kind="ClusterTrainingRuntime", suspend=True))
        team.delete("TrainJob", "busy")
        for expression in list(waiting):
            values = [series["value"][1] for series in prometheus.query(Template(expression).substitute(VARIABLES))]
            if values and "NaN" not in values:
                waiting.remove(expression)
        return not waiting

    wait.until(all_answered, lambda: f"data for {waiting}", 180)
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        found = {series["metric"][label] for series in prometheus.query(Template(selector).substitute(VARIABLES))}
        assert found == {VARIABLES[variable["name"]]}


def test_no_alert_is_pending_for_a_healthy_installation(prometheus):
    wait.until(lambda: prometheus.query("trainyard_job_metric"), "the job's metrics", 120)
    wait.until_equal(lambda: prometheus.query("ALERTS"), [], "the alerts", 120)


@pytest.mark.parametrize("server", ["controller", "gateway"])
def test_the_service_monitors_ask_for_the_same_scrape(server):
    objects = Helm().render(VALUES)
    monitor = pick(objects, "ServiceMonitor", f"trainyard-{server}")["spec"]
    services = [item for item in objects if item["kind"] == "Service"]
    selected = [s for s in services if monitor["selector"]["matchLabels"].items() <= s["metadata"]["labels"].items()]
    assert [service["metadata"]["name"] for service in selected] == [f"trainyard-{server}"]
    assert monitor["endpoints"] == [
        {
            "port": "metrics",
            "interval": "30s",
            "scheme": SCRAPE["scheme"],
            "honorLabels": SCRAPE["honor_labels"],
            "authorization": {"credentials": {"name": "trainyard-scraper", "key": "token"}},
            "tlsConfig": {
                "serverName": SCRAPE["tls_config"]["server_name"],
                "ca": {"secret": {"name": "trainyard-gateway-cert", "key": "ca.crt"}},
            },
        }
    ]
