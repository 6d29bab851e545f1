"""A heatmap of the graph's total effects, beside the measured ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dlcore.figures import palette
from dlcore.figures.geometry import shortened
from dlcore.figures.style import category_axis, chart, literal
from dlcore.graph import require_known
from dlcore.inference.totals import measured_effects, total_effects

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.fitting import Fit

_MOST_CAUSES, _MOST_EFFECTS = 20, 25
_PANELS = (("By the graph", "x", [0, 0.485]), ("Measured", "x2", [0.515, 1]))


def total_effects_chart(
    fit: Fit, variables: Sequence[str] | None = None, height: int = 480
) -> go.Figure:
    """Each row's total effect on each column, standardized: by the graph, and as measured.

    Of many variables, it shows the twenty causes with the largest effects, those that were
    perturbed alone first, and the 25 variables that these move most on either side.

    Parameters
    ----------
    fit
        A fitted graph.
    variables
        The causes to show, of which the first twenty are taken.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> fit = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study).best
    >>> [trace.name for trace in dl.figures.total_effects_chart(fit).data]
    ['By the graph', 'Measured']
    """
    names = fit.study.variables
    both = [effects(fit, True).to_numpy().T for effects in (total_effects, measured_effects)]
    if variables:
        require_known(set(variables), names)
        rows = np.array([names.index(name) for name in dict.fromkeys(variables)][:_MOST_CAUSES])
    else:
        unmeasured = np.isnan(both[1]).all(axis=1)
        largest = np.fmax(*(np.nansum(effects**2, axis=1) for effects in both))
        rows = np.lexsort((-largest, unmeasured))[:_MOST_CAUSES]
    columns = _most_moved(np.nan_to_num(np.fmax(*(np.abs(effects[rows]) for effects in both))))
    shown = [effects[np.ix_(rows, columns)] for effects in both]
    causes, effects = ([names[k] for k in chosen] for chosen in (rows, columns))
    limit = round(max(np.nan_to_num(np.abs(shown[0])).max(), 0.3), 2)
    layout: dict[str, Any] = {"annotations": []}
    traces = []
    for (title, across, domain), values in zip(_PANELS, shown, strict=True):
        cells = {"x": list(map(literal, effects)), "y": list(map(literal, causes))}
        traces.append(
            {
                "type": "heatmap",
                "name": title,
                "xaxis": across,
                "z": values.round(3).tolist(),
                "coloraxis": "coloraxis",
                "xgap": 1,
                "ygap": 1,
                "hoverongaps": False,
                "hovertemplate": "%{y} on %{x}: %{z:.2f}<extra>" + title + "</extra>",
                **cells,
            }
        )
        layout[across.replace("x", "xaxis")] = _names_axis(
            "Effect", effects, len(names), domain=domain, anchor="y", tickangle=-90
        )
        above = {
            "xref": "paper",
            "yref": "paper",
            "x": sum(domain) / 2,
            "y": 1,
            "yanchor": "bottom",
        }
        look = {"text": f"<b>{title}</b>", "xanchor": "center", "showarrow": False}
        layout["annotations"].append(above | look)
    empty = {"xref": "paper", "x": sum(_PANELS[1][2]) / 2, "xanchor": "center", "showarrow": False}
    layout["annotations"] += [
        empty
        | {"y": row, "text": "not perturbed alone", "font": {"size": 11, "color": palette.GREY}}
        for row in np.flatnonzero(np.isnan(both[1][rows]).all(axis=1)).tolist()
    ]
    bar = {"title": {"text": "SD for one SD of the cause", "side": "right"}, "thickness": 12}
    return chart(
        traces,
        height,
        yaxis=_names_axis("Cause", causes, len(names), autorange="reversed"),
        coloraxis={"colorscale": palette.DIVERGING, "cmin": -limit, "cmax": limit, "colorbar": bar},
        showlegend=False,
        **layout,
    )


def _most_moved(sizes: np.ndarray) -> np.ndarray:
    """Each row's largest columns in turn, grouped by the row that moves them most."""
    places = (-sizes).argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    chosen = np.lexsort((-sizes.max(axis=0), places))[:_MOST_EFFECTS]
    return np.asarray(chosen[np.argsort(sizes[:, chosen].argmax(axis=0), kind="stable")])


def _names_axis(title: str, names: list[str], total: int, **options: Any) -> dict[str, Any]:
    part = f" ({len(names)} of {total:,})" * (len(names) < total)
    return category_axis(
        title + part,
        tickvals=list(map(literal, names)),
        ticktext=[literal(shortened(name, 14)) for name in names],
        tickfont={"size": 11},
        showgrid=False,
        **options,
    )
