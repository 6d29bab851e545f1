"""How an edge's effect answered in each condition that moved its cause."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from dlcore.base.derived import derived
from dlcore.fitting import Fit
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD

_NORMAL_QUARTILE = 0.6745
_AT_ONCE = 32
"""Conditions whose hits share one matrix product."""


class Responses(NamedTuple):
    """Of one edge, by condition, in standard deviations within conditions."""

    moved: np.ndarray
    """The mean of the cause, from the control's."""
    predicted: np.ndarray
    """What the edge then does to the mean of the effect."""
    observed: np.ndarray
    """What that mean did, beyond what its other causes, hidden ones included, explain."""
    measured: np.ndarray
    """That mean itself, from the control's."""
    error: np.ndarray
    """Of `observed`, from sampling, offsets and the hidden causes' wander."""
    otherwise: np.ndarray
    """How much the effect's other measured causes moved it, whatever the sign."""
    stray: np.ndarray
    """How far the condition typically moved, for no known reason, what it was not aimed at."""


def responses(fit: Fit, cause: int, effect: int) -> Responses:
    """The weights are the control's, and the effect is not allowed a hit of its own."""
    weights, means = fit.standardized.effects[effect], fit.study.moments.means
    assert means is not None
    misses, errors, stray = derived(fit.solution, "unexplained", lambda: _unexplained(fit, means))
    parents, predicted = np.flatnonzero(weights), means[:, cause] * weights[cause]
    otherwise = np.abs(means[:, parents]) @ np.abs(weights[parents]) - np.abs(predicted)
    observed = predicted + misses[:, effect]
    return Responses(
        means[:, cause], predicted, observed, means[:, effect], errors[:, effect], otherwise, stray
    )


def _unexplained(fit: Fit, means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    study = fit.study
    misses = means - means @ fit.standardized.effects.T
    shifts, errors = own_shifts(fit, misses, actions_of(fit).hit, study.sizes, study.well_errors)
    return shifts, np.sqrt(errors**2 + unmodelled_variances(fit)), _stray(shifts, study.declared)


def _stray(shifts: np.ndarray, declared: np.ndarray) -> np.ndarray:
    """By condition, a standard deviation from the lower median, which a few real hits leave alone.

    The paper's models have no offsets, and the targeted model has one size for all conditions.
    """
    sizes, counts = np.sort(np.where(declared, np.inf, np.abs(shifts))), (~declared).sum(axis=1)
    medians = sizes[np.arange(len(sizes)), (counts - 1) // 2]
    return np.where(counts, medians, 0) / _NORMAL_QUARTILE


def unmodelled_variances(fit: Fit) -> np.ndarray:
    """What each mean varies by beyond the control's noise, or a pooled fit's one covariance."""
    sizes = np.array(fit.study.sizes)[:, None]
    if not fit.hits:  # under the paper's models every condition has noise of its own
        own = np.einsum("ekk->ek", fit.standardized.residual_covariances())
        return np.asarray((own - own[0]).clip(0) * ~fit.study.held / sizes)
    shown = fit.scorer.pooled & (sizes >= LEAST_ROWS_FOR_SPREAD)  # low counts are noisier
    return np.asarray((fit.study.moments.variances - 1).clip(0) * shown / sizes)


def own_shifts(
    fit: Fit,
    misses: np.ndarray,
    hit: np.ndarray,
    sizes: Sequence[int] | np.ndarray,
    well_errors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """By condition and variable, the shift of its own that it would need, with its error.

    `misses` are what each mean's measured causes leave. The variables that are not `hit` show how
    far the hidden causes moved, and that is taken off: it is generalised least squares.
    """
    basis, between, usual = derived(fit.solution, "axes of the means", lambda: _axes(fit))
    offsets = np.maximum(fit.standardized.offsets, well_errors).mean(axis=1)
    control = np.maximum(fit.standardized.offsets, fit.study.well_errors[0]).mean()
    # Each mean is measured from the control's, which varies too.
    rows = 1 / np.asarray(sizes) + 1 / fit.study.sizes[0]
    wells = (offsets + control) / usual if usual else np.full(len(rows), 2.0)
    weights = 1 / (rows[:, None] + wells[:, None] * between)
    pulls, precisions = (misses @ basis * weights) @ basis.T, weights @ (basis**2).T
    conditions, variables = np.nonzero(hit)
    ends = np.searchsorted(conditions, np.arange(len(hit) + 1))
    for first in range(0, len(hit), _AT_ONCE):
        start, last = ends[first], min(first + _AT_ONCE, len(hit))
        block = slice(start, ends[last])
        ties = basis[variables[block]] * weights[conditions[block]] @ basis.T
        for e in np.unique(conditions[block]).tolist():
            own = slice(ends[e] - start, ends[e + 1] - start)
            _set_free(pulls[e], precisions[e], ties[own], variables[block][own])
    return pulls / precisions, precisions**-0.5


def _set_free(pulls: np.ndarray, precisions: np.ndarray, ties: np.ndarray, hit: np.ndarray) -> None:
    """Gives the `hit` variables free shifts, in place. `ties` are their rows of the precision."""
    covariance = np.linalg.inv(ties[:, hit])
    shifts = covariance @ pulls[hit]
    pulls -= shifts @ ties
    precisions -= (covariance @ ties * ties).sum(axis=0)
    precisions[hit] = 1 / covariance.diagonal()
    pulls[hit] = shifts * precisions[hit]


def _axes(fit: Fit) -> tuple[np.ndarray, np.ndarray, float]:
    """Axes along which misses are independent, both within conditions and between them.

    One decomposition then inverts the covariance of every condition, whatever its size. Along each
    axis a row has variance 1. Also returns the variances between conditions, and the usual offset.
    """
    model = fit.standardized.at_rest()
    maps = model.residual_maps()[0]
    offsets = np.maximum(model.offsets, fit.study.well_errors).mean(axis=0)
    between = model.wander * model.loadings @ model.loadings.T + maps * offsets @ maps.T
    variances, basis = eigh(between, model.residual_covariances()[0])
    return basis, variances.clip(0), float(offsets.mean())
