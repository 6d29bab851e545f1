"""How long each lesson takes to repaint in Chromium, beside the same page with nothing to compute.

Run as `python -m benchmarks.lessons`. Each round resamples and moves the lesson's first control to
positions that these data have not had. It then makes the same moves again, and the server has each
scene ready-made. The clock runs from the browser's message to the second frame after the rerun, so
the slider's own delay before it sends pads neither figure.
"""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Page, sync_playwright

from dlcore.lessons import LESSONS, Lesson

ROUNDS, MOVES = 5, 3
STOPWATCH = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
    window.sent ??= performance.now();
    send.call(this, message);
};
new MutationObserver((changes) => {
    if (changes.at(-1).target.dataset.testScriptState !== "notRunning") return;
    const stop = () => { window.took = performance.now() - window.sent; };
    requestAnimationFrame(() => requestAnimationFrame(stop));
}).observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] });
"""


@contextmanager
def served() -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    start = f"from dlcore.cli.serve import serve; serve({port}, browser=False)"
    with subprocess.Popen([sys.executable, "-c", start], stdout=subprocess.PIPE) as server:
        try:
            next(line for line in server.stdout if b"URL" in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def timed(page: Page, act, *args) -> float:
    page.evaluate("window.sent = window.took = undefined")
    act(*args)
    took = page.wait_for_function("window.took", polling=50).json_value()
    time.sleep(0.1)
    return took


def measure(page: Page, lesson: Lesson) -> tuple[float, float]:
    """The median milliseconds of a move that is computed, and of one that is ready-made."""
    control = lesson.controls[0]
    values = list(control.options)
    home = values.index(control.default)
    others = [k for k in range(len(values)) if k != home]
    tour = sorted(others, key=lambda k: abs(k - home))[:MOVES]

    def move(position: int) -> float:
        if control.kind == "slider":
            return timed(page, page.get_by_role("slider", name=control.label).fill, str(position))
        label = control.options[values[position]]
        return timed(page, page.get_by_role("radio", name=label, exact=True).click)

    computed: list[float] = []
    ready: list[float] = []
    timed(page, page.get_by_role("button", name="Reveal").click)
    for _ in range(ROUNDS):
        timed(page, page.get_by_role("button", name="Resample").click)
        for times in (computed, ready):
            times += map(move, tour)
            move(home)
    return median(computed), median(ready)


def main() -> None:
    print("| Lesson | Repaint (ms) | Ready-made (ms) | Ratio |\n|---|---:|---:|---:|")
    with served() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(STOPWATCH)
        for number, lesson in enumerate(LESSONS.values(), 1):
            page.goto(f"{url}/learn?lesson={lesson.slug}")
            page.locator(".lesson-takeaway").wait_for(timeout=120_000)
            time.sleep(8 if number == 1 else 1)  # a fresh server is still warming up
            computed, ready = measure(page, lesson)
            cells = f"{computed:.0f} | {ready:.0f} | {computed / ready:.2f}"
            print(f"| {number}. {lesson.title} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
