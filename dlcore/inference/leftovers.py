"""What a fit leaves unexplained, in the form that the checks of its residuals share."""

from typing import NamedTuple

import numpy as np

from dlcore.data.resampling import standardized_rows
from dlcore.data.within import Moments
from dlcore.fitting import Fit
from dlcore.inference import screens
from dlcore.model import Model
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD

POOL = "small conditions together"


class Scatters(NamedTuple):
    """Covariances of residuals, by condition. Those that are `pooled` come last, as one."""

    names: list[str]
    observed: np.ndarray
    expected: np.ndarray
    freedom: np.ndarray
    live: np.ndarray
    """False for a variable with no residual. It has variance 1 and no covariance in both."""
    maps: np.ndarray
    """From variables to residuals."""


class Pearson(NamedTuple):
    """Pearson's statistic for each of some `Scatters`."""

    statistics: np.ndarray
    cells: np.ndarray
    """The variances and covariances that it sums over."""
    chance: np.ndarray
    """What sampling explains."""
    tails: np.ndarray
    """Its variance over that of χ², which is above 1 with few rows."""

    @property
    def beyond(self) -> np.ndarray:
        return np.maximum(self.statistics - self.chance, 0)


class Rows(NamedTuple):
    """Centred standardized rows of one condition, or of those that are `pooled`."""

    values: np.ndarray
    residuals: np.ndarray
    live: np.ndarray


def pooled(fit: Fit) -> np.ndarray:
    """The conditions too small for a spread of their own. The fit gives them the control's."""
    return (np.array(fit.study.sizes) < LEAST_ROWS_FOR_SPREAD) & fit.settings.model.hits


def has_residual(fit: Fit) -> np.ndarray:
    """By condition and variable: false for a do-target taken on trust, and for a constant."""
    return np.asarray(~fit.scorer.held & (~fit.study.constant | pooled(fit)[:, None]))


def with_identity(covariances: np.ndarray, live: np.ndarray) -> np.ndarray:
    """The covariances, with a unit variance and nothing else for each variable not `live`."""
    both = live[:, :, None] & live[:, None, :]
    return np.where(both, covariances, np.eye(live.shape[1]))


def mean_misses(model: Model, moments: Moments, sizes: tuple[int, ...]) -> np.ndarray:
    """The residuals of each condition's mean, whitened: standard normal if the model is right."""
    assert moments.means is not None
    maps = model.residual_maps()
    roots = np.linalg.cholesky(maps @ model.mean_covariances(sizes) @ maps.mT)
    return np.linalg.solve(roots, maps @ (moments.means - model.means())[:, :, None])[:, :, 0]


def residual_scatters(fit: Fit) -> Scatters:
    if fit.scorer.pooled:
        left = screens.leftovers_of(fit)
        only = left.observed, left.expected, left.freedom, np.ones(len(left.maps), bool), left.maps
        return Scatters([screens.ALL], *(np.asarray(part)[None] for part in only))
    study, model, small, live = fit.study, fit.standardized, pooled(fit), has_residual(fit)
    observed, expected = (
        with_identity(each, live) for each in model.residual_pair(study.moments.covariances)
    )
    freedom, maps = np.array(study.sizes) - 1, model.residual_maps()
    names = [name for name, alone in zip(study.conditions, ~small, strict=True) if alone]
    parts = [each[~small] for each in (observed, expected, freedom, live, maps)]
    if small.any():
        first, misses = small.argmax(), _misses_as_rows(fit)[small]
        scatter = np.tensordot(freedom[small], observed[small], 1) + misses.T @ misses
        count = freedom[small].sum() + len(misses)
        pool = (scatter / count, expected[first], count, live[first], maps[first])
        names.append(POOL)
        parts = [np.concatenate([part, [one]]) for part, one in zip(parts, pool, strict=True)]
    return Scatters(names, *parts)


def whitened_excess(scatters: Scatters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(L, L⁻¹, L⁻¹ (observed − expected) L⁻ᵀ), where L Lᵀ is what the model expects."""
    roots = np.linalg.cholesky(scatters.expected)
    whiten = np.linalg.inv(roots)
    return roots, whiten, whiten @ (scatters.observed - scatters.expected) @ whiten.mT


def pearson(fit: Fit, scatters: Scatters) -> Pearson:
    statistics = scatters.freedom * (whitened_excess(scatters)[2] ** 2).sum(axis=(1, 2)) / 2
    counts = scatters.live.sum(axis=1)
    cells = counts * (counts + 1) / 2
    # Each condition is let off an equal share of what the fitted parameters absorb.
    chance = cells * max(1 - sum(fit.scorer.counts(fit.solution)) / cells.sum(), 0)
    tails = 1 + (2 * counts + 1) / np.maximum(scatters.freedom, 1)
    return Pearson(statistics, cells, chance, tails)


def residual_rows(fit: Fit) -> list[Rows]:
    """A single row has no spread about its own mean, so it counts by its miss of the model's."""
    if fit.scorer.pooled:
        rows, every = screens.sampled_rows(fit), np.ones(len(fit.study.variables), bool)
        return [Rows(rows, rows - rows @ fit.standardized.effects.T, every)]
    maps, small, live = fit.standardized.residual_maps(), pooled(fit), has_residual(fit)
    blocks = list(standardized_rows(fit.study))
    found = [Rows(blocks[e], blocks[e] @ maps[e].T, live[e]) for e in np.flatnonzero(~small)]
    if small.any():
        first, misses = small.argmax(), _misses_as_rows(fit)
        values = np.vstack(
            [
                blocks[e] * np.sqrt(n / (n - 1))
                if (n := len(blocks[e])) > 1
                else np.linalg.solve(maps[e], misses[e])
                for e in np.flatnonzero(small)
            ]
        )
        values -= values.mean(axis=0)
        found.append(Rows(values, values @ maps[first].T, live[first]))
    return found


def _misses_as_rows(fit: Fit) -> np.ndarray:
    """Each mean's residuals, rescaled to vary as those of one row do."""
    model = fit.standardized
    misses = mean_misses(model, fit.study.moments, fit.study.sizes)
    return (np.linalg.cholesky(model.residual_covariances()) @ misses[:, :, None])[:, :, 0]
