"""Whether a variable that was declared as set from outside (`do`) really was."""

import numpy as np

from dlcore.base.derived import derived
from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit, fit_each
from dlcore.model.thresholds import CLAMP_DEVIATIONS, CLAMP_LEAK


def failed_clamps(fit: Fit) -> np.ndarray:
    """By condition and variable: declared as `do`, and yet unchanged or still tied to its causes.

    A constant is always set. Otherwise its values must differ from the control's, and be unrelated
    to what the other variables' causes leave unexplained.
    """
    return derived(fit.solution, "failed clamps", lambda: _failed(fit))


def _failed(fit: Fit) -> np.ndarray:
    study, model = fit.study, fit.standardized
    doubted = study.held & ~study.constant
    if not doubted.any():
        return doubted
    chance = CLAMP_DEVIATIONS / np.sqrt(study.sizes)[:, None]
    changed, leaks = changed_variables(study).any, np.zeros(doubted.shape)
    if not study.is_pooled:  # which has no covariances by condition, to show a tie or its end
        for e in np.flatnonzero(doubted.any(axis=1)).tolist():
            leaks[e] = _leaks(fit, e)
        # Cutting clear ties to causes is a change too, even with the same mean and spread.
        changed |= np.abs(model.effects).max(axis=1) > 2 * chance
    changed[0] = True
    return np.asarray(doubted & ((leaks > np.maximum(chance, CLAMP_LEAK)) | ~changed))


def _leaks(fit: Fit, e: int) -> np.ndarray:
    """Each do-target's largest correlation with what a free variable's causes leave."""
    held = fit.study.held[e]
    maps = np.where(
        held[:, None], np.eye(len(held)), fit.standardized.select([e]).residual_maps()[0]
    )
    residuals = maps @ fit.study.moments.covariances[e] @ maps.T
    spreads = np.sqrt(residuals.diagonal()) + 1e-150
    return np.asarray((np.abs(residuals / spreads[:, None] / spreads) * ~held).max(axis=1))


def without_failed_clamps(fit: Fit) -> Fit:
    """Under the paper's models a `do` is taken on trust, so one that failed must not count."""
    study, failed = fit.study, failed_clamps(fit)
    if fit.hits or not failed.any():
        return fit
    return next(
        fit_each(study.with_do(study.names_of(study.held & ~failed)), [fit.graph], fit.settings)
    )
