"""Whole screens: accuracy, and how time and memory grow from 50 genes to 1,000."""

import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy import sparse

import dlcore as dl
from benchmarks.families import claims, print_table, seeds
from dlcore.data.study import study_of_arrays
from dlcore.search import warm_up

logging.getLogger("dlcore").setLevel(logging.ERROR)

HIDDEN, CELLS, CONTROL_CELLS, FILE_GENES = 5, 100, 5000, 20_000
SEEDS = {50: 5, 200: 5, 1000: 2}


def network(genes, rng):
    """B with row = effect: two edges a gene, near ±0.3, placed with no regard to loops."""
    effects = np.zeros((genes, genes))
    places = rng.choice(np.flatnonzero(~np.eye(genes, dtype=bool)), 2 * genes, replace=False)
    effects.flat[places] = rng.uniform(0.25, 0.35, 2 * genes) * rng.choice([-1, 1], 2 * genes)
    return effects


def cells(effects, rng):
    """Yields the control's rows, and then those in which each gene is knocked down."""
    genes = len(effects)
    total, loadings = np.linalg.inv(np.eye(genes) - effects), rng.normal(0, 0.3, (genes, HIDDEN))
    noise = np.sqrt(rng.uniform(0.5, 1, genes))
    spread = np.sqrt(noise**2 + (loadings**2).sum(axis=1))
    for target in range(-1, genes):
        size = CONTROL_CELLS if target < 0 else CELLS
        rows = rng.standard_normal((size, genes)) * noise
        rows += rng.standard_normal((size, HIDDEN)) @ loadings.T
        rows[:, target] -= (target >= 0) * rng.uniform(1, 2) * spread[target]
        yield rows @ total.T + 10


def screen(genes, seed):
    """(study, true graph)"""
    rng, names = np.random.default_rng(seed), tuple(f"G{k + 1}" for k in range(genes))
    effects = network(genes, rng)
    rows = dict(zip(("control", *names), cells(effects, rng), strict=True))
    study = study_of_arrays(names, rows, None, {name: [name] for name in names}, {})
    return study, dl.Graph.from_adjacency(names, effects.T != 0)


def write_screen(path, genes, seed):
    """An h5ad in which the network's genes lie among sparse others. Returns the true graph."""
    import anndata

    rng, names = np.random.default_rng(seed), [f"G{k + 1}" for k in range(FILE_GENES)]
    effects, blocks, labels = network(genes, rng), [], []
    others = sparse.random_array((CELLS, FILE_GENES - genes), density=0.05, rng=rng, format="csr")
    for label, rows in zip(("control", *names), cells(effects, rng), strict=False):
        filler = sparse.vstack([others] * (len(rows) // CELLS))
        blocks.append(sparse.hstack([sparse.csr_array(rows), filler], "csr", np.float32))
        labels += [label] * len(rows)
    table = pd.DataFrame({"perturbation": labels}, [f"cell{i}" for i in range(len(labels))])
    anndata.AnnData(sparse.vstack(blocks), table, pd.DataFrame(index=names)).write_h5ad(path)
    return dl.Graph.from_adjacency(names[:genes], effects.T != 0)


def analyse(path):
    """In a fresh process: (edge table, CPU seconds to read, search and judge, peak bytes)."""
    warm_up()
    times = [process_time()]
    study = dl.read_study(path)
    times.append(process_time())
    ranking = dl.discover(study)
    times.append(process_time())
    edges = ranking.edge_table()
    times.append(process_time())
    status = Path("/proc/self/status").read_text()
    return edges, np.diff(times), 1024 * int(status.partition("VmHWM:")[2].split()[0])


def trial(genes, seed):
    with tempfile.TemporaryDirectory() as folder:
        truth = write_screen(path := Path(folder, "screen.h5ad"), genes, seed)
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            edges, seconds, peak = process.submit(analyse, path).result()
    found = dl.Graph(truth.variables, zip(edges.cause, edges.effect, strict=True))
    return dl.wrong_edges(found, truth), *claims(edges, truth.edges)[:2], *seconds, peak


def rows():
    before = None
    for genes, count in SEEDS.items():
        wrong, right, false, *seconds, peak = np.mean([trial(genes, s) for s in seeds(count)], 0)
        now = np.array([seconds[1], sum(seconds)])
        growth = ["", ""] if before is None else [f"{each:.1f}×" for each in now / before]
        before, claimed = now, f"{right / (2 * genes):.0%}"
        times = (f"{each:.2f} s" for each in seconds)
        yield (
            genes,
            f"{wrong:.1f}",
            claimed,
            f"{false:.1f}",
            *times,
            *growth,
            f"{peak / 1e9:.1f} GB",
        )


def main():
    header = ["Genes", "Wrong edges", "True edges supported", "Supported and wrong", "Reading"]
    header += ["Search", "Statuses", "Search, over the row above", "All three, likewise", "Memory"]
    print_table("Whole screens", header, rows())


if __name__ == "__main__":
    main()
