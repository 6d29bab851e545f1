"""The estimates that one can make by hand from a screen, each with its margin."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

LEVEL = 0.01


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half the width of its 99% interval."""

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return abs(self.value) > self.margin

    @property
    def verb(self) -> str:
        """What it says that a cause does to an effect."""
        return "does nothing to" if not self.clear else "raises" if self.value > 0 else "lowers"


def slope(rows: pd.DataFrame, cause: str, effect: str) -> Estimate:
    """By least squares."""
    (across, shared), (_, up) = np.cov(rows[cause], rows[effect])
    value, freedom = shared / across, len(rows) - 2
    return _estimate(value, np.sqrt((up / across - value**2) / freedom), freedom)


def change(control: pd.Series, treated: pd.Series) -> Estimate:
    """Of the mean, by Student's t, with each entry taken as an independent replicate."""
    before, after = control.to_numpy(), treated.to_numpy()
    freedom = len(before) + len(after) - 2
    variance = (len(before) * before.var() + len(after) * after.var()) / freedom
    error = np.sqrt(variance * (1 / len(before) + 1 / len(after)))
    return _estimate(after.mean() - before.mean(), error, freedom)


def ratio(control: pd.DataFrame, treated: pd.DataFrame, cause: str, effect: str) -> Estimate | None:
    """The effect's change for each unit of the cause's. None unless the cause clearly moved."""
    if not (moved := change(control[cause], treated[cause])).clear:
        return None
    value = change(control[effect], treated[effect]).value / moved.value
    left = change(*(rows[effect] - value * rows[cause] for rows in (control, treated)))
    return Estimate(value, left.margin / abs(moved.value))


def _estimate(value: float, error: float, freedom: int) -> Estimate:
    return Estimate(float(value), float(stdtrit(freedom, 1 - LEVEL / 2) * error))
