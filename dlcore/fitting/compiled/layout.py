"""The data as the kernels take them."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from dlcore.fitting.compiled.compiling import hot, inner

SHIFT, EQUAL, FREE = range(3)

plain = cast(Callable[[int], int], np.int64)
"""Wraps a constant argument, since numba compiles the callee once more for each literal."""


class Problem(NamedTuple):
    covariances: np.ndarray
    """p × p × m."""
    conditions: int
    """How many of the m are real. The rest fill the last lanes, and have weight 0."""
    total_size: int
    weights: np.ndarray
    """π, by condition."""
    live: np.ndarray
    """p × m: 0 for a do-target, else 1."""
    shares: np.ndarray
    """p × m: `weights` times `live`."""
    floors: np.ndarray
    """p × m: the least noise variance."""
    shift_units: np.ndarray
    """What an equal shift in the data's own units adds to each scaled variable's variance."""
    noise: int
    least_hidden: float
    """Bounds on 1 + ψ."""
    most_hidden: float
    full_hidden: bool


@inner
def list_inputs(adjacency: np.ndarray, h: int) -> np.ndarray:
    """The `inputs` of a graph given with row = cause."""
    p = len(adjacency)
    inputs = np.empty((p, p + h + 2), np.int64)
    for k in range(p):
        count = 0
        for j in range(p + h):
            if j >= p or adjacency[j, k]:
                inputs[k, count] = j
                count += 1
        inputs[k, count] = k
        inputs[k, p + h + 1] = count
    return inputs


@inner
def zeros(rows: int, columns: int) -> np.ndarray:
    matrix = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            matrix[i, j] = 0.0
    return matrix


@hot
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]
