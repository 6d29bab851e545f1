"""The loss, its gradient and its expected Hessian.

A block with covariance K⁻¹, n degrees of freedom and scatter S costs −n log det K + tr(K S). With
G = Zᵀ K Z, a term (u, v) of slope s, and for a mean's residual r a slope t:

    gradient      2 s uᵀ (n K − K S K) v  −  2 t uᵀ K r
    Hessian       2 n s s' (G[u,u'] G[v,v'] + G[u,v'] G[v,u'])  +  2 t t' G[u,u']

Conditions that differ from the control in their mean alone share their blocks.
"""

from typing import NamedTuple

import numpy as np

from dlcore.fitting.compiled.arrays import dot, product, transposed, zeros
from dlcore.fitting.compiled.compiling import hot, inner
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
from dlcore.fitting.targeted.compiled.plan import (
    AT,
    COLUMN,
    KIND,
    NODE,
    OUTFLOW,
    PLACE,
    READ,
    ROW,
    Plan,
    U,
    V,
)
from dlcore.fitting.targeted.compiled.propagation import (
    INFLOWING,
    OWN_LEVEL,
    PASSED_ON,
    Block,
    expand,
    levels,
    make_block,
    precision,
)

# Beside so many rows, how one mean scatters adds nothing to the Hessian of most parameters.
_SLIGHT = 1 / 30


class Sums(NamedTuple):
    system: np.ndarray
    """In the layout of `arrow`. Empty if only the loss is wanted."""
    pulls: np.ndarray
    """Minus the gradient in every possible edge, with row = cause. Skipped if empty."""
    terms: np.ndarray
    """Room for the terms that move one block, a column each."""
    slopes: np.ndarray


@hot
def _covariance_slope(block: Block, kind: int, k: int, j: int) -> float:
    own, p = block.own, len(block.varies)
    if kind == WEIGHT:
        return own[INPUT, k] * own[OUTPUT, min(j, p)]
    if kind == NOISE:
        return block.share * own[VARIANCE, k] / 2
    if kind == VARIANCE:
        return block.share * (block.shared[NOISE, k] if k < p else 1.0) / 2
    if kind == ERROR:
        return block.share * block.varies[k] / 2
    if kind >= WANDER:
        return block.between / 2
    return 1.0 * (INPUT <= kind <= OUTPUT)


@hot
def _mean_slope(own: np.ndarray, level: np.ndarray, kind: int, k: int, j: int) -> float:
    if kind == WEIGHT:
        return own[INPUT, k] * level[PASSED_ON, j]
    if kind == INPUT:
        return level[INFLOWING, k]
    if kind == OUTPUT:
        return level[OWN_LEVEL, k]
    return 1.0 * (kind == MEAN or ACTIVITY <= kind <= LEVEL)


@hot
def _gather(plan: Plan, block: Block, e: int, level: np.ndarray, sums: Sums) -> int:
    """List the terms that move the mean, or with an empty `level` the covariance."""
    n = 0
    for turn in range(2):
        part = 0 if turn else e + 1
        for t in range(plan.first_term[part], plan.first_term[part + 1]):
            kind, k, j = plan.terms[t, KIND], plan.terms[t, AT], plan.terms[t, PLACE]
            if len(level):
                sums.slopes[n] = _mean_slope(block.own, level, kind, k, j)
            else:
                sums.slopes[n] = _covariance_slope(block, kind, k, j)
            sums.terms[ROW, n], sums.terms[COLUMN, n] = plan.terms[t, ROW], plan.terms[t, COLUMN]
            sums.terms[U, n], sums.terms[V, n] = plan.terms[t, U], plan.terms[t, V]
            sums.terms[KIND, n] = kind
            n += sums.slopes[n] != 0
    return n


@hot
def _add_mean(
    block: Block,
    level: np.ndarray,
    Zt: np.ndarray,
    G: np.ndarray,
    Kr: np.ndarray,
    n: int,
    sums: Sums,
) -> None:
    terms, slopes = sums.terms, sums.slopes
    for a in range(n):
        row, with_u = sums.system[terms[ROW, a]], G[terms[U, a]]
        row[-2] -= 2 * slopes[a] * dot(Zt[terms[U, a]], Kr)
        for b in range(a, n):
            row[terms[COLUMN, b]] += 2 * slopes[a] * slopes[b] * with_u[terms[U, b]]
    for k in range(len(sums.pulls)):
        pull = 2 * block.own[INPUT, k] * dot(Zt[k], Kr)
        for j in range(len(sums.pulls)):
            sums.pulls[j, k] += pull * level[PASSED_ON, j]


@hot
def _add_covariance(
    block: Block, count: float, Zt: np.ndarray, G: np.ndarray, ZtM: np.ndarray, n: int, sums: Sums
) -> None:
    terms, slopes, first = sums.terms, sums.slopes, 0
    last = n
    while block.share < _SLIGHT and last and terms[KIND, last - 1] > OFFSET:
        last -= 1
    for a in range(n):
        row, with_u, with_v = sums.system[terms[ROW, a]], G[terms[U, a]], G[terms[V, a]]
        row[-2] += 2 * slopes[a] * dot(ZtM[terms[U, a]], Zt[terms[V, a]])
        first = first if terms[ROW, first] == terms[ROW, a] else a  # of this parameter's terms
        if block.share < _SLIGHT and not WANDER <= terms[KIND, a] <= OFFSET:
            continue
        factor = 2 * count * slopes[a]
        for b in range(np.uint64(first), np.uint64(last)):
            u, v = terms[U, b], terms[V, b]
            both = with_u[u] * with_v[v] + with_u[v] * with_v[u]
            row[terms[COLUMN, b]] += factor * slopes[b] * both
    for k in range(len(sums.pulls)):
        for j in range(len(sums.pulls)):
            slope = block.own[INPUT, k] * block.own[OUTPUT, j]
            sums.pulls[j, k] -= 2 * slope * dot(ZtM[k], Zt[NODE * len(block.sources) + j])


@hot
def _vectors_used(plan: Plan, block: Block, e: int) -> int:
    """How many of the plan's vectors the Hessian of this block needs."""
    slight = block.share < _SLIGHT
    last = READ if slight else NODE
    for t in range(plan.first_term[e + 1], plan.first_term[e + 2]):
        if plan.terms[t, KIND] >= OUTPUT or (plan.terms[t, KIND] == INPUT and not slight):
            last = OUTFLOW
    return (last + 1) * len(block.sources)


@inner
def _add_block(
    data: Data, plan: Plan, state: State, lead: int, of_mean: int, done: np.ndarray, sums: Sums
) -> float:
    """Add the block of condition `lead` and of all that share it. Returns its loss."""
    (m, p), block = data.means.shape, make_block(data, plan, state, lead, of_mean)
    K, log_det, Zt = precision(plan, block)
    used = _vectors_used(plan, block, lead)
    G = expand(plan, block, transposed(expand(plan, block, K)[:used])) if len(sums.system) else K
    # M is K S K, and in the end n K − K S K.
    M, count, loss, r, Kr = zeros(p, p), 0.0, 0.0, np.empty(p), np.empty(p)
    for e in range(lead, m if plan.like_control[lead] else lead + 1):
        if e > lead and (
            not plan.like_control[e] or (of_mean and data.sizes[e] != data.sizes[lead])
        ):
            continue
        done[e] = 1
        count += 1 if of_mean else data.sizes[e] - 1
        if of_mean:
            own = Block(
                block.shared,
                state.own[e],
                block.varies,
                block.sources,
                block.share,
                1.0,
                block.total,
            )
            level = levels(plan, own)
            for k in range(p):
                r[k] = data.means[e, k] - level[OWN_LEVEL, k]
            for k in range(p):
                Kr[k] = dot(K[k], r)
            for k in range(p):
                for j in range(p):
                    M[k, j] += Kr[k] * Kr[j]
            loss += dot(r, Kr) + p * np.log(data.sizes[e])
            if len(sums.system):
                _add_mean(own, level, Zt, G, Kr, _gather(plan, own, e, level, sums), sums)
    scatter = plan.pooled if plan.like_control[lead] else data.covariances[lead]
    scale = 1.0 if of_mean or plan.like_control[lead] else count
    for k in range(0 if of_mean else p):
        loss += scale * dot(K[k], scatter[k])
    if not len(sums.system):
        return loss + count * log_det
    if not of_mean:
        M = product(K, product(scatter, K))
    for k in range(p):
        for j in range(p):
            M[k, j] = count * K[k, j] - scale * M[k, j]
    n = _gather(plan, block, lead, zeros(0, p), sums)
    _add_covariance(block, count, Zt, G, expand(plan, block, M), n, sums)
    return loss + count * log_det


@inner
def evaluate(data: Data, plan: Plan, state: State, system: np.ndarray, pulls: np.ndarray) -> float:
    """The loss. Its gradient and expected Hessian are added to `system`, unless that is empty."""
    m, room = len(data.sizes), plan.first_term[1] + 5 * state.shared.shape[1] + 1
    sums = Sums(system, pulls, np.empty((7, room), np.uint32), np.empty(room))
    done, loss = zeros(2, m), 0.0
    for lead in range(m):
        for of_mean in range(2):
            if not done[of_mean, lead]:
                loss += _add_block(data, plan, state, lead, of_mean, done[of_mean], sums)
    return loss if loss < np.inf else np.inf
