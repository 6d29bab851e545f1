"""Directed graphs, partly directed graphs and Markov equivalence classes."""

from dlcore.graph.dag import Dag, Edge, Graph, as_edge, graph_of, graph_with, require_known
from dlcore.graph.equivalence import class_size, cpdag, equivalent_dags, meek_steps, orientations
from dlcore.graph.knowledge import Knowledge
from dlcore.graph.mixed import Link, LinkKind, MixedGraph
from dlcore.graph.reach import loops_in, reachable

__all__ = [
    "Dag",
    "Edge",
    "Graph",
    "Knowledge",
    "Link",
    "LinkKind",
    "MixedGraph",
    "as_edge",
    "class_size",
    "cpdag",
    "equivalent_dags",
    "graph_of",
    "graph_with",
    "loops_in",
    "meek_steps",
    "orientations",
    "reachable",
    "require_known",
]
