"""`trainyard-controller install`, with the roles that the chart gives it."""

import json
import subprocess

import pytest

from harness import build, project
from harness.control_plane import ControlPlane
from harness.servers import merged

KIND = "ClusterTrainingRuntime"


@pytest.fixture(scope="module")
def bare_plane():
    with ControlPlane(crds=()) as plane:
        yield plane


@pytest.fixture
def install(bare_plane, tmp_path):
    kubeconfig = bare_plane.kubeconfig(bare_plane.grant("installer"))

    def run(*runtimes, flags=(), folder=tmp_path, succeeds=True):
        (tmp_path / "runtimes.json").write_text("\n".join(json.dumps(runtime) for runtime in runtimes))
        command = [project.binary("trainyard-controller"), "install", f"--kubeconfig={kubeconfig}"]
        done = subprocess.run([*command, f"--runtimes={folder}", *flags], capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout if succeeds else done.stderr

    return run


def runtime(name, nodes=1, **metadata):
    # The API server gives `mpi` defaults, so the stored spec differs from the shipped one.
    body = build.runtime(name, kind=KIND, policy={"numNodes": nodes, "mpi": {}})
    return merged(body, {"metadata": metadata})


def nodes(plane, name):
    return plane.kube.get(KIND, name)["spec"]["mlPolicy"]["numNodes"]


def remove_crds(plane):
    for crd in plane.kube.list("CustomResourceDefinition"):
        plane.kube.delete("CustomResourceDefinition", crd["metadata"]["name"])
        plane.kube.wait_gone("CustomResourceDefinition", crd["metadata"]["name"])


def test_an_empty_cluster_gets_crds_and_runtimes_in_one_run_and_a_second_changes_nothing(bare_plane, install):
    remove_crds(bare_plane)
    assert "it isn't installed; apply manifests/crds" in install(flags=["--skip-crds"], succeeds=False)
    folder = project.ROOT / "manifests/runtimes"
    install(folder=folder)
    before = bare_plane.kube.list(KIND)
    assert {each["metadata"]["name"] for each in before} == {f.stem for f in folder.glob("*.yaml")} - {"kustomization"}
    assert install(folder=folder).count("unchanged") == len(before)
    assert bare_plane.kube.list(KIND) == before


def test_only_kubeflows_crds_are_needed_because_a_released_chart_allows_no_others(bare_plane, install):
    install()
    own = [crd["metadata"]["name"] for crd in project.crds("trainyard") if crd["spec"]["group"] == "trainyard.io"]
    for name in own:
        bare_plane.kube.delete("CustomResourceDefinition", name)
        bare_plane.kube.wait_gone("CustomResourceDefinition", name)
    output = install(runtime("beside-missing-crds"), flags=["--skip-crds"])
    assert own and all(f"CRD {name}: skipped" in output for name in own)
    assert nodes(bare_plane, "beside-missing-crds") == 1


def test_another_programs_crd_is_replaced_and_its_objects_stay(bare_plane, install):
    remove_crds(bare_plane)
    kube, ours = bare_plane.kube, next(c for c in project.crds("trainyard") if c["spec"]["names"]["kind"] == KIND)
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    kube.create(merged(ours, {"spec": {"versions": [ours["spec"]["versions"][0] | {"schema": schema}]}}))
    bare_plane.wait_until_served(ours["spec"])
    theirs = kube.create(runtime("theirs", 7))
    assert "theirs: kept, because something else installed it" in install(runtime("theirs"))
    stored = kube.get("CustomResourceDefinition", ours["metadata"]["name"])
    assert stored["spec"]["versions"][0]["schema"] == ours["spec"]["versions"][0]["schema"]
    assert kube.get(KIND, "theirs")["metadata"] == theirs["metadata"]


def test_an_upgrade_updates_only_unedited_runtimes_and_deletes_none(bare_plane, install):
    kube = bare_plane.kube
    install(*(runtime(name) for name in ("plain", "edited", "labelled", "dropped")))
    kube.patch(KIND, "edited", {"spec": {"mlPolicy": {"numNodes": 5}}})
    kube.patch(KIND, "labelled", {"metadata": {"labels": {"team": "a"}, "finalizers": ["example.com/held"]}})
    for count in (2, 3):
        shipped = [runtime(name, count, labels={"new": "yes"}) for name in ("plain", "edited", "labelled")]
        assert "edited: kept, because it was edited" in install(*shipped, flags=["--skip-crds"])
        assert [nodes(bare_plane, name) for name in ("plain", "edited", "labelled", "dropped")] == [count, 5, count, 1]
    metadata = kube.get(KIND, "labelled")["metadata"]
    assert (metadata["labels"], metadata["finalizers"]) == ({"team": "a", "new": "yes"}, ["example.com/held"])
    kube.patch(KIND, "labelled", {"metadata": {"finalizers": None}})


def test_an_image_that_does_not_reach_a_kept_runtime_is_told_of_until_that_is_adopted(bare_plane, install):
    def with_image(image):
        return build.runtime(
            "foreign", kind=KIND, jobs=[build.replicated_job(containers=[build.container(image=image)])]
        )

    install()
    bare_plane.kube.create(with_image("theirs:1"))
    assert "warning" not in install(with_image("theirs:1"))
    warning = "kept, because something else installed it, so node/node has theirs:1 and not mirror:1; to replace it"
    assert f"warning: foreign: {warning}" in install(with_image("mirror:1"))
    (event,) = bare_plane.kube.within("default").list("Event", fields="reason=ImagesNotApplied")
    assert event["involvedObject"]["name"] == "foreign" and event["message"].startswith(warning)

    assert '--adopt "other": not among' in install(with_image("mirror:1"), flags=["--adopt=other"], succeeds=False)
    assert "foreign: adopted" in install(with_image("mirror:1"), flags=["--adopt=foreign"])
    assert "foreign: updated" in install(with_image("mirror:2"))
    assert "mirror:2" in json.dumps(bare_plane.kube.get(KIND, "foreign")["spec"])


@pytest.mark.parametrize(
    ("runtimes", "problem"),
    [
        ([build.job()], "runtimes.json: not a ClusterTrainingRuntime"),
        ([runtime("Upper")], 'metadata.name: "Upper" is not a valid name'),
        ([runtime("twin"), runtime("twin")], "twin is there twice"),
        ([runtime("listed", annotations=["a"])], "metadata.annotations: expected a map"),
        ([merged(runtime("typo"), {"spec": {"mlPolcy": {}}})], 'unknown field "spec.mlPolcy"'),
    ],
    ids=["kind", "name", "twice", "annotations", "typo"],
)
def test_a_bad_runtime_fails_in_one_line_that_names_the_fault(install, runtimes, problem):
    error = install(*runtimes, succeeds=False)
    assert problem in error and error.count("\n") == 1
