"""Directed graphs over named variables, with feedback loops and without."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.graph.reach import loops_in

if TYPE_CHECKING:
    import networkx as nx

Edge: TypeAlias = tuple[str, str]
"""(cause, effect)"""


@dataclass(frozen=True, eq=False, init=False)
class Graph:
    """A causal graph, which may have feedback loops. Equal variables and edges make equal graphs.

    Parameters
    ----------
    variables : list of str
        Every variable, also those with no edge.
    edges : list of (str, str)
        Each as (cause, effect).

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.Graph(["A", "B", "C"], [("A", "B"), ("B", "A"), ("B", "C")]).loops
    (('A', 'B'),)
    """

    variables: tuple[str, ...]
    edges: tuple[Edge, ...]

    @typed
    def __init__(self, variables: Iterable[str], edges: Iterable[Sequence[str]] = ()) -> None:
        names = tuple(map(str, variables))
        index = {name: i for i, name in enumerate(names)}
        if len(index) < len(names):
            twice = [name for name, count in Counter(names).items() if count > 1]
            raise InputError(f"The graph lists {listed(twice)} twice. Name each variable once.")
        pairs = set(map(as_edge, edges))
        require_known({name for pair in pairs for name in pair}, names)
        object.__setattr__(self, "variables", names)
        ordered = sorted(pairs, key=lambda edge: (index[edge[0]], index[edge[1]]))
        object.__setattr__(self, "edges", tuple(ordered))
        self._check()

    def _check(self) -> None:
        for cause, effect in self.edges:
            if cause == effect:
                raise InputError(f"The graph has an edge from {cause} to itself. Remove it.")

    @classmethod
    def from_adjacency(cls, variables: Sequence[str], adjacency: np.ndarray) -> Self:
        """The graph of a matrix.

        Parameters
        ----------
        variables : list of str
            The names of its rows and columns.
        adjacency : array, p × p
            Not zero where the row is a cause of the column.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.Dag.from_adjacency(["A", "B"], [[0, 1], [0, 0]]).edges
        (('A', 'B'),)
        """
        if np.shape(adjacency) != (len(variables),) * 2:
            raise InputError(
                f"The matrix has the shape {np.shape(adjacency)}. Give it a row and a column for "
                f"each of the {len(variables)} variables."
            )
        pairs = np.argwhere(adjacency).tolist()
        return cls(variables, [(variables[i], variables[j]) for i, j in pairs])

    @cached_property
    def adjacency(self) -> np.ndarray:
        """Boolean matrix: row = cause, column = effect."""
        index = {name: i for i, name in enumerate(self.variables)}
        matrix = np.zeros((len(index), len(index)), dtype=bool)
        for cause, effect in self.edges:
            matrix[index[cause], index[effect]] = True
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def loops(self) -> tuple[tuple[str, ...], ...]:
        """Each group of variables that all act on each other, directly or by way of others."""
        if isinstance(self, Dag):
            return ()
        return tuple(tuple(self.variables[k] for k in each) for each in loops_in(self.adjacency))

    def as_dag(self) -> Dag:
        """The same graph as a `Dag`, for work that cannot take a loop."""
        if self.loops:
            raise InputError(
                f"This needs a graph without feedback, and {listed(self.loops[0])} form a loop. "
                "Choose a graph that has none."
            )
        return self if isinstance(self, Dag) else Dag(self.variables, self.edges)

    def over(self, variables: Sequence[str]) -> Self:
        """The same edges over other `variables`, such as a study's. New ones stay unconnected."""
        return self if tuple(variables) == self.variables else type(self)(variables, self.edges)

    def parents(self, variable: str) -> tuple[str, ...]:
        """The direct causes of `variable`."""
        if variable not in self._parents:
            require_known({variable}, self.variables)
        return tuple(self._parents[variable])

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {name: [] for name in self.variables}
        for cause, effect in self.edges:
            parents[effect].append(cause)
        return parents

    def skeleton(self) -> set[frozenset[str]]:
        """The pairs of variables that an edge joins, without its direction."""
        return set(map(frozenset, self.edges))

    def immoralities(self) -> list[tuple[str, str, str]]:
        """Every (a, child, b) with a → child ← b and no edge between a and b."""
        linked = self.skeleton()
        return [
            (a, child, b)
            for child in self.variables
            for a, b in combinations(self.parents(child), 2)
            if frozenset((a, b)) not in linked
        ]

    def to_networkx(self) -> nx.DiGraph:
        """A new networkx graph with the same variables and edges."""
        import networkx as nx  # slow to import, and fitting has no need of it

        graph = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        graph.add_edges_from(self.edges)
        return graph

    @cached_property
    def _identity(self) -> tuple[frozenset[str], frozenset[Edge]]:
        return frozenset(self.variables), frozenset(self.edges)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


class Dag(Graph):
    """A `Graph` with no feedback loop. A cycle is refused.

    Parameters
    ----------
    variables, edges
        As for `Graph`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B", "C"], [("A", "C"), ("B", "C")])
    >>> dag.parents("C")
    ('A', 'B')
    >>> dag.immoralities()
    [('A', 'C', 'B')]
    """

    def _check(self) -> None:
        try:
            self._sorter().prepare()
        except CycleError as error:
            raise InputError(
                f"The graph has a cycle: {' → '.join(error.args[1])}. "
                "Remove or reverse one of these edges."
            ) from None

    def causal_order(self) -> tuple[str, ...]:
        """The variables, each after its causes."""
        return tuple(self._sorter().static_order())

    def _sorter(self) -> TopologicalSorter[str]:
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self.variables, ()))
        for cause, effect in self.edges:
            sorter.add(effect, cause)
        return sorter


def graph_of(variables: Sequence[str], adjacency: np.ndarray) -> Graph:
    """The graph of a matrix with row = cause: a `Dag` wherever it has no loop."""
    return (Graph if loops_in(adjacency) else Dag).from_adjacency(variables, adjacency)


def graph_with(variables: Iterable[str], edges: Iterable[Sequence[str]] = ()) -> Graph:
    """The graph with these edges: a `Dag` wherever they make no loop."""
    graph = Graph(variables, edges)
    try:
        return Dag(graph.variables, graph.edges)
    except InputError:
        return graph


def as_edge(pair: Sequence[str]) -> Edge:
    if isinstance(pair, str) or not isinstance(pair, Sequence | np.ndarray) or len(pair) != 2:
        raise InputError(f"{pair!r} is not an edge. Give each edge as (cause, effect).")
    return str(pair[0]), str(pair[1])


def require_known(names: set[str], variables: Sequence[str]) -> None:
    if unknown := sorted(names.difference(variables)):
        raise InputError(
            f"Unknown variable {listed(unknown)}. The variables are {listed(variables, 20)}."
        )
