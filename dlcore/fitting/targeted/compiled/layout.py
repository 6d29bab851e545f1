"""The data and the parameters as the kernels take them."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import copy_into
from dlcore.fitting.compiled.compiling import hot, inner

MEAN, VARIANCE, INPUT, OUTPUT, ACTIVITY, LEVEL, NOISE, WANDER, OFFSET, ERROR, WEIGHT = range(11)
"""The kinds of parameter. The first five belong to one condition."""
OWN_KINDS = 5


class Data(NamedTuple):
    covariances: np.ndarray
    """m × p × p."""
    means: np.ndarray
    sizes: np.ndarray
    varies: np.ndarray
    """m × p: 0 for a constant, which has no measurement error, and else 1."""
    shows_spread: np.ndarray
    """By condition: 0 if it is too small to show a change of variance or weight, and else 1."""
    steady: np.ndarray
    """m × p, true where a variable plainly keeps its spread, and so its noise and its inputs."""
    least: np.ndarray
    """Bounds, by kind and by column: (WEIGHT + 1) × (p + 1)."""
    most: np.ndarray
    hit_price: float
    """For each way in which a variable is hit."""
    place_prices: np.ndarray
    """m × p: for being hit at all."""
    broad_price: float
    least_changes: tuple[float, float, float]
    """Of a new hit: a shift, a factor on a variance, and a share of the weights."""


class State(NamedTuple):
    shared: np.ndarray
    own: np.ndarray
    free: np.ndarray


@hot
def copy_condition(target: State, source: State, e: int) -> None:
    for kind in range(OWN_KINDS):
        for k in range(source.own.shape[2]):
            target.own[e, kind, k] = source.own[e, kind, k]
            target.free[e, kind, k] = source.free[e, kind, k]


@inner
def copied(state: State) -> State:
    shape = state.own.shape
    copy = State(np.empty(state.shared.shape), np.empty(shape), np.empty(shape, np.bool_))
    copy_into(copy.shared, state.shared)
    for e in range(len(state.own)):
        copy_condition(copy, state, e)
    return copy
