"""Prints how soon the web view's list of 5,000 jobs can be used, beside `kubectl get`, as a Markdown table."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import Browser, Page

from benchmarks.gateway.fleet import Fleet
from benchmarks.table import Row, print_table
from harness import browser, project, reports
from harness.control_plane import ControlPlane
from harness.kube import Kube
from harness.web_view import WebView

JOBS = 5000
TURNS = 7
USER = "reader"
WATCHED_SECONDS = 5
# Playwright's own waits look only twice a second.
COUNT_ONCE_DRAWN = """async () => {
    while (!document.querySelector(".row")) await new Promise((done) => setTimeout(done, 10));
    await new Promise(requestAnimationFrame);
    return document.querySelector(".chip").textContent;
}"""


def running_jobs(plane: ControlPlane) -> Kube:
    """Each has a report, so each row would have a curve to ask for."""
    fleet = Fleet(plane, 1)
    fleet.grow_to(JOBS)
    report = reports.report(42, estimatedRemainingSeconds=3600, metrics=reports.metrics(loss=0.42, step=4200))
    status = {"phase": "Running", "reason": "Training", "message": "All trainer pods have started", **report}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: fleet.kube.patch("TrainJob", f"{name}/status", {"status": status}), fleet.names))
    return Kube(plane.kubeconfig(USER), fleet.kube.namespace)


def seconds_of_kubectl(kube: Kube) -> float:
    where = [f"--kubeconfig={kube.kubeconfig}", f"--cache-dir={kube.kubeconfig.parent}/cache", f"-n={kube.namespace}"]
    start = time.perf_counter()
    listing = subprocess.check_output([str(project.tool("kubectl")), *where, "get", "trainjobs", "--no-headers"])
    assert len(listing.splitlines()) == JOBS
    return time.perf_counter() - start


def open_list(page: Page, view: WebView) -> None:
    """Returns once all jobs are counted, and the first rows are drawn."""
    page.goto(view.url, wait_until="commit")
    assert page.evaluate(COUNT_ONCE_DRAWN) == f"All {JOBS:,}"


def seconds_of_the_page(chromium: Browser, kube: Kube) -> float:
    """From the start of the command, in a browser that is running but has nothing cached."""
    with browser.new_page(chromium) as page:
        start = time.perf_counter()
        with WebView(kube) as view:
            open_list(page, view)
            seconds = time.perf_counter() - start
            page.close()
    return seconds


def start_up(chromium: Browser, kube: Kube) -> Row:
    turns = [(seconds_of_kubectl(kube), seconds_of_the_page(chromium, kube)) for _ in range(TURNS)]
    kubectl, page = (statistics.median(times) for times in zip(*turns, strict=True))
    result = f"{page / kubectl:.2f} times ({page:.2f} s and {kubectl:.2f} s)"
    return [f"Time until {JOBS:,} jobs can be used, to `kubectl get`'s", result, "at most 2 times"], page <= 2 * kubectl


def requests_for_rows(chromium: Browser, plane: ControlPlane, kube: Kube) -> Row:
    audit = plane.record()
    with browser.new_page(chromium) as page, WebView(kube) as view:
        open_list(page, view)
        page.wait_for_timeout(1000 * WATCHED_SECONDS)
        bottom = page.locator(".rows").evaluate("rows => rows.getBoundingClientRect().bottom")
        rows = page.locator(".row").all()
        seen = {
            row.get_by_role("link").inner_text() for row in rows if (box := row.bounding_box()) and box["y"] < bottom
        }
        page.close()
    asked = {request.name for request in audit.requests(USER) if request.name}
    result = f"{len(asked - seen)}, and {len(asked & seen)} in sight"
    return ["Jobs out of sight that cost a request", result, "0"], bool(asked) and asked <= seen


def rows() -> Iterator[Row]:
    with ControlPlane() as plane, browser.chromium() as chromium:
        kube = running_jobs(plane)
        yield start_up(chromium, kube)
        yield requests_for_rows(chromium, plane, kube)


print_table(["Measure", "Result", "Target"], rows())
