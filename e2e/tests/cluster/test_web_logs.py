"""The web view's logs, from real pods, in real Chromium."""

import pytest
from playwright.sync_api import expect

from harness import browser, build
from harness.web_view import WebView

pytestmark = pytest.mark.usefixtures("trainyard")

RANK = r"""
trap exit TERM
printf '\e[31m<b>hello</b>\e[0m from %s\n' "$JOB_COMPLETION_INDEX"
seq 100
while true; do echo "tick $((++tick))"; sleep 0.2; done
"""


def test_logs_are_followed_by_rank_searched_and_held_still_for_reading(kube, shell_image):
    main = build.container(image=shell_image, command=["bash", "-c", RANK])
    kube.create(build.runtime(jobs=[build.replicated_job(containers=[main])]))
    kube.create(build.job(trainer={"numNodes": 2}))
    with WebView(kube) as view, browser.chromium() as chromium, browser.new_page(chromium) as page:
        page.goto(f"{view.origin}/jobs/{kube.namespace}/job?tab=logs&find=HELLO#token={view.secret}")
        log = page.get_by_role("log")
        lines = log.locator(".log-line")
        expect(lines).to_have_count(2, timeout=300_000)
        page.get_by_label("Rank").select_option("node-1")
        expect(lines).to_have_text(["node-1 <b>hello</b> from 1"], use_inner_text=True)

        page.get_by_role("searchbox").fill("")
        expect(lines.last).to_contain_text("tick")
        log.scroll_into_view_if_needed()
        expect(lines.nth(lines.count() + 2)).to_be_attached()
        expect(lines.last).to_be_in_viewport()

        log.evaluate("log => log.scrollTo(0, 0)")
        news = page.get_by_role("button", name="new lines")
        expect(news).to_be_visible()
        assert log.evaluate("log => log.scrollTop") == 0
        news.click()
        expect(lines.last).to_be_in_viewport()


def set_hidden(page, hidden):
    """Headless Chromium has every tab in sight."""
    script = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(script, hidden)


def test_a_tab_that_was_in_the_background_keeps_its_lines_and_repeats_none(kube, shell_image):
    script = "trap 'exit 1' TERM; echo mark $(cat /proc/sys/kernel/random/uuid); while true; do sleep 0.2; done"
    main = build.container(image=shell_image, command=["bash", "-c", script])
    kube.create(build.runtime(jobs=[build.replicated_job(containers=[main])]))
    kube.create(build.job(trainer={"numNodes": 2}))
    with WebView(kube) as view, browser.chromium() as chromium, browser.new_page(chromium) as page:
        page.goto(f"{view.origin}/jobs/{kube.namespace}/job?tab=logs&find=mark#token={view.secret}")
        lines = page.get_by_role("log").locator(".log-line")
        expect(lines).to_have_count(2, timeout=300_000)
        before = lines.all_inner_texts()

        set_hidden(page, True)
        replaced = kube.list("Pod")[0]["metadata"]["name"]
        kube.delete("Pod", replaced)
        kube.wait_gone("Pod", replaced)
        set_hidden(page, False)
        expect(lines).to_have_count(3, timeout=300_000)
        after = lines.all_inner_texts()
        assert after[:2] == before and after[2] not in before
