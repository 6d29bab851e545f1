"""One variable at a time: its weights and noise variances, given the moments of (X, H)."""

import numpy as np

from dlcore.fitting.compiled.compiling import hot
from dlcore.fitting.variances.compiled.lanes import WIDTH, below, get, larger, put, spread, total
from dlcore.fitting.variances.compiled.layout import Problem


@hot
def reduced_moment(
    moments: np.ndarray,
    precisions: np.ndarray,
    k: int,
    i: int,
    j: int,
    gram: np.ndarray,
    a: int,
    b: int,
    depth: int,
) -> float:
    """The weighted moment of i and j (columns a, b of `gram`) beyond the first `depth` inputs."""
    products = spread(0)
    for e in range(0, moments.shape[2], WIDTH):
        products += get(precisions, (k, e)) * get(moments, (i, j, e))
    entry = total(products)
    if i == j:  # an input that never varies beside k gets weight 0, not 0 / 0
        entry = entry * (1 + 1e-12) + 1e-100
    for c in range(depth):
        entry -= gram[c, a] * gram[c, b] * gram[c, c]
    return entry


@hot
def eliminate(
    moments: np.ndarray, precisions: np.ndarray, inputs: np.ndarray, k: int, gram: np.ndarray
) -> None:
    """LDLᵀ elimination of k's inputs into the upper triangle of `gram`, with pivots inverted."""
    n = inputs[k, -1]
    for a in range(n):
        for b in range(a, n + 1):
            i, j = inputs[k, a], inputs[k, b]
            gram[a, b] = reduced_moment(moments, precisions, k, i, j, gram, a, b, a)
        gram[a, a] = 1 / gram[a, a]


@hot
def regress(
    moments: np.ndarray,
    precisions: np.ndarray,
    inputs: np.ndarray,
    k: int,
    theta: np.ndarray,
    gram: np.ndarray,
) -> None:
    """Set row k of B and Γ by least squares, with condition e weighted by `precisions[k, e]`."""
    eliminate(moments, precisions, inputs, k, gram)
    n = inputs[k, -1]
    for a in range(n - 1, -1, -1):
        entry = gram[a, n]
        for b in range(a + 1, n):
            entry -= gram[a, b] * theta[k, inputs[k, b]]
        theta[k, inputs[k, a]] = entry * gram[a, a]


@hot
def residual_variance(
    moments: np.ndarray, inputs: np.ndarray, k: int, n: int, theta: np.ndarray, out: np.ndarray
) -> None:
    """What the first n inputs of k leave of its variance, by condition, into `out[k]`."""
    for e in range(0, moments.shape[2], WIDTH):
        left = get(moments, (k, k, e))
        for a in range(n):
            i = inputs[k, a]
            row = theta[k, i] / 2 * get(moments, (i, i, e)) - get(moments, (i, k, e))
            for b in range(a):
                row += theta[k, inputs[k, b]] * get(moments, (i, inputs[k, b], e))
            left += 2 * theta[k, i] * row
        put(out, (k, e), left)


@hot
def set_noise(problem: Problem, residuals: np.ndarray, k: int, theta: np.ndarray) -> None:
    """Set k's noise variances to the best that the constraints allow.

    Under `equal` the variables are coupled, so this takes one Fisher step in the control's
    variance and leaves the shifts to `set_equal_shifts`.
    """
    shares, floors, m = problem.shares, problem.floors, len(problem.weights)
    w = theta.shape[1] - m
    if problem.may_fall:
        for e in range(0, m, WIDTH):
            put(theta, (k, w + e), larger(get(residuals, (k, e)), get(floors, (k, e))))
    elif not problem.shared_rise:
        # Pool the control with every condition below it, until none is left.
        control = residuals[k, 0]
        base = control if shares[k, 0] else 1e100
        while True:
            excess, share = spread(0), spread(0)
            for e in range(0, m, WIDTH):
                weight = get(shares, (k, e)) * below(get(residuals, (k, e)), base)
                excess += weight * (get(residuals, (k, e)) - control)
                share += weight
            lower = control + total(excess) / (total(share) + shares[k, 0])
            if not lower < base:
                break
            base = lower
        base = max(base, floors[k, 0]) if base < 1e100 else floors[k, 0]
        for e in range(0, m, WIDTH):
            put(theta, (k, w + e), larger(get(residuals, (k, e)) * get(problem.live, (k, e)), base))
        theta[k, w] = base
    else:
        pooled, share, old = spread(0), spread(1e-100), theta[k, w]
        for e in range(0, m, WIDTH):
            noise = get(theta, (k, w + e))
            weight = get(shares, (k, e)) / (noise * noise)
            pooled += weight * (get(residuals, (k, e)) - noise)
            share += weight
        base = max(old + total(pooled) / total(share), floors[k, 0], 0.1 * old)
        for e in range(0, m, WIDTH):
            put(theta, (k, w + e), larger(get(theta, (k, w + e)) - old, 0) + base)


@hot
def equal_shift(problem: Problem, theta: np.ndarray, e: int) -> float:
    """ζ_e, read back from the noise variances. `shift_units` sum to 1."""
    w, added = theta.shape[1] - len(problem.weights), 0.0
    for k in range(len(problem.shift_units)):
        added += theta[k, w + e] - theta[k, w]
    return max(added, 0.0)


@hot
def set_equal_shifts(problem: Problem, residuals: np.ndarray, theta: np.ndarray) -> None:
    """One Fisher step in each ζ_e."""
    units, m = problem.shift_units, len(problem.weights)
    w = theta.shape[1] - m
    for e in range(1, m):
        old, pooled, share = equal_shift(problem, theta, e), 0.0, 1e-100
        for k in range(len(units)):
            weight = problem.live[k, e] * units[k] / (theta[k, w] + old * units[k]) ** 2
            pooled += weight * (residuals[k, e] - theta[k, w])
            share += weight * units[k]
        for k in range(len(units)):
            theta[k, w + e] = theta[k, w] + max(pooled / share, 0.0) * units[k]
