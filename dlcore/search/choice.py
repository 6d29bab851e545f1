"""The tests that choose a setting, each made on the best graph so far."""

from math import log, sqrt

import numpy as np

from dlcore.fitting import Fit
from dlcore.graph import Knowledge
from dlcore.model import thresholds
from dlcore.search.space import Point, Space

HIDDEN_SHIFTS = (0.5, 1.0, 2.0, 4.0)
_CAREFUL_STEPS = 61


def _refitted_under(space: Space, point: Point, **changes: object) -> Point:
    return space.under(**changes).refitted(point.adjacency, point, _CAREFUL_STEPS)


def weigh_hidden_cause(space: Space, smaller: Point, larger: Point) -> tuple[float, float]:
    """What the last hidden cause of `larger` gains in BIC, and what it must gain to be kept.

    It pays more as the model misfits: on data that no linear model fits, every hidden cause gains
    something. Saved edges count at BIC's price, not at λ, or it would be kept just to replace
    true edges.
    """
    score, size = space.score, space.score.study.total_size
    fewer, more = score.counts(smaller.solution), score.counts(larger.solution)
    fall = smaller.solution.cost - larger.solution.cost
    gain = size * fall + log(size) * (fewer.edges - more.edges)
    parameters = more.loadings - fewer.loadings + max(more.hidden_shifts - fewer.hidden_shifts, 0)
    misfit = score.misfit(larger.solution)
    least = size * thresholds.LEAST_HIDDEN_GAIN * (misfit > 1 and score.settings.model.hits)
    return gain, max(log(size) * parameters * thresholds.HIDDEN_PRICE * misfit, least)


def why_variances_fall(fit: Fit) -> str | None:
    """Why the data contradict the noise model of a fit, if it is one that only adds variance."""
    if fit.settings.model.may_fall:
        return None
    space = Space.of(fit.study, fit.settings, Knowledge())
    return falling_variance(space, space.point(fit.solution))


def falling_variance(space: Space, point: Point) -> str | None:
    """Why `shift` is contradicted, or None if it stands."""
    study = space.score.study
    free, shift = (_refitted_under(space, point, noise=noise) for noise in ("free", "shift"))
    noise = space.score.parameters(free.solution).noise
    ratios = np.where(study.held | study.held[0], np.inf, noise / np.maximum(noise[0], 1e-300))
    fallen = ratios < 1
    # Under `shift`, the gain is about χ² with one degree for each bound that binds. A variance
    # from n rows has heavier tails, by about 1 + 1 / (n − 1).
    freedom = float(fallen.sum(axis=1) @ (1 + 1 / (np.array(study.sizes) - 1)))
    needed = freedom + thresholds.FREE_DEVIATIONS * sqrt(2 * freedom) + thresholds.FREE_MARGIN
    if not fallen.any() or study.total_size * (shift.loss - free.loss) < needed:
        return None
    evidence = np.where(fallen, np.log(ratios + 1e-300), 0) * np.sqrt(study.sizes)[:, None]
    e, k = np.unravel_index(evidence.argmin(), ratios.shape)
    return (
        f"variances fall below the control's, such as that of {study.variables[k]} "
        f"under {study.conditions[e]}"
    )


def equal_allowance(space: Space, equal: Space, point: Point) -> float:
    """The most in score that `equal` may lose to `shift` and still be chosen."""
    saved = space.score.counts(point.solution).noise - equal.score.counts(point.solution).noise
    return thresholds.EQUAL_ALLOWANCE * max(saved, 0) / space.score.study.total_size


def smallest_hidden_shift(space: Space, point: Point) -> float:
    """The smallest bound C_ψ that costs the fit next to nothing."""
    fits = [_refitted_under(space, point, max_hidden_shift=bound) for bound in HIDDEN_SHIFTS]
    allowance = thresholds.BOUND_ALLOWANCE * space.score.misfit(point.solution)
    enough = min(each.score for each in fits) + allowance / space.score.study.total_size
    return next(c for c, each in zip(HIDDEN_SHIFTS, fits, strict=True) if each.score <= enough)
