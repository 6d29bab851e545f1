"""How far each condition moved the variable that it was aimed at."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dlcore.data.study import Study
from dlcore.data.within import robust_spread
from dlcore.model.thresholds import KNOCKDOWN_DEVIATIONS


class Knockdown(NamedTuple):
    """A row of `Reading.knockdown_table`."""

    condition: str
    target: str
    rows: int
    wells: int
    remaining: float | None
    change: float
    z: float
    worked: bool

    @classmethod
    def from_json(cls, saved: Sequence[Any]) -> "Knockdown":
        condition, target, rows, wells, remaining, change, z, worked = saved
        measures = remaining and float(remaining), float(change), float(z)
        return cls(str(condition), str(target), int(rows), int(wells), *measures, bool(worked))


class Levels(NamedTuple):
    """The means and variances of each condition, the control first."""

    variables: Sequence[str]
    conditions: Sequence[str]
    sizes: Sequence[int]
    well_counts: Sequence[int]
    means: np.ndarray
    variances: np.ndarray


def knockdowns_in(
    levels: Levels | Study, targets: Mapping[str, Sequence[str]], is_log: bool
) -> tuple[Knockdown, ...]:
    means, variances, sizes = levels.means, levels.variances, np.array(levels.sizes)
    if means is None:
        return ()
    column, wells = {name: k for k, name in enumerate(levels.variables)}, levels.well_counts
    if (freedom := sizes - 1).any():
        usual = freedom @ variances / freedom.sum()
    else:  # most single rows leave a variable alone
        usual = robust_spread(means - np.median(means, axis=0)) ** 2
    found = []
    for e, condition in enumerate(levels.conditions):
        for name in filter(column.__contains__, targets.get(condition, ()) if e else ()):
            k = column[name]
            change, least = means[e, k] - means[0, k], max(usual[k], 1e-200)
            error = np.sqrt(sum(max(variances[f, k], least) / sizes[f] for f in (0, e)))
            left = float(np.exp(min(change, 50))) if is_log else None
            measures = left, float(change / least**0.5), float(change / error)
            worked = bool(abs(change) >= KNOCKDOWN_DEVIATIONS * error)
            found.append(Knockdown(condition, name, int(sizes[e]), wells[e], *measures, worked))
    return tuple(found)


def knockdown_table(knockdowns: Iterable[Knockdown], study: Study | None) -> pd.DataFrame:
    table = pd.DataFrame(list(knockdowns), columns=Knockdown._fields).astype({"remaining": float})
    variables, conditions = (study.variables, study.conditions) if study else ((), ())
    return table.assign(kept=table.target.isin(variables) & table.condition.isin(conditions))
