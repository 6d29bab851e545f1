"""Conditions that a table implies, with no column that names them. Each becomes such a column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dlcore.base.errors import InputError
from dlcore.files.control import names_control
from dlcore.files.layout import column_names
from dlcore.files.names import Names
from dlcore.files.roles import is_indicator
from dlcore.files.table import Column, Table
from dlcore.files.targets import TargetFinder
from dlcore.files.vocabulary import FLAGGED, ROW_BY_ROW, SAMPLE_GROUPS, names_bookkeeping

_MOST_SAMPLES = 5000
_REPLICATE = r"([ _.:-]+(r|rep|replicate|y)?[ _]?\d+|rep\d+| \(\d+\))(\.fcs)?$"


def with_implied_labels(tables: Sequence[Table]) -> list[Table]:
    found = [_with_sample_groups(_with_flags(table)) for table in tables]
    hits = [_hit_row_by_row(table) for table in found]
    if not any(hits):
        return found
    return [
        _with_labels(
            table,
            ROW_BY_ROW,
            [f"{name} {table.name}" if len(found) > 1 else name for name in names]
            or [table.name] * table.size,
        )
        for table, names in zip(found, hits, strict=True)
    ]


def _with_labels(table: Table, name: str, labels: Sequence[str]) -> Table:
    column = Column(name, cells=pa.chunked_array([labels], pa.string()))
    return replace(table, columns=(*table.columns, column))


def _with_flags(table: Table) -> Table:
    """Benchpress repeats a variable's name over a 0/1 column that says where it was held fixed."""
    flags = {
        column.name.removesuffix(" (2)"): column
        for column in table.columns
        if column.name.endswith(" (2)") and table.find(column.name.removesuffix(" (2)"))
    }
    numbers = [c.numbers() for c in flags.values() if c.values is not None and not c.stray]
    if not flags or len(numbers) < len(flags) or not all(np.isin(x, (0, 1)).all() for x in numbers):
        return table
    if any(is_indicator([table[name]]) for name in flags):
        return table
    patterns, rows = np.unique(np.array(numbers, bool).T, axis=0, return_inverse=True)
    held = np.array([";".join(np.array(list(flags))[pattern]) for pattern in patterns], object)
    rest = tuple(
        replace(column, aside="a flag of what was held fixed")
        if column in flags.values()
        else column
        for column in table.columns
    )
    return _with_labels(replace(table, columns=rest), FLAGGED, held[rows.ravel()].tolist())


def _with_sample_groups(table: Table) -> Table:
    """Rows named 'ctrl_1', 'ctrl_2', 'ko_1' and so on are replicates of their conditions."""
    for column in table.columns if table.size <= _MOST_SAMPLES else ():
        is_record = names_bookkeeping(column.name) and "sample" not in column.name.lower()
        if column.values is not None or column.repeats:
            continue
        labels, positions = column.labels
        names = list(filter(None, labels))
        variables = Names(c.name for c in table.columns if c.values is not None)
        # 'G_1' and 'G_2' are no replicates if those are the variables.
        are_variables = 2 * sum(map(bool, map(variables.find, names))) > len(names)
        if is_record and not are_variables:
            continue
        groups = names if are_variables else replicate_groups(names)
        if not groups:  # a single row for each perturbation
            finder = TargetFinder(variables)
            groups = names if 2 * sum(map(bool, map(finder.within, names))) > len(names) else []
        if groups:
            group_of = dict(zip(names, groups, strict=True))
            return _with_labels(
                table, SAMPLE_GROUPS, [group_of.get(labels[k], "") for k in positions]
            )
    return table


def _hit_row_by_row(table: Table) -> list[str]:
    """The variables, if row k knocks down the k-th of them, as in the DREAM challenges."""
    if not 5 <= table.size == len(table.columns) or any(c.values is None for c in table.columns):
        return []
    values = np.column_stack([column.numbers() for column in table.columns])
    below = (values < np.diag(values)).mean(axis=0)
    # By chance `below` is uniform, so its mean has a standard deviation of 1 / √(12 p).
    is_low = 0.5 - below.mean() > 3.5 / np.sqrt(12 * table.size)
    return [column.name for column in table.columns] if is_low else []


def replicate_groups(names: Sequence[str]) -> list[str]:
    """Each sample's group, or nothing unless there are several, and nearly all have replicates."""
    for ending in (_REPLICATE, r"[1-9]$"):
        groups = [re.sub(ending, "", name, flags=re.IGNORECASE) for name in names]
        sizes = [size for size in Counter(groups).values() if size > 1]
        # Cutting a digit would also join the genes G10 to G19.
        sure = ending == _REPLICATE or any(map(names_control, set(groups)))
        if sure and len(sizes) > 1 and sum(sizes) > 0.8 * len(names):
            return groups
    return []


def _unnamed(table: Table) -> set[str]:
    """Prism names a group above its first column only, and the reader calls the others X3, X4."""
    return {column.name for k, column in enumerate(table.columns) if column.name == f"X{k + 1}"}


def _column_groups(table: Table, names: Sequence[str]) -> list[str]:
    unnamed, filled = _unnamed(table), list(names[:1])
    for name in names[1:]:
        filled.append(filled[-1] if name in unnamed else name)
    return replicate_groups(filled)


def looks_transposed(table: Table, variables: Sequence[str]) -> bool:
    """Whether the columns are replicates of groups, as in Prism and in tables of gene counts."""
    groups, first = _column_groups(table, variables), table.columns[0]
    has_row_names = first.values is None and not first.repeats
    return bool(groups) and (
        not _unnamed(table).isdisjoint(variables)
        or (has_row_names and any(name.endswith(" (2)") for name in variables))
        or any(map(names_control, set(groups)))
    )


def transposed(table: Table) -> Table:
    """A row for each column of numbers. The first column names the variables."""
    titles, *others = table.columns
    samples = [column for column in others if column.values is not None]
    if titles.cells is None or titles.values is not None or not samples:
        raise InputError(
            f"To transpose '{table.name}', its first column must name the variables and the others "
            "must hold numbers. Add the names, or do not transpose it."
        )
    for column in samples:
        column.require_numbers(table)
    labels = [column.name for column in samples]
    names, notes = column_names(["condition", *titles.cells.to_pylist()])
    values = np.column_stack([column.numbers() for column in samples])
    columns = [Column(n, pa.chunked_array([row])) for n, row in zip(names[1:], values, strict=True)]
    turned = replace(
        table, columns=tuple(columns), size=len(samples), first_row=1, notes=tuple(notes)
    )
    return _with_labels(turned, names[0], _column_groups(table, labels) or labels)
