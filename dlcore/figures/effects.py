"""What setting one variable does to the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from dlcore.figures import palette
from dlcore.figures.style import axis, by_rows, literal

if TYPE_CHECKING:
    import plotly.graph_objects as go


def effects_chart(
    effects: pd.DataFrame, most: int = 15, spreads: Mapping[str, float] | None = None
) -> go.Figure:
    """The first rows of `effects_of`: total effects with their intervals, beside regression.

    Parameters
    ----------
    effects
        From `dl.inference.effects_of`.
    most
        How many variables to show.
    spreads
        Each variable's standard deviation, to put variables of unlike units on one axis.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.effects_chart(dl.inference.effects_of(ranking, "X2"))
    >>> figure.data[0].type
    'scatter'
    """
    rows, title = effects.head(most).copy(), "Change for one unit more"
    if spreads:
        sizes = ["total", "total_high", "regression", "measured"]
        rows[sizes] = rows[sizes].div(rows.effect.map(spreads), axis=0)
        title += ", in each variable's standard deviations"
    names = list(map(literal, rows.effect))
    doubted = rows.doubts.map(bool).to_numpy(bool)
    points = {"type": "scatter", "mode": "markers", "hovertemplate": "%{y}: %{x:.3g}"}
    traces = [
        {
            **points,
            "name": name,
            "x": part.total.tolist(),
            "y": list(map(literal, part.effect)),
            "error_x": {"array": (part.total_high - part.total).tolist(), "color": colour},
            "marker": {"color": colour, "size": 9, "symbol": symbol},
        }
        for name, part, colour, symbol in (
            ("Total effect", rows[~doubted], palette.BLUE, "circle"),
            ("Rests on a doubtful edge", rows[doubted], palette.AMBER, "diamond"),
        )
        if len(part)
    ]
    marker = {"color": palette.GREY, "size": 8, "symbol": "x"}
    if rows.measured.notna().any():
        ring = {"color": palette.GREY, "size": 14, "symbol": "circle-open"}
        measured = {"name": "Measured", "x": rows.measured.tolist(), "y": names, "marker": ring}
        traces.append(points | measured)
    traces.append(
        {
            **points,
            "name": "Plain regression",
            "x": rows.regression.tolist(),
            "y": names,
            "marker": marker,
        }
    )
    return by_rows(traces, names, xaxis=axis(title))
