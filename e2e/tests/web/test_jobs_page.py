"""The list of jobs, and the comparison that it leads to."""

import re

from playwright.sync_api import expect

from harness import build, jobs, reports
from harness.supervised import Supervised

NAMES = ".rows .name a"


def test_the_list_follows_a_job_and_leaves_focus_and_selection_alone(kube, gateway, view, visit):
    page = visit(view)
    expect(page.get_by_text(f"No jobs in {kube.namespace} yet")).to_be_visible()
    assert page.url == f"{view.origin}/", "the secret must leave the address"

    job = Supervised(kube)
    job.report(gateway, 10, loss=1)
    expect(page.locator(".row .figure")).to_have_text("1loss")
    job.send(gateway, reports.report(20, estimatedRemainingSeconds=7000, metrics=reports.metrics(loss=0.75)))
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="job", exact=True))
    expect(row).to_contain_text(re.compile(r"Running.*20%.*1h 5\dm.*0\.75.*loss.*Training"))
    expect(row.get_by_role("img", name="The curve of loss")).to_be_visible()

    # The other job sorts first, and then this one overtakes it.
    other = Supervised(kube, "other")
    other.report(gateway, 50)
    page.get_by_role("button", name="Progress").click()
    expect(page.locator(NAMES)).to_have_text(["job", "other"])
    row.get_by_role("link").focus()
    row.get_by_role("link").select_text()
    job.report(gateway, 70, loss=0.5)
    expect(page.locator(NAMES)).to_have_text(["other", "job"])
    expect(row).to_contain_text(re.compile(r"70%.*0\.5"))
    expect(row.get_by_role("link")).to_be_focused()
    assert page.evaluate("String(getSelection())") == "job"

    kube.delete("TrainJob", "other")
    expect(page.locator(NAMES)).to_have_text(["job"])


def test_search_filters_and_order_are_in_the_address(kube, view, visit):
    kube.create(build.runtime())
    for name in ("bert-10", "bert-2", "llama"):
        job = build.job(name, suspend=name != "bert-2")
        job["metadata"]["labels"] = {"team": "speech" if name == "llama" else "text"}
        kube.create(job)
    page = visit(view, "/?sort=name")
    names = page.locator(NAMES)
    expect(names).to_have_text(["bert-2", "bert-10", "llama"])
    expect(page.get_by_role("button", name="Suspended 2")).to_be_visible()

    page.keyboard.press("/")
    page.keyboard.type("TEAM=text bert")
    expect(names).to_have_text(["bert-2", "bert-10"])
    page.get_by_role("button", name="Job", exact=True).click()
    expect(names).to_have_text(["bert-10", "bert-2"])
    page.get_by_role("button", name="Suspended 1").click()
    expect(names).to_have_text(["bert-10"])

    page.reload()
    expect(names).to_have_text(["bert-10"])
    expect(page.get_by_role("searchbox")).to_have_value("TEAM=text bert")
    for before in (["bert-10", "bert-2"], ["bert-2", "bert-10"], ["bert-2", "bert-10", "llama"]):
        page.go_back()
        expect(names).to_have_text(before)

    page.get_by_role("searchbox").fill("gpt")
    page.get_by_role("button", name="Clear the filters").click()
    expect(names).to_have_count(3)


def test_jobs_picked_by_keyboard_are_compared(kube, recorded, view, visit):
    def trainer(rate, token):
        return {"env": [{"name": "LR", "value": rate}, {"name": "HF_TOKEN", "value": token}]}

    fast = {"loss": [4, 1, 2], "step": [100, 200, 300], "constructor": [7, 8, 9]}
    recorded("fast", fast, trainer=trainer("0.1", "hf_first_secret"))
    slow = {"loss": [5, 4.5, 4, 3.5, 3], "step": [50, 100, 150, 200, 250]}
    recorded("slow", slow, start=1_800_009_000, trainer=trainer("0.001", "hf_other_secret"))
    recorded("third", {"loss": [9, 8]})
    page = visit(view, "/?sort=name")
    expect(page.locator(NAMES)).to_have_count(3)
    for key in ("/", "ArrowDown", "Space", "ArrowDown", "Space", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    values = page.get_by_role("table", name="Last and best values")
    expect(values.get_by_role("columnheader")).to_have_text(["Metric", "fast", "slow"])
    expect(values.get_by_role("row", name="loss").get_by_role("cell")).to_have_text(["2 best 1", "3 best 3"])
    expect(values.locator(".best").filter(has=page.get_by_role("img", name="The best"))).to_have_text("best 1")
    expect(values.get_by_role("row", name="constructor").get_by_role("cell")).to_have_text(["9", "\u2013"])
    specs = page.get_by_role("table", name="What differs")
    expect(specs.get_by_role("row", name="LR").get_by_role("cell")).to_have_text(["0.1", "0.001"])
    assert "hf_first_secret" not in page.content()
    page.get_by_role("button", name="Show secrets").click()
    expect(specs).to_contain_text("hf_first_secret")

    # They ran hours apart, and are drawn from their own starts.
    chart = page.get_by_role("application", name="loss")
    chart.press("Home")
    chart.press("ArrowRight")
    expect(chart.locator(".when, .reading")).to_have_text(["after 1s", "slow4.5", "fast1"])
    page.get_by_role("button", name="Step", exact=True).click()
    chart.press("Home")
    chart.press("ArrowRight")
    expect(chart.locator(".when, .reading")).to_have_text(["step 100", "slow4.5", "fast4"])

    page.get_by_role("button", name="slow", exact=True).click()
    expect(chart.locator(".run")).to_have_count(1)
    page.get_by_label("Add a job").fill("third")
    page.keyboard.press("Enter")
    expect(values.get_by_role("columnheader")).to_have_text(["Metric", "fast", "slow", "third"])
    expect(page.get_by_text("Not drawn, for lack of reported steps: third.")).to_be_visible()
    assert "hf_first_secret" not in page.content()
    kube.delete("TrainJob", "fast")
    expect(page.get_by_text(f"{kube.namespace}/fast is left out")).to_be_visible()


def test_every_page_fits_a_narrow_window_and_follows_the_theme(kube, recorded, view, visit):
    name = "a-job-with-a-rather-long-name-0123456789"
    recorded(name, {"loss": [3, 2, 1], "m" * 64: [1, 2, 3]})
    recorded("other", {"loss": [4, 3]}, trainer={"args": ["x" * 300]})
    jobs.wait_status(kube, name, phase="Suspended")
    page = visit(view, viewport={"width": 380, "height": 700}, color_scheme="dark")
    job, both = f"/jobs/{kube.namespace}/{name}", f"job={kube.namespace}/{name}&job={kube.namespace}/other"
    contents = {
        "/": ".row",
        job: ".run",
        f"{job}?tab=events": "td",
        f"{job}?tab=logs": ".log",
        f"{job}?tab=manifest": ".yaml",
        f"/compare?{both}": ".run",
    }
    for path, content in contents.items():
        page.goto(path)
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, path

    dark, light = "rgb(14, 16, 21)", "rgb(246, 247, 249)"
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch to light").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
