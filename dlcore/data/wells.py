"""Wells: replicates of one condition, each of whose rows share an offset."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import polygamma

from dlcore.model.thresholds import LEAST_ROWS_A_WELL

# The share of the variance that wells are first supposed to add. It only weighs the conditions.
_SUPPOSED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Wells:
    """The two or more wells of one condition."""

    sizes: np.ndarray
    shifts: np.ndarray
    """Wells × variables: each well's mean, less the condition's."""
    of_rows: np.ndarray | None = None
    """The number of each row's well, counted from 0 in order of appearance."""

    @classmethod
    def of(cls, centred: np.ndarray, labels: np.ndarray | None) -> Wells | None:
        """From the rows less their mean, and a label for each. None for a single well."""
        if labels is None or not (of_rows := pd.factorize(labels)[0]).any():
            return None
        sizes, of_rows.flags.writeable = np.bincount(of_rows), False
        # Measured from a well's first row, what is constant in the well comes out exactly.
        ordered, starts = centred[np.argsort(of_rows, kind="stable")], np.cumsum(sizes) - sizes
        first = ordered[starts]
        ordered -= np.repeat(first, sizes, axis=0)
        return cls(sizes, first + np.add.reduceat(ordered, starts) / sizes[:, None], of_rows)

    @property
    def large(self) -> bool:
        """Whether covariances are taken within them. In small wells that would cost most rows."""
        return bool(self.sizes.mean() >= LEAST_ROWS_A_WELL)

    @property
    def share(self) -> float:
        """Of the variance between wells, what enters the mean beyond its covariance over n."""
        rows = self.sizes.sum()
        return float(self.sizes @ self.sizes / rows**2 - (not self.large) / rows)

    def removed_from(self, centred: np.ndarray) -> np.ndarray:
        """The rows whose covariance is the condition's."""
        return centred - self.shifts[self.of_rows] if self.large else centred


class Spread(NamedTuple):
    variances: np.ndarray
    """Of a well's offset, by variable: what its mean varies by, beyond sampling."""
    freedom: float
    """The degrees of freedom of that estimate. 0 if there is none."""


def spread_between(conditions: Iterable[tuple[Wells, np.ndarray]], p: int) -> Spread:
    """By analysis of variance, from each condition's wells and the variances of its variables."""
    total, chance, weights = np.zeros(p), np.zeros(p), []
    for wells, variances in conditions:
        count, rows = len(wells.sizes), wells.sizes.sum()
        if count == rows:  # single rows cannot tell an offset from noise
            continue
        between = wells.sizes @ wells.shifts**2
        within = variances if wells.large else ((rows - 1) * variances - between) / (rows - count)
        typical = (rows - wells.sizes @ wells.sizes / rows) / (count - 1)
        weight = min(count - 1, rows - count) / (_SUPPOSED_SHARE + 1 / typical) ** 2
        total += weight * between / (count - 1) / typical
        chance += weight * within / typical
        weights.append((weight, count - 1))
    if not weights:
        return Spread(total, 0.0)
    shares, freedoms = np.array(weights).T
    total, chance, shares = (each / shares.sum() for each in (total, chance, shares))
    return _moderated(total, chance, 1 / (shares**2 / freedoms).sum())


def _moderated(total: np.ndarray, chance: np.ndarray, freedom: float) -> Spread:
    """A few wells tell little, so variables borrow from each other as far as they look alike.

    It is an empirical Bayes estimate, as in limma, of the ratio of `total` to `chance`.
    """
    chance = np.maximum(chance, 1e-12)
    ratios = np.maximum(total / chance, 1e-3)
    unlike = np.log(ratios).var(ddof=1) - polygamma(1, freedom / 2)
    borrowed = 2 / max(unlike, 2 / ((len(ratios) - 1) * freedom))
    usual = np.exp(np.log(ratios).mean() + np.log(freedom / 2) - polygamma(0, freedom / 2))
    ratios = (freedom * ratios + borrowed * usual) / (freedom + borrowed)
    return Spread(chance * np.maximum(ratios - 1, 0), float(freedom + borrowed))
