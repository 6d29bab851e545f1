"""What hits cost, and which of their parameters go together."""

import numpy as np

from dlcore.fitting.compiled.compiling import hot
from dlcore.fitting.targeted.compiled.layout import (
    ACTIVITY,
    INPUT,
    MEAN,
    OUTPUT,
    OWN_KINDS,
    VARIANCE,
    Data,
    State,
)


@hot
def _price(data: Data, e: int, k: int, shifts: int, others: int, broad: bool) -> float:
    count = others + (0 if broad else shifts)
    return count * data.hit_price + (count > 0) * data.place_prices[e, k]


@hot
def variable_price(data: Data, free: np.ndarray, e: int, k: int) -> float:
    shifts = free[e, MEAN, k] + free[e, VARIANCE, k]
    return _price(data, e, k, shifts, free[e, INPUT, k] + 2 * free[e, OUTPUT, k], free[e, MEAN, -1])


@hot
def total_price(data: Data, free: np.ndarray) -> float:
    total = 0.0
    for e in range(len(free)):
        total += free[e, MEAN, -1] * data.broad_price + free[e, VARIANCE, -1] * data.hit_price
        for k in range(free.shape[2] - 1):
            total += variable_price(data, free, e, k)
    return total


@hot
def price_of_toggling(data: Data, free: np.ndarray, e: int, kind: int, k: int) -> float:
    """What adding this hit would cost, or dropping it would save."""
    if k == free.shape[2] - 1:
        return data.hit_price
    shifts = (free[e, MEAN, k] != (kind == MEAN)) + (free[e, VARIANCE, k] != (kind == VARIANCE))
    others = (free[e, INPUT, k] != (kind == INPUT)) + 2 * (free[e, OUTPUT, k] != (kind == OUTPUT))
    after = _price(data, e, k, 2 if kind == INPUT else shifts, others, free[e, MEAN, -1])
    return abs(after - variable_price(data, free, e, k))


@hot
def set_hit(state: State, e: int, kind: int, k: int, on: bool) -> None:
    """A knock-out brings its own mean and variance, and an inhibitor its activity."""
    for other in range(OWN_KINDS):
        with_knockout = on and kind == INPUT and other < INPUT
        if other == kind or with_knockout or (kind == OUTPUT and other == ACTIVITY):
            state.free[e, other, k] = on
            if not on:
                state.own[e, other, k] = 1.0 * (MEAN < other < ACTIVITY)
