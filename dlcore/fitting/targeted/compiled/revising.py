"""One change to what a condition hit, where the tests say that it pays."""

import numpy as np

from dlcore.fitting.compiled.compiling import hot, inner
from dlcore.fitting.targeted.compiled.layout import INPUT, MEAN, OUTPUT, VARIANCE, Data, State
from dlcore.fitting.targeted.compiled.prices import price_of_toggling, set_hit
from dlcore.fitting.targeted.compiled.scoring import Optimum
from dlcore.fitting.targeted.compiled.testing import gains_of_hits, worth_of_hits

# A variance that gains this much counts towards the majority that makes a condition broad.
_NOTICEABLE = 4.0


@hot
def _can_toggle(data: Data, free: np.ndarray, e: int, kind: int, k: int) -> bool:
    if k == free.shape[2] - 1:
        return kind == VARIANCE
    comes_with_another = kind < INPUT and (free[e, INPUT, k] or free[e, MEAN, -1])
    return not comes_with_another and (data.varies[e, k] > 0 or kind == OUTPUT)


@hot
def _toggle_best(
    data: Data, state: State, e: int, amounts: np.ndarray, on: bool, beat: float
) -> tuple[float, int, int]:
    """Add or drop the hit that gains most, if more than `beat`. Returns (gain, kind, variable)."""
    best, best_kind, best_k = beat, -1, 0
    for kind in range(OUTPUT + 1):
        for k in range(amounts.shape[1]):
            if state.free[e, kind, k] != on and _can_toggle(data, state.free, e, kind, k):
                surplus = amounts[kind, k] - price_of_toggling(data, state.free, e, kind, k)
                gain = surplus if on else -surplus
                if gain > best:
                    best, best_kind, best_k = gain, kind, k
    if best_kind >= 0:
        set_hit(state, e, best_kind, best_k, on)
    return best, best_kind, best_k


@hot
def _narrow(data: Data, state: State, e: int, worth: np.ndarray) -> float:
    """Keep only the strong shifts of a broad condition, if that pays. Returns the gain."""
    p, gain = worth.shape[1] - 1, data.broad_price
    for k in range(p):
        kept = data.place_prices[e, k]
        for kind in range(INPUT):
            kept += min(worth[kind, k], data.hit_price)
        gain -= min(worth[MEAN, k] + worth[VARIANCE, k], kept)
    if gain <= 0:
        return 0.0
    state.free[e, MEAN, p] = False
    for k in range(p):
        for kind in range(INPUT):
            weak = worth[kind, k] < data.hit_price + data.place_prices[e, k]
            if weak and not state.free[e, INPUT, k]:
                set_hit(state, e, kind, k, False)
    return gain


@hot
def _gain_of_broadening(data: Data, free: np.ndarray, e: int, gains: np.ndarray) -> float:
    p, gain, changed = gains.shape[1] - 1, -data.broad_price, 0
    for k in range(p):
        shifts = free[e, MEAN, k] + free[e, VARIANCE, k]
        gain += gains[MEAN, k] + gains[VARIANCE, k] + shifts * data.hit_price
        gain += (shifts > 0 and not free[e, INPUT, k]) * data.place_prices[e, k]
        changed += shifts > 0 or gains[VARIANCE, k] > _NOTICEABLE
    possible = 2 * changed > p and data.shows_spread[e] > 0 and not free[e, MEAN, p]
    return max(gain, 0.0) if possible else 0.0


@inner
def revise(data: Data, optimum: Optimum, state: State, e: int) -> float:
    """Change condition e in `state`, a copy of the optimum's. Returns the gain that is promised."""
    p, worth = len(optimum.plan.order), worth_of_hits(optimum, e)
    gain = _narrow(data, state, e, worth) if state.free[e, MEAN, p] else 0.0
    if not gain:
        gain = _toggle_best(data, state, e, worth, False, 0.0)[0]
    if gain:
        return gain
    gains, values = gains_of_hits(data, optimum.plan, optimum.state, e)
    broadening = _gain_of_broadening(data, state.free, e, gains)
    gain, kind, k = _toggle_best(data, state, e, gains, True, broadening)
    if kind > MEAN:
        state.own[e, kind, k] = values[kind, k]
    elif kind < 0 and broadening:
        state.free[e, MEAN, p] = True
        for k in range(p):
            state.free[e, MEAN, k] = state.free[e, VARIANCE, k] = True
            state.own[e, VARIANCE, k] = values[VARIANCE, k]
    return gain
