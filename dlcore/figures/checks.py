"""Plotly charts of how far a result can be trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dlcore.figures import palette
from dlcore.figures.style import axis, category_axis, chart, literal
from dlcore.model.thresholds import LEVEL
from dlcore.wording import SETTING_TITLES

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.inference import DialPath, FitTest, Hits, Stability

_MOST_ROWS, _MOST_BARS, _MOST_LABELLED_CELLS = 40, 24, 260
_IN_ORDER = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"}
# Translucent, so that the theme's text stays legible on the strongest cells.
_SHADES = (
    (0, palette.faded(palette.NEGATIVE, 0.65)),
    palette.DIVERGING[1],
    (1, palette.faded(palette.POSITIVE, 0.65)),
)


def misfit_chart(test: FitTest, height: int = 300) -> go.Figure:
    """Each condition's distance from the fit, beside what sampling explains. Of many, the worst.

    Parameters
    ----------
    test
        From `dl.inference.goodness_of_fit`.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.misfit_chart(dl.inference.goodness_of_fit(fit))
    >>> figure.data[0].type
    'bar'
    """
    parts = list(test.by_condition.items())
    if len(parts) > _MOST_BARS:
        parts = sorted(parts, key=lambda part: part[1][1] - part[1][0])[:_MOST_BARS]
    names = [literal(name) for name, _ in parts]
    actual, expected = zip(*(pair for _, pair in parts), strict=True)
    common = {"type": "bar", "x": names, "hovertemplate": "%{x}: %{y:,.0f}<extra></extra>"}
    bars = [
        {**common, "name": "These data", "y": actual, "marker": {"color": palette.BLUE}},
        {
            **common,
            "name": "If the model were right",
            "y": expected,
            "marker": {"color": palette.GREY},
        },
    ]
    return chart(bars, height, xaxis=category_axis(), yaxis=axis("Misfit (deviance)"))


def residuals_chart(
    correlations: pd.DataFrame, variables: Iterable[str], height: int = 300
) -> go.Figure:
    """One condition's rows of `residual_correlations`, as a matrix.

    Of many variables it shows those of the clearest pairs.

    Parameters
    ----------
    correlations
        The rows of one condition.
    variables
        In the order of the axes.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> rows = dl.inference.residual_correlations(fit).query("condition == 'control'")
    >>> figure = dl.figures.residuals_chart(rows, made.study.variables)
    >>> figure.data[0].type
    'heatmap'
    """
    if len(names := pd.Index(list(variables))) > _MOST_BARS:
        pairs = correlations[["first", "second"]]
        names = names[names.isin(pd.unique(pairs.head(_MOST_BARS**2).to_numpy().ravel())[:12])]
        correlations = correlations[pairs.isin(set(names)).all(axis=1)]
    a, b = names.get_indexer(correlations["first"]), names.get_indexer(correlations["second"])
    excess, p_values = np.full((2, len(names), len(names)), np.nan)
    excess[b, a], p_values[b, a] = correlations.excess, correlations.p_value
    table = pd.DataFrame(excess, names, names).iloc[1:, :-1]
    marks = np.where(p_values[1:, :-1] < LEVEL, "●", "")
    hover = "%{x} and %{y}: %{z:+.2f}<extra></extra>"
    return _heatmap(table, marks, 0.5, height, hover, {"title": "Excess"})


def variance_hits_chart(hits: Hits, height: int = 340) -> go.Figure:
    """Noise variances over the control's. Only significant cells are coloured.

    Parameters
    ----------
    hits
        From `dl.inference.condition_hits`.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.variance_hits_chart(dl.inference.condition_hits(fit))
    >>> figure.data[0].type
    'heatmap'
    """
    ratios = hits.variance_ratio
    bar = {"title": "Ratio", "tickvals": [-3, -1.5, 0, 1.5, 3], "ticktext": ["⅛", "", "1", "", "8"]}
    marks = _marks(ratios, hits.variance_p, hits.held)
    hover = "%{x} in %{y}: %{customdata:.3g} times the control's<extra></extra>"
    shades = np.log2(ratios) * (marks != "")
    return _heatmap(shades, marks, 3, height, hover, bar, customdata=_cells(ratios))


def mean_hits_chart(hits: Hits, height: int = 340) -> go.Figure:
    """Mean shifts that parents do not explain. Only significant cells are coloured.

    Parameters
    ----------
    hits
        From `dl.inference.condition_hits`.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.mean_hits_chart(dl.inference.condition_hits(fit))
    >>> figure.data[0].type
    'heatmap'
    """
    marks = _marks(hits.mean_shift, hits.mean_p, hits.held)
    hover = "%{x} in %{y}: %{customdata:+.2f} standard deviations<extra></extra>"
    shades, shifts = hits.mean_shift * (marks != ""), _cells(hits.mean_shift)
    return _heatmap(shades, marks, 3, height, hover, {"title": "SD"}, customdata=shifts)


def stability_chart(stability: Stability) -> go.Figure:
    """How often each edge came back. Of many, the least stable first. Frequent others are added.

    Parameters
    ----------
    stability
        From `dl.bootstrap` or `dl.leave_one_out`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.stability_chart(dl.bootstrap(ranking, 3, search=False))
    >>> figure.data[0].type
    'bar'
    """
    table = stability.edge_table(least=0.2)
    own, others = table[table.in_graph].tail(_MOST_ROWS - 10), table[~table.in_graph].head(10)
    own = own[::-1] if len(own) < table.in_graph.sum() else own
    names = _edge_names(zip(own.cause, own.effect, strict=True))
    extra = _edge_names(zip(others.cause, others.effect, strict=True))
    series = (
        ("As in the graph", names, own.frequency, palette.BLUE),
        ("Not in the graph", extra, others.frequency, palette.GREY),
        ("Reversed", names + extra, [*own["reversed"], *others["reversed"]], palette.AMBER),
    )
    bars = [
        _row_bars(name, labels, shares, colour, "%{x:.0%}")
        for name, labels, shares, colour in series
        if labels
    ]
    xaxis = axis("Share of runs", range=[0, 1], tickformat=".0%")
    return _by_rows(bars, names + extra, xaxis=xaxis, barmode="stack", legend=_IN_ORDER)


def survival_chart(path: DialPath) -> go.Figure:
    """Which edges the winner has at each value of the dial. Of many, those that change most.

    Parameters
    ----------
    path
        From `dl.inference.dial_path`.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> path = dl.inference.dial_path(ranking, "penalty", search=False)
    >>> figure = dl.figures.survival_chart(path)
    >>> figure.data[0].type
    'scatter'
    """
    table = path.survival()
    kept = np.sort(np.argsort(table.sum(axis=1).abs().to_numpy(), kind="stable")[:_MOST_ROWS])
    table, names = table.iloc[kept], _edge_names(table.index[kept])
    traces = []
    for name, sign, colour, symbol in (
        ("Present", 1, palette.BLUE, "square"),
        ("Reversed", -1, palette.AMBER, "diamond"),
    ):
        rows, columns = np.nonzero(table.to_numpy() == sign)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": columns.tolist(),
                "y": [names[row] for row in rows],
                "marker": {"color": colour, "symbol": symbol, "size": 12},
                "hovertemplate": "%{y}",
            }
        )
    return _by_rows(traces, names, xaxis=_dial_axis(path))


def dial_score_chart(path: DialPath, height: int = 220) -> go.Figure:
    """The winner's score at each value of the dial.

    Parameters
    ----------
    path
        From `dl.inference.dial_path`.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> ranking = dl.rank(made.study, dl.equivalent_dags(made.dag), dl.Settings(1, 1.0, "shift"))
    >>> path = dl.inference.dial_path(ranking, "penalty", search=False)
    >>> figure = dl.figures.dial_score_chart(path)
    >>> figure.data[0].type
    'scatter'
    """
    line = {
        "type": "scatter",
        "name": "Score of the winner (lower is better)",
        "y": [fit.score for fit in path.fits.values()],
        "line": {"color": palette.BLUE},
        "hovertemplate": "%{y:.4f}<extra></extra>",
    }
    return chart([line], height, xaxis=_dial_axis(path), yaxis=axis("Score"))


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
    return _by_rows(traces, names, xaxis=axis(title))


def _dial_axis(path: DialPath) -> dict[str, Any]:
    labels = path.labels()
    return axis(
        SETTING_TITLES[path.dial],
        tickvals=list(range(len(labels))),
        ticktext=labels,
        zeroline=False,
        range=[-0.5, len(labels) - 0.5],
    )


def _edge_names(edges: Iterable[tuple[str, str]]) -> list[str]:
    return [literal(f"{cause} → {effect}") for cause, effect in edges]


def _row_bars(
    name: str, labels: list[str], values: Iterable[float], colour: str, shown: str
) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": list(map(float, values)),
        "y": labels,
        "marker": {"color": colour},
        "hovertemplate": f"%{{y}}: {shown}",
    }


def _by_rows(traces: list[dict[str, Any]], names: list[str], **layout: Any) -> go.Figure:
    """A chart with a row for each name, from the top."""
    yaxis = category_axis(categoryarray=names, range=[len(names) - 0.5, -0.5], dtick=1)
    return chart(traces, 100 + 20 * max(len(names), 3), yaxis=yaxis, **layout)


def _marks(values: pd.DataFrame, p_values: pd.DataFrame, held: pd.DataFrame) -> np.ndarray:
    roomy = values.size <= _MOST_LABELLED_CELLS and values.shape[1] <= 16
    numbers = (
        values.map(lambda v: f"{v:.{(abs(v) < 10) + (abs(v) < 0.1)}f}".replace("-", "−"))
        if roomy
        else "•"
    )
    return np.where(held, "set" if roomy else "×", np.where(p_values < LEVEL, numbers, ""))


def _cells(table: pd.DataFrame) -> list[list[float | None]]:
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def _heatmap(
    table: pd.DataFrame,
    marks: np.ndarray,
    limit: float,
    height: int,
    hover: str,
    bar: dict[str, Any],
    **options: Any,
) -> go.Figure:
    trace = {
        "type": "heatmap",
        "x": list(map(literal, table.columns)),
        "y": list(map(literal, table.index)),
        "z": _cells(table),
        "zmin": -limit,
        "zmax": limit,
        "colorscale": _SHADES,
        "colorbar": bar | {"title": {"text": bar["title"]}, "thickness": 10, "outlinewidth": 0},
        "hovertemplate": hover,
        "hoverongaps": False,
        **options,
    }
    # Marks are a trace of their own, which takes the theme's text colour and skips empty cells.
    rows, columns = np.nonzero(marks != "")
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": [trace["x"][column] for column in columns],
        "y": [trace["y"][row] for row in rows],
        "text": marks[rows, columns].tolist(),
        "textfont": {"size": 11},
        "hoverinfo": "skip",
    }
    return chart(
        [trace, labels],
        height,
        showlegend=False,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        xaxis=category_axis(showgrid=False, range=[-0.5, table.shape[1] - 0.5]),
        yaxis=category_axis(showgrid=False, range=[len(table) - 0.5, -0.5]),
    )
