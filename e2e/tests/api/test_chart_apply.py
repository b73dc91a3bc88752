"""Upgrades by `helm template | kubectl apply` and by Helm, against an API server. No Job runs here."""

import pytest

from harness import helm, project
from harness.certificates import Authority
from harness.control_plane import SYSTEM_NAMESPACE, ControlPlane
from harness.gitops import Kubectl, annotation
from harness.helm import CHART, RELEASED, Helm, HelmError
from harness.kube import encode

APPLY_SET = ["--prune", "--applyset=trainyard", f"--namespace={SYSTEM_NAMESPACE}"]
WAYS = {
    "client": ("helm3", [], []),
    "client, pruning by label": ("helm", [], ["--prune", "--selector=app.kubernetes.io/instance=trainyard"]),
    "client, pruning a set": ("helm", [], APPLY_SET),
    "server": ("helm", ["--server-side"], []),
    "server, pruning a set": ("helm3", ["--server-side"], APPLY_SET),
}
AUTOSCALING = {"gateway": {"autoscaling": {"enabled": True}}}
NEW_IMAGE = {"runtimes": {"images": {"torch": "example.com/torch:2"}}}
WEBHOOKS = ("ValidatingWebhookConfiguration", "validator.trainer.kubeflow.org")


@pytest.fixture(scope="module")
def plane():
    """Its own, because the webhooks here lead nowhere."""
    with ControlPlane(crds=()) as plane:
        yield plane


def installer(objects):
    (name,) = (item["metadata"]["name"] for item in objects if item["kind"] == "Job")
    return name


@pytest.mark.parametrize(("program", "side", "pruning"), WAYS.values(), ids=WAYS)
def test_each_upgrade_applies_and_leaves_the_fields_of_others(plane, tmp_path, program, side, pruning):
    kubectl, system, ca = Kubectl(plane.kubeconfig("admin")), plane.system, encode(Authority().pem)

    def apply(chart, values):
        objects = Helm(program=program).render(AUTOSCALING | values, chart=chart)
        kubectl.run(objects, "apply", *side, *pruning)
        return objects

    released = apply(RELEASED, {})
    webhooks = system.get(*WEBHOOKS)
    for webhook in webhooks["webhooks"]:
        webhook["clientConfig"]["caBundle"] = ca
    system.replace(webhooks)
    system.patch("Deployment", "trainyard-gateway/scale", {"spec": {"replicas": 5}})

    newer = helm.next_version(CHART, tmp_path)
    applied = [released, apply(CHART, {}), apply(newer, {}), apply(newer, NEW_IMAGE)]
    names = [installer(objects) for objects in applied]
    assert len(set(names)) == len(names)
    assert {job["metadata"]["name"] for job in system.list("Job")} == set(names[-1:] if pruning else names)

    def versions():
        stored = (system.get(item["kind"], item["metadata"]["name"])["metadata"] for item in applied[-1])
        return {metadata["uid"]: metadata["resourceVersion"] for metadata in stored}

    before = versions()
    apply(newer, NEW_IMAGE)
    assert versions() == before
    assert {webhook["clientConfig"]["caBundle"] for webhook in system.get(*WEBHOOKS)["webhooks"]} == {ca}
    assert system.get("Deployment", "trainyard-gateway")["spec"]["replicas"] == 5

    kubectl.run(applied[-1], "delete")
    system.delete_all("Job")
    system.delete_all("Secret")


def test_new_runtimes_change_an_object_that_argo_cd_compares_and_restart_no_server():
    before, after = (
        [item for item in Helm().render(v) if not annotation(item, "helm.sh/hook")] for v in ({}, NEW_IMAGE)
    )
    assert [item["kind"] for item in after if item not in before] == ["ConfigMap"]


def test_an_upgrade_that_turns_jobset_on_names_the_command_for_its_crd(plane, tmp_path):
    kubeconfig, packaged = plane.kubeconfig("admin"), helm.package(tmp_path)
    release = ["trainyard", packaged, f"--namespace={SYSTEM_NAMESPACE}", "--no-hooks"]
    program, with_jobset = Helm(kubeconfig, "helm3"), {"jobset": {"install": True}}
    program.run("install", *release)
    assert plane.kube.list("CustomResourceDefinition") == []
    with pytest.raises(HelmError, match=r"jobset\.install: .* `helm show crds"):
        program.run("upgrade", *release, values=with_jobset)

    Kubectl(kubeconfig).run(project.documents(program.run("show", "crds", packaged)), "apply", "--server-side")
    program.run("upgrade", *release, values=with_jobset)
    assert plane.system.get("Deployment", "jobset-controller")
    program.run("uninstall", "trainyard", f"--namespace={SYSTEM_NAMESPACE}")
    assert len(plane.kube.list("CustomResourceDefinition")) == 6
