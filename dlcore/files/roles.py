"""Guesses at what each column is: a label, an indicator, bookkeeping or a variable."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dlcore.errors import InputError, listed
from dlcore.files.choices import Choices
from dlcore.files.names import Names, folded, words
from dlcore.files.table import Column, Table
from dlcore.files.vocabulary import (
    OWN_COLUMNS,
    names_bookkeeping,
    names_conditions,
    names_scatter,
    names_targets,
)

ON = frozenset({"1", "1.0", "true", "yes", "y", "+"})
_OFF = frozenset({"0", "0.0", "false", "no", "n", "-", "", "na", "nan"})


def is_own(tables: Sequence[Table]) -> bool:
    return all(tuple(c.name for c in table.columns[:3]) == OWN_COLUMNS for table in tables)


def shared_columns(tables: Sequence[Table]) -> dict[str, list[Column]]:
    """The columns that every table has, as the first spells them."""
    found = {c.name: [table.find(c.name) for table in tables] for c in tables[0].columns}
    return {name: parts for name, parts in found.items() if all(parts)}  # type: ignore[misc]


def is_indicator(parts: Sequence[Column]) -> bool:
    """Whether a column holds just 0 and 1, or words for them, and is on somewhere."""
    labels: set[str] = set()
    for part in parts:
        if not part.repeats or (
            part.values is not None and not np.isin(part.glimpse, (0, 1)).all()
        ):
            return False
        labels.update(map(folded, part.labels[0]))
    return labels <= ON | _OFF and bool(labels & ON) and bool(labels & _OFF)


def guess_grouping(tables: Sequence[Table], choices: Choices) -> Choices:
    """Fill in the condition, indicator and targets columns."""
    shared = shared_columns(tables)
    names = Names(shared)
    free = {
        n: parts for n, parts in shared.items() if n not in map(names.find, choices.variables or ())
    }
    condition = choices.condition and names.require(choices.condition, "column")
    indicators = tuple(names.require(name, "column") for name in choices.indicators or ())
    targets = choices.targets and names.require(choices.targets, "column")
    if targets is None:
        named = (
            n
            for n, parts in free.items()
            if names_targets(n) and n != condition and _is_text(parts)
        )
        targets = next(named, "")
    if condition is None and not indicators:
        free.pop(targets, None)
        condition, indicators = _guess_labels(free, choices, len(tables) > 1 or bool(targets))
    return replace(choices, condition=condition or "", indicators=indicators, targets=targets)


def _guess_labels(
    columns: dict[str, list[Column]], choices: Choices, grouped: bool
) -> tuple[str, tuple[str, ...]]:
    """The condition column or the indicators. `grouped` data need neither."""
    named = [n for n, parts in columns.items() if names_conditions(n) and not _is_measured(parts)]
    best = [name for name in named if folded(name) == "condition"] or named
    if len(best) == 1 and not (is_indicator(columns[best[0]]) and folded(best[0]) != "condition"):
        return best[0], ()
    if grouped and len(best) < 2:
        return (best[0] if best else ""), ()
    plain = {
        n: parts
        for n, parts in columns.items()
        if not names_bookkeeping(n) or folded(n) == "sample"
    }
    switches = tuple(n for n, parts in plain.items() if is_indicator(parts) and not parts[0].aside)
    coded = label_like(columns)
    labels = [
        name
        for name, parts in plain.items()
        if name not in switches
        and (name in coded or (_is_text(parts) and parts[0].repeats))
        # Numbers with a stray word are labels only if they are few.
        and (parts[0].values is None or len(parts[0].labels[0]) <= 20)
        and len(set(parts[0].labels[0]) - {""}) > 1
        and sum(map(bool, parts[0].labels[0])) > 1
    ]
    if choices.indicators is not None:
        switches = ()
    rivals = [name for name in best if name not in switches] or labels
    if len(rivals) + bool(switches) > 1:
        raise InputError(
            f"The conditions could be named by {listed([*rivals, *switches])}. "
            "Choose the condition column, or the indicator columns."
        )
    return (rivals[0] if rivals else ""), switches


def label_like(columns: dict[str, list[Column]]) -> set[str]:
    """Columns of a few recurring numbers, such as doses, among columns that are not so."""
    numeric = {
        n: parts
        for n, parts in columns.items()
        if parts[0].values is not None and not parts[0].aside
    }
    few = {name for name, parts in numeric.items() if all(map(_has_few_levels, parts))}
    measured = [numeric[name][0].glimpse for name in numeric if name not in few]
    # Among counts, or in a wide table, a few levels are just a weak signal.
    if len(few) > max(3, len(measured)) or len(measured) < 2 or all(map(_is_whole, measured)):
        return {name for name in few if len(measured) >= 2 and _in_blocks(numeric[name][0])}
    return few


def reason_to_skip(name: str, parts: Sequence[Column], coded: bool) -> str:
    """Why a column of numbers is by default no variable; empty if it is one."""
    first = parts[0]
    if first.aside:
        return f"it is {first.aside}"
    if names_scatter(name):
        return "it is a scatter channel"
    # A time that was measured, unlike one that was logged, does not rise from row to row.
    may_be_id = not words(name).endswith(" time")
    if names_bookkeeping(name) and all(
        _is_sorted(p.glimpse) or (may_be_id and (p.repeats or _is_whole(p.glimpse))) for p in parts
    ):
        return "it looks like an ID, a date or a time"
    if all(map(_counts_rows, parts)):
        return "it numbers the rows"
    if is_indicator(parts):
        return "it holds only 0 and 1"
    return "it holds a few recurring values, like a label" if coded else ""


def _is_text(parts: Sequence[Column]) -> bool:
    return all(part.values is None or part.stray is not None or part.empty for part in parts)


def _is_measured(parts: Sequence[Column]) -> bool:
    return any(
        part.values is not None and not part.repeats and not _is_whole(part.glimpse)
        for part in parts
    )


def _has_few_levels(column: Column) -> bool:
    counts = np.unique(column.glimpse, return_counts=True)[1]
    few = 0 < len(counts) <= min(20, len(column.glimpse) / 4)
    return few and bool(5 * counts.min() >= np.median(counts) > 2)


def _in_blocks(column: Column) -> bool:
    return int(np.count_nonzero(np.diff(column.glimpse))) < len(np.unique(column.glimpse))


def _is_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.round(numbers)).all())


def _is_sorted(numbers: np.ndarray) -> bool:
    return bool(np.mean(numbers[1:] < numbers[:-1]) < 0.2) if len(numbers) > 1 else True


def _counts_rows(column: Column) -> bool:
    numbers = column.glimpse
    return len(numbers) >= 6 and np.mean(numbers[1:] == numbers[:-1] + 1) > 0.75
