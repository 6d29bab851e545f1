"""Drawings of fitted edges, whose line style always tells their status."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dlcore.figures import palette
from dlcore.figures.conditions import condition_lines
from dlcore.figures.drawing import Drawing, LegendEntry, Line, Stroke, compose, line_width
from dlcore.figures.graphs import compared_lines
from dlcore.figures.hidden import LOADING, hidden_id, hidden_legend, hidden_lines
from dlcore.graph import Dag, Link, MixedGraph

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
    reference: Dag | MixedGraph | Fit, moved: Positions | None = None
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
    if not isinstance(graph := reference, Dag | MixedGraph):
        (hidden, lines), graph = hidden_lines(graph), graph.dag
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
    links = (
        Link(e.cause, e.effect, "--" if e.status == "direction_open" and not e.imposed else "->")
        for e in edges.itertuples()
    )
    return MixedGraph(variables, tuple(links))


def draw_ranking(
    ranking: Ranking,
    fit: Fit | None = None,
    positions: Positions | None = None,
    threshold: float = 0.0,
    *,
    reference: Dag | None = None,
    name: str | None = None,
    conditions: bool = False,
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

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> len(dl.figures.draw_ranking(ranking).nodes)
    11
    """
    fit = fit or ranking.best
    table = ranking.edge_table(fit)
    edges = table[table.standardized.abs() >= threshold]
    hidden, lines = hidden_lines(fit, threshold)
    if reference is not None:  # an edge that is only hidden from view is not missed
        unseen = {frozenset((e.cause, e.effect)) for e in table.drop(edges.index).itertuples()}
        rest = [edge for edge in reference.edges if frozenset(edge) not in unseen]
        reference = Dag(reference.variables, rest)
    hits = condition_lines(fit) if conditions else None
    return _draw(fit.graph.variables, edges, hidden, lines, positions, reference, name, hits)


def draw_consensus(
    variables: tuple[str, ...],
    edges: pd.DataFrame,
    hidden_targets: Collection[str] = (),
    positions: Positions | None = None,
    *,
    reference: Dag | None = None,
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
    return _draw(variables, kept, hidden, lines, positions, reference, name)


def _draw(
    variables: tuple[str, ...],
    edges: pd.DataFrame,
    hidden: dict[str, str],
    loadings: Sequence[Line],
    positions: Positions | None,
    reference: Dag | None,
    name: str | None,
    hits: tuple[dict[str, str], list[Line], list[LegendEntry]] | None = None,
) -> Drawing:
    rows = list(edges.itertuples())
    lines = [_line(edge) for edge in rows]
    if reference is None:
        signs = (("Raises", palette.POSITIVE), ("Lowers", palette.NEGATIVE))
        used = {line.stroke.colour for line in lines}
        legend = [LegendEntry(text, Stroke(c, 4, head="")) for text, c in signs if c in used]
    else:
        lines, legend = compared_lines(claimed_graph(variables, edges), reference, name, lines)
        variables += reference.variables
    statuses = {edge.status for edge in rows if not edge.imposed}
    legend += [LegendEntry(*entry) for status, entry in _STATUSES.items() if status in statuses]
    legend += [LegendEntry("Imposed", Stroke(diamond=True))] * any(e.imposed for e in rows)
    legend += hidden_legend(loadings)
    legend += [LegendEntry("Wider is stronger", Stroke(width=6, head=""))] * bool(rows)
    conditions, arrows, kinds = hits or ({}, [], [])
    labels = {variable: variable for variable in variables} | hidden | conditions
    lines = [*loadings, *arrows, *lines]
    return compose(labels, lines, legend + kinds, positions, hidden, conditions=conditions)


def _line(edge: Any) -> Line:
    status, stroke = ("Imposed", Stroke(diamond=True)) if edge.imposed else _STATUSES[edge.status]
    colour = palette.POSITIVE if edge.weight >= 0 else palette.NEGATIVE
    tooltip = (
        f"{edge.cause} {'→' if stroke.head else '–'} {edge.effect}: weight {edge.weight:.3g}, "
        f"standardized {edge.standardized:.2f}\n{status}. {edge.reason}"
    )
    stroke = replace(stroke, colour=colour, width=line_width(edge.standardized))
    return Line(edge.cause, edge.effect, stroke, tooltip=tooltip.strip())
