"""A sketch of the graph: EM on all allowed edges at once, in both directions, under a penalty.

With loops allowed there is no causal order to be stuck in. Each weight pays a ridge that follows
its own size, which acts first like the lasso and later like a price an edge. A mean that does not
fit gets a variance of its own in the same way, and so becomes a hit. Offsets are taken to enter
before the graph and knock-outs as extra noise, which the exact fit then corrects.
"""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into, dot, invert, product, zeros
from dlcore.fitting.compiled.compiling import hot, inner, kernel

RIDGE, SOFTNESS, HIT_RIDGE, HIT_SOFTNESS, MOST_WANDER, OFFSET, MOMENTUM = range(7)
"""The columns of a schedule, which has a row a step."""
FREE_MEAN = 1e4
"""The slack of a declared target."""
# Under this softness a weight that has died stays dead, so it leaves the regressions.
_HARD, _DEAD = 0.02, 1e-3
_CHANGED_VARIANCE, _LEAST_RATIO, _GAIN_INERTIA = 10.0, 0.5, 5.0
INHIBITED = 0.7


class Pooled(NamedTuple):
    """The data in groups. Group 0 pools the conditions whose covariance is like the control's."""

    scatters: np.ndarray
    freedoms: np.ndarray
    group_of: np.ndarray
    means: np.ndarray
    sizes: np.ndarray
    declared: np.ndarray
    floors: np.ndarray


class Sketch(NamedTuple):
    weights: np.ndarray
    """p × (q + 1): [B | Γ | c]."""
    noise: np.ndarray
    ratios: np.ndarray
    """By group and variable: the noise variance over the control's. Infinite for a constant."""
    gains: np.ndarray
    """By group and input: the share of its effects that is kept. Only those not 1 are fitted."""
    passed_on: np.ndarray
    """m × (q + 1): each condition's mean inputs, the hidden causes and a 1 included."""
    slacks: np.ndarray
    """m × p: the variance of each mean's own shift, in units of the noise."""
    misses: np.ndarray
    """m × p: the square of what the inputs leave of each mean, in the same units."""
    wander: np.ndarray
    """One number."""


@inner
def _fill_group(data: Pooled, sketch: Sketch, g: int, moments: np.ndarray) -> None:
    """The E step of one group: its scatter of (X, H)."""
    weights, (p, width) = sketch.weights, sketch.weights.shape
    h = width - 1 - p
    posterior, filters = zeros(h, h), zeros(h, p)
    for a in range(h):
        posterior[a, a] = 1.0
        for k in range(p):
            loading = weights[k, p + a] / (sketch.noise[k] * sketch.ratios[g, k])
            filters[a, k] += loading
            for b in range(h):
                posterior[a, b] += loading * weights[k, p + b]
            for j in range(p):
                filters[a, j] -= loading * weights[k, j] * sketch.gains[g, j]
    invert(posterior)
    filters = product(posterior, filters)
    crossed = product(filters, data.scatters[g])
    copy_into(moments, data.scatters[g])
    for a in range(h):
        for k in range(p):
            moments[p + a, k] = moments[k, p + a] = crossed[a, k]
        for b in range(h):
            moments[p + a, p + b] = dot(crossed[a], filters[b]) + data.freedoms[g] * posterior[a, b]


@hot
def _mean_weight(data: Pooled, sketch: Sketch, e: int, k: int, offset: float) -> float:
    ratio = min(sketch.ratios[data.group_of[e], k], FREE_MEAN)
    return 1 / (ratio / data.sizes[e] + offset + sketch.slacks[e, k])


@hot
def _fill_mean(
    data: Pooled, sketch: Sketch, e: int, step: np.ndarray, posterior: np.ndarray, pull: np.ndarray
) -> float:
    """The E step of one mean, and then its slacks. Returns its share of the hidden wander."""
    weights, inputs, p, h = sketch.weights, sketch.passed_on[e], len(sketch.noise), len(posterior)
    for a in range(h):
        inputs[p + a] = pull[a] = 0.0
        for b in range(h):
            posterior[a, b] = (a == b) / (1 / data.sizes[e] + sketch.wander[0])
    for k in range(p):
        miss = data.means[e, k] - dot(inputs, weights[k])
        for a in range(h):
            loading = weights[k, p + a] * _mean_weight(data, sketch, e, k, step[OFFSET])
            pull[a] += loading / sketch.noise[k] * miss
            for b in range(h):
                posterior[a, b] += loading / sketch.noise[k] * weights[k, p + b]
    invert(posterior)
    wander, usual = 0.0, 1 / data.sizes[e] + step[OFFSET]
    for a in range(h):
        inputs[p + a] = dot(posterior[a], pull)
        wander += (inputs[p + a] ** 2 + posterior[a, a] - 1 / data.sizes[e]) / h
    for k in range(p):
        miss = sketch.misses[e, k] = (
            data.means[e, k] - dot(inputs, weights[k])
        ) ** 2 / sketch.noise[k]
        slack = (miss + step[HIT_SOFTNESS] * np.sqrt(miss * usual)) / step[HIT_RIDGE] - usual
        sketch.slacks[e, k] = FREE_MEAN if data.declared[e, k] else max(slack, 0.0) * (e > 0)
    return wander


@inner
def _fit_changes(data: Pooled, sketch: Sketch, e: int, moments: np.ndarray) -> None:
    """Set the variance ratios and the inhibitors of a condition that is a group of its own."""
    g, p, weights = data.group_of[e], len(sketch.noise), sketch.weights
    maps, inputs = zeros(p, len(moments)), sketch.passed_on[e]
    for k in range(p):
        for j in range(len(moments)):
            maps[k, j] = (k == j) - weights[k, j] * sketch.gains[g, j]
    crossed = product(maps, moments)
    for k in range(p):
        ratio = max(dot(crossed[k], maps[k]) / (data.freedoms[g] * sketch.noise[k]), 1e-9)
        changed = data.freedoms[g] * (ratio - 1 - np.log(ratio)) > _CHANGED_VARIANCE
        if sketch.ratios[g, k] < np.inf:  # a low ratio would reward cutting a knock-out's causes
            sketch.ratios[g, k] = max(ratio, _LEAST_RATIO) if changed else 1.0
    for j in range(p):
        if sketch.gains[g, j] != 1:
            pull, mean_pull, reach = 0.0, 0.0, 0.0
            for k in range(p):
                weight = weights[k, j] / (sketch.noise[k] * sketch.ratios[g, k])
                pull += weight * crossed[k, j]
                mean_pull += weight * (data.means[e, k] - dot(inputs, weights[k]))
                reach += weight * weights[k, j]
            gain = sketch.gains[g, j] + pull / (reach * moments[j, j] + _GAIN_INERTIA)
            sketch.gains[g, j] = min(max(gain, 0.0), 0.999)
            moved = inputs[j] + mean_pull / (reach + _GAIN_INERTIA / data.sizes[e])
            inputs[j] = moved if gain < INHIBITED else data.means[e, j]


@hot
def _add_mean_row(
    gram: np.ndarray, row: np.ndarray, n: int, posterior: np.ndarray, weight: float
) -> None:
    """The regression's n entries end with the hidden causes, the level and the response."""
    first = n - 2 - len(posterior)
    for a in range(n):
        for b in range(np.uint64(a), np.uint64(n)):
            gram[a, b] += weight * row[a] * row[b]
    for a in range(len(posterior)):
        for b in range(a, len(posterior)):
            gram[first + a, first + b] += weight * posterior[a, b]


class _Work(NamedTuple):
    moments: np.ndarray
    """By group. Group 0 also holds its means, as if none were hit."""
    posteriors: np.ndarray
    total: np.ndarray
    """(I − B)⁻¹."""
    gram: np.ndarray
    inputs: np.ndarray
    row: np.ndarray
    change: np.ndarray


@hot
def _gather(data: Pooled, sketch: Sketch, k: int, n: int, offset: float, work: _Work) -> None:
    """The weighted moments of the n `inputs`, of which k is the last."""
    gram, inputs, row = work.gram, work.inputs, work.row
    for a in range(n):
        for b in range(a, n):
            gram[a, b] = work.moments[0, inputs[a], inputs[b]]
    for e in range(len(data.sizes)):
        g, weight = data.group_of[e], _mean_weight(data, sketch, e, k, offset)
        if g:
            for a in range(n):
                row[a] = sketch.gains[g, inputs[a]] if a < n - 1 else 1.0
            for a in range(n):
                scale, source = row[a] / sketch.ratios[g, k], work.moments[g, inputs[a]]
                for b in range(np.uint64(a), np.uint64(n)):
                    gram[a, b] += scale * row[b] * source[inputs[b]]
        elif sketch.slacks[e, k]:
            weight -= 1 / (1 / data.sizes[e] + offset)
        else:
            continue
        for a in range(n):
            row[a] = sketch.passed_on[e, inputs[a]] if a < n - 1 else data.means[e, k]
        _add_mean_row(gram, row, n, work.posteriors[e], weight)


@hot
def _fit_row(
    data: Pooled, sketch: Sketch, k: int, prices: np.ndarray, step: np.ndarray, work: _Work
) -> None:
    """The M step of variable k. `prices` by cause: infinite if forbidden, and 0 if imposed.

    det(I − B) is linear in row k, so that row is proportional to gram⁻¹ times column k of `total`.
    """
    weights, p, (_, _, total, gram, inputs, row, change) = sketch.weights[k], len(prices), work
    n, rows = 0, 0.0
    for j in range(len(weights)):
        alive = step[SOFTNESS] > _HARD or abs(weights[j]) > _DEAD
        if j >= p or prices[j] == 0 or (prices[j] < np.inf and alive):
            inputs[n] = j
            n += 1
    inputs[n] = k
    n += 1
    _gather(data, sketch, k, n, step[OFFSET], work)
    for a in range(n):
        j = inputs[a]
        gram[a, a] += 1e-6
        gram[a, n] = total[j, k] if j < p else 0.0
        if j < p and j != k:
            size = weights[j] ** 2 + step[SOFTNESS] * abs(weights[j]) + _DEAD**2
            gram[a, a] += prices[j] * step[RIDGE] * sketch.noise[k] / size
    for a in range(n):
        for b in range(a + 1, n):
            factor = gram[a, b] / gram[a, a]
            for c in range(np.uint64(b), np.uint64(n + 1)):
                gram[b, c] -= factor * gram[a, c]
    norm = 0.0
    for a in range(n - 1, -1, -1):
        row[a] = gram[a, n]
        for b in range(a + 1, n):
            row[a] -= gram[a, b] * row[b]
        row[a] /= gram[a, a]
        norm += gram[a, n] ** 2 / gram[a, a]
    for e in range(len(data.sizes)):
        rows += data.sizes[e] * (sketch.ratios[data.group_of[e], k] < np.inf)
    sketch.noise[k] = min(max(norm / row[n - 1] ** 2 / rows, data.floors[k]), 100.0)
    for j in range(p):
        change[j] = 0.0
    a = 0
    for j in range(len(weights)):
        old, weights[j] = weights[j], 0.0
        if a < n - 1 and inputs[a] == j:
            weights[j] = -row[a] / row[n - 1]
            a += 1
        for i in range(p * (j < p and old != weights[j])):
            change[i] += (old - weights[j]) * total[j, i]
    growth = 1 + change[k]
    for j in range(p):  # Sherman and Morrison
        factor = total[j, k] / growth
        for i in range(p):
            total[j, i] -= factor * change[i]


@hot
def _run_ahead(weights: np.ndarray, last: np.ndarray, momentum: float, total: np.ndarray) -> None:
    """Carry each weight on in the direction of its last step, short of a change of sign."""
    p = len(weights)
    for k in range(p):
        for j in range(weights.shape[1]):
            weight = weights[k, j]
            if weight * last[k, j] > 0:
                ahead = momentum * (weight - last[k, j])
                weights[k, j] += ahead if j >= p or ahead / weight > -0.5 else -0.5 * weight
            last[k, j] = weight
        for j in range(p):
            total[k, j] = (k == j) - weights[k, j]
    invert(total)


@kernel
def sketch_steps(data: Pooled, sketch: Sketch, prices: np.ndarray, schedule: np.ndarray) -> None:
    """Move the sketch in place. `prices` has row = effect."""
    (m, p), width = data.means.shape, sketch.weights.shape[1]
    h, groups, last = width - 1 - p, len(data.freedoms), zeros(p, width)
    work = _Work(
        np.empty((groups, width, width)),
        np.empty((m, h, h)),
        zeros(p, p),
        zeros(width + 2, width + 2),
        np.empty(width + 1, np.uint32),
        np.empty(width + 1),
        np.empty(width),
    )
    for number in range(len(schedule)):
        step, wander = schedule[number], 0.0
        _run_ahead(sketch.weights, last, step[MOMENTUM], work.total)
        for g in range(groups):
            for j in range(width):
                work.moments[g, j, -1] = work.moments[g, -1, j] = 0.0
            _fill_group(data, sketch, g, work.moments[g])
        scales = np.empty(h)
        for a in range(h):
            scales[a] = np.sqrt((work.moments[0, p + a, p + a] + 1) / (data.freedoms[0] + 1))
        for e in range(m):
            wander += _fill_mean(data, sketch, e, step, work.posteriors[e], work.row) / m
            if not data.group_of[e]:
                weight, inputs = 1 / (1 / data.sizes[e] + step[OFFSET]), sketch.passed_on[e]
                for i in range(width):
                    for j in range(width):
                        work.moments[0, i, j] += weight * inputs[i] * inputs[j]
                for a in range(h):
                    for b in range(h):
                        work.moments[0, p + a, p + b] += weight * work.posteriors[e, a, b]
            elif number % 2:
                _fit_changes(data, sketch, e, work.moments[data.group_of[e]])
        sketch.wander[0] = min(max(wander, 1e-3), step[MOST_WANDER])
        for k in range(p):
            _fit_row(data, sketch, k, prices[k], step, work)
        for k in range(p):  # Γ takes over the scale of H (parameter expansion)
            for a in range(h):
                sketch.weights[k, p + a] *= scales[a]
