"""Where a descent begins."""

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from dlcore.data.within import robust_spread
from dlcore.fitting.pooled.problem import Data, State, least_noise
from dlcore.model import thresholds

_CHANCE_EDGES, _CLEAR_HIT, _WILD = 0.15, 5.0, 2.0
"""The first is by variable, and the others are in standard deviations."""


def _moves(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """Each mean from the usual one, and how far it goes by chance. Most conditions leave it."""
    moved, errors = data.means - np.median(data.means, axis=0), np.sqrt(data.sampling)[:, None]
    return moved, errors * (robust_spread(moved / errors) + 1e-12)


def first_hits(data: Data) -> np.ndarray:
    """A condition that names no target is taken to hit what moved most."""
    hits, unnamed = data.declared.copy(), np.flatnonzero(~data.declared[1:].any(axis=1)) + 1
    hits[unnamed, np.abs(_moves(data)[0][unnamed]).argmax(axis=1)] = True
    return hits


def shown_edges(data: Data) -> np.ndarray | None:
    """Row = effect: the edges to try where noise does not pass along them. Otherwise None.

    Then only the hits tell anything, and among a few rows two effects of one hit go together as
    closely as a cause and its effect. So an edge needs a hit on its cause, or many rows.
    """
    if data.has_rows:
        return None
    (moved, usual), p = _moves(data), len(data.floors)
    tame = moved.clip(-_WILD * usual, _WILD * usual) / np.sqrt(data.sampling)[:, None]
    scatter = data.scatter + tame.T @ tame + 1e-12 * np.eye(p)
    squares = scatter**2 / np.outer(scatter.diagonal(), scatter.diagonal()) - np.eye(p)
    tests = data.rows * squares
    if np.median(tests.max(axis=1)) > chdtri(1, thresholds.LEVEL / p):
        return None
    followed = (np.abs(moved) > thresholds.SHOWN_DEVIATIONS * usual).astype(np.float32)
    shown = followed.T @ first_hits(data).astype(np.float32) > 0
    return np.asarray(shown | (tests > chdtri(1, thresholds.LEVEL / p**2)))


def effects_from_means(data: Data, chance_edges: float = _CHANCE_EDGES) -> np.ndarray:
    """B, by inverting the clear responses to single hits. No hidden cause can bias it.

    From nothing, a gene with many effects would be taken for a hidden cause.
    """
    (moved, usual), hits, p = _moves(data), first_hits(data), len(data.floors)
    hits &= (hits.sum(axis=1, keepdims=True) == 1) & (np.abs(moved) > _CLEAR_HIT * usual)
    doses = sparse.csr_array(np.where(hits, moved / data.sampling[:, None], 0)).T
    crossed = doses @ moved
    reach = crossed.diagonal() + 1e-12
    totals = crossed / reach[:, None]
    least = np.sqrt(chdtri(1, chance_edges / p) * (doses**2 @ usual**2)) / reach[:, None]
    clear = (np.abs(totals) > least) & ~np.eye(p, dtype=bool)
    inverse = np.linalg.inv(totals * clear + (1 + 1e-6) * np.eye(p))
    direct = (-inverse / (inverse.diagonal() + 1e-12)).clip(
        -thresholds.LARGE_WEIGHT, thresholds.LARGE_WEIGHT
    )
    return np.asarray(direct * (clear & (np.abs(direct) > least))).T


def least_squares(data: Data, adjacency: np.ndarray) -> np.ndarray:
    """B on the given parents. The rows that hit a variable are left out of its own equation."""
    moved, hits, effects = _moves(data)[0], first_hits(data), np.zeros(adjacency.shape)
    covariance = data.scatter + moved.T @ moved
    for k in np.flatnonzero(adjacency.any(axis=0)).tolist():
        own = np.append(parents := np.flatnonzero(adjacency[:, k]), k)
        left = moved[hits[:, k]][:, own]
        gram = covariance[np.ix_(own, own)] - left.T @ left + np.eye(len(own))
        # Both edges of a pair would each explain all of its correlation.
        shares = 1 / (1 + adjacency[k, parents])
        effects[k, parents] = shares * np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
    return effects


def state_with(data: Data, effects: np.ndarray, error_share: float) -> State:
    """With no hidden cause, and this share of what the `effects` leave taken for error."""
    p, hits = len(effects), first_hits(data)
    maps = sparse.csr_array(np.eye(p) - effects)
    misses = (maps @ _moves(data)[0].T) * ~hits.T
    variances = ((maps * (maps @ data.scatter)).sum(axis=1) + (misses**2).sum(axis=1)) / data.rows
    errors = error_share * variances if error_share else np.zeros(0)
    noise = np.diag(np.maximum((1 - error_share) * variances, least_noise(data, errors)))
    return State(effects, noise, errors, np.zeros((p, 0)), hits, np.array([data.least_offset]))
