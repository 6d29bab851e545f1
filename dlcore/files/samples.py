"""Copying the chosen rows and columns out of the tables, once, into a study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.phrases import listed
from dlcore.data.study import Study, study_of_arrays
from dlcore.files.choices import Choices, Reading
from dlcore.files.roles import is_own
from dlcore.files.table import LeftOut, Table, row_list
from dlcore.files.wide import with_genes

_GAP_CODES = (-99999, -9999, -999, -99, 999, 9999, 99999)
_SATURATED = 0.95


def collect_samples(
    groups: Mapping[str, Sequence[tuple[Table, np.ndarray]]],
    wells: Mapping[str, np.ndarray],
    reading: Reading,
    drop_constant: bool,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], Reading]:
    """Each condition's complete rows, their wells, and the reading with what was left out."""
    variables, labels = reading.choices.variables or (), dict(wells)
    samples = {
        name: np.empty((sum(len(rows) for _, rows in parts), len(variables)), order="F")
        for name, parts in groups.items()
    }
    places: dict[Table, list[tuple[np.ndarray, np.ndarray]]] = {}
    for name, parts in groups.items():
        start = 0
        for table, rows in parts:
            places.setdefault(table, []).append((rows, samples[name][start : start + len(rows)]))
            start += len(rows)
    for table, blocks in places.items():
        _fill(with_genes(table, variables), variables, blocks)
    own = is_own(list(places))
    notes = [] if own else list(_blank_codes(list(samples.values()), variables))

    useless = _useless_columns(samples, wells, variables) if drop_constant and not own else {}
    left_out = [LeftOut("column", name, reason) for name, reason in useless.items()]
    used = [k for k, name in enumerate(variables) if name not in useless]
    gap_rows = 0
    for table, blocks in places.items():
        if any(np.isnan(block.sum(axis=0)[used]).any() for _, block in blocks):
            gaps = np.concatenate([np.isnan(block)[:, used] for _, block in blocks])
            numbers = np.concatenate([rows for rows, _ in blocks]) + table.first_row
            blank, partial = gaps.all(axis=1), gaps.any(axis=1) & ~gaps.all(axis=1)
            worst = np.argsort(-(counts := gaps[partial].sum(axis=0)), kind="stable")
            culprits = listed(variables[used[k]] for k in worst if counts[k])
            gap_rows += int(gaps.any(axis=1).sum())
            left_out += [
                LeftOut("rows", row_list(np.sort(numbers[which]), f"'{table.name}'"), reason)
                for which, reason in ((blank, "no values"), (partial, f"a gap in {culprits}"))
                if which.any()
            ]
    places.clear()
    if useless or gap_rows:
        for name, values in samples.items():
            complete = ~np.isnan(values)[:, used].any(axis=1)
            if name in wells:
                labels[name] = wells[name][complete]
            samples[name] = np.asfortranarray(
                values[np.ix_(np.flatnonzero(complete), np.array(used, int))]
            )
    return (
        samples,
        labels,
        replace(
            reading,
            choices=replace(reading.choices, variables=tuple(variables[k] for k in used)),
            sizes={**reading.sizes, **{name: len(values) for name, values in samples.items()}},
            gap_rows=gap_rows,
            notes=(*reading.notes, *notes),
            left_out=(*reading.left_out, *left_out),
        ),
    )


def _fill(
    table: Table, variables: Sequence[str], blocks: list[tuple[np.ndarray, np.ndarray]]
) -> None:
    for k, name in enumerate(variables):
        numbers = table[name].require_numbers(table)
        for rows, block in blocks:
            numbers.take(rows, out=block[:, k], mode="clip")  # other modes copy twice


def _blank_codes(samples: Sequence[np.ndarray], variables: Sequence[str]) -> Iterator[str]:
    """Make a gap of a code such as -999 that lies far from a column's other values, and say so."""
    low = np.fmin.reduce([np.fmin.reduce(rows) for rows in samples])
    high = np.fmax.reduce([np.fmax.reduce(rows) for rows in samples])
    for ends in (low, high):
        for k in np.flatnonzero(np.isin(ends, _GAP_CODES)).tolist():
            code, values = ends[k], np.concatenate([rows[:, k] for rows in samples])
            others = values[(values != code) & ~np.isnan(values)]
            if len(others) >= 10 and np.abs(others - code).min() > 2 * np.ptp(others):
                for rows in samples:
                    rows[rows[:, k] == code, k] = np.nan
                yield f"In '{variables[k]}', {code:g} is read as a gap: no other value comes near."


def _useless_columns(
    samples: Mapping[str, np.ndarray], wells: Mapping[str, np.ndarray], variables: Sequence[str]
) -> dict[str, str]:
    """Columns that would take every row of a condition with them, or that do not vary."""
    low = np.array([np.fmin.reduce(values) for values in samples.values()])
    high = np.array([np.fmax.reduce(values) for values in samples.values()])
    measured = ~np.isnan(low).all(axis=1)
    sizes = np.array([len(values) for values in samples.values()])
    reasons, top = {}, np.fmax.reduce(high)
    for k, name in enumerate(variables):
        absent = np.isnan(low[:, k]) & measured & (sizes > 1)
        if absent.any():
            reasons[name] = f"it has no values in {listed(np.array(list(samples))[absent])}"
        elif not (high[:, k] > low[:, k]).any() and sizes.max() > 1:
            reasons[name] = "it does not vary within any condition"
        elif wells and _describes_wells([(rows[:, k], wells[c]) for c, rows in samples.items()]):
            reasons[name] = "it does not vary within any well"
        elif all((rows[:, k] == top[k]).mean() > _SATURATED for rows in samples.values()):
            reasons[name] = f"it is saturated, at {top[k]:g} in nearly all rows of every condition"
    return reasons


def _describes_wells(conditions: Sequence[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Whether a column has one value for each well, as a well's count of cells has."""
    for values, labels in conditions:
        one = np.empty(labels.max() + 1)
        one[labels] = values
        if not np.array_equal(one[labels], values, equal_nan=True):
            return False
    return any(len(labels) > labels.max() + 1 for _, labels in conditions)


def study_of(
    samples: Mapping[str, np.ndarray], wells: Mapping[str, np.ndarray], choices: Choices
) -> Study:
    """As Study.from_samples, which would copy the rows twice more."""
    ordered = {name: samples[name] for name in choices.conditions or ()}
    do, targets = (dict(pairs or ()) for pairs in (choices.do, choices.aimed_at))
    return study_of_arrays(choices.variables or (), ordered, do, targets, wells)
