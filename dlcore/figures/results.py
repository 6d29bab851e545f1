"""Drawings of fitted edges, whose line style always tells their status."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dlcore.figures import palette
from dlcore.figures.conditions import condition_lines
from dlcore.figures.drawing import Drawing, LegendEntry, Line, Stroke, compose, line_width
from dlcore.figures.focus import Focus, Part, part_in
from dlcore.figures.graphs import compared_lines
from dlcore.figures.hidden import LOADING, hidden_id, hidden_legend, hidden_lines
from dlcore.graph import Graph, Link, MixedGraph
from dlcore.inference.wiring import wiring_of

if TYPE_CHECKING:
    import pandas as pd

    from dlcore.figures.geometry import Positions
    from dlcore.fitting import Fit
    from dlcore.inference.ranking import Ranking

_STATUSES = {
    "supported": ("Supported", Stroke()),
    "direction_open": ("Direction open", Stroke(dash="dashed", head="")),
    "uncertain": ("Uncertain", Stroke(dash="dotted", opacity=0.8)),
}


def layout(
    reference: Graph | MixedGraph | Fit, moved: Positions | None = None
) -> dict[str, tuple[float, float]]:
    """Positions that suit this graph, or this fit with its hidden causes, overridden by `moved`.

    Pass them to every drawing of the same variables, and the nodes stay put.

    Parameters
    ----------
    reference
        The graph or the fit to suit.
    moved
        (x, y) for the nodes that you place yourself.

    Examples
    --------
    >>> import dlcore as dl
    >>> dag = dl.Dag(["A", "B"], [("A", "B")])
    >>> places = dl.figures.layout(dag)
    >>> places["A"][1] < places["B"][1]  # a cause lies above its effect
    True
    """
    hidden: dict[str, str] = {}
    lines: list[Line] = []
    if not isinstance(graph := reference, Graph | MixedGraph):
        (hidden, lines), graph = hidden_lines(graph), graph.graph
    lines += [Line(a, b, Stroke()) for a, b, _ in MixedGraph.of(graph).links]
    labels = {name: name for name in graph.variables} | hidden
    return compose(labels, lines, (), None).positions | dict(moved or {})


def claimed_graph(variables: tuple[str, ...], edges: pd.DataFrame) -> MixedGraph:
    """What an edge table claims: no direction where the data leave it open.

    Parameters
    ----------
    variables
        The graph's nodes.
    edges
        From `Ranking.edge_table`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> len(dl.figures.claimed_graph(made.study.variables, ranking.edge_table()).links)
    10
    """
    return _claimed(variables, edges.itertuples())


def _claimed(variables: tuple[str, ...], rows: Iterable[Any]) -> MixedGraph:
    is_open = {(e.cause, e.effect): e.status == "direction_open" and not e.imposed for e in rows}
    # Each half of a loop of two keeps its own line.
    links = (
        Link(a, b, "--" if undirected and (b, a) not in is_open else "->")
        for (a, b), undirected in is_open.items()
    )
    return MixedGraph(variables, tuple(links))


def draw_ranking(
    ranking: Ranking,
    fit: Fit | None = None,
    positions: Positions | None = None,
    threshold: float = 0.0,
    *,
    reference: Graph | None = None,
    name: str | None = None,
    conditions: bool = False,
    focus: Focus | None = None,
) -> Drawing:
    """The best fit, or another: width by strength, colour by sign and line style by status.

    Edges and loadings below `threshold`, in standardized size, are left out. With a `reference`,
    colour tells how each edge compares with it, as in `draw_comparison`.

    Parameters
    ----------
    ranking
        Gives each edge its status.
    fit
        One of its fits; the best by default.
    positions
        (x, y) by node. Others are placed automatically.
    threshold
        The least standardized size that is drawn.
    reference
        A graph to compare with.
    name
        What to call the reference. With none, it is the truth.
    conditions
        Whether each condition is a small node that points at what it hit.
    focus
        The part to draw. With none, all is drawn. A part has no hidden causes.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> len(dl.figures.draw_ranking(ranking).nodes)
    11
    """
    fit = fit or ranking.best
    every, variables = wiring_of(ranking, fit).rows, fit.graph.variables
    if part := ranked_part(ranking, fit, threshold, focus) if focus else None:
        variables, rows = part.variables, [every[edge] for edge in part.edges]
        hidden, lines = dict[str, str](), list[Line]()
    else:
        rows = [row for row in every.values() if abs(row.standardized) >= threshold]
        hidden, lines = hidden_lines(fit, threshold)
    if reference is not None:  # an edge that is only hidden from view is not missed
        unseen = every.keys() - {(row.cause, row.effect) for row in rows}
        unseen |= {(b, a) for a, b in unseen} - every.keys()
        nodes = variables if part else reference.variables
        among = set(nodes)
        rest = [edge for edge in reference.edges if edge not in unseen and {*edge} <= among]
        reference = Graph(nodes, rest)
    labels, lines, legend = _fitted(variables, rows, lines, reference, name)
    hits, arrows, kinds = condition_lines(fit, variables) if conditions else ({}, [], [])
    marked = focus.named if focus else ()
    lines = [*arrows, *lines]
    return compose(
        labels | hidden | hits, lines, legend + kinds, positions, hidden, marked, hits, part
    )


def ranked_part(ranking: Ranking, fit: Fit, threshold: float, focus: Focus) -> Part | None:
    """What `focus` takes in of the edges that reach `threshold`. None stands for the whole."""
    if not focus.is_partial(fit.graph.variables):
        return None
    _, web, supported = wiring_of(ranking, fit, threshold)
    opening = supported, "The strongest supported part"
    if not supported.strengths:
        opening = web, "No edge is supported. The strongest part"
    part = part_in(focus, fit.graph.variables, web, *opening)
    left_out = f" Edges below {threshold:g} are not counted." * bool(threshold)
    # Its causes and effects are counted whatever their status, and so are no finding.
    hedge = "By this graph, " * (len(focus.named) == 1)
    return replace(part, note=hedge + part.note + left_out)


def draw_consensus(
    variables: tuple[str, ...],
    edges: pd.DataFrame,
    hidden_targets: Collection[str] = (),
    positions: Positions | None = None,
    *,
    reference: Graph | None = None,
    name: str | None = None,
) -> Drawing:
    """Figure 4, from the kept rows of `SachsResult.table_3`, in the manner of `draw_ranking`.

    Parameters
    ----------
    variables
        The graph's nodes.
    edges
        A table like `SachsResult.table_3`.
    hidden_targets
        The variables that the hidden cause acts on.
    positions
        (x, y) by node. Others are placed automatically.
    reference
        A graph to compare with.
    name
        What to call the reference. With none, it is the truth.

    Examples
    --------
    >>> import dlcore as dl
    >>> import pandas as pd
    >>> edge = {"cause": "A", "effect": "B", "weight": 0.8, "standardized": 0.6}
    >>> edges = pd.DataFrame([edge | {"status": "supported", "kept": True, "folds": 7}])
    >>> len(dl.figures.draw_consensus(("A", "B"), edges).lines)
    1
    """
    hidden = {hidden_id("H1"): "H1"} if hidden_targets else {}
    lines = [
        Line(hidden_id("H1"), target, LOADING, tooltip=f"Hidden cause → {target}")
        for target in hidden_targets
    ]
    kept = edges[edges.kept]
    kept = kept.assign(imposed=False, reason=[f"{count} winners hold it." for count in kept.folds])
    labels, lines, legend = _fitted(variables, list(kept.itertuples()), lines, reference, name)
    return compose(labels | hidden, lines, legend, positions, hidden)


def _fitted(
    variables: tuple[str, ...],
    rows: Sequence[Any],
    loadings: Sequence[Line],
    reference: Graph | None,
    name: str | None,
) -> tuple[dict[str, str], list[Line], list[LegendEntry]]:
    """The variables' labels, the lines and the legend, for these rows of an edge table."""
    lines = [_line(edge) for edge in rows]
    if reference is None:
        signs = (("Raises", palette.POSITIVE), ("Lowers", palette.NEGATIVE))
        used = {line.stroke.colour for line in lines}
        legend = [LegendEntry(text, Stroke(c, 4, head="")) for text, c in signs if c in used]
    else:
        lines, legend = compared_lines(_claimed(variables, rows), reference, name, lines)
        variables += reference.variables
    statuses = {edge.status for edge in rows if not edge.imposed}
    legend += [LegendEntry(*entry) for status, entry in _STATUSES.items() if status in statuses]
    legend += [LegendEntry("Imposed", Stroke(diamond=True))] * any(e.imposed for e in rows)
    legend += hidden_legend(loadings)
    legend += [LegendEntry("Wider is stronger", Stroke(width=6, head=""))] * bool(rows)
    return {variable: variable for variable in variables}, [*loadings, *lines], legend


def _line(edge: Any) -> Line:
    status, stroke = ("Imposed", Stroke(diamond=True)) if edge.imposed else _STATUSES[edge.status]
    colour = palette.POSITIVE if edge.weight >= 0 else palette.NEGATIVE
    tooltip = (
        f"{edge.cause} {'→' if stroke.head else '–'} {edge.effect}: weight {edge.weight:.3g}, "
        f"standardized {edge.standardized:.2f}\n{status}. {edge.reason}"
    )
    stroke = replace(stroke, colour=colour, width=line_width(edge.standardized))
    return Line(edge.cause, edge.effect, stroke, tooltip=tooltip.strip())
