"""Damped, projected Newton steps, at a cost linear in the number of conditions.

The shared parameters are the control's w, Γ and B. Each condition also has its own: the rise in
its noise, and Δ in Γ → Γ (I + Δ), which moves Ψ_e.
"""

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, product, transposed, zeros
from dlcore.fitting.compiled.arrow import PINNED, back_substitute, cholesky, subtract_factored
from dlcore.fitting.compiled.compiling import hot, inner
from dlcore.fitting.variances.compiled.derivatives import differentiate
from dlcore.fitting.variances.compiled.em import Workspace
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.compiled.regression import equal_shift


@inner
def list_edges(inputs: np.ndarray, h: int) -> np.ndarray:
    """(cause, effect) rows, ordered by effect and then cause."""
    count = 0
    for k in range(len(inputs)):
        count += inputs[k, -1] - h
    edges = np.empty((count, 2), np.int64)
    count = 0
    for k in range(len(inputs)):
        for c in range(inputs[k, -1] - h):
            edges[count, 0], edges[count, 1] = inputs[k, c], k
            count += 1
    return edges


@hot
def _own_counts(problem: Problem, h: int) -> tuple[int, int]:
    """How many noise and hidden parameters a condition has of its own."""
    noise = 1 if problem.shared_rise else len(problem.live)
    return noise, h * (h + 1) // 2 if problem.full_hidden else min(h, 1)


@inner
def _hidden_directions(problem: Problem, h: int) -> np.ndarray:
    """A basis of Δ, flattened: the identity, or each entry of the lower triangle."""
    basis = zeros(_own_counts(problem, h)[1], h * h)
    for a in range(h):
        for b in range(a + 1):
            if problem.full_hidden:
                basis[a * (a + 1) // 2 + b, a * h + b] = 1.0
            else:
                basis[0, a * h + b] = a == b
    return basis


@hot
def _is_pinned(value: float, least: float, most: float, slope: float) -> bool:
    """Whether a parameter sits on a bound that its gradient presses it against."""
    return (value <= least * (1 + 1e-12) and slope > -1e-10) or (
        value >= most * (1 - 1e-12) and slope < 1e-10
    )


@inner
def _own_rows(
    problem: Problem, theta: np.ndarray, e: int, h: int, curvature: np.ndarray, basis: np.ndarray
) -> np.ndarray:
    """The rows of condition e's own parameters, by the chain rule from the shared ones."""
    p, shared = len(problem.live), len(curvature)
    noise, hidden = _own_counts(problem, h)
    own, w = noise + hidden, p + h
    moves = zeros(own, p + p * h)
    for k in range(p):
        if problem.shared_rise:
            moves[0, k] = problem.shift_units[k]
        else:
            moves[k, k] = 1.0
        for q in range(hidden):
            for a in range(h):
                for b in range(h):
                    moves[noise + q, p + b * p + k] += theta[k, p + a] * basis[q, a * h + b]
    mixed = product(moves, curvature)
    among = product(moves, transposed(mixed))
    rows = np.empty((own, own + shared + 2))
    for i in range(own):
        for j in range(own):
            rows[i, j] = among[i, j]
        for j in range(shared + 2):
            rows[i, own + j] = mixed[i, j]
    for q in range(hidden):
        for a in range(h):
            for b in range(h):
                for k in range(p):
                    slope = curvature[p + b * p + k, shared]
                    rows[noise + q, own + p + a * p + k] += basis[q, a * h + b] * slope
        rows[noise + q, -1] = 1.0
        slope, size = rows[noise + q, -2], theta[p, w + e]
        if e == 0 or (
            not problem.full_hidden
            and _is_pinned(size, problem.least_hidden, problem.most_hidden, slope)
        ):
            rows[noise + q, noise + q] = PINNED
    for i in range(noise):
        value, least = theta[i, w + e], problem.floors[i, e]
        if problem.shared_rise:
            rows[0, -1] = 0.0
            for k in range(p):
                rows[0, -1] += problem.shift_units[k] ** 2 * curvature[k, shared + 1]
            value, least = equal_shift(problem, theta, e), 0.0
        elif not problem.may_fall:
            least = theta[i, w]
        if (e == 0 and not problem.may_fall) or _is_pinned(value, least, np.inf, rows[i, -2]):
            rows[i, i] = PINNED
    return rows


@inner
def factorise(
    problem: Problem, edges: np.ndarray, theta: np.ndarray, work: Workspace, damping: float
) -> tuple[bool, np.ndarray]:
    """The Cholesky factor of the damped Hessian, and whether it exists."""
    (h, p, _), m = work.filters.shape, problem.conditions
    noise, hidden = _own_counts(problem, h)
    own, shared = noise + hidden, p + p * h + len(edges)
    system, curvature = zeros(shared + m * own, own + shared + 2), zeros(shared, shared + 2)
    basis, slopes = _hidden_directions(problem, h), zeros(1, p)
    for e in range(m):
        differentiate(problem.covariances, edges, theta, work, e, curvature)
        rows = _own_rows(problem, theta, e, h, curvature, basis)
        first, weight = shared + e * own, problem.weights[e]
        for i in range(own):
            for j in range(own + shared + 2):
                system[first + i, j] = weight * rows[i, j]
        if not cholesky(system, first, own, 0, damping):
            return False, system
        for i in range(shared):
            for j in range(np.uint64(i), np.uint64(shared + 2)):
                system[i, np.uint64(own) + j] += weight * curvature[i, j]
            if i >= p or not problem.may_fall:
                subtract_factored(system, first, first + own, i, own + i)
        for k in range(p):
            slopes[0, k] += weight * curvature[k, shared]
    for k in range(p):
        on_floor = _is_pinned(theta[k, p + h], problem.floors[k, 0], np.inf, slopes[0, k])
        if on_floor or problem.may_fall:
            system[k, own + k] = PINNED
    return cholesky(system, 0, shared, own, damping), system


@inner
def take_step(
    problem: Problem, edges: np.ndarray, theta: np.ndarray, system: np.ndarray, out: np.ndarray
) -> float:
    """Write the Newton step from theta, cut off at the bounds, and return the predicted fall."""
    p, m = problem.live.shape
    w = theta.shape[1] - m
    h = w - p
    noise, hidden = _own_counts(problem, h)
    own, shared = noise + hidden, p + p * h + len(edges)
    step, basis = zeros(1, own + shared)[0], _hidden_directions(problem, h)
    fall = back_substitute(system, 0, shared, own, step)
    copy_into(out, theta)
    for c in range(len(edges)):
        out[edges[c, 1], edges[c, 0]] += step[own + p + p * h + c]
    for k in range(p):
        out[k, w] = max(theta[k, w] + step[own + k], problem.floors[k, 0])
        for a in range(h):
            out[k, p + a] += step[own + p + a * p + k]
    for e in range(problem.conditions):
        fall += back_substitute(system, shared + e * own, own, 0, step)
        shift = max(equal_shift(problem, theta, e) + step[0], 0.0)
        for k in range(p):
            if problem.may_fall:
                out[k, w + e] = max(theta[k, w + e] + step[k], problem.floors[k, e])
            elif problem.shared_rise:
                out[k, w + e] = out[k, w] + shift * problem.shift_units[k]
            else:
                out[k, w + e] = out[k, w] + max(theta[k, w + e] - theta[k, w] + step[k], 0.0)
        stretch, psi = zeros(h, h), zeros(h, h)
        for a in range(h):
            stretch[a, a] = 1.0
            for b in range(h):
                psi[a, b] = theta[p + a * h + b, w + e]
                for q in range(hidden):
                    stretch[a, b] += step[noise + q] * basis[q, a * h + b]
        psi = product(product(stretch, psi), transposed(stretch))
        for a in range(h):
            if not problem.full_hidden:
                psi[a, a] = min(max(psi[a, a], problem.least_hidden), problem.most_hidden)
            for b in range(h):
                out[p + a * h + b, w + e] = psi[a, b]
    return fall
