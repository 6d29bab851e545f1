"""Search over causal orders: take a variable out, and put it back where it scores best."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import zeros
from dlcore.fitting.compiled.compiling import hot, inner, kernel
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.search.orders.compiled.parents import Task, choose_parents, prepare, surplus, toggle


class State(NamedTuple):
    order: np.ndarray
    inputs: np.ndarray
    theta: np.ndarray
    scores: np.ndarray
    """By variable."""


@hot
def _copy_variable(target: State, source: State, k: int) -> None:
    for a in range(source.inputs[k, -1] + 1):
        target.inputs[k, a] = source.inputs[k, a]
    target.inputs[k, -1], target.scores[k] = source.inputs[k, -1], source.scores[k]
    for j in range(source.theta.shape[1]):
        target.theta[k, j] = source.theta[k, j]


@hot
def _swap(problem: Problem, task: Task, state: State, position: int, touched: np.ndarray) -> float:
    """Exchange this position with the next, and return the change in score."""
    order, inputs, theta, scores = state
    early, late = order[position], order[position + 1]
    order[position], order[position + 1] = late, early
    before = scores[early] + scores[late]
    for a in range(inputs[late, -1]):
        if inputs[late, a] == early:
            toggle(inputs, theta, late, early)
            scores[late] = choose_parents(problem, task, inputs, theta, order, position)
            touched[late] = True
            break
    if task.allowed[late, early]:
        prepare(problem, task, inputs, theta, early)
        if surplus(task, inputs, early, late) > 0:
            toggle(inputs, theta, early, late)
            scores[early] = choose_parents(problem, task, inputs, theta, order, position + 1)
            touched[early] = True
    return scores[early] + scores[late] - before


@hot
def _slide(
    problem: Problem,
    task: Task,
    precedes: np.ndarray,
    state: State,
    start: int,
    end: int,
    touched: np.ndarray,
) -> tuple[float, int]:
    """Move a variable from start towards end. Returns the lowest change on the way, and where."""
    step = 1 if end > start else -1
    change, lowest, where = 0.0, 0.0, start
    for here in range(start, end, step):
        position = min(here, here + step)
        if precedes[state.order[position], state.order[position + 1]]:
            break
        change += _swap(problem, task, state, position, touched)
        if change < lowest - 1e-9:
            lowest, where = change, here + step
    return lowest, where


@inner
def _empty_state(p: int, h: int, width: int) -> State:
    return State(
        np.empty(p, np.int64), np.empty((p, p + h + 2), np.int64), zeros(p, width), np.empty(p)
    )


@kernel
def reorder(
    problem: Problem,
    moments: np.ndarray,
    allowed: np.ndarray,
    required: np.ndarray,
    precedes: np.ndarray,
    prices: tuple[float, float],
    order: np.ndarray,
    adjacency: np.ndarray,
    theta: np.ndarray,
    pending: np.ndarray,
) -> float:
    """Improve order, adjacency and theta in place, and return their score under these moments.

    Reinserts the `pending` variables, and then every variable that a change comes near.
    """
    (p, m), w = problem.live.shape, len(moments)
    task = Task(
        moments,
        allowed,
        required,
        prices[0],
        prices[1],
        zeros(p, m),
        zeros(p, m),
        zeros(w + 1, w + 2),
    )
    state = State(order, np.empty((p, w + 2), np.int64), theta, np.empty(p))
    trial, touched = _empty_state(p, w - p, w + m), np.empty(p, np.bool_)
    inputs = state.inputs
    for position in range(p):
        k = order[position]
        inputs[k, 0], inputs[k, -1], touched[k] = k, 0, True
        for j in range(p, w):
            toggle(inputs, theta, k, j)
        for earlier in range(p):
            j = order[earlier]
            if earlier < position and (required[j, k] or (adjacency[j, k] and allowed[j, k])):
                toggle(inputs, theta, k, j)
            else:
                theta[k, j] = 0.0
        state.scores[k] = choose_parents(problem, task, inputs, theta, order, position)
    for _ in range(50):
        for moving in range(p):
            if not pending[moving]:
                continue
            pending[moving], start = False, 0
            while order[start] != moving:
                start += 1
            # Gains below this are the regressions converging, not the order improving.
            best, end = -1e-3 * prices[0] - 1e-9, start
            for side in range(2):
                for k in range(p):
                    trial.order[k] = order[k]
                    if touched[k]:
                        _copy_variable(trial, state, k)
                    touched[k] = False
                lowest, where = _slide(
                    problem, task, precedes, trial, start, side * (p - 1), touched
                )
                if lowest < best:
                    best, end = lowest, where
            if end != start:
                _slide(problem, task, precedes, state, start, end, touched)
                for k in range(p):
                    for a in range(w - p, (inputs[k, -1] + 1) * touched[k]):
                        pending[inputs[k, a]] = True
    score = 0.0
    for k in range(p):
        score += state.scores[k]
        for j in range(p):
            adjacency[j, k] = False
        for a in range(w - p, inputs[k, -1]):
            adjacency[inputs[k, a], k] = True
    return score
