"""The limits of a study, and the checks that turn a caller's input into its parts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import LARGEST, InputError
from dlcore.base.phrases import counted, listed

MAX_VARIABLES = 2000
MAX_CONDITIONS = 5000
MAX_SIZE = 10**12
# Below this share of its variance, what the other columns leave of a column is rounding error.
_COLLINEAR = 1e-9

DoTargets: TypeAlias = Mapping[Any, Iterable[str]]
DO_FORM = "Give the targets as a dict from a condition's name to its variables."


def check_shape(variables: int, conditions: int) -> None:
    """Refuse a study beyond the limits, before any work is spent on it."""
    if not 2 <= variables <= MAX_VARIABLES:
        raise InputError(
            f"A study needs 2 to {MAX_VARIABLES:,} variables, and this one has {variables:,}. "
            "Choose the variables to analyse."
        )
    if not 1 <= conditions <= MAX_CONDITIONS:
        raise InputError(
            f"A study needs 1 to {MAX_CONDITIONS:,} conditions, and this one has {conditions:,}. "
            "Check which column or files name the conditions."
        )


def as_names(names: Any) -> tuple[str, ...]:
    """Distinct names as text, from a list of them, from one alone or from None."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(dict.fromkeys(map(str, names)))


def position_among(condition: str, conditions: Sequence[str]) -> int:
    if condition not in conditions:
        raise InputError(
            f"Unknown condition '{condition}'. The conditions are {listed(conditions, 20)}."
        )
    return conditions.index(condition)


def control_first(tables: Mapping[Any, Any], control: Any) -> dict[str, pd.DataFrame]:
    if not isinstance(tables, Mapping) or not tables:
        raise InputError("Give the data as a dict from each condition's name to its table.")
    names = [str(name) for name in tables]
    _require_distinct(names, "The data name the condition")
    pairs = list(zip(names, tables.values(), strict=True))
    if control is not None:
        pairs.insert(0, pairs.pop(position_among(str(control), names)))
    return {name: _frame(table, name) for name, table in pairs}


def _frame(table: Any, condition: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        named = table.copy(deep=False)  # `rename` would copy the rows
        named.columns = list(map(str, table.columns))
        return named
    try:
        return pd.DataFrame(table).rename(
            columns=lambda c: c if isinstance(c, str) else f"X{c + 1}"
        )
    except (TypeError, ValueError):
        raise InputError(
            f"Condition '{condition}' is not a table. Give a DataFrame or a 2-D array."
        ) from None


def _require_distinct(names: Iterable[str], subject: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{subject} {listed(twice)} twice. Rename or remove one.")


def shared_variables(tables: dict[str, pd.DataFrame]) -> tuple[str, ...]:
    control, first = next(iter(tables.items()))
    check_shape(first.shape[1], len(tables))
    for name, table in tables.items():
        if name != control and table.columns.equals(first.columns):
            continue
        _require_distinct(table.columns, f"Condition '{name}' has the column")
        if odd := sorted(set(first.columns) ^ set(table.columns)):
            raise InputError(
                f"Conditions '{control}' and '{name}' differ in the columns {listed(odd)}. "
                "Give every condition the same variables."
            )
    return tuple(first.columns)


def checked_numbers(table: pd.DataFrame, variables: Sequence[str], condition: str) -> np.ndarray:
    if all(isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in set(table.dtypes)):
        values = np.array(table.reindex(columns=variables), dtype=float, order="F")
        if (np.abs(values) < LARGEST).all():
            return values
    values = np.empty((len(table), len(variables)), order="F")
    for k, name in enumerate(variables):
        column = table[name]
        numbers = column if column.dtype.kind in "fiub" else _parsed(column)
        values[:, k] = numbers.to_numpy(dtype=float, na_value=np.nan)
        if len(bad := np.flatnonzero(~(np.abs(values[:, k]) < LARGEST))):
            value = column.iloc[bad[0]]
            found = "a gap" if pd.isna(value) else f"'{value}', which is not a usable number,"
            raise InputError(
                f"Column '{name}' of condition '{condition}' has {found} in row {bad[0] + 1}. "
                "Correct it, or drop the row or the column."
            )
    return values


def _parsed(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column.astype(str), errors="coerce")


def checked_sizes(conditions: Iterable[str], sizes: Iterable[int], least: int) -> tuple[int, ...]:
    checked = []
    for name, size in zip(conditions, sizes, strict=True):
        if not isinstance(size, int | float | np.number) or not size <= MAX_SIZE or size % 1:
            raise InputError(
                f"The size of '{name}' is {size!r}. Give a whole number up to {MAX_SIZE:,}."
            )
        if size < least:
            raise InputError(
                f"Condition '{name}' has {counted(int(size), 'row')}, and needs at "
                f"least {least}. Add rows or leave the condition out."
            )
        checked.append(int(size))
    return tuple(checked)


def checked_covariance(table: pd.DataFrame, variables: Sequence[str], condition: str) -> np.ndarray:
    problem = f"The matrix of condition '{condition}' is not a covariance matrix"
    if table.shape[0] != table.shape[1]:
        raise InputError(f"{problem}: it is not square. For rows of data use Study.from_samples.")
    labels = [str(label) for label in table.index]
    if set(labels) != set(variables):
        labels = list(table.columns)
    matrix = checked_numbers(table, variables, condition)[
        [labels.index(name) for name in variables]
    ]
    spread = np.sqrt(np.abs(np.diag(matrix)))
    spread[spread == 0] = 1
    unitless = matrix / np.outer(spread, spread)
    if not np.allclose(unitless, unitless.T, atol=1e-6):
        raise InputError(f"{problem}: it is not symmetric. Check how it was computed.")
    if np.linalg.eigvalsh(unitless)[0] < -1e-6:
        raise InputError(f"{problem}: it has a negative eigenvalue. Check how it was computed.")
    return (matrix + matrix.T) / 2


def checked_targets(
    do: DoTargets | None, conditions: Sequence[str], variables: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    if do and not isinstance(do, Mapping):
        raise InputError(DO_FORM)
    targets, known, place = {}, set(conditions), {name: k for k, name in enumerate(variables)}
    for condition, names in (do or {}).items():
        if str(condition) not in known:
            position_among(str(condition), conditions)
        chosen = set(as_names(names))
        if unknown := sorted(name for name in chosen if name not in place):
            raise InputError(
                f"Unknown target {listed(unknown)} in condition '{condition}'. "
                f"The variables are {listed(variables, 20)}."
            )
        if chosen:
            targets[str(condition)] = tuple(sorted(chosen, key=place.__getitem__))
    return targets


def checked_wells(
    wells: Mapping[Any, Any] | None, sizes: Mapping[str, int]
) -> dict[str, np.ndarray]:
    if wells is not None and not isinstance(wells, Mapping):
        raise InputError(
            "Give the wells as a dict from a condition's name to a label for each row."
        )
    checked = {}
    for condition, given in (wells or {}).items():
        position_among(name := str(condition), list(sizes))
        labels = pd.Series(list(given) if pd.api.types.is_list_like(given) else [])
        if len(labels) != sizes[name]:
            raise InputError(
                f"Condition '{name}' has {counted(sizes[name], 'row')}, and its wells have "
                f"{counted(len(labels), 'label')}. Give a label for each row."
            )
        if labels.isna().any():
            row = labels.isna().argmax() + 1
            raise InputError(f"Row {row} of condition '{name}' has no well. Give it a label.")
        checked[name] = pd.factorize(labels.astype(str) if labels.dtype == object else labels)[0]
    return checked


def check_rows(variables: int, sizes: Sequence[int], has_means: bool) -> None:
    # The means of several conditions show variation too, but only beside those of others.
    needed = max(variables, 3) if has_means and len(sizes) > 2 else variables + len(sizes)
    if sum(sizes) < needed:
        raise InputError(
            f"{counted(sum(sizes), 'row')} in {counted(len(sizes), 'condition')} are too few for "
            f"{variables} variables. Use at least {needed} rows in all, or fewer variables."
        )


def check_variation(variables: Sequence[str], covariance: np.ndarray, where: str) -> None:
    if (never := np.diag(covariance) <= 1e-200).any():
        names = listed(np.array(variables)[never])
        raise InputError(f"Column {names} does not vary{where}. Leave it out.")


def check_collinearity(variables: Sequence[str], covariance: np.ndarray, rows: int) -> None:
    correlation = covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))
    if len(copies := np.argwhere(np.triu(1 - correlation**2 < _COLLINEAR, k=1))):
        a, b = (variables[k] for k in copies[0])
        raise InputError(f"Column '{b}' is a copy or a multiple of '{a}'. Leave one of them out.")
    with suppress(np.linalg.LinAlgError):  # a tenth of the work, and it nearly always settles it
        np.linalg.cholesky(correlation - _COLLINEAR * np.eye(len(variables)))
        return
    values, vectors = np.linalg.eigh(correlation)
    if rows > len(variables) and values[0] < _COLLINEAR:
        involved = np.array(variables)[np.abs(vectors[:, 0]) > 1e-3]
        raise InputError(
            f"The columns {listed(involved)} determine each other exactly, as a total and its "
            "parts do. Leave one of them out."
        )
