"""A start whose weights come from the means, with the conditions as instruments.

Weights that take up a hidden cause's work mispredict the means, and false hits or a wandering
hidden cause then mend those. That is a local optimum, which no single change leaves.
"""

import numpy as np

from dlcore.fitting.targeted.compiled.layout import MEAN, NOISE, WANDER, WEIGHT, Data, State
from dlcore.fitting.targeted.problem import blank_state

# A weight stays as it was unless the squared moves of its cause outweigh this.
_RIDGE = 0.05
_LEAST_OWN_SHARE, _SLIGHT_WANDER = 0.2, 0.05


def start_from_means(
    data: Data, declared: np.ndarray, adjacency: np.ndarray, state: State
) -> State | None:
    """With the main hits of `state` alone. None if it shows no sign of that optimum."""
    means, p = data.means, len(adjacency)
    hidden, effects = state.shared.shape[1] - p, state.shared[WEIGHT:, :p].copy()
    hit, broad = state.free[:, :, :p].any(axis=1), state.free[:, MEAN, -1]
    sizes = np.abs(means - means @ effects.T) * hit
    largest = sizes > sizes.max(axis=1, keepdims=True) / 2
    largest &= ~(largest @ adjacency)  # a false hit lies on an effect of a true one
    main = np.where(declared.any(axis=1, keepdims=True), declared, largest)
    main |= broad[:, None] | (data.varies == 0)
    main[0] = False
    mended = (hit & ~main).any() or state.shared[WANDER, 0] > _SLIGHT_WANDER
    if not (hidden and mended and data.sizes[0] > p):
        return None
    for k, parents in enumerate(adjacency.T):
        causes, outcomes = means[~main[:, k]][:, parents], means[~main[:, k], k]
        effects[k, parents] += np.linalg.solve(
            causes.T @ causes + _RIDGE * np.eye(parents.sum()),
            causes.T @ (outcomes - causes @ effects[k, parents]),
        )
    maps = np.eye(p) - effects
    residual = maps @ data.covariances[0] @ maps.T
    values, vectors = np.linalg.eigh(residual)
    loadings = vectors[:, -hidden:] * np.sqrt(np.abs(values[-hidden:] - values[:-hidden].mean()))
    noise = residual.diagonal() - (loadings**2).sum(axis=1)
    shared, own, free = start = blank_state(data, hidden)
    shared[WEIGHT:] = np.hstack([effects, loadings])
    shared[NOISE, :p] = np.max(
        [noise, _LEAST_OWN_SHARE * residual.diagonal(), data.least[NOISE, :p]], axis=0
    )
    own[broad], free[broad] = state.own[broad], state.free[broad]
    shifted = main & (data.varies > 0)
    own[:, MEAN, :p][shifted], free[:, MEAN, :p][shifted] = (means @ maps.T)[shifted], True
    return start
