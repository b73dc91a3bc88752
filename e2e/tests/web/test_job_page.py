"""The page of one job: its diagnosis, charts, tabs and actions."""

import math
import re

import pytest
from playwright.sync_api import expect

from harness import build, jobs, pods, wait
from harness.supervised import Supervised

MARKUP = "<img src=x onerror=alert(1)>"


def tab(page, name):
    page.get_by_role("navigation", name="Details").get_by_role("link", name=name).click()
    return page.get_by_role("region", name=name)


def heights(chart):
    """Of the line's points, in pixels from the top."""
    return [float(y) for y in re.findall(r"[ML][-\d.]+ ([-\d.]+)", chart.locator(".main").get_attribute("d"))]


def test_a_failure_is_explained_and_users_text_stays_text(kube, gateway, view, visit):
    job = Supervised(kube, max_restarts="1")
    page = visit(view, f"/jobs/{kube.namespace}/job")
    expect(page.get_by_text("This job has reported no numbers")).to_be_visible()
    job.report(gateway, 30, **{"loss": 2, "__proto__": 1, MARKUP: 3, "stage": MARKUP})
    for name in ("loss", "__proto__", MARKUP):
        expect(page.get_by_role("application", name=name)).to_be_visible()
    expect(page.locator(".report")).to_contain_text(f"stage{MARKUP}")

    rows = tab(page, "Pods").locator(".row")
    expect(rows).to_have_text([re.compile("node-0.*node-a.*Running"), re.compile("node-1.*node-b.*Running")])
    page.get_by_role("searchbox").fill("node-b")
    expect(rows).to_have_text([re.compile("^node-1")])

    pods.crash(kube, job.pods[1], "RuntimeError: the first error")
    job.start()
    job.report(gateway, 40, loss=1)
    pods.crash(kube, job.pods[0], f"ValueError: {MARKUP}")
    job.wait_verdict("OutOfRestarts")
    diagnosis = page.get_by_role("region", name="Diagnosis")
    expect(diagnosis).to_contain_text(re.compile(f"OutOfRestarts.*{re.escape(MARKUP)}.*What to try.+"))
    assert diagnosis.bounding_box()["y"] < page.get_by_role("navigation", name="Details").bounding_box()["y"]

    attempts = tab(page, "Attempts")
    expect(attempts.locator("tbody tr")).to_have_text(
        [re.compile("^2.*40%"), re.compile("^1.*30%.*first error.*node-b")]
    )
    expect(attempts.get_by_role("heading")).to_have_text(re.compile(r"Goodput \d+%"))
    events = tab(page, "Events")
    expect(events).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*Training"))
    page.get_by_label("Only warnings").check()
    expect(events.get_by_role("cell", name="Training", exact=True)).to_have_count(0)
    page.reload()
    expect(events).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    page.go_back()
    page.go_back()
    tab(page, "Curves")
    expect(page.get_by_role("application", name="loss").locator(".restart")).to_have_count(1)

    page.get_by_role("link", name="Jobs").first.click()
    expect(page.locator(".row .cause")).to_contain_text("OutOfRestarts")
    assert page.locator("main img").count() == 0


def test_charts_are_read_zoomed_smoothed_and_scaled(kube, recorded, view, visit):
    loss = [1000, 100, 10, 1, math.nan, 8, 2, 8, 2, 8, 2]
    extremes = [1.7e308, -1.7e308, 5e-324, 0, math.inf]
    recorded("job", {"loss": loss, "step": range(0, 110, 10), "extreme": extremes}, restarts=[-60, 5])
    page = visit(view, f"/jobs/{kube.namespace}/job?x=elapsed")
    chart = page.get_by_role("application", name="loss")
    reading = chart.locator(".when, .reading")
    expect(chart.locator(".marks text")).to_have_text(["restart", "NaN"])

    chart.hover(position={"x": 50, "y": 100})
    expect(reading).to_have_text(["after 0s · step 0", "1,000"])
    page.mouse.move(0, 0)
    for _ in range(5):
        chart.press("ArrowRight")
    expect(reading).to_have_text(["after 4s · step 40", "NaN"])
    chart.press("ArrowRight")
    expect(reading).to_have_text(["after 5s · step 50", re.compile("^8after a restart")])

    for name in ("loss", "extreme"):
        page.get_by_role("button", name=f"Log scale for {name}").click()
    first, second, third, *_ = heights(chart)
    assert second > first and math.isclose(second - first, third - second, abs_tol=0.3)

    *_, peak, trough = heights(chart)
    page.get_by_role("slider", name="Smoothing").fill("0.8")
    *_, smooth_peak, smooth_trough = heights(chart)
    assert abs(smooth_trough - smooth_peak) < (trough - peak) / 2

    chart.press("+")
    chart.press("Home")
    expect(reading.first).to_contain_text("after 3s")
    chart.press("0")
    box = chart.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.68, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 20, box["y"] + 80)
    page.mouse.up()
    zoomed = heights(chart)
    page.reload()
    expect(chart.locator(".run")).to_be_attached()
    assert heights(chart) == zoomed
    chart.press("Home")
    expect(reading).to_have_text(["after 7s · step 70", re.compile("^8smoothed")])
    page.go_back()
    expect(chart.locator(".marks text")).to_have_text(["restart", "NaN"])


def test_a_curve_grows_and_keeps_its_zoom(kube, gateway, view, visit):
    job = Supervised(kube)
    job.report(gateway, 10, loss=9)
    page = visit(view, f"/jobs/{kube.namespace}/job?x=elapsed&zoom=0_3600000")
    chart = page.get_by_role("application", name="loss")
    chart.press("Home")
    job.report(gateway, 20, loss=4)
    wait.until(lambda: len(heights(chart)) > 1, "a second point")
    expect(chart).to_be_focused()
    expect(chart.locator(".reading")).to_have_text("9")
    expect(chart.locator("text.x").last).to_have_text("1h")


def test_what_was_kept_of_a_hang_is_shown_and_searched(kube, view, visit):
    kube.create(build.runtime())
    job = kube.create(build.job(suspend=True))
    owner = {"apiVersion": build.API_VERSION, "kind": "TrainJob", "name": "job", "uid": job["metadata"]["uid"]}
    stacks = f"Rank 3:\n  train.py:88 in {MARKUP}"
    log = "\n".join([*(f"step {step}" for step in range(50)), f"[a+b] {MARKUP}"])
    kept = {"number": 1, "reason": "NoProgress", "pod": "old", "step": "node", "index": 3, "container": "node"}
    metadata = {"name": "job", "ownerReferences": [owner | {"controller": True}]}
    attempts = [kept | {"stacks": stacks, "log": log}]
    kube.create({"kind": "TrainJobEvidence", "metadata": metadata, "attempts": attempts})

    page = visit(view, f"/jobs/{kube.namespace}/job?tab=stacks")
    expect(page.locator(".stacks")).to_have_text(stacks)
    tab(page, "Logs")
    page.get_by_label("Attempt").select_option("1")
    expect(page.locator(".log-line")).to_have_count(51)
    page.get_by_role("searchbox").fill("[A+b")
    expect(page.locator(".log-line")).to_have_text([f"node-3 [a+b] {MARKUP}"])
    expect(page.locator("mark")).to_have_text("[a+b")


@pytest.mark.slow
def test_a_thousand_pods_take_few_rows(kube, view, visit):
    kube.create(build.runtime())
    kube.create(build.job(trainer={"numNodes": 1000}))
    page = visit(view, f"/jobs/{kube.namespace}/job?tab=pods")
    rows = page.locator(".row")
    expect(page.get_by_text("1,000 pods on 0 nodes")).to_be_visible(timeout=300_000)
    assert rows.count() < 50
    rows.first.get_by_role("link").press("End")
    expect(page.get_by_role("link", name="node-999")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Rank")).to_have_value("node-999")


def test_secrets_are_hidden_until_they_are_asked_for(kube, view, visit):
    kube.create(build.runtime())
    variables = [{"name": "LR", "value": "0.25"}, {"name": "API_KEY", "value": "swordfish"}]
    kube.create(build.job(annotations=build.options(on_failure="fail"), trainer={"env": variables}))
    pods.crash(kube, pods.start(kube)[0], "ValueError: the key swordfish is refused")
    page = visit(view, f"/jobs/{kube.namespace}/job?tab=manifest")
    manifest, diagnosis = page.locator(".yaml"), page.get_by_role("region", name="Diagnosis")
    expect(diagnosis).to_contain_text("the key (hidden) is refused")
    expect(manifest).to_contain_text(re.compile(r"0\.25.*API_KEY.*\(hidden\)", re.DOTALL))
    assert "swordfish" not in page.content()
    for hide in (page.get_by_role("button", name="Hide secrets").click, page.reload):
        page.get_by_role("button", name="Show secrets").click()
        expect(manifest).to_contain_text("swordfish")
        expect(diagnosis).to_contain_text("the key swordfish is refused")
        hide()
        assert "swordfish" not in page.content()
        expect(manifest).to_contain_text("(hidden)")


def test_actions_ask_first_where_work_is_lost(kube, view, visit):
    Supervised(kube)
    page = visit(view, f"/jobs/{kube.namespace}/job", refusals=True)
    actions, dialog = page.get_by_role("group", name="Actions"), page.get_by_role("dialog")

    for action in ("Suspend", "Delete"):
        actions.get_by_role("button", name=action).click()
        expect(dialog.get_by_role("button", name="Cancel")).to_be_focused()
        page.keyboard.press("Enter")
        expect(actions.get_by_role("button", name=action)).to_be_focused()
    assert not kube.get("TrainJob", "job")["spec"].get("suspend")

    actions.get_by_role("button", name="Suspend").click()
    expect(dialog).to_contain_text("since its last checkpoint is lost")
    dialog.get_by_role("button", name="Suspend").click()
    jobs.wait_status(kube, phase="Suspended")
    actions.get_by_role("button", name="Resume").click()
    expect(actions.get_by_role("button", name="Suspend")).to_be_focused()
    assert not kube.get("TrainJob", "job")["spec"]["suspend"]

    actions.get_by_role("button", name="Rerun").click()
    dialog.get_by_label("Name").fill("job")
    dialog.get_by_label("Variables").fill("LR=0.5\n")
    dialog.get_by_label("Arguments").fill("--title\ntwo words")
    dialog.get_by_role("button", name="Create").click()
    expect(dialog.get_by_role("alert")).to_contain_text("job")
    dialog.get_by_label("Name").fill("again")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("again")
    trainer = kube.get("TrainJob", "again")["spec"]["trainer"]
    assert (trainer["env"], trainer["args"]) == ([{"name": "LR", "value": "0.5"}], ["--title", "two words"])

    actions.get_by_role("button", name="Delete").click()
    dialog.get_by_role("button", name="Delete").click()
    expect(page.locator(".rows .name a")).to_have_text(["job"])
    page.go_back()
    expect(page.get_by_role("heading", name="No such job")).to_be_visible()
