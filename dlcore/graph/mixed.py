"""Graphs whose links need not all have a direction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from dlcore.graph.dag import Dag, Edge

LinkKind: TypeAlias = Literal["->", "--", "<->", "o->", "o-o"]
"""Directed; undirected; hidden common cause; and FCI's two marks with an undecided end."""


class Link(NamedTuple):
    source: str
    target: str
    kind: LinkKind = "->"


@dataclass(frozen=True)
class MixedGraph:
    """A CPDAG, an imported pattern or a rival method's answer. Cycles are allowed."""

    variables: tuple[str, ...]
    links: tuple[Link, ...]

    @classmethod
    def of(cls, graph: Dag | MixedGraph) -> MixedGraph:
        if isinstance(graph, MixedGraph):
            return graph
        return cls(graph.variables, tuple(Link(*edge) for edge in graph.edges))

    def pairs(self, *kinds: LinkKind) -> tuple[Edge, ...]:
        """The (source, target) of each link of these kinds."""
        return tuple((link.source, link.target) for link in self.links if link.kind in kinds)
