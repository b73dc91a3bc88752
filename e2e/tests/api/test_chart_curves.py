"""The chart's values for stored curves and live metrics. These need Helm, but no cluster."""

import shutil

import pytest
import yaml

from harness import manual
from harness.helm import CHART, PROGRAMS, RELEASED, Helm, pick

(WITH_SECRETS,) = map(yaml.safe_load, manual.blocks("install.md", "With live metrics", "yaml"))
URL = WITH_SECRETS["gateway"]["remoteWrite"]["url"]


def settings(objects):
    return yaml.safe_load(pick(objects, "ConfigMap", "trainyard-gateway")["data"]["config.yaml"])["statusServer"]


def pod(objects, server="gateway"):
    return pick(objects, "Deployment", f"trainyard-{server}")["spec"]["template"]


def files_from_secrets(objects):
    """The Secret and the key behind each path of a projected volume."""
    spec = pod(objects)["spec"]
    folders = {mount["name"]: mount["mountPath"] for mount in spec["containers"][0]["volumeMounts"]}
    return {
        f"{folders[volume['name']]}/{item['path']}": {"name": source["secret"]["name"], "key": item["key"]}
        for volume in spec["volumes"]
        for source in volume.get("projected", {}).get("sources", [])
        for item in source["secret"]["items"]
    }


@pytest.fixture(scope="module")
def with_released_values(tmp_path_factory):
    """The chart as `helm upgrade --reuse-values` renders it: the released chart's defaults stand in for its own."""
    chart = shutil.copytree(CHART, tmp_path_factory.mktemp("reused") / "trainyard")
    (chart / "values.yaml").write_text(Helm().run("show", "values", RELEASED))
    return chart


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_released_gateway_can_read_the_default_settings_and_history_is_on(with_released_values, program):
    helm = Helm(program=program)
    for objects in (helm.render(), helm.render(chart=with_released_values)):
        assert settings(objects) == settings(helm.render(chart=RELEASED))
        assert "trainjobhistories" in str(pick(objects, "ClusterRole", "trainyard-gateway"))
        assert files_from_secrets(objects) == {}


@pytest.mark.parametrize(
    ("values", "wanted"),
    [({"enabled": False}, {"enable": False}), ({"memoryMiB": 2_000_000}, {"memoryMiB": 2_000_000})],
)
def test_history_is_set_also_over_reused_values(with_released_values, values, wanted):
    for chart in (CHART, with_released_values):
        found = settings(Helm().render({"gateway": {"history": values}}, chart=chart))["history"]
        assert repr(found) == repr(wanted)


@pytest.mark.parametrize("given", [[], ["bearerTokenSecret"], ["caSecret"], ["bearerTokenSecret", "caSecret"]], ids=str)
def test_each_file_that_remote_write_names_is_mounted_from_its_secret(with_released_values, given):
    secrets = {value: WITH_SECRETS["gateway"]["remoteWrite"][value] for value in given}
    setting = {"bearerTokenSecret": "bearerTokenFile", "caSecret": "caFile"}
    for chart in (CHART, with_released_values):
        objects = Helm().render({"gateway": {"remoteWrite": {"url": URL, **secrets}}}, chart=chart)
        found = settings(objects)["remoteWrite"]
        assert found.keys() == {"url", *map(setting.get, given)} and found["url"] == URL
        assert files_from_secrets(objects) == {found[setting[value]]: secret for value, secret in secrets.items()}


def test_the_url_may_come_from_the_configuration_instead():
    secrets = {key: value for key, value in WITH_SECRETS["gateway"]["remoteWrite"].items() if key != "url"}
    config = {"statusServer": {"remoteWrite": {"url": URL}}}
    assert Helm().render({"gateway": {"remoteWrite": secrets, "config": config}}) == Helm().render(WITH_SECRETS)


def test_the_controller_gets_neither_the_settings_nor_the_secrets():
    assert pod(Helm().render(WITH_SECRETS), "controller") == pod(Helm().render(), "controller")
