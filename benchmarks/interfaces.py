"""Every feature through the library, the command and the page, on small and large studies.

An argument picks the studies whose names hold it.
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import dlcore as dl
from benchmarks.browser import GRAPH, browser_page, served
from benchmarks.families import FIRST_SEED, print_table, random_design
from benchmarks.large import screen
from dlcore.search import warm_up


def design(variables, conditions, rows):
    size = rows // conditions
    return random_design(variables, conditions=conditions, control_size=size, condition_size=size)


def simulated(design, seed):
    made = dl.simulate(design, seed)
    return made.study, made.graph


SMALL = partial(simulated, design(5, 3, 600))
CASES = {
    "p = 10, 1,000 rows": partial(simulated, design(10, 7, 1_000)),
    "p = 30": partial(simulated, design(30, 7, 2_240)),
    "p = 100": partial(simulated, design(100, 7, 2_240)),
    "70 conditions": partial(simulated, design(10, 70, 10_000)),
    "1,000,000 rows": partial(simulated, design(10, 7, 1_000_000)),
    "15 knock-downs": partial(simulated, dl.Design.screen(variables=15)),
    "200 genes": partial(screen, 200),
}

# Each command, and the library's calls for the same job.
COMMANDS = {
    "score data.csv -g truth.txt": ("read CSV", "choose settings", "fit", "statuses"),
    "discover data.csv": ("read CSV", "discover", "statuses"),
    "check saved.dlcore": ("open", "fit", "statuses", "check", "next experiment"),
    "report saved.dlcore": ("open", "fit", "statuses", "report"),
}


class Stopwatch(dict):
    def __call__(self, name, call, *arguments, **options):
        start = time.perf_counter()
        result = call(*arguments, **options)
        self[name] = time.perf_counter() - start
        return result


def library(case, folder, seed):
    """Runs in a process of its own, after a small study has loaded every module."""
    warm_up()
    for make in (SMALL, case):
        watch = Stopwatch()
        study, truth = watch("simulate", make, seed)
        watch("write CSV", dl.write_study, study, folder / "data.csv")
        dl.write_graph(truth, folder / "truth.txt")
        study = watch("read CSV", dl.read_study, folder / "data.csv")
        settings = watch("choose settings", dl.fit, study, truth).settings
        watch("fit", dl.fit, study, truth, settings)
        twins = [truth] if truth.loops else islice(dl.equivalent_dags(truth.as_dag()), 20)
        watch("rank the class", dl.rank, study, twins, settings)
        ranking = watch("discover", dl.discover, study)
        watch("statuses", ranking.edge_table)
        watch("check", dl.check, ranking)
        if not ranking.best.scorer.pooled:
            watch("held-out likelihood", dl.held_out_likelihood, ranking.best)
        watch("what was hit", ranking.target_table)
        watch("effects", dl.effects_of, ranking, study.variables[0])
        watch("next experiment", dl.next_experiments, ranking)
        watch("10 bootstrap searches", dl.bootstrap, ranking, 10)
        found = (dl.Candidate("Found", ranking.best.graph),)
        analysis = dl.Analysis(study, candidates=found, settings=ranking.settings)
        watch("report", dl.report.html_report, analysis, ranking)
        watch("save", dl.save_analysis, analysis, folder / "saved.dlcore")
        watch("open", dl.open_analysis, folder / "saved.dlcore")
    watch["peak memory (MB)"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return dict(watch)


def run(*arguments, folder=None):
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


def commands(folder, library_times):
    watch = Stopwatch()
    for line, calls in COMMANDS.items():
        name = line.split()[0]
        watch(f"`dlcore {name}`", run, "-m", "dlcore", *line.split(), folder=folder)
        watch[f"the calls of `{name}`"] = sum(library_times[call] for call in calls)
    return watch


def pages(first_page, url, folder):
    """As a new user, so that the last study's graph is not taken for this one's."""
    page = first_page.context.browser.new_page(viewport=first_page.viewport_size)
    page.set_default_timeout(60_000)

    def upload():
        page.locator("input[type=file]").set_input_files(folder / "data.csv")
        page.get_by_test_id("stSidebar").get_by_text("data.csv").wait_for()
        go("Explore", GRAPH)
        page.get_by_text(re.compile("The best (of|graph (says|suggests|has))")).wait_for()

    def go(title, ready):
        page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        page.locator(ready).first.wait_for()

    watch = Stopwatch()
    page.goto(f"{url}/data")
    page.locator("input[type=file]").wait_for(state="attached")
    time.sleep(1)  # a new browser is still loading the app's scripts
    watch("page: upload to graph", upload)
    watch("page: Check", go, "Check", "text=/The graph has /")
    page.close()
    return watch


def start_up_rows():
    lines = {
        "`dlcore --help`": ("-m", "dlcore", "--help"),
        "`import pandas`": ("-c", "import pandas"),
    }
    for name, arguments in lines.items():
        watch = Stopwatch()
        for attempt in range(5):
            watch(attempt, run, *arguments)
        yield name, f"{median(watch.values()):.2f}"


def cell(value):
    return f"{value:.3f}" if isinstance(value, float) else value


def main(part="", seed=FIRST_SEED):
    warm_up()
    columns = {}
    with served() as (url, _), browser_page() as page:
        time.sleep(15)  # the server is still warming up
        for title in (title for title in CASES if part in title):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    times = process.submit(library, CASES[title], folder, seed).result()
                columns[title] = times | commands(folder, times) | pages(page, url, folder)
    names = max(columns.values(), key=len)
    rows = ([name, *(cell(each.get(name, "")) for each in columns.values())] for name in names)
    print_table("Seconds", ["", *columns], rows)
    print_table("Start-up", ["", "Seconds"], start_up_rows())


if __name__ == "__main__":
    main(*sys.argv[1:2])
