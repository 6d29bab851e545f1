"""Every feature through the library, the command and the page, on small and large studies."""

import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import dlcore as dl
from benchmarks.browser import GRAPH, browser_page, served
from benchmarks.families import FIRST_SEED, print_table, random_design
from dlcore.search import warm_up


def design(variables, conditions, rows):
    size = rows // conditions
    return random_design(variables, conditions=conditions, control_size=size, condition_size=size)


CASES = {
    "p = 10, 1,000 rows": design(10, 7, 1_000),
    "p = 30": design(30, 7, 2_240),
    "p = 100": design(100, 7, 2_240),
    "70 conditions": design(10, 70, 10_000),
    "100,000 rows": design(10, 7, 100_000),
    "1,000,000 rows": design(10, 7, 1_000_000),
}


class Stopwatch(dict):
    def __call__(self, name, call, *arguments, **options):
        start = time.perf_counter()
        result = call(*arguments, **options)
        self[name] = f"{time.perf_counter() - start:.3f}"
        return result


def library(case, folder):
    """Runs in a process of its own, after a small study has loaded every module."""
    for each in (design(5, 3, 600), case):
        watch = Stopwatch()
        simulation = watch("simulate", dl.simulate, each, FIRST_SEED)
        watch("write CSV", dl.write_study, simulation.study, folder / "data.csv")
        dl.write_graph(simulation.dag, folder / "truth.txt")
        study = watch("read CSV", dl.read_study, folder / "data.csv")
        watch("fit", dl.fit, study, simulation.dag, dl.Settings(2, 1.0, "shift"))
        watch("rank the class", dl.rank, study, islice(dl.equivalent_dags(simulation.dag), 20))
        ranking = watch("discover", dl.discover, study)
        watch("statuses", ranking.edge_table)
        watch("check", dl.check, ranking)
        watch("held-out likelihood", dl.held_out_likelihood, ranking.best)
        watch("what was hit", dl.condition_hits, ranking.best)
        watch("effects", dl.effects_of, ranking, "X1")
        watch("next experiment", dl.next_experiments, ranking)
        watch("10 bootstrap searches", dl.bootstrap, ranking, 10)
        found = (dl.Candidate("Found", ranking.best.dag),)
        analysis = dl.Analysis(study, candidates=found, settings=ranking.settings)
        watch("report", dl.report.html_report, analysis, ranking)
        watch("save", dl.save_analysis, analysis, folder / "saved.dlcore")
        watch("open", dl.open_analysis, folder / "saved.dlcore")
    watch["peak memory (MB)"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return dict(watch)


def run(*arguments, folder=None):
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


def commands(folder):
    watch = Stopwatch()
    for line in (
        "score data.csv -g truth.txt",
        "discover data.csv",
        "check saved.dlcore",
        "report saved.dlcore",
    ):
        watch(f"`dlcore {line.split()[0]}`", run, "-m", "dlcore", *line.split(), folder=folder)
    return watch


def pages(page, url, folder):
    def upload():
        page.locator("input[type=file]").set_input_files(folder / "data.csv")
        page.get_by_test_id("stSidebar").get_by_text("data.csv").wait_for()
        go("Explore", GRAPH)
        page.get_by_text("The best of").wait_for()

    def go(title, ready):
        page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
        page.locator(ready).first.wait_for()

    watch = Stopwatch()
    page.goto(f"{url}/data")
    page.locator("input[type=file]").wait_for(state="attached")
    watch("page: upload to graph", upload)
    watch("page: Check", go, "Check", "text=/edges? (is|are) supported/")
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
        yield name, f"{median(map(float, watch.values())):.2f}"


def main():
    warm_up()
    columns = []
    with served() as (url, _), browser_page() as page:
        page.set_default_timeout(300_000)
        time.sleep(8)  # the server is still warming up
        for case in CASES.values():
            with tempfile.TemporaryDirectory() as name:
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    times = process.submit(library, case, Path(name)).result()
                columns.append(times | commands(Path(name)) | pages(page, url, Path(name)))
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table("Seconds", ["", *CASES], rows)
    print_table("Start-up", ["", "Seconds"], start_up_rows())


if __name__ == "__main__":
    main()
