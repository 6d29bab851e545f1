"""The edges that are in doubt, and the effects that rest on them."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from dlcore.base.phrases import listed
from dlcore.fitting import Fit
from dlcore.graph import Edge
from dlcore.graph.reach import reached_from
from dlcore.inference.ranking import Ranking
from dlcore.model.thresholds import DOUBT_SHARE, LEAST_DOUBT


def links(edges: Iterable[Edge], most: int = 3) -> str:
    """Edges in doubt for people to read, with no direction, cut short after `most`."""
    return listed((f"{a} – {b}" for a, b in edges), most)


def doubtful_edges(ranking: Ranking, fit: Fit) -> dict[Edge, str]:
    """The status of each edge that is neither supported nor imposed."""
    table = ranking.edge_table(fit)
    table = table[(table.status != "supported") & ~table.imposed]
    return dict(zip(zip(table.cause, table.effect, strict=True), table.status, strict=True))


def doubts_by_effect(
    ranking: Ranking, fit: Fit, source: int, paths: np.ndarray
) -> list[tuple[Edge, ...]]:
    """Those on the way from `source` to each variable. `paths` are the total effects."""
    edges = list(doubtful_edges(ranking, fit))
    if fit.scorer.pooled:
        return _weighty_doubts(fit, edges, source, paths)
    return _doubts(fit, edges, source)


def _doubts(fit: Fit, edges: list[Edge], source: int) -> list[tuple[Edge, ...]]:
    index = fit.study.variables.index
    doubtful = {edge: (index(edge[0]), index(edge[1])) for edge in edges}
    own, possible = fit.graph.adjacency.copy(), fit.graph.adjacency.copy()
    for a, b in doubtful.values():
        possible[b, a] = True
    own[:, source] = possible[:, source] = False
    doubts: list[dict[Edge, None]] = [{} for _ in possible]
    # Edges on the graph's own paths come first. Only those may lead round a loop.
    for graph, turns in ((own, (1,)), (possible, (1, -1))):
        for (edge, ends), turn in product(doubtful.items(), turns):
            start, end = ends[::turn]
            before, after = ((), ()) if graph is own else ((end,), (start,))
            if end != source and reached_from(graph, source, *before)[start]:
                for k in np.flatnonzero(reached_from(graph, end, *after)):
                    doubts[k][edge] = None
    return [tuple(edges) for edges in doubts]


def _weighty_doubts(
    fit: Fit, edges: list[Edge], source: int, paths: np.ndarray
) -> list[tuple[Edge, ...]]:
    """In a whole screen a faint path runs through nearly every edge, so only strong ones count."""
    place = {name: k for k, name in enumerate(fit.study.variables)}
    causes, effects = (np.array([place[edge[end]] for edge in edges], int) for end in (0, 1))
    weights, total = np.abs(fit.standardized.effects[effects, causes]), np.abs(paths[:, source])
    along, against = (
        np.abs(paths[:, ends]) * weights * total[starts] * (ends != source)
        for starts, ends in ((causes, effects), (effects, causes))
    )
    changes, least = np.maximum(along, against), np.maximum(DOUBT_SHARE * total, LEAST_DOUBT)
    doubts = []
    for row, large in zip(changes, changes > least[:, None], strict=True):
        found = np.flatnonzero(large)
        doubts.append(tuple(edges[i] for i in found[np.argsort(-row[found])]))
    return doubts
