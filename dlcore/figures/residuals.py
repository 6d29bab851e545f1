"""Charts of what a graph leaves unexplained: misfit, correlations, and changes by condition."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dlcore.figures import palette
from dlcore.figures.style import axis, category_axis, chart, literal
from dlcore.model.thresholds import LEVEL

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.inference import FitTest, Hits

_MOST_BARS, _MOST_LABELLED_CELLS = 24, 260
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
