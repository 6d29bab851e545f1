"""How far a graph lies from a true or reference DAG."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import gadjid
import numpy as np
import pandas as pd

from dlcore.base.errors import InputError, typed
from dlcore.graph import Dag, Edge, MixedGraph, cpdag, orientations

Verdict: TypeAlias = Literal["right", "reversed", "undirected", "extra", "missed"]


class EdgeVerdict(NamedTuple):
    """An edge as the graph draws it; a missed or undirected one as the reference does."""

    cause: str
    effect: str
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """A graph against a reference DAG.

    Attributes
    ----------
    edges : tuple of EdgeVerdict
        Each has a `cause`, an `effect` and a `verdict`: right, reversed, undirected, extra or
        missed.
    wrong_edges : int
        The edges that are not right.
    class_distance : int
        The same count between the two equivalence classes.
    adjustment_distance : int or None
        The ordered pairs whose causal effect comes out wrong when adjusting for parents. None for a
        graph that is neither a DAG nor a CPDAG.
    """

    edges: tuple[EdgeVerdict, ...]
    wrong_edges: int
    class_distance: int
    adjustment_distance: int | None


@typed
def compare_graphs(graph: Dag | MixedGraph, truth: Dag) -> Comparison:
    """Each edge's verdict, and three distances from a reference graph.

    Parameters
    ----------
    graph : Dag or MixedGraph
        The graph to judge. `o->` reads as directed, and `<->` as no edge.
    truth : Dag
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


def compare_edges(graph: Dag | MixedGraph, truth: Dag) -> tuple[EdgeVerdict, ...]:
    """One verdict for each pair of variables that either graph joins.

    `o->` reads as directed, a two-cycle as undirected, and `<->` as no direct edge.
    """
    arrows, true = _arrows(graph), set(truth.edges)
    verdicts = []
    for a, b in truth.edges:
        if (b, a) not in arrows:
            verdicts.append(EdgeVerdict(a, b, "right" if (a, b) in arrows else "missed"))
        elif (a, b) in arrows:
            verdicts.append(EdgeVerdict(a, b, "undirected"))
        else:
            verdicts.append(EdgeVerdict(b, a, "reversed"))
    verdicts += [
        EdgeVerdict(a, b, "extra")
        for a, b in sorted(arrows - true)
        if (b, a) not in true and (a <= b or (b, a) not in arrows)
    ]
    return tuple(verdicts)


@typed
def wrong_edges(graph: Dag | MixedGraph, truth: Dag) -> int:
    """The structural Hamming distance: the pairs of variables that are not joined as in `truth`.

    Parameters
    ----------
    graph : Dag or MixedGraph
        The graph to judge. `o->` reads as directed, and `<->` as no edge.
    truth : Dag
        The true or reference graph.

    Returns
    -------
    int
        An extra, missed, reversed or undirected edge counts once.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> dl.wrong_edges(dl.Dag(["A", "B", "C"], [("B", "A")]), chain)
    2
    """
    return _differing_pairs(_arrows(graph), _arrows(truth))


def class_distance(graph: Dag | MixedGraph, truth: Dag | MixedGraph) -> int:
    """The structural Hamming distance between the two CPDAGs: 0 for equivalent graphs.

    A graph that stands for no DAG is compared as it is drawn.
    """
    return _differing_pairs(_arrows(_class_of(graph) or graph), _arrows(_class_of(truth) or truth))


def adjustment_distance(graph: Dag | MixedGraph, truth: Dag) -> int | None:
    """How many ordered pairs get a wrong causal effect when adjusting for parents in `graph`.

    This is gadjid's parent distance, which for two DAGs is the structural intervention
    distance. It is not symmetric. None if `graph` is neither a DAG nor a CPDAG.
    """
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


def positives_curve(strengths: Mapping[Edge, float], truth: Dag) -> pd.DataFrame:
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


def _arrows(graph: Dag | MixedGraph) -> set[Edge]:
    """Every direction that the graph allows: both, for a link without one."""
    mixed = MixedGraph.of(graph)
    open_links = mixed.pairs("--", "o-o")
    return {*mixed.pairs("->", "o->"), *open_links, *((b, a) for a, b in open_links)}


def _differing_pairs(first: set[Edge], second: set[Edge]) -> int:
    return len(set(map(frozenset, first ^ second)))


def _class_of(graph: Dag | MixedGraph) -> MixedGraph | None:
    try:
        return cpdag(graph if isinstance(graph, Dag) else next(orientations(graph)))
    except InputError:
        return None
