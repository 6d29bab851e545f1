"""Where the search starts. This decides most: a graph that absorbs the hidden causes keeps them."""

from dataclasses import replace

import numpy as np

from dlcore.fitting.compiled.layout import EQUAL, FREE, Problem
from dlcore.fitting.optima import blank, screened_starts
from dlcore.fitting.problem import hidden_count, with_covariances
from dlcore.search.moves import climb, settle
from dlcore.search.space import Point, Space

_LEAST_DIFFERENCE = 0.15
# (use differences from the control, how many times λ the first graph is held to)
_RECIPES = ((True, 4), (False, 8), (True, 1), (False, 1), (True, 16), (False, 32))


def fresh_start(space: Space, hidden: int, number: int, seed: int) -> Point:
    """Start `number` of a search, climbed to a local optimum.

    A sparse graph is learnt without hidden causes, they are fitted to what it leaves, and edges
    are let in as the penalty falls back to λ.
    """
    rng, p = np.random.default_rng([seed, number]), len(space.allowed)
    differences, strictness = _RECIPES[number % len(_RECIPES)]
    guide = _without_hidden_part(space) if differences and space.problem.conditions > 1 else space
    orders = [space.order_near(rng.permutation(p)) for _ in range(3 if number < 4 else 1)]
    guide = guide.stricter(strictness)
    moments, theta = guide.problem.covariances, blank(guide.problem)
    tries = [guide.reordered(moments, order, space.required, theta) for order in orders]
    if space.problem.noise == EQUAL and number == 0:
        order, frozen = space.order_near(_by_variance(guide.problem)), np.zeros(p, dtype=bool)
        tries = [guide.reordered(moments, order, space.required, theta, frozen)]
    point = with_hidden(space, min(tries, key=lambda each: round(each[0], 9))[1], hidden)
    while strictness > 1:
        strict, strictness = space.stricter(strictness), strictness // 2
        point = settle(strict, strict.point(point.adjacency, point.theta, point.loss))
    return climb(space, space.point(point.adjacency, point.theta, point.loss))


def with_hidden(
    space: Space, adjacency: np.ndarray, hidden: int, start: Point | None = None
) -> Point:
    """The graph with this many hidden causes, grown from `start` or from none."""
    theta = (start or space.relaxed(adjacency, blank(space.problem), 7)).theta
    for _ in range(hidden_count(space.problem, theta), hidden):
        space.checkpoint()
        theta = screened_starts(space.problem, adjacency, theta[None], 4, 4)[0][1]
    return space.relaxed(adjacency, theta)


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
    problem = space.problem
    covariances = problem.covariances.T[: problem.conditions]
    pooled = np.tensordot(problem.weights[: problem.conditions], covariances, 1)
    root = np.linalg.cholesky(covariances[0] + 1e-4 * pooled)
    whiten = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(whiten @ (covariances - covariances[0]) @ whiten.T)
    values = np.maximum(np.abs(values) if problem.noise == FREE else values, _LEAST_DIFFERENCE)
    axes = root @ vectors
    differences = axes * values[:, None, :] @ axes.transpose(0, 2, 1)
    shares = problem.shares.copy()
    shares[:, 0] = 0
    unconstrained = with_covariances(problem, differences)._replace(
        shares=shares,
        noise=FREE,
        floors=problem.floors * 1e-3,
    )
    return replace(space, problem=unconstrained)
