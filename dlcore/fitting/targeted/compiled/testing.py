"""What each hit is worth: Wald's test for those that are fitted, and score tests for the others."""

import numpy as np

from dlcore.fitting.compiled.arrays import add_row, dot, product, zeros
from dlcore.fitting.compiled.compiling import hot, inner
from dlcore.fitting.targeted.compiled.layout import (
    INPUT,
    MEAN,
    NOISE,
    OUTPUT,
    OWN_KINDS,
    VARIANCE,
    Data,
    State,
)
from dlcore.fitting.targeted.compiled.plan import AT, INFLOW, KIND, NODE, OUTFLOW, PLACE, ROW, Plan
from dlcore.fitting.targeted.compiled.propagation import (
    OWN_LEVEL,
    expand,
    levels,
    make_block,
    precision,
)
from dlcore.fitting.targeted.compiled.scoring import Optimum, sampling_variance

_LEAST_FIRST_RATIO, _MOST_FIRST_GAIN = 0.05, 2.0


@inner
def worth_of_hits(optimum: Optimum, e: int) -> np.ndarray:
    """By kind and variable, the rise in loss from dropping each hit of condition e."""
    plan, own = optimum.plan, optimum.state.own[e]
    worth = zeros(OWN_KINDS, own.shape[1])
    for t in range(plan.first_term[e + 1], plan.first_term[e + 2]):
        kind, k = plan.terms[t, KIND], plan.terms[t, PLACE]
        if plan.terms[t, AT] == k:
            value = own[kind, k]
            # A ratio is tested on the log scale, where its error does not depend on its size.
            size = value * np.log(value) if kind == VARIANCE else value - (INPUT <= kind <= OUTPUT)
            variance = sampling_variance(plan, optimum.factor, e + 1, plan.terms[t, ROW])
            worth[min(kind, OUTPUT), k] += size**2 / (variance + 1e-300)
    return worth


@inner
def _mean_gains(data: Data, plan: Plan, state: State, e: int) -> np.ndarray:
    """Of shifting each variable, and then of shifting what each passes on, beyond the hits."""
    p, q = len(plan.order), state.shared.shape[1]
    block = make_block(data, plan, state, e, 1)
    level = levels(plan, block)
    K, _, Zt = precision(plan, block)
    ZtK, gram, gains = expand(plan, block, K), zeros(2 * p, 2 * p + 1), np.empty(2 * p)
    for a in range(2 * p):
        row = ZtK[a if a < p else OUTFLOW * q + a - p]
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = dot(row, Zt[b if b < p else OUTFLOW * q + b - p])
        for k in range(p):
            gram[a, -1] += row[k] * (data.means[e, k] - level[OWN_LEVEL, k])
    for a in range(2 * p):
        if state.free[e, MEAN if a < p else OUTPUT, a % p]:
            pivot = gram[a, a] + 1e-12
            for b in range(2 * p):
                if b != a:
                    add_row(gram, b, -gram[b, a] / pivot, a)
            add_row(gram, a, -1.0, a)
    for a in range(2 * p):
        shift = gram[a, -1] / (gram[a, a] + 1e-9)
        gains[a] = shift * gram[a, -1] * (abs(shift) > data.least_changes[0])
    return gains


@hot
def _variance_gain(seen: float, expected: float, variance: float) -> tuple[float, float]:
    """A row's exact gain from the best change in one `variance`, and that change."""
    ratio = max(seen / (expected + 1e-300), 1e-9)
    rise = max(ratio - 1, -variance * expected, -0.999)
    return rise * ratio / (1 + rise) - np.log(1 + rise), rise / (expected + 1e-300)


@inner
def gains_of_hits(data: Data, plan: Plan, state: State, e: int) -> tuple[np.ndarray, np.ndarray]:
    """By kind and variable, the fall in loss from each new hit of condition e, and its start."""
    p, q, own = len(plan.order), state.shared.shape[1], state.own[e]
    block, rows = make_block(data, plan, state, e, 0), (data.sizes[e] - 1) * data.shows_spread[e]
    K, _, Zt = precision(plan, block)
    ZtK, of_means = expand(plan, block, K), _mean_gains(data, plan, state, e)
    seen = product(ZtK, data.covariances[e])
    gains, values = zeros(OWN_KINDS, p + 1), zeros(OWN_KINDS, p + 1)
    for k in range(p):
        noise = state.shared[NOISE, k]
        gain, rise = _variance_gain(dot(seen[k], ZtK[k]), dot(ZtK[k], Zt[k]), block.sources[k])
        gains[MEAN, k], gains[VARIANCE, k] = (
            of_means[k],
            rows * gain * (not state.free[e, VARIANCE, k]),
        )
        values[VARIANCE, k] = max(own[VARIANCE, k] + rise / noise, _LEAST_FIRST_RATIO)
        slight = 1 / data.least_changes[1] < values[VARIANCE, k] < data.least_changes[1]
        if slight or data.steady[e, k]:
            gains[VARIANCE, k] = 0.0
        for kind in range(INPUT + data.steady[e, k], OUTPUT + 1):
            u, v = (k, INFLOW * q + k) if kind == INPUT else (OUTFLOW * q + k, NODE * q + k)
            expected = dot(ZtK[u], Zt[v])
            slope = dot(seen[u], ZtK[v]) - expected
            curvature = dot(ZtK[u], Zt[u]) * dot(ZtK[v], Zt[v]) + expected**2 + 1e-9
            gains[kind, k] = (
                rows * slope**2 / curvature * (abs(slope) > data.least_changes[2] * curvature)
            )
            values[kind, k] = min(max(1 + slope / curvature, 0.0), _MOST_FIRST_GAIN)
            if gains[kind, k] > data.hit_price:  # the weights must show it, whatever comes with it
                shifts = gains[MEAN, k] + gains[VARIANCE, k]
                gains[kind, k] += shifts if kind == INPUT else of_means[p + k]
    slope, curvature = 0.0, 1e-9
    for a in range(p, q):
        slope += dot(seen[a], ZtK[a]) - dot(ZtK[a], Zt[a])
        for b in range(p, q):
            curvature += dot(ZtK[a], Zt[b]) ** 2
    rise = min(max(slope / curvature, data.least[VARIANCE, p] - 1), data.most[VARIANCE, p] - 1)
    gains[VARIANCE, p], values[VARIANCE, p] = rows * rise * (slope - rise * curvature / 2), 1 + rise
    return gains, values
