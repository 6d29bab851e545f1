"""Telling raw sequencing counts from other whole numbers, and finding their depth."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.files.choices import Choices, Reading, chosen
from dlcore.files.names import Names
from dlcore.files.roles import is_own, is_whole, reserved_columns, shared_columns
from dlcore.files.table import Table
from dlcore.files.vocabulary import ALL_GENES, names_annotation, names_depth, names_marker

_COUNT_LAYER = re.compile(r"(.*[ _.])?(counts?|umis?)([ _.].*)?|\.?raw", re.IGNORECASE)
_PANEL, _TRANSCRIPTOME = 30, 1000
"""Fewer columns than a panel are counts only beside their total. Fewer than a transcriptome give a
worse depth than that total."""
_MOST_CHANNELS, _LOW_COUNT = 60, 20
_MOST_JUDGED = 300


def layer_of_counts(tables: Sequence[Table], choices: Choices) -> str | None:
    """The layer to prefer to X: scanpy's users keep the raw counts there once X is normalised."""
    if choices.transform not in (None, "auto", "counts") or not all(t.genes for t in tables):
        return None
    first, *others = tables[0].layers
    shared = [n for n in others if _COUNT_LAYER.fullmatch(n) and all(n in t.layers for t in tables)]
    for layer in (first, *shared) if shared else ():
        if (genes := tables[0].layers[layer]().genes) and _look_counted(
            list(genes.glimpse.T), genes.names, has_total=False
        ):
            return layer
    return None


def choose_counts(tables: Sequence[Table], reading: Reading) -> tuple[tuple[str, ...], Reading]:
    """All the genes, if the values are read as counts. Fills in `transform` and `depth`."""
    choices, shared = reading.choices, shared_columns(tables)
    numeric = [n for n, parts in shared.items() if all(p.values is not None for p in parts)]
    totals = list(filter(names_depth, numeric))
    guessed = choices.transform in (None, "auto")
    if not (choices.transform == "counts" or (guessed and not is_own(tables))):
        return (), chosen(reading, depth=None)
    genes = tuple(sorted(_genes(tables, numeric, reading)))  # the pools ignore the columns' order
    if guessed and not choices.depth and not _hold_counts(tables, genes, bool(totals)):
        return (), reading
    if not genes:
        raise InputError("No column holds counts. Choose another transform.")
    usual = totals[0] if totals and len(genes) < _TRANSCRIPTOME else ALL_GENES
    others = sorted(set(numeric) - set(genes) - reserved_columns(replace(choices, depth=None)))
    options = replace(reading.options, depth=(ALL_GENES, *others))
    reading = chosen(reading, transform="counts", depth=choices.depth or usual)
    return genes, replace(reading, options=options, suggested_transform="counts")


def _genes(tables: Sequence[Table], numeric: Sequence[str], reading: Reading) -> tuple[str, ...]:
    """Whichever variables are chosen, they are the same, and so is the depth."""
    first = tables[0]
    if first.genes:
        in_matrix = Names(first.genes.names)
        annotations = {column.name for column in first.columns}
        return tuple(
            n for n in reading.options.variables if n not in annotations and in_matrix.find(n)
        )
    taken = reserved_columns(reading.choices)
    plain = [
        name
        for name in numeric
        if not (name in taken or names_annotation(name) or first[name].aside)
    ]
    whole = [name for name in plain if _are_counts(first[name].glimpse)]
    return tuple(whole if len(whole) >= 0.8 * len(plain) else plain)


def _hold_counts(tables: Sequence[Table], genes: Sequence[str], has_total: bool) -> bool:
    first = tables[0]
    if first.genes:
        return _look_counted(list(first.genes.glimpse.T), genes, has_total)
    if first.of_cytometer or len(genes) < (2 if has_total else _PANEL):
        return False
    some = genes[:: 1 + len(genes) // _MOST_JUDGED]
    return _look_counted([first[name].glimpse for name in some], genes, has_total)


def _look_counted(columns: Sequence[np.ndarray], names: Sequence[str], has_total: bool) -> bool:
    """Counts are whole, lean to the right, and vary at least as much as their mean.

    So may an instrument's readings. But those stay far from 0, or are few, and come with no total.
    """
    seen = [column[~np.isnan(column)] for column in columns[:: 1 + len(columns) // _MOST_JUDGED]]
    some = names[:: 1 + len(names) // _MOST_JUDGED]
    if not all(map(_are_counts, seen)) or 4 * sum(map(names_marker, some)) > len(some):
        return False
    varying = [column.astype(float) for column in seen if len(column) and np.ptp(column)]
    if not varying or max(column.max() for column in varying) < 3:  # marks, or genotypes
        return False
    means = np.array([column.mean() for column in varying])
    wide = np.array([column.var() for column in varying]) > 0.7 * means
    leaning = np.array([np.mean((x - x.mean()) ** 3) > 0.2 * x.std() ** 3 for x in varying])
    # Bulk samples are too few to show a lean, but their genes differ widely.
    leaning |= len(names) >= _TRANSCRIPTOME and means.max() > 10 * np.median(means)
    if len(names) > _MOST_CHANNELS:
        low = min(x[x > 0].min() for x in varying) <= _LOW_COUNT
    else:
        low = np.mean([(x == 0).any() and (x == 1).any() for x in varying]) > 0.25
    return bool(np.mean(wide & leaning) > 0.5 and (low or has_total))


def _are_counts(numbers: np.ndarray) -> bool:
    return is_whole(numbers) and bool((numbers >= 0).all())
