"""How deeply each cell was sequenced.

A plain total has two faults. It falls when an abundant gene is knocked down, so that all others
seem to rise. And it holds the variables' own noise, which ties them together. So the variables are
taken out of it, and it is corrected in each condition to what most other genes show.
"""

from typing import Any

import numpy as np

from dlcore.base.errors import InputError
from dlcore.files.rows import Rows, add_by

POOLS = 16
"""Genes are dealt into so many pools. A few abundant genes that change leave most pools alone."""
_FEWEST_GENES, _FEWEST_COUNTS = 20, 50
_SHALLOWEST = 0.01


def add_to_pools(pools: np.ndarray, block: Any, pool_of: np.ndarray) -> None:
    """Add a dense, CSR or CSC block to its rows' pools. A gene of pool `POOLS` is in none."""
    if isinstance(block, np.ndarray):
        member = np.eye(POOLS + 1, POOLS, dtype=np.float32)[pool_of]
        sums = block @ member
        pools += np.nan_to_num(block) @ member if np.isnan(sums).any() else sums
        return
    counts = block.data.astype(float)
    counts[np.isnan(counts)] = 0
    if block.format == "csr":  # entries that fall on one place are added
        parts = counts, pool_of.take(block.indices), block.indptr
        pools += type(block)(parts, (len(pools), POOLS + 1)).toarray()[:, :POOLS]
        return
    for pool, start, end in zip(pool_of, block.indptr, block.indptr[1:], strict=False):
        if pool < POOLS:
            np.add.at(pools[:, pool], block.indices[start:end], counts[start:end])


def depths_of(
    rows: Rows, numbers: np.ndarray, genes: int, totals: np.ndarray | None
) -> tuple[np.ndarray, bool]:
    """The depth at each place, with a mean of 1, and whether it tells one cell from another.

    `numbers` gives each variable's number among all the `genes`, or -1. `totals` is the column of
    depths, if one is used.
    """
    own = np.zeros((rows.starts[-1], POOLS))
    member = np.eye(POOLS)[numbers % POOLS] * (numbers >= 0)[:, None]
    for places, values in rows.blocks("Measuring the sequencing depth"):
        if len(negative := np.flatnonzero((values.min(axis=0) < 0) & (numbers >= 0))):
            raise InputError(
                f"'{rows.variables[negative[0]]}' has values below 0, so these are not raw counts. "
                "Choose another transform, or the layer that holds the counts."
            )
        own[places] = values @ member
    own, conditions = own[rows.used], rows.condition_at[rows.used]
    count = np.count_nonzero(numbers >= 0)
    if totals is None:
        assert rows.pools is not None
        rest = np.maximum(rows.pools[rows.used] - own, 0)
        by_cell = genes - count >= _FEWEST_GENES and rest.sum(axis=1).mean() >= _FEWEST_COUNTS
    else:
        rest = totals[rows.used, None] - own.sum(axis=1, keepdims=True)
        is_factor = rest.min() < -0.5  # a size factor, or a total in other units
        by_cell, rest = (
            is_factor or rest.mean() >= _FEWEST_COUNTS,
            (totals[rows.used, None] if is_factor else rest),
        )
    if by_cell:
        found = rest.sum(axis=1)
    else:
        found, rest = np.ones(len(own)), own if rows.pools is None else rows.pools[rows.used]
    if by_cell or genes >= _FEWEST_GENES:
        found *= _corrections(rest, found, conditions)[conditions]
    depths = np.ones(rows.starts[-1])
    depths[rows.used] = np.maximum(found / max(found.mean(), 1e-300), _SHALLOWEST)
    return depths, bool(by_cell)


def _corrections(pools: np.ndarray, depths: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """For each condition, its share of the median pool over its share of the depths."""
    sums = np.zeros((conditions.max() + 1, pools.shape[1]))
    add_by(sums, conditions, pools)
    if not (filled := sums.any(axis=0)).any():
        return np.ones(len(sums))
    shares = np.median(sums[:, filled] / sums[:, filled].sum(axis=0), axis=1)
    expected = np.bincount(conditions, depths) / depths.sum()
    return np.divide(shares, expected, out=np.ones(len(sums)), where=shares > 0)
