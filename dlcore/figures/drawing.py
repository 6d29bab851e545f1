"""A drawn graph, described for any renderer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dlcore.figures import palette
from dlcore.figures.focus import Part, is_large
from dlcore.figures.geometry import LOOP_BEND, SMALL, Positions, clear_bend, half_size, wrapped
from dlcore.figures.placement import COMPACT, ROOMY, WIDE, place, place_beside

Mark: TypeAlias = Literal["", "arrow", "circle", "bar"]
NodeKind: TypeAlias = Literal["variable", "hidden", "highlight", "condition"]

_MOST_ROOMY = 15
"""More variables move closer together, so that their names stay legible."""
NODE_COLOURS: dict[NodeKind, tuple[str, str]] = {
    "variable": (palette.NODE_FILL, palette.GREY),
    "hidden": (palette.HIDDEN_FILL, palette.HIDDEN),
    "highlight": (palette.HIGHLIGHT_FILL, palette.HIGHLIGHT),
    "condition": (palette.CONDITION_FILL, palette.CONDITION),
}
"""(fill, border)"""
_MOST_BENT = 300
"""Among more lines no bend would help, and looking for one is slow."""


@dataclass(frozen=True)
class Stroke:
    """How a line looks.

    Parameters
    ----------
    colour
        As #rrggbb.
    width
        In pixels.
    dash
        "solid", "dashed" or "dotted".
    head, tail
        "arrow", "circle", "bar" or "".
    opacity
        From 0 to 1.
    diamond
        Whether it has the mark of an imposed edge.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.figures.Stroke(dash="dashed").dashes
    [8, 6.0]
    """

    colour: str = palette.GREY
    width: float = 2.0
    dash: Literal["solid", "dashed", "dotted"] = "solid"
    head: Mark = "arrow"
    tail: Mark = ""
    opacity: float = 1.0
    diamond: bool = False
    """A mark halfway along, for an imposed edge."""

    @property
    def dashes(self) -> list[float]:
        """The lengths of a dash and a gap, allowing for round caps; none for a solid line."""
        return {"dashed": [8, 4 + self.width], "dotted": [0.5, 3 + self.width]}.get(self.dash, [])


@dataclass(frozen=True)
class Node:
    id: str
    """A variable's name, the `hidden_id` of a hidden cause, or a `condition_id`."""
    label: str
    centre: complex
    kind: NodeKind

    @property
    def scale(self) -> float:
        return SMALL if self.kind == "condition" else 1.0


@dataclass(frozen=True)
class Line:
    source: str
    target: str
    stroke: Stroke
    label: str = ""
    tooltip: str = ""
    bend: float = 0.0
    flows: bool = False
    """Whether it runs from one column of nodes to the next, as an S."""


class LegendEntry(NamedTuple):
    text: str
    sample: Stroke | NodeKind


@dataclass(frozen=True)
class Drawing:
    """Nodes, lines and a legend. All text is plain.

    Parameters
    ----------
    nodes
        Each has an `id`, a `label`, a `centre` and a `kind`.
    lines
        Each has a `source`, a `target` and a `stroke`.
    legend
        Each entry has a `text` and a `sample`.
    note
        If this is a part of a graph, a sentence on which.

    Examples
    --------
    >>> import dlcore as dl
    >>> drawing = dl.figures.draw_graph(dl.Dag(["A", "B"], [("A", "B")]))
    >>> [(line.source, line.target) for line in drawing.lines]
    [('A', 'B')]
    """

    nodes: tuple[Node, ...]
    lines: tuple[Line, ...]
    legend: tuple[LegendEntry, ...]
    note: str = ""

    @property
    def positions(self) -> dict[str, tuple[float, float]]:
        return {node.id: (node.centre.real, node.centre.imag) for node in self.nodes}


def line_width(strength: float) -> float:
    return round(1.5 + 3.6 * min(abs(float(strength)), 1.2), 2)


def compose(
    labels: Mapping[str, str],
    lines: Sequence[Line],
    legend: Iterable[LegendEntry],
    positions: Positions | None,
    hidden: Collection[str] = (),
    highlighted: Collection[str] = (),
    conditions: Collection[str] = (),
    part: Part | None = None,
) -> Drawing:
    """Place the nodes that `positions` leaves out, and bend the lines around the nodes."""
    part = part or Part((), (), "")
    labels = {
        n: wrapped(text, 22) if n in conditions else wrapped(text) for n, text in labels.items()
    }
    sizes = {n: half_size(text) * (SMALL if n in conditions else 1) for n, text in labels.items()}
    pairs, positions = (
        [(line.source, line.target) for line in lines],
        {**part.places, **(positions or {})},
    )
    # Conditions come last, so that showing them moves nothing else.
    main = {name: size for name, size in sizes.items() if name not in conditions}
    variables = main.keys() - {*hidden}
    grid = WIDE if is_large(variables) else COMPACT if len(variables) > _MOST_ROOMY else ROOMY
    places = place(
        main,
        [pair for pair in pairs if pair[0] in main],
        positions,
        grid,
    )
    places = place_beside(sizes, pairs, {**positions, **places})
    kinds: dict[str, NodeKind] = dict.fromkeys(hidden, "hidden")
    kinds |= dict.fromkeys(highlighted, "highlight")
    kinds |= dict.fromkeys(conditions, "condition")
    nodes = tuple(
        Node(name, label, complex(*places[name]), kinds.get(name, "variable"))
        for name, label in labels.items()
    )
    centres, halves = np.array([node.centre for node in nodes]), np.array(list(sizes.values()))
    index, drawn, bent = {name: k for k, name in enumerate(labels)}, set(pairs), []
    for line, (a, b) in zip(lines, pairs, strict=True):
        if (a, b) in part.flows:
            bent.append(replace(line, flows=True))
            continue
        bend = LOOP_BEND * ((b, a) in drawn)
        if len(lines) <= _MOST_BENT:
            bend = clear_bend(index[a], index[b], centres, halves, bool(bend))
        bent.append(replace(line, bend=bend) if bend else line)
    return Drawing(nodes, tuple(bent), tuple(dict.fromkeys(legend)), part.note)
