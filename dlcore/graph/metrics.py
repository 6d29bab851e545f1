"""How far a graph lies from a true or reference graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import gadjid
import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.graph import Edge, Graph, MixedGraph, cpdag, orientations

Verdict: TypeAlias = Literal["right", "reversed", "undirected", "extra", "missed"]


class EdgeVerdict(NamedTuple):
    """An edge as the graph draws it; a missed or undirected one as the reference does."""

    cause: str
    effect: str
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """A graph against a reference graph.

    Attributes
    ----------
    edges : tuple of EdgeVerdict
        Each has a `cause`, an `effect` and a `verdict`: right, reversed, undirected, extra or
        missed.
    wrong_edges : int
        The edges that are not right.
    class_distance : int
        The same count between the two equivalence classes. A graph with a loop has no class, and
        is then compared as drawn.
    adjustment_distance : int or None
        The ordered pairs whose causal effect comes out wrong when adjusting for parents. None for a
        graph that is neither a DAG nor a CPDAG, and for a reference with a loop.
    """

    edges: tuple[EdgeVerdict, ...]
    wrong_edges: int
    class_distance: int
    adjustment_distance: int | None


@typed
def compare_graphs(graph: Graph | MixedGraph, truth: Graph) -> Comparison:
    """Each edge's verdict, and three distances from a reference graph.

    Parameters
    ----------
    graph : Graph or MixedGraph
        The graph to judge. `o->` reads as directed, and `<->` as no edge.
    truth : Graph
        The true or reference graph.

    Returns
    -------
    Comparison
        With `edges`, `wrong_edges`, `class_distance` and `adjustment_distance`.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> fork = dl.Dag(["A", "B", "C"], [("B", "A"), ("B", "C")])
    >>> compared = dl.compare_graphs(fork, chain)
    >>> [edge.verdict for edge in compared.edges], compared.class_distance
    (['reversed', 'right'], 0)
    """
    return Comparison(
        compare_edges(graph, truth),
        wrong_edges(graph, truth),
        class_distance(graph, truth),
        adjustment_distance(graph, truth),
    )


def compare_edges(
    graph: Graph | MixedGraph, truth: Graph, loops: bool = False
) -> tuple[EdgeVerdict, ...]:
    """One verdict for each edge that either graph has. A reversed edge gets one, not two.

    `o->` reads as directed and `<->` as no direct edge. Two opposite edges are two edges, except
    in a MixedGraph, where they are an undirected link unless the reference has both, or `loops`.
    """
    arrows, true = _arrows(graph), set(truth.edges)
    undirected = set()
    if isinstance(graph, MixedGraph):
        looped = {edge for edge in graph.pairs("->", "o->") if loops or edge in true}
        undirected = {
            (a, b) for a, b in arrows if (b, a) in arrows and not {(a, b), (b, a)} <= looped
        }
    verdicts = []
    for a, b in truth.edges:
        if (a, b) in undirected:
            second_of_two = (b, a) in true and a > b
            verdicts.append(EdgeVerdict(a, b, "missed" if second_of_two else "undirected"))
        elif (a, b) in arrows:
            verdicts.append(EdgeVerdict(a, b, "right"))
        elif (b, a) in arrows and (b, a) not in true:
            verdicts.append(EdgeVerdict(b, a, "reversed"))
        else:
            verdicts.append(EdgeVerdict(a, b, "missed"))
    judged = {(a, b) for a, b, _ in verdicts}
    verdicts += [
        EdgeVerdict(a, b, "extra")
        for a, b in sorted(arrows - judged)
        if (a, b) not in undirected or ((b, a) not in true and a <= b)
    ]
    return tuple(verdicts)


@typed
def wrong_edges(graph: Graph | MixedGraph, truth: Graph) -> int:
    """The structural Hamming distance: the edges to add, drop or reverse to reach `truth`.

    Parameters
    ----------
    graph : Graph or MixedGraph
        The graph to judge. `o->` reads as directed, and `<->` as no edge.
    truth : Graph
        The true or reference graph.

    Returns
    -------
    int
        An extra, missed, reversed or undirected edge counts once. A loop of two variables is two
        edges.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> dl.wrong_edges(dl.Dag(["A", "B", "C"], [("B", "A")]), chain)
    2
    """
    return sum(edge.verdict != "right" for edge in compare_edges(graph, truth))


def class_distance(graph: Graph | MixedGraph, truth: Graph | MixedGraph) -> int:
    """The structural Hamming distance between the two CPDAGs: 0 for equivalent graphs.

    A graph that stands for no DAG is compared as it is drawn.
    """
    if isinstance(truth, Graph) and (truth.loops or (isinstance(graph, Graph) and graph.loops)):
        return wrong_edges(graph, truth)
    first, second = (_arrows(_class_of(each) or each) for each in (graph, truth))
    return len(set(map(frozenset, first ^ second)))


def adjustment_distance(graph: Graph | MixedGraph, truth: Graph) -> int | None:
    """How many ordered pairs get a wrong causal effect when adjusting for parents in `graph`.

    This is gadjid's parent distance, which for two DAGs is the structural intervention
    distance. It is not symmetric. None if `graph` is neither a DAG nor a CPDAG, or if `truth`
    has a loop.
    """
    if truth.loops:
        return None
    arrows, pattern = _arrows(graph), _class_of(graph)
    undirected = any((b, a) in arrows for a, b in arrows)
    if pattern is None or (undirected and arrows != _arrows(pattern)):
        return None
    variables = tuple(dict.fromkeys(truth.variables + graph.variables))
    if len(variables) < 2:
        return 0
    index = {name: i for i, name in enumerate(variables)}
    guess = np.zeros((len(index), len(index)), dtype=np.int8)
    for a, b in arrows:
        guess[index[a], index[b]] = 2 if (b, a) in arrows else 1
    true = truth.over(variables).adjacency.astype(np.int8)
    return int(gadjid.parent_aid(true, guess, edge_direction="from row to column")[1])


def positives_curve(strengths: Mapping[Edge, float], truth: Graph) -> pd.DataFrame:
    """The true and false edges so far, going down the edges by absolute strength.

    A reversed edge is false. Edges of equal strength keep their order.
    """
    edges, true = sorted(strengths, key=lambda edge: -abs(strengths[edge])), set(truth.edges)
    right = np.array([edge in true for edge in edges], dtype=bool)
    return pd.DataFrame(edges, columns=["cause", "effect"]).assign(
        strength=np.array([strengths[edge] for edge in edges], dtype=float),
        true_positives=right.cumsum(),
        false_positives=(~right).cumsum(),
    )


def _arrows(graph: Graph | MixedGraph) -> set[Edge]:
    """Every direction that the graph allows: both, for a link without one."""
    mixed = MixedGraph.of(graph)
    open_links = mixed.pairs("--", "o-o")
    return {*mixed.pairs("->", "o->"), *open_links, *((b, a) for a, b in open_links)}


def _class_of(graph: Graph | MixedGraph) -> MixedGraph | None:
    try:
        return cpdag(graph.as_dag() if isinstance(graph, Graph) else next(orientations(graph)))
    except InputError:
        return None
