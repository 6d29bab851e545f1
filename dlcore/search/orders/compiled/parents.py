"""Choosing one variable's parents, with the hidden causes filled in.

Given the moments of (X, H), the score is a sum over variables, each a weighted regression.
Here a row of `inputs` lists the hidden causes first, so that parents come and go at its end.
"""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.compiling import hot
from dlcore.fitting.variances.compiled.lanes import WIDTH, get, put
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.compiled.regression import (
    eliminate,
    reduced_moment,
    regress,
    residual_variance,
    set_noise,
)


class Task(NamedTuple):
    moments: np.ndarray
    allowed: np.ndarray
    required: np.ndarray
    first_price: float
    """The penalty for a first parent."""
    later_price: float
    """For each further one, which also adds about one edge to the moral graph."""
    precisions: np.ndarray
    residuals: np.ndarray
    gram: np.ndarray


@hot
def _weigh(problem: Problem, task: Task, theta: np.ndarray, k: int) -> None:
    w = len(task.moments)
    for e in range(0, len(problem.weights), WIDTH):
        put(task.precisions, (k, e), get(problem.shares, (k, e)) / get(theta, (k, w + e)))


@hot
def refit(problem: Problem, task: Task, inputs: np.ndarray, theta: np.ndarray, k: int) -> None:
    for _ in range(2):
        _weigh(problem, task, theta, k)
        regress(task.moments, task.precisions, inputs, k, theta, task.gram)
        residual_variance(task.moments, inputs, k, inputs[k, -1], theta, task.residuals)
        set_noise(problem, task.residuals, k, theta)


@hot
def prepare(problem: Problem, task: Task, inputs: np.ndarray, theta: np.ndarray, k: int) -> None:
    """Ready `gram` for `surplus` on variable k."""
    _weigh(problem, task, theta, k)
    eliminate(task.moments, task.precisions, inputs, k, task.gram)


@hot
def surplus(task: Task, inputs: np.ndarray, k: int, j: int) -> float:
    """What j as a further parent of k would gain, less its price."""
    n, gram, moments, precisions = inputs[k, -1], task.gram, task.moments, task.precisions
    column = n + 1
    for a in range(n + 1):
        if inputs[k, a] == j:
            return -np.inf
        gram[a, column] = reduced_moment(
            moments, precisions, k, inputs[k, a], j, gram, a, column, a
        )
    own = reduced_moment(moments, precisions, k, j, j, gram, column, column, n)
    has_parent = n > len(moments) - len(inputs)
    return gram[n, column] ** 2 / own - (task.later_price if has_parent else task.first_price)


@hot
def _worth(task: Task, inputs: np.ndarray, theta: np.ndarray, k: int, a: int) -> float:
    """The Wald statistic of k's input number a."""
    n, gram = inputs[k, -1], task.gram
    column, variance = n + 1, 0.0
    for b in range(a, n):
        entry = 1.0 * (a == b)
        for c in range(a, b):
            entry -= gram[c, b] * gram[c, column] * gram[c, c]
        gram[b, column] = entry
        variance += entry**2 * gram[b, b]
    return theta[k, inputs[k, a]] ** 2 / variance


@hot
def toggle(inputs: np.ndarray, theta: np.ndarray, k: int, j: int) -> None:
    """Add j to k's inputs, or remove it."""
    n = inputs[k, -1]
    for a in range(n):
        if inputs[k, a] == j:
            inputs[k, a], inputs[k, n - 1], inputs[k, -1] = inputs[k, n - 1], k, n - 1
            theta[k, j] = 0.0
            return
    inputs[k, n], inputs[k, n + 1], inputs[k, -1] = j, k, n + 1


@hot
def choose_parents(
    problem: Problem,
    task: Task,
    inputs: np.ndarray,
    theta: np.ndarray,
    order: np.ndarray,
    position: int,
) -> float:
    """Grow and shrink the parents of `order[position]` among those before it. Returns its score."""
    k, w = order[position], len(task.moments)
    h, last = w - len(inputs), -1
    for _ in range(2 * position + 1):
        refit(problem, task, inputs, theta, k)
        prepare(problem, task, inputs, theta, k)
        n, best, change = inputs[k, -1], 0.0, -1
        for a in range(h, n):
            j = inputs[k, a]
            price = task.later_price if n > h + 1 else task.first_price
            saving = price - _worth(task, inputs, theta, k, a)
            if saving > best and not task.required[j, k]:
                best, change = saving, j
        for earlier in range(position if change < 0 else 0):
            j = order[earlier]
            if task.allowed[j, k]:
                gain = surplus(task, inputs, k, j)
                if gain > best + 1e-12:
                    best, change = gain, j
        if change < 0 or change == last:
            break
        toggle(inputs, theta, k, change)
        last = change
    parents = inputs[k, -1] - h
    score = task.first_price + (parents - 1) * task.later_price if parents else 0.0
    for e in range(problem.conditions):
        noise = theta[k, w + e]
        score += problem.shares[k, e] * (np.log(noise) + task.residuals[k, e] / noise)
    return score
