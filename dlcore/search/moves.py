"""The steps of the search, from cheap to thorough: settle, climb, challenge, deepen."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from dlcore.base.parallel import batches, on_all_cores
from dlcore.fitting.compiled.descent import relax
from dlcore.graph import reachable
from dlcore.graph.equivalence import class_pattern, equivalent_with
from dlcore.model import complexity
from dlcore.search.space import Point, Space, lowest

_SCREENING_STEPS = 10
# Below this size the interpreter does most of a step's work, and threads only slow it.
_THREADED_FROM = 16


def settle(
    space: Space, point: Point, order: np.ndarray | None = None, pending: np.ndarray | None = None
) -> Point:
    """Structural EM: fill in H, search orders, refit, and repeat while the score falls.

    With `pending`, the search starts at those variables and spreads only as changes do.
    """
    order = space.order_of(point.adjacency) if order is None else order
    while True:
        moments = space.moments(point)
        _, adjacency, theta = space.reordered(moments, order, point.adjacency, point.theta, pending)
        changed = adjacency != point.adjacency
        if not changed.any():
            return point
        moved = space.relaxed(adjacency, theta)
        if not moved.score < point.score - space.least_gain:
            return point
        point, pending = moved, None if pending is None else _ends(changed)


def _ends(edges: np.ndarray) -> np.ndarray:
    return np.asarray((edges | edges.T).any(axis=0))


def climb(space: Space, point: Point) -> Point:
    """Settle, then add, delete and reverse single edges, judged by refits that let H adapt."""
    while True:
        start = point = settle(space, point)
        moves = _single_moves(space, point)
        scores = np.array([s for batch in batches(moves, 64) for s in _screen(space, start, batch)])
        for i in np.argsort(scores.round(9), kind="stable"):
            if not scores[i] < start.score + space.penalty / 2:
                break
            if space.admits(graph := _edited(point.adjacency, *moves[i])):
                moved = space.relaxed(graph, point.theta)
                point = moved if moved.score < point.score - space.least_gain else point
        if point is start:
            return point


def _single_moves(space: Space, point: Point) -> list[tuple[int, int, bool]]:
    """(cause, effect, reverse): each deletion and reversal, and the most promising additions."""
    graph, reach = point.adjacency, reachable(point.adjacency)
    gains = _addition_gains(space, point) * (space.allowed & ~graph & ~reach.T)
    promising = gains > max(space.penalty / 4, np.sort(gains, axis=None)[-len(graph) - 1])
    detour = reach.astype(np.float32) @ graph.astype(np.float32) > 0
    free = graph & ~space.required
    toggles = [(a, b, False) for a, b in np.argwhere(free | promising).tolist()]
    return toggles + [
        (a, b, True) for a, b in np.argwhere(free & space.allowed.T & ~detour).tolist()
    ]


def _addition_gains(space: Space, point: Point) -> np.ndarray:
    """Generous score tests: each cause counts with just the variance of its own noise."""
    p, moments = len(point.adjacency), space.moments(point)
    weights, noise = point.theta[:p, : len(moments)], point.theta[:p, len(moments) :]
    precisions = space.problem.shares / noise
    residuals = moments[:p, :p] - np.tensordot(weights, moments[:, :p], 1)
    return np.einsum("kje,ke->jk", residuals, precisions) ** 2 / (noise @ precisions.T + 1e-100)


def _edited(adjacency: np.ndarray, cause: int, effect: int, reverse: bool) -> np.ndarray:
    edited = adjacency.copy()
    edited[cause, effect] ^= True
    edited[effect, cause] |= reverse
    return edited


def _screen(space: Space, point: Point, moves: list[tuple[int, int, bool]]) -> np.ndarray:
    space.checkpoint()
    graphs = np.array([_edited(point.adjacency, *move) for move in moves])
    thetas = np.repeat(point.theta[None], len(moves), axis=0)
    losses = relax(space.problem, graphs, thetas, _SCREENING_STEPS)[0]
    return losses + space.penalty * complexity(graphs, space.complexity)


def challenges(space: Space, point: Point, among: np.ndarray, removals: bool) -> list[Point]:
    """For each edge `among` these, the best graphs nearby that reverse it, and that unlink it.

    The rest of the graph is free to adapt, and whole equivalent graphs are among the starts.
    """
    free = point.adjacency & ~space.required & among
    tasks = [(a, b, True) for a, b in np.argwhere(free & space.allowed.T).tolist()]
    tasks += [(a, b, False) for a, b in np.argwhere(free & removals).tolist()]
    order, pattern = space.order_of(point.adjacency), class_pattern(point.adjacency)
    work = partial(_challenge, space, point, order, pattern, space.moments(point))
    rivals = on_all_cores(work, tasks) if len(order) >= _THREADED_FROM else map(work, tasks)
    return [rival for rival in rivals if rival is not None]


def _challenge(
    space: Space,
    point: Point,
    order: np.ndarray,
    pattern: np.ndarray,
    moments: np.ndarray,
    task: tuple[int, int, bool],
) -> Point | None:
    (cause, effect, reverse), graph = task, point.adjacency
    allowed, required = space.allowed.copy(), space.required.copy()
    allowed[cause, effect] = False
    allowed[effect, cause] = required[effect, cause] = reverse
    narrow = replace(space, allowed=allowed, required=required)
    starts = [(order.copy(), graph)]
    if reverse:
        starts = [(each, graph) for each in _swapped(order.tolist(), cause, effect)]
        if pattern[effect, cause]:
            twin = equivalent_with(graph, pattern, effect, cause)
            starts.append((space.order_of(twin), twin))
        if space.required.any() or space.precedes.any():
            if reachable(required | space.precedes).diagonal().any():
                return None
            starts = [(narrow.order_near(each), start) for each, start in starts]
    pending = graph[:, cause] | graph[:, effect]
    pending[effect] = True
    tries = [narrow.reordered(moments, *start, point.theta, pending) for start in starts]
    best = min(range(len(tries)), key=lambda i: round(tries[i][0], 9))
    return settle(narrow, space.relaxed(*tries[best][1:]), starts[best][0], pending)


def _swapped(order: list[int], cause: int, effect: int) -> list[np.ndarray]:
    """The order with the effect moved ahead of its cause, and with the cause moved behind it."""
    first, last = order.index(cause), order.index(effect)
    head, between, tail = order[:first], order[first + 1 : last], order[last + 1 :]
    middles = dict.fromkeys([(effect, cause, *between), (*between, effect, cause)])
    return [np.array([*head, *middle, *tail]) for middle in middles]


def deepen(
    space: Space,
    point: Point,
    among: np.ndarray | None = None,
    removals: bool = True,
    rounds: float = np.inf,
) -> list[Point]:
    """Challenge the edges until none yields. Returns the last graph challenged, then its rivals.

    Only if the `rounds` run out can a rival be the better one.
    """
    among = np.ones_like(point.adjacency) if among is None else among
    seen: list[Point] = []
    while True:
        start, rivals = point, lowest(challenges(space, point, among, removals))
        rounds -= 1
        for rival in rivals:
            if not rounds or rival.score > start.score + 2 * space.penalty:
                break
            # Carry the rival's change over to the current best, which may have moved on.
            changed = rival.adjacency != start.adjacency
            if point is not start:
                graph = np.where(changed, rival.adjacency, point.adjacency)
                if not space.admits(graph):
                    continue
                rival = space.relaxed(graph, point.theta)
            moved = settle(space, rival, pending=_ends(changed))
            seen.append(moved)
            point = moved if moved.score < point.score - space.least_gain else point
        if point is start:
            others = lowest(seen + rivals)
            return [point, *(other for other in others if other.key != point.key)]
        seen = [start, *rivals[:20]]
        point = climb(space, point)
