"""Explore in Chromium, beside a page with the same elements and no computation.

With the argument `focus`, only the large graph is timed, and with `leaders` only the 358 graphs.
"""

import os
import pickle
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import dlcore as dl
from benchmarks.browser import GRAPH, STOPWATCH, browser_page, served, timed
from benchmarks.families import print_table
from benchmarks.large import screen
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


def leader_times(page, name, dial, keys):
    """To the best graph so far, which is the whole ranking if nothing came before that."""
    pairs = [(moves(page, dial, key)[0], page.evaluate("window.led")) for key in keys]
    return {
        f"{name}, 358 graphs: the leader": [led or whole for whole, led in pairs],
        f"{name}, 358 graphs: the whole ranking": [whole for whole, _ in pairs],
    }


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


def opening_times(page, url):
    opened(page, url)
    time.sleep(15)  # the server is still preparing the Sachs page
    times = leader_times(page, "A new C_ψ", BOUND, "RRRRR")
    moves(page, BOUND, "LLLLL")
    times |= leader_times(page, "A new h̄", HIDDEN, "R")
    moves(page, HIDDEN, "LLR")
    times["A cached setting"] = moves(page, HIDDEN, "LR" * 8)
    times["A new λ"] = moves(page, PRICE, "RRRRR")
    return times


def app_times(page):
    with tempfile.TemporaryDirectory() as folder, served(keep_in=folder) as (url, _):
        times = opening_times(page, url)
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


def whole_screen():
    """What the search finds in 1,000 genes, each knocked down. The rows play no part in it."""
    study = screen(1000, seed=1000)[0].without_rows()
    return dl.Analysis(study).with_search(dl.discover(study))


def still_parts(analysis, visited):
    ranking = analysis.rank()
    verdict, caveats = dl.report.verdict(ranking), list(map(str, dl.report.caveats(ranking)))

    def view(name):
        scene = dl.figures.network_json(analysis.drawing(ranking, dl.figures.Focus(name, 2)))
        table = dl.neighbourhood(ranking, name, 2) if name else ranking.edge_table()
        return verdict, scene, table[["cause", "status", "weight", "standardized"]], caveats

    names = [None, *analysis.study.variables]
    return dict.fromkeys(names) | {name: view(name) for name in (None, *visited)}


def find(page, name):
    box = page.get_by_role("combobox", name="Find a variable")
    box.click()
    box.press_sequentially(name)
    option = page.get_by_role("option", name=name, exact=True)
    option.wait_for()
    return timed(page, option.click)


def focus_times(page, folder):
    """Each variable is new to the app, and is shown with two steps. The two pages take turns."""
    analysis = whole_screen()
    first, *visited = analysis.study.variables[::60]
    dl.save_analysis(analysis, saved := folder / "screen.dlcore")
    replay(still_parts(analysis, [first, *visited]), folder)
    other = page.context.browser.new_page(viewport=page.viewport_size)
    other.add_init_script(STOPWATCH)
    with served() as (url, _), served(STILL) as (still_url, _):
        opened(other, still_url)
        page.goto(f"{url}/data")
        page.get_by_text("Your files").wait_for(timeout=120_000)
        page.locator("input[type=file]").last.set_input_files(saved)
        page.get_by_text("1,000 variables").first.wait_for(timeout=120_000)
        opened(page, url)
        for each in (page, other):
            find(each, first)
        timed(page, page.get_by_role("radio", name="2 steps").click)
        times = [(find(page, name), find(other, name)) for name in visited]
    return {"A change of focus on 1,000 nodes": tuple(zip(*times, strict=True))}


def replay(views, folder):
    (path := folder / "views").write_bytes(pickle.dumps(views))
    os.environ["STILL_VIEWS"] = str(path)


def still_times(page, folder):
    replay(list(still_views()), folder)
    with served(STILL) as (url, _):
        opened(page, url)
        return moves(page, HIDDEN, "LR" * 8)


def leaders_alone(page, folder):
    still = still_times(page, folder)
    with served(keep_in=str(folder)) as (url, _):
        return {name: (times, still) for name, times in opening_times(page, url).items()}


def dial_times(page, folder):
    before, ours = still_times(page, folder), app_times(page)
    still = before + still_times(page, folder)  # the machine's speed drifts meanwhile
    pairs = {name: (times, still) for name, times in ours.items()}
    starts = [[start_time(page, script) for script in (None, STILL)] for _ in range(5)]
    return pairs | {"Warm start to the first result": tuple(zip(*starts, strict=True))}


def main(parts=(dial_times, focus_times)):
    warm_up()
    with tempfile.TemporaryDirectory() as folder, browser_page() as page:
        pairs = {name: pair for part in parts for name, pair in part(page, Path(folder)).items()}
    medians = {name: tuple(map(median, pair)) for name, pair in pairs.items()}
    rows = ([name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.2f}"] for name, (a, b) in medians.items())
    print_table("Explore", ["Action", "App (ms)", "No computation (ms)", "Ratio"], rows)


if __name__ == "__main__":
    alone = {"focus": focus_times, "leaders": leaders_alone}
    main([alone[sys.argv[1]]]) if sys.argv[1:] else main()
