"""What the graph says would happen if a variable were set."""

from math import isfinite
from numbers import Real

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.fitting import Fit
from dlcore.fitting.score import runaway_variables
from dlcore.graph import reachable, require_known
from dlcore.graph.reach import reached_from
from dlcore.inference.doubts import doubts_by_effect
from dlcore.inference.ranking import Ranking
from dlcore.inference.totals import measured_effects
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD, Z_95


@typed
def effects_of(ranking: Ranking, cause: str, fit: Fit | None = None) -> pd.DataFrame:
    """How much each other variable moves when `cause` is raised by one unit, the most first.

    `direct` is the edge's weight and `total` the sum over all paths, each with a 95% interval that
    takes the graph as given and widens with the misfit. `regression` is the slope on `cause` alone
    in the control. `measured` is what the conditions that shifted `cause` alone did, for one unit,
    and NaN if there is none. `doubts` lists the edges, not supported, that a path runs through or
    would if they were reversed. On a loop `cause` is held at its new value, which cuts it from its
    own causes, and `total` is the change of the equilibrium.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    cause
        The variable that is raised.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> print(dl.effects_of(ranking, "X2").set_index("effect").total["X1"].round(1))
    -0.7
    """
    fit = fit or ranking.best
    study = fit.study
    require_known({cause}, study.variables)
    j = study.variables.index(cause)
    causes, effects = np.nonzero(fit.graph.adjacency)
    paths = _paths_when_set(fit, j)
    units, (direct, total) = study.scales / study.scales[j], np.zeros((2, len(paths)))
    direct[effects[causes == j]] = fit.weight_errors[causes == j]
    # The delta method: a weight's error travels from the cause to its edge, and on from there.
    reached = np.flatnonzero(paths[:, j])
    slopes = paths[np.ix_(reached, effects)] * (paths[causes, j] * (effects != j))
    variances = fit.misfit * fit.scorer.combined_variances(fit.solution, slopes)
    total[reached] = np.sqrt(variances) * units[reached]
    table = pd.DataFrame({"effect": study.variables})
    for name, size, error in (
        ("direct", fit.standardized.effects[:, j] * units, direct),
        ("total", paths[:, j] * units, total),
    ):
        margin = Z_95 * error
        table[name], table[f"{name}_low"], table[f"{name}_high"] = (
            size,
            size - margin,
            size + margin,
        )
    enough = study.sizes[0] >= LEAST_ROWS_FOR_SPREAD and study.variances[0, j] > 0
    plain = study.covariances[0] if enough and not study.is_pooled else study.pooled
    table["regression"] = plain[:, j] / plain[j, j]
    table["measured"] = measured_effects(fit)[cause].to_numpy()
    table["doubts"] = pd.Series(doubts_by_effect(ranking, fit, j, paths), dtype=object)
    order = np.lexsort((-np.abs(plain[:, j]) / study.scales, -np.abs(paths[:, j])))
    return table.iloc[order[order != j]].reset_index(drop=True)


def _paths_when_set(fit: Fit, j: int) -> np.ndarray:
    """Standardized total effects (row = effect) once j is cut from its causes."""
    effects, graph = fit.standardized.effects.copy(), fit.graph.adjacency.copy()
    effects[j] = graph[:, j] = 0
    below = np.flatnonzero(reached_from(graph, j))
    if runaway := runaway_variables(effects[np.ix_(below, below)]):
        names = fit.study.variables
        raise InputError(
            f"With '{names[j]}' held, the loop of {listed(names[below[k]] for k in runaway)} "
            "amplifies each change and has no equilibrium to predict. Check the edges of that loop."
        )
    identity = np.eye(len(graph))
    # Rounding must not invent a path.
    return np.asarray(np.linalg.inv(identity - effects) * (reachable(graph).T | (identity > 0)))


@typed
def predict_setting(
    ranking: Ranking, variable: str, value: float, fit: Fit | None = None
) -> pd.DataFrame:
    """Each other variable's mean if `variable` were set to `value` in the control.

    `predicted` has a 95% interval. `regression` is the mean that a plain regression expects where
    the variable is merely seen at that value.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    variable, value
        What is set, and to what, on the scale of the study's data.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate(dl.Design(shifts="uneven"))
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> print(dl.predict_setting(ranking, "X2", 10).set_index("effect").predicted["X1"].round())
    -7.0
    """
    fit = fit or ranking.best
    study, effects = fit.study, effects_of(ranking, variable, fit)
    if study.means is None:
        raise InputError(
            "Predicting a level needs the means, and the study holds covariances only. "
            "The effects give the change for each unit."
        )
    if not isinstance(value, Real) or not isfinite(value):
        raise InputError(f"The value of '{variable}' must be a finite number, not {value!r}.")
    j, others = (
        study.variables.index(variable),
        pd.Index(study.variables).get_indexer(effects.effect),
    )
    means, total = study.means[0], effects.total
    step = value - means[j]
    spread = derived(fit.solution, "error of the control", lambda: _control_mean_covariance(fit))
    left = np.diag(spread)[others] - 2 * total * spread[others, j] + total**2 * spread[j, j]
    margin = np.hypot(step * (effects.total_high - total), Z_95 * np.sqrt(left.clip(0)))
    predicted = means[others] + step * total
    return pd.DataFrame(
        {
            "effect": effects.effect,
            "control": means[others],
            "predicted": predicted,
            "low": predicted - margin,
            "high": predicted + margin,
            "regression": means[others] + step * effects.regression,
            "doubts": effects.doubts,
        }
    )


def _control_mean_covariance(fit: Fit) -> np.ndarray:
    """How far the control's measured mean may be off. The targeted model knows of offsets."""
    study = fit.study
    if not fit.hits:
        wells = np.diag(study.well_errors[0] * study.scales**2)
        return fit.misfit * study.covariances[0] / study.sizes[0] + wells
    control = fit.model.select([0])
    # Offsets are fitted to the means' misfit already, so only the sampling error grows.
    sampling = control.covariances()[0] / study.sizes[0]
    return control.mean_covariances(study.sizes[:1])[0] + (fit.misfit - 1) * sampling
