"""Time and peak memory of reading a whole screen's h5ad file, beside anndata's own reading.

Run as `python -m benchmarks.whole_files`. It writes files of up to 9 GB to the temporary folder.
"""

import logging
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import dlcore as dl
from benchmarks.families import print_table
from dlcore.files import rows

logging.getLogger("dlcore").setLevel(logging.ERROR)

GENES, TARGETS, CELLS, CONTROL_CELLS, BATCHES = 20_000, 1000, 100, 5000, 20


def write_screen(folder):
    """Counts with no network behind them, three guides a gene, and one failed knock-down in ten."""
    rng = np.random.default_rng(0)
    hit = rng.permutation(np.r_[np.full(CONTROL_CELLS, -1), np.repeat(np.arange(TARGETS), CELLS)])
    levels = np.r_[rng.lognormal(0.7, 1, TARGETS), rng.lognormal(-3.5, 1.6, GENES - TARGETS)]
    left = np.where(np.arange(TARGETS) % 10, 0.2, 1)
    others = sparse.csr_matrix(rng.poisson(levels[TARGETS:], (1000, GENES - TARGETS)), dtype="f4")
    parts = []
    for part in np.split(hit, len(hit) // 1000):
        expected = levels[:TARGETS] * np.where(part[:, None] == np.arange(TARGETS), left, 1)
        targeted = sparse.csr_matrix(rng.poisson(expected), dtype="f4")
        parts.append(sparse.hstack([targeted, others], "csr"))
    order, names = rng.permutation(GENES), np.char.add("GENE", np.arange(GENES).astype(str))
    guides = np.char.add(
        np.where(hit < 0, "NTC", names[hit]), rng.choice(["_g1", "_g2", "_g3"], len(hit))
    )
    cells = {"perturbation": guides, "batch": rng.integers(BATCHES, size=len(hit))}
    data = anndata.AnnData(
        sparse.vstack(parts)[:, order].sorted_indices(),
        pd.DataFrame(cells, np.arange(len(hit)).astype(str)),
        pd.DataFrame(index=names[order]),
    )
    data.write_h5ad(folder / "csr.h5ad")
    data.write_h5ad(folder / "dense.h5ad", as_dense=["X"])
    data.X = data.X.tocsc()
    data.write_h5ad(folder / "csc.h5ad")


def through_blocks(path):
    """The least that any reader must do: every value is fetched, and nothing is done with it."""
    matrix = anndata.read_h5ad(path, backed="r").X
    by_columns = getattr(matrix, "format", "") == "csc"
    for start in range(0, matrix.shape[by_columns], step := 200 if by_columns else 1000):
        _ = matrix[:, start : start + step] if by_columns else matrix[start : start + step]


def measure(path, budget, choices):
    """CPU seconds of fetching and of reading, and the peak memory in GB."""
    rows.MOST_VALUES_KEPT, start = budget, time.process_time()
    through_blocks(path)
    fetched = time.process_time()
    dl.read_study(path, **choices)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return fetched - start, time.process_time() - fetched, peak


def lines(folder, pool):
    usual = rows.MOST_VALUES_KEPT
    for form, what, budget, choices in (
        ("csr", "Counts", usual, {}),
        ("csc", "Counts", usual, {}),
        ("dense", "Counts", usual, {}),
        ("csr", "No transform", usual, {"transform": "none"}),
        ("csr", "Counts, adjusted for batch", usual, {"adjust": "batch"}),
        ("csr", "Counts, with room for a tenth of the rows", usual // 15, {}),
    ):
        path = folder / f"{form}.h5ad"
        fetching, reading, peak = pool.submit(measure, path, budget, choices).result()
        size = path.stat().st_size / 1e9
        yield form, what, f"{size:.1f}", f"{fetching:.1f}", f"{reading:.1f}", f"{peak:.1f}"


def main():
    # A fresh process for each measurement, as a peak is that of the whole process.
    context = multiprocessing.get_context("spawn")
    header = [
        "Matrix",
        "Read as",
        "File (GB)",
        "Fetching (CPU s)",
        "`read_study` (CPU s)",
        "Peak (GB)",
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        pool.submit(write_screen, Path(folder)).result()
        print_table("A whole screen", header, lines(Path(folder), pool))


if __name__ == "__main__":
    main()
