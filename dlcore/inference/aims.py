"""Whether a condition really acted on the variable that the fit says it hit."""

from typing import NamedTuple

import numpy as np

from dlcore.data.signals import broad_count, changed_variables
from dlcore.fitting import Fit
from dlcore.inference.targets import actions_of, fits_well
from dlcore.model.thresholds import (
    CHANGE_LEVEL,
    FOLLOWED_WITHIN,
    MAIN_HIT,
    SECOND_DEVIATIONS,
)


class Aims(NamedTuple):
    """By condition and variable."""

    main: np.ndarray
    """The clear shifts that the condition's largest does not dwarf."""
    alone: np.ndarray
    """Those that are declared, or come without one on an ancestor or a descendant."""
    trusted: np.ndarray
    """Those of them that act on the variable itself, as far as the other hits tell."""


def aims_of(fit: Fit) -> Aims:
    """A variable that merely reports a hidden cause also seems hit, but with its supposed kin.

    So an undeclared hit counts only if it comes without hits on its ancestors and descendants,
    here and in most conditions that hit its variable. Where the model misfits, the graph may lack
    that kinship, and so the hit must be its condition's only one.
    """
    actions = actions_of(fit)
    sizes = np.abs(actions.shifts) * (actions.clear.mean | actions.clear.inputs)
    main = sizes > MAIN_HIT * sizes.max(axis=1, keepdims=True)
    kin = fit.reach | fit.reach.T
    np.fill_diagonal(kin, False)
    entangled = main & (main.astype(np.float32) @ kin.astype(np.float32) > 0)
    usually_alone = 2 * entangled.sum(axis=0) <= main.sum(axis=0)
    alone = main & (fit.study.declared | ~entangled)
    several = (main.sum(axis=1) > 1) & (not fits_well(fit))
    trusted = fit.study.declared | usually_alone & ~(_widespread(fit) | several)[:, None]
    return Aims(main, alone, alone & trusted)


def _widespread(fit: Fit) -> np.ndarray:
    """The conditions that change many spreads, which on a bounded scale moves means too."""
    actions, p = actions_of(fit), len(fit.study.variables)
    if fit.hits:
        return actions.hits.broad
    return np.asarray(actions.clear.variance.sum(axis=1) >= broad_count(p))


def moved_apart(fit: Fit, aims: Aims, cause: int, effect: int, e: int) -> bool:
    """Whether some condition moved the effect far more, for its cause, than condition `e` did.

    If none did, the means are the same whichever of the two was hit, or if both report a third.
    That condition must leave the cause where it was, or reach it only by way of the effect.
    """
    means, changed = (
        fit.study.moments.means,
        changed_variables(fit.study).mean_p[:, [cause, effect]] < CHANGE_LEVEL,
    )
    assert means is not None
    along = np.abs(means[:, cause] * means[e, effect] / means[e, cause])
    beyond = np.abs(means[:, effect]) > FOLLOWED_WITHIN * along
    return bool((changed[:, 1] & beyond & (~changed[:, 0] | aims.alone[:, effect])).any())


def passes_on_its_noise(fit: Fit, cause: int, effect: int, slope: float, error: float) -> bool:
    """Whether the effect follows the cause from row to row at least by the `slope` of the means.

    A mere reporter has noise that goes nowhere, which flattens the first slope alone.
    """
    study, weights = fit.study, fit.standardized.effects[effect].copy()
    weights[cause] = 0
    with_cause = study.pooled[cause] / study.scales / study.scales[cause]
    flatter = np.sign(slope) * (slope - (with_cause[effect] - weights @ with_cause))
    return bool(flatter < SECOND_DEVIATIONS * np.hypot(error, study.freedom**-0.5))
