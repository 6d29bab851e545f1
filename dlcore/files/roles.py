"""Guesses at what each column is: a label, an indicator, bookkeeping or a variable."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.choices import Choices
from dlcore.files.names import Names, folded, words
from dlcore.files.table import Column, Table
from dlcore.files.vocabulary import (
    OWN_COLUMNS,
    names_bookkeeping,
    names_conditions,
    names_counter,
    names_position,
    names_scatter,
    names_setting,
    names_targets,
)

ON = frozenset({"1", "1.0", "true", "yes", "y", "+"})
_OFF = frozenset({"0", "0.0", "false", "no", "n", "-", "", "na", "nan"})


_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/. ](\d\d?|[A-Z][a-z]{2})[-/. ]\d{4}")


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
        condition = _named_label(free, grouped=len(tables) > 1 or bool(targets))
        if condition and len(tables) > 1:
            condition = _across_tables(condition, free[condition])
        elif not condition and len(tables) == 1 and not targets:
            condition, indicators = _likely_labels(free, choices.indicators is None)
    return replace(choices, condition=condition or "", indicators=indicators, targets=targets)


def _named_label(columns: dict[str, list[Column]], grouped: bool) -> str:
    """The column whose name says that it holds the conditions, if there is one."""
    named = [n for n, parts in columns.items() if names_conditions(n) and not _is_measured(parts)]
    if exact := [name for name in named if folded(name) == "condition"]:
        return exact[0]
    # A 0/1 column called 'stim' may be one indicator of several.
    named = [name for name in named if grouped or not is_indicator(columns[name])]
    if len(named) > 1:
        raise _which(named)
    return named[0] if named else ""


def _across_tables(name: str, parts: Sequence[Column]) -> str:
    """The column if it agrees with the split into files or is plainly meant, else none."""
    labels = [set(part.labels[0]) - {""} for part in parts]
    distinct = len(set().union(*labels))
    if distinct < 2:
        return ""
    if folded(name) == "condition" or distinct == sum(map(len, labels)):
        return name
    raise InputError(
        f"The conditions could be the files or sheets, or be named by '{name}'. Choose that as "
        "the condition column, or none ('') to make each file or sheet a condition."
    )


def _likely_labels(
    columns: dict[str, list[Column]], may_switch: bool
) -> tuple[str, tuple[str, ...]]:
    """The condition column or the indicators of a lone table, told from their values."""
    coded = label_like(columns)
    plain = {
        name: parts
        for name, parts in columns.items()
        if not (names_bookkeeping(name) or names_counter(name)) or folded(name) == "sample"
    }
    binary = [name for name, parts in plain.items() if is_indicator(parts)]
    switches = tuple(name for name in binary if may_switch and not plain[name][0].aside)
    labels = [
        n for n, (c,) in plain.items() if n not in binary and (n in coded or _holds_labels(c))
    ]
    labels = [name for name in labels if len(set(plain[name][0].labels[0]) - {""}) > 1]
    # A few numbers in no order may as well be a measured score.
    doubtful = any(
        n in coded and not names_setting(n) and not _in_blocks(plain[n][0]) for n in labels
    )
    if len(labels) + bool(switches) > 1 or doubtful:
        raise _which([*labels, *switches])
    return (labels[0] if labels else ""), switches


def _holds_labels(column: Column) -> bool:
    if not _is_text([column]) or not column.repeats:
        return False
    labels = [label for label in column.labels[0] if label]
    # Numbers with a stray word are labels only if they are few.
    return not all(map(_DATE.match, labels)) and (column.values is None or len(labels) <= 20)


def _which(names: Sequence[str]) -> InputError:
    return InputError(
        f"The conditions could be named by {listed(names)}. Choose the condition column or the "
        "indicator columns, or none ('') for a single condition."
    )


def label_like(columns: dict[str, list[Column]]) -> set[str]:
    """Columns of a few recurring numbers, such as doses, among columns that are not so."""
    numeric = {
        n: parts
        for n, parts in columns.items()
        if parts[0].values is not None and not parts[0].aside
    }
    few = {
        name
        for name, parts in numeric.items()
        if all(
            p.repeats and (_has_few_levels(p) or _in_blocks(p) or names_setting(name))
            for p in parts
        )
    }
    measured = [numeric[name][0].glimpse for name in numeric if name not in few]
    # Among counts, or in a wide table, a few levels are just a weak signal.
    if len(few) > max(3, len(measured)) or len(measured) < 2 or all(map(_is_whole, measured)):
        return {
            name
            for name in few
            if len(measured) >= 2 and (_in_blocks(numeric[name][0]) or names_setting(name))
        }
    return few


def reason_to_skip(name: str, parts: Sequence[Column], coded: bool) -> str:
    """Why a column of numbers is by default no variable; empty if it is one."""
    first = parts[0]
    if first.aside:
        return f"it is {first.aside}"
    if names_scatter(name):
        return "it is a scatter channel"
    if names_position(name):
        return "it is a position in an image"
    # A time that was measured, unlike one that was logged, does not rise from row to row.
    may_be_id = not words(name).endswith(" time")
    if names_bookkeeping(name) and all(
        _is_sorted(p.glimpse) or (may_be_id and (p.repeats or _is_whole(p.glimpse))) for p in parts
    ):
        return "it looks like an ID, a date or a time"
    if all(map(_counts_rows, parts)) or (names_counter(name) and all(map(_may_number, parts))):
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


def _may_number(column: Column) -> bool:
    """Running numbers rise, or come equally often. Counts bunch around their mean."""
    numbers = column.glimpse
    if _is_sorted(numbers):
        return True
    counts = np.unique(numbers, return_counts=True)[1]
    return _is_whole(numbers) and bool(counts.max() <= 2 * counts.min() or _has_few_levels(column))


def _counts_rows(column: Column) -> bool:
    numbers = column.glimpse
    return len(numbers) >= 6 and np.mean(numbers[1:] == numbers[:-1] + 1) > 0.75
