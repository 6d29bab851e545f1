"""Where nodes go: causes above effects, with short edges that cross little and miss other nodes.

A stress layout gives the rough shape. Nodes then snap to a staggered grid, where annealing moves
one at a time. The effort is counted, not timed, so the result is repeatable.
"""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from dlcore.figures.geometry import Positions, outside
from dlcore.graph import Edge


class Grid(NamedTuple):
    cell: complex
    gap: complex
    """The least room around a node."""
    aspect: float
    """The frame's width over its height."""


ROOMY = Grid(120 + 74j, 36 + 44j, 1.1)
COMPACT = Grid(92 + 64j, 24 + 35j, 1.3)
WIDE = COMPACT._replace(aspect=2.0)
_SWEEPS, _MOVES = 45, 600
_NEAREST = 36
_MOST_PAIRED, _PIVOTS = 150, 50
"""Beyond so many nodes, only the distances to a few pivots count, and not those of all pairs."""
_MOST_FILLED_IN = 40
_AROUND = np.outer([56, 72, 92, 116, 150, 200], np.exp(2j * np.pi * np.arange(20) / 20)).ravel()


def place(
    halves: Mapping[str, complex], edges: Sequence[Edge], given: Positions, grid: Grid = ROOMY
) -> dict[str, tuple[float, float]]:
    """A position for each node of these half sizes. Those in `given` stay where they are."""
    names = sorted(halves)
    if any(name not in given for name in names):
        index = {name: k for k, name in enumerate(names)}
        points = _placed(
            tuple(halves[name] for name in names),
            tuple(sorted({(index[a], index[b]) for a, b in edges if a != b})),
            tuple(complex(*given[name]) if name in given else None for name in names),
            grid,
        )
        given = {name: (z.real, z.imag) for name, z in zip(names, points, strict=True)}
    return {name: (float(given[name][0]), float(given[name][1])) for name in halves}


def place_beside(
    halves: Mapping[str, complex], edges: Sequence[Edge], given: Positions
) -> dict[str, tuple[float, float]]:
    """Puts each node that `given` lacks close to the first that it points at, in a free spot."""
    index, sizes = {name: k for k, name in enumerate(halves)}, np.array(list(halves.values()))
    pairs = np.array([(index[a], index[b]) for a, b in edges], dtype=int).reshape(-1, 2)
    points = np.array([complex(*given[name]) if name in given else np.nan for name in halves])
    for node in np.flatnonzero(np.isnan(points)).tolist():
        placed = ~np.isnan(points)
        spots = (points[pairs[pairs[:, 0] == node][0, 1]] + _AROUND).round()
        room = outside(spots[:, None], points[placed], sizes[placed] + sizes[node])
        # An arrow needs more room than a neighbour does.
        pointed_at = np.isin(np.flatnonzero(placed), pairs[pairs[:, 0] == node, 1])
        room = (room - np.where(pointed_at, 24, 7)).min(axis=1)
        spots, placed[node] = spots[room > min(0, room.max() - 1)], True
        drawn = pairs[placed[pairs].all(axis=1)][:600]
        points[node] = spots[_costs(node, spots, points, sizes, drawn, 0.5 * ROOMY.cell).argmin()]
    return {name: (z.real, z.imag) for name, z in zip(halves, points.tolist(), strict=True)}


def _placed(
    sizes: tuple[complex, ...],
    pairs: tuple[tuple[int, int], ...],
    known: tuple[complex | None, ...],
    grid: Grid,
) -> tuple[complex, ...]:
    halves, edges = np.array(sizes), np.array(pairs, dtype=int).reshape(-1, 2)
    cell = complex(
        max(grid.cell.real, 2 * halves.real.max() + grid.gap.real),
        max(grid.cell.imag, 2 * halves.imag.max() + grid.gap.imag),
    )
    points = np.array([np.nan if z is None else z for z in known], dtype=complex)
    if np.isnan(points).all():
        points = _arranged(halves, edges, cell, grid.aspect)
    elif (missing := np.isnan(points)).sum() > _MOST_FILLED_IN:  # too many to seek a spot for each
        beside = np.nanmax(points.real) + cell.real
        points[missing] = _arranged(halves, edges, cell, grid.aspect)[missing] + beside
    else:
        _fill_in(points, halves, edges, cell)
    return tuple(points.tolist())


def _arranged(halves: np.ndarray, edges: np.ndarray, cell: complex, aspect: float) -> np.ndarray:
    n, rng = len(halves), np.random.default_rng(0)
    # Over two slots a node.
    rows = max(2, round(sqrt(2.2 * n * cell.real / cell.imag / aspect)))
    columns = round(2.2 * n / rows + 0.5)
    slots = np.array(
        [
            complex((c + r % 2 / 2) * cell.real, r * cell.imag)
            for r in range(rows)
            for c in range(columns - r % 2)
        ]
    )
    rough = (_rough if n <= _MOST_PAIRED else _rough_by_pivots)(n, edges, rng)
    rough = _spread(rough.real) * slots.real.max() + 1j * _spread(rough.imag) * slots.imag.max()
    degrees = np.bincount(edges.ravel(), minlength=n)
    order = np.argsort(-degrees, kind="stable")
    at = np.full(n, -1)
    for node in order:
        distance = abs(slots - rough[node])
        distance[at[at >= 0]] = np.inf
        at[node] = distance.argmin()
    # Crossings cost the square of the edges to count, and in a dense graph nothing removes them.
    sweeps = min(4 * n, _SWEEPS, _MOVES // n) if len(edges) < 600 and n <= _MOST_PAIRED else 0
    for sweep in range(sweeps):
        heat = 1.1 * max(0, 1 - (sweep + 3) / sweeps)
        for node in order:
            free = np.ones(len(slots), dtype=bool)
            free[at], free[at[node]] = False, True
            options = np.flatnonzero(free)
            options = options[np.argsort(abs(slots[options] - slots[at[node]]), kind="stable")]
            options = options[: _NEAREST if n < 60 else _NEAREST // 3]
            costs = _costs(node, slots[options], slots[at], halves, edges, cell)
            at[node] = options[np.argmin(costs - heat * rng.gumbel(size=len(options)))]
    return slots[at]


def _spread(values: np.ndarray) -> np.ndarray:
    """Values on 0 to 1, halfway between their own spacing and an even one."""
    ranks = values.round(6).argsort(kind="stable").argsort() / max(len(values) - 1, 1)
    return (ranks + (values - values.min()) / (np.ptp(values) or 1)) / 2


def _rough(n: int, edges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stress majorization on path lengths, with each edge also pulled to point downwards."""
    causes, effects = edges.T
    steps = np.where(np.eye(n), 0, np.inf)
    steps[causes, effects] = steps[effects, causes] = 1
    for k in range(n):
        steps = np.minimum(steps, steps[:, k, None] + steps[k])
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    weights = (1 - np.eye(n)) / np.maximum(steps, 1) ** 2
    total, pulls = weights.sum(axis=1) + 1e-9, weights * steps
    points = rng.normal(size=n) + 1j * rng.normal(size=n)
    for _ in range(60):
        forces = pulls / (abs(points[:, None] - points) + 1e-9)
        points = ((weights - forces) @ points + forces.sum(axis=1) * points) / total
        short = np.maximum(0.8 - (points[effects] - points[causes]).imag, 0)
        points += (
            1j * (np.bincount(effects, short, n) - np.bincount(causes, short, n)) / (1 + total)
        )
    return points


def _rough_by_pivots(n: int, edges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same for many nodes: each keeps its distance to its neighbours and to the pivots."""
    from scipy.sparse import csgraph, csr_array  # slow to import

    links = csr_array((np.ones(len(edges)), tuple(edges.T.astype(np.int32))), shape=(n, n))
    pivots = rng.choice(n, _PIVOTS, replace=False)
    steps = csgraph.shortest_path(links, directed=False, indices=pivots).T
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    squares = steps**2 - (steps**2).mean(axis=0)
    axes = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)[0]
    points = (axes[:, :2] * sqrt(n) + rng.normal(0, 0.1, (n, 2))) @ [1, 1j]
    weights, degrees = 1 / np.maximum(steps, 1) ** 2, np.bincount(edges.ravel(), minlength=n)
    for _ in range(60):
        away = points[:, None] - points[pivots]
        pulled = (weights * (points[pivots] + steps * away / (abs(away) + 1e-9))).sum(axis=1)
        # A cause wants to lie a little above its effect.
        pulled += links @ (points - 0.3j) + links.T @ (points + 0.3j)
        points = pulled / (weights.sum(axis=1) + degrees)
    return np.asarray(points)


def _fill_in(points: np.ndarray, halves: np.ndarray, edges: np.ndarray, cell: complex) -> None:
    """Give each missing node the best free spot, inside the others' frame if there is one."""
    for node in np.flatnonzero(np.isnan(points)).tolist():
        placed = ~np.isnan(points)
        xs, ys = points[placed].real, points[placed].imag
        across = np.linspace(xs.min() - cell.real, xs.max() + cell.real, 15)
        down = np.linspace(ys.min() - cell.imag, ys.max() + cell.imag, 15)
        spots = (across + 1j * down[:, None]).ravel().round()
        room = outside(spots[:, None], points[placed], halves[placed] + halves[node]).min(axis=1)
        spots = spots[room > min(24, room.max() - 1)]
        placed[node] = True
        drawn = edges[placed[edges].all(axis=1)]
        frame = complex(xs.max() + xs.min(), ys.max() + ys.min()) / 2
        beyond = outside(spots, frame, complex(np.ptp(xs), np.ptp(ys)) / 2) > 1
        costs = _costs(node, spots, points, halves, drawn[:600], cell) + 3 * beyond
        points[node] = spots[costs.argmin()]


def _costs(
    node: int,
    spots: np.ndarray,
    points: np.ndarray,
    halves: np.ndarray,
    edges: np.ndarray,
    cell: complex,
) -> np.ndarray:
    """How ugly the picture is with `node` at each spot, up to a constant."""
    mine = (edges == node).any(axis=1)
    own, rest = edges[mine], edges[~mine]
    outward = own[:, 0] == node
    partners = np.where(outward, own[:, 1], own[:, 0])
    spot, a, b = spots[:, None], points[rest[:, 0]], points[rest[:, 1]]
    costs = 5.0 * _passes(a, b - a, spot, halves[node]).sum(axis=1)
    if not len(own):
        return costs + 0.1 * abs(spots - np.nanmean(points)) / cell.real
    span = points[partners] - spot
    drop = np.where(outward, span.imag, -span.imag)
    costs += (0.7 * (abs(span) / cell.real) ** 1.5 + 2.5 * (drop < 1) + 3 * (drop < -1)).sum(axis=1)
    spot, span = spot[..., None], span[..., None]
    hit = _passes(spot, span, points, halves)
    hit[:, :, node] = False
    # Two segments cross when the ends of each lie on either side of the other.
    to_a, to_b, along = a - spot, b - spot, (b - a).conj()
    turned = span.conj()
    crossed = ((turned * to_a).imag * (turned * to_b).imag < -1) & (
        (along * to_a).imag * (along * (to_a - span)).imag < -1
    )
    return costs + 5.0 * hit.sum(axis=(1, 2)) + 2.0 * crossed.sum(axis=(1, 2))


def _passes(
    start: np.ndarray, span: np.ndarray, centre: np.ndarray, half: np.ndarray
) -> np.ndarray:
    """Whether segments run through boxes that lie between their ends."""
    length = abs(span) + 1e-9
    unit = span / length
    local = (centre - start) * unit.conj()
    reach = half.real * abs(unit.imag) + half.imag * abs(unit.real) + 6
    return (local.real > 1) & (local.real < length - 1) & (abs(local.imag) < reach)
