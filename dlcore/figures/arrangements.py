"""Layouts that follow from a part's own shape, and so take no search: columns, and paths."""

from collections.abc import Mapping, Sequence

from dlcore.figures.geometry import Positions, half_size, wrapped
from dlcore.graph import Edge

_WIDTH, _GAPS = 520, (58, 130)
"""In pixels: the width to fill, and the least and the most room between two columns."""


def in_columns(columns: Mapping[int, Sequence[str]], frame: Sequence[Edge]) -> Positions:
    """Column 0 holds one variable. Each other lies level with its partner in `frame`, or near."""
    halves = {name: half_size(wrapped(name)) for names in columns.values() for name in names}
    widths = {k: 2 * max(halves[name].real for name in names) for k, names in columns.items()}
    gap = min(max((_WIDTH - sum(widths.values())) / max(len(columns) - 1, 1), _GAPS[0]), _GAPS[1])
    across, left = {}, 0.0
    for k in sorted(columns):
        across[k], left = left + widths[k] / 2, left + widths[k] + gap
    places = {columns[0][0]: (across[0], 0.0)}
    for k in sorted(columns, key=abs)[1:]:
        names = columns[k]
        pairs = [edge if k > 0 else edge[::-1] for edge in frame]
        wanted = {far: places[near][1] for near, far in pairs if far in names and near in places}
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
    rows = max((len(path) - 1 for path in paths), default=1)
    cells = {first: (0, 0), second: (0, rows)}
    for number, path in enumerate(paths):
        downwards = path if path[0] == first else path[::-1]
        wanted = {
            name: round(step * rows / (len(path) - 1))
            for step, name in enumerate(downwards)
            if name not in cells
        }
        lanes = (side * k for k in range(len(paths) + 1) for side in (-1, 1))
        # A direct edge needs the middle lane to itself.
        taken = {*cells.values(), *((0, row) for row in range(rows) if number or not wanted)}
        lane = next(x for x in lanes if taken.isdisjoint((x, row) for row in wanted.values()))
        cells |= {name: (lane, row) for name, row in wanted.items()}
    halves = [half_size(wrapped(name)) for name in cells]
    width = 2 * max(half.real for half in halves) + 52
    height = 2 * max(half.imag for half in halves) + min(max(330 / rows - 28, 26), 90)
    return {name: (lane * width, row * height) for name, (lane, row) in cells.items()}
