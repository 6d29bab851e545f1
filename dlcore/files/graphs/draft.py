"""What a parser has found so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Literal, TypeAlias

from dlcore.base.errors import InputError
from dlcore.data.checking import MAX_VARIABLES
from dlcore.graph import Link, LinkKind

MAX_NODES = MAX_VARIABLES
MAX_LINKS = 100_000

GraphFormat: TypeAlias = Literal[
    "edges", "csv", "dagitty", "dot", "tetrad", "bnlearn", "sif", "graphml", "matrix"
]
Rows: TypeAlias = Literal["cause", "effect"]

_FORWARD: dict[LinkKind, str] = {
    "->": "-> --> ---> => ==> → ⟶ ⇒ –> —> −> -| --| ---| ⊣ ┤",
    "--": "-- --- — – −",
    "<->": "<-> <--> ↔",
    "o->": "o-> @->",
    "o-o": "o-o @-@",
}
_BACKWARD: dict[LinkKind, str] = {"->": "<- <-- <--- <= ← ⟵ |- |-- ⊢", "o->": "<-o <-@"}
ARROWS = {
    arrow: (kind, spellings is _BACKWARD)
    for spellings in (_FORWARD, _BACKWARD)
    for kind, arrows in spellings.items()
    for arrow in arrows.split()
}
"""Each way to write a link: its kind, and whether it points to the left."""


@dataclass
class Draft:
    nodes: dict[str, None] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    """The names of nodes that the file stores apart from their IDs."""
    hidden: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    rows: Rows | None = None
    absent: int = 0
    """How many pairs the file lists as having no edge."""

    def add(self, *names: str) -> None:
        self.nodes.update(dict.fromkeys(names))
        if len(self.nodes) > MAX_NODES:
            raise InputError(f"The graph has over {MAX_NODES:,} nodes. Export a part of it.")

    def join(self, left: Sequence[str], arrow: str, right: Sequence[str]) -> None:
        """An empty arrow says that there is no edge."""
        self.add(*left, *right)
        if not arrow:
            self.absent += 1
            return
        if len(self.links) + len(left) * len(right) > MAX_LINKS:
            raise InputError(f"The graph has over {MAX_LINKS:,} edges. Export a part of it.")
        kind, backward = ARROWS[arrow]
        pairs = product(right, left) if backward else product(left, right)
        self.links += [Link(a, b, kind) for a, b in pairs]


def unreadable(number: int, line: str, remedy: str) -> InputError:
    return InputError(f"Line {number} of the graph cannot be read: '{line.strip()[:60]}'. {remedy}")
