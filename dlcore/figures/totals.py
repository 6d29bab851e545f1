"""A heatmap of the graph's total effects, beside the measured ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dlcore.figures import palette
from dlcore.figures.geometry import shortened
from dlcore.figures.style import category_axis, chart, literal
from dlcore.graph import require_known
from dlcore.inference.totals import measured_effects, measured_margins, total_effects

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.fitting import Fit

_MOST_CAUSES, _MOST_EFFECTS = 20, 25
_PANELS = (("By the graph", "x", [0, 0.485]), ("Measured", "x2", [0.515, 1]))
_UNIT, _UNMEASURED = "SD for one SD of the cause", "not perturbed alone"
_LONGEST_NAME = 14


class _Excerpt(NamedTuple):
    causes: list[str]
    effects: list[str]
    values: list[np.ndarray]
    """By the graph, and as measured."""
    limit: float
    """Of the colour scale."""
    unmeasured: list[int]
    """The rows of the causes that no condition shifted alone."""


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
    causes, effects, shown, limit, unmeasured = _excerpt(fit, variables)
    names = fit.study.variables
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
        empty | {"y": row, "text": _UNMEASURED, "font": {"size": 11, "color": palette.GREY}}
        for row in unmeasured
    ]
    bar = {"title": {"text": _UNIT, "side": "right"}, "thickness": 12}
    return chart(
        traces,
        height,
        yaxis=_names_axis("Cause", causes, len(names), autorange="reversed"),
        coloraxis={"colorscale": palette.DIVERGING, "cmin": -limit, "cmax": limit, "colorbar": bar},
        showlegend=False,
        **layout,
    )


def total_effects_svg(fit: Fit) -> str:
    """The picture of `total_effects_chart` as SVG.

    Parameters
    ----------
    fit
        A fitted graph.

    Examples
    --------
    >>> import dlcore as dl
    >>> fit = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study).best
    >>> "Measured" in dl.figures.total_effects_svg(fit)
    True
    """
    from matplotlib.colors import LinearSegmentedColormap  # slow to import
    from matplotlib.figure import Figure

    from dlcore.figures.static import svg_of

    causes, effects, shown, limit, unmeasured = _excerpt(fit, None)
    total = len(fit.study.variables)
    # With more shades the colour bar would be a bitmap, which the report forbids.
    colours = [palette.NEGATIVE, palette.NODE_FILL, palette.POSITIVE]
    shades = LinearSegmentedColormap.from_list("effects", colours, 41)

    def build() -> Figure:
        figure = Figure((8.6, 1.7 + 0.17 * len(causes)), layout="constrained")
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (title, *_), values in zip(panels, _PANELS, shown, strict=True):
            cells = axes.pcolormesh(values, cmap=shades, vmin=-limit, vmax=limit)
            axes.set(title=title, xlabel=_titled("Effect", effects, total), frame_on=False)
            axes.set_xticks(np.arange(len(effects)) + 0.5, _short(effects), rotation=90)
            axes.tick_params(length=0, labelsize=8)
        panels[0].set_yticks(np.arange(len(causes)) + 0.5, _short(causes))
        panels[0].set(ylabel=_titled("Cause", causes, total), ylim=(len(causes), 0))
        look = {"ha": "center", "va": "center", "color": palette.GREY, "size": 8}
        for row in unmeasured:
            panels[1].text(len(effects) / 2, row + 0.5, _UNMEASURED, look)
        figure.colorbar(cells, label=_UNIT).outline.set_visible(False)
        return figure

    return svg_of(build)


def _excerpt(fit: Fit, variables: Sequence[str] | None) -> _Excerpt:
    names = fit.study.variables
    both = [effects(fit, True).to_numpy().T for effects in (total_effects, measured_effects)]
    unmeasured = np.isnan(both[1]).all(axis=1)
    # A weak knock-down measures little but noise, which must not win it a row.
    noise = 2 * measured_margins(fit).to_numpy()[:, None]
    sizes = np.nan_to_num(np.fmax(abs(both[0]), (abs(both[1]) - noise).clip(0)))
    if variables:
        require_known(set(variables), names)
        rows = np.array([names.index(name) for name in dict.fromkeys(variables)][:_MOST_CAUSES])
    else:
        rows = np.lexsort((-(sizes**2).sum(axis=1), unmeasured))[:_MOST_CAUSES]
    columns = _most_moved(sizes[rows])
    shown = [effects[np.ix_(rows, columns)] for effects in both]
    return _Excerpt(
        [names[k] for k in rows],
        [names[k] for k in columns],
        shown,
        round(max(np.nan_to_num(np.abs(shown[0])).max(), 0.3), 2),
        np.flatnonzero(unmeasured[rows]).tolist(),
    )


def _most_moved(sizes: np.ndarray) -> np.ndarray:
    """Each row's largest columns in turn, grouped by the row that moves them most."""
    places = (-sizes).argsort(axis=1, kind="stable").argsort(axis=1)
    places = np.where(sizes > 0, places, sizes.size).min(axis=0)
    chosen = np.lexsort((-sizes.max(axis=0), places))[:_MOST_EFFECTS]
    return np.asarray(chosen[np.argsort(sizes[:, chosen].argmax(axis=0), kind="stable")])


def _names_axis(title: str, names: list[str], total: int, **options: Any) -> dict[str, Any]:
    return category_axis(
        _titled(title, names, total),
        tickvals=list(map(literal, names)),
        ticktext=list(map(literal, _short(names))),
        tickfont={"size": 11},
        showgrid=False,
        **options,
    )


def _titled(title: str, names: list[str], total: int) -> str:
    return title + f" ({len(names)} of {total:,})" * (len(names) < total)


def _short(names: list[str]) -> list[str]:
    return [shortened(name, _LONGEST_NAME) for name in names]
