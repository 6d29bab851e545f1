"""One step: to the minimum of the quadratic, in which edges come, go and turn round."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import chdtri

from dlcore.fitting.pooled.compiled.blocks import Terms, sweep
from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import Rules, State, least_noise
from dlcore.fitting.pooled.quadratic import Tests, blocks_of, gram_of, links_of, terms_at

_SWEEPS, _THOROUGH_SWEEPS, _LEAST_FALL, _LEAST_SHARE = 3, 1, 0.01, 0.01
_STEEPEST_FALL, _MOST_ERROR, _MOST_SHARED = 0.2, 0.95, 0.95
# A new link is tried if it promises this share of its price, and so few a variable do by chance.
_PROMISING, _CHANCE_LINKS = 1 / 3, 0.5


class Step(NamedTuple):
    state: State
    fall: float
    """What the quadratic promises, the prices included."""
    changes: int
    """Of the edges and pairs."""


def candidate_links(point: Point, tests: Tests, rules: Rules, each: int) -> np.ndarray:
    """The present links, and for each variable so many new ones at most."""
    links, price = links_of(point.state), rules.price + rules.surcharge + 1e-9
    edges = tests.edges * rules.allowed / (price - rules.surcharge * rules.shown)
    best = np.maximum(np.maximum(edges, edges.T), tests.pairs * (rules.pairs / price)) * ~links
    least = max(_PROMISING, chdtri(1, _CHANCE_LINKS / len(links)) / price)
    (rows,) = np.nonzero(best.max(axis=1) > least)
    best = best[rows]
    for _ in range(each):
        places = np.arange(len(rows)), best.argmax(axis=1)
        links[rows, places[1]] |= best[places] > least
        best[places] = 0
    return np.asarray(links | links.T | rules.required | rules.required.T)


def step(point: Point, rules: Rules, links: np.ndarray, damping: float) -> Step:
    terms, unit = terms_at(point, rules, links, damping), 1 / (2 * point.data.rows)
    blocks, before, fall = blocks_of(terms, links), terms.values != 0, 0.0
    for number in range(_SWEEPS):
        thorough = number < _THOROUGH_SWEEPS
        gained = sweep(gram_of(point), terms, blocks, _LEAST_FALL * unit, unit, thorough) / unit
        fall += gained
        if gained <= _LEAST_SHARE * fall:
            break
    changes = int(((before != (terms.values != 0)) & (terms.prices > 0)).sum())
    return Step(_state_at(point, terms), fall, changes)


def _state_at(point: Point, terms: Terms) -> State:
    (u, v, values), state, p = terms[:3], point.state, len(point.total)
    values, edge, entry, read = values * (1 + (u == v)), (u < p) & (v >= p), v < p, u >= p
    effects, noise, errors = np.zeros((p, p)), np.diag(state.noise.diagonal()), state.errors.copy()
    effects[u[edge], v[edge] - p] = values[edge]
    noise[u[entry], v[entry]] = noise[v[entry], u[entry]] = values[entry]
    errors[u[read] - 2 * p] = values[read].clip(0, _MOST_ERROR)
    # A changed weight also adds variance of second order, which the noise must give up.
    added = (sparse.csr_array(effects - state.effects) @ point.total) ** 2 @ state.noise.diagonal()
    least = np.maximum(_STEEPEST_FALL * state.noise.diagonal(), least_noise(point.data, errors))
    np.fill_diagonal(noise, np.maximum(noise.diagonal() - added, least))
    _make_definite(noise, np.unique(np.append(u, v)[np.tile(entry & (u != v) & (values != 0), 2)]))
    return state._replace(effects=effects, noise=noise, errors=errors)


def _make_definite(noise: np.ndarray, paired: np.ndarray) -> None:
    """Shrink what pairs share, if they ask for more than the variances hold."""
    part, identity = noise[np.ix_(paired, paired)], np.eye(len(paired))
    sizes = part.diagonal() ** -0.5
    correlations = part * np.outer(sizes, sizes) - identity
    if len(part) and linalg.lapack.dpotrf(correlations + _MOST_SHARED * identity)[1]:
        shares = np.minimum(_MOST_SHARED / np.abs(correlations).sum(axis=0), 1)
        noise[np.ix_(paired, paired)] = part * np.maximum(
            np.minimum.outer(shares, shares), identity
        )
