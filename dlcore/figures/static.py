"""A drawing as an SVG or PNG file, on white, with its legend."""

from __future__ import annotations

import io
import textwrap
import threading
import warnings
from collections.abc import Callable
from functools import partial
from math import sqrt
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Ellipse, FancyBboxPatch, Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from dlcore.figures import palette
from dlcore.figures.drawing import NODE_COLOURS, Drawing, NodeKind, Stroke
from dlcore.figures.fonts import families_for
from dlcore.figures.geometry import FONT_SIZE, curve, flow, half_size, outside, wrapped

_MARGIN, _LEGEND_ROW, _LEGEND_FONT, _SAMPLE = 14, 22, 12, 34
_MAX_PIXELS = 25e6
_POINT = 0.75
"""Points a pixel."""
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "dlcore",
    "text.usetex": False,
    "text.parse_math": False,
    "font.size": 9,
    "savefig.bbox": None,
}
# matplotlib's settings and font cache are global.
_LOCK = threading.Lock()


def graph_svg(drawing: Drawing) -> str:
    """The picture as SVG. Text stays text, so a vector editor can change it.

    Parameters
    ----------
    drawing
        From one of the `draw_` functions.

    Examples
    --------
    >>> import dlcore as dl
    >>> drawing = dl.figures.draw_graph(dl.Dag(["A", "B"], [("A", "B")]))
    >>> "<svg" in dl.figures.graph_svg(drawing)
    True
    """
    return svg_of(partial(_figure, drawing))


def svg_of(build: Callable[[], Figure]) -> str:
    """Any figure, built under the settings that keep users' text as it is."""
    return _render(build, "svg", 72, dict.fromkeys(("Date", "Creator", "Type", "Format"))).decode()


def graph_png(drawing: Drawing, dpi: int = 300) -> bytes:
    """The picture as a PNG, at a lower resolution where it would pass 25 megapixels.

    Raises InputError if the computer has no font for the letters of some name.

    Parameters
    ----------
    drawing
        From one of the `draw_` functions.
    dpi
        Dots an inch.

    Examples
    --------
    >>> import dlcore as dl
    >>> drawing = dl.figures.draw_graph(dl.Dag(["A", "B"], [("A", "B")]))
    >>> dl.figures.graph_png(drawing)[1:4]
    b'PNG'
    """
    return _render(partial(_figure, drawing), "png", dpi, {"Software": None}, png_fonts(drawing))


def png_fonts(drawing: Drawing) -> list[str]:
    """Raises InputError if the computer has no font for some of its text."""
    texts = [part.label for parts in (drawing.nodes, drawing.lines) for part in parts]
    with _LOCK:
        return families_for(
            "".join([*texts, drawing.note, *(entry.text for entry in drawing.legend)])
        )


def _render(
    build: Callable[[], Figure],
    kind: str,
    dpi: float,
    metadata: dict[str, None],
    families: list[str] | None = None,
) -> bytes:
    output = io.BytesIO()
    fonts: Any = {"font.family": families} if families else {}
    with _LOCK, rc_context(_STYLE | fonts), warnings.catch_warnings():
        if kind == "svg":  # the viewer's fonts draw the text
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = build()
        dpi = min(dpi, sqrt(_MAX_PIXELS / figure.get_size_inches().prod()))
        figure.savefig(output, format=kind, dpi=dpi, metadata=metadata, facecolor="white")
    return output.getvalue()


def _figure(drawing: Drawing) -> Figure:
    boxes = {node.id: (node.centre, half_size(node.label) * node.scale) for node in drawing.nodes}
    paths = []
    for line in drawing.lines:
        start, end = boxes[line.source], boxes[line.target]
        steps = np.linspace(0, 1, max(300, int(abs(end[0] - start[0]) / 3)))
        ends = start[0], end[0]
        points = flow(*ends, steps) if line.flows else curve(*ends, line.bend, steps)
        between = points[(outside(points, *start) > 1) & (outside(points, *end) > 1)]
        paths.append(between if len(between) > 1 else points)
    corners = [centre + side * half for centre, half in boxes.values() for side in (1, -1)]
    extent = np.concatenate([corners or [0j], *paths])
    entries = [(wrapped(text, 60).replace("\n", " "), sample) for text, sample in drawing.legend]
    widths = [
        _SAMPLE + 8 + 2 * half_size(text).real * _LEGEND_FONT / FONT_SIZE for text, _ in entries
    ]
    width = max(np.ptp(extent.real), 440 if len(entries) > 3 or drawing.note else 0, *widths)
    left, top = (extent.real.min() + extent.real.max() - width) / 2, extent.imag.min()
    canvas = _Canvas(complex(left, top))
    for line, points in zip(drawing.lines, paths, strict=True):
        canvas.stroke(points, line.stroke)
        if line.label:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            canvas.text(points[len(points) * 2 // 5], line.label, _LEGEND_FONT, bbox=box)
    for node in drawing.nodes:
        canvas.node(*boxes[node.id], node.kind)
        canvas.text(node.centre + 1j, node.label, FONT_SIZE * node.scale)
    x, y = 0.0, extent.imag.max() + (1.4 * _LEGEND_ROW if entries else 0)
    for (text, sample), room in zip(entries, widths, strict=True):
        if x + room > width:
            x, y = 0, y + _LEGEND_ROW
        at = complex(left + x, y)
        if isinstance(sample, Stroke):
            canvas.stroke(at + np.linspace(0, _SAMPLE, 60), sample)
        else:
            canvas.node(at + _SAMPLE / 2, 12 + 7j, sample)
        canvas.text(at + _SAMPLE + 7, text, _LEGEND_FONT, ha="left")
        x += room
    for text in textwrap.wrap(wrapped(drawing.note, 200), int(width / (0.56 * _LEGEND_FONT))):
        y += _LEGEND_ROW
        canvas.text(complex(left, y), text, _LEGEND_FONT, ha="left")
    return canvas.finished(width, y - top)


class _Canvas:
    """Draws in pixels straight on a figure: axes would cost more than all the rest."""

    def __init__(self, corner: complex) -> None:
        self.figure = Figure()
        self.to_inches = Affine2D().translate(_MARGIN - corner.real, _MARGIN - corner.imag)
        self.transform = self.to_inches + self.figure.dpi_scale_trans

    def finished(self, width: float, height: float) -> Figure:
        inches = (width + 2 * _MARGIN) / 96, (height + 2 * _MARGIN) / 96
        self.to_inches.scale(1 / 96, -1 / 96).translate(0, inches[1])
        self.figure.set_size_inches(inches)
        return self.figure

    def add(self, artist: Any, layer: int) -> None:
        artist.set_transform(self.transform)
        artist.set_zorder(layer)
        self.figure.add_artist(artist)

    def text(self, at: complex, text: str, size: float, ha: str = "center", **look: Any) -> None:
        look |= {"color": palette.INK, "ha": ha, "va": "center"}
        self.add(Text(at.real, at.imag, text, fontsize=size * _POINT, **look), 3)

    def node(self, centre: complex, half: complex, kind: NodeKind) -> None:
        fill, border = NODE_COLOURS[kind]
        look: dict[str, Any] = {"facecolor": fill, "edgecolor": border, "linewidth": 1}
        corner, size = centre - half, (2 * half.real, 2 * half.imag)
        if kind == "hidden":
            self.add(
                Ellipse((centre.real, centre.imag), size[0] + 3, size[1] + 3, ls="--", **look), 2
            )
        else:
            style = "square,pad=0" if kind == "condition" else "round,pad=0,rounding_size=6"
            self.add(FancyBboxPatch((corner.real, corner.imag), *size, style, **look), 2)

    def stroke(self, points: np.ndarray, stroke: Stroke) -> None:
        size = 8 + 1.5 * stroke.width
        look: dict[str, Any] = {"color": stroke.colour, "alpha": stroke.opacity}
        if stroke.diamond:
            middle = len(points) // 2
            self._shape(
                points[middle],
                points[middle] - points[middle - 1],
                0.6 * size * np.array([1, 0.7j, -1, -0.7j]),
                look,
            )
        for mark in (stroke.head, stroke.tail):
            tip = points[-1]
            shaft = points[abs(points - tip) > {"arrow": 0.8 * size, "bar": 3}.get(mark, 10)]
            if mark and len(shaft) > 1:
                points, along = shaft, tip - shaft[-1]
                if mark == "arrow":
                    self._shape(tip, along, size * np.array([0, -1 + 0.4j, -0.85, -1 - 0.4j]), look)
                elif mark == "bar":
                    self._shape(tip, along, np.array([-2 + 7j, -4 + 7j, -4 - 7j, -2 - 7j]), look)
                else:
                    centre = tip - 5 * along / abs(along)
                    self.add(Circle((centre.real, centre.imag), 4.2, fill=False, lw=1.3, **look), 1)
            points = points[::-1]
        points = points[np.linspace(0, len(points) - 1, 32).round().astype(int)]
        line = Line2D(points.real, points.imag, linewidth=stroke.width * _POINT, **look)
        line.set(solid_capstyle="butt", dash_capstyle="round")
        if stroke.dashes:
            line.set_dashes([length / stroke.width for length in stroke.dashes])
        self.add(line, 1)

    def _shape(
        self, at: complex, along: complex, outline: np.ndarray, look: dict[str, Any]
    ) -> None:
        corners = at + outline * np.exp(1j * np.angle(along))
        self.add(Polygon(np.c_[corners.real, corners.imag], linewidth=0, **look), 1)
