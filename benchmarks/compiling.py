"""The first run, with no compiled code on disk. Give another checkout's folder to time it too."""

import os
import subprocess
import sys
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from tempfile import TemporaryDirectory
from time import perf_counter

import dlcore as dl
from benchmarks.families import FIRST_SEED, print_table

HERE = Path(__file__).parents[1]
STUDIES = {"broad shifts": dl.Design(), "a screen of 10 variables": dl.Design.screen()}


def jobs(folder):
    yield "`warm_up()`: every solver", ["-c", "import dlcore.search; dlcore.search.warm_up()"]
    for number, (name, design) in enumerate(STUDIES.items()):
        path = Path(folder) / f"{number}.csv"
        dl.write_study(dl.simulate(design, FIRST_SEED).study, path)
        yield f"`dlcore discover`, {name}", ["-m", "dlcore", "discover", path]


def cold_seconds(checkout, arguments):
    """On the clock, and of CPU."""
    with TemporaryDirectory() as cache:
        settings = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
        start, used = perf_counter(), sum(getrusage(RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=checkout, env=settings, check=True, capture_output=True)
        return perf_counter() - start, sum(getrusage(RUSAGE_CHILDREN)[:2]) - used


def row(name, arguments, checkouts):
    times = [cold_seconds(checkout, arguments) for checkout in checkouts]
    ratios = [f"{times[0][0] / wall:.2f}" for wall, _ in times[1:]]
    return name, *(f"{wall:.1f} s ({cpu:.1f})" for wall, cpu in times), *ratios


def main(*others):
    checkouts = [HERE, *(Path(other).resolve() for other in others)]
    header = ["Job", "Time (CPU)", *["The other's"] * len(others), *["Ratio"] * len(others)]
    with TemporaryDirectory() as folder:
        print_table("The first run", header, (row(*job, checkouts) for job in jobs(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
