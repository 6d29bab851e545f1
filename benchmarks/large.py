"""Whole screens: accuracy, and how time and memory grow from 50 genes to 1,000."""

import numpy as np

import dlcore as dl
from dlcore.data.study import study_of_arrays

HIDDEN, CELLS, CONTROL_CELLS = 5, 100, 5000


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
