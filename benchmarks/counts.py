"""Perturb-seq counts from a known network, read and searched with no settings, beside inversion.

Run as `python -m benchmarks.counts`.
"""

import logging
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import dlcore as dl
from benchmarks.families import print_table, seeds
from dlcore.baselines import inversion

logging.getLogger("dlcore").setLevel(logging.ERROR)

SEEDS = 5
HIDDEN, CELLS, CONTROL_CELLS = 5, 100, 5000


def screen(seed, genes=50, others=1950):
    """(AnnData of raw counts, the true edges). Log expression follows an acyclic linear network.

    A network gene has a median of 2 counts a cell, and 95% of them have 0.2 to 20. A knock-down
    leaves 10 to 40% of its gene. Depth varies sevenfold among 95% of the cells.
    """
    rng = np.random.default_rng(seed)
    order, pairs = rng.permutation(genes), np.transpose(np.triu_indices(genes, 1))
    causes, effects = order[pairs[rng.choice(len(pairs), 2 * genes, replace=False)]].T
    weights = np.zeros((genes, genes))
    weights[effects, causes] = rng.choice([-1, 1], 2 * genes) * rng.uniform(0.25, 0.35, 2 * genes)

    hit = rng.permutation(np.r_[np.full(CONTROL_CELLS, -1), np.repeat(np.arange(genes), CELLS)])
    count = len(hit)
    inputs = rng.normal(size=(count, genes)) * rng.uniform(0.25, 0.45, genes)
    inputs += rng.normal(size=(count, HIDDEN)) @ rng.normal(0, 0.12, (HIDDEN, genes))
    inputs += (hit[:, None] == np.arange(genes)) * np.log(rng.uniform(0.1, 0.4, genes))
    latent = np.linalg.solve(np.eye(genes) - weights, inputs.T).T

    levels = np.r_[rng.lognormal(np.log(2), 1.2, genes), rng.lognormal(np.log(0.5), 1.6, others)]
    expressed = levels * np.c_[np.exp(latent), np.ones((count, others))]
    # A sequencer reads a share of each cell's molecules, so the counts are a composition.
    expected = expressed * (levels.sum() / expressed.sum(axis=1, keepdims=True))
    expected *= rng.lognormal(0, 0.5, (count, 1))
    shapes = rng.lognormal(np.log(10), 0.7, genes + others)
    counts = rng.poisson(expected * rng.gamma(shapes, 1 / shapes, expected.shape))

    names = np.array([f"GENE{k + 1}" for k in range(genes + others)])
    labels = np.where(hit < 0, "non-targeting", names[hit])
    cells = pd.DataFrame({"perturbation": labels}, [f"cell{k}" for k in range(count)])
    data = anndata.AnnData(sparse.csr_matrix(counts, dtype="f4"), cells, pd.DataFrame(index=names))
    return data, set(zip(names[causes].tolist(), names[effects].tolist(), strict=True))


def wrong(edges, truth):
    """Missed, false and reversed edges. Those of a gene that was left out count as missed."""
    return len({frozenset(edge) for edge in set(edges) ^ truth})


def trial(seed):
    data, truth = screen(seed)
    with tempfile.TemporaryDirectory() as folder:
        data.write_h5ad(path := Path(folder, "screen.h5ad"))
        study = dl.read_study(path)
    ranking = dl.discover(study)
    supported = ranking.edge_table().query("status == 'supported'")
    claimed = set(zip(supported.cause, supported.effect, strict=True))
    ours, theirs = ranking.best.graph.edges, inversion(study).strengths
    found = wrong(ours, truth), wrong(theirs, truth), len(claimed), len(claimed & truth)
    return len(study.variables), *found


def main():
    genes, ours, theirs, claimed, right = np.mean([trial(seed) for seed in seeds(SEEDS)], axis=0)
    header = ["Genes kept", "Wrong edges", "Inversion", "Ratio", "Supported", "Of those, right"]
    row = [f"{genes:.1f}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}", f"{claimed:.1f}"]
    print_table("Counts", header, [(*row, f"{right / claimed:.1%}" if claimed else "")])


if __name__ == "__main__":
    main()
