"""Graphs whose links need not all have a direction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from dlcore.graph.dag import Edge, Graph

LinkKind: TypeAlias = Literal["->", "--", "<->", "o->", "o-o"]
"""Directed; undirected; hidden common cause; and FCI's two marks with an undecided end."""


class Link(NamedTuple):
    source: str
    target: str
    kind: LinkKind = "->"


@dataclass(frozen=True)
class MixedGraph:
    """A CPDAG, an imported pattern or a rival method's answer. Cycles are allowed.

    Parameters
    ----------
    variables : tuple of str
        Every variable, also those with no link.
    links : tuple of Link
        Each has a `source`, a `target` and a `kind`: `->` directed, `--` undirected, `<->` a hidden
        common cause, or FCI's `o->` and `o-o`, where a circle is an undecided end.

    Examples
    --------
    >>> import dlcore as dl
    >>> chain = dl.Dag(["A", "B", "C"], [("A", "B"), ("B", "C")])
    >>> dl.MixedGraph.of(chain).links[0]
    Link(source='A', target='B', kind='->')
    >>> dl.cpdag(chain).pairs("--")
    (('A', 'B'), ('B', 'C'))
    """

    variables: tuple[str, ...]
    links: tuple[Link, ...]

    @classmethod
    def of(cls, graph: Graph | MixedGraph) -> MixedGraph:
        """`graph` as a MixedGraph, with every direction kept."""
        if isinstance(graph, MixedGraph):
            return graph
        return cls(graph.variables, tuple(Link(*edge) for edge in graph.edges))

    def pairs(self, *kinds: LinkKind) -> tuple[Edge, ...]:
        """The (source, target) of each link of these `kinds`."""
        return tuple((link.source, link.target) for link in self.links if link.kind in kinds)
