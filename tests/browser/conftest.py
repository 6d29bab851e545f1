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

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
BASE_PATH = "class/room"
PATIENCE = 120  # seconds: the first start compiles the solver
WATCHED_SEARCH = """
import os, time
from dlcore.workspace import searches

def watched(*args, progress, on_best, scheduler, real=searches.discover):
    with open("searches", "a") as log:
        print("started", file=log)
    found = []

    def stalling(share, text):
        while found and os.path.exists("hold"):
            progress(share, text)
            time.sleep(0.01)
        progress(share, text)

    return real(*args, progress=stalling, on_best=lambda dag: (found.append(dag), on_best(dag)))

searches.discover = watched
"""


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

    def reload(self):
        self.page.reload()
        self.page.locator(".st-key-link").wait_for(state="attached")
        return self.settle()

    def upload(self, files, then):
        """Drop files on the page's uploader, and wait for this text."""
        self.page.locator("input[type=file]").set_input_files(files)
        expect(self.page.get_by_text(then).first).to_be_visible()
        return self.settle()

    def point(self, *names, key="editor"):
        """Where a node is in the window, or the middle between two."""
        script = """view => Object.fromEntries(view.nodes.getIds().map((id) => {
            const box = view.canvas.getBoundingClientRect();
            const { x, y } = view.network.canvasToDOM(view.network.getPosition(id));
            return [id, [box.left + x, box.top + y]];
        }))"""
        places = self.graph(script, key)
        return np.mean([places[name] for name in names], axis=0).tolist()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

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


@pytest.fixture
def csv_files():
    def made(variables="ABC", names=("control", "drug", "heat")):
        rng, files = np.random.default_rng(0), []
        for name, scale in zip(names, ([1, 1, 1], [3, 1, 1], [1, 2, 2]), strict=True):
            values = rng.normal(size=(300, 3)) * scale
            values[:, 1] += 0.8 * values[:, 0]
            text = pd.DataFrame(values, columns=list(variables)).to_csv(index=False)
            files.append({"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()})
        return files

    return made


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


class Server:
    """The app on a free port of loopback, started from an empty folder."""

    def __init__(self, folder, base_path="", prelude="", **environment):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder, self.base_path, self.environment = folder, base_path, environment
        self.url = f"http://127.0.0.1:{self.port}/{base_path}".rstrip("/")
        self.data, self.prelude = folder / "data", prelude

    def start(self):
        arguments = f"{self.port}, '127.0.0.1', {self.base_path!r}, False"
        start = f"from dlcore.cli.serve import serve; serve({arguments})"
        own = {"PYTHONPATH": str(ROOT), "XDG_DATA_HOME": str(self.data), **self.environment}
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"{self.prelude}\n{start}"],
                cwd=self.folder,
                env=os.environ | own,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + PATIENCE
        while not _answers(f"{self.url}/_stcore/health"):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < deadline, "The server did not start."
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.kill()
        log = (self.folder / "log").read_text()
        assert "Traceback" not in log, log


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    """The app as it is served to a class, under a base path."""
    yield from Server(tmp_path_factory.mktemp("server"), BASE_PATH).running()


@pytest.fixture
def own_server(chromium, tmp_path):
    """The app as it is run for oneself. It ends a disconnected session in a second, not in 120.

    Each search adds a line to the file `searches`, and stalls midway while the file `hold` exists.
    """
    yield from Server(
        tmp_path, "", WATCHED_SEARCH, STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="1"
    ).running()


def _answers(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).close()
    except OSError:
        return False
    return True


@pytest.fixture
def new_app(chromium, request):
    """Opens a tab as a new user, or `beside` another tab. Takes Playwright's context options."""
    apps = []

    def new(on=None, beside=None, **options):
        options = {"viewport": {"width": 1280, "height": 720}} | options
        context = beside.page.context if beside else chromium.new_context(**options)
        url = beside.url if beside else (on or request.getfixturevalue("server")).url
        apps.append(App(context.new_page(), url))
        return apps[-1]

    yield new
    for app in apps:
        app.page.context.close()
        assert not app.problems


@pytest.fixture
def app(new_app):
    return new_app()
