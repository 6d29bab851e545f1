"""Explore in Chromium, beside a page with the same elements and no computation."""

import os
import pickle
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import dlcore as dl
from benchmarks.browser import GRAPH, browser_page, served, timed
from benchmarks.families import print_table
from dlcore.search import warm_up
from dlcore.ui import link
from dlcore.workspace import SachsSource
from dlcore.workspace.examples import example

STILL = Path(__file__).with_name("still_app.py")
HIDDEN, BOUND, PRICE = "Hidden causes", "Bound on hidden shifts", "Price of complexity"


def still_views():
    for hidden in (0, 1):
        analysis = replace(example(SachsSource()), settings=dl.Settings(hidden, 0.5, "shift"))
        ranking = analysis.rank()
        table = ranking.edge_table()[["cause", "weight", "standardized", "status"]]
        scene = dl.figures.network_json(analysis.drawing(ranking))
        yield dl.report.verdict(ranking), scene, table, list(map(str, dl.report.caveats(ranking)))


def moves(page, dial, keys):
    """The milliseconds of each repaint, for keys such as "LLR"."""
    slider = page.get_by_role("slider", name=dial)
    return [timed(page, slider.press, "ArrowLeft" if key == "L" else "ArrowRight") for key in keys]


def opened(page, url):
    page.goto(url)
    page.locator(GRAPH).wait_for(timeout=120_000)
    time.sleep(2)


def start_time(page, script):
    """Milliseconds from starting the server to its graph being on screen."""
    page.goto("about:blank")
    start = time.perf_counter()
    with served(script) as (url, _):
        page.goto(url)
        page.locator(GRAPH).wait_for(timeout=120_000)
        return 1000 * (time.perf_counter() - start)


def one_graph_of_a_screen(seed):
    """Ten knock-downs under the targeted model, with the true graph as the only candidate."""
    analysis = dl.Analysis.of_simulation(dl.Design.screen(), seed)
    settings = dl.Settings(2, 0.5, "targeted")
    return replace(analysis, candidates=(analysis.reference,), settings=settings, compare=False)


def app_times(page):
    times = {}
    with tempfile.TemporaryDirectory() as folder, served(keep_in=folder) as (url, _):
        opened(page, url)
        time.sleep(8)  # the server is still preparing the Sachs page
        times["A new C_ψ, 358 graphs"] = moves(page, BOUND, "RRR")
        moves(page, BOUND, "LLL")
        moves(page, HIDDEN, "LR")
        times["A cached setting"] = moves(page, HIDDEN, "LR" * 8)
        times["A new λ"] = moves(page, PRICE, "RRRRR")
        for name, dag in dl.datasets.sachs_networks().items():
            one = replace(example(SachsSource()), candidates=(dl.Candidate(name, dag),))
            opened(page, f"{url}/?{urlencode(link.query_of(one)[0])}")
            times.setdefault("A new C_ψ, one graph", []).extend(moves(page, BOUND, "RRRRR"))
            left, _, *right = moves(page, HIDDEN, "LRRR")
            times.setdefault("A new h̄, one graph", []).extend([left, *right])
        for seed in range(3):
            opened(page, f"{url}/?{urlencode(link.query_of(one_graph_of_a_screen(seed))[0])}")
            times.setdefault("A new C_ψ, one graph of a screen", []).extend(
                moves(page, BOUND, "RRRR")
            )
            left, _, *right = moves(page, HIDDEN, "LRRR")
            times.setdefault("A new h̄, one graph of a screen", []).extend([left, *right])
    return times


def main():
    warm_up()
    with tempfile.NamedTemporaryFile() as views, browser_page() as page:
        Path(views.name).write_bytes(pickle.dumps(list(still_views())))
        os.environ["STILL_VIEWS"] = views.name
        with served(STILL) as (url, _):
            opened(page, url)
            still = moves(page, HIDDEN, "LR" * 8)
        pairs = {name: (times, still) for name, times in app_times(page).items()}
        starts = [[start_time(page, script) for script in (None, STILL)] for _ in range(5)]
        pairs["Warm start to the first result"] = tuple(zip(*starts, strict=True))
    medians = {name: tuple(map(median, pair)) for name, pair in pairs.items()}
    rows = ([name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.2f}"] for name, (a, b) in medians.items())
    print_table("Explore", ["Action", "App (ms)", "No computation (ms)", "Ratio"], rows)


if __name__ == "__main__":
    main()
