"""Chart parts in type large enough for a projector."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dlcore import figures
from dlcore.figures import palette
from dlcore.lessons.estimates import Estimate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Trace: TypeAlias = dict[str, Any]
FONT = {"size": 15}
HEIGHT = 325
"""Pixels. With the words around it, a picture fills a screen that is 720 high."""


def chart(traces: Iterable[Trace], **layout: Any) -> Figure:
    legend = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": FONT}
    shared: dict[str, Any] = {
        "legend": legend | {"itemsizing": "constant", "itemclick": False, "itemdoubleclick": False},
        "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
        "height": HEIGHT,
        "font": FONT,
        "hovermode": False,
        "dragmode": False,
    }
    return figures.chart(traces, **shared | layout)


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    heading = {"text": figures.literal(title), "font": {"size": 16}, "standoff": 6}
    return figures.axis(tickfont=FONT, fixedrange=True, **options) | {"title": heading}


def bare_axis(title: str, **options: Any) -> dict[str, Any]:
    """For a scatter whose shape matters and whose units do not."""
    return axis(title, showticklabels=False, showgrid=False, zeroline=False, **options)


def dots(x: ArrayLike, y: ArrayLike, name: str, colour: str, **options: Any) -> Trace:
    # The browser draws each dot as an element, and more would only make a blot.
    step = -(-np.size(x) // 400)
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": np.asarray(x)[::step].astype(np.float32),
        "y": np.asarray(y)[::step].astype(np.float32),
        "marker": {"color": palette.faded(colour, 0.7), "size": 5},
        **options,
    }


def line(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, dash: str = "solid", **options: Any
) -> Trace:
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    look = {"color": colour, "width": 3, "dash": dash}
    return {"type": "scatter", "mode": "lines", "name": name, "line": look, **points, **options}


def spot(x: float, y: float, name: str = "Now", **options: Any) -> Trace:
    """Where the controls stand."""
    marker = {"color": palette.HIGHLIGHT, "size": 16}
    point = {"x": [x], "y": [y], "cliponaxis": False}
    return {"type": "scatter", "mode": "markers", "name": name, "marker": marker} | point | options


def intervals(
    places: Sequence[Any], estimates: Sequence[Estimate], name: str, colour: str, **options: Any
) -> Trace:
    """Estimates with their margins, as upright bars."""
    values, margins = zip(*estimates, strict=True)
    bars = {"array": margins, "color": colour, "thickness": 3, "width": 8}
    look = {"mode": "markers", "marker": {"color": colour, "size": 7}, "error_y": bars}
    return {"type": "scatter", "name": name, "x": list(places), "y": values, **look, **options}


def fitted_line(x: ArrayLike, y: ArrayLike, slope: float, name: str, colour: str) -> Trace:
    """Through the middle of a cloud, and as wide."""
    reach = 2.6 * np.std(np.asarray(x)) * np.array([-1, 1])
    middle_x, middle_y = np.mean(np.asarray(x)), np.mean(np.asarray(y))
    return line(middle_x + reach, middle_y + slope * reach, name, colour, showlegend=False)


def arrows(
    ends: Sequence[tuple[complex, complex]], gap: float, head: float, name: str, colour: str
) -> Trace:
    """The edges of small graphs, which stop `gap` short of their nodes. `head` is in pixels."""
    x: list[float | None] = []
    y: list[float | None] = []
    for start, end in ends:
        short = gap * (end - start) / abs(end - start)
        x += [(start + short).real, (end - short).real, None]
        y += [(start + short).imag, (end - short).imag, None]
    heads = {"symbol": "arrow", "angleref": "previous", "size": [0, head, 0] * len(ends)}
    marker = heads | {"opacity": 1, "color": colour, "line": {"width": 0}}
    look = {"mode": "lines+markers", "line": {"color": colour, "width": 2.5}, "marker": marker}
    return {"type": "scatter", "name": name, "x": x, "y": y, **look}


def letters(places: Sequence[complex], names: Sequence[str], size: float) -> Trace:
    """The nodes of small graphs."""
    points = {"x": [at.real for at in places], "y": [at.imag for at in places]}
    look = {"mode": "text", "textfont": {"size": size}, "showlegend": False}
    return {"type": "scatter", "text": list(names), **points, **look}
