"""What is fitted, and the parameters that are fitted to it."""

from typing import NamedTuple

import numpy as np

from dlcore.data.study import Moments, Study
from dlcore.data.within import average_of
from dlcore.fitting.targeted.problem import noise_floors
from dlcore.model import thresholds


class Data(NamedTuple):
    scatter: np.ndarray
    """Within conditions."""
    freedom: int
    means: np.ndarray
    sampling: np.ndarray
    """By condition, the share of a row's variance that its mean has from sampling."""
    least_offset: float
    declared: np.ndarray
    floors: np.ndarray
    """Of the noise variances."""
    hit_price: float
    place_price: float
    """What an undeclared hit costs more."""

    @property
    def rows(self) -> int:
        return self.freedom + len(self.means)

    @property
    def has_rows(self) -> bool:
        """Whether conditions are more than a few replicates, so that covariances tell most."""
        return self.freedom >= thresholds.MOST_REPLICATES * len(self.means)


class Rules(NamedTuple):
    """With row = effect."""

    allowed: np.ndarray
    required: np.ndarray
    price: float
    """Of an edge, in N · loss."""


class State(NamedTuple):
    effects: np.ndarray
    """B: row = effect."""
    noise: np.ndarray
    """p × p."""
    errors: np.ndarray
    """Empty if none are fitted."""
    reach: np.ndarray
    """T Γ, which a change of the weights leaves nearly as it is."""
    hits: np.ndarray
    offset: np.ndarray
    """One number."""


def data_of(study: Study, moments: Moments) -> Data:
    assert moments.means is not None
    sizes, p = np.array(study.sizes), len(study.variables)
    declared = study.declared.copy()
    declared[0] = False
    return Data(
        scatter=study.freedom * average_of(moments.within, sizes - 1),
        freedom=study.freedom,
        means=np.ascontiguousarray(moments.means),
        sampling=1 / sizes,
        least_offset=float(study.well_errors.mean()),
        declared=declared,
        floors=noise_floors(study),
        hit_price=np.log(study.total_size),
        place_price=2 * np.log(p) + thresholds.PLACE_PRICE,
    )


def first_hits(data: Data) -> np.ndarray:
    """A condition that names no target is taken to hit what moved most."""
    hits, unnamed = data.declared.copy(), np.flatnonzero(~data.declared[1:].any(axis=1)) + 1
    moved = data.means[unnamed] - np.median(data.means, axis=0)
    hits[unnamed, np.abs(moved).argmax(axis=1)] = True
    return hits


def shown_edges(data: Data) -> np.ndarray:
    """Row = effect: it moved when the cause was hit, or the two go together over many rows.

    Among single rows, two effects of one hit go together as closely as a cause and its effect.
    """
    moved = data.means - np.median(data.means, axis=0)
    usual = 1.4826 * np.median(np.abs(moved), axis=0) + 1e-12
    followed = (np.abs(moved) > thresholds.SHOWN_DEVIATIONS * usual).astype(np.float32)
    tame = moved.clip(-2 * usual, 2 * usual) / np.sqrt(data.sampling)[:, None]
    scatter = data.scatter + tame.T @ tame
    sizes = np.sqrt(scatter.diagonal() / np.sqrt(data.rows))
    together = np.abs(scatter) > thresholds.TOGETHER_DEVIATIONS * np.outer(sizes, sizes)
    return np.asarray(together | (followed.T @ first_hits(data).astype(np.float32) > 0))


def first_state(data: Data, adjacency: np.ndarray, error_share: float) -> State:
    """Least squares on the given parents, with this share of what is left taken for error."""
    p, moved, hits = len(adjacency), data.means - np.median(data.means, axis=0), first_hits(data)
    covariance = data.scatter + moved.T @ moved
    effects, variances = np.zeros((p, p)), np.empty(p)
    for k, parents in enumerate(map(np.flatnonzero, adjacency.T)):
        own = np.append(parents, k)
        left = moved[hits[:, k]][:, own]
        gram = covariance[np.ix_(own, own)] - left.T @ left + np.eye(len(own))
        slopes = np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
        # Both edges of a pair would each explain all of its correlation.
        effects[k, parents] = slopes / (1 + adjacency[k, parents])
        variances[k] = (gram[-1, -1] - slopes @ gram[:-1, -1]) / data.rows
    noise = np.diag(np.maximum((1 - error_share) * variances, data.floors))
    errors = error_share * variances if error_share else np.zeros(0)
    return State(effects, noise, errors, np.zeros((p, 0)), hits, np.array([data.least_offset]))
