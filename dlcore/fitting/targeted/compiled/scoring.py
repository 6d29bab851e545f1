"""Damped, projected Fisher scoring of one structure."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, zeros
from dlcore.fitting.compiled.arrow import PINNED, back_substitute, cholesky, subtract_factored
from dlcore.fitting.compiled.compiling import inner
from dlcore.fitting.targeted.compiled.layout import NOISE, VARIANCE, WEIGHT, Data, State, copied
from dlcore.fitting.targeted.compiled.likelihood import evaluate
from dlcore.fitting.targeted.compiled.plan import AT, COLUMN, KIND, PLACE, ROW, Plan

# Some damping always stays, since rotating the hidden causes changes nothing.
LEAST_DAMPING = 1e-9
_FIRST_DAMPING, _RETRY_DAMPING, _TRUSTED_DAMPING, _HOPELESS_DAMPING = 1e-5, 1e-3, 0.02, 1e4
_RELIEF, _CAUTION, _SETBACK = 0.2, 3.0, 8.0
# The quadratic model of a variance fails before it has fallen to this share.
_STEEPEST_FALL = 0.1
_REACH = 3.0
"""All further steps together seldom gain more than so many times the next one's prediction."""


class Optimum(NamedTuple):
    state: State
    plan: Plan
    loss: float
    converged: bool
    factor: np.ndarray
    """Of the system at `state`. It may be empty until `with_factor`."""


@inner
def _row_of(state: State, part: int, term: np.ndarray) -> np.ndarray:
    """The row of the state that holds this term's parameter, at the term's PLACE."""
    kind = term[KIND]
    return state.own[part - 1, kind] if part else state.shared[kind + term[AT] * (kind == WEIGHT)]


@inner
def linearise(data: Data, plan: Plan, state: State, pulls: np.ndarray) -> tuple[float, np.ndarray]:
    """`evaluate`, with damping scales, and with parameters pinned where a bound holds them back."""
    system = zeros(plan.first_row[-1], plan.width + plan.first_row[1] + 2)
    loss = evaluate(data, plan, state, system, pulls)
    for part in range(len(plan.first_row) - 1):
        for t in range(plan.first_term[part], plan.first_term[part + 1]):
            term = plan.terms[t]
            row, kind, place = term[ROW], term[KIND], min(term[PLACE], len(plan.order))
            value, slope = _row_of(state, part, term)[term[PLACE]], system[row, -2]
            system[row, -1] = system[row, term[COLUMN]] + 1e-3
            if (value <= data.least[kind, place] and slope > 0) or (
                value >= data.most[kind, place] and slope < 0
            ):
                system[row, term[COLUMN]] = PINNED
    return loss, system


@inner
def factorise(plan: Plan, system: np.ndarray, damping: float) -> tuple[bool, np.ndarray]:
    """Whether the damped system is definite, and its factor."""
    factor, shared = np.empty(system.shape), plan.first_row[1]
    copy_into(factor, system)
    for part in range(1, len(plan.first_row) - 1):
        first = plan.first_row[part]
        if not cholesky(factor, first, plan.first_row[part + 1] - first, 0, damping):
            return False, factor
    for i in range(shared):
        subtract_factored(factor, shared, len(factor), i, plan.width + i)
    return cholesky(factor, 0, shared, plan.width, damping), factor


@inner
def _stepped(data: Data, plan: Plan, state: State, factor: np.ndarray) -> tuple[State, float]:
    """The state after a step that is cut off at the bounds, and the predicted fall in loss."""
    moved, step, fall = copied(state), zeros(1, factor.shape[1] - 2)[0], 0.0
    for part in range(len(plan.first_row) - 1):
        first, column = plan.first_row[part], 0 if part else plan.width
        fall += back_substitute(factor, first, plan.first_row[part + 1] - first, column, step)
        for t in range(plan.first_term[part], plan.first_term[part + 1]):
            term = plan.terms[t]
            kind, place = term[KIND], min(term[PLACE], len(plan.order))
            old, least = _row_of(state, part, term)[term[PLACE]], data.least[kind, place]
            if kind == NOISE or kind == VARIANCE:  # noqa: SIM109 (numba compiles tuples slowly)
                least = max(least, _STEEPEST_FALL * old)
            new = min(max(old + step[term[COLUMN]], least), data.most[kind, place])
            _row_of(moved, part, term)[term[PLACE]] = new
    return moved, fall


@inner
def fisher_steps(
    data: Data, plan: Plan, state: State, steps: int, tolerance: float, goal: float
) -> Optimum:
    """Step until the predicted fall in loss is under `tolerance`, or leaves `goal` out of reach."""
    nothing, damping, failed = zeros(0, 0), _FIRST_DAMPING, False
    loss, system = linearise(data, plan, state, nothing)
    for step in range(steps):
        if not len(system):
            loss, system = linearise(data, plan, state, nothing)
        definite, factor = factorise(plan, system, damping)
        trial, fall = _stepped(data, plan, state, factor)
        trusted = definite and damping < _TRUSTED_DAMPING
        if trusted and (fall < tolerance or loss - _REACH * fall > goal):
            return Optimum(state, plan, loss, fall < tolerance, factor)
        # Failures come in runs, and the loss alone costs a fifth of the system.
        if failed or step == steps - 1:
            new_loss, new_system = evaluate(data, plan, trial, nothing, nothing), nothing
        else:
            new_loss, new_system = linearise(data, plan, trial, nothing)
        failed = not (definite and new_loss < loss)
        if not failed:
            change = _RELIEF if loss - new_loss > fall / 4 else _CAUTION
            damping = max(damping * change, LEAST_DAMPING)
            state, loss, system = trial, new_loss, new_system
        elif damping > _HOPELESS_DAMPING:
            break
        else:
            damping = max(_SETBACK * damping, _RETRY_DAMPING)
    stuck = damping > _HOPELESS_DAMPING and loss < np.inf  # no step, however short, gains
    factor = factorise(plan, system, _FIRST_DAMPING)[1] if len(system) else nothing
    return Optimum(state, plan, loss, stuck, factor)


@inner
def with_factor(data: Data, optimum: Optimum) -> Optimum:
    if len(optimum.factor):
        return optimum
    state, plan, loss, converged, _ = optimum
    system = linearise(data, plan, state, zeros(0, 0))[1]
    return Optimum(state, plan, loss, converged, factorise(plan, system, _FIRST_DAMPING)[1])


@inner
def sampling_variance(plan: Plan, factor: np.ndarray, part: int, row: int) -> float:
    """Of the parameter in this row, with all others fitted too."""
    solved, total = zeros(1, factor.shape[1] - 2)[0], 0.0
    to_column = plan.first_row[part] if part else -plan.width
    solved[row - to_column] = 1.0
    while True:
        for i in range(row, plan.first_row[part + 1]):
            entry = solved[i - to_column] / factor[i, i - to_column]
            total += entry * entry
            for j in range(np.uint64(i - to_column + 1), np.uint64(len(solved))):
                solved[j] -= entry * factor[i, j]
        if not part:
            return 2 * total
        part, row, to_column = 0, 0, -plan.width
