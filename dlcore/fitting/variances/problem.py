"""Between a study in its own units and the arrays that the kernels take."""

import numpy as np

from dlcore.base.errors import InputError
from dlcore.data.signals import why_variances_lack
from dlcore.data.study import Study
from dlcore.fitting.score import canonical_rotation
from dlcore.fitting.variances.compiled.lanes import WIDTH
from dlcore.fitting.variances.compiled.layout import Problem
from dlcore.model import Model, Settings
from dlcore.model.thresholds import NOISE_FLOOR


def problem_of(study: Study, settings: Settings) -> Problem:
    if lack := why_variances_lack(study):
        raise InputError(
            f"The noise model '{settings.noise}' learns from variances, but {lack}. Use the noise "
            "model 'targeted', or leave the choice to the data."
        )
    covariances = study.moments.covariances
    units = 1 / study.scales**2
    least, most = settings.model.hidden_bounds(settings.max_hidden_shift)
    weights, live = _padded(study.weights), _padded(~study.held.T)
    return Problem(
        covariances=_padded(covariances.transpose(1, 2, 0)),
        conditions=len(study.conditions),
        total_size=study.total_size,
        weights=weights,
        live=live,
        shares=weights * live,
        floors=_padded(_floors(study, covariances, settings.model.may_fall), 1),
        shift_units=units / units.sum(),
        may_fall=settings.model.may_fall,
        shared_rise=settings.model.shared_rise,
        least_hidden=least,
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


def _floors(study: Study, covariances: np.ndarray, may_fall: bool) -> np.ndarray:
    p = len(study.variables)
    pooled = 1 / np.diag(np.linalg.inv(study.standardize(study.pooled)))
    floors = np.empty((p, len(covariances)))
    for e in range(len(covariances) if may_fall else 1):
        variances = np.diag(covariances[e])
        varies = variances > 0
        unexplained = np.where(varies, np.minimum(pooled, variances), pooled)
        if study.sizes[e] > p + 1 and varies.any():
            spread = np.sqrt(variances[varies])
            correlation = covariances[e][np.ix_(varies, varies)] / np.outer(spread, spread)
            values, vectors = np.linalg.eigh(correlation)
            if values[0] > 1e-9:
                unexplained[varies] = spread**2 / (vectors**2 @ (1 / values))
        floors[:, e:] = NOISE_FLOOR * unexplained[:, None]
    return floors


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
        rotation = canonical_rotation(loadings)
        loadings = loadings @ rotation
        hidden = rotation.T @ hidden @ rotation if problem.full_hidden else hidden
    noise = np.where(held, np.diagonal(problem.covariances)[:m], by_condition[:, :p])
    return Model(theta[:p, :p], loadings, noise, hidden, held)
