"""The commands of the manual, and certificates that come from outside. Each test starts with an empty cluster."""

import pytest
import yaml

from cluster import addons, admin, local
from cluster.prometheus import Prometheus
from harness import build, jobs, manual, wait
from harness.certificates import Authority
from harness.control_plane import SYSTEM_NAMESPACE
from harness.helm import CHART, Helm
from harness.kube import encode
from harness.servers import merged

pytestmark = [pytest.mark.local, pytest.mark.slow]


@pytest.fixture
def cluster():
    with local.running() as cluster:
        yield cluster


def test_kustomize_installs_before_jobset_and_deletes_no_job(cluster, tmp_path):
    shell, team = admin.Shell(cluster, tmp_path), admin.new_team(cluster)
    shell.run(*manual.blocks("install.md", "With kustomize"))

    team.create(admin.reporting_job(cluster))
    assert "JobSet" in jobs.wait_status(team, reason="JobSetNotInstalled")["message"]
    assert "JobSet" in cluster.kubectl("logs", f"--namespace={SYSTEM_NAMESPACE}", "--tail=-1", "-l", admin.SERVERS)
    addons.install_jobset(cluster)
    admin.wait_for_report(team)
    admin.assert_servers_were_never_refused(cluster, SYSTEM_NAMESPACE)

    before = admin.containers(team)
    shell.run("kubectl delete --ignore-not-found -k my-trainyard")
    assert len(team.list("ClusterTrainingRuntime")) == 9
    assert "deletionTimestamp" not in team.get("TrainJob", "job")["metadata"]
    assert admin.containers(team) == before


def test_the_manual_installs_upgrades_replaces_the_ca_and_removes_everything(cluster, tmp_path):
    addons.install_jobset(cluster)
    shell, team = admin.Shell(cluster, tmp_path), admin.new_team(cluster, "my-team")
    for heading in ("With Helm", "Giving users access", "Upgrading"):
        shell.run(*manual.blocks("install.md", heading))
    user = ["--namespace=my-team", "--as=someone", "--as-group=my-team"]
    cluster.kubectl(*user, "create", "--filename=-", stdin=yaml.safe_dump(admin.reporting_job(cluster)))
    admin.wait_for_report(team)

    cluster.helm("rollback", "trainyard", f"--namespace={SYSTEM_NAMESPACE}", "--wait")
    assert "trainyard-controller-" in shell.run(*manual.blocks("operations.md", "Finding the leader, and logs"))

    def trusted():
        return team.get("ConfigMap", "job-tls-config")["data"]["ca.crt"]

    leaked = trusted()
    shell.run(*manual.blocks("operations.md", "Rotating the CA"))
    wait.until(lambda: trusted().count("BEGIN CERTIFICATE") == 2, "both CAs to reach the job")
    # New gateway pods mount the Secret as it is now. The job read its CA once, before the rotation.
    for step in ("restart", "status"):
        cluster.kubectl(f"--namespace={SYSTEM_NAMESPACE}", "rollout", step, "deployment/trainyard-gateway")
    admin.wait_for_report(team)

    shell.run(*manual.blocks("operations.md", "Replacing a leaked CA"))
    wait.until(lambda: leaked.strip() not in trusted(), "the job to lose its trust in the leaked CA")
    team.create(admin.reporting_job(cluster, "later"))
    admin.wait_for_report(team, "later")

    shell.run(manual.blocks("install.md", "Uninstalling")[1])
    assert [crd["spec"]["group"] for crd in team.list("CustomResourceDefinition")] == ["jobset.x-k8s.io"]
    wait.until(lambda: not team.list("Pod"), "the job's pod to go", 120)
    assert team.within(SYSTEM_NAMESPACE).list("Secret") == []


@pytest.fixture
def prometheus(cluster, tmp_path):
    with Prometheus(cluster, tmp_path, {}) as prometheus:
        yield prometheus


def test_the_servers_run_on_mounted_certificates_with_every_option_on(cluster, prometheus):
    """cert-manager doesn't run here. The test fills the Secrets that the chart's Certificates ask for."""
    addons.install_jobset(cluster)
    system, team, ca = admin.new_team(cluster, SYSTEM_NAMESPACE), admin.new_team(cluster), Authority()
    values = merged(yaml.safe_load((CHART / "ci/everything-values.yaml").read_text()), addons.image_values(cluster))
    values["controller"]["image"]["digest"] = ""
    remote_write = values["gateway"]["remoteWrite"]
    remote_write["url"] = prometheus.write_url
    for value, content in (("bearerTokenSecret", b"a-token"), ("caSecret", prometheus.ca.pem)):
        name, key = remote_write[value]["name"], remote_write[value]["key"]
        system.create({"kind": "Secret", "metadata": {"name": name}, "data": {key: encode(content)}})
    for item in sorted(Helm().render(values), key=lambda item: item["kind"] in ("Deployment", "Job")):
        if item["kind"] == "Certificate" and not item["spec"].get("isCA"):
            leaf = ca.server(*item["spec"]["dnsNames"])
            data = {"ca.crt": encode(ca.pem), "tls.crt": encode(leaf.certificate), "tls.key": encode(leaf.key)}
            system.create({"kind": "Secret", "metadata": {"name": item["spec"]["secretName"]}, "data": data})
        elif not item["apiVersion"].startswith(("cert-manager.io", "monitoring.coreos.com")):
            for webhook in item.get("webhooks", []):
                webhook["clientConfig"]["caBundle"] = encode(ca.pem)
            system.apply(item)
    for condition, kind in (("Complete", "job"), ("Available", "deployment")):
        cluster.kubectl("wait", f"-n{SYSTEM_NAMESPACE}", f"--for=condition={condition}", "--timeout=5m", kind, "--all")

    team.create(build.runtime(), dry_run=True)
    team.create(admin.reporting_job(cluster))
    admin.wait_for_report(team)
    assert team.get("ConfigMap", "job-tls-config")["data"]["ca.crt"] == ca.pem.decode()
    wait.until(lambda: prometheus.query('trainyard_job_progress_percent{trainjob="job"}'), "the live metrics", 120)
    admin.assert_servers_were_never_refused(cluster, SYSTEM_NAMESPACE)
