"""One release's life under a running job, with a name and a namespace that are not the usual ones."""

import shutil

import pytest

from cluster import addons, admin
from harness import build, jobs, wait
from harness.control_plane import WEBHOOK_SECRET
from harness.helm import CHART, Helm
from harness.kube import ApiError

pytestmark = pytest.mark.local

NAMESPACE = "ml-platform"
LONGEST_NAME = "a.release-with-the-longest-name-that-helm-will-accept"
TRAINJOBS = "trainjobs.trainer.kubeflow.org"


class Release:
    def __init__(self, cluster):
        self.cluster, self.name, self.program = cluster, LONGEST_NAME, "helm"
        self.system = admin.new_team(cluster, NAMESPACE)
        self.system.patch(
            "Namespace", NAMESPACE, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
        )

    def helm(self, verb, *arguments, values=None):
        flags = [f"--namespace={NAMESPACE}", "--wait", "--timeout=10m"]
        return Helm(self.cluster.kubeconfig, self.program).run(verb, self.name, *arguments, *flags, values=values)

    def deploy(self, verb, *flags, chart=CHART):
        return self.helm(verb, chart, *flags, values=addons.image_values(self.cluster))

    def certificates(self):
        return [self.system.get("Secret", name)["data"] for name in (WEBHOOK_SECRET, "trainyard-gateway-cert")]

    def server_pods(self):
        return {pod["metadata"]["uid"] for pod in self.system.list("Pod", labels=admin.SERVERS)}


@pytest.fixture(scope="module")
def team(fresh_cluster):
    addons.install_jobset(fresh_cluster)
    return admin.new_team(fresh_cluster)


@pytest.fixture(scope="module")
def release(fresh_cluster, team):
    release, job = Release(fresh_cluster), admin.reporting_job(fresh_cluster)
    release.deploy("install")
    # With no wait and no retry: when Helm returns, the CRDs, the runtime and the webhooks must be there.
    team.create(job)
    admin.wait_for_report(team)
    return release


def runtime_image(kube, name):
    runtime = kube.get("ClusterTrainingRuntime", name)
    return jobs.pod_spec(runtime["spec"]["template"])["containers"][0]["image"]


def identities(kube):
    kinds = ("CustomResourceDefinition", "ClusterTrainingRuntime", "TrainJob", "JobSet")
    return {item["metadata"]["uid"] for kind in kinds for item in kube.list(kind)}


def test_one_step_installs_everything(release, team):
    assert len(team.list("ClusterTrainingRuntime")) == 9
    assert jobs.wait_status(team, phase="Running")
    with pytest.raises(ApiError, match=r"denied the request.*no-such-runtime"):
        team.create(build.job("refused", runtime="no-such-runtime"))
    assert release.system.list("Job") == []
    admin.assert_servers_were_never_refused(release.cluster, NAMESPACE)


def test_an_upgrade_keeps_pods_certificates_and_edited_runtimes(release, team, tmp_path):
    columns = team.get("CustomResourceDefinition", TRAINJOBS)["spec"]["versions"][0]["additionalPrinterColumns"]
    older = [{"op": "remove", "path": "/spec/versions/0/additionalPrinterColumns"}]
    team.patch("CustomResourceDefinition", TRAINJOBS, older, "application/json-patch+json")
    edited = team.get("ClusterTrainingRuntime", "jax-distributed")
    jobs.pod_spec(edited["spec"]["template"])["containers"][0]["image"] = "example.com/mine:1"
    team.replace(edited)
    before = admin.containers(team), release.certificates(), identities(team)
    old_servers = release.server_pods()

    newer = shutil.copytree(CHART, tmp_path / "chart")
    (newer / "Chart.yaml").write_text((CHART / "Chart.yaml").read_text().replace("ersion: 0.", "ersion: 99."))
    images = "--set=runtimes.images.jax=example.com/jax:2,runtimes.images.torch=example.com/torch:2"
    release.deploy("upgrade", images, chart=newer)
    team.create(admin.reporting_job(release.cluster, "admitted"), dry_run=True)

    wait.until(lambda: not old_servers & release.server_pods(), "every server to be replaced", 120)
    admin.wait_for_report(team)
    assert (admin.containers(team), release.certificates(), identities(team)) == before
    assert team.get("CustomResourceDefinition", TRAINJOBS)["spec"]["versions"][0]["additionalPrinterColumns"] == columns
    assert runtime_image(team, "torch-distributed") == "example.com/torch:2"
    assert runtime_image(team, "jax-distributed") == "example.com/mine:1"
    admin.assert_servers_were_never_refused(release.cluster, NAMESPACE)


def test_jobs_outlive_an_uninstall_and_a_reinstall_by_helm_3_under_another_name(release, team):
    wait.until(lambda: team.get("ClusterTrainingRuntime", "torch-distributed")["metadata"].get("finalizers"), "its use")
    before = admin.containers(team), release.certificates(), identities(team)

    release.helm("uninstall")
    wait.until(lambda: not release.server_pods(), "the servers to stop", 120)
    for kind in ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "ClusterRole", "ClusterRoleBinding"):
        assert team.list(kind, labels=admin.SERVERS) == []
    assert (admin.containers(team), release.certificates(), identities(team)) == before

    release.name, release.program = "again", "helm3"
    release.deploy("install")
    admin.wait_for_report(team)
    assert (admin.containers(team), release.certificates(), identities(team)) == before
    team.create(admin.reporting_job(release.cluster, "later"))
    admin.wait_for_report(team, "later")
    team.delete("TrainJob", "later")
    wait.until(lambda: len(team.list("Pod")) == 1, "its pod to go", 120)
