"""What the graph says would happen if a variable were set."""

from collections.abc import Iterable
from itertools import product
from math import isfinite
from numbers import Real

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.data.signals import changed_variables
from dlcore.fitting import Fit
from dlcore.graph import Edge, require_known
from dlcore.inference.ranking import Ranking
from dlcore.inference.solos import hit_alone
from dlcore.inference.targets import actions_of
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD, Z_95


@typed
def effects_of(ranking: Ranking, cause: str, fit: Fit | None = None) -> pd.DataFrame:
    """How much each other variable moves when `cause` is raised by one unit, the most first.

    `direct` is the edge's weight and `total` the sum over all paths, each with a 95% interval that
    takes the graph as given and widens with the misfit. `regression` is the slope on `cause` alone
    in the control. `measured` is what the conditions that shifted `cause` alone did, for one unit,
    and NaN if there is none. `doubts` lists the edges, not supported, that a path runs through or
    would if they were reversed.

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
    j, p = study.variables.index(cause), len(study.variables)
    causes, effects = np.nonzero(fit.graph.adjacency)
    paths = (
        np.linalg.inv(np.eye(p) - fit.standardized.effects) * study.scales[:, None] / study.scales
    )
    paths *= fit.reach.T | np.eye(p, dtype=bool)
    # The delta method: a weight's error travels from the cause to its edge, and on from there.
    slopes = {
        "direct": (np.arange(p)[:, None] == effects) * (causes == j),
        "total": paths[:, effects] * paths[causes, j],
    }
    table = pd.DataFrame({"effect": study.variables})
    for name, size in (("direct", fit.model.effects[:, j]), ("total", paths[:, j])):
        margin = Z_95 * np.sqrt((slopes[name] @ fit.weight_covariance * slopes[name]).sum(axis=1))
        table[name], table[f"{name}_low"], table[f"{name}_high"] = (
            size,
            size - margin,
            size + margin,
        )
    enough = study.sizes[0] >= LEAST_ROWS_FOR_SPREAD and study.covariances[0, j, j] > 0
    plain = study.covariances[0] if enough else study.pooled
    table["regression"] = plain[:, j] / plain[j, j]
    table["measured"] = _measured(fit, j)
    table["doubts"] = pd.Series(_doubts(ranking, fit, j), dtype=object)
    order = np.lexsort((-np.abs(plain[:, j]) / study.scales, -np.abs(paths[:, j]) / study.scales))
    return table.iloc[order[order != j]].reset_index(drop=True)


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
    study, effects = ranking.study, effects_of(ranking, variable, fit)
    if study.means is None:
        raise InputError(
            "Predicting a level needs the means, and the study holds covariances only. "
            "The effects give the change for each unit."
        )
    if not isinstance(value, Real) or not isfinite(value):
        raise InputError(f"The value of '{variable}' must be a finite number, not {value!r}.")
    j, others = study.variables.index(variable), list(map(study.variables.index, effects.effect))
    means, total = study.means[0], effects.total
    step, spread = value - means[j], _control_mean_covariance(fit or ranking.best)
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


def _measured(fit: Fit, j: int) -> np.ndarray:
    """The slope of each mean on that of j, over the conditions that shifted j and nothing else."""
    study = fit.study
    if study.means is None or len(study.conditions) == 1:
        return np.full(len(study.variables), np.nan)
    hits = actions_of(fit).hits
    shifted = (hit_alone(fit) & hits.mean & ~hits.outputs)[:, j] & changed_variables(study).mean[
        :, j
    ]
    moved = study.means[shifted] - study.means[0]
    weights = study.weights[shifted] * moved[:, j]
    return weights @ moved / (weights @ moved[:, j] or np.nan)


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


def links(edges: Iterable[Edge], most: int = 3) -> str:
    """Edges in doubt for people to read, with no direction, cut short after `most`."""
    return listed((f"{a} – {b}" for a, b in edges), most)


def doubtful_edges(ranking: Ranking, fit: Fit) -> dict[Edge, str]:
    """The status of each edge that is neither supported nor imposed."""
    table = ranking.edge_table(fit)
    table = table[(table.status != "supported") & ~table.imposed]
    return dict(zip(zip(table.cause, table.effect, strict=True), table.status, strict=True))


def _doubts(ranking: Ranking, fit: Fit, source: int) -> list[tuple[Edge, ...]]:
    index = fit.study.variables.index
    doubtful = {edge: (index(edge[0]), index(edge[1])) for edge in doubtful_edges(ranking, fit)}
    possible = fit.graph.adjacency.copy()
    for a, b in doubtful.values():
        possible[b, a] = True
    possible[:, source] = False
    doubts: list[dict[Edge, None]] = [{} for _ in possible]
    # Edges on the graph's own paths come first.
    for graph, turns in ((fit.graph.adjacency, (1,)), (possible, (1, -1))):
        for (edge, ends), turn in product(doubtful.items(), turns):
            start, end = ends[::turn]
            if end != source and _reached(graph, source, end)[start]:
                for k in np.flatnonzero(_reached(graph, end, start)):
                    doubts[k][edge] = None
    return [tuple(edges) for edges in doubts]


def _reached(adjacency: np.ndarray, start: int, avoided: int) -> np.ndarray:
    reached = frontier = np.arange(len(adjacency)) == start
    while frontier.any():
        frontier = adjacency[frontier].any(axis=0) & ~reached
        frontier[avoided] = False
        reached = reached | frontier
    return reached
