"""From the values as measured to those that are fitted: the transform, then the adjustment."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted
from dlcore.files.adjusting import Adjustment, covariate_in, numbers_in
from dlcore.files.choices import Reading, told
from dlcore.files.conditions import settle_control
from dlcore.files.counts import working_values
from dlcore.files.depth import depths_of
from dlcore.files.grouping import Groups
from dlcore.files.roles import is_own
from dlcore.files.rows import Rows
from dlcore.files.table import gene_positions
from dlcore.files.transforms import choose_transform, transform_rows
from dlcore.files.vocabulary import ALL_GENES


def with_transform(rows: Rows, genes: Sequence[str], reading: Reading) -> Reading:
    """Fill in the transform, unless the `genes` show that it is known to be that for counts."""
    if genes:
        return reading
    positive = not rows.scratch or rows.scratch.lowest > 0
    return choose_transform(rows.samples, reading, is_own(rows.tables), positive)


def prepared(
    rows: Rows, genes: Sequence[str], groups: Groups, reading: Reading, has_control: bool
) -> tuple[Rows, Reading]:
    """The rows with their steps, and the reading with its control."""
    choices = reading.choices
    covariates = [covariate_in(rows, name) for name in choices.adjust or ()]
    if genes:
        numbers = _gene_numbers(rows, genes)
        totals = None if choices.depth == ALL_GENES else _totals(rows, str(choices.depth))
        depths, by_cell = depths_of(rows, numbers, len(genes), totals)
        factors = [each.values for each in covariates if each.levels]
        rows = rows.then(working_values(rows, numbers >= 0, depths, factors))
        reading = told(reading, notes=[_counts_note(str(choices.depth), len(genes), by_cell)])
    elif choices.transform != "none":
        names, condition_at = list(rows.places), rows.condition_at
        rows = rows.then(
            lambda at, values: transform_rows(values, choices, lambda i: names[condition_at[at[i]]])
        )
    if not has_control:
        reading = settle_control(groups, rows.prepared, reading)
    if covariates:
        adjustment = Adjustment(rows, covariates, str(reading.choices.control))
        rows, reading = rows.then(adjustment.step_for(rows)), told(reading, notes=adjustment.notes)
    return rows, reading


def _gene_numbers(rows: Rows, genes: Sequence[str]) -> np.ndarray:
    """Each variable's number among the genes, or -1. It may be named by its ID."""
    if not (table := rows.tables[0]).genes:
        return pd.Index(genes).get_indexer(rows.variables)
    return pd.Index(gene_positions(table, genes)).get_indexer(gene_positions(table, rows.variables))


def _totals(rows: Rows, name: str) -> np.ndarray:
    totals = numbers_in(rows, name)
    if totals[rows.used].min() < 0 or not totals[rows.used].any():
        raise InputError(
            f"Column '{name}' has values below 0, or only zeros, so it is no sequencing depth. "
            "Choose the column of total counts."
        )
    return totals


def _counts_note(depth: str, genes: int, by_cell: bool) -> str:
    source = f"all {counted(genes, 'gene')}" if depth == ALL_GENES else f"column '{depth}'"
    how = (
        f"adjusted for the sequencing depth that {source} give{'s' * (depth != ALL_GENES)}"
        if by_cell
        else "the depth of each cell is left to the hidden causes, as too few other genes show it"
    )
    return (
        f"The values are read as raw counts: they are put on a log scale, and {how}. The transform "
        "'none' keeps them as they are."
    )
