"""Drawings of a result, of any graph, and of one graph against another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from dlcore.figures import palette
from dlcore.figures.drawing import Drawing, LegendEntry, Line, Stroke, compose
from dlcore.figures.geometry import Positions
from dlcore.figures.hidden import hidden_id, notable_loadings
from dlcore.graph import Dag, Edge, LinkKind, MixedGraph
from dlcore.metrics import compare_edges

if TYPE_CHECKING:
    from dlcore.fitting import Fit
    from dlcore.search import Ranking

_MOST_LOADINGS = 8
_LOADING = Stroke(palette.HIDDEN, 1.3, opacity=0.7)
_STATUSES = {
    "supported": ("Supported", Stroke()),
    "direction_open": ("Direction open", Stroke(dash="dashed", head="")),
    "uncertain": ("Uncertain", Stroke(dash="dotted", opacity=0.8)),
}
_KINDS: dict[LinkKind, tuple[str, Stroke]] = {
    "->": ("Cause to effect", Stroke()),
    "--": ("Direction open", Stroke(head="")),
    "<->": ("Hidden common cause", Stroke(palette.HIDDEN, tail="arrow")),
    "o->": ("A cause, a hidden common cause, or both", Stroke(tail="circle")),
    "o-o": ("Either direction, or a hidden common cause", Stroke(head="circle", tail="circle")),
}
_VERDICTS = {
    "right": ("Right", "In both", Stroke(palette.BLUE, 2.6)),
    "reversed": ("Reversed", "Reversed", Stroke(palette.AMBER, 2.6, "dashed")),
    "undirected": ("Direction open", "Direction open", Stroke(palette.SKY, 2.6, "dashed", "")),
    "extra": ("Extra", "Not in {}", Stroke(palette.VERMILION, 1.6)),
    "missed": ("Missed", "Only in {}", Stroke(dash="dotted")),
}


def layout(
    reference: Dag | MixedGraph | Fit, moved: Positions | None = None
) -> dict[str, tuple[float, float]]:
    """Positions that suit this graph, or this fit with its hidden causes, overridden by `moved`.

    Pass them to every drawing of the same variables, and the nodes stay put.
    """
    if isinstance(reference, Dag | MixedGraph):
        drawing = draw_graph(reference)
    else:
        hidden, lines = _hidden_causes(reference, 0)
        lines += [Line(*edge, Stroke()) for edge in reference.dag.edges]
        drawing = compose(_named(reference.dag.variables) | hidden, lines, (), None)
    return drawing.positions | dict(moved or {})


def draw_ranking(
    ranking: Ranking,
    fit: Fit | None = None,
    positions: Positions | None = None,
    threshold: float = 0.0,
    *,
    weights: bool = False,
    highlight: Collection[str | Edge] = (),
) -> Drawing:
    """The best fit, or another: width by strength, colour by sign and line style by status.

    Edges and loadings below `threshold`, in standardized size, are left out.
    `weights` writes the standardized weight on each edge.
    """
    fit = fit or ranking.best
    table = ranking.edge_table(fit)
    edges = [e for e in table.itertuples() if abs(e.standardized) >= threshold]
    hidden, lines = _hidden_causes(fit, threshold)
    for edge in edges:
        status, stroke = _STATUSES[edge.status]
        pair, arrow = (edge.cause, edge.effect), "→" if stroke.head else "–"
        colour = palette.POSITIVE if edge.weight >= 0 else palette.NEGATIVE
        stroke = replace(
            stroke,
            colour=palette.HIGHLIGHT if pair in highlight else colour,
            width=_width(edge.standardized),
            diamond=bool(edge.imposed),
        )
        tooltip = (
            f"{edge.cause} {arrow} {edge.effect}: weight {edge.weight:.3g}, standardized "
            f"{edge.standardized:.2f}\n{'Imposed' if edge.imposed else status}. {edge.reason}"
        )
        label = f"{edge.standardized:z.2f}".replace("-", "−") if weights else ""
        lines.append(Line(*pair, stroke, label, tooltip.strip()))
    statuses = {edge.status for edge in edges}
    entries = (
        (any(e.weight >= 0 for e in edges), "Raises", Stroke(palette.POSITIVE, 4, head="")),
        (any(e.weight < 0 for e in edges), "Lowers", Stroke(palette.NEGATIVE, 4, head="")),
        *((status in statuses, *entry) for status, entry in _STATUSES.items()),
        (any(e.imposed for e in edges), "Imposed", Stroke(diamond=True)),
    )
    legend = [LegendEntry(text, sample) for present, text, sample in entries if present]
    legend += [LegendEntry("Hidden cause", "hidden")] if hidden else []
    legend += [LegendEntry("Wider is stronger", Stroke(width=6, head=""))] if edges else []
    marked = [name for name in highlight if isinstance(name, str)]
    return compose(_named(fit.dag.variables) | hidden, lines, legend, positions, hidden, marked)


def draw_graph(
    graph: Dag | MixedGraph,
    positions: Positions | None = None,
    *,
    labels: Mapping[Edge, str] | None = None,
    strengths: Mapping[Edge, float] | None = None,
    hidden: Collection[str] = (),
    highlight: Collection[str | Edge] = (),
    highlight_text: str = "Highlighted",
) -> Drawing:
    """Any graph, with FCI's marks. `highlight` takes variables and edges, in either direction.

    `strengths` sets widths and signs, and `hidden` names the variables that are not measured.
    """
    mixed, labels, strengths = MixedGraph.of(graph), labels or {}, strengths or {}
    kinds = {link.kind for link in mixed.links}
    legend = [LegendEntry(*entry) for kind, entry in _KINDS.items() if kind in kinds]
    lines = []
    for a, b, kind in mixed.links:
        text, stroke = _KINDS[kind]
        if a in hidden:
            stroke = replace(stroke, colour=palette.HIDDEN)
        if (strength := strengths.get((a, b))) is not None:
            colour = palette.POSITIVE if strength >= 0 else palette.NEGATIVE
            stroke = replace(stroke, colour=colour, width=_width(strength))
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
    return compose(_named(mixed.variables), lines, legend, positions, hidden, marked)


def draw_comparison(
    graph: Dag | MixedGraph | Fit,
    reference: Dag,
    positions: Positions | None = None,
    threshold: float = 0.0,
    *,
    name: str | None = None,
) -> Drawing:
    """Right, reversed, extra and missed edges against the truth.

    With a `name`, the reference is just another graph, and the legend takes no side.
    A fit brings its hidden causes, and loses its edges below `threshold` first.
    """
    hidden: dict[str, str] = {}
    lines: list[Line] = []
    if not isinstance(graph, Dag | MixedGraph):
        hidden, lines = _hidden_causes(graph, threshold)
        strong = abs(graph.standardized.effects.T) >= threshold
        graph = Dag.from_adjacency(graph.dag.variables, graph.dag.adjacency & strong)
    verdicts, legend = compare_edges(graph, reference), []
    open_links = set(map(frozenset, MixedGraph.of(graph).pairs("--", "o-o")))
    for verdict, (judged, neutral, stroke) in _VERDICTS.items():
        text = judged if name is None else neutral.format(name)
        edges = [(a, b) for a, b, found in verdicts if found == verdict]
        legend += [LegendEntry(f"{text} ({len(edges)})", stroke)] if edges else []
        for a, b in edges:
            drawn = replace(stroke, head="") if frozenset((a, b)) in open_links else stroke
            lines.append(Line(a, b, drawn, tooltip=f"{a} {'→' if drawn.head else '–'} {b}: {text}"))
    legend += [LegendEntry("Hidden cause", "hidden")] if hidden else []
    labels = _named(graph.variables + reference.variables) | hidden
    return compose(labels, lines, legend, positions, hidden)


def _named(variables: tuple[str, ...]) -> dict[str, str]:
    return {name: name for name in variables}


def _width(strength: float) -> float:
    return round(1.5 + 3.6 * min(abs(float(strength)), 1.2), 2)


def _hidden_causes(fit: Fit, threshold: float) -> tuple[dict[str, str], list[Line]]:
    """The labels of the hidden nodes by id, and their lines."""
    labels, lines = {}, []
    for name, loadings in notable_loadings(fit).items():
        for variable, loading in list(loadings.items())[:_MOST_LOADINGS]:
            if abs(loading) >= threshold:
                labels[hidden_id(name)] = name
                stroke = replace(_LOADING, width=_width(loading / 3))
                tooltip = f"Hidden cause {name} → {variable}: standardized loading {loading:.2f}"
                lines.append(Line(hidden_id(name), variable, stroke, tooltip=tooltip))
    return labels, lines
