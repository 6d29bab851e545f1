"""Taking out what a batch, donor, cell type or number adds to each variable.

Its effect is estimated from the differences within conditions alone, as in an analysis of
covariance. So it takes nothing from a perturbation that happens to be common in some batch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError
from dlcore.base.phrases import counted, listed
from dlcore.files.grouping import same_label
from dlcore.files.roles import is_text
from dlcore.files.rows import Rows, Step, add_by, rows_in
from dlcore.files.vocabulary import names_bookkeeping
from dlcore.model.thresholds import CONFOUNDED, NEARLY_CONFOUNDED

MAX_LEVELS = 1000
_MOST_CODES = 20


class Covariate(NamedTuple):
    name: str
    values: np.ndarray
    """At each place, a standardized number or the number of a level."""
    levels: int
    """0 for a number."""


def covariate_in(rows: Rows, name: str) -> Covariate:
    """Text has levels. So have whole numbers that are few, or named like a batch or a donor."""
    parts = [table[name] for table in rows.tables]
    if not any(is_text([part]) for part in parts):
        numbers = np.concatenate([part.numbers() for part in parts])
        distinct = np.unique(numbers[rows.used])
        few = len(distinct) <= min(_MOST_CODES, len(rows.used) / 2) or names_bookkeeping(name)
        if not (few and (np.nan_to_num(distinct) % 1 == 0).all()):
            numbers = numbers_in(rows, name)
            return Covariate(
                name, (numbers - numbers[rows.used].mean()) / (numbers[rows.used].std() or 1), 0
            )
    labels = [np.array([*map(same_label, p.labels[0])], object)[p.labels[1]] for p in parts]
    values = np.zeros(rows.starts[-1], int)
    values[rows.used], distinct = pd.factorize(np.concatenate(labels)[rows.used], sort=True)
    if len(distinct) > MAX_LEVELS:
        raise InputError(
            f"Column '{name}' has {len(distinct):,} different labels, and at most {MAX_LEVELS:,} "
            "can be adjusted for. Choose another column, or name this one as the wells."
        )
    return Covariate(name, values, len(distinct))


def numbers_in(rows: Rows, name: str) -> np.ndarray:
    """A column at each place. It must have a number in every row that is used."""
    if any(table[name].values is None for table in rows.tables):
        raise InputError(f"Column '{name}' holds text, and numbers are needed. Choose another.")
    numbers = np.concatenate([table[name].require_numbers(table) for table in rows.tables])
    if len(gaps := rows.used[np.isnan(numbers[rows.used])]):
        k = np.searchsorted(rows.starts, gaps.min(), side="right") - 1
        table = rows.tables[k]
        raise InputError(
            f"Column '{name}' has a gap in row {gaps.min() - rows.starts[k] + table.first_row} of "
            f"'{table.name}', so that row cannot be adjusted. Fill it in, or remove the row."
        )
    return np.nan_to_num(numbers)


class Adjustment:
    """Refuses covariates that cannot be told from the conditions. `notes` says what it does."""

    def __init__(self, rows: Rows, covariates: Sequence[Covariate], control: str) -> None:
        from scipy import sparse  # slow to import

        self._design = sparse.hstack([_design(each) for each in covariates], format="csr")
        design, count = self._design[rows.used], len(rows.used)
        member = sparse.csr_array(
            (np.ones(count), (rows.condition_at[rows.used], np.arange(count)))
        )
        self._means = (member @ design).toarray() / rows.sizes[:, None]
        within = (design.T @ design).toarray() - self._means.T * rows.sizes @ self._means
        spreads, directions = np.linalg.eigh(within)
        seen = spreads > 1e-9 * count
        self._inverse = directions[:, seen] / spreads[seen] @ directions[:, seen].T
        self._freedom, self._spent = count - len(rows.sizes), int(seen.sum())

        # How much the error of the covariates' effects adds to that of a change from the control.
        e = list(rows.places).index(control)
        moved = (self._means - self._means[e]) @ directions
        added = moved**2 @ (1 / np.maximum(spreads, 1e-12)) / (1 / rows.sizes + 1 / rows.sizes[e])
        names, conditions = listed(each.name for each in covariates), np.array(list(rows.places))
        if len(lost := conditions[added > CONFOUNDED]):
            raise InputError(
                f"{names} is confounded with the condition: {listed(lost)} cannot be compared with "
                f"'{control}' at like values, so adjusting would remove the perturbation's effect "
                "too. Do not adjust for it, or leave out those conditions. A batch that holds just "
                "one condition can be named as the wells."
            )
        if self._spent and self._freedom <= self._spent:
            raise InputError(
                f"Adjusting for {names} would use up all the variation within conditions. Add "
                "replicates, or adjust for less."
            )
        kinds = ", ".join(
            f"'{name}' ({counted(levels, 'level') if levels else 'a number'})"
            for name, _, levels in covariates
        )
        self.notes = [f"Adjusted for {kinds}, by the differences within each condition."]
        if len(doubtful := conditions[added > NEARLY_CONFOUNDED]):
            self.notes.append(
                f"{names} is partly confounded with {listed(doubtful)}: the effects there are up "
                f"to {np.sqrt(1 + added.max()):.1f} times less precise than they seem."
            )

    def step_for(self, rows: Rows) -> Step:
        """For the same rows, after whatever steps they have gained."""
        design, means, condition_at = self._design, self._means, rows.condition_at
        sums = np.zeros((len(means), len(rows.variables)))
        products = np.zeros((design.shape[1], len(rows.variables)))
        for places, values in rows.blocks("Adjusting"):
            add_by(sums, condition_at[places], values)
            products += design[places].T @ values
        effects = self._inverse @ (products - means.T @ sums)
        own = sums / rows.sizes[:, None] - means @ effects
        usual = rows.sizes @ means @ effects / len(rows.used)
        # The effects were fitted to these very rows, which leaves them too close together.
        widening = np.sqrt(self._freedom / (self._freedom - self._spent)) if self._spent else 1

        def step(places: np.ndarray, values: np.ndarray) -> None:
            centres = rows_in(own, condition_at[places])
            values -= design[places] @ effects + centres
            values *= widening
            values += centres + usual

        return step


def _design(covariate: Covariate) -> Any:
    from scipy import sparse

    if not covariate.levels:
        return sparse.csr_array(covariate.values[:, None])
    return sparse.eye_array(covariate.levels, format="csr")[covariate.values]
