"""Validated data: one covariance matrix a condition, the control first."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed

MAX_VARIABLES = 200
MAX_CONDITIONS = 500
MAX_SIZE = 10**12
# Below this share of its variance, what the other columns leave of a column is rounding error.
_COLLINEAR = 1e-9

DoTargets: TypeAlias = Mapping[Any, Iterable[str]]
DO_FORM = "Give the targets as a dict from a condition's name to its variables."


class Moments(NamedTuple):
    """What a score reads of a study, for variables divided by their `scales`."""

    covariances: np.ndarray
    """m × p × p."""
    means: np.ndarray | None = None
    """m × p."""


@dataclass(frozen=True, eq=False)
class Study:
    """Measurements of p variables under m conditions. `conditions[0]` is the control.

    Build one with `from_samples` or `from_covariances`. Studies with the same content are equal.
    """

    variables: tuple[str, ...]
    conditions: tuple[str, ...]
    sizes: tuple[int, ...]
    covariances: np.ndarray = field(repr=False)
    """m × p × p, each centred on its own mean, with divisor n − 1. Zero for a single row."""
    do: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The variables that each condition sets from outside."""
    means: np.ndarray | None = field(default=None, repr=False)
    """m × p, or None for a study made from covariances."""
    samples: tuple[np.ndarray, ...] | None = field(default=None, repr=False)
    """An n × p array a condition, or None for a study made from covariances."""
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The variables that each condition was aimed at, however it acts on them."""

    def __post_init__(self) -> None:
        self.covariances.flags.writeable = False
        _check_variation(self)
        _check_collinearity(self)

    @classmethod
    def from_samples(
        cls,
        samples: Mapping[Any, Any],
        control: Any = None,
        do: DoTargets | None = None,
        targets: DoTargets | None = None,
    ) -> Study:
        """From a table (rows × variables) a condition. The control defaults to the first.

        Columns are matched by name; those of plain arrays are named X1, X2, ...
        """
        tables = _control_first(samples, control)
        variables = _shared_variables(tables)
        arrays = tuple(_numbers(table, variables, name) for name, table in tables.items())
        sizes = _checked_sizes(tables, map(len, arrays), least=1)
        means, covariances = map(np.array, zip(*map(mean_and_covariance, arrays), strict=True))
        held, aimed = (checked_targets(each, tuple(tables), variables) for each in (do, targets))
        return cls(variables, tuple(tables), sizes, covariances, held, means, arrays, aimed)

    @classmethod
    def from_covariances(
        cls,
        covariances: Mapping[Any, Any],
        sizes: Mapping[Any, int],
        control: Any = None,
        do: DoTargets | None = None,
    ) -> Study:
        """From a covariance matrix and a sample size a condition."""
        tables = _control_first(covariances, control)
        variables = _shared_variables(tables)
        if not hasattr(sizes, "items"):
            raise InputError("Give the sizes as a dict from each condition's name to its rows.")
        size_of = {str(name): size for name, size in sizes.items()}
        if missing := [name for name in tables if name not in size_of]:
            raise InputError(f"No sample size for {listed(missing)}. Add it to `sizes`.")
        counts = _checked_sizes(tables, (size_of[name] for name in tables), least=2)
        matrices = [_covariance(table, variables, name) for name, table in tables.items()]
        held = checked_targets(do, tuple(tables), variables)
        return cls(variables, tuple(tables), counts, np.array(matrices), held)

    @property
    def control(self) -> str:
        return self.conditions[0]

    @property
    def total_size(self) -> int:
        return sum(self.sizes)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each condition's share of the rows (π)."""
        return np.array(self.sizes) / self.total_size

    @cached_property
    def held(self) -> np.ndarray:
        """m × p, true where the variable is a do-target of the condition."""
        return self._marked(self.do)

    @cached_property
    def declared(self) -> np.ndarray:
        """m × p, true where the condition names the variable, in `targets` or in `do`."""
        return self._marked(self.targets) | self.held

    def names_of(self, marked: np.ndarray) -> dict[str, tuple[str, ...]]:
        """The variables that are true in an m × p matrix, by condition, as `do` lists them."""
        rows = zip(self.conditions, marked, strict=True)
        return {name: tuple(compress(self.variables, row)) for name, row in rows if row.any()}

    def position_of(self, condition: str) -> int:
        return _position(condition, self.conditions)

    def _marked(self, targets: Mapping[str, tuple[str, ...]]) -> np.ndarray:
        return np.array(
            [[v in targets.get(name, ()) for v in self.variables] for name in self.conditions]
        )

    @cached_property
    def pooled(self) -> np.ndarray:
        """The covariance within conditions, averaged by their sizes.

        Where every condition is a single row, it is the covariance of those rows.
        """
        if not self.freedom:
            return self.overall
        weights = np.array(self.sizes) * (np.array(self.sizes) > 1)
        return np.einsum("e,eij->ij", weights / weights.sum(), self.covariances)

    @cached_property
    def overall(self) -> np.ndarray:
        """The covariance of all rows together, whatever their condition."""
        sizes = np.array(self.sizes)
        scatter = np.tensordot(sizes - 1, self.covariances, 1)
        if self.means is not None:
            moved = self.means - self.means[0]
            moved -= self.weights @ moved
            scatter = scatter + moved.T * sizes @ moved
        return scatter / (self.total_size - 1)

    @property
    def freedom(self) -> int:
        """The rows that show the variation within conditions."""
        return self.total_size - len(self.conditions)

    @cached_property
    def constant(self) -> np.ndarray:
        """m × p, true where a condition has several rows and one value of the variable."""
        flat = np.diagonal(self.covariances, axis1=1, axis2=2) <= 1e-200
        return np.asarray(flat & (np.array(self.sizes) > 1)[:, None])

    @cached_property
    def scales(self) -> np.ndarray:
        """Each variable's pooled standard deviation: the unit of standardized results."""
        return np.sqrt(np.diag(self.pooled))

    def standardize(self, covariances: np.ndarray) -> np.ndarray:
        """One covariance matrix or a stack, for the variables divided by their `scales`."""
        return covariances / np.outer(self.scales, self.scales)

    @cached_property
    def moments(self) -> Moments:
        """The covariances and means, standardized. The means are measured from the control's."""
        return self.moments_of(self)

    def moments_of(self, other: Study) -> Moments:
        """Those of `other`, such as a resample, on this study's standardized scale."""
        if self.means is None or other.means is None:
            return Moments(self.standardize(other.covariances))
        means = (other.means - self.means[0]) / self.scales
        return Moments(self.standardize(other.covariances), means)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the whole content."""
        labels = [self.variables, self.conditions, self.sizes, sorted(self.do.items())]
        labels.append(sorted(self.targets.items()))
        digest = hashlib.sha256(json.dumps(labels).encode())
        for array in (
            self.covariances,
            *(self.samples or ([] if self.means is None else [self.means])),
        ):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def rows(self, condition: str) -> pd.DataFrame:
        """One condition's samples."""
        if self.samples is None:
            raise InputError(
                "This needs the measured rows, and the study holds covariances only. "
                "Build it with Study.from_samples."
            )
        position = _position(condition, self.conditions)
        return pd.DataFrame(self.samples[position], columns=list(self.variables))

    def select(self, conditions: Sequence[str]) -> Study:
        """The study of just these conditions. The first one named is its control."""
        conditions = as_names(conditions)
        kept = [_position(name, self.conditions) for name in conditions]
        if not kept:
            raise InputError("No condition is chosen. Choose at least one.")
        return replace(
            self,
            conditions=tuple(self.conditions[e] for e in kept),
            sizes=tuple(self.sizes[e] for e in kept),
            covariances=self.covariances[kept],
            do={name: targets for name, targets in self.do.items() if name in conditions},
            targets={name: aimed for name, aimed in self.targets.items() if name in conditions},
            means=None if self.means is None else self.means[kept],
            samples=None if self.samples is None else tuple(self.samples[e] for e in kept),
        )

    def without_rows(self, order: Sequence[int] | np.ndarray | None = None) -> Study:
        """Just the moments, which are light to copy. `order` rearranges the variables."""
        if order is None:
            return replace(self, samples=None)
        return replace(
            self,
            variables=tuple(self.variables[k] for k in order),
            covariances=self.covariances[:, order][:, :, order],
            means=None if self.means is None else self.means[:, order],
            samples=None,
        )

    def with_do(self, do: DoTargets) -> Study:
        """The same data with these do-targets."""
        return replace(self, do=checked_targets(do, self.conditions, self.variables))

    def with_targets(self, targets: DoTargets) -> Study:
        """The same data with these declared targets."""
        return replace(self, targets=checked_targets(targets, self.conditions, self.variables))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def check_shape(variables: int, conditions: int) -> None:
    """Refuse a study beyond the limits, before any work is spent on it."""
    if not 2 <= variables <= MAX_VARIABLES:
        raise InputError(
            f"A study needs 2 to {MAX_VARIABLES} variables, and this one has {variables}. "
            "Choose the variables to analyse."
        )
    if not 1 <= conditions <= MAX_CONDITIONS:
        raise InputError(
            f"A study needs 1 to {MAX_CONDITIONS} conditions, and this one has {conditions}. "
            "Check which column or files name the conditions."
        )


def as_names(names: Any) -> tuple[str, ...]:
    """Distinct names as text, from a list of them, from one alone or from None."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(dict.fromkeys(map(str, names)))


def _position(condition: str, conditions: Sequence[str]) -> int:
    if condition not in conditions:
        raise InputError(
            f"Unknown condition '{condition}'. The conditions are {listed(conditions, 20)}."
        )
    return conditions.index(condition)


def _control_first(tables: Mapping[Any, Any], control: Any) -> dict[str, pd.DataFrame]:
    if not isinstance(tables, Mapping) or not tables:
        raise InputError("Give the data as a dict from each condition's name to its table.")
    names = [str(name) for name in tables]
    _require_distinct(names, "The data name the condition")
    pairs = list(zip(names, tables.values(), strict=True))
    if control is not None:
        pairs.insert(0, pairs.pop(_position(str(control), names)))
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


def _shared_variables(tables: dict[str, pd.DataFrame]) -> tuple[str, ...]:
    control, first = next(iter(tables.items()))
    check_shape(first.shape[1], len(tables))
    for name, table in tables.items():
        _require_distinct(table.columns, f"Condition '{name}' has the column")
        if odd := sorted(set(first.columns) ^ set(table.columns)):
            raise InputError(
                f"Conditions '{control}' and '{name}' differ in the columns {listed(odd)}. "
                "Give every condition the same variables."
            )
    return tuple(first.columns)


def _numbers(table: pd.DataFrame, variables: Sequence[str], condition: str) -> np.ndarray:
    values = np.empty((len(table), len(variables)), order="F")
    for k, name in enumerate(variables):
        column = table[name]
        numbers = column if column.dtype.kind in "fiub" else _parsed(column)
        values[:, k] = numbers.to_numpy(dtype=float, na_value=np.nan)
        if len(bad := np.flatnonzero(~(np.abs(values[:, k]) < 1e100))):
            value = column.iloc[bad[0]]
            found = "a gap" if pd.isna(value) else f"'{value}', which is not a usable number,"
            raise InputError(
                f"Column '{name}' of condition '{condition}' has {found} in row {bad[0] + 1}. "
                "Correct it, or drop the row or the column."
            )
    values.flags.writeable = False
    return values


def _parsed(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column.astype(str), errors="coerce")


def _checked_sizes(conditions: Iterable[str], sizes: Iterable[int], least: int) -> tuple[int, ...]:
    checked = []
    for name, size in zip(conditions, sizes, strict=True):
        if not isinstance(size, int | float | np.number) or not size <= MAX_SIZE or size % 1:
            raise InputError(
                f"The size of '{name}' is {size!r}. Give a whole number up to {MAX_SIZE:,}."
            )
        if size < least:
            raise InputError(
                f"Condition '{name}' has {size} row{'' if size == 1 else 's'}, and needs at "
                f"least {least}. Add rows or leave the condition out."
            )
        checked.append(int(size))
    return tuple(checked)


def mean_and_covariance(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Subtracting the first row first leaves a constant column exactly zero.
    centred = rows - rows[0]
    offset = centred.mean(axis=0)
    centred -= offset
    return rows[0] + offset, centred.T @ centred / max(len(rows) - 1, 1)


def _covariance(table: pd.DataFrame, variables: Sequence[str], condition: str) -> np.ndarray:
    problem = f"The matrix of condition '{condition}' is not a covariance matrix"
    if table.shape[0] != table.shape[1]:
        raise InputError(f"{problem}: it is not square. For rows of data use Study.from_samples.")
    labels = [str(label) for label in table.index]
    if set(labels) != set(variables):
        labels = list(table.columns)
    matrix = _numbers(table, variables, condition)[[labels.index(name) for name in variables]]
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
    targets = {}
    for condition, names in (do or {}).items():
        _position(str(condition), conditions)
        chosen = set(as_names(names))
        if unknown := sorted(chosen.difference(variables)):
            raise InputError(
                f"Unknown target {listed(unknown)} in condition '{condition}'. "
                f"The variables are {listed(variables, 20)}."
            )
        if chosen:
            targets[str(condition)] = tuple(name for name in variables if name in chosen)
    return targets


def _check_variation(study: Study) -> None:
    p, rows, names = len(study.variables), study.total_size, np.array(study.variables)
    # The means of several conditions show variation too, but only beside those of others.
    needed = max(p, 3) if study.means is not None and len(study.sizes) > 2 else p + len(study.sizes)
    if rows < needed:
        raise InputError(
            f"{counted(rows, 'row')} in {counted(len(study.sizes), 'condition')} are too few for "
            f"{p} variables. Use at least {needed} rows in all, or fewer variables."
        )
    if (never := np.diag(study.pooled) <= 1e-200).any():
        where = " within any condition" * bool(study.freedom)
        raise InputError(f"Column {listed(names[never])} does not vary{where}. Leave it out.")
    if study.held.all():
        raise InputError(
            "Every variable is a do-target in every condition, so none can show an effect. "
            "Mark only those that a condition sets from outside."
        )


def _check_collinearity(study: Study) -> None:
    p = len(study.variables)
    covariance = study.pooled if study.freedom >= p else study.overall
    correlation = covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))
    if len(copies := np.argwhere(np.triu(1 - correlation**2 < _COLLINEAR, k=1))):
        a, b = (study.variables[k] for k in copies[0])
        raise InputError(f"Column '{b}' is a copy or a multiple of '{a}'. Leave one of them out.")
    values, vectors = np.linalg.eigh(correlation)
    if study.total_size > p and values[0] < _COLLINEAR:
        involved = np.array(study.variables)[np.abs(vectors[:, 0]) > 1e-3]
        raise InputError(
            f"The columns {listed(involved)} determine each other exactly, as a total and its "
            "parts do. Leave one of them out."
        )
