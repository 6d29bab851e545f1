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
    maps = np.where(study.held[:, :, None], np.eye(len(study.variables)), model.residual_maps())
    residuals = maps @ study.moments.covariances @ maps.mT
    spreads = np.sqrt(np.einsum("eii->ei", residuals)) + 1e-150
    leaks = np.abs(residuals / spreads[:, :, None] / spreads[:, None, :]) * ~study.held[:, None, :]
    chance = CLAMP_DEVIATIONS / np.sqrt(study.sizes)[:, None]
    tied = leaks.max(axis=2) > np.maximum(chance, CLAMP_LEAK)
    # Cutting clear ties to causes is a change too, even with the same mean and spread.
    ties = np.abs(model.effects).max(axis=1) > 2 * chance
    changed = changed_variables(study).any | ties
    changed[0] = True
    return np.asarray(doubted & (tied | ~changed))


def without_failed_clamps(fit: Fit) -> Fit:
    """Under the paper's models a `do` is taken on trust, so one that failed must not count."""
    study, failed = fit.study, failed_clamps(fit)
    if fit.hits or not failed.any():
        return fit
    return next(
        fit_each(study.with_do(study.names_of(study.held & ~failed)), [fit.graph], fit.settings)
    )
