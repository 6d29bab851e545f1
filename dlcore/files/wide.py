"""Tables with more columns than can be fitted, and which of them to suggest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dlcore.base.progress import Progress
from dlcore.files.grouping import Parts
from dlcore.files.table import gene_positions

_SUGGESTIONS = 20
_MOST_COMPARED = 100
WIDE = 200
"""Nobody chose so many columns one by one: they are all that an assay measures."""
FEWEST_TARGETS = 5
"""Conditions that are aimed at so many variables make a screen."""


def suggest_variables(
    names: Sequence[str],
    groups: Mapping[str, Parts],
    targets: Mapping[str, Sequence[str]],
    progress: Progress,
) -> tuple[tuple[str, ...], str]:
    """A start for the user's choice, and the words that lead up to it."""
    rows: Counter[str] = Counter()
    for condition, aimed in targets.items():
        rows.update(dict.fromkeys(aimed, sum(len(part) for _, part in groups[condition])))
    if len(rows) >= FEWEST_TARGETS:
        best = tuple(name for name, _ in rows.most_common(_SUGGESTIONS))
        return best, "The conditions with the most rows are aimed at"
    return _most_changing(names, groups, progress), "Variance changes most in"


def _most_changing(
    names: Sequence[str], groups: Mapping[str, Parts], progress: Progress
) -> tuple[str, ...]:
    """The columns whose variance differs most between conditions, by Bartlett's statistic.

    Those that are constant in some condition come last, as they cannot be fitted.
    """
    from scipy import sparse  # slow to import

    largest = sorted(groups, key=lambda name: -sum(len(rows) for _, rows in groups[name]))
    groups = {name: groups[name] for name in largest[:_MOST_COMPARED]}
    sums = np.zeros((3, len(groups), len(names)))
    for table in dict.fromkeys(table for parts in groups.values() for table, _ in parts):
        condition = np.full(table.size, -1)
        for e, parts in enumerate(groups.values()):
            for rows in (rows for owner, rows in parts if owner is table):
                condition[rows] = e
        kept = np.flatnonzero(condition >= 0)
        member = sparse.csc_array(
            (np.ones(len(kept)), (condition[kept], kept)), (len(groups), table.size)
        )
        if table.genes:
            positions = gene_positions(table, names)
            for block in table.genes.blocks():
                progress(block.done, f"Comparing the genes of {table.name}")
                here, values = block.of(positions)
                sums[:, :, here] += _power_sums(member[:, block.rows], values.astype(float))
        else:
            for k in range(0, len(names), 256):
                values = np.column_stack([table[name].numbers() for name in names[k : k + 256]])
                sums[:, :, k : k + 256] += _power_sums(member, values)
    count, total, squares = sums
    with np.errstate(all="ignore"):
        freedom = np.maximum(count - 1, 0)
        spread = squares - total**2 / np.maximum(count, 1)
        varies = spread > 1e-12 * squares
        pooled = spread.sum(axis=0) / freedom.sum(axis=0)
        change = np.where(varies, freedom * np.log(pooled * freedom / spread), 0).sum(axis=0)
    order = np.lexsort((-pooled, -change.round(9), -varies.sum(axis=0)))
    return tuple(names[k] for k in order[:_SUGGESTIONS])


def _power_sums(member: Any, block: Any) -> np.ndarray:
    """The count, sum and sum of squares of each column in each condition."""
    if isinstance(block, np.ndarray):
        present = np.isfinite(block)
        block = np.where(present, block, 0)
        return np.array([member @ present.astype(float), member @ block, member @ block**2])
    count = np.outer(member.sum(axis=1), np.ones(block.shape[1]))
    return np.array([count, (member @ block).toarray(), (member @ block.power(2)).toarray()])
