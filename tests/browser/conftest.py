"""One server and one Chromium for all browser tests.

    def test_something(app):
        app.open("learn")
        app.page.get_by_role("button", name="Reveal").click()
        app.settle()

Each test fails on an error in the browser or a request to the outside.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
BASE_PATH = "class/room"
PATIENCE = 120  # seconds: the first start compiles the solver


class App:
    """A browser tab on the app."""

    def __init__(self, page, url):
        self.page, self.url, self.problems = page, url, []
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.context.route(lambda address: not address.startswith(url), self._refuse)

    def _refuse(self, route):
        # On a deep link, Streamlit looks for its own server at each level of the path.
        if route.request.url.startswith(self.url.removesuffix(BASE_PATH)):
            route.continue_()
        else:
            self.problems.append(f"outside request: {route.request.url}")
            route.abort()

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator(".st-key-link").wait_for(state="attached")
        return self.settle()

    def go(self, title):
        """Switch page through the navigation bar."""
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        return self.settle()

    def tab(self, label):
        self.page.get_by_role("tab", name=label).click()
        return self.settle()

    def click(self, label):
        self.page.get_by_role("button", name=label).click()
        return self.settle()

    def settle(self):
        """Wait until no script and no background task has run for a moment."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state="notRunning"]');
                const waiting = '[data-testid="stProgress"], [data-testid="stSkeleton"]';
                if (!idle || document.querySelector(waiting)) window.busyAt = performance.now();
                return performance.now() - window.busyAt > 400;
            }""",
            polling=30,
            timeout=PATIENCE * 1000,
        )
        expect(self.page.locator(".network:not([data-edges])")).to_have_count(0)
        return self

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    def graph(self, script, key="graph"):
        """Evaluate `script`, a JavaScript function of a graph's view (see network.js)."""
        root = self.page.locator(f".st-key-{key} .network[data-edges]")
        return root.evaluate(f"root => ({script})(root.view)")


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("The browser tests need Chromium on PATH.")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    """The address of the app, started from an empty folder and under a base path."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("server")
    start = f"from dlcore.cli.serve import serve; serve({port}, '127.0.0.1', {BASE_PATH!r}, False)"
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-c", start],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=log,
            stderr=log,
        )
    url = f"http://127.0.0.1:{port}/{BASE_PATH}"
    try:
        deadline = time.monotonic() + PATIENCE
        while not _answers(f"{url}/_stcore/health"):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline, "The server did not start."
            time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in (folder / "log").read_text(), (folder / "log").read_text()


def _answers(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).close()
    except OSError:
        return False
    return True


@pytest.fixture
def new_app(chromium, server):
    """Opens a tab as a new user. Takes Playwright's context options, such as `color_scheme`."""
    apps = []

    def new(**options):
        context = chromium.new_context(viewport={"width": 1280, "height": 720}, **options)
        apps.append(App(context.new_page(), server))
        return apps[-1]

    yield new
    for app in apps:
        app.page.context.close()
        assert not app.problems


@pytest.fixture
def app(new_app):
    return new_app()
