"""The loss near a point as a quadratic: its gradient, and its expected Hessian."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dlcore.base.derived import derived
from dlcore.fitting.pooled.compiled.blocks import Blocks, Terms, curvatures
from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.precision import single
from dlcore.fitting.pooled.problem import Rules, State, least_noise, pair_count
from dlcore.model.thresholds import ERROR_SPREAD

_MOST_TERMS, _TERMS_A_LINK = 48, 3
# A step of this size costs as much as one standard error, which settles what the data leave open.
_TRUSTED_STEP, _LEAST_DAMPING = 1.0, 1e-5
_MEDIAN_CHI_SQUARE = 0.455


class Tests(NamedTuple):
    """Score tests for what the point lacks."""

    edges: np.ndarray
    """Row = effect."""
    pairs: np.ndarray
    """For a hidden cause that two variables share."""
    typical: float
    """How many times chance a typical one is."""


def gram_of(point: Point) -> np.ndarray:
    return derived(point, "gram", lambda: _gram(point))


def _gram(point: Point) -> np.ndarray:
    p, means, rows = len(point.total), point.means, point.data.rows
    push, node, read = (slice(k * p, (k + 1) * p) for k in range(3))
    total = single(point.total.T)
    nodes = sparse.csr_array(point.state.noise).astype(np.float32) @ total
    moved = means.shifts.astype(np.float32) @ total
    moved -= single(means.weights / means.weights.sum()) @ moved
    moved *= single(np.sqrt(means.weights / rows))[:, None]
    gram = np.empty((3 * p if len(point.state.errors) else 2 * p,) * 2, np.float32)
    gram[push, push] = single(point.sharp.dense)
    gram[push, node] = crossed = single(gram[push, push] @ nodes)
    gram[node, push], gram[node, node] = crossed.T, single(nodes.T @ crossed + moved.T @ moved)
    if len(point.state.errors):
        maps = point.maps.T.astype(np.float32)
        gram[read, : 2 * p] = maps @ gram[push, : 2 * p]
        gram[: 2 * p, read] = gram[read, : 2 * p].T
        gram[read, read] = maps @ gram[push, read]
    return gram


def tests_at(point: Point) -> Tests:
    p, gram, (of_effects, of_noise, _) = len(point.total), gram_of(point), point.slopes
    own = gram.diagonal() * np.sqrt(point.data.rows)
    nodes, left = gram[p : 2 * p, p : 2 * p], np.tile(own[p : 2 * p], (p, 1))
    # A cause tells only as much as the present causes leave of it.
    for k in np.flatnonzero(point.state.effects.any(axis=1)).tolist():
        rows = nodes[parents := np.flatnonzero(point.state.effects[k])]
        slopes = np.linalg.inv(rows[:, parents] + 1e-6 * np.eye(len(parents))) @ rows
        left[k] *= (1 - np.einsum("aj,aj->j", slopes, rows) / (nodes.diagonal() + 1e-9)).clip(1e-3)
    pairs = of_noise**2 / np.outer(own[:p], own[:p])
    typical = float(np.median(pairs[:: 1 + p // 200])) / _MEDIAN_CHI_SQUARE
    edges = of_effects**2 / (own[:p, None] * left + 1e-9)
    return Tests(edges, pairs, typical)


def links_of(state: State) -> np.ndarray:
    edges = state.effects != 0
    return np.asarray(edges | edges.T | (state.noise != 0))


def terms_at(point: Point, rules: Rules, links: np.ndarray, damping: float) -> Terms:
    """Each link has its two edges and its pair. The loss is divided by twice the rows.

    A variance stands as its half, since its u and v are the same.
    """
    (data, state), p, price = (point.data, point.state), len(links), rules.price / 2
    of_effects, of_noise, of_errors = point.slopes
    effects, causes = np.nonzero(links & rules.allowed | rules.required)
    first, second = np.nonzero(np.triu(links, 1) & rules.pairs)
    variances = state.noise.diagonal()
    (own,) = np.nonzero((variances > least_noise(data, state.errors)) | (of_noise.diagonal() < 0))
    (read,) = np.nonzero((state.errors > 0) | (of_errors < 0))
    prior = (2 / ERROR_SPREAD / (state.errors[read] + variances[read])) ** 2
    # Pairs cost more than edges as long as they are rarer.
    rarity = np.log1p((np.count_nonzero(state.effects) + 1) / (pair_count(state) + 1))
    edge, pair = (effects, causes), (first, second)
    of_edges = (price + (rules.surcharge + rules.doubt) / 2 * ~rules.shown[edge]) * ~rules.required[
        edge
    ]
    kinds = (  # u, v, value, slope, the prior's curvature, price
        (
            effects,
            p + causes,
            state.effects[edge],
            of_effects[edge],
            0,
            of_edges,
        ),
        (first, second, state.noise[pair], of_noise[pair], 0, price + rules.surcharge / 2 + rarity),
        (own, own, variances[own] / 2, of_noise[own, own], 0, 0),
        (2 * p + read, 2 * p + read, state.errors[read] / 2, of_errors[read], prior, 0),
    )
    table = np.hstack([np.broadcast_arrays(*kind) for kind in kinds])
    table = np.ascontiguousarray(table[:, np.argsort(table[0], kind="stable")])
    (u, v), sizes = table[:2].astype(np.uint32), gram_of(point).diagonal().astype(float)
    slopes, priors, prices = table[3:] / data.rows
    ridges = (damping + _LEAST_DAMPING) * sizes[u] * sizes[v] + priors
    ridges += 1 / _TRUSTED_STEP**2 / data.rows
    return Terms(u, v, table[2], slopes, ridges, prices)


def blocks_of(terms: Terms, links: np.ndarray) -> Blocks:
    """Block k has the terms of variable k and of its neighbours. A hub has more blocks after."""
    p, count = len(links), len(terms.u)
    first, second = terms.u % p, terms.v % p
    owners = np.append(first, np.where(terms.v < p, second, first))
    owned = sparse.csr_array(
        (np.ones(2 * count), (owners, np.arange(2 * count) % count)), (p, count)
    )
    sizes = owned @ ((terms.values != 0) | (terms.prices == 0)) / 2 + _TERMS_A_LINK
    centre_of, neighbours = np.nonzero(links & ~np.eye(p, dtype=bool))
    filled = np.append(0, np.cumsum(sizes[neighbours]))
    part = (filled[:-1] - filled[np.searchsorted(centre_of, centre_of)]) // _MOST_TERMS
    keys, block_of = np.unique(
        np.append(np.arange(p), centre_of + p * part.astype(int)), return_inverse=True
    )
    family = np.zeros((len(keys), p), dtype=bool)
    family[np.arange(len(keys)), keys % p] = family[block_of[p:], neighbours] = True
    blocks = sparse.csr_array(family) @ owned
    blocks.sort_indices()
    members, number = blocks.indices, np.repeat(np.arange(len(keys)), np.diff(blocks.indptr))
    a, b, centres = first[members], second[members], keys[number] % p
    central = ((a == centres) | (b == centres)) & family[number, a] & family[number, b]
    return Blocks(members.astype(np.int64), central, blocks.indptr.astype(np.int64))


def weight_covariance(point: Point, adjacency: np.ndarray) -> sparse.csr_array:
    """Among the edges into each variable, with its neighbours' parameters fitted too."""
    links, p = links_of(point.state) | adjacency | adjacency.T, len(adjacency)
    terms = terms_at(point, Rules(adjacency.T, adjacency.T, 1.0, adjacency.T), links, 0.0)
    (members, _, ends), parts = blocks_of(terms, links), [sparse.coo_array((0, 0))]
    is_edge = (terms.u < p) & (terms.v >= p)
    for k in np.flatnonzero(adjacency.any(axis=0)).tolist():
        block = members[ends[k] : ends[k + 1]]
        block = block[(terms.prices[block] == 0) | (terms.values[block] != 0)]
        own = np.flatnonzero(is_edge[block] & (terms.u[block] == k))
        inverse = np.linalg.inv(curvatures(gram_of(point), terms, block)[:-1, :-1])
        parts.append(sparse.coo_array(inverse[np.ix_(own, own)] / point.data.rows))
    order = np.argsort(terms.v[is_edge], kind="stable")
    return sparse.csr_array(sparse.block_diag(parts))[order][:, order]
