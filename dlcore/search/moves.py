"""The steps of the search, from cheap to thorough. They are the same under every score."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Protocol

import numpy as np

from dlcore.base.parallel import batches, in_parallel, workers_for
from dlcore.graph import reachable
from dlcore.search import orders, sketches
from dlcore.search.space import Move, Point, Space, ends_of, lowest

_SCREENING_STEPS = 10


class LargeMoves(Protocol):
    """Changes of many edges at once, which only a kind of score can make cheaply."""

    def first_graph(
        self, space: Space, hidden: int, number: int, rng: np.random.Generator
    ) -> Point: ...

    def worth_improving(self, points: list[Point], best: Point | None) -> list[Point]: ...

    def rearrange(self, space: Space, point: Point, pending: np.ndarray | None = None) -> Point: ...

    def challenger(self, space: Space, point: Point) -> Callable[[Move], Point]: ...


def _large_moves(space: Space) -> LargeMoves:
    return sketches if space.score.settings.model.hits else orders


def first_graphs(space: Space, hidden: int, numbers: Iterable[int], seed: int) -> list[Point]:
    return space.each(partial(_first_graph, space, hidden, seed), numbers)


def _first_graph(space: Space, hidden: int, seed: int, number: int) -> Point:
    rng = np.random.default_rng([seed, number])
    return _large_moves(space).first_graph(space, hidden, number, rng)


def fresh_starts(
    space: Space, hidden: int, numbers: Iterable[int], seed: int, best: Point | None = None
) -> list[Point]:
    """These starts of a search, the promising ones improved. `best` needs no improving again."""
    points = first_graphs(space, hidden, numbers, seed)
    promising = _large_moves(space).worth_improving(points, best)
    improved = dict(
        zip(map(id, promising), space.each(partial(improve, space), promising), strict=True)
    )
    return [improved.get(id(point), point) for point in points]


def improve(space: Space, point: Point) -> Point:
    """Rearrange, then add, delete and reverse single edges, judged by refits that let H adapt."""
    while True:
        start = point = _large_moves(space).rearrange(space, point)
        moves = _single_moves(space, point)
        screen, workers = partial(_screen, space, start), workers_for(len(space.allowed))
        scores = np.array([*chain(*in_parallel(screen, batches(moves, 64), workers))])
        for i in np.argsort(scores.round(9), kind="stable"):
            if not scores[i] < start.score + space.penalty / 2:
                break
            if space.admits(graph := moves[i].applied_to(point.adjacency)):
                moved = space.refitted(graph, point)
                point = moved if space.is_better(moved, point) else point
        if point is start:
            return point


def _single_moves(space: Space, point: Point) -> list[Move]:
    """Each deletion and reversal, and the most promising additions."""
    graph, reach = point.adjacency, reachable(point.adjacency)
    addable = space.allowed & ~graph & (space.score.settings.model.hits | ~reach.T)
    gains = space.score.addition_gains(point.solution) * addable
    promising = gains > max(space.penalty / 4, np.sort(gains, axis=None)[-len(graph) - 1])
    detour = reach.astype(np.float32) @ graph.astype(np.float32) > 0
    free = graph & ~space.required & space.unsettled(point)
    return _moves(free | promising, False) + _moves(free & space.allowed.T & ~detour, True)


def _moves(edges: np.ndarray, reverse: bool) -> list[Move]:
    return [Move(cause, effect, reverse) for cause, effect in np.argwhere(edges).tolist()]


def _screen(space: Space, point: Point, moves: list[Move]) -> np.ndarray:
    space.checkpoint()
    graphs = np.array([move.applied_to(point.adjacency) for move in moves])
    losses = space.score.screen(graphs, [point.solution] * len(moves), _SCREENING_STEPS)
    return losses + space.edge_cost(graphs)


def challengers(space: Space, point: Point, among: np.ndarray, removals: bool) -> list[Point]:
    """For each edge `among` these, the best graphs nearby that reverse it, and that unlink it."""
    free = point.adjacency & ~space.required & among
    # Rules may put a cause first by way of other variables too.
    fixed = reachable(space.required | space.precedes)
    moves = _moves(free & space.allowed.T & ~fixed, True) + _moves(free & removals, False)
    challenge = _large_moves(space).challenger(space, point)
    return list(in_parallel(challenge, moves, workers_for(len(free))))


def challenge_until_stable(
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
        start, rivals = point, lowest(challengers(space, point, among, removals))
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
                rival = space.refitted(graph, point)
            moved = _large_moves(space).rearrange(space, rival, ends_of(changed))
            seen.append(moved)
            point = moved if space.is_better(moved, point) else point
        if point is start:
            others = lowest(seen + rivals)
            return [point, *(other for other in others if other.key != point.key)]
        seen = [start, *rivals[:20]]
        point = improve(space, point)
