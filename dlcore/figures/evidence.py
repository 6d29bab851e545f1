"""The picture of an edge's evidence: cause against effect by condition, with the prediction."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dlcore.figures import palette
from dlcore.figures.geometry import shortened
from dlcore.figures.style import axis, chart, literal
from dlcore.inference.profiles import EdgeProfile, edge_profile
from dlcore.model.thresholds import Z_95

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from dlcore.fitting import Fit
    from dlcore.inference.ranking import Ranking

_PREDICTION, _SPREAD = "The edge's prediction", "Spread (1 SD)"
_MOST_OUTLINES, _MOST_NAMES, _MOST_POINTS = 12, 4, 60
_ROOM = np.array([0.3, 0.15])
"""What a point's name needs, across or up, as a share of the axes."""
_UNMARKED = ("other", "interferes")
_SYMBOLS = {"o": "circle", "s": "square", "D": "diamond", "X": "x"}


class _Group(NamedTuple):
    """The conditions of one role."""

    text: str
    colour: str
    marker: str
    size: float
    filled: bool
    positions: list[int]


def evidence_chart(
    ranking: Ranking, cause: str, effect: str, fit: Fit | None = None, height: int = 320
) -> go.Figure:
    """Each condition's mean of the cause against that of the effect, net of its other causes.

    The line is the edge's prediction, and bars are 95% intervals. The witness is marked. Where
    the evidence is a change of spread, an outline shows each condition's spread.

    Parameters
    ----------
    ranking
        Gives the edge its witness.
    cause, effect
        An edge of the fit.
    fit
        One of the ranking's fits; the best by default.
    height
        In pixels.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study)
    >>> figure = dl.figures.evidence_chart(ranking, *ranking.best.dag.edges[0])
    >>> figure.data[0].name
    "The edge's prediction"
    """
    profile = edge_profile(ranking, cause, effect, fit)
    outlines = list(_outlines(profile))
    across, up = _limits(profile, outlines)
    traces = [_path(_PREDICTION, across, profile.slope * across, _edge_colour(profile), 2)]
    traces += [
        _path(_SPREAD, x, y, colour, width) | {"showlegend": k == 0, "legendgroup": _SPREAD}
        for k, ((x, y), colour, width) in enumerate(outlines)
    ]
    for group in _groups(profile):
        (x, y), errors = profile.means[group.positions].T, Z_95 * profile.errors[group.positions].T
        bar = {"color": palette.faded(group.colour, 0.6), "thickness": 1.2, "width": 0}
        symbol = _SYMBOLS[group.marker] + "-open" * (not group.filled)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": literal(group.text),
                "x": x.tolist(),
                "y": y.tolist(),
                "error_x": bar | {"array": errors[0].tolist()},
                "error_y": bar | {"array": errors[1].tolist()},
                "marker": {"color": group.colour, "symbol": symbol, "size": group.size},
                "text": [literal(profile.conditions[e]) for e in group.positions],
                "hovertemplate": "%{text}<br>%{x:.2f}, %{y:.2f}<extra></extra>",
            }
        )
    titles = _titles(profile)
    names = [
        {"x": x, "y": y, "text": literal(text), "xanchor": side, "yshift": 11, "showarrow": False}
        for x, y, text, side in _names(profile, across, up)
    ]
    return chart(
        traces,
        height,
        annotations=names,
        xaxis=axis(titles[0], range=across.tolist()),
        yaxis=axis(titles[1], range=up.tolist()),
    )


def evidence_svg(ranking: Ranking, cause: str, effect: str, fit: Fit | None = None) -> str:
    """The picture of `evidence_chart` as SVG. It holds summaries by condition, and no rows.

    Parameters
    ----------
    ranking
        Gives the edge its witness.
    cause, effect
        An edge of the fit.
    fit
        One of the ranking's fits; the best by default.

    Examples
    --------
    >>> import dlcore as dl
    >>> ranking = dl.discover(dl.simulate(dl.Design.screen(variables=4)).study)
    >>> "Witness" in dl.figures.evidence_svg(ranking, *ranking.best.dag.edges[0])
    True
    """
    from matplotlib.figure import Figure  # slow to import

    from dlcore.figures.static import svg_of

    profile = edge_profile(ranking, cause, effect, fit)

    def build() -> Figure:
        figure, outlines = Figure((4.2, 3.3)), list(_outlines(profile))
        axes, (across, up) = figure.add_axes((0.18, 0.14, 0.8, 0.66)), _limits(profile, outlines)
        axes.plot(across, profile.slope * across, color=_edge_colour(profile), label=_PREDICTION)
        for k, (points, colour, width) in enumerate(outlines):
            axes.plot(*points, color=colour, linewidth=0.75 * width, label=None if k else _SPREAD)
        for group in _groups(profile):
            (x, y), errors = profile.means[group.positions].T, profile.errors[group.positions].T
            bars = {"xerr": Z_95 * errors[0], "yerr": Z_95 * errors[1], "elinewidth": 0.8}
            axes.errorbar(x, y, fmt="none", ecolor=group.colour, alpha=0.6, **bars)
            look: dict[str, Any] = {
                "ms": 0.65 * group.size,
                "mfc": group.colour if group.filled else "white",
            }
            axes.plot(x, y, group.marker, color=group.colour, label=group.text, **look)
        for x, y, text, side in _names(profile, across, up):
            axes.annotate(text, (x, y), (0, 5), textcoords="offset points", ha=side, size=8)
        titles = _titles(profile)
        axes.set(xlim=across, ylim=up, xlabel=titles[0], ylabel=titles[1])
        axes.locator_params(nbins=5)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="upper center", ncols=2, frameon=False, columnspacing=1, fontsize=8)
        return figure

    return svg_of(build)


def _titles(profile: EdgeProfile) -> tuple[str, str]:
    cause, effect = shortened(profile.cause, 18), shortened(profile.effect, 14)
    return f"{cause} (SD from the control)", f"{effect}, net of other causes"


def _names(
    profile: EdgeProfile, across: np.ndarray, up: np.ndarray
) -> Iterator[tuple[Any, Any, str, str]]:
    """(x, y, name, alignment) for the unmarked points that stand furthest out, and have room."""
    places = profile.means / [np.ptp(across), np.ptp(up)]
    taken = [e for e, role in enumerate(profile.roles) if role not in _UNMARKED]
    most = len(taken) + _MOST_NAMES
    drawn = [e for group in _groups(profile) for e in group.positions]
    for e in sorted(drawn, key=lambda e: -np.hypot(*places[e])):
        if len(taken) < most and (np.abs(places[taken] - places[e]) > _ROOM).any(axis=1).all():
            taken.append(e)
            x, y = profile.means[e].tolist()
            side = "left" if x < across.mean() else "right"
            yield x, y, shortened(profile.conditions[e], 22), side


def _edge_colour(profile: EdgeProfile) -> str:
    return palette.POSITIVE if profile.slope >= 0 else palette.NEGATIVE


def _groups(profile: EdgeProfile) -> Iterator[_Group]:
    """The most telling last, so that they lie on top."""
    for role, (text, colour, marker, size, filled) in _ROLES.items():
        if positions := [e for e, own in enumerate(profile.roles) if own == role]:
            name = shortened(profile.conditions[positions[0]], 22)
            if len(positions) > _MOST_POINTS:  # the rest say least about the edge
                positions.sort(key=lambda e: -abs(profile.means[e, 0]))
                text, positions = f"{text} (top {_MOST_POINTS})", positions[:_MOST_POINTS]
            yield _Group(text.format(name), colour, marker, size, filled, positions)


_ROLES = {
    "other": ("Other conditions", palette.GREY, "o", 7, True),
    "interferes": ("Need not follow", palette.GREY, "o", 9, False),
    "control": ("Control", palette.SKY, "s", 9, True),
    "against": ("Against: {}", palette.PURPLE, "X", 13, True),
    "witness": ("Witness: {}", palette.GREEN, "D", 13, True),
    "blocks": ("Witness, blocking: {}", palette.GREEN, "D", 13, False),
}


def _outlines(profile: EdgeProfile) -> Iterator[tuple[np.ndarray, str, float]]:
    """(points, colour, width): the ellipse one standard deviation around a condition's mean."""
    turn = np.linspace(0, 2 * np.pi, 49)
    marked = [e for e in profile.spreads if profile.roles[e] not in _UNMARKED]
    others = [e for e in profile.spreads if profile.roles[e] == "other"]
    for e in [*(others if len(others) <= _MOST_OUTLINES else ()), *marked]:
        values, vectors = np.linalg.eigh(profile.spreads[e])
        points = vectors * np.sqrt(values.clip(0)) @ [np.cos(turn), np.sin(turn)]
        width = 2.2 if e in marked else 0.7
        yield points + profile.means[e][:, None], _ROLES[profile.roles[e]][1], width


def _limits(profile: EdgeProfile, outlines: list[tuple[np.ndarray, str, float]]) -> np.ndarray:
    """By axis, (least, most)."""
    reach = Z_95 * profile.errors
    predicted = profile.means[:, :1] * [1, profile.slope]
    points = [profile.means - reach, profile.means + reach, predicted]
    every = np.vstack([*points, *(outline.T for outline, *_ in outlines)])
    margin = 0.09 * np.ptp(every, axis=0) + 0.01
    return np.asarray(np.c_[every.min(axis=0) - margin, every.max(axis=0) + margin])


def _path(name: str, x: np.ndarray, y: np.ndarray, colour: str, width: float) -> dict[str, Any]:
    points = {"x": x.tolist(), "y": y.tolist(), "line": {"color": colour, "width": width}}
    return {"type": "scatter", "mode": "lines", "name": name, "hoverinfo": "skip", **points}
