"""The chart's objects in a real API server, with no controller running."""

import json
from collections import defaultdict

import pytest
import yaml

from harness import build, project, wait
from harness.control_plane import ControlPlane
from harness.helm import CHART, Helm, pick
from harness.kube import ApiError, Kube

EVERYTHING = yaml.safe_load((CHART / "ci/everything-values.yaml").read_text())
OTHERS_GROUPS = ("cert-manager.io", "monitoring.coreos.com")
PATCH = build.pod_patch("kueue.x-k8s.io/manager", nodeSelector={"flavor": "spot"})


@pytest.fixture(scope="module")
def plane():
    """Its own, because the webhooks here lead nowhere."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture(scope="module")
def team(plane):
    """A namespace whose jobs and runtime were there before the chart's objects."""
    team = plane.new_namespace()
    runtime = build.runtime()
    runtime["metadata"]["finalizers"] = ["trainer.kubeflow.org/resource-in-use"]
    team.create(runtime)
    team.create(build.job("running", runtimePatches=[PATCH], trainer={"resourcesPerNode": {"limits": {"cpu": 1}}}))
    team.create(build.job("suspended", suspend=True, annotations={"trainyard/stall-timeout": "10m"}))
    for item in Helm().render():
        plane.kube.apply(item)
    for body in (build.job(), build.runtime("another")):
        wait.until(lambda body=body: needs_webhook(lambda: team.create(body, dry_run=True)), "the webhooks")
    return team


def needs_webhook(request):
    try:
        request()
    except ApiError as error:
        assert "failed calling webhook" in error.message
        return True
    return False


def try_patch(kube, kind, name, patch):
    headers = {"Content-Type": "application/merge-patch+json"}
    kube.request("PATCH", kube.path(kind, name), json=patch, params={"dryRun": "All"}, headers=headers)


def account(plane, name):
    return Kube(plane.kubeconfig(f"system:serviceaccount:kubeflow-system:{name}", []), "kubeflow-system")


def rights(kube, namespace):
    """What the API server says that the user may do there, as `{resource: verbs}`."""
    review = kube.create({"kind": "SelfSubjectRulesReview", "spec": {"namespace": namespace}})
    found = defaultdict(set)
    for rule in review["status"]["resourceRules"]:
        for resource in rule["resources"]:
            if not resource.startswith("selfsubject"):
                for name in rule.get("resourceNames", [""]):
                    found[f"{resource} {name}".strip()] |= set(rule["verbs"])
    return dict(found)


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["default", "everything"])
def test_every_object_is_valid_and_every_pod_is_restricted(plane, values):
    # A name that YAML would read as a number, if the chart didn't quote it.
    kube = plane.new_namespace(str(1000 + len(values)))
    kube.patch(
        "Namespace", kube.namespace, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    objects = Helm().render(values, release="1", namespace=kube.namespace)
    for item in objects:
        if not item["apiVersion"].startswith(OTHERS_GROUPS):
            kube.create(item | {"metadata": item["metadata"] | renamed(item)}, dry_run=True)

    pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] in ("Deployment", "Job")]
    assert len(pods) == 3
    for spec in pods:
        pod = {"kind": "Pod", "metadata": {"name": "pod"}, "spec": spec | {"serviceAccountName": "default"}}
        kube.create(pod, dry_run=True)
        pod["spec"]["securityContext"] = {}
        with pytest.raises(ApiError, match="violates PodSecurity"):
            kube.create(pod, dry_run=True)


def renamed(item):
    """Other tests may have made the cluster-wide objects already."""
    return {} if "namespace" in item["metadata"] else {"name": f"trial-{item['metadata']['name']}"}


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("running", {"spec": {"suspend": True}}),
        ("running", {"spec": {"suspend": True, "runtimePatches": None}}),
        ("suspended", {"spec": {"suspend": False}}),
        ("running", {"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}, "finalizers": ["example.com/a"]}}),
    ],
    ids=["suspend", "suspend and clear patches", "resume", "metadata"],
)
def test_these_get_through_with_no_controller(team, name, patch):
    try_patch(team, "TrainJob", name, patch)


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("running", {"spec": {"runtimePatches": None}}),
        ("suspended", {"spec": {"runtimePatches": [PATCH]}}),
        ("suspended", {"spec": {"suspend": False, "runtimePatches": [PATCH]}}),
        ("running", {"metadata": {"annotations": {"trainyard/on-stall": "fail"}}}),
        ("suspended", {"metadata": {"annotations": {"trainyard/stall-timeout": "soon"}}}),
        ("suspended", {"metadata": {"annotations": None}}),
    ],
)
def test_what_the_webhooks_check_waits_for_a_controller(team, name, patch):
    assert needs_webhook(lambda: try_patch(team, "TrainJob", name, patch))


def test_a_runtimes_finalizer_comes_off_with_no_controller_but_its_spec_stays(team):
    try_patch(team, "TrainingRuntime", "runtime", {"metadata": {"finalizers": None}})
    assert needs_webhook(lambda: try_patch(team, "TrainingRuntime", "runtime", {"spec": {"mlPolicy": {"numNodes": 2}}}))


def test_only_the_installer_and_a_label_skip_the_runtime_webhook(plane, team):
    runtime = build.runtime(kind="ClusterTrainingRuntime")
    account(plane, "trainyard-installer").create(runtime, dry_run=True)
    assert needs_webhook(lambda: team.create(runtime, dry_run=True))
    runtime["metadata"]["labels"] = {"trainer.kubeflow.org/webhook-validation": "disabled"}
    team.create(runtime, dry_run=True)


def test_every_runtime_fits_the_schema(plane, team):
    files = sorted((project.ROOT / "manifests/runtimes").glob("*.yaml"))
    assert len(files) == 10
    for file in files:
        account(plane, "trainyard-installer").create(yaml.safe_load(file.read_text()), dry_run=True)


def test_the_gateway_may_write_only_statuses_records_and_its_leases(plane, team):
    gateway = account(plane, "trainyard-gateway")
    anywhere = {
        "trainjobs": {"get", "list", "watch"},
        "trainjobs/status": {"patch"},
        "trainjobhistories": {"get", "create", "update"},
        "tokenreviews": {"create"},
        "clustertrainingruntimes": {"get", "list", "watch"},
    }
    assert rights(gateway, team.namespace) == anywhere
    assert rights(gateway, "kubeflow-system").keys() - anywhere.keys() == {
        "leases",
        "configmaps kubeflow-trainer-public",
    }


def test_the_controller_may_not_run_pods_grant_rights_or_change_other_webhooks(plane, team):
    allowed = rights(account(plane, "trainyard-controller"), team.namespace)
    assert not any("*" in resource or "*" in verbs for resource, verbs in allowed.items())
    assert allowed["pods"] == {"list", "watch", "delete"}
    assert "delete" not in allowed["secrets"] | allowed["clustertrainingruntimes"] | allowed["trainingruntimes"]
    forbidden = {"leases", "customresourcedefinitions", "clusterroles", "roles", "pods/exec", "serviceaccounts/token"}
    assert not allowed.keys() & {*forbidden, "validatingwebhookconfigurations", "mutatingwebhookconfigurations"}


def test_only_the_controller_writes_evidence_and_only_readers_of_logs_read_it():
    roles = [item for item in Helm().render() if item["kind"] in ("Role", "ClusterRole")]
    granted = {}
    for role in roles:
        for rule in role["rules"]:
            if "trainjobevidences" in rule.get("resources", []):
                assert "pods/log" in json.dumps(role["rules"])
                granted[role["metadata"]["name"]] = "create" in rule["verbs"]
    assert granted == {"trainyard-controller": True, "trainyard-view": False, "trainyard-edit": False}


def test_only_the_gateway_writes_records_and_users_who_read_jobs_read_them():
    granted = {
        role["metadata"]["name"]: rule["verbs"]
        for role in Helm().render(EVERYTHING)
        for rule in role.get("rules", [])
        if "trainjobhistories" in rule.get("resources", [])
    }
    read = ["get", "list", "watch"]
    assert granted == {"trainyard-gateway": ["get", "create", "update"], "trainyard-view": read, "trainyard-edit": read}


def test_the_installer_may_write_every_crd_of_ours_and_delete_nothing(plane, team):
    allowed = rights(account(plane, "trainyard-installer"), team.namespace)
    assert "customresourcedefinitions" not in allowed
    for crd in project.crds("trainyard"):
        assert "patch" in allowed[f"customresourcedefinitions {crd['metadata']['name']}"]
    assert not any("delete" in verbs for verbs in allowed.values())


def test_rights_go_with_the_features_that_need_them():
    def rules(values):
        return json.dumps(pick(Helm().render(values), "ClusterRole", "trainyard-controller")["rules"])

    default, other = rules({}), rules(EVERYTHING)
    for resource in ("pods/log", "trainjobevidences", "validatingwebhookconfigurations"):
        assert resource in default and resource not in other
    assert "subjectaccessreviews" in other and "subjectaccessreviews" not in default
    without_history = Helm().render({"gateway": {"history": {"enabled": False}}})
    assert "trainjobhistories" not in json.dumps(pick(without_history, "ClusterRole", "trainyard-gateway"))


@pytest.mark.parametrize(("role", "writes"), [("view", set()), ("edit", {"trainjobs", "trainingruntimes"})])
def test_users_roles_never_write_a_status_or_a_cluster_runtime(plane, team, role, writes):
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"trainyard-{role}"}
    subjects = [{"kind": "User", "name": role}]
    team.create({"kind": "RoleBinding", "metadata": {"name": role}, "roleRef": reference, "subjects": subjects})
    user = Kube(plane.kubeconfig(role, []))
    wait.until(lambda: "trainjobs" in rights(user, team.namespace), "the binding to count")
    allowed = rights(user, team.namespace)
    assert {resource for resource, verbs in allowed.items() if verbs - {"get", "list", "watch"}} == writes
    assert user.within("kubeflow-system").get("ConfigMap", "kubeflow-trainer-public")["data"]


def test_the_flow_schema_takes_the_gateways_statuses_and_records_and_nothing_else(plane, team):
    objects = Helm().render(EVERYTHING)
    kinds = ("PriorityLevelConfiguration", "FlowSchema")
    level, _ = (plane.kube.create(pick(objects, kind, "trainyard-gateway"))["metadata"]["uid"] for kind in kinds)
    gateway = account(plane, "trainyard-gateway").within(team.namespace)

    def level_of(method, name, **options):
        return gateway.request(method, gateway.path("TrainJob", name), **options).headers[
            "X-Kubernetes-PF-PriorityLevel-UID"
        ]

    merge = {"Content-Type": "application/merge-patch+json"}
    wait.until(lambda: level_of("PATCH", "running/status", json={}, headers=merge) == level, "the low priority level")
    assert level_of("GET", "running") != level
    record = {"apiVersion": "trainyard.io/v1alpha1", "kind": "TrainJobHistory", "metadata": {"name": "running"}}
    created = gateway.request("POST", gateway.path("TrainJobHistory"), json=record)
    assert created.headers["X-Kubernetes-PF-PriorityLevel-UID"] == level
