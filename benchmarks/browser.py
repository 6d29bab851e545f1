"""A server and a stopwatch in Chromium, for the benchmarks of pages.

The clock runs from the browser's message to the second frame after the page last changes, so a
slider's own delay before it sends pads no figure. A provisional page counts as painted at its
last change before the browser first asks for more.
"""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
GRAPH = ".network[data-edges]"
STOPWATCH = """
const lap = () => requestAnimationFrame(() => requestAnimationFrame(() => {
    window.painted = performance.now();
}));
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
    const verdict = document.querySelector(".st-key-verdict")?.textContent;
    if (window.answered && verdict?.includes("so far")) window.led ??= window.painted - window.sent;
    window.sent ??= performance.now();
    this.addEventListener("message", answer);
    send.call(this, message);
};
function answer() {
    window.answered = window.sent !== undefined;
    lap();
}
new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.closest?.('[data-testid="stColumn"]'))) lap();
}).observe(document, { subtree: true, childList: true, attributes: true });
"""
STILL = """() => window.answered
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stProgress"]')
    && window.painted > window.sent
    && performance.now() - window.painted > 300
    && window.painted - window.sent"""


@contextmanager
def served(
    script: Path | None = None, keep_in: str = "memory", checkout: Path = ROOT
) -> Iterator[tuple[str, int]]:
    """The address and the process id of a checkout's app, or of another Streamlit script."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    start = ["dlcore", "--no-browser", f"--port={port}"]
    if script:
        start = ["streamlit", "run", str(script), "--server.headless=true", f"--server.port={port}"]
    command = [sys.executable, "-um", *start]
    variables = os.environ | {"DLCORE_KEEP_IN": keep_in, "PYTHONPATH": str(checkout)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=checkout, env=variables) as server:
        try:
            next(line for line in server.stdout if b"URL" in line)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.kill()


@contextmanager
def browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(STOPWATCH)
        yield page


def timed(page: Page, act, *args) -> float:
    page.evaluate("window.sent = window.answered = window.led = undefined")
    act(*args)
    return page.wait_for_function(STILL, polling=100).json_value()
