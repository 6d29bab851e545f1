"""Where the search starts. This decides most: a graph that absorbs the hidden causes keeps them."""

from dataclasses import replace

import numpy as np

from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.optima import blank
from dlcore.fitting.variances.problem import with_covariances
from dlcore.search.orders.reordering import order_near, rearrange, search_orders, solver
from dlcore.search.space import Point, Space

_LEAST_DIFFERENCE = 0.15
# (use differences from the control, how many times λ the first graph is held to)
_RECIPES = ((True, 4), (False, 8), (True, 1), (False, 1), (True, 16), (False, 32))


def first_graph(space: Space, hidden: int, number: int, rng: np.random.Generator) -> Point:
    """Start `number` of a search.

    A sparse graph is learnt without hidden causes, they are fitted to what it leaves, and edges
    are let in as the penalty falls back to λ.
    """
    p, (differences, strictness) = len(space.allowed), _RECIPES[number % len(_RECIPES)]
    differences &= len(space.score.study.conditions) > 1
    guide = (_without_hidden_part(space) if differences else space).stricter(strictness)
    orders = [order_near(space, rng.permutation(p)) for _ in range(3 if number < 4 else 1)]
    problem = solver(guide).problem
    moments, theta = problem.covariances, blank(problem)
    tries = [search_orders(guide, moments, order, space.required, theta) for order in orders]
    if space.score.settings.model.shared_rise and number == 0:
        order, frozen = order_near(space, _by_variance(problem)), np.zeros(p, dtype=bool)
        tries = [search_orders(guide, moments, order, space.required, theta, frozen)]
    point = space.with_hidden(min(tries, key=lambda each: round(each.score, 9)).adjacency, hidden)
    while strictness > 1:
        strict, strictness = space.stricter(strictness), strictness // 2
        point = rearrange(strict, strict.point(point.solution))
    return space.point(point.solution)


def worth_improving(points: list[Point], best: Point | None) -> list[Point]:
    """All of them: a start's score says little of where single moves take it."""
    return points


def _by_variance(problem: Problem) -> np.ndarray:
    """Under equal shifts, the variable with the least variance left is always the next source."""
    weights = problem.shares.min(axis=0)  # a do-target would pass for a source
    pooled = problem.covariances @ (weights if weights.any() else problem.shares.max(axis=0))
    left, order = list(range(len(pooled))), []
    while left:
        k = min(left, key=lambda k: pooled[k, k] / problem.shift_units[k])
        pooled -= np.outer(pooled[k], pooled[k]) / (pooled[k, k] + 1e-12)
        left.remove(k)
        order.append(k)
    return np.array(order)


def _without_hidden_part(space: Space) -> Space:
    """The space of S_e − S_1, which the hidden causes hardly enter, made positive definite."""
    problem = solver(space).problem
    covariances = problem.covariances.T[: problem.conditions]
    pooled = np.tensordot(problem.weights[: problem.conditions], covariances, 1)
    root = np.linalg.cholesky(covariances[0] + 1e-4 * pooled)
    whiten = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(whiten @ (covariances - covariances[0]) @ whiten.T)
    values = np.maximum(np.abs(values) if problem.may_fall else values, _LEAST_DIFFERENCE)
    axes = root @ vectors
    differences = axes * values[:, None, :] @ axes.transpose(0, 2, 1)
    shares = problem.shares.copy()
    shares[:, 0] = 0
    unconstrained = with_covariances(problem, differences)._replace(
        shares=shares,
        may_fall=True,
        shared_rise=False,
        floors=problem.floors * 1e-3,
    )
    return replace(space, score=replace(solver(space), problem=unconstrained))
