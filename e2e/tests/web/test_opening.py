"""The way from the file that the command hands to the browser to a page that is signed in."""

from playwright.sync_api import expect

from harness import browser, build, wait
from harness.web_view import WebView


def test_the_file_signs_the_browser_in_and_a_wrong_secret_does_not_sign_it_out(kube, chromium, tmp_path):
    kube.create(build.runtime())
    kube.create(build.job(suspend=True))
    opened, opener = tmp_path / "opened", tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" >{opened}\n')
    opener.chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "TMPDIR": str(tmp_path)}
    with WebView(kube, opens=True, env=env) as view, browser.new_page(chromium, refusals=True) as page:
        file = wait.until(lambda: opened.exists() and opened.read_text().strip(), "the file")
        page.goto(f"file://{file}", wait_until="commit")
        expect(page.locator(".rows .name a")).to_have_text(["job"])
        assert view.secret not in page.url
        page.goto(f"{view.origin}/?again#token=wrong")
        expect(page.locator(".rows .name a")).to_have_text(["job"])
