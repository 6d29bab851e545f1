"""Time and peak memory of reading a CSV file to a study, beside pandas.read_csv.

Run as `python -m benchmarks.reading`.
"""

import logging
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

import dlcore as dl

logging.getLogger("dlcore").setLevel(logging.ERROR)  # it would remark on the skew at each read

ROWS = (1_000, 100_000, 1_000_000)
VARIABLES, CONDITIONS, REPEATS = 11, 7, 3
READERS = {"read_study": dl.read_study, "pandas": pd.read_csv}


def write_table(path: Path, rows: int) -> None:
    """A long table of intensities with two decimals, its conditions shuffled."""
    rng = np.random.default_rng(0)
    names = np.array(["control", *(f"drug{k}" for k in range(1, CONDITIONS))])
    columns = {f"X{k + 1}": rng.lognormal(4, 1, rows).round(2) for k in range(VARIABLES)}
    table = pa.table({"condition": rng.choice(names, rows), **columns})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(reader: str, path: Path, warm_up: Path) -> tuple[float, float, int]:
    """The best wall and CPU seconds, and how many bytes the first read adds at its peak."""
    read, process, done = READERS[reader], psutil.Process(), threading.Event()
    read(warm_up)
    used = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            used.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    read(path)
    done.set()
    watcher.join()
    times = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        read(path)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return *np.min(times, axis=0), max(used) - used[0]


def main() -> None:
    print("| Rows | File (MB) | Reader | Time (s) | CPU time (s) | Peak memory (MB) | × file |")
    print("|--:|--:|---|--:|--:|--:|--:|")
    # A fresh process for each measurement, as allocators keep what they once held.
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool,
    ):
        path, warm_up = Path(folder, "data.csv"), Path(folder, "small.csv")
        write_table(warm_up, 200)
        for rows in ROWS:
            write_table(path, rows)
            size = path.stat().st_size
            for reader in READERS:
                wall, cpu, peak = pool.submit(measure, reader, path, warm_up).result()
                print(
                    f"| {rows:,} | {size / 1e6:.1f} | {reader} | {wall:.3f} | {cpu:.3f} "
                    f"| {peak / 1e6:.0f} | {peak / size:.1f} |"
                )


if __name__ == "__main__":
    main()
