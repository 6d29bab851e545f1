"""The worst-case risk against the strength of perturbations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dlcore.figures import palette
from dlcore.figures.style import axis, chart, literal

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

_DASHES = ("dash", "dot", "dashdot")


def risk_chart(curves: pd.DataFrame, height: int = 320) -> go.Figure:
    """A line for each column of `risk_curves`. The first, the causal graph's, is solid.

    Parameters
    ----------
    curves
        From `dl.inference.risk_curves` or `dl.experiments.risk_study`.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> figure = dl.figures.risk_chart(dl.experiments.risk_study(dl.Design("random", 4)))
    >>> figure.data[0].type
    'scatter'
    """
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": literal(name),
            "x": curves.index.tolist(),
            "y": curves[name].tolist(),
            "line": {
                "color": palette.series_colour(k),
                "width": 2 if k else 3.5,
                "dash": _DASHES[(k - 1) % len(_DASHES)] if k else "solid",
            },
            "hovertemplate": "%{y:.3f}",
        }
        for k, name in enumerate(curves.columns)
    ]
    xaxis = axis("Strongest perturbation allowed (variance added, ζ)")
    yaxis = axis("Worst-case risk (KL divergence)", rangemode="tozero")
    return chart(lines, height, xaxis=xaxis, yaxis=yaxis, hovermode="x unified")
