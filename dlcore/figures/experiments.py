"""Charts of experiments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dlcore.figures import palette
from dlcore.figures.style import axis, bars, category_axis, chart, literal

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go


_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x", "star", "hexagon")
_GAP = 0.025


def curves_chart(
    curves: pd.DataFrame,
    panels: Sequence[str],
    series: Sequence[str],
    true_edges: int,
    most_false: float,
    height: int = 330,
) -> go.Figure:
    """True against false positives, from `Results.curves` with `panel` and `series` columns.

    Panels and colours follow the lists given, so they stay put while the curves fill in.

    Parameters
    ----------
    curves
        A row a point.
    panels
        The values of `panel`, from left to right.
    series
        The values of `series`, in the order of their colours.
    true_edges
        The top of the vertical axis.
    most_false
        The end of the horizontal axis.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> plan = dl.experiments.own_design(dl.Design("random", 4), ["PC"], trials=2)
    >>> results = dl.experiments.run_experiment(plan)
    >>> curves = results.curves().assign(panel="Mine", series="PC")
    >>> figure = dl.figures.curves_chart(curves, ["Mine"], ["PC"], plan.true_edges, 5)
    >>> figure.data[0].type
    'scatter'
    """
    traces, layout, titles = [], {}, []
    for k, panel in enumerate(panels):
        start, name = k * (1 + _GAP) / len(panels), str(k + 1) if k else ""
        end = min(start + (1 + _GAP) / len(panels) - _GAP, 1)
        span = [-0.04 * most_false, 1.04 * most_false]
        layout[f"xaxis{name}"] = axis(
            "False edges", domain=[start, end], range=span, anchor=f"y{name}", zeroline=False
        )
        layout[f"yaxis{name}"] = axis(
            "" if k else "True edges",
            range=[0, 1.05 * true_edges],
            anchor=f"x{name}",
            showticklabels=not k,
        )
        place = {"x": start, "xanchor": "left", "y": 1, "yanchor": "bottom"}
        paper = {"xref": "paper", "yref": "paper", "showarrow": False, "font": {"size": 13}}
        titles.append({"text": literal(panel), **place, **paper})
        for position, label in enumerate(series):
            part = curves[(curves.panel == panel) & (curves.series == label)]
            trace = _curve(part, label, position)
            traces.append(trace | {"xaxis": f"x{name}", "yaxis": f"y{name}", "showlegend": not k})
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "top", "yref": "container"}
    margin = {"l": 8, "r": 8, "t": 56 + 22 * (len(series) > 5), "b": 8}
    return chart(traces, height, annotations=titles, legend=legend, margin=margin, **layout)


def _curve(part: pd.DataFrame, label: str, position: int) -> dict[str, Any]:
    colour, ranked = palette.series_colour(position), bool(part.ranked.all())
    symbol = _SYMBOLS[position % len(_SYMBOLS)]
    return {
        "type": "scatter",
        "mode": "lines+markers" if ranked else "markers",
        "name": literal(label),
        "legendgroup": literal(label),
        # An empty trace would leave the legend, and its panel would not be drawn.
        "x": part.false_positives.tolist() or [None],
        "y": part.true_positives.tolist() or [None],
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "symbol": symbol, "size": 6 if ranked else 12},
        "hovertemplate": "%{y:.1f} true, %{x:.3~g} false",
    }


def wrong_edges_chart(
    summary: pd.DataFrame, methods: Sequence[str], sizes: Sequence[int], height: int = 330
) -> go.Figure:
    """Mean wrong edges, from `Results.summary`. A refusal says so.

    Parameters
    ----------
    summary
        A row for each method and size.
    methods
        In the order of their bars.
    sizes
        The rows a condition, in the order of their groups.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> plan = dl.experiments.own_design(dl.Design("random", 4), ["PC"], trials=2)
    >>> results = dl.experiments.run_experiment(plan)
    >>> figure = dl.figures.wrong_edges_chart(results.summary(), plan.methods, plan.sizes)
    >>> figure.data[0].type
    'bar'
    """
    traces = []
    for position, method in enumerate(methods):
        part = summary[summary.method == method]
        labels = [f"{rows:,}" for rows in part.rows]
        trace = bars(method, labels, part.wrong_edges.fillna(0), palette.series_colour(position))
        texts = [
            f"{row.wrong_edges:.1f}" if row.answered else "refused" for row in part.itertuples()
        ]
        trace |= {
            "customdata": part.wrong_edges_error.fillna(0).tolist(),
            "marker": trace["marker"]
            | {"pattern": {"shape": "/" * (position >= len(palette.SERIES))}},
            "text": texts,
            "textposition": "outside",
            "constraintext": "none",
            "cliponaxis": False,
            "hovertemplate": "%{text}, standard error %{customdata:.1f}",
        }
        traces.append(trace)
    xaxis = category_axis("Rows a condition", categoryarray=[f"{rows:,}" for rows in sizes])
    return chart(traces, height, xaxis=xaxis, yaxis=axis("Wrong edges", rangemode="tozero"))


def hidden_direction_chart(sizes: pd.Series, height: int = 380) -> go.Figure:
    """A bar for each variable's share in `SachsResult.hidden_direction`.

    Parameters
    ----------
    sizes
        From 0 to 1, by variable.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> import pandas as pd
    >>> figure = dl.figures.hidden_direction_chart(pd.Series({"PKC": 0.6, "Raf": 0.01}))
    >>> figure.data[0].type
    'bar'
    """
    trace = bars("Size in the mean hidden direction", sizes.index, sizes, palette.HIDDEN)
    return chart([trace], height, xaxis=category_axis(), yaxis=axis("Size", range=[0, 1]))
