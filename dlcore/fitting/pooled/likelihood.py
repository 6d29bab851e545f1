"""The loss at given weights and variances, with the loadings and the means at their best."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from dlcore.fitting.pooled.problem import Data, State, least_noise
from dlcore.fitting.pooled.shifts import Means, fit_means, with_best_offset
from dlcore.model import MAX_HIDDEN
from dlcore.model.thresholds import ERROR_SPREAD

# Means may move along the hidden causes as if those had this many times their variance.
_WANDER = 50.0
_FAR_OFF = 1.5


@dataclass(frozen=True, eq=False)
class Point:
    data: Data
    state: State
    maps: sparse.csr_array
    """A."""
    total: np.ndarray
    """T."""
    inverse: np.ndarray
    """U⁻¹."""
    scatter: np.ndarray
    """Of the residuals, those of the means included."""
    means: Means
    loadings: np.ndarray
    spectrum: np.ndarray
    """The leading eigenvalues of the residuals' covariance, whitened by U."""
    axes: np.ndarray
    scores: np.ndarray
    """Of each condition's mean along the `axes`, weighted as one row."""
    roughness: float
    """The sum of (λ − 1)² over the eigenvalues that no hidden cause explains."""
    loss: float

    @cached_property
    def sharp(self) -> np.ndarray:
        """M⁻¹, nearly blind to the directions of the hidden causes."""
        return _precision(self.inverse, self.loadings, _WANDER)

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Half the gradient in B, in each entry of `noise`, and in the errors."""
        rows, means, errors = self.data.rows, self.means, self.state.errors
        precision = _precision(self.inverse, self.loadings, 1.0)
        excess = -precision @ self.scatter
        excess[np.diag_indices_from(excess)] += rows
        of_noise = excess @ precision
        excess -= precision @ (means.misses.T * means.weights @ means.shifts)
        of_effects, of_errors = excess @ self.total.T, errors
        if len(errors):
            read = of_noise @ self.maps
            of_effects -= read * errors
            own = errors + self.state.noise.diagonal()
            shares = errors / own
            of_errors = (self.maps * read).sum(axis=0) + 2 * (
                shares - shares.mean()
            ) / own / ERROR_SPREAD**2
        return of_effects, of_noise, of_errors


def _precision(inverse: np.ndarray, loadings: np.ndarray, variance: float) -> np.ndarray:
    filters = inverse @ loadings
    inner = loadings.T @ filters + np.eye(loadings.shape[1]) / variance
    return inverse - filters @ np.linalg.solve(inner, filters.T)


class _Residuals(NamedTuple):
    root: np.ndarray
    """Of U."""
    inverse: np.ndarray
    sharp: np.ndarray
    means: Means
    scatter: np.ndarray


def _residuals(
    data: Data, state: State, maps: sparse.csr_array, within: np.ndarray
) -> _Residuals | None:
    own = state.noise + (maps * state.errors) @ maps.T if len(state.errors) else state.noise
    root, failed = linalg.lapack.dpotrf(own, lower=True)
    if failed:
        return None
    inverse = linalg.lapack.dpotri(root, lower=True)[0]
    inverse += np.tril(inverse, -1).T
    sharp = _precision(inverse, maps @ state.reach, _WANDER)
    means = fit_means(data, (maps @ data.means.T).T, sharp, state.hits, state.offset[0])
    means = with_best_offset(data, means, sharp.diagonal())
    weighted = means.misses * np.sqrt(means.weights)[:, None]
    return _Residuals(root, inverse, sharp, means, within + weighted.T @ weighted)


def _with_mended_noise(data: Data, state: State, residuals: _Residuals) -> State | None:
    """A large step leaves a few variances far off, which would spoil every test on them."""
    sharp, old = residuals.sharp, state.noise.diagonal()
    expected = sharp.diagonal()
    ratios = np.einsum("ij,ij->i", sharp @ residuals.scatter, sharp) / (data.rows * expected)
    new = np.maximum(
        old + (ratios - 1) / expected,
        np.maximum(old / _FAR_OFF**3, least_noise(data, state.errors)),
    )
    if not ((np.abs(np.log(ratios)) > np.log(_FAR_OFF)) & (new != old)).any():
        return None
    new = np.where(np.abs(np.log(ratios)) > np.log(_FAR_OFF) / 3, new, old)
    shrunk = np.sqrt(np.minimum(new / old, 1))
    noise = state.noise * np.outer(shrunk, shrunk)
    np.fill_diagonal(noise, new)
    return state._replace(noise=noise)


def evaluate(data: Data, state: State) -> Point | None:
    """None if the loops have no stable equilibrium, or the noise is no covariance."""
    p, effects = len(state.noise), sparse.csr_array(state.effects)
    maps = sparse.eye_array(p, format="csr") - effects
    within = maps @ (maps @ data.scatter).T
    if not (_is_stable(effects) and (residuals := _residuals(data, state, maps, within))):
        return None
    if mended := _with_mended_noise(data, state, residuals):
        state, residuals = mended, _residuals(data, mended, maps, within) or residuals
    root, inverse, _, means, scatter = residuals
    factors = linalg.lu_factor(maps.toarray())
    total = linalg.lu_solve(factors, np.eye(p))
    white = linalg.lapack.dsygst(scatter / data.rows, root, lower=True)[0]
    trace = np.trace(white)
    roughness = 2 * (np.tril(white, -1) ** 2).sum() + ((white.diagonal() - 1) ** 2).sum()
    values, vectors = linalg.eigh(white, subset_by_index=(max(p - MAX_HIDDEN - 1, 0), p - 1))
    values, vectors = values[::-1], vectors[:, ::-1]
    scores = means.misses @ linalg.solve_triangular(root, vectors, trans=1, lower=True)
    scores *= np.sqrt(means.weights)[:, None]
    hidden = state.reach.shape[1]
    kept = np.maximum(values[:hidden], 1)
    loadings = root @ vectors[:, :hidden] * np.sqrt(kept - 1)
    log_det = 2 * np.log(root.diagonal() / np.abs(factors[0].diagonal())).sum()
    loss = data.rows * (log_det + trace - (kept - 1 - np.log(kept)).sum())
    loss += p * np.log(1 / (data.sampling * means.weights)).sum()
    loss += (
        (state.errors / (state.errors + state.noise.diagonal())).var() * p / ERROR_SPREAD**2
        if len(state.errors)
        else 0
    )
    state = state._replace(reach=total @ loadings, offset=np.array([means.offset]))
    roughness -= ((kept - 1) ** 2).sum()
    return Point(
        data,
        state,
        maps,
        total,
        inverse,
        scatter,
        means,
        loadings,
        values,
        vectors,
        scores,
        roughness,
        loss,
    )


def _is_stable(effects: sparse.csr_array) -> bool:
    """Whether a push dies away as it goes round the loops."""
    push, sizes = np.cos(np.arange(effects.shape[0]) ** 2.0), []
    for _ in range(3):
        for _ in range(20):
            push = effects @ push
        sizes.append(np.abs(push).max())
    return bool(sizes[-1] <= max(sizes[-2], 1e-3))
