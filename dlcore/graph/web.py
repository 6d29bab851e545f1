"""Walks along weighted edges: what lies near a variable, and the paths that carry most."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from dlcore.graph.dag import Edge

_STEP_COST = 1e-3
"""Of two paths that are equally strong, the shorter is the better."""


class Reach(NamedTuple):
    """The strongest of the shortest paths between a variable and the start of a walk."""

    steps: int
    strength: float
    via: str
    """The variable one step nearer to the start."""


class Web:
    """Edges with their strengths, such as standardized weights. The sign plays no part."""

    def __init__(self, strengths: Mapping[Edge, float]) -> None:
        self.strengths = {
            edge: abs(strengths[edge])
            for edge in sorted(strengths, key=lambda e: -abs(strengths[e]))
        }
        """The strongest first."""
        self._onward: defaultdict[tuple[str, bool], dict[str, Edge]] = defaultdict(dict)
        for edge in self.strengths:
            self._onward[edge[0], False][edge[1]] = self._onward[edge[1], True][edge[0]] = edge

    def neighbours(self, variable: str, upstream: bool) -> dict[str, Edge]:
        """Its direct causes or its direct effects, each with the edge."""
        return self._onward.get((variable, upstream), {})

    def walk(
        self, start: str, depth: int, upstream: bool
    ) -> tuple[dict[str, Reach], dict[Edge, int]]:
        """The causes or effects within `depth` steps, and the step at which each edge is met."""
        reached, met, frontier = {start: Reach(0, 1.0, start)}, {}, [start]
        for step in range(1, depth + 1):
            new: dict[str, Reach] = {}
            for name in frontier:
                for other, edge in self.neighbours(name, upstream).items():
                    met[edge] = step
                    way = Reach(step, reached[name].strength * self.strengths[edge], name)
                    if other not in reached and way >= new.get(other, way):
                        new[other] = way
            reached |= new
            if not (frontier := list(new)):
                break
        del reached[start]
        return reached, met

    def paths(self, cause: str, effect: str, most: int) -> list[tuple[str, ...]]:
        """Those with the largest product of strengths, none of which counts for more than 1.

        No path visits a variable twice.
        """
        from scipy.sparse import csgraph  # slow to import

        index, costs = self._costs
        if cause not in index or effect not in index:
            return []
        start, end, names = index[cause], index[effect], list(index)
        _, trails = csgraph.yen(costs, start, end, most, return_predecessors=True)
        paths = []
        for before in trails:
            path = [end]
            while path[-1] != start:
                path.append(before[path[-1]])
            paths.append(tuple(names[k] for k in reversed(path)))
        return paths

    def shortest_loop(self, group: Collection[str]) -> tuple[str, ...]:
        """The variables around a shortest loop of a group that has one, in the order of effect."""
        best: list[str] = []
        for start in group:
            reached, _ = self.walk(start, (len(best) or len(group) + 1) - 2, upstream=True)
            if ends := [name for name in self.neighbours(start, False) if name in reached]:
                best = [start, min(ends, key=lambda name: reached[name].steps)]
                while (via := reached[best[-1]].via) != start:
                    best.append(via)
        return tuple(best)

    def grown(self, seeds: Iterable[Edge], most: int) -> list[Edge]:
        """From `seeds`, the strongest edge to a new variable in turn, up to `most` variables.

        Where nothing more is attached, the strongest edge that is left begins another piece.
        """
        places = {edge: k for k, edge in enumerate(self.strengths)}
        waiting = [(-1, edge) for edge in seeds]
        heapify(waiting)
        rest, edges, seen = iter(places), [], set[str]()
        while edge := heappop(waiting)[1] if waiting else next(rest, None):
            if not (new := {*edge} - seen):
                continue
            if len(seen) + len(new) > most:
                break
            edges.append(edge)
            seen |= new
            for name in new:
                for upstream in (False, True):
                    for onward in self.neighbours(name, upstream).values():
                        heappush(waiting, (places[onward], onward))
        return edges

    @cached_property
    def _costs(self) -> tuple[dict[str, int], Any]:
        from scipy.sparse import csr_array

        names = dict.fromkeys(name for edge in self.strengths for name in edge)
        index = {name: k for k, name in enumerate(names)}
        ends = np.array([[index[a], index[b]] for a, b in self.strengths], np.int32).reshape(-1, 2)
        costs = _STEP_COST - np.log(np.clip(list(self.strengths.values()), 1e-12, 1))
        return index, csr_array((costs, tuple(ends.T)), shape=(len(index),) * 2)
