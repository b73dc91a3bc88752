"""What the pages show on a cluster without Trainyard, of thousands of jobs, without rights, and when cut off."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.gateway.fleet import Fleet
from harness import build, reports, wait
from harness.control_plane import ControlPlane
from harness.kube import Kube
from harness.web_view import WebView

NAMES = ".rows .name a"


@pytest.fixture(scope="module")
def bare():
    """Like Kubeflow Trainer's, it has no records, and no controller writes a phase."""
    with ControlPlane() as plane:
        for plural in ("trainjobhistories", "trainjobevidences"):
            plane.kube.delete("CustomResourceDefinition", f"{plural}.trainyard.io")
            plane.kube.wait_gone("CustomResourceDefinition", f"{plural}.trainyard.io")
        yield plane


@pytest.fixture
def kube(bare):
    kube = bare.new_namespace()
    kube.create(build.job())
    return kube


def test_a_job_of_kubeflow_trainer_shows_what_it_has(kube, view, visit):
    counts = {"name": "node", "ready": 1, "active": 1, "succeeded": 0, "failed": 0, "suspended": 0}
    status = {"jobsStatus": [counts], **reports.report(42, metrics=reports.metrics(loss=0.5))}
    kube.patch("TrainJob", "job/status", {"status": status})
    page = visit(view)
    expect(page.locator(".row")).to_contain_text(re.compile(r"Running.*42%.*0\.5"))
    page.locator(".row .cause").click()
    page.get_by_role("application", name="loss").press("End")
    expect(page.locator(".reading")).to_have_text("0.5")
    expect(page.get_by_text("This cluster stores no curves")).to_be_visible()
    absences = {"Attempts": "No attempts", "Pods": "no pods", "Stacks": "No stacks", "Events": "No Events"}
    for tab, absence in absences.items():
        page.get_by_role("link", name=tab).click()
        expect(page.get_by_role("heading", name=absence)).to_be_visible()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Add a job").fill("job")
    page.keyboard.press("Enter")
    expect(page.get_by_role("application", name="loss")).to_be_visible()
    assert all("/api/" in url or url.endswith(".svg") for url in requested), requested
    page.goto("/nowhere")
    expect(page.get_by_role("heading", name="No such page")).to_be_visible()


def test_what_is_forbidden_says_so_until_it_is_allowed(bare, kube, visit):
    with WebView(Kube(bare.kubeconfig("visitor", []), kube.namespace)) as view:
        page = visit(view, refusals=True)
        expect(page.get_by_role("heading", name="You may not read the jobs")).to_be_visible()

        rule = {"apiGroups": ["trainer.kubeflow.org"], "resources": ["trainjobs"], "verbs": ["get", "list", "watch"]}
        kube.create({"kind": "Role", "metadata": {"name": "jobs"}, "rules": [rule]})
        binding = {"roleRef": {"kind": "Role", "name": "jobs"}, "subjects": [{"kind": "User", "name": "visitor"}]}
        kube.create({"kind": "RoleBinding", "metadata": {"name": "jobs"}, **binding})
        page.locator(NAMES).click()
        for tab, what in {"Pods": "this job's pods", "Events": "this job's Events", "Logs": "the logs"}.items():
            page.get_by_role("link", name=tab).click()
            expect(page.get_by_role("heading", name=f"You may not read {what}")).to_be_visible()
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("visitor")


def test_the_page_outlasts_the_cluster_and_the_command(bare, kube, visit):
    with WebView(kube) as view:
        page = visit(view, "/?sort=name", refusals=True)
        names, alert = page.locator(NAMES), page.get_by_role("alert")
        expect(names).to_have_text(["job"])
        bare.stop_api_server()
        try:
            expect(alert).to_contain_text("The cluster can't be reached")
            expect(names).to_have_text(["job"])
        finally:
            bare.start_api_server()
        kube.create(build.job("later"))
        expect(names).to_have_text(["job", "later"])
        expect(alert).to_be_empty()
    expect(alert).to_contain_text("Disconnected")
    expect(names).to_have_text(["job", "later"])

    kube.delete("TrainJob", "job")
    with WebView(kube, f"--port={view.port}") as successor:
        expect(page.get_by_role("heading", name="Open the address that the command printed")).to_be_visible()
        expect(names).to_have_count(0)
        other_tab = page.context.new_page()
        other_tab.goto(successor.url)
        expect(other_tab.locator(NAMES)).to_have_text(["later"])
        page.bring_to_front()
        expect(names).to_have_text(["later"])


def test_of_5000_jobs_only_those_in_sight_cost_anything(bare, visit):
    fleet = Fleet(bare, 1)
    fleet.grow_to(5000)
    kube = fleet.kube
    for name in ("job-1", "job-2500", "job-4999"):
        kube.patch("TrainJob", f"{name}/status", {"status": reports.report(metrics=reports.metrics(loss=1))})
    audit = bare.record()

    def wait_until_read(names):
        wait.until_equal(lambda: {it.name for it in audit.requests("reader") if it.name}, names, "the jobs asked for")

    with WebView(Kube(bare.kubeconfig("reader"), kube.namespace)) as view:
        page = visit(view, "/?sort=name")
        expect(page.get_by_role("button", name="All 5,000")).to_be_visible()
        wait_until_read({"job-1"})
        assert page.locator(".row").count() < 40
        page.locator(NAMES).first.press("End")
        last = page.get_by_role("row").filter(has_text="job-4999")
        expect(last).to_be_in_viewport()
        wait_until_read({"job-1", "job-4999"})

        # A new row above doesn't move what is being read, and Back returns to it.
        place = last.bounding_box()
        kube.create(build.job("first"))
        expect(page.get_by_role("button", name="All 5,001")).to_be_visible()
        assert last.bounding_box() == place
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("job-4999")
        page.go_back()
        expect(last).to_be_in_viewport()
        page.close()
