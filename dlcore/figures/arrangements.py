"""Layouts that follow from a part's own shape, and so take no search: columns, and paths."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from dlcore.figures.geometry import Positions, half_size, wrapped
from dlcore.graph import Edge

_WIDTH, _GAPS = 520, (58, 130)
"""In pixels: the width to fill, and the least and the most room between two columns."""


def in_columns(columns: Mapping[int, Sequence[str]], frame: Sequence[Edge]) -> Positions:
    """Column 0 holds one to three variables. Each other lies near its partner in `frame`."""
    halves = {name: half_size(wrapped(name)) for names in columns.values() for name in names}
    widths = {k: 2 * max(halves[name].real for name in names) for k, names in columns.items()}
    gap = min(max((_WIDTH - sum(widths.values())) / max(len(columns) - 1, 1), _GAPS[0]), _GAPS[1])
    across, left = {}, 0.0
    for k in sorted(columns):
        across[k], left = left + widths[k] / 2, left + widths[k] + gap
    rise = 2 * max(halves[name].imag for name in columns[0]) + 70
    places = {n: (across[0], y) for n, y in zip(columns[0], (0.0, -rise, rise), strict=False)}
    for k in sorted(columns, key=abs)[1:]:
        names = columns[k]
        pairs = [edge if k > 0 else edge[::-1] for edge in frame]
        wanted = dict.fromkeys(names, 0.0)
        wanted |= {far: places[near][1] for near, far in pairs if far in names and near in places}
        pitch = 2 * max(halves[name].imag for name in names) + (7 if len(names) > 8 else 18)
        names = sorted(names, key=wanted.__getitem__)
        middle = (len(names) - 1) / 2
        # A short column may move towards its partners, as far as a full one would reach.
        room = max(0, 180 - middle * pitch)
        centre = min(max(sum(wanted.values()) / len(names), -room), room)
        places |= {n: (across[k], centre + (row - middle) * pitch) for row, n in enumerate(names)}
    return places


def along_paths(first: str, second: str, paths: Sequence[tuple[str, ...]]) -> Positions:
    """`first` above `second`, the strongest path straight between them and the others beside it."""
    downwards = [path if path[0] == first else path[::-1] for path in paths] or [(first, second)]
    row_of = _rows(downwards)
    rows, lane_of, taken = row_of[second], {first: 0, second: 0}, set[tuple[int, int]]()
    for path in downwards:
        known = [step for step, name in enumerate(path) if name in lane_of]
        # Each detour from the earlier paths gets a lane that is free for all its length.
        for start, end in pairwise(known):
            if end == start + 1 and taken:
                continue
            top, bottom = sorted((row_of[path[start]], row_of[path[end]]))
            span = {*range(top + 1, bottom), *(row_of[name] for name in path[start + 1 : end])}
            near = (lane_of[path[start]] + lane_of[path[end]]) / 2
            lanes = sorted(
                range(-len(row_of), len(row_of)), key=lambda x: abs(x - near) + abs(x) / 4
            )
            lane = next(x for x in lanes if taken.isdisjoint((x, row) for row in span))
            taken |= {(lane, row) for row in span}
            lane_of |= dict.fromkeys(path[start + 1 : end], lane)
    cells = {name: (lane, row_of[name]) for name, lane in lane_of.items()}
    halves = [half_size(wrapped(name)) for name in cells]
    width = 2 * max(half.real for half in halves) + 52
    height = 2 * max(half.imag for half in halves) + min(max(300 / rows - 28, 22), 90)
    return {name: (lane * width, row * height) for name, (lane, row) in cells.items()}


def _rows(paths: Sequence[tuple[str, ...]]) -> dict[str, int]:
    """Each variable lies below those before it on a path. Where two disagree, the first wins."""
    above: dict[str, set[str]] = {name: set() for path in paths for name in path}
    for upper, lower in (edge for path in paths for edge in pairwise(path)):
        if lower not in above[upper]:
            for name, higher in above.items():
                if name == lower or lower in higher:
                    higher |= {upper, *above[upper]}
    rows: dict[str, int] = {}
    for name in sorted(above, key=lambda name: len(above[name])):
        rows[name] = 1 + max((rows[higher] for higher in above[name]), default=-1)
    return rows
