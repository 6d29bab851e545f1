"""From rows to their means, their covariances and their wells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dlcore.data.wells import Wells
from dlcore.data.within import Pooled, Within, kept_apart


class Summary(NamedTuple):
    mean: np.ndarray
    left: np.ndarray
    """The rows less the means about which the covariance is taken."""
    freedom: int
    wells: Wells | None


def centred(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the rows less it."""
    # Subtracting the first row first leaves a constant column exactly zero.
    left = rows - rows[0]
    offset = left.mean(axis=0)
    left -= offset
    return rows[0] + offset, left


def summary_of(rows: np.ndarray, labels: np.ndarray | None = None) -> Summary:
    """Of one condition's rows, with the label of each one's well."""
    (mean, left), freedom = centred(rows), len(rows) - 1
    if (wells := Wells.of(left, labels)) and wells.large:
        left, freedom = wells.removed_from(left), len(rows) - len(wells.sizes)
    return Summary(mean, left, freedom, wells)


class Scatter:
    """Sums the products of rows in batches, since a product of few rows is slow for its work."""

    def __init__(self, variables: int) -> None:
        self._sum, self._count = np.zeros((variables, variables)), 0
        self._waiting: list[np.ndarray] = []

    def add(self, rows: np.ndarray) -> None:
        self._waiting.append(rows)
        self._count += len(rows)
        if self._count >= len(self._sum):
            self.total()

    def total(self) -> np.ndarray:
        if self._waiting:
            rows, self._waiting, self._count = np.vstack(self._waiting), [], 0
            self._sum += rows.T @ rows
        return self._sum


def mean_squares(rows: np.ndarray, freedom: int) -> np.ndarray:
    return np.asarray(np.einsum("ik,ik->k", rows, rows) / max(freedom, 1))


def summarised(
    samples: Mapping[str, np.ndarray], labels: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, Within, dict[str, Wells]]:
    """The means, the variation within conditions, and the wells. It copies few rows at a time."""
    m, p = len(samples), next(iter(samples.values())).shape[1]
    apart, scatter, total = kept_apart(p, m), Scatter(p), 0
    means, own = np.empty((m, p)), np.empty((m, p, p) if apart else (m, p))
    wells: dict[str, Wells] = {}
    for e, (name, rows) in enumerate(samples.items()):
        means[e], left, freedom, its_wells = summary_of(rows, labels.get(name))
        wells |= {name: its_wells} if its_wells else {}
        if apart:
            own[e] = left.T @ left / max(freedom, 1)
        else:
            own[e], total = mean_squares(left, freedom), total + freedom
            scatter.add(left)
    return means, own if apart else Pooled(scatter.total() / max(total, 1), own), wells
