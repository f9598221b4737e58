"""Real Chromium and Firefox, on a real server."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from openbrain.features.access.web_sessions import sign_in_link
from support.live_server import LiveServer

expect.set_options(timeout=30_000)

only_in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    is_firefox = request.param == "firefox"
    names = ("firefox-esr", "firefox") if is_firefox else ("chromium", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"install {request.param} to test the web app")
    with sync_playwright() as playwright:
        if is_firefox:  # As its makers ship it, driven through WebDriver BiDi.
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture(scope="module")
def axe():
    command = ["node", "-p", "require.resolve('axe-core/axe.min.js')"]
    found = shutil.which("node") and subprocess.run(command, capture_output=True, text=True).stdout
    if not found:
        pytest.skip("put axe-core on NODE_PATH to check accessibility")
    return Path(found.strip()).read_text()


@pytest.fixture
def page(browser, site):
    """Signed in as the owner. A console error, or a request to another host, fails the test."""
    with browser.new_context(base_url=site.url) as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.errors, page.dialogs = [], []
        page.on("console", lambda said: said.type == "error" and page.errors.append(said.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda e: e.url.startswith(site.url) or page.errors.append(e.url))
        page.on(
            "dialog",
            lambda dialog: (
                page.dialogs.append(f"{dialog.type}: {dialog.message}"),
                dialog.accept(),
            ),
        )
        page.goto(f"/?key={sign_in_link(site.brain.runtime)}")
        yield page
        assert not page.errors, page.errors
        assert not [each for each in page.dialogs if each.startswith("alert")]


@pytest.fixture
def site(tmp_path, clock, vault):
    with LiveServer(tmp_path / "server-home", clock) as running:
        running.configure("[server]\nrate = 10000")
        running.brain.vault_attach(vault.root)
        yield running


def click(page, name):
    page.get_by_role("button", name=re.compile(f"^{name}")).first.click()


def says(page, text):
    expect(page.locator(".toast")).to_contain_text(text)
    page.wait_for_load_state()
