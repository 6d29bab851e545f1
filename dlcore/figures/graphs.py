"""Drawings of any graph, and of one graph against another."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dlcore.figures import palette
from dlcore.figures.drawing import Drawing, LegendEntry, Line, Stroke, compose, line_width
from dlcore.figures.focus import Focus, part_in, unweighted
from dlcore.figures.geometry import Positions
from dlcore.figures.hidden import hidden_legend, hidden_lines
from dlcore.graph import Edge, Graph, LinkKind, MixedGraph
from dlcore.graph.metrics import compare_edges
from dlcore.graph.web import Web

if TYPE_CHECKING:
    from dlcore.fitting import Fit

_KINDS: dict[LinkKind, tuple[str, Stroke]] = {
    "->": ("Cause to effect", Stroke()),
    "--": ("Direction open", Stroke(head="")),
    "<->": ("Hidden common cause", Stroke(palette.HIDDEN, tail="arrow")),
    "o->": ("A cause, a hidden common cause, or both", Stroke(tail="circle")),
    "o-o": ("Either direction, or a hidden common cause", Stroke(head="circle", tail="circle")),
}
# Against the truth, against another graph, and the line. Blue is left to mean "raises".
_VERDICTS = {
    "right": ("Right", "In both", Stroke(palette.GREEN, 2.6)),
    "undirected": ("Link right", "Link in both", Stroke(palette.SKY, 2.6, "dashed", "")),
    "reversed": ("Reversed", "Reversed", Stroke(palette.AMBER, 2.6)),
    "extra": ("Extra", "Not in {}", Stroke(palette.VERMILION, 1.6)),
    "missed": ("Missed", "Only in {}", Stroke(width=1.6, opacity=0.55)),
}


def draw_graph(
    graph: Graph | MixedGraph,
    positions: Positions | None = None,
    *,
    labels: Mapping[Edge, str] | None = None,
    strengths: Mapping[Edge, float] | None = None,
    hidden: Collection[str] = (),
    highlight: Collection[str | Edge] = (),
    highlight_text: str = "Highlighted",
    focus: Focus | None = None,
) -> Drawing:
    """Any graph, with FCI's marks.

    Parameters
    ----------
    graph
        The graph to draw.
    positions
        (x, y) by node. Others are placed automatically.
    labels
        A text by edge.
    strengths
        A standardized weight by edge, for its width and colour.
    hidden
        The variables that are not measured.
    highlight
        Variables, and edges in either direction.
    highlight_text
        What the legend calls those.
    focus
        The part to draw. With none, all is drawn.

    Examples
    --------
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B"], [("A", "B")])
    >>> dl.figures.draw_graph(dag, {"A": (0, 0), "B": (0, 90)}).positions
    {'A': (0.0, 0.0), 'B': (0.0, 90.0)}
    """
    mixed, labels, strengths = MixedGraph.of(graph), labels or {}, strengths or {}
    part = None
    if focus and focus.is_partial(mixed.variables):
        pairs = [link[:2] for link in mixed.links]
        web = (
            Web({edge: strengths.get(edge, 0) for edge in pairs})
            if strengths
            else unweighted(pairs)
        )
        what = "The strongest part" if strengths else "The best-connected part"
        part = part_in(focus, mixed.variables, web, web, what)
        # Whoever edits the graph around a variable must see each edge that they draw there.
        shown = {*part.variables}
        drawn = (
            {e for e in pairs if {*e} <= shown}
            if focus.depth == len(focus.named) == 1
            else {*part.edges}
        )
        mixed = MixedGraph(part.variables, tuple(link for link in mixed.links if link[:2] in drawn))
    kinds = {link.kind for link in mixed.links}
    legend = [LegendEntry(*entry) for kind, entry in _KINDS.items() if kind in kinds]
    lines = []
    for a, b, kind in mixed.links:
        text, stroke = _KINDS[kind]
        if a in hidden:
            stroke = replace(stroke, colour=palette.HIDDEN)
        if (strength := strengths.get((a, b))) is not None:
            colour = palette.POSITIVE if strength >= 0 else palette.NEGATIVE
            stroke = replace(stroke, colour=colour, width=line_width(strength))
            sign = "Raises" if strength >= 0 else "Lowers"
            legend.append(LegendEntry(sign, Stroke(colour, 4, head="")))
        if (a, b) in highlight or (b, a) in highlight:
            stroke = replace(stroke, colour=palette.HIGHLIGHT, width=max(stroke.width, 3.5))
            legend.append(LegendEntry(highlight_text, Stroke(palette.HIGHLIGHT, 3.5, head="")))
        label = labels.get((a, b), "" if kind == "->" else labels.get((b, a), ""))
        lines.append(Line(a, b, stroke, label, f"{a}, {b}: {text.lower()}"))
    marked = [name for name in highlight if isinstance(name, str)]
    legend += [LegendEntry("Hidden cause", "hidden")] if hidden else []
    legend += [LegendEntry(highlight_text, "highlight")] if marked else []
    marked += focus.named if focus else ()
    return compose(_named(mixed.variables), lines, legend, positions, hidden, marked, part=part)


def draw_comparison(
    graph: Graph | MixedGraph | Fit,
    reference: Graph,
    positions: Positions | None = None,
    *,
    name: str | None = None,
    focus: Focus | None = None,
) -> Drawing:
    """Right, reversed, extra and missed edges against the truth.

    With a `name`, the reference is just another graph, and the legend takes no side.
    A fit brings its hidden causes.

    Parameters
    ----------
    graph
        The graph to judge.
    reference
        The graph to judge it by.
    positions
        (x, y) by node. Others are placed automatically.
    name
        What to call the reference. With none, it is the truth.
    focus
        The part to draw. With none, all is drawn.

    Examples
    --------
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B"], [("A", "B")])
    >>> other = dl.Dag(["A", "B"], [("B", "A")])
    >>> dl.figures.draw_comparison(dag, other).legend[0].text
    'Reversed (1)'
    """
    hidden: dict[str, str] = {}
    loadings: list[Line] = []
    if not isinstance(graph, Graph | MixedGraph):
        (hidden, loadings), graph = hidden_lines(graph), graph.graph
    lines, legend = compared_lines(graph, reference, name)
    labels = _named(graph.variables + reference.variables)
    if focus and focus.is_partial(labels):
        web = unweighted((line.source, line.target) for line in lines)
        wrong = unweighted(
            e[:2]
            for e in compare_edges(graph, reference)
            if e.verdict != "right" and e[:2] in web.strengths
        )
        opening = (
            (wrong, "Where they differ") if wrong.strengths else (web, "The best-connected part")
        )
        part = part_in(focus, tuple(labels), web, *opening)
        lines = [line for line in lines if (line.source, line.target) in part.edges]
        return compose(_named(part.variables), lines, legend, positions, (), focus.named, part=part)
    legend += hidden_legend(loadings)
    labels |= hidden
    return compose(labels, loadings + lines, legend, positions, hidden)


def compared_lines(
    graph: Graph | MixedGraph, reference: Graph, name: str | None, styled: Sequence[Line] = ()
) -> tuple[list[Line], list[LegendEntry]]:
    """A line for each edge of either graph. Those in `styled` change only in colour."""
    own = {(line.source, line.target): line for line in styled}
    open_links = set(map(frozenset, MixedGraph.of(graph).pairs("--", "o-o")))
    verdicts, lines, legend = compare_edges(graph, reference, loops=bool(styled)), [], []
    for verdict, (judged, neutral, stroke) in _VERDICTS.items():
        text = judged if name is None else neutral.format(name)
        text += ", direction open" * (verdict == "undirected")
        edges = [(a, b) for a, b, found in verdicts if found == verdict]
        sample = Stroke(stroke.colour, 4, head="") if styled and verdict != "missed" else stroke
        legend += [LegendEntry(f"{text} ({len(edges):,})", sample)] if edges else []
        for a, b in edges:
            if line := own.get((a, b)) or (verdict == "undirected" and own.get((b, a))):
                drawn, tooltip = replace(line.stroke, colour=stroke.colour), line.tooltip
                lines.append(replace(line, stroke=drawn, tooltip=f"{tooltip}\n{text}."))
                continue
            drawn = replace(stroke, head="") if frozenset((a, b)) in open_links else stroke
            lines.append(Line(a, b, drawn, tooltip=f"{a} {'→' if drawn.head else '–'} {b}: {text}"))
    return lines, legend


def _named(variables: tuple[str, ...]) -> dict[str, str]:
    return {name: name for name in variables}
