"""What the conditions' means say of an edge by themselves: whether its effect follows its cause.

Real data never fit exactly. A false edge or loop can then gain much by mending a covariance, while
a false hit excuses what it does to the means. No price keeps those out, so a search checks them.
"""

import numpy as np

from dlcore.fitting.targeted.compiled.layout import (
    ERROR,
    INPUT,
    LEVEL,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    WANDER,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.problem import hits_of
from dlcore.graph.reach import acyclic_part, on_loops, reachable
from dlcore.model.thresholds import (
    FOLLOWED_WITHIN,
    LOOP_DEVIATIONS,
    REFUTED,
    UNFOLLOWED,
    UNFOLLOWED_DEVIATIONS,
)


def shown_by_means(
    data: Data, state: State, edges: np.ndarray, deviations: float = LOOP_DEVIATIONS
) -> np.ndarray:
    """Of these `edges`, those whose weight comes back in a regression of means on means.

    Each effect is regressed on all its causes, over the conditions that leave its equation alone.
    """
    (shared, _, free), p = state, len(edges)
    shown, levels = np.zeros_like(edges), np.ones((len(data.sizes), 1))
    for k in np.flatnonzero(edges.any(axis=0)):
        weights = shared[WEIGHT + k, :p]
        parents = np.flatnonzero(weights)
        kept = ~free[:, :, k].any(axis=1) & ~free[:, OUTPUT, parents].any(axis=1)
        causes = np.hstack([data.means[:, parents], levels])
        weighted = causes.T * (kept / _mean_variances(data, state)[:, k])
        covariance = np.linalg.inv(weighted @ causes + 1e-6 * np.eye(len(parents) + 1))
        found = (covariance @ weighted @ data.means[:, k])[:-1] * np.sign(weights[parents])
        clear = found > deviations * np.sqrt(covariance.diagonal()[:-1])
        shown[parents, k] = clear & (found * FOLLOWED_WITHIN > np.abs(weights[parents]))
    return shown & edges


def refuted_by_means(data: Data, state: State) -> np.ndarray:
    """The edges that would have moved their effect far, in a condition that left it where it was.

    Only a hit that cancels the move exactly could explain that, unless the effect was cut off.
    """
    (shared, own, _), p = state, data.means.shape[1]
    weights, refuted = shared[WEIGHT:, :p], np.zeros((p, p), dtype=bool)
    errors = np.sqrt(1 / data.sizes + 1 / data.sizes[0] + 2 * shared[OFFSET, 0])[:, None]
    expected = own[:, INPUT, :p].clip(0, 1) * (data.means @ weights.T)
    seen, undeclared = np.abs(data.means) + 2 * errors, data.place_prices > 0
    for e, k in np.argwhere((np.abs(expected) > REFUTED * seen) & undeclared):
        refuted[(data.means[e] * weights[k] * expected[e, k]).argmax(), k] = True
    return refuted


def unfollowed(data: Data, state: State) -> np.ndarray:
    """The edges whose cause was shifted directly, and whose effect, not hit, hardly followed."""
    (shared, _, free), p = state, data.means.shape[1]
    weights, hit = shared[WEIGHT:, :p], hits_of(state).any
    misses = data.means - data.means @ weights.T - shared[LEVEL, :p]
    e, j = np.nonzero(free[:, MEAN, :p])
    moves = data.means[e, j, None] * weights.T[j]
    short = -misses[e] * np.sign(moves) * ~hit[e]
    errors = np.sqrt(_mean_variances(data, state))[e]
    clear = (short > (1 - UNFOLLOWED) * np.abs(moves)) & (short > UNFOLLOWED_DEVIATIONS * errors)
    # Under an inhibitor an effect may well move against its cause's level.
    against = free[e, OUTPUT, :p].any(axis=1, keepdims=True) & (
        short > (1 + UNFOLLOWED) * np.abs(moves)
    )
    clear &= ~against & (np.abs(moves) > 2 * errors)
    return np.asarray(np.eye(p, dtype=bool)[j].T @ clear)


def _mean_variances(data: Data, state: State) -> np.ndarray:
    """m × p: of each mean, given those of its causes."""
    shared, p = state.shared, data.means.shape[1]
    squares = shared[WEIGHT:] ** 2
    reach, hidden = 1 + squares[:, :p].sum(axis=1), squares[:, p:].sum(axis=1)
    within = shared[NOISE, :p] + hidden + shared[ERROR, 0] * reach
    return within / data.sizes[:, None] + shared[WANDER, 0] * hidden + shared[OFFSET, 0] * reach


def graph_of_weights(
    data: Data, state: State, least: float, required: np.ndarray, precedes: np.ndarray
) -> np.ndarray:
    """The weights above `least` that the means do not refute, and the `required` edges.

    By falling strength, an edge may close a loop while the means show all edges on loops. No path
    may run against `precedes`.
    """
    p, shared = len(required), state.shared.copy()
    strengths = np.abs(shared[WEIGHT:, :p].T)
    strengths *= (strengths > least) & ~refuted_by_means(data, state)
    graph = acyclic_part(strengths, required, precedes)
    closing = (strengths > 0) & ~graph
    shared[WEIGHT:, :p] *= (graph | closing).T
    shown = required | shown_by_means(
        data, state._replace(shared=shared), on_loops(graph | closing)
    )
    closing &= shown
    for cause, effect in np.argwhere(closing)[np.argsort(-strengths[closing])]:
        graph[cause, effect] = True
        graph[cause, effect] = not (reachable(graph).T & (graph & ~shown | precedes)).any()
    return graph
