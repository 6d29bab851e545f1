"""States to start a fit from: at random, or near another."""

import numpy as np

from dlcore.fitting.score import canonical_rotation
from dlcore.fitting.targeted.compiled.layout import (
    INPUT,
    MEAN,
    NOISE,
    OFFSET,
    VARIANCE,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.problem import above_least_offset, blank_state, unpack
from dlcore.fitting.targeted.sketching import Recipe


def at_random(data: Data, hidden: int, recipe: Recipe, rng: np.random.Generator) -> State:
    state, p = blank_state(data, hidden), data.means.shape[1]
    spreads = np.repeat([recipe.edge_spread / np.sqrt(p), recipe.loading_spread], [p, hidden])
    state.shared[WEIGHT:], state.shared[NOISE] = rng.normal(size=(p, p + hidden)) * spreads, 0.5
    return state


def widened(data: Data, state: State) -> State:
    """With one more hidden cause, along the axis where the residuals most exceed the model."""
    model, size = unpack(data, state), data.sizes.sum()
    observed, expected = model.residual_pair(data.covariances)
    misses = np.einsum("eij,ej->ei", model.residual_maps(), data.means) - model.intercepts
    scatter = np.tensordot(data.sizes - 1, observed, 1) + misses.T @ misses
    root = np.linalg.cholesky(np.tensordot(data.sizes / size, expected, 1))
    values, vectors = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, scatter / size).T))
    loadings = root @ vectors[:, -1] * np.sqrt(max(values[-1] - 1, 0.05))
    return state._replace(
        shared=np.column_stack([state.shared, np.append(np.zeros(WEIGHT), loadings)])
    )


def narrowed(state: State, hidden: int) -> State:
    """With the strongest hidden causes alone."""
    p = len(state.shared) - WEIGHT
    narrow, loadings = state.shared[:, : p + hidden].copy(), state.shared[WEIGHT:, p:]
    narrow[WEIGHT:, p:] = (loadings @ canonical_rotation(loadings))[:, :hidden]
    return state._replace(shared=narrow)


def within_bounds(data: Data, state: State) -> State:
    """A start may come from a looser C_ψ."""
    own = state.own.copy()
    own[:, VARIANCE, -1] = own[:, VARIANCE, -1].clip(
        data.least[VARIANCE, -1], data.most[VARIANCE, -1]
    )
    return above_least_offset(data, state._replace(own=own))


def with_offsets(data: Data, state: State, declared: np.ndarray) -> State | None:
    """With its minor shifts taken for offsets, if it has several.

    No single change leads there: beside those hits the offsets are nil, and so each hit pays.
    """
    shared, own, free = (array.copy() for array in state)
    sizes, shifted = np.abs(own[:, MEAN, :-1]), free[:, MEAN, :-1]
    minor = shifted & ~declared & ~free[:, INPUT, :-1] & ~free[:, MEAN, -1:]
    minor &= (sizes < sizes.max(axis=1, keepdims=True) / 2) | np.any(
        declared, axis=1, keepdims=True
    )
    if minor.sum() < 2:
        return None
    shared[OFFSET, 0] = min(np.median(sizes[minor]) ** 2 / 2, data.most[OFFSET, 0])
    own[:, MEAN, :-1][minor], shifted[minor] = 0, False
    return State(shared, own, free)
