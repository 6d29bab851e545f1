"""Other covariance matrices that the same experiment might have given."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.study import Study

MOST_ROWS = 4000
"""Beyond this, a random subset stands for a condition's rows."""


def gaussian_covariances(
    roots: np.ndarray, sizes: Sequence[int], rng: np.random.Generator
) -> np.ndarray:
    """Sample covariances of Gaussian rows, by Bartlett's decomposition: any size costs the same."""
    p, freedom = roots.shape[1], np.array(sizes)[:, None] - 1
    left = freedom - np.arange(p)
    factors = np.tril(rng.standard_normal(roots.shape), -1)
    factors[:, range(p), range(p)] = np.sqrt(rng.chisquare(np.maximum(left, 1)))
    factors = roots @ (factors * (left > 0)[:, None, :])
    return factors @ factors.transpose(0, 2, 1) / freedom[:, :, None]


def square_roots(covariances: np.ndarray) -> np.ndarray:
    """R with R Rᵀ = S, for one matrix or a stack. S may be singular; a constant stays constant."""
    values, vectors = np.linalg.eigh(covariances)
    varies = np.diagonal(covariances, axis1=-2, axis2=-1) > 0
    roots = vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-1, -2)
    return roots * varies[..., None]


def standardized_rows(study: Study) -> list[np.ndarray]:
    """Each condition's centred rows on the standardized scale, at most `MOST_ROWS` of them."""
    study.rows(study.control)  # refuses a study of covariances
    rng, subsets = np.random.default_rng(0), []
    for rows in study.samples or ():
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))]
        rows = (rows - rows[0]) / study.scales  # leaves a constant column exactly zero
        subsets.append(rows - rows.mean(axis=0))
    return subsets


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws bootstrap studies: rows within conditions, or Gaussian ones where there are none."""

    study: Study
    rows: list[np.ndarray] | None

    @classmethod
    def of(cls, study: Study) -> Resampler:
        if study.samples is None:
            return cls(study, None)
        subsets = standardized_rows(study)
        for e, covariance in enumerate(study.standardize(study.covariances)):
            if len(rows := subsets[e]) < study.sizes[e]:
                # Given the covariance of the whole, a subset lends only its distribution's shape.
                own = square_roots(rows.T @ rows / (len(rows) - 1))
                subsets[e] = rows @ np.linalg.pinv(own, rtol=1e-6).T @ square_roots(covariance).T
        return cls(study.without_rows(), subsets)

    def draw(self, rng: np.random.Generator) -> Study:
        study, observed = self.study, self.study.standardize(self.study.covariances)
        if self.rows is None:
            drawn = gaussian_covariances(square_roots(observed), study.sizes, rng)
        else:
            drawn = np.array([_redrawn(rows, rng) for rows in self.rows])
            # A subset's sampling error is shrunk to that of the whole condition.
            shares = [sqrt(len(rows) / n) for rows, n in zip(self.rows, study.sizes, strict=True)]
            drawn = observed + np.array(shares)[:, None, None] * (drawn - observed)
        # A tiny condition can come out constant, and all together singular. Then blend in the data.
        flat = np.einsum("eii->ei", drawn) < 1e-12 * np.einsum("eii->ei", observed)
        for blend in (0.1 * flat.any(axis=1)[:, None, None], 0.1):
            with suppress(InputError):
                mixed = drawn + blend * (observed - drawn)
                return replace(study, covariances=mixed * np.outer(study.scales, study.scales))
        return study


def _redrawn(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chosen = rows[rng.integers(len(rows), size=len(rows))]
    total = np.ones(len(rows)) @ chosen
    return (chosen.T @ chosen - np.outer(total, total) / len(rows)) / (len(rows) - 1)
