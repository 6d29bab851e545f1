"""Between a study in its own units and the arrays that the kernels take."""

from typing import get_args

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.study import Study
from dlcore.fitting.compiled.lanes import WIDTH
from dlcore.fitting.compiled.layout import Problem
from dlcore.model import Model, Noise, Settings

# A noise variance stays above this share of what all other variables leave unexplained.
# Lower, a hidden cause can become a copy of its variable.
_FLOOR = 0.05


def pose(study: Study, settings: Settings) -> Problem:
    if settings.hidden >= len(study.variables):
        raise InputError(
            f"{settings.hidden} hidden causes could explain any data on {len(study.variables)} "
            f"variables. Allow at most {len(study.variables) - 1}."
        )
    covariances = study.standardize(study.covariances)
    units = 1 / study.scales**2
    most = 1.0 + settings.max_hidden_shift
    weights, live = _padded(study.weights), _padded(~study.held.T)
    return Problem(
        covariances=_padded(covariances.transpose(1, 2, 0)),
        conditions=len(study.conditions),
        total_size=study.total_size,
        weights=weights,
        live=live,
        shares=weights * live,
        floors=_padded(_floors(study, covariances, settings.noise), 1),
        shift_units=units / units.sum(),
        noise=get_args(Noise).index(settings.noise),
        least_hidden=1 / most if settings.noise == "free" else 1.0,
        most_hidden=most,
        full_hidden=settings.hidden_covariance == "full",
    )


def with_covariances(problem: Problem, covariances: np.ndarray) -> Problem:
    """The same problem on other m × p × p covariances of the scaled variables."""
    return problem._replace(covariances=_padded(covariances.transpose(1, 2, 0)))


def _padded(array: np.ndarray, filler: float = 0) -> np.ndarray:
    """With the last axis, the conditions, filled up to a whole number of lanes."""
    *shape, m = array.shape
    padded = np.full((*shape, m + -m % WIDTH), filler, dtype=float)
    padded[..., :m] = array
    return padded


def _floors(study: Study, covariances: np.ndarray, noise: Noise) -> np.ndarray:
    p = len(study.variables)
    pooled = 1 / np.diag(np.linalg.inv(study.standardize(study.pooled)))
    floors = np.empty((p, len(covariances)))
    for e in range(len(covariances) if noise == "free" else 1):
        variances = np.diag(covariances[e])
        varies = variances > 0
        unexplained = np.where(varies, np.minimum(pooled, variances), pooled)
        if study.sizes[e] > p + 1 and varies.any():
            spread = np.sqrt(variances[varies])
            correlation = covariances[e][np.ix_(varies, varies)] / np.outer(spread, spread)
            values, vectors = np.linalg.eigh(correlation)
            if values[0] > 1e-9:
                unexplained[varies] = spread**2 / (vectors**2 @ (1 / values))
        floors[:, e:] = _FLOOR * unexplained[:, None]
    return floors


def loss_offset(study: Study) -> float:
    """What the loss in the data's units exceeds the kernels' loss by."""
    return float(study.weights @ ~study.held @ (2 * np.log(study.scales)))


def hidden_count(problem: Problem, theta: np.ndarray) -> int:
    return int(theta.shape[-1] - sum(problem.live.shape))


def pack(model: Model) -> np.ndarray:
    """The `theta` of a model on the standardized scale."""
    (p, h), m = model.loadings.shape, len(model.noise)
    noise = _padded(np.where(model.held, model.noise.max(axis=0) + 1e-6, model.noise).T, 1)
    hidden = _padded(model.hidden.reshape(m, h * h).T)
    hidden[:: h + 1, m:] = 1
    theta = np.zeros((p + h * h, p + h + noise.shape[1]))
    theta[:p] = np.hstack([model.effects, model.loadings, noise])
    theta[p:, p + h :] = hidden
    return theta


def unpack(problem: Problem, theta: np.ndarray) -> Model:
    """The model of a `theta`, on the standardized scale, with Γ in its canonical form."""
    p, m, h = len(problem.live), problem.conditions, hidden_count(problem, theta)
    held, by_condition = problem.live.T[:m] == 0, theta[:, p + h : p + h + m].T
    loadings, hidden = theta[:p, p : p + h], by_condition[:, p:].reshape(m, h, h)
    if h:
        # Orthogonal columns, by falling strength, each with its largest entry positive.
        rotation = np.linalg.eigh(loadings.T @ loadings)[1][:, ::-1]
        rotated = loadings @ rotation
        rotation = rotation * np.copysign(1, rotated[np.abs(rotated).argmax(axis=0), range(h)])
        loadings = loadings @ rotation
        hidden = rotation.T @ hidden @ rotation if problem.full_hidden else hidden
    noise = np.where(held, np.diagonal(problem.covariances)[:m], by_condition[:, :p])
    return Model(theta[:p, :p], loadings, noise, hidden, held)
