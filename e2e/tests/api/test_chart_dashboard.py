"""promtool's unit tests for the dashboard: a job counts once, with its newest values, whoever sent them."""

import itertools
import json
import re
import subprocess
from string import Template

import pytest

from harness import manual, project
from harness.helm import CHART

DASHBOARD = json.loads((CHART / "monitoring/dashboard.json").read_text())
VARIABLES = {"namespace": "team", "trainjob": "llama", "metric": "loss|eval_loss", "__rate_interval": "5m"}
QUERIES = {
    panel["title"]: Template(target["expr"]).substitute(VARIABLES)
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", [])
    if re.search("trainyard_job_(progress|eta|metric|last_report)", target["expr"])
}
(QUERIES["the manual's"],) = manual.blocks("metrics.md", "One value for each job", "promql")
FLEET, SILENCE = "Progress of running jobs (the 20 least advanced)", "Silence of unfinished jobs (the 20 longest)"

NOW = 100
JOB = 'namespace="team", trainjob="llama"'
SCRAPED = 'job="trainyard-controller", instance="192.0.2.1:8443", pod="leader"'


def gauges(labels, second, progress, eta, metrics):
    named = {"last_report_timestamp_seconds": second, "progress_percent": progress, "eta_seconds": eta}
    series = {f"trainyard_job_{name}{{{labels}}}": value for name, value in named.items() if value is not None}
    return series | {f'trainyard_job_metric{{{labels}, metric="{name}"}}': value for name, value in metrics.items()}


def controller(second, progress, eta, phase="Running", job=JOB, **metrics):
    """It was scraped just now, however old its report is. Samples are by series, and then by second."""
    labels = f"{job}, {SCRAPED}"
    series = gauges(labels, second, progress, eta, metrics) | {f'trainyard_job_phase{{{labels}, phase="{phase}"}}': 1}
    return {name: {NOW: value} for name, value in series.items()}


def gateway(replica, second, progress=None, eta=None, ended=None, **metrics):
    series = gauges(f'{JOB}, source="gateway", replica="{replica}"', second, progress, eta, metrics)
    return {name: {second: value} | ({ended: "stale"} if ended else {}) for name, value in series.items()}


def shown(second, progress, eta, **metrics):
    return {
        FLEET: {JOB: progress},
        SILENCE: {JOB: NOW - second},
        "Progress": {"": progress},
        "Time left": {"": eta},
        "$metric": {f'metric="{name}"': value for name, value in metrics.items()},
        "the manual's": {f'{JOB}, metric="{name}"': value for name, value in metrics.items()},
    }


# Where there is a choice, the newest value is neither the least nor the greatest.
CASES = {
    "no remote write": ([controller(40, 30, 700, loss=2)], shown(40, 30, 700, loss=2)),
    "two replicas after a restart": (
        [controller(40, 50, 500, loss=1), gateway("a", 60, 10, 900, loss=3), gateway("b", 70, 30, 700, loss=2)],
        shown(70, 30, 700, loss=2),
    ),
    "the status is newer than what the receiver got": (
        [controller(90, 30, 700, loss=2), gateway("a", 60, 10, 900, loss=3), gateway("b", 70, 50, 500, loss=1)],
        shown(90, 30, 700, loss=2),
    ),
    "all have the same report": (
        [controller(70, 30, 700, loss=2), gateway("a", 70, 30, 700, loss=2), gateway("b", 70, 30, 700, loss=2)],
        shown(70, 30, 700, loss=2),
    ),
    "the newest report has only an evaluation": (
        [gateway("a", 50, 50, 900, loss=3), gateway("b", 60, 30, 700, loss=2), gateway("a", 80, eval_loss=4)],
        shown(80, 30, 700, loss=2, eval_loss=4),
    ),
    "only the status has a metric": (
        [controller(40, 50, 900, loss=3, eval_loss=4), gateway("a", 70, 30, 700, loss=2)],
        shown(70, 30, 700, loss=2, eval_loss=4),
    ),
    "a replica has stopped": (
        [controller(40, 50, 900, loss=3), gateway("a", 60, 30, 700, loss=2), gateway("b", 70, 9, 9, ended=75, loss=9)],
        shown(60, 30, 700, loss=2),
    ),
    "the job is past the controller's limit of series": (
        [gateway("a", 60, 50, 900, loss=3), gateway("b", 70, 30, 700, loss=2)],
        shown(70, 30, 700, loss=2),
    ),
    "the job is suspended": (
        [controller(40, 50, 900, "Suspended", loss=3), gateway("a", 70, 30, 700, loss=2)],
        shown(70, 30, 700, loss=2) | {FLEET: {}, SILENCE: {}},
    ),
}


def promtool_test(folder, sources, expected):
    samples = {}
    for name, values in itertools.chain.from_iterable(source.items() for source in sources):
        samples.setdefault(name, {}).update(values)
    inputs = [
        {"series": name, "values": " ".join(str(values.get(second, "_")) for second in range(NOW + 1))}
        for name, values in samples.items()
    ]
    checks = [
        {
            "expr": query,
            "eval_time": f"{NOW}s",
            "exp_samples": [{"labels": f"{{{labels}}}", "value": value} for labels, value in series.items()],
        }
        for query, series in expected.items()
    ]
    test = {"interval": "1s", "input_series": inputs, "promql_expr_test": checks}
    (folder / "test.json").write_text(json.dumps({"evaluation_interval": "1s", "tests": [test]}))
    subprocess.run([project.tool("promtool"), "test", "rules", folder / "test.json"], check=True)


@pytest.mark.parametrize(("sources", "expected"), CASES.values(), ids=CASES)
def test_every_panel_shows_a_job_once_with_its_newest_values(tmp_path, sources, expected):
    promtool_test(tmp_path, sources, {query: expected[title] for title, query in QUERIES.items()})


def test_a_newer_report_of_another_job_hides_nothing(tmp_path):
    other = 'namespace="other", trainjob="llama"'
    sources = [controller(90, 80, 100, job=other, loss=7), gateway("a", 70, 30, 700, loss=2)]
    others = {FLEET: {other: 80}, SILENCE: {other: 10}, "the manual's": {f'{other}, metric="loss"': 7}}
    ours = shown(70, 30, 700, loss=2)
    promtool_test(tmp_path, sources, {query: ours[title] | others.get(title, {}) for title, query in QUERIES.items()})


@pytest.mark.parametrize("newest", [controller(90, 30, 700, loss="NaN"), gateway("b", 90, loss="NaN")])
def test_a_nan_is_not_covered_by_an_older_number(tmp_path, newest):
    # Only a NaN differs from itself.
    is_nan = "({0}) != bool ({0})".format(QUERIES["$metric"])
    promtool_test(tmp_path, [gateway("a", 70, loss=2), newest], {is_nan: {'metric="loss"': 1}})


def test_no_two_panels_share_an_id_or_a_place():
    ids = [panel["id"] for panel in DASHBOARD["panels"]]
    boxes = [panel["gridPos"] for panel in DASHBOARD["panels"]]
    cells = [(box["x"] + x, box["y"] + y) for box in boxes for x in range(box["w"]) for y in range(box["h"])]
    assert len(set(ids)) == len(ids) and len(set(cells)) == len(cells)
