"""The packaged chart, alone and as a subchart. These need Helm, but no cluster."""

import shutil

import pytest
import yaml

from harness import helm, manual, project
from harness.helm import CHART, PROGRAMS, Helm, HelmError, pick

CRD = "CustomResourceDefinition"
VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["version"]


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    return helm.package(tmp_path_factory.mktemp("package"))


def images(objects):
    pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] in ("Deployment", "Job")]
    return {container["image"] for pod in pods for container in pod["containers"]}


@pytest.mark.parametrize("program", PROGRAMS)
def test_by_default_it_renders_what_the_source_does(packaged, program):
    Helm(program=program).run("lint", "--strict", "--kube-version=1.34.0", packaged)
    assert Helm(program=program).render(chart=packaged) == Helm().render()


@pytest.mark.parametrize("values", [{"jobset": {"install": True}}, {"crds": {"include": True}}])
def test_the_source_chart_refuses_what_only_the_package_has(values):
    with pytest.raises(HelmError, match=rf"{next(iter(values))}\.\w+: the source chart .* packaged chart"):
        Helm().render(values)


def test_it_names_released_images(tmp_path):
    chart = helm.package(tmp_path, "--registry=registry.example.com:5000/ml")
    assert list(tmp_path.iterdir()) == [chart]
    ours = {f"registry.example.com:5000/ml/trainyard-{server}:{VERSION}" for server in ("controller", "gateway")}
    found = images(Helm().render({"jobset": {"install": True}}, chart=chart))
    assert found == ours | {"registry.k8s.io/jobset/jobset:v0.12.0"}


@pytest.mark.parametrize("registry", ["", "ghcr.io/Owner", "oci://ghcr.io/owner", "ghcr.io/owner/"])
def test_a_bad_registry_is_refused(tmp_path, registry):
    with pytest.raises(HelmError, match="--registry"):
        helm.package(tmp_path, f"--registry={registry}")


def test_its_crds_are_the_real_ones_and_no_gitops_tool_may_delete_them(packaged):
    objects = Helm().render({"crds": {"include": True}, "jobset": {"install": True}}, chart=packaged)
    originals = project.crds("trainyard") + project.crds("jobset")
    assert len([item for item in objects if item["kind"] == CRD]) == len(originals) == 6
    for original in originals:
        crd = pick(objects, CRD, original["metadata"]["name"])
        assert crd["spec"] == original["spec"]
        options = crd["metadata"]["annotations"]["argocd.argoproj.io/sync-options"].split(",")
        assert {"Prune=false", "Delete=false", "ServerSideApply=true"} <= set(options)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("alias", [None, "training"])
def test_as_a_subchart(packaged, tmp_path, program, alias):
    metadata, values = map(yaml.safe_load, manual.blocks("gitops.md", "As a subchart", "yaml"))
    key = alias or "trainyard"
    (dependency,) = metadata["dependencies"]
    dependency.update({"version": VERSION, "condition": f"{key}.enabled"} | ({"alias": alias} if alias else {}))
    (tmp_path / "Chart.yaml").write_text(yaml.safe_dump(metadata))
    (tmp_path / "values.yaml").write_text(yaml.safe_dump({"global": values["global"], key: values["trainyard"]}))
    (tmp_path / "charts").mkdir()
    shutil.copy(packaged, tmp_path / "charts")

    def render(**changes):
        return Helm(program=program).render({key: changes}, chart=tmp_path)

    objects = render()
    assert objects == Helm().render(values["trainyard"], chart=packaged)
    assert pick(objects, "Deployment", "jobset-controller")
    assert render(jobset={"install": False}) == Helm().render()
    assert render(enabled=False) == []
