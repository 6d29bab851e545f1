"""From the parameters to one condition's mean and covariance, along the edges of the graph."""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import add_row, invert, zeros
from dlcore.fitting.compiled.compiling import inner
from dlcore.fitting.targeted.compiled.layout import (
    ACTIVITY,
    ERROR,
    INPUT,
    LEVEL,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    VARIANCE,
    WANDER,
    WEIGHT,
    Data,
    State,
)
from dlcore.fitting.targeted.compiled.plan import INFLOW, NODE, OUTFLOW, READ, Plan

OWN_LEVEL, INFLOWING, PASSED_ON = range(3)
"""The rows of `levels`."""


class Block(NamedTuple):
    """One Gaussian of the likelihood: that of a condition's rows, or that of their mean."""

    shared: np.ndarray
    own: np.ndarray
    varies: np.ndarray
    sources: np.ndarray
    """The variance that enters at each node."""
    share: float
    """Of a row's variance: 1, or 1 / n for the mean."""
    between: float
    """1 for the mean, which also wanders and is offset, and else 0."""
    total: np.ndarray
    """p × q: what each variable does when a node is pushed. Empty where the graph has no loop."""


@inner
def make_block(data: Data, plan: Plan, state: State, e: int, of_mean: int) -> Block:
    p, q = data.means.shape[1], state.shared.shape[1]
    share, sources = 1 / data.sizes[e] if of_mean else 1.0, np.empty(q)
    for k in range(p):
        sources[k] = share * state.shared[NOISE, k] * state.own[e, VARIANCE, k]
    for k in range(p, q):
        sources[k] = share * state.own[e, VARIANCE, p] + of_mean * state.shared[WANDER, 0]
    own, total = state.own[e], zeros(p * plan.loops, q)
    for k in range(len(total)):
        for j in range(q):
            total[k, j] = (k == j) - own[INPUT, k] * state.shared[WEIGHT + k, j] * own[
                OUTPUT, min(j, p)
            ]
    invert(total)  # its row operations carry the loadings along
    for k in range(len(total)):
        for j in range(p, q):
            total[k, j] = -total[k, j]
    return Block(state.shared, own, data.varies[e], sources, share, 1.0 * of_mean, total)


@inner
def expand(plan: Plan, block: Block, X: np.ndarray) -> np.ndarray:
    """Zᵀ X, where the 5 q columns of Z are the vectors that `plan` names.

    Without loops it is linear in the edges.
    """
    p, q, own = len(plan.order), len(block.sources), block.own
    out = zeros(5 * q, X.shape[1])
    for position in range(p - 1, -1, -1):
        k = plan.order[position]
        for i in range(X.shape[1]):
            out[READ * q + k, i] = X[k, i]
            out[k, i] = 0.0 if plan.loops else X[k, i] + own[OUTPUT, k] * out[OUTFLOW * q + k, i]
        for j in range(len(block.total)):
            for i in range(X.shape[1]):
                out[k, i] += block.total[j, k] * X[j, i]
        for a in range(plan.inputs[k, -1]):
            j = plan.inputs[k, a]
            add_row(out, OUTFLOW * q + j, own[INPUT, k] * block.shared[WEIGHT + k, j], k)
    for j in range(p, q):
        add_row(out, j, 1.0, OUTFLOW * q + j)
        add_row(out, NODE * q + j, block.sources[j], j)
    for k in range(len(block.total)):
        for j in range(q):
            add_row(out, NODE * q + k, block.total[k, j] * block.sources[j], j)
    for position in range(p):
        k = plan.order[position]
        for a in range(plan.inputs[k, -1]):
            j = plan.inputs[k, a]
            weight = own[OUTPUT, min(j, p)] * block.shared[WEIGHT + k, j]
            add_row(out, INFLOW * q + k, weight, NODE * q + j)
        if not plan.loops:
            add_row(out, NODE * q + k, own[INPUT, k], INFLOW * q + k)
            add_row(out, NODE * q + k, block.sources[k], k)
    return out


@inner
def precision(plan: Plan, block: Block) -> tuple[np.ndarray, float, np.ndarray]:
    """(K, −log det K, Zᵀ), where K inverts the block's covariance."""
    p, q = len(plan.order), len(block.sources)
    K = zeros(p, p)
    for k in range(p):
        K[k, k] = 1.0
    Zt = expand(plan, block, K)
    for k in range(p):
        for j in range(p):
            K[k, j] = Zt[NODE * q + k, j]
        K[k, k] += block.share * block.varies[k] * block.shared[ERROR, 0]
        K[k, k] += block.between * block.shared[OFFSET, 0]
    return K, invert(K), Zt


@inner
def levels(plan: Plan, block: Block) -> np.ndarray:
    """For each node: its mean, the mean that flows into it, and the mean that it passes on."""
    shared, own, p = block.shared, block.own, len(block.total)
    out = zeros(3, shared.shape[1])
    for j in range(p):  # at the equilibrium, the sweep below is right in any order
        push = shared[LEVEL, j] + own[MEAN, j]
        out[PASSED_ON, j] += own[ACTIVITY, j]
        for k in range(p):
            push += own[INPUT, j] * shared[WEIGHT + j, k] * own[ACTIVITY, k]
        for k in range(p):
            out[PASSED_ON, k] += own[OUTPUT, k] * block.total[k, j] * push
    for position in range(len(plan.order)):
        k = plan.order[position]
        for a in range(plan.inputs[k, -1]):
            j = plan.inputs[k, a]
            out[INFLOWING, k] += shared[WEIGHT + k, j] * out[PASSED_ON, j]
        out[OWN_LEVEL, k] = shared[LEVEL, k] + own[MEAN, k] + own[INPUT, k] * out[INFLOWING, k]
        out[PASSED_ON, k] = own[OUTPUT, k] * out[OWN_LEVEL, k] + own[ACTIVITY, k]
    return out
