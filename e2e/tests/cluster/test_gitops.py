"""The packaged chart with JobSet, in each way that the manual offers. Each test starts with an empty cluster."""

import json
import shlex

import pytest

from cluster import addons, admin, images, local, workloads
from harness import build, helm, jobs, manual, project, wait
from harness.control_plane import SYSTEM_NAMESPACE
from harness.gitops import ArgoCd, Flux, Kubectl
from harness.helm import Helm, HelmError
from harness.servers import merged

pytestmark = [pytest.mark.local, pytest.mark.slow]

ONE_EACH = {"controller": {"replicas": 1}, "gateway": {"replicas": 1}}


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    return helm.package(tmp_path_factory.mktemp("package"))


@pytest.fixture
def cluster():
    with local.running() as cluster:
        yield cluster


@pytest.fixture
def values(cluster):
    image = images.neighbour("jobset")
    cluster.load(image)
    # On a busy machine, a late renewal of its Lease would restart JobSet.
    controller = {"leaderElection": {"enable": False}, "resources": {"requests": {"cpu": "50m"}}}
    jobset = {"image": {"repository": image.repository, "tag": image.tag}, "controller": controller}
    return merged(addons.image_values(cluster), ONE_EACH) | {"jobset": jobset}


class Manual(admin.Shell):
    def run_with(self, chart, values, *blocks):
        self.values_file.write_text(json.dumps(values))
        return self.run(f"CHART={shlex.quote(str(chart))}", *blocks)


class HelmTemplate(Manual):
    """The guide's commands, with the CRDs applied from the package's files."""

    def deploy(self, chart, values):
        values = merged(values, {"jobset": {"install": True}, "crds": {"install": False}})
        apply = manual.blocks("gitops.md", "With `helm template`")[0]
        self.run_with(chart, values, *manual.blocks("gitops.md", "The CRDs"), apply)

    def drift(self):
        objects = project.documents((self.folder / "trainyard.yaml").read_text())
        return Kubectl(self.cluster.kubeconfig).diff(objects, "--server-side")

    def remove(self):
        self.run(manual.blocks("gitops.md", "With `helm template`")[1])


def lasting(team):
    """What no upgrade and no removal may replace or delete."""
    kinds = ("CustomResourceDefinition", "ClusterTrainingRuntime", "TrainJob", "JobSet", "Job")
    found = [item["metadata"] for kind in kinds for item in team.list(kind)]
    return {metadata["uid"] for metadata in found if "deletionTimestamp" not in metadata}, admin.containers(team)


def assert_removal_leaves_the_jobs(team, remove):
    before = lasting(team)
    remove()
    system = team.within(SYSTEM_NAMESPACE)
    wait.until(
        lambda: not system.list("Pod", labels="app.kubernetes.io/component!=installer"), "the servers to go", 120
    )
    assert team.list("ValidatingWebhookConfiguration") == team.list("MutatingWebhookConfiguration") == []
    assert lasting(team) == before


def torch_image(team):
    runtime = team.get("ClusterTrainingRuntime", "torch-distributed")
    return jobs.pod_spec(runtime["spec"]["template"])["containers"][0]["image"]


def test_one_command_makes_an_empty_cluster_train_and_an_uninstall_stops_no_pod(cluster, packaged, values, tmp_path):
    team = admin.new_team(cluster)
    Manual(cluster, tmp_path).run_with(packaged, values, *manual.blocks("install.md", "With JobSet"))
    trainer = {"image": cluster.load(images.shell()), "command": ["echo", "trained"]}
    short = build.job("short", runtime="torch-distributed", runtime_kind="ClusterTrainingRuntime", trainer=trainer)
    assert workloads.run(cluster, team, short) == "trained\n"
    team.create(admin.reporting_job(cluster))
    admin.wait_for_report(team)

    # Helm 4 forces no conflict, so this fails if the chart has a field that JobSet has written since.
    release = ["trainyard", f"--namespace={SYSTEM_NAMESPACE}"]
    cluster.helm("upgrade", *release, packaged, "--reuse-values", "--wait")
    stored = team.within(SYSTEM_NAMESPACE).list("Secret", labels="owner=helm")
    assert max(len(secret["data"]["release"]) for secret in stored) < 2**18
    assert_removal_leaves_the_jobs(team, lambda: cluster.helm("uninstall", *release, "--wait"))


@pytest.mark.parametrize("way", [HelmTemplate, ArgoCd, Flux])
def test_it_installs_stays_in_sync_upgrades_and_is_removed_under_a_job(cluster, packaged, values, tmp_path, way):
    tool = way(cluster, tmp_path) if way is HelmTemplate else way(cluster.kubeconfig)
    team = admin.new_team(cluster)
    values = merged(
        values, {"gateway": {"autoscaling": {"enabled": True, "minReplicas": 1}}, "metrics": {"auth": True}}
    )
    tool.deploy(packaged, values)
    workloads.wait_until_admitted(team, admin.reporting_job(cluster))
    team.create(admin.reporting_job(cluster))
    admin.wait_for_report(team)
    before = lasting(team)
    assert tool.drift() == ""
    tool.deploy(packaged, values)

    values["runtimes"] = {"images": {"torch": "example.com/torch:2"}}
    tool.deploy(packaged, values)
    assert torch_image(team) == "example.com/torch:2"

    (tmp_path / "next").mkdir()
    tool.deploy(helm.next_version(packaged, tmp_path / "next"), values)
    assert (
        team.within(SYSTEM_NAMESPACE).get("ConfigMap", "kubeflow-trainer-public")["data"]["trainyard_version"]
        == "99.0.0"
    )
    admin.wait_for_report(team)
    assert tool.drift() == ""
    assert lasting(team) == before
    assert_removal_leaves_the_jobs(team, tool.remove)


def test_a_release_of_version_0_1_0_upgrades_with_its_values_and_keeps_its_jobset(cluster, packaged):
    addons.install_jobset(cluster)
    team, program = admin.new_team(cluster), Helm(cluster.kubeconfig)
    flags = [f"--namespace={SYSTEM_NAMESPACE}", "--wait", "--timeout=10m"]
    values = merged(addons.image_values(cluster), ONE_EACH)
    program.run("install", "trainyard", helm.RELEASED, "--create-namespace", *flags, values=values)
    team.create(admin.reporting_job(cluster))
    admin.wait_for_report(team)
    before = lasting(team)

    # With this flag the new chart's defaults are missing, as well as its new values.
    upgrade = ["upgrade", "trainyard", packaged, "--reuse-values", *flags]
    program.run(*upgrade)
    deployments = team.within(SYSTEM_NAMESPACE).list("Deployment")
    assert [item["metadata"]["name"] for item in deployments] == ["trainyard-controller", "trainyard-gateway"]
    with pytest.raises(HelmError, match="the cluster has a JobSet that is no part of this release"):
        program.run(*upgrade, "--set=jobset.install=true")
    admin.wait_for_report(team)
    ours = ("trainjobevidences.trainyard.io", "trainjobhistories.trainyard.io")
    added = {team.get("CustomResourceDefinition", name)["metadata"]["uid"] for name in ours}
    assert lasting(team) == (before[0] | added, before[1])
    admin.assert_servers_were_never_refused(cluster, SYSTEM_NAMESPACE)
