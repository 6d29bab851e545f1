"""Charts of a repeated analysis: which edges come back, on other rows or under other dials."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dlcore.figures import palette
from dlcore.figures.style import axis, by_rows, chart, literal
from dlcore.wording import SETTING_TITLES

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.inference import DialPath, Stability

_MOST_ROWS = 40
_IN_ORDER = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"}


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
    return by_rows(bars, names + extra, xaxis=xaxis, barmode="stack", legend=_IN_ORDER)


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
    return by_rows(traces, names, xaxis=_dial_axis(path))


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
