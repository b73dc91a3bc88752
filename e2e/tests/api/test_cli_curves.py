"""`history`, `compare`, `watch` and `list --sort-by`, on curves that a real gateway has stored."""

import csv
import json
import time
from datetime import datetime

import pytest

from harness import build, plugin, wait
from harness.control_plane import ControlPlane
from harness.reports import Reporter, metrics, report
from harness.servers import Gateway

LOSSES = {"slow": [3, 2.5, 9, "nan", 2, 2.25], "fast": [3, 2, 1, 0.5, "-inf", 0.75]}
STEPS = [10, 20, 30, 40, 30, 50]
FORMULA = "=1+1\x1b[2J"
RESTART_BEFORE = 4
NAN_MARK = "\N{MULTIPLICATION SIGN}"


def create(kube, name, rate):
    env = [{"name": "HF_TOKEN", "value": f"swordfish-{name}"}, {"name": "SEED", "value": "1"}]
    job = build.job(name, trainer={"args": ["train.py", "--lr", rate], "env": env})
    job["metadata"]["labels"] = {"sweep": "lr"}
    kube.create(job)
    return Reporter(kube, name, create=False)


def set_status(kube, name, **fields):
    kube.patch("TrainJob", f"{name}/status", {"status": fields})


def history(kube, *arguments):
    return json.loads(plugin.output(kube, "history", *arguments, "-o", "json"))


def values(run, name):
    return [point["value"] for series in run["series"] if series["name"] == name for point in series["points"]]


def with_one_report(kube, name):
    kube.create(build.job(name))
    set_status(kube, name, **report(7, metrics=metrics(loss=0.5)))


@pytest.fixture(scope="module")
def sweep(plane):
    """Two finished jobs, of which `slow` was restarted, and one that never reported."""
    kube = plane.new_namespace()
    reporters = [create(kube, "slow", "0.001"), create(kube, "fast", "0.1")]
    kube.create(build.job("idle"))
    with Gateway(plane) as gateway:
        for index, step in enumerate(STEPS):
            if index == RESTART_BEFORE:
                attempts = [{"number": 1, "reason": "NanLoss"}, {"number": 2, "startTime": build.timestamp()}]
                set_status(kube, "slow", restarts=1, attempts=attempts)
            for reporter in reporters:
                numbers = {"step": step, "lr": 0.1, "loss": LOSSES[reporter.name][index], FORMULA: -step}
                reporter.send(gateway, report(step, estimatedRemainingSeconds=190, metrics=metrics(**numbers)))
            # A record keeps only the extremes of each second.
            time.sleep(1)
        for reporter in reporters:
            reporter.wait_percent(STEPS[-1])
            ended = {"type": "Complete", "status": "True", "reason": "Completed", "message": "Done."}
            set_status(kube, reporter.name, conditions=[{**ended, "lastTransitionTime": build.timestamp()}])
        wait.until(lambda: all(values(history(kube, name), "step") == STEPS for name in LOSSES), "whole records")
    yield kube
    kube.delete_all("TrainJob")


def test_history_prints_every_point_as_json(sweep):
    run = history(sweep, "slow")
    assert values(run, "loss") == [3, 2.5, 9, "NaN", 2, 2.25] and values(run, "progressPercentage") == STEPS
    assert values(history(sweep, "fast", "-m", "loss"), "loss")[4] == "-Infinity"
    loss = run["series"][1]
    assert [point["step"] for point in loss["points"]] == STEPS and loss["best"]["value"] == 2
    times = [datetime.fromisoformat(point["time"]) for point in loss["points"]]
    [restart] = run["restarts"]
    assert times[RESTART_BEFORE - 1] < datetime.fromisoformat(restart["time"]) <= times[RESTART_BEFORE]
    assert (run["record"], restart["attempt"], restart["cause"]) == ("found", 2, "NanLoss")


def test_history_as_csv_has_no_formula_and_keeps_negative_numbers(sweep):
    rows = list(csv.DictReader(plugin.output(sweep, "history", "slow", "-o", "csv").splitlines()))
    assert {row["name"][:5] for row in rows} == {"progr", "loss", "lr", "step", "'=1+1"}
    assert [row["value"] for row in rows if "1+1" in row["name"]] == [str(-step) for step in STEPS]


def test_history_draws_the_telling_curves_with_their_marks(sweep):
    page = plugin.output(sweep, "history", "slow")
    lines = page.splitlines()
    assert lines[3] == "loss" and lines[4].split()[0] == "9" and NAN_MARK in lines[4] and "┊" in lines[6]
    assert "step" not in lines and "lr" not in lines and "NanLoss" in page
    assert max(map(len, lines)) == 80 and "\x1b" not in page
    with plugin.Running(sweep, "history", "slow", "--by=step", "-m", "lr", columns=120) as terminal:
        assert terminal.wait() == 0
    assert max(map(len, terminal.screen().splitlines())) == 120 and "step 50" in terminal.screen()


def test_watch_starts_with_the_history_and_a_finished_job_has_no_eta(sweep):
    with plugin.Running(sweep, "watch", "slow", columns=80) as watch:
        assert watch.wait() == 0
    assert "loss 2.25" in watch.screen() and "9 ┤" in watch.screen() and "ETA" not in watch.text
    first, *_, last = plugin.output(sweep, "watch", "slow").splitlines()
    assert "History  loss" in first and "from 3 to 2.25" in first
    assert "Complete" in last and "ETA" not in last


def test_compare_overlays_the_curves_and_shows_what_differs(sweep):
    page = plugin.output(sweep, "compare", "slow", "trainjob/fast", "slow")
    rows = [line.split() for line in page.splitlines()]
    drawn = "".join(line.partition("┤")[2] + line.partition("│")[2] for line in page.splitlines())
    assert {"A", "B", NAN_MARK} <= set(drawn) and "\x1b" not in page
    results = [row[:4] for row in rows]
    assert results.index(["B", "fast", "0.75", "0.5"]) < results.index(["A", "slow", "2.25", "2"])
    assert ["trainer.args[--lr]", "0.001", "0.1"] in rows and "SEED" not in page
    assert "HF_TOKEN" in page and "swordfish" not in page


def test_compare_selects_by_label_and_hides_secrets_in_json_too(sweep):
    printed = plugin.output(sweep, "compare", "-l", "sweep=lr", "-o", "json")
    lasts = {job["name"]: values(job, "loss")[-1] for job in json.loads(printed)["jobs"]}
    assert lasts == {"slow": 2.25, "fast": 0.75} and "swordfish" not in printed
    shown = json.loads(plugin.output(sweep, "compare", "-l", "sweep=lr", "-o", "json", "--show-secrets"))
    assert shown["differences"][-1]["values"] == ["swordfish-fast", "swordfish-slow"]


def test_list_sorts_by_a_metric_and_shows_it(sweep):
    def listed(*arguments):
        return [(row.split()[0], row.split()[-1]) for row in plugin.output(sweep, "list", *arguments).splitlines()]

    assert listed("--sort-by=loss") == [("NAME", "LOSS"), ("fast", "0.75"), ("slow", "2.25"), ("idle", "-")]
    assert listed("--sort-by=loss", "--reverse", "--no-headers") == [("slow", "2.25"), ("fast", "0.75"), ("idle", "-")]
    items = json.loads(plugin.output(sweep, "list", "--sort-by=name", "--reverse", "-o", "json"))["items"]
    assert [item["metadata"]["name"] for item in items] == ["slow", "idle", "fast"]
    assert "loss, lr, step" in plugin.run(sweep, "list", "--sort-by=los").stderr


def test_list_takes_a_metric_that_the_last_report_lacks_from_the_record(plane, kube):
    reporter = Reporter(kube, "ended")
    with_one_report(kube, "running")
    with Gateway(plane) as gateway:
        for percent, numbers in enumerate([{"loss": 0.125}, {"loss": 0.25}, {"train_loss": 9}]):
            reporter.send(gateway, report(percent, metrics=metrics(**numbers)))
            reporter.wait_percent(percent)
        reporter.disconnect()
        # A clean stop writes the record.
        assert gateway.process.stop() == 0
    rows = [row.split() for row in plugin.output(kube, "list", "--sort-by=loss", "--no-headers").splitlines()]
    assert [(row[0], row[-1]) for row in rows] == [("ended", "0.25"), ("running", "0.5")]


def test_list_reads_a_limited_number_of_records_and_says_so(plane, kube):
    for number in range(201):
        with_one_report(kube, f"job-{number}")
    user, recording = plane.unique("lister"), plane.record()
    login = f"--kubeconfig={plane.kubeconfig(user)}"
    result = plugin.run(None, "list", login, "-n", kube.namespace, "--sort-by=accuracy", "--no-headers")
    assert len(result.stdout.splitlines()) == 201 and "201 jobs' last reports lack it" in result.stderr
    wait.until_equal(lambda: len(recording.requests(user, resource="trainjobhistories")), 200, "the requests")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("history nope", "no TrainJob nope"),
        ("history slow -m los", "choose from progressPercentage, loss"),
        ("history idle --by step", "reports no metric such as step"),
        ("compare slow nope", "no TrainJob nope"),
        ("compare -l sweep=other", "has the labels sweep=other"),
        ("compare " + " ".join(f"job-{number}" for number in range(101)), "at most 100"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_input_gets_its_cause_and_exit_code_2(sweep, line, words):
    result = plugin.run(sweep, *line.split())
    assert (result.returncode, result.stdout) == (2, "") and words in result.stderr


def test_an_earlier_jobs_record_counts_as_missing(sweep, kube):
    stored = sweep.get("TrainJobHistory", "slow")
    kube.create({**stored, "metadata": {"name": "slow", "ownerReferences": stored["metadata"]["ownerReferences"]}})
    for name in ("slow", "new"):
        with_one_report(kube, name)
        run = history(kube, name)
        assert (run["record"], values(run, "loss")) == ("missing", [0.5])


def test_a_forbidden_record_leaves_the_report_in_the_status(sweep):
    rules = [{"apiGroups": ["trainer.kubeflow.org"], "resources": ["trainjobs"], "verbs": ["get", "list"]}]
    sweep.create({"kind": "Role", "metadata": {"name": "jobs"}, "rules": rules})
    grant = {"roleRef": {"kind": "Role", "name": "jobs"}, "subjects": [{"kind": "User", "name": "reader"}]}
    sweep.create({"kind": "RoleBinding", "metadata": {"name": "jobs"}, **grant})
    wait.until(lambda: plugin.run(sweep, "history", "slow", "--as=reader").returncode == 0, "access")
    run = history(sweep, "slow", "--as=reader")
    assert (run["record"], values(run, "loss")) == ("forbidden", [2.25])
    result = plugin.run(sweep, "compare", "slow", "fast", "--as=reader")
    assert "slow, fast: You may not read" in result.stderr and "0.75" in result.stdout
    result = plugin.run(sweep, "list", "--sort-by=accuracy", "--as=reader")
    assert result.returncode == 0 and result.stderr.count("You may not read") == 1


def test_a_cluster_without_the_crd_leaves_the_report_in_the_status():
    with ControlPlane(crds=["trainyard"]) as plane:
        kube = plane.new_namespace()
        with_one_report(kube, "job")
        plane.kube.delete("CustomResourceDefinition", "trainjobhistories.trainyard.io")
        wait.until_equal(lambda: history(kube, "job")["record"], "noCrd", "the record's state")
        result = plugin.run(kube, "history", "job")
        assert result.returncode == 0 and "TrainJobHistory CRD" in result.stderr and "0.5" in result.stdout
