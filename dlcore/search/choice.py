"""Choosing the settings from the data, each by a test on the best graph so far."""

from dataclasses import replace
from math import log, sqrt

import numpy as np

from dlcore.data.study import Study
from dlcore.fitting import Fit
from dlcore.fitting.misfit import overdispersion
from dlcore.fitting.problem import hidden_count, pose, unpack
from dlcore.graph import Knowledge
from dlcore.model import Settings
from dlcore.search.space import Point, Space

MOST_HIDDEN = 5
HIDDEN_SHIFTS = (0.5, 1.0, 2.0, 4.0)
_STEPS = 61


def refitted(space: Space, study: Study, settings: Settings, point: Point) -> Point:
    """The same graph under other settings."""
    other = replace(space, problem=pose(study, settings))
    return other.relaxed(point.adjacency, point.theta, _STEPS)


def weigh_hidden_cause(space: Space, smaller: Point, larger: Point) -> tuple[float, float]:
    """What the last hidden cause of `larger` gains in BIC, and what it must gain to be kept.

    It pays half of BIC's price for its loadings, since most of them are near zero, and more as
    the model misfits: on data that no linear model fits, every hidden cause gains something.
    Saved edges count at BIC's price, not at λ, or it would be kept just to replace true edges.
    """
    problem, h = space.problem, hidden_count(space.problem, larger.theta)
    price = log(problem.total_size)
    saved = int(smaller.adjacency.sum()) - int(larger.adjacency.sum())
    gain = problem.total_size * (smaller.loss - larger.loss) + price * saved
    parameters = len(larger.adjacency) - (h - 1) + (h == 1) * (problem.conditions - 1)
    return gain, price * parameters / 2 * overdispersion(problem, larger.adjacency, larger.theta)


def hidden_reason(hidden: int, gains: list[float], prices: list[float]) -> str:
    """`gains[h]` and `prices[h]` are those of going from h hidden causes to h + 1."""
    kept = f"{hidden} hidden cause{'' if hidden == 1 else 's'}" if hidden else "No hidden cause"
    clauses = []
    if hidden:
        which = "it improves" if hidden == 1 else "the last improves"
        clauses.append(
            f"{which} the fit by {gains[hidden - 1]:,.0f} where {prices[hidden - 1]:,.0f} is needed"
        )
    if len(gains) > hidden:
        more = "another" if hidden else "one"
        clauses.append(
            f"{more} would gain {max(gains[hidden], 0):,.0f} of the {prices[hidden]:,.0f} needed"
        )
    else:
        clauses.append("the automatic choice tries no more")
    return f"{kept}: {', and '.join(clauses)}."


def why_not_shift(fit: Fit) -> str | None:
    """Why the data contradict the noise model of a fit, if it is one that only adds variance."""
    if fit.settings.noise == "free":
        return None
    space = Space.of(fit.study, fit.settings, Knowledge())
    point = space.point(fit.dag.adjacency.copy(), fit.optimum.theta, fit.optimum.loss)
    return falling_variances(space, fit.study, fit.settings, point)


def falling_variances(space: Space, study: Study, settings: Settings, point: Point) -> str | None:
    """Why `shift` is contradicted, or None if it stands."""
    free = refitted(space, study, replace(settings, noise="free"), point)
    shift = refitted(space, study, replace(settings, noise="shift"), point)
    noise = unpack(space.problem, free.theta).noise
    ratios = np.where(study.held | study.held[0], np.inf, noise / np.maximum(noise[0], 1e-300))
    fallen = ratios < 1
    # Under `shift`, the gain is about χ² with one degree for each bound that binds. A variance
    # from n rows has heavier tails, by about 1 + 1 / (n − 1).
    freedom = float(fallen.sum(axis=1) @ (1 + 1 / (np.array(study.sizes) - 1)))
    if (
        not fallen.any()
        or study.total_size * (shift.loss - free.loss) < freedom + 4 * sqrt(2 * freedom) + 10
    ):
        return None
    evidence = np.where(fallen, np.log(ratios + 1e-300), 0) * np.sqrt(study.sizes)[:, None]
    e, k = np.unravel_index(evidence.argmin(), ratios.shape)
    return (
        f"variances fall below the control's, such as that of {study.variables[k]} "
        f"under {study.conditions[e]}"
    )


def equal_allowance(study: Study) -> float:
    """The most in N · score that `equal` may lose to `shift` and still count as supported."""
    freedom = int(np.maximum((~study.held[1:]).sum(axis=1) - 1, 0).sum())
    return 2.5 * freedom


def hidden_shift(space: Space, study: Study, settings: Settings, point: Point) -> tuple[float, str]:
    """The smallest bound C_ψ that costs the fit next to nothing, and why."""
    if settings.hidden == 0 or len(study.conditions) == 1:
        absent = "hidden cause" if settings.hidden == 0 else "perturbed condition"
        return (
            Settings.max_hidden_shift,
            f"The bound on hidden shifts plays no part with no {absent}.",
        )
    points = [
        refitted(space, study, replace(settings, max_hidden_shift=c), point) for c in HIDDEN_SHIFTS
    ]
    misfit = overdispersion(space.problem, point.adjacency, point.theta)
    enough = min(each.loss for each in points) + 4 * misfit / study.total_size
    bound = next(c for c, each in zip(HIDDEN_SHIFTS, points, strict=True) if each.loss <= enough)
    if bound == HIDDEN_SHIFTS[-1]:
        return bound, f"Hidden shifts up to {bound:g}, the most tried: tighter bounds fit worse."
    return bound, f"Hidden shifts up to {bound:g}: a looser bound fits no better."
