"""How long each lesson takes to repaint in Chromium, beside the same page with nothing to compute.

Run as `python -m benchmarks.lessons`. Each round resamples and moves the lesson's first control to
positions that these data have not had. It then makes the same moves again, and the server has each
scene ready-made.
"""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import browser_page, served, timed
from dlcore.lessons import LESSONS, Lesson

ROUNDS, MOVES = 3, 3


def measure(page: Page, lesson: Lesson) -> tuple[float, float]:
    """The median milliseconds of a move that is computed, and of one that is ready-made."""
    control = lesson.controls[0]
    values = list(control.options)
    home = values.index(control.default)
    way = 1 if home < len(values) / 2 else -1
    tour = [k for k in range(home + way, home + way * (MOVES + 1), way) if 0 <= k < len(values)]

    def move(position: int, towards: int) -> float:
        if control.kind == "slider":
            key = "ArrowRight" if towards > 0 else "ArrowLeft"
            return timed(page, page.get_by_role("slider", name=control.label).press, key)
        label = control.options[values[position]]
        return timed(page, page.get_by_role("radio", name=label, exact=True).click)

    computed: list[float] = []
    ready: list[float] = []
    timed(page, page.get_by_role("button", name="Reveal").click)
    for _ in range(ROUNDS):
        timed(page, page.get_by_role("button", name="Resample").click)
        for times in (computed, ready):
            times += [move(position, way) for position in tour]
            for position in reversed(tour):
                move(position - way, -way)
    return median(computed), median(ready)


def main() -> None:
    print("| Lesson | Repaint (ms) | Ready-made (ms) | Ratio |\n|---|---:|---:|---:|")
    with served() as (url, _), browser_page() as page:
        for number, lesson in enumerate(LESSONS.values(), 1):
            page.goto(f"{url}/learn?lesson={lesson.slug}")
            page.locator(".lesson-takeaway").wait_for(timeout=120_000)
            time.sleep(8 if number == 1 else 1)  # a fresh server is still warming up
            computed, ready = measure(page, lesson)
            cells = f"{computed:.0f} | {ready:.0f} | {computed / ready:.2f}"
            print(f"| {number}. {lesson.title} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
