"""Leaving out the rows that have gaps, and the columns that say nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dlcore.base.phrases import listed
from dlcore.files.choices import Reading, chosen, told
from dlcore.files.rows import Rows, add_by
from dlcore.files.table import LeftOut, row_list

_GAP_CODES = (-99999, -9999, -999, -99, 999, 9999, 99999)
_SATURATED = 0.95


def blank_codes(rows: Rows) -> Iterator[str]:
    """Make a gap of a code such as -999 that lies far from a column's other values, and say so."""
    samples = list(rows.samples.values())
    low, high = _ranges(samples)
    for ends in (np.fmin.reduce(low), np.fmax.reduce(high)):
        for k in np.flatnonzero(np.isin(ends, _GAP_CODES)).tolist():
            code, values = ends[k], np.concatenate([each[:, k] for each in samples])
            others = values[(values != code) & ~np.isnan(values)]
            if len(others) >= 10 and np.abs(others - code).min() > 2 * np.ptp(others):
                for each in samples:
                    each[each[:, k] == code, k] = np.nan
                name = rows.variables[k]
                yield f"In '{name}', {code:g} is read as a gap: no other value comes near."


def without_useless_columns(
    rows: Rows, wells: np.ndarray | None, reading: Reading
) -> tuple[Rows, Reading]:
    """Those that would take every row of a condition with them, or that do not vary."""
    samples, reasons = rows.samples, {}
    low, high = _ranges(list(samples.values()))
    sizes, top = np.array([len(values) for values in samples.values()]), np.fmax.reduce(high)
    absent = np.isnan(low) & (~np.isnan(low).all(axis=1) & (sizes > 1))[:, None]
    flat = ~(high > low).any(axis=0) & (sizes.max() > 1)
    by_well = _describe_wells(rows, wells)
    saturated = np.ones(len(top), bool)
    for values in samples.values():
        left = np.flatnonzero(saturated)
        saturated[left] = (values[:, left] == top[left]).mean(axis=0) > _SATURATED
    for k, name in enumerate(rows.variables):
        if absent[:, k].any():
            reasons[name] = f"it has no values in {listed(np.array(list(samples))[absent[:, k]])}"
        elif flat[k]:
            reasons[name] = "it does not vary within any condition"
        elif by_well[k]:
            reasons[name] = "it does not vary within any well"
        elif saturated[k]:
            reasons[name] = f"it is saturated, at {top[k]:g} in nearly all rows of every condition"
    rows = rows.with_only([name for name in rows.variables if name not in reasons])
    left_out = [LeftOut("column", name, reason) for name, reason in reasons.items()]
    return rows, told(chosen(reading, variables=rows.variables), left_out)


def _ranges(samples: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.array([end.reduce(values) for values in samples]) for end in (np.fmin, np.fmax))
    return low, high


def _describe_wells(rows: Rows, wells: np.ndarray | None) -> np.ndarray:
    """Whether each column has one value for each well, as a well's count of cells has."""
    alike, shown = np.ones(len(rows.variables), bool), False
    if wells is None:
        return ~alike
    for name, values in rows.samples.items():
        labels = wells[rows.sampled[name]]
        _, first, well = np.unique(labels, return_index=True, return_inverse=True)
        its, shown = values[:, alike], shown or len(first) < len(well)
        usual = its[first[well]]
        alike[alike] = ((its == usual) | (np.isnan(its) & np.isnan(usual))).all(axis=0)
    return alike & shown


def without_gaps(rows: Rows, reading: Reading) -> tuple[Rows, Reading]:
    variables, missing = rows.variables, np.zeros(rows.starts[-1], int)
    counts = np.zeros((len(rows.tables), len(variables)))
    for places, values in rows.blocks("Looking for gaps"):
        if np.isnan(values.sum()):
            missing[places] = (gaps := np.isnan(values)).sum(axis=1)
            tables = np.searchsorted(rows.starts, places, side="right") - 1
            add_by(counts, tables, gaps & ~gaps.all(axis=1, keepdims=True))
    left_out = []
    for table, start, its in zip(rows.tables, rows.starts, counts, strict=False):
        here = missing[start : start + table.size]
        worst = np.argsort(-its, kind="stable")[: np.count_nonzero(its)]
        left_out += [
            LeftOut("rows", row_list(which.nonzero()[0] + table.first_row, f"'{table.name}'"), why)
            for which, why in (
                (here == len(variables), "no values"),
                (
                    (here > 0) & (here < len(variables)),
                    f"a gap in {listed(variables[k] for k in worst)}",
                ),
            )
            if which.any()
        ]
    rows = rows.with_only(complete=missing == 0)
    sizes: Mapping[str, int] = {**reading.sizes, **{c: len(at) for c, at in rows.places.items()}}
    reading = replace(reading, sizes=sizes, gap_rows=int(np.count_nonzero(missing)))
    return rows, told(reading, left_out)
