"""Structural EM: fill in H, search the causal orders, and refit."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from dlcore.fitting.variances.score import VarianceScore
from dlcore.graph import reachable
from dlcore.graph.equivalence import class_pattern, equivalent_with
from dlcore.search.orders.compiled.orders import reorder
from dlcore.search.space import Move, Point, Space, ends_of

# A second parent also marries the first, so in the order search it costs more than λ.
_LATER_PARENT_PRICE = 1.4


class Ordered(NamedTuple):
    score: float
    adjacency: np.ndarray
    theta: np.ndarray


def solver(space: Space) -> VarianceScore:
    return cast(VarianceScore, space.score)


def rearrange(
    space: Space, point: Point, pending: np.ndarray | None = None, order: np.ndarray | None = None
) -> Point:
    """Repeat structural EM while the score falls.

    With `pending`, the search starts at those variables and spreads only as changes do.
    """
    order = _order_of(space, point.adjacency) if order is None else order
    while True:
        moments, (theta,) = solver(space).filled_moments(point.solution), point.solution.arrays
        ordered = search_orders(space, moments, order, point.adjacency, theta, pending)
        changed = ordered.adjacency != point.adjacency
        if not changed.any():
            return point
        moved = _refitted(space, ordered)
        if not space.is_better(moved, point):
            return point
        point, pending = moved, None if pending is None else ends_of(changed)


def challenger(space: Space, point: Point) -> Callable[[Move], Point]:
    """What finds the best graph near `point` that keeps to a move.

    The rest of the graph is free to adapt, and whole equivalent graphs are among the starts.
    """
    graph, (theta,) = point.adjacency, point.solution.arrays
    order, pattern = _order_of(space, graph), class_pattern(graph)
    moments = solver(space).filled_moments(point.solution)

    def challenge(move: Move) -> Point:
        (cause, effect, reverse), narrow = move, space.insisting_on(move)
        starts = [(order.copy(), graph)]
        if reverse:
            starts = [(each, graph) for each in _swapped(order.tolist(), cause, effect)]
            if pattern[effect, cause]:
                twin = equivalent_with(graph, pattern, effect, cause)
                starts.append((_order_of(space, twin), twin))
            if space.required.any() or space.precedes.any():
                starts = [(order_near(narrow, each), start) for each, start in starts]
        pending = graph[:, cause] | graph[:, effect]
        pending[effect] = True
        tries = [search_orders(narrow, moments, *start, theta, pending) for start in starts]
        best = min(range(len(tries)), key=lambda i: round(tries[i].score, 9))
        return rearrange(narrow, _refitted(space, tries[best]), pending, starts[best][0])

    return challenge


def search_orders(
    space: Space,
    moments: np.ndarray,
    order: np.ndarray,
    adjacency: np.ndarray,
    theta: np.ndarray,
    pending: np.ndarray | None = None,
) -> Ordered:
    """The result of an order search with H held fixed. Updates `order`."""
    space.checkpoint()
    problem, adjacency, theta = solver(space).problem, adjacency.copy(), theta.copy()
    pending = np.ones(len(order), dtype=bool) if pending is None else pending.copy()
    prices = (float(space.penalty), space.penalty * _LATER_PARENT_PRICE)
    rules = (space.allowed, space.required, space.precedes | space.required)
    score = reorder(problem, moments, *rules, prices, order, adjacency, theta, pending)
    return Ordered(score, adjacency, theta)


def order_near(space: Space, preferred: np.ndarray) -> np.ndarray:
    """`preferred`, with each variable delayed until after those that must come before it."""
    reach, place = reachable(space.required | space.precedes), np.argsort(preferred)
    latest = np.maximum(place, (reach * place[:, None]).max(axis=0))
    return np.lexsort((reach.sum(axis=0), latest))


def _refitted(space: Space, ordered: Ordered) -> Point:
    return space.point(solver(space).fit_from(ordered.adjacency, ordered.theta))


def _order_of(space: Space, adjacency: np.ndarray) -> np.ndarray:
    """A causal order of an admitted graph that also respects the tiers."""
    return np.argsort(reachable(adjacency | space.precedes).sum(axis=0), kind="stable")


def _swapped(order: list[int], cause: int, effect: int) -> list[np.ndarray]:
    """The order with the effect moved ahead of its cause, and with the cause moved behind it."""
    first, last = order.index(cause), order.index(effect)
    head, between, tail = order[:first], order[first + 1 : last], order[last + 1 :]
    middles = dict.fromkeys([(effect, cause, *between), (*between, effect, cause)])
    return [np.array([*head, *middle, *tail]) for middle in middles]
