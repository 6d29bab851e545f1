"""What a fit reports."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import pair_count
from dlcore.fitting.pooled.quadratic import weight_covariance
from dlcore.fitting.pooled.shifts import worth_of_hits
from dlcore.fitting.score import canonical_rotation
from dlcore.model import Model, Structure


class Summary(NamedTuple):
    """What is kept of a point, whose p × p arrays are many."""

    model: Model
    hit_worth: np.ndarray
    pearson: tuple[float, int]
    weight_covariance: sparse.csr_array


def summary_of(point: Point, structure: Structure) -> Summary:
    return Summary(
        _model_of(point, structure.hidden),
        worth_of_hits(point.data, point.means, point.state.hits),
        pearson_of(point),
        weight_covariance(point, structure.adjacency),
    )


def pearson_of(point: Point) -> tuple[float, int]:
    (p, h), state = point.loadings.shape, point.state
    fitted = int(np.count_nonzero(state.effects)) + pair_count(state) + p * h - h * (h - 1) // 2
    return point.data.rows * point.roughness / 2, p * (p - 1) // 2 - fitted


def _model_of(point: Point, hidden: int) -> Model:
    """What pairs share stays in their noise. Hidden causes that do not pay are empty."""
    state, means, loadings = point.state, point.means, point.loadings
    (m, p), h, wander = state.hits.shape, loadings.shape[1], 0.0
    if h:
        loadings = loadings @ canonical_rotation(loadings)
        filters = point.residuals.whitener.inverse @ loadings
        posterior = np.linalg.pinv(loadings.T @ filters)
        seen = ((means.misses @ filters @ posterior) ** 2).mean()
        wander = max(seen - (1 + posterior.trace() / h) * np.mean(1 / means.weights), 0)
    # The same offset, in units of each measurement's variance and not of the residuals'.
    offset = means.offset * (p - h) / (point.maps * (point.sharp.dense @ point.maps)).sum()
    return Model(
        state.effects,
        np.pad(loadings, ((0, 0), (0, hidden - h))),
        np.broadcast_to(state.noise.diagonal(), (m, p)),
        np.broadcast_to(np.eye(hidden), (m, hidden, hidden)),
        np.broadcast_to(False, (m, p)),
        means.level + means.shifts.toarray(),
        errors=state.errors[None] if len(state.errors) else np.zeros((1, p)),
        offsets=np.full(p, offset),
        wander=float(wander),
    )
