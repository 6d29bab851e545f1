"""Markov equivalence: Meek's rules, the CPDAG, and lazy listing of a class."""

from collections.abc import Iterator
from itertools import combinations

import cliquepicking
import numpy as np

from dlcore.base.errors import InputError, typed
from dlcore.base.phrases import listed
from dlcore.graph.dag import Dag, Graph, graph_with
from dlcore.graph.mixed import Link, MixedGraph


def meek_steps(
    pattern: np.ndarray, linked: np.ndarray | None = None
) -> Iterator[tuple[int, int, int]]:
    """Orient in place what Meek's rules force, yielding (cause, effect, rule number).

    `pattern[a, b]` alone is a → b; with `pattern[b, a]` it is a − b.
    `linked` is the whole skeleton, where it has links that `pattern` leaves out.
    """
    linked = pattern | pattern.T if linked is None else linked
    apart = ~(linked | np.eye(len(pattern), dtype=bool))
    return _forced(pattern, apart, np.argwhere(pattern & pattern.T).tolist())


def _forced(
    pattern: np.ndarray, apart: np.ndarray, links: list[list[int]]
) -> Iterator[tuple[int, int, int]]:
    changed = True
    while changed:
        changed = False
        for a, b in links:
            if pattern[a, b] and pattern[b, a] and (rule := _forcing_rule(pattern, apart, a, b)):
                pattern[b, a] = False
                changed = True
                yield a, b, rule


def _forcing_rule(pattern: np.ndarray, apart: np.ndarray, a: int, b: int) -> int:
    """The number of the rule that turns a − b into a → b, or 0."""
    into_b = pattern[:, b] & ~pattern[b]
    if (pattern[:, a] & ~pattern[a] & apart[b]).any():
        return 1
    if (pattern[a] & ~pattern[:, a] & into_b).any():
        return 2
    beside_a = pattern[a] & pattern[:, a]
    if any(apart[c, d] for c, d in combinations(np.flatnonzero(beside_a & into_b), 2)):
        return 3
    for c in np.flatnonzero(into_b & ~apart[a]):
        if (pattern[:, c] & ~pattern[c] & beside_a & apart[b]).any():
            return 4
    return 0


def _with_forced_directions(pattern: np.ndarray) -> np.ndarray:
    for _ in meek_steps(pattern):
        pass
    return pattern


def class_pattern(adjacency: np.ndarray, shown: np.ndarray | bool = False) -> np.ndarray:
    """The CPDAG of a DAG (row = cause), with an undirected link set in both directions.

    `shown` marks the pairs whose direction is known otherwise, as from an intervention.
    """
    linked = adjacency | adjacency.T
    apart = ~linked & ~np.eye(len(linked), dtype=bool)
    causes, effects = np.nonzero(adjacency)
    colliding = np.zeros_like(linked)
    colliding[causes, effects] = (apart[causes] & adjacency.T[effects]).any(axis=1)
    return _with_forced_directions(linked & ~(adjacency & (colliding | shown)).T)


def equivalent_with(adjacency: np.ndarray, pattern: np.ndarray, *leading: int) -> np.ndarray:
    """A DAG of the same `class_pattern` in which the `leading` variables come as early as they can.

    Two that share an undirected link become cause and effect. Links that follow a maximum
    cardinality search make no collider, wherever it starts.
    """
    undirected, graph = pattern & pattern.T, adjacency.copy()
    visited, counts = np.zeros(len(graph), dtype=bool), np.zeros(len(graph))
    counts[list(leading)] = 1 / np.arange(2, len(leading) + 2)  # these only break ties
    while counts.any():
        k = counts.argmax()
        onward = undirected[k] & ~visited
        graph[k, onward], graph[onward, k] = True, False
        visited[k], counts[k] = True, 0
        counts += onward
    return graph


def pattern_graph(variables: tuple[str, ...], pattern: np.ndarray) -> MixedGraph:
    """A `class_pattern` with names."""
    links = [
        Link(variables[a], variables[b], "--" if pattern[b, a] else "->")
        for a, b in np.argwhere(pattern).tolist()
        if not pattern[b, a] or variables[a] < variables[b]
    ]
    return MixedGraph(variables, tuple(sorted(links)))


@typed
def cpdag(dag: Dag) -> MixedGraph:
    """The graph that directs just the edges on which all equivalent DAGs agree.

    Parameters
    ----------
    dag : Dag
        Any graph of the class.

    Returns
    -------
    MixedGraph
        The other links are `--`.

    Examples
    --------
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B", "C", "D"], [("A", "C"), ("B", "C"), ("A", "D")])
    >>> dl.cpdag(dag).pairs("->"), dl.cpdag(dag).pairs("--")
    ((('A', 'C'), ('B', 'C')), (('A', 'D'),))
    """
    return pattern_graph(dag.variables, class_pattern(dag.adjacency))


@typed
def class_size(dag: Dag) -> int:
    """How many DAGs are Markov equivalent to this one, counted without listing them.

    Parameters
    ----------
    dag : Dag
        Any graph of the class.

    Returns
    -------
    int
        `dag` itself is counted.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> dl.class_size(chain)
    3
    """
    marks = [(a, b) for a, b in np.argwhere(class_pattern(dag.adjacency)).tolist()]
    return int(cliquepicking.mec_size(marks)) if marks else 1


@typed
def equivalent_dags(dag: Dag) -> Iterator[Dag]:
    """Lazily list the Markov equivalence class of `dag`, starting with `dag` itself.

    Parameters
    ----------
    dag : Dag
        Any graph of the class. `class_size` tells how many will come.

    Yields
    ------
    Dag
        Each graph with the same links and the same unshielded colliders.

    Examples
    --------
    >>> import dlcore as dl
    >>> [dag.edges for dag in dl.equivalent_dags(dl.Dag(["A", "B"], [("A", "B")]))]
    [(('A', 'B'),), (('B', 'A'),)]
    """
    yield dag
    yield from (other for other in orientations(cpdag(dag)) if other != dag)


def orientations(graph: MixedGraph) -> Iterator[Dag]:
    """Lazily list the DAGs that direct each `--` link with no cycle and no new immorality.

    `o-o` reads as `--` and `o->` as `->`. A `<->` link is a hidden cause, not an edge.
    """
    directed = graph_with(graph.variables, graph.pairs("->", "o->"))
    if directed.loops:
        raise InputError(
            f"{listed(directed.loops[0])} form a cycle, and only a graph without one can stand for "
            "several. Give every link a direction, or break the loop."
        )
    pattern = directed.adjacency.copy()
    links = Graph(graph.variables, graph.pairs("--", "o-o")).adjacency
    pattern |= links | links.T
    if stuck := _unorientable(pattern):
        raise InputError(
            "The undirected links among "
            + ", ".join(graph.variables[i] for i in stuck)
            + " cannot be directed without a cycle or a new collider. Direct some of them."
        )
    # Once Meek's rules are applied, either direction of any open link can be completed.
    # Only the marks of those links are stacked, since a pattern takes p × p.
    apart = ~(pattern | pattern.T | np.eye(len(pattern), dtype=bool))
    ends = np.argwhere(pattern & pattern.T)
    forward, backward = tuple(ends.T), tuple(ends.T[::-1])
    pending = [(pattern[forward], ends)]
    while pending:
        pattern[forward], affected = pending.pop()
        for _ in _forced(pattern, apart, affected.tolist()):
            pass
        if not (still_open := pattern[forward] & pattern[backward]).any():
            yield Dag.from_adjacency(graph.variables, pattern)
            continue
        first = ends[still_open.argmax()]
        affected = _joined_with(first, ends[still_open])
        for link in (first, first[::-1]):
            pending.append((pattern[forward] & (ends != link).any(axis=1), affected))


def _joined_with(link: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Those of the open `links` that a chain of them joins to one."""
    joined = (links == link).all(axis=1)
    while (more := np.isin(links, links[joined]).any(axis=1)).sum() > joined.sum():
        joined = more
    return np.asarray(links[joined])


def _unorientable(pattern: np.ndarray) -> list[int]:
    """The variables left when Dor and Tarsi's removal of possible sinks gets stuck."""
    linked = pattern | pattern.T | np.eye(len(pattern), dtype=bool)
    left = np.ones(len(pattern), dtype=bool)
    removed = True
    while removed:
        removed = False
        for k in np.flatnonzero(left):
            onward = pattern[k] & left
            if pattern[onward, k].all() and linked[onward][:, linked[k] & left].all():
                left[k], removed = False, True
    return np.flatnonzero(left).tolist()
