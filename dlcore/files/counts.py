"""Sequencing counts on the scale of a linear model.

The mean of log(1 + count / depth) depends on the depth, and bends with the level of expression. So
each cell gets the working value of a log-linear model, as in iteratively reweighted least squares:

    x = log(rate of its condition) + (count − expected count) / (usual count of its condition)

A condition's mean is then the log of its rate, at any depth. Its covariance is that of the
log expression plus the counting noise, which the model takes as measurement error.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dlcore.files.rows import Rows, Step, add_by, rows_in

_PRIOR_COUNTS = 5.0
"""The log is made straight about a rate drawn to the gene's usual one by so many counts. That keeps
a condition with few counts finite, and moves the others only in the second order."""
_MOST_ROUNDS, _SETTLED = 50, 1e-3


def working_values(
    rows: Rows, is_gene: np.ndarray, depths: np.ndarray, factors: Sequence[np.ndarray]
) -> Step:
    """`factors` number the levels, at each place, of the batches or types that scale each gene."""
    from scipy import sparse  # slow to import

    # Weighing cells by the root of their depth is within a few percent of the best, whether the
    # noise of counting or that of the cells is the larger.
    roots, condition_at = np.sqrt(depths), rows.condition_at
    stratum_at = np.zeros(len(depths), int)
    for levels in factors:
        stratum_at = pd.factorize(stratum_at * (levels.max() + 1) + levels)[0]
    p, used = len(is_gene), rows.used
    totals, by_level = np.zeros((len(rows.sizes), p)), [np.zeros((f.max() + 1, p)) for f in factors]
    for places, values in rows.blocks("Adjusting the counts"):
        weighed = values * is_gene / roots[places, None]
        add_by(totals, condition_at[places], weighed)
        for sums, levels in zip(by_level, factors, strict=True):
            add_by(sums, levels[places], weighed)

    shape = len(totals), stratum_at.max() + 1
    weights = sparse.csr_array((roots[used], (condition_at[used], stratum_at[used])), shape)
    examples = np.unique(stratum_at, return_index=True)[1]
    scales = _scales(totals, by_level, weights, [levels[examples] for levels in factors])
    exposure = weights @ scales
    rates, usual = totals / exposure, np.maximum(totals.sum(axis=0) / exposure.sum(axis=0), 1e-12)
    about = (totals + _PRIOR_COUNTS) / (exposure + _PRIOR_COUNTS / usual)
    levels = np.log(about) + rates / about - 1
    slopes = rows.sizes[:, None] / (about * exposure)

    def step(places: np.ndarray, values: np.ndarray) -> None:
        others, root, e = values[:, ~is_gene], roots[places, None], condition_at[places]
        values /= root
        values -= root * (rows_in(rates, e) * rows_in(scales, stratum_at[places]))
        values *= rows_in(slopes, e)
        values += rows_in(levels, e)
        values[:, ~is_gene] = others

    return step


def _scales(
    totals: np.ndarray,
    by_level: Sequence[np.ndarray],
    weights: Any,
    factors: Sequence[np.ndarray],
) -> np.ndarray:
    """Strata × genes: a Poisson regression on conditions and factors, by proportional fitting."""
    effects = [np.ones_like(sums) for sums in by_level]
    scales = np.ones((weights.shape[1], totals.shape[1]))
    for _ in range(_MOST_ROUNDS):
        worst = 0.0
        for effect, sums, levels in zip(effects, by_level, factors, strict=True):
            expected = np.zeros_like(sums)
            add_by(expected, levels, weights.T @ (totals / (weights @ scales)) * scales)
            # Half a count keeps the effect of a level with none finite.
            change = (sums + 0.5) / (expected + 0.5 * effect)
            effect *= change
            scales *= change[levels]
            worst = max(worst, np.abs(change - 1).max())
        if worst < _SETTLED:
            break
    return scales
