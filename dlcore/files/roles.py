"""Guesses at what each column is: a label, an indicator, bookkeeping or a variable."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.errors import InputError
from dlcore.base.phrases import listed
from dlcore.files.choices import Choices
from dlcore.files.control import names_control
from dlcore.files.names import Names, folded, words
from dlcore.files.table import FEW_LABELS, Column, Table
from dlcore.files.vocabulary import (
    ALL_GENES,
    BY_FILE,
    BY_NAME,
    FLAGGED,
    IMPLIED,
    OWN_COLUMNS,
    ROW_BY_ROW,
    SAMPLE_GROUPS,
    is_date,
    names_bookkeeping,
    names_conditions,
    names_counter,
    names_gene,
    names_guides,
    names_held,
    names_position,
    names_setting,
    names_targets,
    names_wells,
)

ON = frozenset({"1", "1.0", "true", "yes", "y", "+"})
_OFF = frozenset({"0", "0.0", "false", "no", "n", "-", "", "na", "nan"})


def is_own(tables: Sequence[Table]) -> bool:
    return all(tuple(c.name for c in table.columns[:3]) == OWN_COLUMNS for table in tables)


def shared_columns(tables: Sequence[Table]) -> dict[str, list[Column]]:
    """The columns that every table has, as the first spells them."""
    found = {c.name: [table.find(c.name) for table in tables] for c in tables[0].columns}
    return {name: parts for name, parts in found.items() if all(parts)}  # type: ignore[misc]


def reserved_columns(choices: Choices) -> set[str | None]:
    """Those that say something about the rows, and so are no variables."""
    named = {choices.condition, choices.targets, choices.do_column, choices.depth, "is_control"}
    return named.union(IMPLIED, choices.indicators or (), choices.wells or (), choices.adjust or ())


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
    """Fill in the condition, indicator, targets and do columns."""
    shared = shared_columns(tables)
    names = Names(shared)
    condition, targets, held = (
        name and names.require(name, "column")
        for name in (choices.condition, choices.targets, choices.do_column)
    )
    indicators = tuple(names.require(name, "column") for name in choices.indicators or ())
    sources = Names([*shared, BY_NAME, BY_FILE])
    wells = choices.wells and tuple(sources.require(name, "column") for name in choices.wells)
    adjust = choices.adjust and tuple(names.require(name, "column") for name in choices.adjust)
    depth = choices.depth and Names([*shared, ALL_GENES]).require(choices.depth, "column")
    taken = {condition, targets, held, depth, *(wells or ()), *(adjust or ())}
    taken.update(map(names.find, choices.variables or ()))
    free = {n: parts for n, parts in shared.items() if n not in taken and n not in IMPLIED}

    def first(fits: Callable[[str], bool]) -> str:
        is_names = (lambda parts: not is_measured(parts)) if is_own(tables) else is_text
        return next((n for n, parts in free.items() if fits(n) and is_names(parts)), "")

    if targets is None:
        targets = first(names_targets)
    if held is None:
        held = FLAGGED if FLAGGED in shared else first(names_held)
    if condition is None and not indicators:
        free = {n: parts for n, parts in free.items() if n not in (targets, held)}
        condition = _named_label(free, grouped=len(tables) > 1 or bool(targets or held))
        if condition and len(tables) > 1:
            condition = _across_tables(condition, free[condition])
        elif not condition and ROW_BY_ROW in shared:
            condition = ROW_BY_ROW
        elif len(tables) == 1 and not (targets or held) and not _divides(shared.get(condition)):
            label, indicators = _likely_labels(free, choices.indicators is None)
            implied = SAMPLE_GROUPS if SAMPLE_GROUPS in shared else ""
            condition = "" if indicators else label or implied or condition
    choices = replace(choices, condition=condition or "", indicators=indicators, wells=wells)
    return replace(choices, targets=targets, do_column=held, adjust=adjust, depth=depth)


def _divides(parts: Sequence[Column] | None) -> bool:
    """A 'stim' that is 1 in every row leaves the conditions to other columns."""
    return parts is not None and len(parts[0].labels[0]) > 1


def _named_label(columns: dict[str, list[Column]], grouped: bool) -> str:
    """The column whose name says that it holds the conditions, if there is one."""
    named = [n for n, parts in columns.items() if names_conditions(n) and not is_measured(parts)]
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
    plain = {
        name: parts[0]
        for name, parts in columns.items()
        if not (names_bookkeeping(name) or names_counter(name) or names_wells(name))
        or folded(name) == "sample"
    }
    genes, guides = (
        [name for name, column in plain.items() if is_named(name) and _holds_labels(column)]
        for is_named in (names_gene, names_guides)
    )
    if genes and guides:  # the guides are the genes' replicates
        return genes[0], ()
    if (named := genes or guides) and plain[named[0]].aside:  # all else describes the cells
        return named[0], ()
    counts = holds_counts(columns)
    binary = [name for name, column in plain.items() if _is_switch([column], counts)]
    switches = tuple(name for name in binary if may_switch and not plain[name].aside)
    numeric = [n for n, c in plain.items() if c.values is not None and not c.aside]
    labels = [
        name
        for name, column in plain.items()
        if name not in binary
        and (_holds_labels(column) or (name in numeric and _is_coded(name, [column])))
        and len(set(column.labels[0]) - {""}) > 1
    ]
    if len(labels) + bool(switches) > 1:
        raise _which([*labels, *switches])
    # Among measurements, a few numbers in no order may be a label or a score.
    few = [name for name in numeric if name not in binary and _has_few_levels(plain[name])]
    if not labels and not switches and not counts and 0 < len(few) <= min(3, len(numeric) - 2):
        raise _which(few)
    return (labels[0] if labels else ""), switches


def _holds_labels(column: Column) -> bool:
    if not is_text([column]):
        return False
    if not column.repeats:  # but a whole screen has thousands of labels, a control's among them
        labels, rows = column.labels
        return FEW_LABELS < len(labels) <= len(rows) / 2 and any(map(names_control, labels))
    labels = [label for label in column.labels[0] if label]
    # Numbers with a stray word are labels only if they are few, and the word recurs.
    coded = column.values is None or (len(labels) <= 20 and column.values.null_count > 1)
    return coded and not all(map(is_date, labels))


def _which(names: Sequence[str]) -> InputError:
    return InputError(
        f"The conditions could be named by {listed(names)}. Choose the condition column or the "
        "indicator columns, or none ('') for a single condition."
    )


def holds_counts(columns: dict[str, list[Column]]) -> bool:
    """Whether low counts are usual here, so that a column of 0 and 1 is just one more of them."""
    low = [
        seen.min() == 0 and np.mean(seen <= 2) > 0.02 and is_whole(seen) and not _in_blocks(first)
        for first, *_ in columns.values()
        if first.values is not None
        and len(seen := first.glimpse)
        and not np.isin(seen, (0, 1)).all()
    ]
    return 2 * sum(map(bool, low)) > len(low)


def _is_switch(parts: Sequence[Column], among_counts: bool) -> bool:
    may_be_count = among_counts and all(p.values is not None and not _in_blocks(p) for p in parts)
    return is_indicator(parts) and not may_be_count


def _is_coded(name: str, parts: Sequence[Column]) -> bool:
    """Whether numbers stand for a setting such as a dose. Being few is not enough."""
    named = names_setting(name)
    return all(
        part.repeats and ((named and len(np.unique(part.glimpse)) <= 50) or _in_blocks(part))
        for part in parts
    )


def reason_to_skip(name: str, parts: Sequence[Column], among_counts: bool) -> str:
    """Why a column of numbers is by default no variable; empty if it is one."""
    first = parts[0]
    if first.aside:
        return f"it is {first.aside}"
    if names_position(name):
        return "it is a position in an image"
    # A time that was measured, unlike one that was logged, does not rise from row to row.
    may_be_id = not words(name).endswith(" time")
    if not any(len(part.glimpse) for part in parts):
        return ""
    if names_bookkeeping(name) and all(
        _is_sorted(p.glimpse) or (may_be_id and (p.repeats or is_whole(p.glimpse))) for p in parts
    ):
        return "it looks like an ID, a date or a time"
    if all(map(_counts_rows, parts)) or (names_counter(name) and all(map(_may_number, parts))):
        return "it numbers the rows"
    if _is_switch(parts, among_counts):
        return "it holds only 0 and 1"
    if _is_coded(name, parts):
        sign = "its name is that of a setting" if names_setting(name) else "they come in blocks"
        return f"it holds a few recurring values, and {sign}"
    return ""


def is_text(parts: Sequence[Column]) -> bool:
    return all(part.values is None or part.stray is not None or part.empty for part in parts)


def is_measured(parts: Sequence[Column]) -> bool:
    return any(
        part.values is not None and not part.repeats and not is_whole(part.glimpse)
        for part in parts
    )


def _has_few_levels(column: Column) -> bool:
    counts = np.unique(column.glimpse, return_counts=True)[1]
    few = 0 < len(counts) <= min(20, len(column.glimpse) / 4)
    return few and bool(5 * counts.min() >= np.median(counts) > 2)


def _in_blocks(column: Column) -> bool:
    """Whether each of several values fills one run of rows."""
    if np.count_nonzero(np.diff(column.glimpse)) >= len(np.unique(column.glimpse)):
        return False
    numbers = (numbers := column.numbers())[~np.isnan(numbers)]
    counts = np.unique(numbers, return_counts=True)[1]
    return bool(np.count_nonzero(np.diff(numbers)) + 1 == len(counts) > 1 and counts.min() > 1)


def is_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.round(numbers)).all())


def _is_sorted(numbers: np.ndarray) -> bool:
    return bool(np.mean(numbers[1:] < numbers[:-1]) < 0.2) if len(numbers) > 1 else True


def _may_number(column: Column) -> bool:
    """Running numbers rise, or come equally often. Counts bunch around their mean."""
    numbers = column.glimpse
    if _is_sorted(numbers):
        return True
    counts = np.unique(numbers, return_counts=True)[1]
    return is_whole(numbers) and bool(counts.max() <= 2 * counts.min() or _has_few_levels(column))


def _counts_rows(column: Column) -> bool:
    numbers = column.glimpse
    return len(numbers) >= 6 and np.mean(numbers[1:] == numbers[:-1] + 1) > 0.75
