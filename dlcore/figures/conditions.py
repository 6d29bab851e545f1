"""What each condition acted on: as small nodes in a drawing, and as a chart for one condition."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from dlcore.base.derived import derived
from dlcore.figures import palette
from dlcore.figures.drawing import LegendEntry, Line, Stroke
from dlcore.figures.geometry import shortened
from dlcore.figures.style import axis, category_axis, chart, literal
from dlcore.inference.targets import condition_effects, main_hits, target_table

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.fitting import Fit

_MOST_HITS, _MOST_CONDITIONS, _MOST_BARS = 3, 60, 12
_WIDEST_LABEL = 16
_HIT = Stroke(palette.CONDITION, 1.6)
_KINDS = {
    "shift": ("Shifts", _HIT),
    "knockout": ("Knocks out", replace(_HIT, head="circle")),
    "inhibitor": ("Inhibits", replace(_HIT, head="bar")),
    "none": ("Missed", replace(_HIT, head="", dash="dotted")),
}
_DOUBTED = LegendEntry("Doubtful or partial hit", replace(_HIT, head="", dash="dashed"))


def condition_id(name: str) -> str:
    """A condition's key among nodes and positions, where a variable may have the same name."""
    return f"condition {name}"


def condition_lines(
    fit: Fit, variables: Collection[str]
) -> tuple[dict[str, str], list[Line], list[LegendEntry]]:
    """The conditions' labels by id, a line to each declared target or clear hit, and a legend.

    Only hits on `variables` count.
    """
    hits = derived(fit.solution, "main hits", lambda: main_hits(target_table(fit)))
    hits = hits[hits.variable.isin(variables)]
    first = hits[hits.condition.isin(hits.condition.unique()[:_MOST_CONDITIONS])]
    shown = first.groupby("condition", sort=False).head(_MOST_HITS)
    lines, doubted = [], shown.status.isin(["uncertain", "partial"])
    for hit, in_doubt in zip(shown.itertuples(), doubted, strict=True):
        stroke = _KINDS[str(hit.kind)][1]
        stroke = replace(stroke, dash="dashed") if in_doubt else stroke
        source, tooltip = condition_id(str(hit.condition)), f"{hit.condition}: {hit.note}"
        lines.append(Line(source, str(hit.variable), stroke, tooltip=tooltip))
    limits = [f"first {_MOST_CONDITIONS}"] * (len(first) < len(hits))
    limits += [f"{_MOST_HITS} main hits"] * (len(shown) < len(first))
    note = f" ({', '.join(limits)})" * bool(limits)
    legend = [LegendEntry(f"Condition{note}", "condition")] * bool(lines)
    legend += [LegendEntry(*entry) for kind, entry in _KINDS.items() if kind in {*shown.kind}]
    legend += [_DOUBTED] * bool(doubted.any())
    labels = _labels(shown.condition.unique().tolist())
    return {condition_id(name): label for name, label in labels.items()}, lines, legend


def _labels(names: list[str]) -> dict[str, str]:
    """Long names lose the first words that they all share."""
    letters = takewhile(lambda column: len({*column}) == 1, zip(*names, strict=False))
    shared = re.sub(r"[^\W_]*$", "", "".join(column[0] for column in letters))
    if not shared or max(map(len, names)) <= _WIDEST_LABEL:
        return {name: name for name in names}
    return {name: "…" + name.removeprefix(shared) for name in names}


def condition_chart(fit: Fit, condition: str, height: int = 320) -> go.Figure:
    """How one condition moved each mean: directly, and by way of other variables.

    Of many variables, it shows the main hits and those that moved most, twelve in all.

    Parameters
    ----------
    fit
        A fitted graph.
    condition
        Any but the control.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> fit = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study).best
    >>> [trace.name for trace in dl.figures.condition_chart(fit, "X1 knock-down").data]
    ['Direct', 'Downstream', 'Measured']
    """
    effects = condition_effects(fit, condition)
    hits = main_hits(target_table(fit))
    hit = effects.variable.isin(hits.variable[hits.condition == condition])
    shown = effects.iloc[np.lexsort((-effects.observed.abs(), ~hit))[:_MOST_BARS]]
    names = list(map(literal, shown.variable))

    def trace(name: str, column: str, **look: Any) -> dict[str, Any]:
        points = {"x": shown[column].tolist(), "y": names, "orientation": "h"}
        return {"name": name, "hovertemplate": "%{y}: %{x:.2f}<extra></extra>", **points, **look}

    measured = {"color": palette.VERMILION, "symbol": "diamond", "size": 8}
    traces = [
        trace("Direct", "direct", type="bar", marker={"color": palette.CONDITION}),
        trace("Downstream", "downstream", type="bar", marker={"color": palette.SKY}),
        trace("Measured", "observed", type="scatter", mode="markers", marker=measured),
    ]
    ticks = [literal(shortened(name, 18)) for name in shown.variable]
    part = f", {len(shown)} of {len(effects)} variables" * (len(shown) < len(effects))
    return chart(
        traces,
        height,
        barmode="relative",
        xaxis=axis(f"Change of the mean (SD){part}"),
        yaxis=category_axis(autorange="reversed", tickvals=names, ticktext=ticks),
    )
