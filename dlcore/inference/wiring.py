"""Questions about a fitted graph's wiring: neighbours, paths, regulators and feedback loops."""

from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dlcore.base.derived import derived
from dlcore.base.errors import InputError, require_count, typed
from dlcore.fitting import Fit
from dlcore.graph import Edge, Graph, require_known
from dlcore.graph.web import Web
from dlcore.inference.ranking import Ranking
from dlcore.inference.totals import total_effects

_WEAKEST_FIRST = ("uncertain", "direction_open", "imposed", "supported")


class Wiring(NamedTuple):
    """A fit's edge table, indexed for walking."""

    rows: dict[Edge, Any]
    web: Web
    supported: Web
    """The edges that are findings: supported, and imposed by no rule."""


def wiring_of(ranking: Ranking, fit: Fit, threshold: float = 0.0) -> Wiring:
    """Of the edges whose standardized size reaches `threshold`."""
    if not threshold:
        return derived(
            ranking, ("wiring", fit), lambda: _wiring(ranking.edge_table(fit).itertuples())
        )
    rows = wiring_of(ranking, fit).rows.values()
    return _wiring(row for row in rows if abs(row.standardized) >= threshold)


def _wiring(edges: Any) -> Wiring:
    rows = {(row.cause, row.effect): row for row in edges}
    strengths = {edge: row.standardized for edge, row in rows.items()}
    found = {edge: size for edge, size in strengths.items() if _status(rows[edge]) == "supported"}
    return Wiring(rows, Web(strengths), Web(found))


def _status(row: Any) -> str:
    return "imposed" if row.imposed else str(row.status)


@typed
def neighbourhood(
    ranking: Ranking, variable: str, depth: int = 1, fit: Fit | None = None
) -> pd.DataFrame:
    """The rows of the edge table that lead to or from a variable, the nearest first.

    `side` is upstream, downstream, or both for an edge on a loop. `steps` is 1 for the variable's
    own edges. An edge whose direction is open counts as it was fitted.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    variable
        The one whose causes and effects are wanted.
    depth
        The most steps from it.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["X1", "X2", "X3", "X4"], [("X1", "X2"), ("X2", "X3"), ("X3", "X4")])
    >>> ranking = dl.rank(dl.simulate().study, [chain], dl.Settings(1, 1.0, "shift"))
    >>> dl.neighbourhood(ranking, "X1", depth=2).steps.tolist()
    [1, 2]
    """
    fit = fit or ranking.best
    require_known({variable}, fit.study.variables)
    require_count("depth", depth)
    wiring = wiring_of(ranking, fit)
    up, down = (wiring.web.walk(variable, depth, upstream)[1] for upstream in (True, False))
    edges = [edge for edge in wiring.rows if edge in up or edge in down]
    sides = ["downstream" if e not in up else "both" if e in down else "upstream" for e in edges]
    steps = np.array([min(up.get(e, depth), down.get(e, depth)) for e in edges], dtype=int)
    table = ranking.edge_table(fit).loc[[wiring.rows[edge].Index for edge in edges]]
    table = table.assign(side=sides, steps=steps)
    return table.sort_values("steps", kind="stable", ignore_index=True)


@typed
def paths_between(
    ranking: Ranking, cause: str, effect: str, most: int = 10, fit: Fit | None = None
) -> pd.DataFrame:
    """The strongest directed paths from one variable to another: none if the graph has none.

    `path` lists the variables, none twice. `weight` is the product of its edges' weights, and
    `standardized` is that in standard deviations. `status` is that of its weakest edge.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    cause, effect
        Where the paths begin and end.
    most
        How many to list. In choosing them, a standardized weight counts for 1 at most.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> dl.paths_between(ranking, "X2", "X1").path[0]
    ('X2', 'X1')
    """
    fit = fit or ranking.best
    require_known({cause, effect}, fit.study.variables)
    require_count("most", most)
    if cause == effect:
        raise InputError("A path joins two different variables. For loops, use feedback_loops.")
    wiring = wiring_of(ranking, fit)
    return path_table(wiring, wiring.web.paths(cause, effect, most))


def path_table(wiring: Wiring, paths: list[tuple[str, ...]]) -> pd.DataFrame:
    def described(path: tuple[str, ...]) -> tuple[Any, ...]:
        rows = [wiring.rows[edge] for edge in pairwise(path)]
        sizes = prod(row.weight for row in rows), prod(row.standardized for row in rows)
        return path, len(rows), *sizes, min(map(_status, rows), key=_WEAKEST_FIRST.index)

    found = sorted(map(described, paths), key=lambda row: -abs(row[3]))
    return pd.DataFrame(found, columns=["path", "steps", "weight", "standardized", "status"])


@typed
def regulators(ranking: Ranking, fit: Fit | None = None) -> pd.DataFrame:
    """A row for each variable with an effect, those with the most supported targets first.

    `targets` counts its direct effects, of which `supported` have that status; it `raises` some and
    `lowers` the rest. `reach` counts all that lies downstream, and `influence` sums the sizes of
    its standardized total effects. `causes` counts its own direct causes, and `in_loop` tells
    whether its effects come back to it. All but `supported` take the graph as it was fitted.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["X1", "X2", "X3", "X4"], [("X1", "X2"), ("X2", "X3"), ("X3", "X4")])
    >>> ranking = dl.rank(dl.simulate().study, [chain], dl.Settings(1, 1.0, "shift"))
    >>> sorted(dl.regulators(ranking).reach.tolist())
    [1, 2, 3]
    """
    fit = fit or ranking.best
    names, graph, supported = (
        fit.study.variables,
        fit.graph.adjacency,
        wiring_of(ranking, fit).supported,
    )
    targets, lowered = graph.sum(axis=1), (graph & (fit.standardized.effects.T < 0)).sum(axis=1)
    columns = {
        "variable": names,
        "supported": [len(supported.neighbours(name, upstream=False)) for name in names],
        "targets": targets,
        "raises": targets - lowered,
        "lowers": lowered,
        "reach": fit.reach.sum(axis=1) - fit.reach.diagonal(),
        "influence": total_effects(fit, standardized=True).abs().sum().to_numpy(),
        "causes": graph.sum(axis=0),
        "in_loop": fit.reach.diagonal(),
    }
    table = pd.DataFrame(columns)[targets > 0]
    return table.sort_values(["supported", "influence"], ascending=False, ignore_index=True)


@typed
def feedback_loops(ranking: Ranking, fit: Fit | None = None) -> pd.DataFrame:
    """A row for each group of `variables` that all act on each other, the largest first.

    A group is `supported` if its supported edges alone close the loops. One that needs other edges
    is `uncertain`, and may hold supported groups. `shortest` goes around one of its shortest loops.

    Parameters
    ----------
    ranking
        From `discover` or `rank`.
    fit
        Another of the ranking's fits than the best.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, [made.dag], dl.Settings(1, 1.0, "shift"))
    >>> dl.feedback_loops(ranking).empty
    True
    """
    fit = fit or ranking.best
    rows = []
    if fit.graph.loops:
        wiring = wiring_of(ranking, fit)
        sure = Graph(fit.graph.variables, wiring.supported.strengths).loops
        unsure = [group for group in fit.graph.loops if group not in sure]
        for status, web, groups in (
            ("supported", wiring.supported, sure),
            ("uncertain", wiring.web, unsure),
        ):
            rows += [
                (group, len(group), status, web.shortest_loop(group))
                for group in sorted(groups, key=len, reverse=True)
            ]
    return pd.DataFrame(rows, columns=["variables", "count", "status", "shortest"])
