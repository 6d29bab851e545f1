"""The kernels that Python calls to fit a graph exactly, and to test its edges and hits."""

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, zeros
from dlcore.fitting.compiled.compiling import kernel
from dlcore.fitting.targeted.compiled.layout import WEIGHT, Data, State, copied, copy_condition
from dlcore.fitting.targeted.compiled.plan import make_plan
from dlcore.fitting.targeted.compiled.prices import total_price
from dlcore.fitting.targeted.compiled.revising import revise
from dlcore.fitting.targeted.compiled.scoring import (
    LEAST_DAMPING,
    Optimum,
    factorise,
    fisher_steps,
    linearise,
    with_factor,
)
from dlcore.fitting.targeted.compiled.testing import worth_of_hits


@kernel
def fit_structure(
    data: Data, adjacency: np.ndarray, start: State, steps: int, tolerance: float, rounds: int
) -> tuple[State, float, float, bool]:
    """Fit, revise what each condition hit, and fit again, for at most so many `rounds`.

    Returns the state, its loss, the price of its hits, and whether it converged.
    """
    (m, p), state = data.means.shape, copied(start)
    for k in range(p):
        for j in range(p):
            state.shared[WEIGHT + k, j] *= adjacency[j, k]
    best = fisher_steps(data, make_plan(data, adjacency, state), state, steps, tolerance, np.inf)
    price, promises, one_only = total_price(data, state.free), zeros(1, m)[0], False
    for _ in range(rounds * (best.loss < np.inf)):
        best = with_factor(data, best)
        state, changes, first = copied(best.state), 0, 0
        for e in range(1, m):
            promises[e] = revise(data, best, state, e)
            changes += promises[e] > 0
            first = e if promises[e] > promises[first] else first
        if not changes:
            break
        for e in range(m * one_only):
            if e != first:
                copy_condition(state, best.state, e)
        plan, trial_price = make_plan(data, adjacency, state), total_price(data, state.free)
        goal = best.loss + price - trial_price - 1e-3
        trial = fisher_steps(data, plan, state, steps, tolerance, goal)
        if trial.loss < goal:
            best, price, one_only = trial, trial_price, False
        elif one_only or changes == 1:
            break
        else:  # the changes got in each other's way
            one_only = True
    return best.state, best.loss, price, best.converged


@kernel
def examine(
    data: Data, adjacency: np.ndarray, state: State
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(factor, pulls, worth) at an optimum.

    The factor's upper triangle is that of the edges' Hessian with all else profiled out. `pulls`
    is minus the gradient in each possible edge, and `worth` is that of each condition's hits.
    """
    p, plan, count = len(adjacency), make_plan(data, adjacency, state), 0
    pulls, worth = zeros(p, p), np.empty(state.own.shape)
    loss, system = linearise(data, plan, state, pulls)
    factor = factorise(plan, system, LEAST_DAMPING)[1]
    for e in range(len(worth)):
        copy_into(worth[e], worth_of_hits(Optimum(state, plan, loss, True, factor), e))
    for k in range(p):
        count += plan.inputs[k, -1] - (state.shared.shape[1] - p)
    of_edges, first = zeros(count, count), plan.first_row[1] - count
    for i in range(count):
        for j in range(i, count):
            of_edges[i, j] = factor[first + i, plan.width + first + j]
    return of_edges, pulls, worth
