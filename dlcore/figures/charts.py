"""Plotly charts of a fit and of the data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dlcore.figures import palette
from dlcore.figures.style import axis, bars, category_axis, chart, literal
from dlcore.graph import require_known
from dlcore.inference.hidden import shift_bounds

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from dlcore.data.study import Study
    from dlcore.fitting import Fit

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")
_MOST_BARS = 30


def loadings_chart(fit: Fit, standardized: bool = True, height: int = 320) -> go.Figure:
    """How strongly each hidden cause acts on each variable, or on the thirty most affected.

    Parameters
    ----------
    fit
        A fitted graph.
    standardized
        Whether to count each variable in its standard deviations.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.loadings_chart(fit)
    >>> figure.data[0].type
    'bar'
    """
    loadings = fit.standardized_loadings if standardized else fit.loadings
    most = (
        _MOST_BARS
        if len(loadings) <= _MOST_BARS
        else max(_MOST_BARS // max(loadings.shape[1], 1), 12)
    )
    # Each hidden cause's strongest in turn, so that a weak one is not left out.
    places = fit.standardized_loadings.abs().rank(ascending=False, method="first").min(axis=1)
    shown, xaxis = _most_telling(-places, most, "variables")
    loadings = loadings.loc[shown]
    colours = (palette.HIDDEN, palette.GREEN, palette.AMBER, palette.SKY, palette.GREY)
    traces = [
        bars(f"Hidden cause {name}", loadings.index, loadings[name], colours[k % len(colours)])
        for k, name in enumerate(loadings.columns)
    ]
    title = "Effect, in standard deviations" if standardized else "Effect, in the data's units"
    return chart(traces, height, xaxis=xaxis, yaxis=axis(title))


def hidden_shifts_chart(fit: Fit, height: int = 320) -> go.Figure:
    """How far each condition raises the hidden causes' variance, beside the bound.

    Parameters
    ----------
    fit
        A fitted graph.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> made = dl.simulate()
    >>> fit = dl.fit(made.study, made.dag, dl.Settings(1, 1.0, "shift"))
    >>> figure = dl.figures.hidden_shifts_chart(fit)
    >>> figure.data[0].type
    'bar'
    """
    shifts, settings = fit.hidden_shifts, fit.settings
    shown, xaxis = _most_telling(shifts.abs(), _MOST_BARS, "conditions")
    shifts = shifts.loc[shown]
    traces = [bars("Added hidden variance", shifts.index, shifts, palette.HIDDEN)]
    name = f"The dial's bound, {settings.max_hidden_shift:g}"
    for k, bound in enumerate(shift_bounds(fit)):
        traces.append(_level(name, bound) | {"showlegend": k == 0})
    yaxis = axis("Hidden shift", rangemode="tozero")
    return chart(traces, height, xaxis=xaxis, xaxis2=_SPAN, yaxis=yaxis)


def distribution_chart(study: Study, variable: str, height: int = 320) -> go.Figure:
    """A box a condition, from all its rows: median, quartiles, and whiskers to 1% and 99%.

    Parameters
    ----------
    study
        The data.
    variable
        The one to show.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> figure = dl.figures.distribution_chart(dl.simulate().study, "X1")
    >>> figure.data[0].type
    'box'
    """
    conditions = _most_moved(study, [variable], _MOST_BOXES)
    columns = [_column(study, name, variable) for name in conditions]
    levels = np.array([np.percentile(column, [1, 25, 50, 75, 99]) for column in columns])
    boxes = [
        {
            "type": "box",
            "name": name,
            "x": [literal(condition) for condition in conditions[part]],
            "marker": {"color": colour},
            **dict(zip(_BOX_LEVELS, levels[part].T.tolist(), strict=True)),
        }
        for name, part, colour in (
            ("Control", slice(1), palette.GREY),
            ("Perturbed", slice(1, None), palette.BLUE),
        )
        if conditions[part]
    ]
    title = "Boxes: the middle half. Whiskers: 1% to 99%."
    if conditions != study.conditions:
        title = f"The {len(conditions) - 1} that move it most. {title}"
    xaxis = category_axis(title)
    return chart(boxes, height, xaxis=xaxis, yaxis=axis(variable))


def scatter_chart(
    study: Study,
    x: str,
    y: str,
    conditions: Sequence[str] | None = None,
    most: int = 3000,
    height: int = 380,
) -> go.Figure:
    """Two variables against each other, by condition, with at most `most` rows drawn.

    Parameters
    ----------
    study
        The data.
    x
        The variable across.
    y
        The variable up.
    conditions
        Those to show. By default all, or of many the control and those that move the two most.
    most
        Beyond so many rows, a sample is drawn.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> figure = dl.figures.scatter_chart(dl.simulate().study, "X2", "X1")
    >>> figure.data[0].type
    'scatter'
    """
    conditions = conditions or _most_moved(study, [x, y], MOST_SCATTERED)
    # Each condition keeps its colour, as long as there are enough to go round.
    series = study.conditions if len(study.conditions) <= MOST_SCATTERED else conditions
    traces: list[dict[str, Any]] = []
    total = 0
    for name in conditions:
        across, up = _column(study, name, x), _column(study, name, y)
        count = min(len(up), max(1, most // len(conditions)))
        rows = np.random.default_rng(0).choice(len(up), count, replace=False)
        position, total = series.index(name), total + len(up)
        marker = {
            "color": palette.series_colour(position),
            "symbol": _SYMBOLS[position // len(palette.SERIES) % len(_SYMBOLS)],
            "size": 4,
            "opacity": 0.6,
        }
        points = {"x": across[rows], "y": up[rows], "marker": marker}
        traces.append({"type": "scatter", "mode": "markers", "name": literal(name), **points})
    shown = sum(len(trace["x"]) for trace in traces)
    note = f"  (a random {shown:,} of {total:,} rows)" if shown < total else ""
    legend = {"itemsizing": "constant"}
    return chart(traces, height, xaxis=axis(x + note), yaxis=axis(y), legend=legend)


_MOST_BOXES, MOST_SCATTERED = 40, 16
_BOX_LEVELS = ("lowerfence", "q1", "median", "q3", "upperfence")
# A second x axis, from edge to edge, on which a level is a trace and so has a legend entry.
_SPAN = {"overlaying": "x", "range": [0, 1], "visible": False, "fixedrange": True}


def _most_moved(study: Study, variables: Sequence[str], most: int) -> tuple[str, ...]:
    """All conditions or, of too many, the control and those that surely move these variables."""
    if len(study.conditions) <= most or study.means is None:
        return study.conditions
    columns = np.isin(study.variables, variables)
    moved = (study.means[1:, columns] - study.means[0, columns]) / study.scales[columns]
    order = np.argsort(-(moved**2).sum(axis=1) * study.sizes[1:], kind="stable")
    return study.control, *(study.conditions[e + 1] for e in order[: most // 2])


def _most_telling(sizes: pd.Series, most: int, noun: str) -> tuple[pd.Index, dict[str, Any]]:
    """The names to give a bar, and an axis that says if they are only the largest."""
    if len(sizes) <= most:
        return sizes.index, category_axis()
    title = f"The {most} most affected of {len(sizes):,} {noun}"
    return sizes.nlargest(most).index, category_axis(title, dtick=1)


def _level(name: str, value: float) -> dict[str, Any]:
    line = {"color": palette.GREY, "dash": "dash", "width": 1.5}
    points = {"xaxis": "x2", "x": [0, 1], "y": [value, value], "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": name, "line": line, **points}


def _column(study: Study, condition: str, variable: str) -> np.ndarray:
    require_known({variable}, study.variables)
    if study.samples is None or condition not in study.conditions:
        study.rows(condition)  # raises the error that says which
    return (study.samples or ())[study.conditions.index(condition)][
        :, study.variables.index(variable)
    ]
