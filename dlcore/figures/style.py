"""The look that every plotly chart shares."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

from dlcore.figures import palette


def literal(text: object) -> str:
    """Users' text for plotly, which would otherwise read tags, templates and `$` maths in it.

    Parameters
    ----------
    text
        Anything that `str` takes.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.figures.literal("<b>")
    '&lt;b&gt;'
    """
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """The attributes of a plotly axis, for `chart`.

    Parameters
    ----------
    title
        Plain text.
    options
        Other attributes of a plotly axis.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.figures.axis("Dose", range=[0, 5])["range"]
    [0, 5]
    """
    return {"title": {"text": literal(title), "standoff": 8}, "automargin": True, **options}


def category_axis(title: str = "", **options: Any) -> dict[str, Any]:
    """An axis of names, on which "1", "2" and "10" are not numbers. Pass them through `literal`.

    Parameters
    ----------
    title
        Plain text.
    options
        Other attributes of a plotly axis.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.figures.category_axis("Gene")["type"]
    'category'
    """
    return axis(title, type="category", **options)


def bars(name: str, labels: Iterable[str], values: Iterable[float], colour: str) -> dict[str, Any]:
    return {
        "type": "bar",
        "name": name,
        "x": list(map(literal, labels)),
        "y": list(map(float, values)),
        "marker": {"color": colour},
        "hovertemplate": "%{x}: %{y:.3g}<extra></extra>",
    }


def chart(traces: Iterable[dict[str, Any]], height: int = 320, **layout: Any) -> go.Figure:
    """A figure from plain plotly.js dicts. Text and grid colours are left to the page's theme.

    Nothing is validated, which is most of plotly's cost: nest dicts, with no `marker_color`.

    Parameters
    ----------
    traces
        A dict for each.
    height
        In pixels.
    layout
        Other attributes of a plotly layout.

    Examples
    --------
    >>> import dlcore as dl
    >>> figure = dl.figures.chart([{"type": "bar", "x": ["A"], "y": [1]}])
    >>> figure.data[0].type
    'bar'
    """
    shared = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "colorway": list(palette.SERIES),
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return go.Figure({"data": list(traces), "layout": shared | layout}, _validate=False)


def by_rows(traces: list[dict[str, Any]], names: list[str], **layout: Any) -> go.Figure:
    """A chart with a row for each name, from the top."""
    yaxis = category_axis(categoryarray=names, range=[len(names) - 0.5, -0.5], dtick=1)
    return chart(traces, 100 + 20 * max(len(names), 3), yaxis=yaxis, **layout)
