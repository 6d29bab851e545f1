"""DAGs, partly directed graphs and Markov equivalence classes."""

from dlcore.graph.dag import Dag, Edge, as_edge, require_known
from dlcore.graph.equivalence import class_size, cpdag, equivalent_dags, meek_steps, orientations
from dlcore.graph.knowledge import Knowledge
from dlcore.graph.mixed import Link, LinkKind, MixedGraph
from dlcore.graph.reach import reachable

__all__ = [
    "Dag",
    "Edge",
    "Knowledge",
    "Link",
    "LinkKind",
    "MixedGraph",
    "as_edge",
    "class_size",
    "cpdag",
    "equivalent_dags",
    "meek_steps",
    "orientations",
    "reachable",
    "require_known",
]
