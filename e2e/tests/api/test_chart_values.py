"""What the chart renders from its values. These need Helm, but no cluster."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from harness import project
from harness.helm import CHART, PROGRAMS, Helm, HelmError, pick
from harness.servers import merged

EVERYTHING = yaml.safe_load((CHART / "ci/everything-values.yaml").read_text())


def nested(path, value):
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


def configuration(objects, server):
    return yaml.safe_load(pick(objects, "ConfigMap", f"trainyard-{server}")["data"]["config.yaml"])


def pod_template(objects, server):
    return pick(objects, "Deployment", f"trainyard-{server}")["spec"]["template"]


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["default", "everything"])
def test_helm_3_and_4_accept_the_chart_and_render_the_same(values):
    for program in PROGRAMS:
        Helm(program=program).run("lint", "--strict", "--kube-version=1.34.0", CHART, values=values)
    assert Helm(program="helm3").render(values) == Helm().render(values)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("replicas", 2),
        ("gateway.qsp", 5),
        ("gateway.qps", 0),
        ("gateway.qps", "fast"),
        ("controller.replicas", -1),
        ("controller.image.digest", "abc"),
        ("controller.logLevel", "loud"),
        ("controller.podDisruptionBudget.maxUnavailable", "half"),
        ("controller.podLabels.team", 7),
        ("featureGates.Unknown", True),
        ("jobs.ttlAfterFinished", "7 days"),
        ("jobs.onFailure", "retry"),
        ("jobs.maxRestarts", -1),
        ("jobs.maxDisruptions", 1.5),
        ("jobs.stallTimeout", "0s"),
        ("jobs.startTimeout", 60),
        ("jobs.finishTimeout", True),
        ("jobs.onStall", "ignore"),
        ("jobs.onNan", "default"),
        ("certificates.source", "vault"),
        ("runtimes.install", ["tensorflow"]),
        ("webhook.serviceName", "Not_A_Name"),
        ("webhook.serviceName", "trainyard-gateway"),
        ("webhook.secretName", "trainyard-gateway-cert"),
        ("controller.config.webhook.port", 1234),
        ("gateway.config.metrics.auth", True),
        ("gateway.tokenIssuer.url", "http://issuer.example.com"),
        ("gateway.history.enable", False),
        ("gateway.history.memoryMiB", 0),
        ("gateway.history.memoryMiB", "256Mi"),
        ("gateway.remoteWrite.url", "prometheus:9090/api/v1/write"),
        ("gateway.remoteWrite.bearerTokenSecret", "token"),
        ("runtimes.adopt", ["torch-distributed-with-cache"]),
        ("installer.keepSeconds", -1),
        ("jobset.enabled", True),
        ("enabled", False),
    ],
)
def test_a_bad_value_is_refused_by_name(path, value):
    with pytest.raises(HelmError, match=path.rpartition(".")[2]):
        Helm().render(nested(path, value))


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"metrics": {"auth": True, "secureServing": False}}, "metrics.secureServing"),
        ({"metrics": {"readers": [{"kind": "ServiceAccount", "name": "prometheus"}]}}, "namespace"),
        ({"metrics": {"serviceMonitor": {"credentials": {"name": "token"}}}}, "key"),
        (nested("gateway.remoteWrite.caSecret", {"name": "ca", "key": "ca.crt"}), "gateway.remoteWrite.url"),
        (nested("gateway.remoteWrite", {"url": "http://prometheus", "bearerTokenSecret": {"name": "token"}}), "key"),
        ({"certificates": {"issuerRef": {"kind": "ClusterIssuer"}}}, "name"),
        ({"gateway": {"autoscaling": {"enabled": True, "minReplicas": 9}}}, "maxReplicas"),
        ({"gateway": {"autoscaling": {"enabled": True}, "resources": {"requests": None}}}, "requests.cpu"),
    ],
)
def test_values_that_need_another_are_refused_without_it(values, named):
    with pytest.raises(HelmError, match=named):
        Helm().render(values)


def test_the_kustomize_install_and_the_table_of_values_follow_the_chart():
    path = f"{project.tool('helm').parent}:{os.environ['PATH']}"
    subprocess.run([sys.executable, project.ROOT / "manifests/generate.py", "--check"], env={"PATH": path}, check=True)

    built = project.documents(subprocess.check_output([project.tool("kustomize"), "build", project.ROOT / "manifests"]))
    rendered = Helm().render()
    assert len(built) == len(rendered)
    for wanted in rendered:
        name = "trainyard-installer" if wanted["kind"] == "Job" else wanted["metadata"]["name"]
        found = pick(built, wanted["kind"], name)
        for field in ("rules", "subjects", "webhooks"):
            assert found.get(field) == wanted.get(field)
        assert found.get("data", {}).keys() == wanted.get("data", {}).keys()


def test_the_schema_offers_every_runtime_of_the_catalog():
    schema = json.loads((CHART / "values.schema.json").read_text())
    offered = schema["properties"]["runtimes"]["properties"]["install"]["items"]["enum"]
    assert sorted(offered) == sorted(yaml.safe_load((CHART / "runtimes/catalog.yaml").read_text()))


def test_no_release_holds_what_users_jobs_depend_on():
    objects = Helm().render(EVERYTHING)
    assert not {item["kind"] for item in objects} & {"CustomResourceDefinition", "ClusterTrainingRuntime", "Namespace"}
    assert [item["metadata"]["name"] for item in objects if item["kind"] == "Secret"] == ["trainyard-scraper"]


def test_the_service_monitors_send_the_charts_token_or_yours():
    def rendered(**monitor):
        objects = Helm().render({"metrics": {"auth": True, "serviceMonitor": {"enabled": True, **monitor}}})
        (endpoint,) = pick(objects, "ServiceMonitor", "trainyard-gateway")["spec"]["endpoints"]
        return objects, endpoint["authorization"]["credentials"]

    objects, credentials = rendered()
    account = pick(objects, "Secret", credentials["name"])["metadata"]["annotations"][
        "kubernetes.io/service-account.name"
    ]
    assert [
        subject["name"] for subject in pick(objects, "ClusterRoleBinding", "trainyard-metrics-reader")["subjects"]
    ] == [account]

    mine = {"name": "mine", "key": "bearer"}
    objects, credentials = rendered(credentials=mine)
    assert credentials == mine
    assert "trainyard-scraper" not in json.dumps(objects)


def test_the_gateway_has_two_replicas_of_20_qps_unless_it_scales_itself():
    objects = Helm().render()
    assert pick(objects, "Deployment", "trainyard-gateway")["spec"]["replicas"] == 2
    assert configuration(objects, "gateway")["statusServer"]["qps"] == 20
    assert "replicas" not in pick(Helm().render(EVERYTHING), "Deployment", "trainyard-gateway")["spec"]


def test_a_setting_replaces_only_the_pods_that_read_it():
    before = Helm().render()
    after = Helm().render({"gateway": {"config": {"statusServer": {"maxBodyBytes": 2_000_000}}}})
    assert repr(configuration(after, "gateway")["statusServer"]["maxBodyBytes"]) == "2000000"
    assert pod_template(after, "gateway") != pod_template(before, "gateway")
    assert pod_template(after, "controller") == pod_template(before, "controller")


def test_the_defaults_for_jobs_reach_the_controller_only_when_set():
    assert configuration(Helm().render(), "controller")["jobs"] == {"logTailInStatus": True}
    assert configuration(Helm().render(EVERYTHING), "controller")["jobs"] == EVERYTHING["jobs"]
    # YAML reads a bare `off` as false.
    assert "stallTimeout" not in configuration(Helm().render({"jobs": {"stallTimeout": False}}), "controller")["jobs"]


def test_false_in_the_configuration_wins_over_the_charts_true():
    objects = Helm().render({"controller": {"config": {"leaderElection": {"leaderElect": False}}}})
    assert configuration(objects, "controller")["leaderElection"]["leaderElect"] is False


def test_users_labels_cannot_break_selectors():
    taken = {"app.kubernetes.io/name": "mine", "team": "ml"}
    objects = Helm().render({"commonLabels": taken, "gateway": {"podLabels": taken}})
    labels = pod_template(objects, "gateway")["metadata"]["labels"]
    assert labels["team"] == "ml"
    assert pick(objects, "Service", "trainyard-gateway")["spec"]["selector"].items() <= labels.items()


def test_the_token_issuer_gets_its_keys_and_its_ca():
    assert "tokenIssuer" not in configuration(Helm().render(), "gateway")["statusServer"]
    issuer = {"discover": False, "url": "https://issuer.example.com/a", "caConfigMap": "issuer-ca"}
    objects = Helm().render(merged(EVERYTHING, {"gateway": {"tokenIssuer": issuer}}))
    pod = pod_template(objects, "gateway")["spec"]
    (volume,) = (volume["name"] for volume in pod["volumes"] if volume.get("configMap") == {"name": "issuer-ca"})
    (folder,) = (mount["mountPath"] for mount in pod["containers"][0]["volumeMounts"] if mount["name"] == volume)
    wanted = {"discover": False, "url": issuer["url"], "caFile": f"{folder}/ca.crt"}
    assert configuration(objects, "gateway")["statusServer"]["tokenIssuer"] == wanted


def test_only_the_gateway_may_reach_its_issuer_and_its_receiver():
    objects, policy = Helm().render(EVERYTHING), EVERYTHING["networkPolicy"]
    for server, more in {"controller": [], "gateway": policy["issuerEgress"] + policy["remoteWriteEgress"]}.items():
        assert pick(objects, "NetworkPolicy", f"trainyard-{server}")["spec"]["egress"] == policy["egress"] + more
