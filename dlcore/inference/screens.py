"""What the fit of a whole screen leaves unexplained. Nothing here takes over p² + m p numbers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from dlcore.base.derived import derived
from dlcore.data.within import average_of
from dlcore.fitting import Fit

ALL = "all conditions together"
_SAMPLED_ROWS = 5000


class Leftovers(NamedTuple):
    """Of the residuals, on the standardized scale."""

    observed: np.ndarray
    """Their covariance within conditions, to which each mean's miss adds one more row."""
    expected: np.ndarray
    freedom: int
    maps: np.ndarray
    """From variables to residuals."""
    misses: np.ndarray
    """By condition, the χ² statistic of its means,"""
    chance: np.ndarray
    """and its degrees of freedom."""


def leftovers_of(fit: Fit) -> Leftovers:
    return derived(fit.solution, "leftovers", lambda: _leftovers(fit))


def _leftovers(fit: Fit) -> Leftovers:
    study, model, rest = fit.study, fit.standardized, fit.standardized.at_rest()
    assert fit.hits and study.moments.means is not None
    sizes, maps = np.array(study.sizes), rest.residual_maps()[0]
    expected = fit.scorer.residual_covariance(fit.solution)
    offsets = maps @ rest.mean_covariances([1])[0] @ maps.T - rest.residual_covariances()[0]
    # Along these axes rows have variance 1, and the offsets of conditions are independent too.
    between, axes = eigh(offsets, expected)
    misses = (study.moments.means - model.means()) @ maps.T @ axes
    misses /= np.sqrt(1 / sizes[:, None] + between.clip(0))
    as_rows = misses @ (expected @ axes).T
    within = maps @ average_of(study.moments.within, sizes - 1) @ maps.T
    freedom = study.freedom + len(sizes)
    observed = (study.freedom * within + as_rows.T @ as_rows) / freedom
    chance = np.maximum(len(maps) - fit.hits.mean.sum(axis=1), 1)
    return Leftovers(observed, expected, freedom, maps, (misses**2).sum(axis=1), chance)


def without_chance(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The data's covariance and means, less the part of their misfit that chance explains.

    A resample adds as much chance again. The search would take the sum for offsets and hidden
    causes, and drop edges that the data show well.
    """
    study, left = fit.study, leftovers_of(fit)
    assert study.means is not None
    total = np.linalg.inv(left.maps) * study.scales[:, None]
    covariance, means = total @ left.expected @ total.T, fit.model.means()
    statistic, chance = fit.scorer.pearson(fit.solution)
    if study.freedom >= len(covariance):
        covariance += _real_share(statistic, chance) * (study.pooled - covariance)
    return covariance, means + _real_share(left.misses, left.chance)[:, None] * (
        study.means - means
    )


def _real_share(statistic: ArrayLike, chance: ArrayLike) -> np.ndarray:
    return np.sqrt(np.clip(1 - np.divide(chance, np.maximum(statistic, 1e-9)), 0, 1))


def sampled_rows(fit: Fit) -> np.ndarray:
    """Centred standardized rows from all conditions that have several: a few thousand at most."""
    study, rng = fit.study, np.random.default_rng(0)
    share, parts = _SAMPLED_ROWS / study.total_size, [np.empty((0, len(study.variables)))]
    for e, size in enumerate(study.sizes):
        if size > 1:
            parts.append(study.centred(e)[rng.random(size) < share] * np.sqrt(size / (size - 1)))
    return np.vstack(parts) / study.scales
