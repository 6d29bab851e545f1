"""The loss at given weights and variances, with the loadings and the means at their best."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from dlcore.fitting.pooled.precision import Precision, Whitener, single
from dlcore.fitting.pooled.problem import Data, State, least_noise
from dlcore.fitting.pooled.shifts import Means, fit_means
from dlcore.graph import loops_in
from dlcore.model.thresholds import ERROR_SPREAD

# Means may move along the hidden causes as if those had this many times their variance.
_WANDER = 50.0
_SPARE_AXES, _RUNAWAY = 10, 1e6
_FAR_OFF, _SOMEWHAT_OFF, _STEEPEST_FALL = np.log(1.5), np.log(1.15), 0.3


class Residuals(NamedTuple):
    state: State
    own: np.ndarray
    """U."""
    whitener: Whitener
    sharp: Precision
    """Under the loadings that the state came with."""
    means: Means
    scatter: np.ndarray
    """Those of the means included."""


class Spectrum(NamedTuple):
    """Of the residuals' covariance, whitened by U."""

    values: np.ndarray
    """The leading eigenvalues."""
    axes: np.ndarray
    scores: np.ndarray
    """Of each condition's mean along the axes, weighted as one row."""
    trace: float
    roughness: float
    """The sum of (λ − 1)² over all eigenvalues."""


@dataclass(frozen=True, eq=False)
class Point:
    data: Data
    state: State
    maps: sparse.csr_array
    """A."""
    total: np.ndarray
    """T."""
    residuals: Residuals
    spectrum: Spectrum
    loadings: np.ndarray
    loss: float

    @property
    def means(self) -> Means:
        return self.residuals.means

    @property
    def roughness(self) -> float:
        """Of the spectrum, less what the hidden causes explain."""
        explained = (self.spectrum.values[: self.loadings.shape[1]] - 1).clip(0)
        return float(self.spectrum.roughness - explained @ explained)

    @cached_property
    def sharp(self) -> Precision:
        """M⁻¹, nearly blind to the directions of the hidden causes."""
        return self.residuals.whitener.precision(self.loadings, _WANDER)

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Half the gradient in B and in each entry of `noise`, and the gradient in the errors."""
        means, errors = self.means, self.state.errors
        precision = self.residuals.whitener.precision(self.loadings, 1.0)
        excess = -(precision @ self.residuals.scatter)
        excess[np.diag_indices_from(excess)] += self.data.rows
        of_noise = precision @ excess.T
        excess -= precision @ ((means.shifts.T * means.weights) @ means.misses).T
        of_effects = single(excess) @ single(self.total).T
        if not len(errors):
            return of_effects, of_noise, errors
        read, own = of_noise @ self.maps, errors + self.state.noise.diagonal()
        prior = 2 * (errors / own - (errors / own).mean()) / own / ERROR_SPREAD**2
        return of_effects - read * errors, of_noise, (self.maps * read).sum(axis=0) + prior


def evaluate(data: Data, state: State) -> Point | None:
    """None if the loops have no stable equilibrium, or the noise is no covariance."""
    p, effects = len(state.noise), sparse.csr_array(state.effects)
    if not np.abs(np.concatenate([effects.data, state.noise.diagonal()])).max() < _RUNAWAY:
        return None
    maps = sparse.eye_array(p, format="csr") - effects
    within = maps @ (maps @ data.scatter).T
    if not (_is_stable(effects) and (residuals := _residuals(data, state, maps, within))):
        return None
    if mended := _with_mended_noise(data, residuals):
        residuals = _residuals(data, mended, maps, within) or residuals
    state, whitener, spectrum = residuals.state, residuals.whitener, _spectrum(data, residuals)
    hidden = state.reach.shape[1]
    excess = (spectrum.values[:hidden] - 1).clip(0)
    loadings = residuals.own @ (whitener.matrix.T @ spectrum.axes[:, :hidden]) * np.sqrt(excess)
    factors, pivots = linalg.lu_factor(maps.toarray())
    log_det = whitener.log_det - 2 * np.log(np.abs(factors.diagonal())).sum()
    total = linalg.lapack.dgetri(factors, pivots, lwork=64 * p)[0]
    loss = data.rows * (log_det + spectrum.trace - (excess - np.log1p(excess)).sum())
    loss -= p * np.log(data.sampling * residuals.means.weights).sum()
    if len(state.errors):
        loss += p * (state.errors / (state.errors + state.noise.diagonal())).var() / ERROR_SPREAD**2
    state = state._replace(reach=total @ loadings, offset=np.array([residuals.means.offset]))
    return Point(data, state, maps, total, residuals, spectrum, loadings, loss)


def _residuals(
    data: Data, state: State, maps: sparse.csr_array, within: np.ndarray
) -> Residuals | None:
    own = state.noise + (maps * state.errors) @ maps.T if len(state.errors) else state.noise
    if not (whitener := Whitener.of(own)):
        return None
    sharp = whitener.precision(maps @ state.reach, _WANDER)
    means = fit_means(data, (maps @ data.means.T).T, sharp, state.hits, state.offset[0])
    weighted = means.misses * np.sqrt(means.weights)[:, None]
    return Residuals(state, own, whitener, sharp, means, within + weighted.T @ weighted)


def _with_mended_noise(data: Data, residuals: Residuals) -> State | None:
    """A large step leaves a few variances far off, which would spoil every test on them."""
    state, sharp = residuals.state, residuals.sharp
    seen = np.einsum("ij,ij->i", sharp @ residuals.scatter, sharp.dense) / data.rows
    old, ratios = state.noise.diagonal(), (seen / sharp.diagonal).clip(1e-9)
    least = np.maximum(_STEEPEST_FALL * old, least_noise(data, state.errors))
    new, off = np.maximum(old + (ratios - 1) / sharp.diagonal, least), np.abs(np.log(ratios))
    if not ((off > _FAR_OFF) & (new != old)).any():
        return None
    new = np.where(off > _SOMEWHAT_OFF, new, old)
    shrunk = np.sqrt(np.minimum(new / old, 1))
    noise = state.noise * np.outer(shrunk, shrunk)
    np.fill_diagonal(noise, new)
    return state._replace(noise=noise)


def _spectrum(data: Data, residuals: Residuals) -> Spectrum:
    whiten, means, p = residuals.whitener.matrix, residuals.means, len(data.floors)
    white = whiten @ (whiten @ residuals.scatter).T / data.rows
    leading = max(p - residuals.state.reach.shape[1] - _SPARE_AXES, 0), p - 1
    rough = linalg.eigh(single(white), subset_by_index=leading)[1].astype(float)
    # The loss needs more digits, and these eigenvalues have twice those of their vectors.
    values, turn = linalg.eigh(rough.T @ white @ rough, rough.T @ rough)
    axes, trace = rough @ turn[:, ::-1], np.trace(white)
    scores = means.misses @ (whiten.T @ axes) * np.sqrt(means.weights)[:, None]
    return Spectrum(values[::-1], axes, scores, trace, np.vdot(white, white) - 2 * trace + p)


def _is_stable(effects: sparse.csr_array) -> bool:
    """Whether a push dies away as it goes round the loops. Along a chain it ends by itself."""
    push, sizes = np.cos(np.arange(effects.shape[0]) ** 2.0), []
    for _ in range(3):
        for _ in range(20):
            push = effects @ push
        sizes.append(np.abs(push).max())
    return bool(sizes[-1] <= max(sizes[-2], 1e-3)) or not loops_in(effects != 0)
