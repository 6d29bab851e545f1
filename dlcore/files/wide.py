"""Tables with more columns than can be fitted: suggesting some, and loading the chosen genes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from dlcore.files.names import Names
from dlcore.files.table import Column, Table

_SUGGESTIONS = 20
_FEWEST_TARGETS = 5


def suggest_variables(
    names: Sequence[str],
    groups: Mapping[str, Sequence[tuple[Table, np.ndarray]]],
    targets: Mapping[str, Sequence[str]],
) -> tuple[tuple[str, ...], str]:
    """A start for the user's choice, and the words that lead up to it."""
    rows: Counter[str] = Counter()
    for condition, aimed in targets.items():
        rows.update(dict.fromkeys(aimed, sum(len(part) for _, part in groups[condition])))
    if len(rows) >= _FEWEST_TARGETS:
        best = tuple(name for name, _ in rows.most_common(_SUGGESTIONS))
        return best, "The conditions with the most rows are aimed at"
    return _most_changing(names, groups), "Variance changes most in"


def _most_changing(
    names: Sequence[str], groups: Mapping[str, Sequence[tuple[Table, np.ndarray]]]
) -> tuple[str, ...]:
    """The columns whose variance differs most between conditions, by Bartlett's statistic.

    Those that are constant in some condition come last, as they cannot be fitted.
    """
    from scipy import sparse  # slow to import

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
            chosen = _gene_positions(table, names)
            for start, block in table.genes.blocks():
                sums += _power_sums(member[:, start : start + block.shape[0]], block[:, chosen])
        else:
            for k in range(0, len(names), 256):
                block = np.column_stack([table[name].numbers() for name in names[k : k + 256]])
                sums[:, :, k : k + 256] += _power_sums(member, block)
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


def with_genes(table: Table, names: Sequence[str]) -> Table:
    """The table with those of `names` that are genes loaded as columns."""
    # The gene SET is not the annotation 'set', so only the very same spelling counts here.
    annotations = {column.name for column in table.columns}
    known = Names([*table.genes.names, *table.genes.ids] if table.genes else ())
    genes = [name for name in names if name not in annotations and known.find(name)]
    if not table.genes or not genes:
        return table
    chosen = _gene_positions(table, genes)
    values = np.empty((table.size, len(genes)), order="F")
    for start, block in table.genes.blocks():
        part = block[:, chosen]
        values[start : start + block.shape[0]] = (
            part if isinstance(part, np.ndarray) else part.toarray()
        )
    loaded = (Column(name, pa.chunked_array([values[:, k]])) for k, name in enumerate(genes))
    return replace(table, columns=(*table.columns, *loaded))


def _gene_positions(table: Table, names: Sequence[str]) -> list[int]:
    assert table.genes
    position = {n: k for each in (table.genes.ids, table.genes.names) for k, n in enumerate(each)}
    known = Names(position)
    return [position[known.require(name, "gene")] for name in names]
