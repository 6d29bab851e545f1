"""Accelerated EM: steps that cost a small fraction of Newton's, to screen starts and graphs.

With H filled in, the model is one weighted regression a variable. Each step also rescales H
(parameter expansion), and every third is extrapolated (SQUAREM, Varadhan and Roland 2008).
"""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, zeros
from dlcore.fitting.compiled.compiling import hot, inner
from dlcore.fitting.variances.compiled.lanes import WIDTH, get, put, spread, total
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.fitting.variances.compiled.regression import (
    regress,
    residual_variance,
    set_equal_shifts,
    set_noise,
)


class Workspace(NamedTuple):
    moments: np.ndarray
    posterior: np.ndarray
    """Cov(H | X), h × h × m."""
    filters: np.ndarray
    """Aᵀ W⁻¹ Γ, h × p × m: times `posterior`, it maps X to E(H | X)."""
    precisions: np.ndarray
    """1 / w, p × m, and 0 for do-targets."""
    residuals: np.ndarray
    scratch: np.ndarray
    gram: np.ndarray


@inner
def workspace(problem: Problem, h: int) -> Workspace:
    p, m = problem.live.shape
    moments = np.empty((p + h, p + h, m))
    for i in range(p):
        copy_into(moments[i], problem.covariances[i])
    return Workspace(
        moments,
        np.empty((h, h, m)),
        np.empty((h, p, m)),
        np.empty((p, m)),
        np.empty((p, m)),
        np.empty((h + 1, m)),
        np.empty((p + h, p + h + 1)),
    )


@hot
def _condition_hidden(problem: Problem, theta: np.ndarray, work: Workspace, scored: bool) -> float:
    """Fill `posterior` by observing one residual at a time. Returns Σ π log det Ω if scored."""
    h, p, m = work.filters.shape
    w, posterior, scratch, log_det = p + h, work.posterior, work.scratch, 0.0
    for e in range(0, m, WIDTH):
        for a in range(h):
            for b in range(h):
                put(posterior, (a, b, e), get(theta, (p + a * h + b, w + e)))
        determinant = spread(1)
        for k in range(p):
            variance, live = get(theta, (k, w + e)), get(problem.live, (k, e))
            put(work.precisions, (k, e), live / variance)
            for a in range(h):
                link = spread(0)
                for b in range(h):
                    link += theta[k, p + b] * get(posterior, (a, b, e))
                put(scratch, (a, e), link)
                variance += theta[k, p + a] * link
            for a in range(h):
                gain = get(scratch, (a, e)) * live / variance
                for b in range(h):
                    put(
                        posterior,
                        (a, b, e),
                        get(posterior, (a, b, e)) - gain * get(scratch, (b, e)),
                    )
            determinant *= variance * live + (1 - live)
            if k % 12 == 11 or k == p - 1:  # few logarithms, and no overflow
                put(scratch, (h, e), determinant)
                determinant = spread(1)
                for lane in range(e, e + WIDTH * scored):
                    log_det += problem.weights[lane] * np.log(scratch[h, lane])
    return log_det


@hot
def expect(
    problem: Problem, inputs: np.ndarray, theta: np.ndarray, work: Workspace, scored: bool
) -> float:
    """The E step: fill in the moments of H. Returns the loss at theta, if scored."""
    h, p, m = work.filters.shape
    moments, posterior, scratch = work.moments, work.posterior, work.scratch
    filters, precisions, misfit = work.filters, work.precisions, spread(0)
    log_det = _condition_hidden(problem, theta, work, scored)
    for e in range(0, m, WIDTH):
        for a in range(h):
            for k in range(p):
                put(filters, (a, k, e), theta[k, p + a] * get(precisions, (k, e)))
            for k in range(p):
                loading = theta[k, p + a] * get(precisions, (k, e))
                for c in range(inputs[k, -1] - h):
                    j = inputs[k, c]
                    put(filters, (a, j, e), get(filters, (a, j, e)) - theta[k, j] * loading)
        for k in range(p):
            for a in range(h):
                even, odd = spread(0), spread(0)  # two sums in flight hide the adder's latency
                for j in range(p):
                    even, odd = odd, even + get(moments, (k, j, e)) * get(filters, (a, j, e))
                put(scratch, (a, e), even + odd)
            for a in range(h):
                entry = spread(0)
                for b in range(h):
                    entry += get(posterior, (a, b, e)) * get(scratch, (b, e))
                put(moments, (p + a, k, e), entry)
                put(moments, (k, p + a, e), entry)
        for a in range(h):
            for b in range(h):
                entry = spread(0)
                for k in range(p):
                    entry += get(moments, (p + a, k, e)) * get(filters, (b, k, e))
                put(scratch, (b, e), entry)
            misfit -= get(problem.weights, (e,)) * get(scratch, (a, e))
            for b in range(a + 1):
                entry = get(posterior, (a, b, e))
                for c in range(h):
                    entry += get(scratch, (c, e)) * get(posterior, (c, b, e))
                put(moments, (p + a, p + b, e), entry)
                put(moments, (p + b, p + a, e), entry)
    for k in range(p * scored):
        residual_variance(moments, inputs, k, inputs[k, -1] - h, theta, work.residuals)
        for e in range(0, m, WIDTH):
            misfit += (
                get(problem.weights, (e,)) * get(precisions, (k, e)) * get(work.residuals, (k, e))
            )
    return log_det + total(misfit)


@hot
def _set_hidden(problem: Problem, theta: np.ndarray, work: Workspace) -> None:
    """Whiten H, since Γ can absorb any linear map of it, then set each Ψ_e."""
    h, p, m = work.filters.shape
    w, moments = p + h, work.moments
    for a in range(p, w):
        for b in range(p, a + 1):
            overlaps = spread(0)
            for e in range(0, m, WIDTH):
                overlaps += (
                    get(problem.weights, (e,)) * get(moments, (a, b, e)) / get(theta, (p, w + e))
                )
            overlap = moments[a, b, 0] if problem.full_hidden else total(overlaps)
            factor = overlap if b < a else 1 - 1 / np.sqrt(overlap)
            for e in range(0, m, WIDTH):
                for j in range(w):
                    put(
                        moments,
                        (a, j, e),
                        get(moments, (a, j, e)) - factor * get(moments, (b, j, e)),
                    )
                for j in range(w):
                    put(
                        moments,
                        (j, a, e),
                        get(moments, (j, a, e)) - factor * get(moments, (j, b, e)),
                    )
    for e in range(1, problem.conditions):
        size = 0.0
        for a in range(p, w):
            size += moments[a, a, e] / h
        size = min(max(size, problem.least_hidden), problem.most_hidden)
        for a in range(h):
            for b in range(h):
                entry = size * (a == b)
                if problem.full_hidden:  # exactly symmetric, and definite despite rounding
                    entry = moments[p + min(a, b), p + max(a, b), e] * (1 + 1e-12 * (a == b))
                theta[p + a * h + b, w + e] = entry


@hot
def _maximise(problem: Problem, inputs: np.ndarray, theta: np.ndarray, work: Workspace) -> None:
    """The M step. Its result meets every constraint, whatever theta was."""
    h, p, m = work.filters.shape
    if h:
        _set_hidden(problem, theta, work)
    precisions = work.precisions
    for k in range(p):
        for e in range(0, m, WIDTH):
            put(precisions, (k, e), get(problem.weights, (e,)) * get(precisions, (k, e)))
        regress(work.moments, precisions, inputs, k, theta, work.gram)
    for k in range(p):
        residual_variance(work.moments, inputs, k, inputs[k, -1], theta, work.residuals)
    for k in range(p):
        set_noise(problem, work.residuals, k, theta)
    if problem.shared_rise:
        set_equal_shifts(problem, work.residuals, theta)


@hot
def _extrapolate(
    problem: Problem, first: np.ndarray, second: np.ndarray, third: np.ndarray, out: np.ndarray
) -> None:
    """Follow the curve through three iterates as far as its bend suggests."""
    p, m = problem.live.shape
    w = out.shape[1] - m
    speed, bend = 0.0, 1e-300
    for k in range(p):
        for j in range(w):
            speed += (second[k, j] - first[k, j]) ** 2
            bend += (third[k, j] - 2 * second[k, j] + first[k, j]) ** 2
    reach = min(max(np.sqrt(speed / bend), 1.0), 30.0)
    for k in range(p if problem.full_hidden else len(out)):
        for j in range(w + m):
            step = second[k, j] - first[k, j]
            value = first[k, j] + reach * (2 * step + reach * (third[k, j] - second[k, j] - step))
            out[k, j] = value if j < w else max(value, 0.3 * third[k, j])


@inner
def run_em(
    problem: Problem, inputs: np.ndarray, theta: np.ndarray, work: Workspace, steps: int
) -> float:
    """Take at most this many steps from theta, in place, and return the loss there.

    On return, `work` holds the moments at theta.
    """
    rows, columns = theta.shape
    first, second, third = zeros(rows, columns), zeros(rows, columns), zeros(rows, columns)
    unextrapolated = np.inf
    for step in range(steps + 1):
        phase = step % 3
        # The first step only restores the constraints, so its loss is not compared.
        scored = step == steps or phase == 2 or (phase == 1 and step > 1)
        loss = expect(problem, inputs, theta, work, scored)
        if phase == 1 and step > 1:
            if not loss <= unextrapolated:
                copy_into(theta, third)
                loss = expect(problem, inputs, theta, work, scored)
            if unextrapolated - loss < 1e-11:
                break
        if step == steps:
            break
        if phase == 2:
            unextrapolated = loss
        if phase:
            copy_into(first if phase == 1 else second, theta)
        _maximise(problem, inputs, theta, work)
        if phase == 2 and step + 1 < steps:
            copy_into(third, theta)
            _extrapolate(problem, first, second, third, theta)
    return loss if loss < np.inf else np.inf
