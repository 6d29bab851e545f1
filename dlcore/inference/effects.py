"""What the graph says would happen if a variable were set."""

from collections.abc import Iterable
from itertools import product
from math import isfinite
from numbers import Real

import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.fitting import Fit
from dlcore.graph import Edge, reachable, require_known
from dlcore.inference.ranking import Ranking
from dlcore.model.thresholds import Z_95


@typed
def effects_of(ranking: Ranking, cause: str, fit: Fit | None = None) -> pd.DataFrame:
    """How much each other variable moves when `cause` is raised by one unit, the most first.

    `direct` is the edge's weight and `total` the sum over all paths, each with a 95% interval that
    takes the graph as given. `regression` is the slope on `cause` alone in the control. `doubts`
    lists the edges, not supported, that a path runs through or would if they were reversed.
    """
    fit = fit or ranking.best
    study = fit.study
    require_known({cause}, study.variables)
    j, p = study.variables.index(cause), len(study.variables)
    causes, effects = np.nonzero(fit.dag.adjacency)
    paths = (
        np.linalg.inv(np.eye(p) - fit.standardized.effects) * study.scales[:, None] / study.scales
    )
    paths *= reachable(fit.dag.adjacency).T | np.eye(p, dtype=bool)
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
    plain = study.covariances[0] if study.covariances[0, j, j] > 0 else study.pooled
    table["regression"] = plain[:, j] / plain[j, j]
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
    means, control, total = study.means[0], study.covariances[0], effects.total
    step = value - means[j]
    left = np.diag(control)[others] - 2 * total * control[others, j] + total**2 * control[j, j]
    margin = np.hypot(
        step * (effects.total_high - total), Z_95 * np.sqrt(left.clip(0) / study.sizes[0])
    )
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
    possible = fit.dag.adjacency.copy()
    for a, b in doubtful.values():
        possible[b, a] = True
    possible[:, source] = False
    doubts: list[dict[Edge, None]] = [{} for _ in possible]
    # Edges on the graph's own paths come first.
    for graph, turns in ((fit.dag.adjacency, (1,)), (possible, (1, -1))):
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
