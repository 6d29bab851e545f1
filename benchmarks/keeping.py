"""What saving adds to a dial's repaint, with a million rows loaded.

Two servers hold the same upload, one in memory alone and one on the disk too. The dial is moved
on each in turn, so that both meet the same load, and quickly enough to meet the last move's save.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import dlcore as dl
from benchmarks.browser import GRAPH, STOPWATCH, browser_page, served, timed
from benchmarks.families import print_table
from dlcore.search import warm_up

DESIGN = dl.Design(shifts="uneven", conditions=5, control_size=200_000, condition_size=200_000)
ROUNDS, MOVES = 30, 4


def loaded(page, url, file):
    page.goto(f"{url}/data")
    page.locator("input[type=file]").set_input_files(file, timeout=120_000)
    page.get_by_text("Read 1,000,000 rows").wait_for(timeout=300_000)
    page.get_by_role("link", name="See the graph").click()
    page.locator(f".st-key-graph {GRAPH}").wait_for(timeout=300_000)


def moves(page, count):
    dial = page.get_by_role("slider", name="Price of complexity")
    return [timed(page, dial.press, ("ArrowRight", "ArrowLeft")[k % 2]) for k in range(count)]


def main():
    warm_up()
    with tempfile.TemporaryDirectory() as folder, browser_page() as page:
        dl.write_study(dl.simulate(DESIGN).study, file := Path(folder, "data.csv"))
        store = Path(folder, "analyses")
        other = page.context.browser.new_page(viewport=page.viewport_size)
        other.add_init_script(STOPWATCH)
        with served() as (memory, _), served(keep_in=str(store)) as (disk, _):
            pages, times = (page, other), ([], [])
            for own, url in zip(pages, (memory, disk), strict=True):
                loaded(own, url, file)
                moves(own, 2)
            time.sleep(10)  # the servers are still preparing the Sachs page
            for turn in range(2 * ROUNDS):
                k = (turn + 1) // 2 % 2  # in the order A B B A, which cancels a drift
                times[k].extend(moves(pages[k], MOVES))
                time.sleep(0.4)
            size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    rows = []
    for name, own, stored in zip(("In memory", "Saved"), times, (0, size), strict=True):
        milliseconds = (f"{value:.0f}" for value in np.percentile(own, [50, 90]))
        ratio = median(own) / median(times[0])
        rows.append([name, len(own), *milliseconds, f"{ratio:.2f}", f"{stored / 1e6:.0f}"])
    header = ["Kept", "Moves", "Median (ms)", "90% (ms)", "Ratio", "On disk (MB)"]
    print_table("A dial, with a million rows of 10 variables", header, rows)


if __name__ == "__main__":
    main()
