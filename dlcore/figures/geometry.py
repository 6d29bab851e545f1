"""Node sizes and edge curves, in pixels. A point is a complex number, and y grows downwards."""

import textwrap
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

Positions: TypeAlias = Mapping[str, tuple[float, float]]
"""The (x, y) of each node, in pixels, with y growing downwards."""

FONT_SIZE = 15
SMALL = 0.75
"""The size of a condition's node, beside a variable's."""
_BENDS = np.array([0, 0.12, -0.12, 0.22, -0.22, 0.34, -0.34, 0.48, -0.48])
_CLEARANCE = 7
FLOW_ROUNDNESS = 0.62
LOOP_BEND = 0.22
"""The least bend that keeps two opposite edges apart."""


def wrapped(name: str, width: int = 16) -> str:
    """A name as a node shows it."""
    printable = "".join(c if c.isprintable() else " " for c in name)
    lines = textwrap.wrap(printable, width)
    return "\n".join(lines if len(lines) <= 4 else [*lines[:3], lines[3] + "…"]) or " "


def shortened(name: str, width: int) -> str:
    """A name on one line, without its middle if it is long."""
    text = "".join(c if c.isprintable() else " " for c in name)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def half_size(label: str) -> complex:
    """Half the width and height of the box around a label."""
    lines = label.split("\n")
    widest = max(sum(map(_letter_width, line)) for line in lines)
    return complex(max(17, widest * FONT_SIZE / 2 + 9), len(lines) * FONT_SIZE * 0.55 + 6)


def _letter_width(letter: str) -> float:
    if letter in "MWmw@%" or letter > "\u2e80":
        return 1.0
    return 0.34 if letter in "Iijlft.,:;()|!' -/" else 0.7 if letter.isupper() else 0.62


def curve(start: complex, end: complex, bend: float, steps: np.ndarray) -> np.ndarray:
    """Points of the parabola that vis-network draws for a roundness of `bend`, clockwise if > 0."""
    via = start + (end - start) * (1 + abs(bend)) / 2 * np.exp(-0.5j * np.pi * bend)
    return (1 - steps) ** 2 * start + 2 * steps * (1 - steps) * via + steps**2 * end


def flow(start: complex, end: complex, steps: np.ndarray) -> np.ndarray:
    """Points of the S that leaves and arrives level, as vis-network's cubic curve does."""
    lead = FLOW_ROUNDNESS * (end - start).real
    corners = start, start + lead, end - lead, end
    weights = (1 - steps) ** 3, 3 * steps * (1 - steps) ** 2, 3 * steps**2 * (1 - steps), steps**3
    return np.tensordot(corners, weights, 1)


def outside(
    points: np.ndarray, centre: complex | np.ndarray, half: complex | np.ndarray
) -> np.ndarray:
    """How far points are outside boxes; negative inside."""
    offset = points - centre
    return np.maximum(abs(offset.real) - half.real, abs(offset.imag) - half.imag)


def clear_bend(
    source: int, target: int, centres: np.ndarray, halves: np.ndarray, curved: bool
) -> float:
    """The least bend that takes an edge past the other nodes. `curved` asks for a clockwise one."""
    start, end = centres[source], centres[target]
    length = abs(end - start)
    near = abs(centres - (start + end) / 2) < 0.6 * length + abs(halves)
    near[[source, target]] = False
    steps = np.linspace(0, 1, int(min(length, 1200)) // 14 + 3)[:, None]
    overlaps = {}
    for bend in _BENDS[_BENDS >= LOOP_BEND] if curved else _BENDS:
        gaps = outside(curve(start, end, bend, steps), centres[near], halves[near]).min(axis=0)
        overlaps[float(bend)] = np.maximum(_CLEARANCE - gaps, 0).sum()
        if not overlaps[bend]:
            break
    return min(overlaps, key=overlaps.__getitem__)
