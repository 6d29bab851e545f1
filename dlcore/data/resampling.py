"""Other covariances and means that the same experiment might have given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple, TypeAlias

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.checking import MAX_SIZE
from dlcore.data.study import Study, required_rows
from dlcore.model import Model
from dlcore.model.thresholds import LEAST_ROWS_FOR_SPREAD

MOST_ROWS = 4000
"""Beyond this, a random subset stands for a condition's rows."""
_LEAST_SPARE_WELLS = 8
Drawn: TypeAlias = tuple[np.ndarray, np.ndarray]
"""A condition's covariance, and how far its mean moved, on the standardized scale."""


def gaussian_covariances(
    roots: np.ndarray, sizes: Sequence[int], rng: np.random.Generator
) -> np.ndarray:
    """Sample covariances of Gaussian rows, by Bartlett's decomposition: any size costs the same."""
    p, freedom = roots.shape[1], np.array(sizes)[:, None] - 1
    left = freedom - np.arange(p)
    factors = np.tril(rng.standard_normal(roots.shape), -1)
    factors[:, range(p), range(p)] = np.sqrt(rng.chisquare(np.maximum(left, 1)))
    factors = roots @ (factors * (left > 0)[:, None, :])
    return factors @ factors.transpose(0, 2, 1) / np.maximum(freedom, 1)[:, :, None]


def square_roots(covariances: np.ndarray) -> np.ndarray:
    """R with R Rᵀ = S, for one matrix or a stack. S may be singular; a constant stays constant."""
    values, vectors = np.linalg.eigh(covariances)
    varies = np.diagonal(covariances, axis1=-2, axis2=-1) > 0
    roots = vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-1, -2)
    return roots * varies[..., None]


def standardized_rows(study: Study) -> Iterator[np.ndarray]:
    """Each condition's centred rows on the standardized scale, at most `MOST_ROWS` of them."""
    rng = np.random.default_rng(0)
    for e, rows in enumerate(required_rows(study)):
        rows = study.centred(e) if study.conditions[e] in study.wells else rows
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))]
        rows = (rows - rows[0]) / study.scales  # leaves a constant column exactly zero
        yield rows - rows.mean(axis=0)


class _Rows(NamedTuple):
    """Draws a condition's rows with replacement."""

    rows: np.ndarray
    """Centred, with the covariance of the whole condition even if they are a subset."""
    covariance: np.ndarray
    size: int

    @classmethod
    def of(cls, rows: np.ndarray, covariance: np.ndarray, size: int) -> _Rows:
        if len(rows) < size:
            # Given the covariance of the whole, a subset lends only its distribution's shape.
            own = square_roots(rows.T @ rows / (len(rows) - 1))
            rows = rows @ np.linalg.pinv(own, rtol=1e-6).T @ square_roots(covariance).T
        return cls(rows, covariance, size)

    def draw(self, rng: np.random.Generator) -> Drawn:
        count = len(self.rows)
        chosen = self.rows[rng.integers(count, size=count)]
        mean = np.ones(count) @ chosen / count
        drawn = (chosen.T @ chosen - count * np.outer(mean, mean)) / max(count - 1, 1)
        # A subset's sampling error is shrunk to that of the whole condition.
        share = sqrt(count / self.size)
        return self.covariance + share * (drawn - self.covariance), share * mean


class _Wells(NamedTuple):
    """Draws a condition's wells with replacement.

    It draws one fewer than there are, which makes the variance unbiased.
    """

    sizes: np.ndarray
    shifts: np.ndarray
    roots: np.ndarray
    """Of each well's scatter, one below the other."""
    well_of_root: np.ndarray

    @classmethod
    def of(cls, study: Study, e: int) -> _Wells:
        wells, rows = study.wells[study.conditions[e]], study.centred(e) / study.scales
        order = np.argsort(study.well_labels[study.conditions[e]], kind="stable")
        parts = np.split(rows[order], np.cumsum(wells.sizes)[:-1])
        roots = [np.linalg.qr(part, mode="r") for part in parts]
        numbers = np.repeat(range(len(roots)), list(map(len, roots)))
        return cls(wells.sizes, wells.shifts / study.scales, np.vstack(roots), numbers)

    def draw(self, rng: np.random.Generator) -> Drawn:
        count = len(self.sizes)
        times = rng.multinomial(count - 1, [1 / count] * count)
        scatter = self.roots.T * times[self.well_of_root] @ self.roots
        mean = times * self.sizes @ self.shifts / (times @ self.sizes)
        return scatter / max(times @ (self.sizes - 1), 1), mean


class _Gaussian(NamedTuple):
    """Draws the moments of Gaussian rows."""

    root: np.ndarray
    """Of the covariance about which the drawn ones vary."""
    mean_root: np.ndarray
    """Of the covariance of a row, for the error of the mean."""
    size: int

    def draw(self, rng: np.random.Generator) -> Drawn:
        covariance = gaussian_covariances(self.root[None], [self.size], rng)[0]
        return covariance, self.mean_root @ rng.standard_normal(len(self.root)) / sqrt(self.size)


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws bootstrap studies: wells or rows within conditions, or else Gaussian rows."""

    study: Study
    conditions: list[_Rows | _Wells | _Gaussian]
    between: np.ndarray | None
    """By condition, a root of the covariance of what shifts all its rows together."""

    @classmethod
    def of(cls, study: Study, model: Model | None = None) -> Resampler:
        """`model` is the standardized fit of the targeted model, under which the means count.

        Each condition then gets new offsets too, as it would if the experiment were repeated.
        """
        observed = study.moments.covariances
        conditions: list[_Rows | _Wells | _Gaussian]
        if study.samples is None:
            roots = square_roots(observed)
            conditions = list(map(_Gaussian, roots, roots, study.sizes))
        else:
            conditions = list(map(_Rows.of, standardized_rows(study), observed, study.sizes))
        by_wells = _drawn_by_wells(study)
        for e in by_wells:
            conditions[e] = _Wells.of(study, e)
        if model is None:
            return cls(study.without_rows(), conditions, None)
        for e, small in _small_conditions(study, model).items():
            conditions[e] = small
        offsets = np.maximum(model.offsets, study.well_errors)
        offsets[by_wells] -= study.well_errors[by_wells]  # which the wells bring with them
        endless = [MAX_SIZE] * len(offsets)
        wander = replace(model, offsets=0 * model.offsets).mean_covariances(endless)
        between = wander + offsets[:, :, None] * np.eye(len(study.variables))
        return cls(study.without_rows(), conditions, square_roots(between) * _varies(study))

    def draw(self, rng: np.random.Generator) -> Study:
        study, observed = self.study, self.study.moments.covariances
        draws = [condition.draw(rng) for condition in self.conditions]
        drawn, moved = map(np.array, zip(*draws, strict=True))
        if self.between is not None:
            moved += np.einsum("eij,ej->ei", self.between, rng.standard_normal(moved.shape))
        means = None if study.means is None else study.means + moved * study.scales
        # A tiny condition can come out constant, and all together singular. Then blend in the data.
        flat = np.einsum("eii->ei", drawn) < 1e-12 * np.einsum("eii->ei", observed)
        for blend in (0.1 * flat.any(axis=1)[:, None, None], 0.1):
            with suppress(InputError):
                mixed = (drawn + blend * (observed - drawn)) * np.outer(study.scales, study.scales)
                return replace(study, within=mixed, means=means)
        return study


def _drawn_by_wells(study: Study) -> list[int]:
    """The conditions whose wells are resampled. A handful in all would allow too few draws."""
    large = [name for name in study.well_labels if study.wells[name].large]
    enough = sum(len(study.wells[name].sizes) - 1 for name in large) >= _LEAST_SPARE_WELLS
    return list(map(study.position_of, large)) if enough else []


def _small_conditions(study: Study, model: Model) -> dict[int, _Gaussian]:
    """A few rows cannot stand for their own distribution: one row would never vary at all.

    So their covariances vary about the one that they pool to, and their means as the model says.
    """
    small = [e for e, size in enumerate(study.sizes) if size < LEAST_ROWS_FOR_SPREAD]
    freedoms, varies = np.array(study.sizes)[small] - 1, _varies(study)
    pooled = np.tensordot(freedoms / max(freedoms.sum(), 1), study.moments.covariances[small], 1)
    root, fitted = square_roots(pooled), square_roots(model.covariances()[small])
    return {
        e: _Gaussian(root * varies[e], mean_root * varies[e], study.sizes[e])
        for e, mean_root in zip(small, fitted, strict=True)
    }


def _varies(study: Study) -> np.ndarray:
    """A factor for the roots of covariances, which keeps a constant constant."""
    return ~study.constant[:, :, None]
