"""Starting points for one more hidden cause, read off the residuals of the fit without it."""

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, zeros
from dlcore.fitting.compiled.compiling import hot, inner, kernel
from dlcore.fitting.variances.compiled.layout import Problem

# A confounder of one pair starts with these shares of its two ends' noise, as standard deviations.
_MAIN_END, _OTHER_END = 0.96, 0.8
# A stand-in takes this share of one end's noise, and reaches the other by so many of its spreads.
_STOOD_IN, _REACH, _LOW_SIZE = 0.98, 3.0, 0.3


@inner
def _residual_covariances(theta: np.ndarray, moments: np.ndarray, p: int) -> np.ndarray:
    """p × p × m, once parents and hidden causes are taken out."""
    w, _, m = moments.shape
    out, half = np.empty((p, p, m)), zeros(w, m)
    for k in range(p):
        copy_into(half, moments[k])
        for i in range(w):
            if theta[k, i] != 0:
                for j in range(w):
                    for e in range(m):
                        half[j, e] -= theta[k, i] * moments[i, j, e]
        copy_into(out[k], half[:p])
        for l in range(p):
            for j in range(w):
                if theta[l, j] != 0:
                    for e in range(m):
                        out[k, l, e] -= theta[l, j] * half[j, e]
    return out


@hot
def _confound(
    problem: Problem, residuals: np.ndarray, main: int, other: int, sign: float, start: np.ndarray
) -> None:
    """Let the last hidden cause take over the noise of a pair, keeping the pair's covariance."""
    p, m = problem.live.shape
    w = start.shape[1] - m
    h, sizes = w - p, start[-1, w:]
    for e in range(problem.conditions):
        if h == 1 or problem.full_hidden:
            ratio = start[main, w + e] / start[main, w]
            sizes[e] = min(max(ratio, problem.least_hidden), problem.most_hidden)
    for k, share in ((main, _MAIN_END), (other, sign * _OTHER_END)):
        typical = 0.0
        for e in range(m):
            typical += problem.weights[e] * np.log(start[k, w + e] / sizes[e])
        loading = share * np.sqrt(np.exp(typical) if problem.may_fall else start[k, w])
        start[k, w - 1] = loading
        for e in range(m):
            noise = start[k, w + e]
            start[k, w + e] = max(noise - sizes[e] * loading**2, noise * (1 - share**2))
    _offset_edge(problem, residuals, main, other, start)
    _offset_edge(problem, residuals, other, main, start)


@hot
def _stand_in(
    problem: Problem, residuals: np.ndarray, main: int, other: int, sign: float, start: np.ndarray
) -> None:
    """Let the last hidden cause be most of one variable's noise, the more so where its slope is up.

    It then mimics a weight that differs between conditions, which a misfitting pair often has.
    """
    p, m = problem.live.shape
    w = start.shape[1] - m
    sizes, room = start[-1, w:], start[main, w]
    for e in range(1, problem.conditions):
        ratio = start[main, w + e] / start[main, w]
        if w == p + 1 or problem.full_hidden:
            size = ratio if sign * residuals[main, other, e] > 0 else _LOW_SIZE
            sizes[e] = min(max(size, problem.least_hidden), problem.most_hidden)
        room = min(room, start[main, w + e] / sizes[e])
    start[main, w - 1] = _STOOD_IN * np.sqrt(room)
    start[other, w - 1] = sign * _REACH * np.sqrt(start[other, w])
    for e in range(problem.conditions):
        start[main, w + e] -= sizes[e] * start[main, w - 1] ** 2
    _offset_edge(problem, residuals, main, other, start)


@hot
def _offset_edge(
    problem: Problem, residuals: np.ndarray, cause: int, effect: int, start: np.ndarray
) -> None:
    """Take from the edge, if there is one, what the last hidden cause now carries."""
    m = len(problem.weights)
    w, carried, spread = start.shape[1] - m, 0.0, 1e-100
    for e in range(m):
        weight = problem.weights[e] / start[effect, w + e]
        carried += weight * start[-1, w + e] * start[cause, w - 1] * start[effect, w - 1]
        spread += weight * residuals[cause, cause, e]
    if start[effect, cause] != 0:
        start[effect, cause] -= carried / spread


@kernel
def propose_starts(
    problem: Problem, theta: np.ndarray, moments: np.ndarray, starts: np.ndarray, stand_ins: bool
) -> int:
    """Turn copies of the widened theta into starts, and return how many.

    First, one a variable: a cause that follows that variable's residual. Then four for each pair
    whose residuals stay correlated in some conditions: a cause of just those two. An edge absorbs
    such a cause on average, so the first kind does not lead there. With `stand_ins`, each of the
    four is a `_stand_in`.
    """
    p, m = problem.live.shape
    w = theta.shape[1] - m
    residuals = _residual_covariances(theta, moments, p)
    pooled, misfit = zeros(p, p), zeros(p, p)
    for k in range(p):
        for l in range(p):
            for e in range(m):
                weight = problem.weights[e] * problem.live[k, e] * problem.live[l, e]
                correlation = residuals[k, l, e] / np.sqrt(theta[k, w + e] * theta[l, w + e])
                pooled[k, l] += weight * correlation
                misfit[k, l] += weight * correlation**2
    for k in range(p):
        for l in range(p):
            correlation = pooled[k, l] / np.sqrt(pooled[k, k] * pooled[l, l] + 1e-100)
            starts[k, l, w] = 0.9 * correlation * np.sqrt(theta[l, w])
    count = p
    while count + 4 <= len(starts):
        # Under a true model, N · misfit is about χ² with m degrees of freedom.
        freedom = problem.conditions
        worst, a, b = (freedom + 4 * np.sqrt(2 * freedom)) / problem.total_size, 0, 0
        for k in range(p):
            for l in range(k):
                if misfit[k, l] > worst:
                    worst, a, b = misfit[k, l], k, l
        if a == b:
            break
        misfit[a, b] = 0.0
        for variant in range(4):
            main, other = (a, b) if variant < 2 else (b, a)
            sign = 1.0 - 2 * (variant % 2)
            if stand_ins:
                _stand_in(problem, residuals, main, other, sign, starts[count])
            else:
                _confound(problem, residuals, main, other, sign, starts[count])
            count += 1
    return count
