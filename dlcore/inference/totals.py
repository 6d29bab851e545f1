"""Every variable's total effect on every other: as the graph has it, and as it was measured."""

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import typed
from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit
from dlcore.inference.solos import hit_alone
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import Z_95


@typed
def total_effects(fit: Fit, standardized: bool = False) -> pd.DataFrame:
    """How far the row's variable settles when the column's is held one unit higher.

    This sums over all paths, feedback included. A variable's effect on itself is NaN.

    Parameters
    ----------
    fit
        A fitted graph.
    standardized
        Whether to count each variable in its standard deviations.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> print(dl.total_effects(fit).loc["X1", "X2"].round(1))
    -0.7
    """
    return _table(fit, derived(fit.solution, "totals", lambda: _totals(fit)), standardized)


@typed
def measured_effects(fit: Fit, standardized: bool = False) -> pd.DataFrame:
    """How far the row's mean moved for one unit of the column's, where that alone was perturbed.

    These are measurements, to set beside `total_effects`: the fit only tells which conditions hit
    one variable alone. A column is NaN if none did.

    Parameters
    ----------
    fit
        A fitted graph.
    standardized
        Whether to count each variable in its standard deviations.

    Examples
    --------
    >>> import dlcore as dl
    >>> fit = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study).best
    >>> int(dl.measured_effects(fit).count().sum())
    12
    """
    return _table(fit, _measured(fit)[0], standardized)


def measured_margins(fit: Fit) -> pd.Series:
    """By cause, about how far sampling moves a standardized measured effect, at 95%."""
    return pd.Series(Z_95 * _measured(fit)[1], index=list(fit.study.variables))


def _totals(fit: Fit) -> np.ndarray:
    effects = fit.standardized.effects
    paths = np.linalg.inv(np.eye(len(effects)) - effects)
    # What comes back to a variable is undone by holding it. Rounding must not invent a path.
    return np.where(fit.reach.T, paths / paths.diagonal(), 0.0)


def _measured(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    return derived(fit.solution, "measured", lambda: _slopes(fit))


def _slopes(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Of each mean on each other, over the conditions that shifted only the latter, with errors."""
    study, moved, p = fit.study, fit.study.moments.means, len(fit.study.variables)
    if moved is None or len(study.conditions) == 1:
        return np.full((p, p), np.nan), np.full(p, np.nan)
    hits = actions_of(fit).hits
    shifted = hit_alone(fit) & hits.mean & ~hits.outputs & changed_variables(study).mean
    weights, sizes = shifted * study.weights[:, None] * moved, np.array(study.sizes)
    own = (weights * moved).sum(axis=0)
    weights /= np.where(own > 0, own, np.nan)
    # Each mean is measured from the control's, which varies too.
    return moved.T @ weights, np.sqrt(1 / sizes @ weights**2 + weights.sum(axis=0) ** 2 / sizes[0])


def _table(fit: Fit, effects: np.ndarray, standardized: bool) -> pd.DataFrame:
    names, scales = list(fit.study.variables), fit.study.scales
    effects = effects.copy() if standardized else effects * (scales[:, None] / scales)
    np.fill_diagonal(effects, np.nan)
    return pd.DataFrame(effects, index=names, columns=names, copy=False)
