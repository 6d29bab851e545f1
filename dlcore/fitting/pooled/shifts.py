"""The conditions' means: how far each hit moved its variable, and which hits are worth fitting."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from dlcore.fitting.pooled.precision import Precision
from dlcore.fitting.pooled.problem import Data
from dlcore.model.thresholds import LEAST_SHIFT

_ALTERNATIONS, _MAJOR = 6, 0.3
# A hit stays while it earns this share of its price, or those at the margin would come and go.
_INERTIA = 0.7
# Clipped at this, a χ² with one degree keeps this share of its mean.
_WILD, _KEPT = 4.0, 0.92


class Means(NamedTuple):
    level: np.ndarray
    """c."""
    shifts: sparse.csr_array
    """m × p."""
    misses: np.ndarray
    """m × p: what is left of each mean's residual."""
    pulls: np.ndarray
    """The misses times the precision."""
    weights: np.ndarray
    """By condition, the rows that its mean is worth."""
    offset: float
    own_precision: np.ndarray
    """Of each shift, for one row, with the condition's other shifts fitted too."""


def fit_means(
    data: Data, residuals: np.ndarray, precision: Precision, hits: np.ndarray, offset: float
) -> Means:
    """Generalised least squares for the level and the shifts, given A times each mean."""
    (m, p), (conditions, variables) = hits.shape, np.nonzero(hits)
    shares, dense = 1 / (data.sampling + offset), precision.dense
    shares /= shares.sum()
    level, shifts, own = shares @ residuals, np.zeros(0), np.zeros(0)
    if count := len(conditions):
        member = sparse.csr_array((np.ones(count), (np.arange(count), conditions)), (count, m))
        together = (member @ member.T).tocoo()
        together.data = dense[variables[together.row], variables[together.col]]
        solve = splu(together.tocsc(), "NATURAL").solve
        centre, level = level, residuals[0]
        seen = (precision @ residuals.T)[variables, conditions]
        for _ in range(_ALTERNATIONS):
            shifts = solve(seen - (precision @ level)[variables])
            level = centre - np.bincount(variables, shares[conditions] * shifts, p)
        place = np.arange(count) - np.searchsorted(conditions, conditions)
        own = 1 / solve(np.eye(place.max() + 1)[place])[np.arange(count), place]
    misses = residuals - level
    misses[conditions, variables] -= shifts
    pulls, moved = (
        (precision @ misses.T).T,
        sparse.csr_array((shifts, (conditions, variables)), (m, p)),
    )
    offset = _offset(data, pulls**2 / precision.diagonal)
    return Means(level, moved, misses, pulls, 1 / (data.sampling + offset), offset, own)


def _offset(data: Data, squares: np.ndarray) -> float:
    """A miss that a hit will take up counts only so far. Single rows get no offset."""
    offset = data.least_offset
    for _ in range(_ALTERNATIONS * bool(data.freedom)):
        variances = data.sampling + offset
        seen = np.minimum(squares, _WILD * variances[:, None]).mean(axis=1) / _KEPT
        before, offset = (
            offset,
            max(np.average(seen - data.sampling, weights=variances**-2), data.least_offset),
        )
        if offset == before:
            break
    return float(offset)


def worth_of_hits(data: Data, means: Means, hits: np.ndarray) -> np.ndarray:
    """m × p: the rise in loss from dropping each hit."""
    worth = np.zeros(hits.shape)
    worth[hits] = means.shifts.data**2 * means.own_precision
    return worth * _weights(data, means)


def _weights(data: Data, means: Means) -> np.ndarray:
    """One wild row moves a mean and its variance together, and is no hit."""
    return np.asarray(1 / (data.sampling[:, None] * data.spreads + means.offset))


def price_of_hits(data: Data, hits: np.ndarray) -> float:
    return float(data.hit_price * hits.sum() + data.place_price * (hits & ~data.declared).sum())


def revised_hits(
    data: Data, means: Means, precisions: np.ndarray, hits: np.ndarray, final: bool
) -> np.ndarray:
    """Each condition drops its weakest hit if that does not pay, and adds its strongest that do.

    Until the `final` rounds a condition with a declared target keeps to it, since edges that are
    still missing would pass for hits on their effects.
    """
    prices = data.hit_price + data.place_price * ~data.declared
    surplus = np.where(hits, worth_of_hits(data, means, hits) - _INERTIA * prices, np.inf)
    weak = surplus <= np.minimum(surplus.min(axis=1, keepdims=True) / 2, 0)
    shifts = means.pulls / precisions
    gains = (_weights(data, means) * shifts * means.pulls - prices) * ~hits
    gains[0] = 0
    strong = (gains > 0) & (np.abs(shifts) > LEAST_SHIFT)
    strong &= gains >= gains.max(axis=1, keepdims=True) / 2
    if not final:
        weak &= hits.sum(axis=1, keepdims=True) > 1
        strong &= np.abs(shifts) > _MAJOR * np.abs(means.shifts).max(axis=1).toarray()[:, None]
    open_to_change = final | ~data.declared.any(axis=1, keepdims=True)
    return np.where(open_to_change, hits & ~weak | strong, hits)
