"""What the checks, saving and reopening cost on whole screens, in multiples of the search."""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import dlcore as dl
from benchmarks.families import FIRST_SEED, print_table
from benchmarks.large import screen

GENES = 50, 200, 1000


def measured(call):
    """(result, CPU seconds, MB allocated at the peak)"""
    tracemalloc.start()
    start = time.process_time()
    result = call()
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, seconds, peak / 1e6


def costs(genes, file):
    study = screen(genes, FIRST_SEED)[0]
    ranking, search, peak = measured(lambda: dl.discover(study))
    yield "Search", f"{search:.1f} s, {peak:,.0f} MB"
    analysis = dl.Analysis(study).with_search(ranking)
    for name, call in {
        "Verdict, with statuses": lambda: dl.check(ranking),
        "What if": lambda: dl.predict_setting(ranking, study.variables[0], 8),
        "Next experiment": lambda: dl.next_experiments(ranking),
        "One resample": lambda: dl.bootstrap(ranking, 1),
        "One shuffle": lambda: dl.negative_control(ranking, 1),
        "Inversion": lambda: dl.baselines.inversion(study),
        "Save": lambda: dl.save_analysis(analysis, file),
        "Reopen and fit": lambda: dl.open_analysis(file).rank(),
    }.items():
        _, seconds, peak = measured(call)
        yield name, f"{seconds / search:.2f} ×, {peak:,.0f} MB"


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "screen.dlcore")
        dict(costs(sizes[0], file))  # imports and compiles
        columns = [dict(costs(genes, file)) for genes in sizes]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    header = ["", *(f"{genes:,} genes" for genes in sizes)]
    print_table("CPU time over the search's, and memory beyond the study's", header, rows)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or GENES)
