"""Other moments that a whole screen might have given, in the memory of one covariance."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.resampling import gaussian_covariances, square_roots
from dlcore.data.study import Study
from dlcore.data.summaries import Scatter, mean_squares, summary_of
from dlcore.data.within import Pooled, average_of
from dlcore.model import Model
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD


def gaussian_within(
    root: np.ndarray,
    freedom: int,
    variances: np.ndarray,
    sizes: np.ndarray,
    rng: np.random.Generator,
) -> Pooled:
    """As Gaussian rows would give it, from a root of their covariance and their m × p variances."""
    rows = np.maximum(sizes - 1, 1)[:, None]
    return Pooled(
        gaussian_covariances(root[None], [freedom + 1], rng)[0],
        variances * rng.chisquare(rows, variances.shape) / rows,
    )


@dataclass(frozen=True, eq=False)
class ScreenResampler:
    """Draws pooled studies without rows: from rows within conditions, or else Gaussian ones."""

    study: Study
    means: np.ndarray
    root: np.ndarray
    """Of the covariance of a row."""
    turn: np.ndarray | None
    """Gives the rows that covariance (Bollen and Stine 1992). None if they are too few."""
    between: np.ndarray
    """A root of the covariance of what shifts all rows of a condition together."""
    wells: np.ndarray
    """m × p, the standard deviation that wells add to that."""

    @classmethod
    def of(
        cls, study: Study, model: Model, covariance: np.ndarray, means: np.ndarray
    ) -> ScreenResampler:
        """The draws vary about `covariance` and `means`, with offsets of the `model`'s size."""
        rest, scales, turn = model.at_rest(), study.scales[:, None], None
        shared = rest.mean_covariances([1])[0] - rest.covariances()[0]
        root, between = (scales * square_roots(study.standardize(c)) for c in (covariance, shared))
        if study.samples is not None and study.freedom > len(root):
            within = average_of(study.moments.within, np.array(study.sizes) - 1)
            turn = root @ np.linalg.pinv(square_roots(within), hermitian=True) / scales.T
        wells = np.sqrt((study.well_errors * study.scales**2 - model.offsets).clip(0))
        return cls(
            study.without_rows() if turn is None else study, means, root, turn, between, wells
        )

    def draw(self, rng: np.random.Generator) -> Study:
        study, sizes, turn = self.study, np.array(self.study.sizes), self.turn
        sampling, shared, own = rng.standard_normal((3, *self.means.shape))
        moved = sampling @ self.root.T / np.sqrt(sizes)[:, None]
        if turn is None:
            drawn = gaussian_within(self.root, study.freedom, study.variances, sizes, rng)
        else:
            drawn, by_rows = self._from_rows(rng)
            drawn = drawn._replace(covariance=turn @ drawn.covariance @ turn.T)
            # A few rows cannot stand for their own distribution.
            moved = np.where(sizes[:, None] < LEAST_ROWS_FOR_SPREAD, moved, by_rows @ turn.T)
        means = self.means + moved + shared @ self.between.T + own * self.wells
        bare = study.without_rows()
        try:
            return replace(bare, within=drawn, means=means)
        except InputError:  # a gene seen in a few cells came out constant, so blend in the data
            covariance = 0.9 * drawn.covariance + 0.1 * study.pooled
            return replace(bare, within=drawn._replace(covariance=covariance), means=means)

    def _from_rows(self, rng: np.random.Generator) -> tuple[Pooled, np.ndarray]:
        """With how far each mean moved. A row that is drawn k times is weighed by k."""
        study, p = self.study, len(self.root)
        scatter, (variances, moved) = Scatter(p), np.zeros((2, len(study.sizes), p))
        for e, (left, freedom) in enumerate(self._centred()):
            count = len(left)
            times = np.bincount(rng.integers(count, size=count), minlength=count)
            moved[e] = times @ left / sqrt(count * max(freedom, 1))
            scatter.add(left := left[times > 0] * np.sqrt(times[times > 0])[:, None])
            variances[e] = mean_squares(left, freedom)
        return Pooled(scatter.total() / max(study.freedom, 1), variances), moved

    def _centred(self) -> Iterator[tuple[np.ndarray, int]]:
        labels = self.study.well_labels
        for name, rows in zip(self.study.conditions, self.study.samples or (), strict=True):
            summary = summary_of(rows, labels.get(name))
            yield summary.left, summary.freedom
