"""Large moves under the targeted model: sketches, in which every edge competes at once."""

from collections.abc import Callable
from typing import cast

import numpy as np

from dlcore.fitting.targeted.score import TargetedScore
from dlcore.graph.equivalence import class_pattern, equivalent_with
from dlcore.graph.reach import on_loops
from dlcore.search.space import Move, Point, Space, lowest


def _solver(space: Space) -> TargetedScore:
    return cast(TargetedScore, space.score)


def first_graph(space: Space, hidden: int, number: int, rng: np.random.Generator) -> Point:
    """Start 0 trusts the means. Each other is the better of two sketches."""
    points: list[Point] = []
    for recipe in (2 * number - 1, 2 * number) if number else (0,):
        space.checkpoint()
        # Offsets and errors that a poor graph suggests mislead, so only some starts take them up.
        known = points[0].solution if points and number % 3 == 0 else None
        sketched = _solver(space).sketch(space.rules, hidden, recipe, rng, known)
        points = lowest([*points, space.point(sketched)])
    if number == 1 and hidden:
        # Where conditions move a hidden cause far, sketches take its best proxy for the cause.
        points.append(space.point(_solver(space).sketch_on(space.required.copy(), hidden, rng)))
    return _without_doubts(space, lowest(points)[0])


def _without_doubts(space: Space, point: Point) -> Point:
    """Less its doubtful edges. On loops the weakest goes first, which may clear the rest."""
    while (doubtful := space.doubtful(point.solution)).any():
        if (looped := doubtful & on_loops(point.adjacency)).any():
            worth = _solver(space).tests(point.solution).edge_worth
            doubtful &= ~(looped & (worth > worth[looped].min()))
        point = space.refitted(point.adjacency & ~doubtful, point)
    return point


def worth_improving(points: list[Point], best: Point | None) -> list[Point]:
    """The best two at most: sketches are cheap, and exact moves are not."""
    leaders = lowest(points)[:2]
    agreed = sum(point.key == leaders[0].key for point in points) > 1
    return [point for point in leaders[: 2 - agreed] if not best or point.key != best.key]


def rearrange(space: Space, point: Point, pending: np.ndarray | None = None) -> Point:
    """Sketch again from the point while the score falls. Every variable takes part."""
    point = _without_doubts(space, point)
    while True:
        # A better fit can bring doubts with it. Taking it regardless would go round in circles.
        offset = space.point(_solver(space).with_offsets(point.solution))
        point = offset if offset.score < point.score else point
        space.checkpoint()
        moved = space.point(_solver(space).sketch_near(space.rules, point.solution))
        if not space.is_better(moved, point):
            return point
        point = moved


def challenger(space: Space, point: Point) -> Callable[[Move], Point]:
    """What finds the best graph near `point` that keeps to a move."""
    looped = on_loops(point.adjacency)
    pattern = class_pattern(point.adjacency & ~looped)

    def challenge(move: Move) -> Point:
        narrow, graph = space.insisting_on(move), move.applied_to(point.adjacency)
        if move.reverse and pattern[move.effect, move.cause]:  # other edges may have to turn too
            graph = equivalent_with(point.adjacency, pattern, move.effect, move.cause)
        space.checkpoint()
        rivals = [space.point(_solver(space).sketch_near(narrow.rules, point.solution))]
        no_new_loop = not (on_loops(graph) & ~looped).any()
        if no_new_loop and narrow.admits(graph) and (graph != rivals[0].adjacency).any():
            rivals.append(space.refitted(graph, point))
        return lowest(rivals)[0]

    return challenge
